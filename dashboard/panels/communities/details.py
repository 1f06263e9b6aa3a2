"""The details of the selected community or nodes, beside the map."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.search import (
    Choice,
    create_details_panel,
    find_hub,
    render_choices,
    render_facts,
)
from dashboard.components.widgets import bind_widget
from dashboard.escaping import escape_markdown
from dashboard.panels.communities.live_fit import CommunityFit
from dashboard.panels.communities.tables import NODE_METRICS, poll_node_metrics
from dashboard.session.community_names import set_community_name
from dashboard.session.state import SessionState
from graphnmf import MNMF
from graphnmf.fitting.partitions import UNASSIGNED
from graphnmf.formatting import format_count, format_list

MAX_NAME_LENGTH = 80
MAX_LISTED = 4
MAX_VALUE_LENGTH = 80
# Soft memberships below this value are not listed.
MIN_MEMBERSHIP = 0.05


def has_selection(session: SessionState) -> bool:
    return bool(session.node_state.selected) or session.node_state.selected_community is not None


def render_details(session: SessionState, fit: CommunityFit) -> None:
    selected, member = session.node_state.selected, session.node_state.selected_community
    if member is not None and fit.model.labels_[member] != UNASSIGNED:
        _render_community(session, fit, int(fit.model.labels_[member]))
    elif len(selected) > 1:
        _render_node_set(session, fit.model, selected)
    else:
        _render_node(session, fit, selected[0] if member is None else member)


def _render_community(session: SessionState, fit: CommunityFit, community: int) -> None:
    model, network = fit.model, session.network
    row, is_member = fit.add_stability(model.summary()).iloc[community], model.labels_ == community

    def rename_community(name: str) -> None:
        names = set_community_name(session.spec.settings.names, network, is_member, name.strip())
        session.rename_communities(names)

    with create_details_panel(session, f"Community {community}"):
        bind_widget(
            st.text_input,
            "Community name",
            f"community-name-{community}",
            row["name"],
            rename_community,
            max_chars=MAX_NAME_LENGTH,
            help="Used in the legend, tables and exports. Clear it to restore the automatic name.",
        )
        facts = {"Size": format_count(row["size"], "node"), "Cohesion": f"{row['cohesion']:.2f}"}
        facts["Stability"] = f"{row['stability']:.2f}" if fit.stability else "…"
        render_facts(facts | {"About": row["about"], "Central members": row["central members"]})
        if (metrics := poll_node_metrics(model)) is not None:
            candidates = np.flatnonzero(is_member & (metrics["participation"].to_numpy() > 0))
            order = np.argsort(-metrics["betweenness"].to_numpy()[candidates], kind="stable")
            brokers = _build_node_choices(session, candidates[order[:MAX_LISTED]])
            render_choices("Brokers to other communities, by betweenness", brokers)


def _render_node(session: SessionState, fit: CommunityFit, node: int) -> None:
    model, network = fit.model, session.network
    community, is_isolated = model.labels_[node], network.degrees[node] == 0
    with create_details_panel(session, network.names[node]):
        facts = {}
        if community == UNASSIGNED:
            st.caption(
                "It has no links, so only node attributes can give it a community."
                if is_isolated
                else "It lies in a small component, and so has no community."
            )
        else:
            memberships = pd.Series(model.get_membership_rows(np.array([node]))[0])
            likely = memberships[memberships >= MIN_MEMBERSHIP].nlargest(MAX_LISTED - 1).index
            listed = dict.fromkeys([community, *likely])
            notes = {label: f"{memberships[label]:.0%}" for label in listed}
            title = "Community, from attributes alone" if is_isolated else "Community"
            choices = _build_community_choices(session, model, notes)
            render_choices(f"{title}, with membership confidence", choices)
            if (secondary := model.also_in_[node]) != UNASSIGNED:
                facts["Also in"] = _format_community(model, secondary)
            facts["In common"] = model.describe_shared_attributes(network.nodes.index[node])
            facts["Stability"] = _describe_node_stability(fit, node)
        render_facts(facts, _describe_centralities(model, node), _describe_attributes(model, node))
        nearest = model.neighbours(network.nodes.index[node], MAX_LISTED)
        choices = _build_node_choices(session, network.nodes.index.get_indexer(nearest["id"]))
        render_choices("Nearest neighbours in the embedding", choices)


def _render_node_set(session: SessionState, model: MNMF, nodes: list[int]) -> None:
    counts = pd.Series(model.labels_[nodes]).value_counts().drop(UNASSIGNED, errors="ignore")
    notes = {label: f"{count:,}" for label, count in counts.head(2 * MAX_LISTED).items()}
    with create_details_panel(session, format_count(len(nodes), "node")):
        render_choices("Communities", _build_community_choices(session, model, notes))
        st.caption(escape_markdown(format_list(session.network.names[nodes], 20)))


def _describe_node_stability(fit: CommunityFit, node: int) -> str:
    if fit.stability is None:
        return "…"
    n_runs = fit.stability.n_runs
    return f"stays in {fit.stability.items['stability'].iloc[node] * n_runs:.0f} of {n_runs} runs"


def _describe_centralities(model: MNMF, node: int) -> dict[str, str]:
    if (metrics := poll_node_metrics(model)) is None:
        return {}
    values = {name: metrics[name].iloc[node] for name in NODE_METRICS if name in metrics}
    texts = {name: NODE_METRICS[name].format % value for name, value in values.items()}
    if "in_degree" in texts:
        texts["degree"] += f" ({texts['in_degree']} in, {texts['out_degree']} out)"
    if values["betweenness"] > 0:
        rank = 1 + (metrics["betweenness"] > values["betweenness"]).sum()
        texts["betweenness"] += f" (rank {rank:,})"
    names = "degree", "betweenness", "participation"
    return {NODE_METRICS[name].title: texts[name] for name in names}


def _describe_attributes(model: MNMF, node: int) -> dict[str, str]:
    def format_value(value: object) -> str:
        text = f"{value:.10g}" if isinstance(value, float) else str(value)
        return text if len(text) <= MAX_VALUE_LENGTH else f"{text[:MAX_VALUE_LENGTH]}…"

    values = model.network_.nodes.iloc[node].drop("name", errors="ignore").dropna()
    return {str(name): format_value(value) for name, value in values.head(MAX_LISTED).items()}


def _format_community(model: MNMF, community: int) -> str:
    return f"{community} · {model.summary()['name'][community]}"


def _build_community_choices(
    session: SessionState, model: MNMF, notes: dict[int, str]
) -> list[Choice]:
    return [
        (
            f"{_format_community(model, label)} ({note})",
            partial(session.select_community, find_hub(session.network, model.labels_, label)),
        )
        for label, note in notes.items()
    ]


def _build_node_choices(session: SessionState, nodes: Iterable[int]) -> list[Choice]:
    return [(session.network.names[node], partial(session.select_nodes, [node])) for node in nodes]
