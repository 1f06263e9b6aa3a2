"""Sidebar controls for the query: target relation, endpoint types, weighting and meta-paths."""

from functools import partial

import streamlit as st

from dashboard.components.widgets import bind_widget, render_parameters
from dashboard.escaping import escape_markdown
from dashboard.session.state import SessionState
from graphnmf import InputError, MultiWPathSim, Network
from graphnmf.metapaths import default_types
from graphnmf.metapaths.inactive_parameters import describe_delta_range, describe_length_limit
from graphnmf.metapaths.parameters import resolve_weighting
from graphnmf.network.relations import count_relations
from graphnmf.parameters import AUTO, Parameter

TASK = "metapaths"
MANUAL_WEIGHTING = "manual"


def render_relation_control(
    session: SessionState, network: Network, trained: MultiWPathSim | None
) -> None:
    """Render the relation selector if links have relations. Otherwise the types suffice."""
    current = session.task_settings[TASK].model().relation
    relations = [] if network.relation is None else list(count_relations(network))
    if current is None and not relations:
        return

    def set_relation(relation: str | None) -> None:
        reset_types = {"source_type": None, "target_type": None, "paths": None}
        session.update_parameters(TASK, relation=relation, **(reset_types if relation else {}))

    parameter = MultiWPathSim.parameters()["relation"]
    resolved = trained.relation_ if trained and current is None else None
    auto = f"{AUTO} = {resolved}" if resolved else AUTO
    bind_widget(
        st.selectbox,
        parameter.label,
        "target-relation",
        auto if current is None else Parameter.format(current),
        lambda relation: set_relation(None if relation == auto else relation),
        options=[auto, *relations],
        help=parameter.help,
    )


def render_type_controls(
    session: SessionState, network: Network, trained: MultiWPathSim | None
) -> None:
    def set_types(source: str, target: str) -> None:
        # The relation remains valid only if the endpoint types are unchanged or swapped.
        relation = model.relation if {source, target} == set(endpoints) else None
        changes = {"source_type": source, "target_type": target, "relation": relation}
        session.update_parameters(TASK, paths=None, **changes)

    model, types = session.task_settings[TASK].model(), network.types
    endpoints = trained.meta_paths_[0].endpoints if trained else _resolve_types(model, network)
    source, target = endpoints
    set_source, set_target = partial(set_types, target=target), partial(set_types, source)
    left, right = st.columns(2, gap="xsmall")
    bind_widget(left.selectbox, "Source type", "from-type", source, set_source, options=types)
    bind_widget(right.selectbox, "Target type", "to-type", target, set_target, options=types)


def render_weighting_control(session: SessionState, resolved: str) -> None:
    """Render the choice of weighting. `resolved` is the weighting in use."""

    def set_weighting(weighting: str) -> None:
        if weighting != MANUAL_WEIGHTING:
            session.update_parameters(TASK, weighting=weighting, learned_weights=None)

    model = session.task_settings[TASK].model()
    parameter = model.parameters()["weighting"]
    current = MANUAL_WEIGHTING if model.has_manual_weights else model.weighting
    titles = {"cbow": "CBOW"}
    titles[AUTO] = f"{AUTO} = {titles.get(resolved, resolved)}" if current == AUTO else AUTO
    bind_widget(
        st.selectbox,
        parameter.label,
        "weighting",
        current,
        set_weighting,
        options=parameter.choices,
        format_func=lambda name: titles.get(name, name),
        help=parameter.help,
    )


def render_path_controls(
    session: SessionState, fit: MultiWPathSim | None, names: list[str]
) -> None:
    """Render the controls of `names`, each above the reason why it may change nothing."""
    model, set_values = (
        session.task_settings[TASK].model(),
        partial(session.update_parameters, TASK),
    )
    for name in names:
        with st.container(gap=None):
            render_parameters(model, TASK, set_values, [name])
            if fit and (note := _describe_effect(fit, name)):
                st.caption(escape_markdown(note))


def render_advanced_controls(
    session: SessionState, fit: MultiWPathSim | None, trained: MultiWPathSim | None
) -> None:
    """Render the controls that follow those of the holdout test in “Advanced”."""
    st.caption("The training fraction and the folds change only the test: results use all links.")
    render_path_controls(session, fit, ["min_length"])
    _render_custom_paths(session, trained)


def predict_weighting(model: MultiWPathSim, network: Network, trained: MultiWPathSim | None) -> str:
    """Return the weighting that a running fit will use, so that its sliders stay in place."""
    try:
        paths = (
            trained.meta_paths_ if trained else model.choose_paths(model.build_schema(network))[0]
        )
    except InputError:
        paths = []
    return resolve_weighting(model, paths)


def _describe_effect(fit: MultiWPathSim, name: str) -> str:
    if name == "delta":
        return describe_delta_range(fit)
    return describe_length_limit(fit, getattr(fit, name))


def _render_custom_paths(session: SessionState, trained: MultiWPathSim | None) -> None:
    def set_paths(text: str) -> None:
        paths = [line.strip() for line in text.splitlines() if line.strip()]
        reset_types = {"source_type": None, "target_type": None} if paths else {}
        session.update_parameters(TASK, paths=paths or None, **reset_types)

    paths = session.task_settings[TASK].parameters.get("paths")
    table = trained.paths_ if trained else None
    examples = [] if table is None else [table["path"].iloc[0], table["letters"].iloc[-1]]
    bind_widget(
        st.text_area,
        "Custom meta-paths",
        "custom-paths",
        "\n".join(map(str, [paths] if isinstance(paths, str) else paths or ())),
        set_paths,
        placeholder="\n".join(examples),
        help="One per line, as type names, initials or chains. They replace the enumeration.",
    )


def _resolve_types(model: MultiWPathSim, network: Network) -> tuple[str, str]:
    """Return the types that the fit will use or, if it will fail, the requested types."""
    schema = model.build_schema(network)
    try:
        return model.choose_paths(schema)[0][0].endpoints
    except InputError:
        source, target = str(model.source_type), str(model.target_type)
        return (source, target) if {source, target} <= {*network.types} else default_types(schema)
