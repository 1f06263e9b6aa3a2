"""Text for a paper's methods section: the data, model, hyperparameters and citations."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from graphnmf.attributes import resolve_attribute_columns
from graphnmf.communities import MNMF
from graphnmf.experiment.stability import Stability
from graphnmf.experiment.tasks import (
    MEASURE_TITLES,
    get_auto_values,
    get_task,
    list_unused_parameters,
)
from graphnmf.fitting.model import Model
from graphnmf.formatting import format_count
from graphnmf.links import WNMF, LinkEnsemble
from graphnmf.links.methods import get_method_name
from graphnmf.metapaths import MultiWPathSim
from graphnmf.parameters import Parameter
from graphnmf.version import __version__

_TASK_PHRASES = {
    "communities": "Communities were found",
    "links": "Missing links were predicted",
    "metapaths": "Similarity between nodes was measured",
}
# For each model: its full name, in-text citation and bibliography entry.
_PAPERS: dict[type[Model], tuple[str, str, str]] = {
    MNMF: (
        "modularized non-negative matrix factorization",
        "M-NMF; Wang et al. 2017",
        "Wang, X., Cui, P., Wang, J., Pei, J., Zhu, W. and Yang, S. (2017). Community preserving "
        "network embedding. Proceedings of the AAAI Conference on Artificial Intelligence.",
    ),
    WNMF: (
        "weighted non-negative matrix factorization",
        "WNMF; Chen et al. 2022",
        "Chen, G., Liu, Q. and Li, X. (2022). Link prediction by weighted non-negative matrix "
        "factorization fusing weights and structure (in Chinese). Journal of Xihua University.",
    ),
    MultiWPathSim: (
        "a weighted fusion of meta-paths",
        "Multi-WPathSim; Zhao and Xue n.d.",
        "Zhao, Y. and Xue, W. (n.d.). [Multi-WPathSim: similarity in heterogeneous information "
        "networks by a weighted fusion of meta-paths] (in Chinese). School of Information "
        "Engineering, Inner Mongolia University of Science and Technology.",
    ),
}
_ATTRIBUTE_USAGE = {
    MNMF: "their nearest-neighbour graph was added to the links; modularity and the significance "
    "test refer to the observed links only",
    WNMF: "a pair's score included the votes of each endpoint's nearest neighbours by cosine "
    "similarity",
    LinkEnsemble: "gave similarity features of the endpoints and their neighbourhoods",
}
_LEIDEN_REFERENCE = (
    "Traag, V. A., Waltman, L. and van Eck, N. J. (2019). From Louvain to Leiden: guaranteeing "
    "well-connected communities. Scientific Reports 9, 5233."
)


def methods_paragraph(
    model: Model,
    stability: Stability | None = None,
    recommendations: pd.DataFrame | None = None,
    analyses: Iterable[str] = (),
) -> str:
    """Describe a fitted model for the methods section of a paper.

    Parameters
    ----------
    model : Model
        Any fitted graphnmf model.
    stability : Stability, optional
        The result of `evaluate_stability`, to report the agreement between seeds.
    recommendations : DataFrame, optional
        The result of `recommend_parameters`, to report the safe ranges and any better value.
    analyses : iterable of str, default=()
        Sentences on further analyses, such as `describe_method()` of `compare_periods`.

    Returns
    -------
    str
        Plain text: the network's size, the method, the graphnmf version, the hyperparameters,
        the preprocessing steps and the references. It quotes no node name.

    Raises
    ------
    NotFittedError
        If the model is not fitted.

    Examples
    --------
    >>> import graphnmf as gn
    >>> text = gn.methods_paragraph(gn.MNMF(2).fit(gn.load_sample("les-miserables")))
    >>> text.split(". ")[0]
    'The network was undirected and weighted, with 77 nodes and 254 links'
    """
    network, paper = model.network_, _PAPERS.get(type(model))
    method = f"{paper[0]} ({paper[1]})" if paper else f"the method {get_method_name(model)}"
    software = f"graphnmf {__version__}"
    if paper and getattr(model.settings_, "formulation", None) == "recommended":
        software += ", in its recommended formulation, which departs from the published one"
    initialization = _describe_initialization(model) if isinstance(model, MNMF) else ""
    method_sentences = [
        _describe_network(model),
        f"{_TASK_PHRASES[get_task(model).name]} by {method}, as implemented in {software}.",
        initialization,
        _describe_attributes(model),
        _describe_cold_start(model),
        f"The settings were: {'; '.join(_describe_settings(model))}.",
    ]
    robustness_sentences = [
        stability.describe() if stability else "",
        "" if recommendations is None else _describe_safe_ranges(recommendations, model),
        "" if recommendations is None else describe_recommendation(recommendations, model),
    ]
    changes = network.report.changes
    paragraphs = [
        method_sentences,
        robustness_sentences,
        list(analyses),
        ["Preparing the network:", *changes] if changes else [],
        [paper[2] if paper else ""],
        [_LEIDEN_REFERENCE if initialization else ""],
    ]
    return "\n\n".join(filter(None, (" ".join(filter(None, p)) for p in paragraphs))) + "\n"


def describe_recommendation(table: pd.DataFrame, model: Model) -> str:
    """Return the conclusion of a table from `recommend_parameters`, as one sentence."""
    best = table.iloc[0]
    score = _lowercase_first(MEASURE_TITLES[best["measure"]])
    if not best["gain"]:
        return f"No other value gave a confirmed improvement in {score}."
    title = _lowercase_first(model.parameters()[best["parameter"]].title)
    change = f"from {format_value(best['current'])} to {format_value(best['recommended'])}"
    return f"Changing {title} {change} raised {score} by {best['gain']:.3g} on fresh seeds."


def format_value(value: Any) -> str:
    """Format a parameter's value, with a fraction rounded to three significant digits."""
    return f"{value:.3g}" if isinstance(value, float) and value % 1 else Parameter.format(value)


