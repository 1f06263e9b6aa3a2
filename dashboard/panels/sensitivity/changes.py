"""How the result changes along one parameter, and which of its items recur in all runs."""

from typing import Any

import numpy as np
import streamlit as st

from dashboard.components.sequence import render_partition_sequence, render_rank_sequence
from dashboard.components.tables import render_table
from dashboard.escaping import escape_markdown
from dashboard.panels.sensitivity.results import format_axis_values
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import Network, Stability
from graphnmf.experiment.agreement import TOP_LINKS, Labelling, TopList
from graphnmf.sweeps import Sweep

DEFAULT_TOP_LINKS = 20


def render_result_sequence(session: SessionState, plan: Sweep, name: str) -> None:
    """Show the result at each value of the parameter `name`, with the current seed."""
    parameter, seed = plan.axis_parameters[name], [plan.model.random_state]
    current_value = plan.task.get_values(plan.model, plan.protocol)[name]
    titles, fits, current = list[str](), list[Any](), None
    for value, text in zip(plan.get_values(name), format_axis_values(plan, name), strict=True):
        for fit in plan.collect_fits(seed=seed, **{name: [value]}).values():
            current = len(fits) if value == current_value else current
            titles.append(f"{parameter.symbol} = {text}" if parameter.symbol else text)
            fits.append(fit)
    # Until the first seed is complete, every finished run would redraw the sequence.
    if len(fits) < 2 or (len(fits) < len(plan.get_values(name)) and not plan.is_complete):
        return
    st.markdown(f"**{escape_markdown(parameter.title)}: the result at each value**")
    if isinstance(fits[0], Labelling):
        labels = [fit.labels.astype(np.int32) for fit in fits]
        render_partition_sequence(session, titles, plan.network, labels, "sweep", current=current)
        return
    if fits[0].is_per_source:
        source = _select_source(session, plan.network, fits[current or 0])
        fits = [fit.select_pairs(fit.sources == source) for fit in fits]
    rankings = [_format_pairs(plan, fit) for fit in fits]
    render_rank_sequence(titles, rankings, "sweep", current=current)


def render_stability_table(plan: Sweep, name: str | None) -> None:
    """Tabulate how often each node or pair recurs, over the seeds and chosen values of `name`."""
    if not plan.is_complete:
        st.caption("The table is available once all runs are done.")
        return
    values, varied, n = None, "other seeds or values", None
    with st.container(horizontal=True, gap="large"):
        if name and len(texts := format_axis_values(plan, name)) > 1:
            title = plan.axis_parameters[name].title
            key = f"sweep-range-{name}-{texts}"
            first, last = st.select_slider(title, texts, (texts[0], texts[-1]), key=key)
            values = name, tuple(plan.get_values(name)[texts.index(first) : texts.index(last) + 1])
            varied = f"other seeds and {title[0].lower()}{title[1:]} from {first} to {last}"
        if plan.task.name == "links":
            n = st.number_input("Top predictions", 1, TOP_LINKS, DEFAULT_TOP_LINKS, 5, width=150)
    result = subscriptions.poll_result(_compute_stability, plan, n, values, status="Comparing")
    if result is None:
        return
    items, is_partition = result.items, "community" in result.items
    n_always = (items["stability"] == 1).sum()
    st.caption(escape_markdown(f"{result.describe(varied)} {n_always:,} did so in every run."))
    table = items.sort_values("stability", kind="stable").reset_index() if is_partition else items
    columns = {
        **dict.fromkeys(["source", "target"]),
        "source_name": "source",
        "target_name": "target",
        "best_rank": st.column_config.NumberColumn("best rank", format="%d"),
        "worst_rank": st.column_config.NumberColumn(
            "worst rank", format="%d", help="Empty if a run did not list the pair at all."
        ),
        "stability": st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f"),
    }
    render_table(table, "stability", column_config=columns)


def _compute_stability(
    plan: Sweep, n: int | None, values: tuple[str, tuple[Any, ...]] | None
) -> Stability:
    return plan.compute_stability(n, **dict([values] if values else []))


def _select_source(session: SessionState, network: Network, top: TopList) -> int | None:
    """Render a choice among the listed sources. The default is the Meta-paths page's query node."""
    sources = np.unique(top.sources)
    options = sources[np.argsort(-network.degrees[sources], kind="stable")].tolist()
    index = next(
        (options.index(node) for node in session.node_state.query_nodes if node in options), 0
    )
    return st.selectbox("Source", options, index, network.names.__getitem__, width=300)


def _format_pairs(plan: Sweep, top: TopList) -> list[str]:
    sources, targets = plan.network.names[top.sources], plan.network.names[top.targets]
    if top.is_per_source:
        return list(targets)
    separator = " → " if plan.model.resolve_directed(plan.network) else " – "  # type: ignore[attr-defined]
    return [separator.join(pair) for pair in zip(sources, targets, strict=True)]
