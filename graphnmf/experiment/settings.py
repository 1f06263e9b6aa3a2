"""The settings of an experiment: reading, preprocessing, model and evaluation protocol."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from graphnmf.errors import InputError
from graphnmf.evaluation.protocol import Protocol
from graphnmf.experiment.pipeline import PipelineStages
from graphnmf.experiment.settings_file import (
    VERSION,
    is_obsolete,
    parse_settings_json,
    serialize_json,
)
from graphnmf.experiment.study import Study
from graphnmf.experiment.tasks import METHOD, get_task
from graphnmf.fitting.model import Model
from graphnmf.formatting import quote_value
from graphnmf.io import ReadOptions, parse_network
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.io.options import NONE
from graphnmf.links.methods import get_method_name
from graphnmf.network import Network
from graphnmf.parameters import Parameter, format_params
from graphnmf.preprocessing.bibliometric_views import VIEWS, get_default_view
from graphnmf.preprocessing.filter_options import PERIOD_OPTIONS, Filters, split_period_filters
from graphnmf.preprocessing.periods import get_time_range
from graphnmf.preprocessing.projection_options import ProjectionOptions

# Prefixes of the `to_text` keys that could collide with a model's parameter names.
READING_PREFIX, VARY_PREFIX = "reading.", "vary."

PROJECTION = Parameter(
    None,
    "Projection",
    f"A meta-path to project along, {NONE}, or a bibliography's view: {', '.join(VIEWS)}. "
    "The default view is co-authorship.",
    (),
    extra_types=str,
    name="projection",
)
# Settings can come from a URL, so a thesaurus is always a mapping and never a file path.
THESAURUS = Parameter(None, "Thesaurus", "", (), extra_types=Mapping, name="thesaurus")
_SECTIONS = ("parameters", "reading", "filters", "study", "names", "thesaurus", "source")
_NETWORK_FIELDS = (
    "reading",
    "thesaurus",
    "projection",
    *ProjectionOptions.parameters(),
    "filters",
    "names",
)


@dataclass(frozen=True)
class Settings:
    """A reproducible description of an experiment, which can be saved as JSON.

    A network is read, cleaned with `thesaurus`, restricted to the time period in `filters`,
    projected along `projection`, and then filtered. Omitted values take their defaults.

    Parameters
    ----------
    task : {"communities", "links", "metapaths"}
        The task.
    method : str, optional
        For "links" only, a key of `graphnmf.links.METHODS`.
    parameters : mapping, optional
        The model's hyperparameters.
    reading : mapping, optional
        `ReadOptions` values.
    projection : str, optional
        A meta-path, a key of `VIEWS`, or "none". By default a bibliography is projected to
        co-authorship, unless the task needs node types.
    filters : mapping, optional
        Arguments of `filter_network`.
    train_share : float, optional
        The training fraction of the links in an evaluation.
    split : {"auto", "future", "whole", "random", "node"}, optional
        The holdout strategy; see `evaluate`.
    study : mapping, optional
        A sweep's `study`, `seeds`, `score` and `vary`; see `graphnmf.sweeps.plan_study`.
    names : mapping, optional
        Community names, each keyed by the id of one member. A value is the name, or the name and
        the community's size when it was named.
    thesaurus : mapping of str to str, optional
        Each label's replacement; see `tidy`.
    fractional : bool, default=False
        Whether the projection uses fractional counting.
    source : mapping, optional
        The network that the settings were saved on: a `sample` with any generator `options`, or
        the names of `files`.
    cv_folds : int, optional
        The number of folds of a k-fold evaluation, which replaces `train_share`.
    min_occurrences : int, optional
        The projection's threshold; see `project`.
    normalization : {"association strength", "none"}, optional
        The normalization of the projection's weights; see `project`.

    Raises
    ------
    InputError
        On construction, if a key or value is invalid.

    Examples
    --------
    >>> import graphnmf as gn
    >>> settings = gn.Settings.of(gn.MNMF(2), filters={"min_degree": 3})
    >>> settings.load(gn.SAMPLES["karate"].path).n_nodes
    22
    >>> gn.Settings.from_json(settings.to_json()).model().n_communities
    2
    """

    task: str
    method: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)
    projection: str | None = None
    filters: Mapping[str, Any] = field(default_factory=dict)
    train_share: float | None = None
    split: str | None = None
    study: Mapping[str, Any] = field(default_factory=dict)
    names: Mapping[str, Any] = field(default_factory=dict)
    thesaurus: Mapping[str, str] = field(default_factory=dict)
    fractional: bool = False
    source: Mapping[str, Any] = field(default_factory=dict)
    cv_folds: int | None = None
    min_occurrences: int | None = None
    normalization: str | None = None

    def __post_init__(self) -> None:
        for section in _SECTIONS:
            if not isinstance(getattr(self, section), Mapping):
                raise InputError(f"“{section}” must be a mapping of names to values.")
        if self.method is not None and not get_task(self.task).has_methods:
            raise InputError(f"The task {self.task} has no choice of method.")
        if not all(isinstance(value, str) for value in self.thesaurus.values()):
            raise InputError("The values of “thesaurus” must be text.")
        names = {member: _parse_community_name(value) for member, value in self.names.items()}
        object.__setattr__(self, "names", names)
        PROJECTION.check_value(self.projection)
        ProjectionOptions(self.fractional, self.min_occurrences, self.normalization).check_params()
        self.build_protocol()
        study = Study().clone(**self.study)
        reading, filters = ReadOptions().clone(**self.reading), Filters().clone(**self.filters)
        for options in (self.model(), reading, filters, study):
            options.check_params()
        axes = study.vary.values() if isinstance(study.vary, Mapping) else None
        if axes is None or not all(isinstance(values, list | tuple) for values in axes):
            raise InputError("“vary” must be a mapping of parameter names to lists of values.")

    @property
    def projection_options(self) -> dict[str, Any]:
        """The arguments of `project` that are set."""
        return {k: v for k, v in self._get_fields(*ProjectionOptions.parameters()).items() if v}

    def __hash__(self) -> int:
        return hash((self.task, frozenset(self.to_text().items())))

    @classmethod
    def of(cls, model: Model, **others: Any) -> Self:
        """Create settings from a model.

        Parameters
        ----------
        model : Model
            The model, which determines `task`, `method` and `parameters`.
        **others
            Any other fields of `Settings`.

        Returns
        -------
        Settings
        """
        return cls(get_task(model).name, **others).with_model(model)

    def with_model(self, model: Model) -> Self:
        """Return a copy with the method and hyperparameters of a model.

        Parameters
        ----------
        model : Model
            A model of the same task.
        """
        parameters = model.get_changed_params()
        parameters.pop("similarity", None)  # Implied by the method name.
        return replace(self, method=get_method_name(model), parameters=parameters)

    def with_network_settings(self, other: "Settings") -> Self:
        """Return a copy with other reading options, preprocessing options and community names.

        Parameters
        ----------
        other : Settings
            The settings to take them from.
        """
        return replace(self, **{name: getattr(other, name) for name in _NETWORK_FIELDS})

    def with_values(self, **values: Any) -> Self:
        """Return a copy with the model or the evaluation protocol changed.

        Parameters
        ----------
        **values
            New values of `method`, `split`, `train_share`, `cv_folds` or any hyperparameter.
        """
        task, protocol = get_task(self.task), Protocol.parameters()
        model = task.clone_model(self.model(), {"method": values.pop("method", None)})
        holdout = {name: values.pop(name) for name in protocol if name in values}
        holdout = {name: None if v == protocol[name].default else v for name, v in holdout.items()}
        return replace(self, **holdout).with_model(model.set_params(**values))

    def model(self) -> Any:
        """Return a new, unfitted model with these hyperparameters."""
        task = get_task(self.task)
        model = task.clone_model(task.model_class(), {"method": self.method})
        return model.set_params(**self.parameters)

    def build_protocol(self) -> Protocol:
        """Return the validated evaluation protocol for `split`, `train_share` and `cv_folds`."""
        return get_task(self.task).build_protocol(**self._get_fields(*Protocol.parameters()))

    def load(self, file: Any, nodes: Any = None) -> Network:
        """Read a network and preprocess it.

        Parameters
        ----------
        file : path-like, bytes, file object or list of these
            The network's file or files, as for `read_network`.
        nodes : path-like, bytes or file object, optional
            The node table.

        Returns
        -------
        Network
        """
        return self.prepare_network(parse_network(file, nodes, **self.reading))

    def prepare_network(self, network: NetworkLike) -> Network:
        """Apply the thesaurus, projection and filters, and return the resulting network.

        Parameters
        ----------
        network : NetworkLike
            The network as read.
        """
        return self.run_pipeline(network).select_network(self.task)

    def run_pipeline(self, network: NetworkLike) -> PipelineStages:
        """Return the network after each preprocessing stage.

        Parameters
        ----------
        network : NetworkLike
            The network as read.
        """
        raw = as_network(network)
        path = self._resolve_projection(raw)
        options = self.projection_options
        return PipelineStages.from_network(raw, self.thesaurus, path, options, self.filters)

    def resolve_for_network(self, network: NetworkLike) -> tuple[Self, PipelineStages]:
        """Make the projection explicit, and drop the filters that do not apply to a network.

        A filter stops applying when, for example, the weight or time column is no longer read.

        Parameters
        ----------
        network : NetworkLike
            The network as read.

        Returns
        -------
        settings : Settings
            The resolved settings.
        stages : PipelineStages
            The result of their `run_pipeline`.
        """
        raw = as_network(network)
        settings = self._drop_filters([] if get_time_range(raw) else [*PERIOD_OPTIONS])
        settings = replace(settings, projection=self.projection or self._resolve_projection(raw))
        stages = settings.run_pipeline(raw)
        if "min_weight" in settings.filters and not stages.projected.is_weighted:
            return settings._drop_filters(["min_weight"]).resolve_for_network(raw)
        return settings, stages

    def drop_projection(self) -> Self:
        """Return a copy without the projection and its filters. The time period is kept."""
        period, _ = split_period_filters(self.filters)
        return replace(self, projection=None, filters=period, **ProjectionOptions().get_params())

    def list_pipeline_calls(self) -> list[tuple[str, tuple[Any, ...], dict[str, Any]]]:
        """Return the preprocessing calls of resolved settings, as (function name, args, kwargs).

        The network argument is omitted. See `resolve_for_network`.
        """
        period, other_filters = split_period_filters(self.filters)
        path = () if self.projection in (None, NONE) else (self.projection,)
        calls = [
            ("tidy", (dict(self.thesaurus),) if self.thesaurus else (), {}),
            ("filter_network", (), period),
            ("project", path, self.projection_options),
            ("filter_network", (), other_filters),
        ]
        return [(name, args, kwargs) for name, args, kwargs in calls if args or kwargs]

    def _resolve_projection(self, network: Network) -> str | None:
        if self.projection:
            return None if self.projection == NONE else self.projection
        needs_types = get_task(self.task).needs_types or self.parameters.get("relation")
        return None if needs_types else get_default_view(network)

    def _drop_filters(self, names: list[str]) -> Self:
        return replace(self, filters={k: v for k, v in self.filters.items() if k not in names})

    def _get_fields(self, *names: str) -> dict[str, Any]:
        """Return the named fields, omitting those that are None."""
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def to_text(self) -> dict[str, str]:
        """Return the non-default values as strings, for flags and URL query parameters."""
        values = self._get_fields("projection", *Protocol.parameters())
        if self.method not in (None, METHOD.default):
            values["method"] = self.method
        values |= (
            {"thesaurus": self.thesaurus} if self.thesaurus else {}
        ) | self.projection_options
        study = dict(self.study)
        axes = {k: ",".join(map(Parameter.format, v)) for k, v in study.pop("vary", {}).items()}
        texts = format_params({**values, **self.parameters, **self.filters, **study})
        texts |= format_params(self.reading, READING_PREFIX)
        return texts | format_params(axes, VARY_PREFIX)

    def with_text(self, texts: Mapping[str, str]) -> Self:
        """Return a copy that is updated from strings.

        Parameters
        ----------
        texts : mapping of str to str
            Values in the format of `to_text`. Unknown keys are ignored.
        """
        task, settings = get_task(self.task), self
        if task.has_methods and METHOD.name in texts:
            settings = self.with_values(method=METHOD.parse(texts[METHOD.name]))
        declared = task.get_parameters(settings.model())
        values = {name: declared[name].parse(texts[name]) for name in declared if name in texts}
        study = {**self.study, **Study.parse_params(texts)}
        axes = [key.removeprefix(VARY_PREFIX) for key in texts if key.startswith(VARY_PREFIX)]
        if axes:
            study["vary"] = {
                name: _parse_axis(declared, name, texts[VARY_PREFIX + name])
                for name in axes
                if not is_obsolete(settings.method, name, texts[VARY_PREFIX + name])
            }
        top_level = (PROJECTION, THESAURUS, *ProjectionOptions.parameters().values())
        return replace(
            settings.with_values(**values),
            reading={**self.reading, **ReadOptions.parse_params(texts, READING_PREFIX)},
            filters={**self.filters, **Filters.parse_params(texts)},
            study=study,
            **{item.name: item.parse(texts[item.name]) for item in top_level if item.name in texts},
        )

    def to_json(self) -> bytes:
        """Return the content of a settings file, as UTF-8 JSON."""
        return serialize_json({"version": VERSION} | {k: v for k, v in asdict(self).items() if v})

    @classmethod
    def from_json(cls, data: bytes | str) -> Self:
        """Parse a settings file.

        Parameters
        ----------
        data : bytes or str
            The file's content.

        Returns
        -------
        Settings

        Raises
        ------
        InputError
            If the JSON, a key or a value is invalid, or the file has a newer version.
        """
        return cls(**parse_settings_json(data, [declared.name for declared in fields(cls)]))


def _parse_community_name(value: Any) -> str | tuple[str, int]:
    """Validate a value of `names`. A pair becomes a tuple, so that it survives JSON unchanged."""
    match value:
        case str():
            return value
        case [str(name), int(size)] if size >= 1 and not isinstance(size, bool):
            return name, size
    raise InputError("The values of “names” must be text, or text and a member count of 1 or more.")


def _parse_axis(declared: Mapping[str, Parameter], name: str, text: str) -> list[Any]:
    if name not in declared:
        axes = (name for name, axis in declared.items() if axis.choices)
        raise InputError(f"{quote_value(name)} cannot be varied. Choose from: {', '.join(axes)}.")
    return [declared[name].parse(value) for value in text.split(",")]