def _describe_initialization(model: MNMF) -> str:
    """Describe the modularity search, or return "" if the fit did not start from it."""
    settings = model.settings_
    if settings.formulation == "published" or settings.init == "random":
        return ""
    return (
        "The communities were initialized by modularity optimization with the Leiden method "
        "(Traag et al. 2019), applied to each nearly separate part of the network; "
        f"{model.unmoved_share_:.0%} of the linked nodes kept their initial community in H."
    )


def _describe_network(model: Model) -> str:
    network = model.network_
    weighting = "weighted" if network.is_weighted else "unweighted"
    nodes = format_count(network.n_nodes, "node")
    links = format_count(network.n_edges, "link")
    if not network.directed:
        return f"The network was undirected and {weighting}, with {nodes} and {links}."
    direction = "directed" if network.is_directed_link.all() else "partly directed"
    arcs = format_count((network.two_way_weights > 0).sum(), "arc")
    if isinstance(model, MultiWPathSim):
        usage = ""
    elif getattr(model, "directed_", False):
        usage = " Ordered pairs were ranked."
    else:
        usage = " The model ignored direction, and treated each linked pair as one link."
    return (
        f"The network was {direction} and {weighting}, with {nodes}, {links} ({arcs}) and a "
        f"reciprocity of {network.reciprocity:.2f}.{usage}"
    )


def _describe_attributes(model: Any) -> str:
    if not (attributes := getattr(model.settings_, "attributes", None)):
        return ""
    names = ", ".join(resolve_attribute_columns(model.network_, attributes))
    if not model.attribute_weight_:
        return f"The node attributes ({names}) received a weight of 0."
    usage = next(text for cls, text in _ATTRIBUTE_USAGE.items() if isinstance(model, cls))
    return (
        f"The node attributes ({names}) were encoded (one-hot categories, quantiles of numbers, "
        f"TF-IDF of lists and text; truncated SVD), and {usage}."
    )


def _describe_cold_start(model: Model) -> str:
    is_published = getattr(model.settings_, "formulation", None) == "published"
    if is_published or not isinstance(model, WNMF | LinkEnsemble) or not model.is_cold_.any():
        return ""
    nodes = format_count(model.is_cold_.sum(), "node")
    return (
        f"For {nodes} without a link of the predicted type (cold start), "
        "scores came from attributes and other relations, by a model fitted on held-out nodes."
    )


def _describe_safe_ranges(table: pd.DataFrame, model: Model) -> str:
    phrases = [
        f"{_lowercase_first(model.parameters()[row['parameter']].title)} {format_safe_range(row)}"
        for row in table.to_dict("records")
    ]
    return (
        "With each hyperparameter varied alone, the result changed no more than between seeds for: "
        f"{'; '.join(phrases)}."
    )


def format_safe_range(row: Mapping[Any, Any]) -> str:
    """Format the safe range in a row of `recommend_parameters`."""
    if row["low"] < row["high"]:
        return f"{format_value(row['low'])} to {format_value(row['high'])}"
    return row["safe_values"] if "," in row["safe_values"] else f"{row['safe_values']} only"


def _lowercase_first(title: str) -> str:
    return title[0].lower() + title[1:]


def _describe_settings(model: Model) -> list[str]:
    """Return the title and value of each parameter that can affect the fit, and is set."""
    phrases, auto_values = [], get_auto_values(model)
    settings = model.settings_.get_params()
    omitted = list_unused_parameters(model.settings_, model.network_, settings | auto_values)
    for name, parameter in model.parameters().items():
        value, title = settings[name], _lowercase_first(parameter.title)
        if name in (*omitted, "attributes", "directed"):
            continue
        if name in auto_values:
            phrases.append(f"{title} {format_value(auto_values[name])} (chosen automatically)")
        elif value is not None or not parameter.is_free_text:
            phrases.append(f"{title} {parameter.format(value)}")
    return phrases
