"""Differences between the current community fit and the previous or the pinned one."""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.frame import Panel, bind_panel
from dashboard.components.pinned_run import PINNED_RUN_SECTION, FittedRun, render_compare_tab
from dashboard.components.sequence import render_alluvial
from dashboard.components.tables import render_table
from dashboard.panels.communities.periods import render_periods
from dashboard.panels.communities.resolution_scan import render_resolution_scan
from dashboard.session.state import NodeState, SessionState
from graphnmf import MNMF
from graphnmf.communities.analysis.sequence import ABSENT, PartitionSequence
from graphnmf.communities.analysis.transitions import find_transitions
from graphnmf.communities.factor_matrices import format_relative_error
from graphnmf.evaluation.partition_matching import mark_moved_nodes
from graphnmf.formatting import format_count
from graphnmf.preprocessing.periods import get_time_range

MAX_DESCRIBED_EVENTS = 1


class FitSummary(NamedTuple):
    """The fields of a fit that are compared with the next fit."""

    labels: np.ndarray
    names: list[str]
    confidence: float
    error: float

    @classmethod
    def from_model(cls, model: MNMF) -> "FitSummary":
        return cls(model.labels_, model.summary()["name"].tolist(), model.sureness_, model.error_)


class _PreviousFit(NamedTuple):
    node_state: NodeState
    fit_key: Hashable
    summary: FitSummary
    description: str


def describe_refit(node_state: NodeState, fit_key: Hashable, model: MNMF) -> str:
    """Describe how `model` differs from the session's previous fit on the same nodes."""
    previous: _PreviousFit | None = st.session_state.get("last-communities")
    after = FitSummary.from_model(model)
    if previous is None or previous.node_state is not node_state:
        confidence, error = after.confidence, format_relative_error(after.error)
        description = f"Mean membership confidence {confidence:.0%}; reconstruction error {error}."
    elif previous.fit_key == fit_key:
        description = previous.description
    else:
        description = _describe_changes(previous.summary, after)
    st.session_state["last-communities"] = _PreviousFit(node_state, fit_key, after, description)
    return description


def build_comparisons(session: SessionState, run: FittedRun | None) -> dict[str, Panel]:
    """Return the sections of the tab “Compare”."""
    model, render_changes = run and run.model, partial(_render_changes, session)
    sections: dict[str, Panel] = {
        "Resolution scan": bind_panel(model, render_resolution_scan, session),
        PINNED_RUN_SECTION: partial(
            render_compare_tab, session, "communities", run, render_changes
        ),
    }
    if get_time_range(session.network):
        sections["Periods"] = bind_panel(model, render_periods, session)
    return sections


def _render_changes(session: SessionState, pinned: MNMF, current: MNMF) -> None:
    """Draw both partitions, and list the nodes of both networks that changed community."""
    pinned = pinned.renamed(session.spec.settings.names, missing_ok=True)
    sequence = PartitionSequence.from_models({"Pinned": pinned, "Current": current})
    shared = np.flatnonzero((sequence.labels != ABSENT).all(axis=0))
    moved = shared[mark_moved_nodes(*sequence.labels[:, shared])]
    st.markdown(f"**{format_count(len(moved), 'node')}** changed community.")
    render_alluvial(session, sequence, "pinned-run")
    table = {"id": sequence.network.nodes.index[moved], "name": sequence.network.names[moved]}
    for column, names, labels in zip(("was", "now"), sequence.names, sequence.labels, strict=True):
        titles = [f"{label} · {name}" for label, name in enumerate(names)]
        table[column] = np.array([*titles, "none"], dtype=object)[labels[moved]]
    if len(moved):
        render_table(pd.DataFrame(table), "changed-nodes")


def _describe_changes(before: FitSummary, after: FitSummary) -> str:
    n_moved = int(mark_moved_nodes(before.labels, after.labels).sum())
    metrics = {
        "membership confidence": [f"{fit.confidence:.0%}" for fit in (before, after)],
        "reconstruction error": [format_relative_error(fit.error) for fit in (before, after)],
    }
    clauses = [
        f"{title} still {new}" if old == new else f"{title} {old} → {new}"
        for title, (old, new) in metrics.items()
    ]
    if not n_moved and all(old == new for old, new in metrics.values()):
        return f"That changed nothing: no node moved; {'; '.join(clauses)}."
    movement = f"{format_count(n_moved, 'node')} moved" if n_moved else "No node moved"
    transitions = find_transitions(before.labels, after.labels)
    events = [t.describe(before.names, after.names) for t in transitions if t.sources and t.targets]
    if (n_omitted := len(events) - MAX_DESCRIBED_EVENTS) > 0:
        events[MAX_DESCRIBED_EVENTS:] = [format_count(n_omitted, "more such change")]
    return "; ".join([movement, *clauses, *events]) + "."
