"""The three tasks, with one interface for settings, sweeps, commands and the dashboard."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from graphnmf import communities, links, metapaths
from graphnmf.errors import InputError
from graphnmf.evaluation.protocol import ComparisonSteps, EvaluationSteps, Protocol
from graphnmf.fitting.model import Model
from graphnmf.links.methods import get_method_name
from graphnmf.metapaths.parameters import CBOW_PARAMETERS
from graphnmf.network import Network
from graphnmf.parameters import AUTO, Parameter

AGREEMENT, DL_GAIN = "agreement", "description_length_gain"
MEASURE_TITLES = {
    AGREEMENT: "Agreement with the current result",
    "nmi": "Normalized mutual information (NMI)",
    "ari": "Adjusted Rand index (ARI)",
    "modularity": "Modularity",
    DL_GAIN: "Description-length gain",
    "communities": "Number of communities",
    "sureness": "Mean membership confidence",
    "kmeans_accuracy": "K-means accuracy on the embedding",
    "classification_accuracy": "Classification accuracy on the embedding",
    "average_precision": "Average precision",
    "precision": "Precision@L",
    "recall_at_10": "Recall@10 per node",
    "auc": "Held-out AUC",
    "pcc": "Pearson correlation of predicted and true weights",
    "score_pcc": "Pearson correlation of scores and true weights (the paper's PCC)",
}
# These take longer than the fit itself, so they are computed only on request.
EXPENSIVE_MEASURES = communities.evaluation.EMBEDDING_MEASURES

_RUN_PARAMETERS = ("random_state", "cv_folds")

METHOD = Parameter("WNMF-WRA", "Method", "The link predictor.", tuple(links.METHODS), name="method")


@dataclass(frozen=True)
class Task:
    """A task's model classes and evaluation functions.

    `model_class` is the default model, and `base_class` the base of all of the task's models.
    `list_measures` returns the measures that apply to a model and network, the default first.
    `evaluate_model` fits the model or a clone step by step, and returns those measures.
    `compare_methods` does the same for the other methods and the baselines too.
    """

    name: str
    title: str
    model_class: type[Model]
    base_class: type[Model]
    list_measures: Callable[[Any, Network], list[str]]
    evaluate_model: Callable[[Any, Network, Protocol], EvaluationSteps]
    compare_methods: Callable[[Any, Network, Protocol], ComparisonSteps]
    uses_holdout: bool = False
    has_methods: bool = False
    needs_types: bool = False

    def get_parameters(self, model: Model | None = None) -> dict[str, Parameter]:
        """Return the parameters of the model and the protocol, and the choice of method."""
        method = {METHOD.name: METHOD} if self.has_methods else {}
        protocol = Protocol.parameters() if self.uses_holdout else {}
        return (model or self.model_class).parameters() | protocol | method

    def get_axes(self, model: Model | None = None) -> dict[str, Parameter]:
        """Return the parameters that a sweep can vary. The seed and folds define its runs."""
        items = self.get_parameters(model).items()
        return {name: axis for name, axis in items if axis.choices and name not in _RUN_PARAMETERS}

    def list_sweep_measures(self, model: Model, network: Network) -> list[str]:
        """Return the measures of a sweep, in the order of its columns."""
        extra = [AGREEMENT] if self.uses_holdout else [DL_GAIN, AGREEMENT]
        return [*self.list_measures(model, network), *extra]

    def clone_model(self, model: Model, values: Mapping[str, Any]) -> Model:
        """Return a clone of `model` with those of `values` that are its parameters.

        `values["method"]` selects the method. If that changes the class, only the parameters of
        `base_class` carry over.
        """
        if (method := values.get("method")) is not None:
            METHOD.check_value(method)
            template = links.METHODS[method]
            is_same_class = type(model) is type(template)
            names = model.get_params() if is_same_class else self.base_class.parameters()
            model = template.clone(**{k: getattr(model, k) for k in names if k != "similarity"})
        return model.clone(**{name: values[name] for name in model.get_params() if name in values})

    def get_values(self, model: Model, protocol: Protocol) -> dict[str, Any]:
        """Return the current value of each sweep axis."""
        return model.get_params() | protocol.get_params() | {"method": get_method_name(model)}

    def build_protocol(self, **values: Any) -> Protocol:
        """Return a validated protocol. Keys that are not its parameters are ignored."""
        protocol = Protocol(**{k: v for k, v in values.items() if k in Protocol().get_params()})
        protocol.check_params()
        if (protocol.split != Protocol.split or protocol.cv_folds) and not self.uses_holdout:
            raise InputError(f"{self.title} are evaluated on the whole network, with no split.")
        return protocol


def get_task(model: Model | str) -> Task:
    """Return the task of a model, or the task with this name."""
    for task in TASKS.values():
        if model == task.name or isinstance(model, task.base_class):
            return task
    raise InputError(f"The task must be one of {', '.join(TASKS)}, not {model!r}.")


def get_auto_values(model: Model) -> dict[str, Any]:
    """Return the value that the fit of `model` selected for each parameter on "auto"."""
    values = {
        name: getattr(model, f"{name}_", None)
        for name, parameter in model.parameters().items()
        if parameter.format(getattr(model.settings_, name)) == AUTO
    }
    return {name: value for name, value in values.items() if isinstance(value, Real | str)}


def list_unused_parameters(model: Model, network: Network, values: Mapping[str, Any]) -> list[str]:
    """Return the parameters that cannot affect a fit. `values` has "auto" resolved by that fit."""
    is_directed = isinstance(model, links.LinkPredictor) and model.resolve_directed(network)
    return [
        *getattr(model, "unused_parameters", ()),
        *(() if values.get("weighting", "cbow") == "cbow" else CBOW_PARAMETERS),
        *(() if values.get("attributes") else ["attribute_weight"]),
        *(() if network.is_weighted else ["use_weights"]),
        *(() if network.directed else ["directed"]),
        *(() if is_directed else ["rho", "reciprocation"]),
    ]


def _get_evaluators(module: Any) -> tuple[Any, Any, Any]:
    return module.list_measures, module.evaluate_model, module.compare_methods


TASKS = {
    task.name: task
    for task in (
        Task(
            "communities",
            "Communities",
            communities.MNMF,
            communities.MNMF,
            *_get_evaluators(communities.evaluation),
        ),
        Task(
            "links",
            "Link prediction",
            links.WNMF,
            links.LinkPredictor,
            *_get_evaluators(links.evaluation),
            uses_holdout=True,
            has_methods=True,
        ),
        Task(
            "metapaths",
            "Meta-paths",
            metapaths.MultiWPathSim,
            metapaths.MultiWPathSim,
            *_get_evaluators(metapaths.evaluation),
            uses_holdout=True,
            needs_types=True,
        ),
    )
}
