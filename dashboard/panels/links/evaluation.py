"""Evaluation tabs of a link predictor: holdout results, and the comparison of all methods."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.charts import (
    MAX_SVG_POINTS,
    Figure,
    build_figure,
    build_line,
    render_chart,
)
from dashboard.components.comparison import METHOD_TITLES, has_rates, render_comparison
from dashboard.components.existing_relations import build_existing_relations_config
from dashboard.components.heading import format_metric
from dashboard.components.map.view import render_graph
from dashboard.components.precision_curve import render_precision_curve
from dashboard.components.tables import render_download_list, render_table
from dashboard.escaping import escape_html
from dashboard.jobs.progress import JobSteps
from dashboard.panels.links.headline import HoldoutResults, get_protocol_values
from dashboard.panels.links.live_fit import build_link_overlay
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import Network
from graphnmf.evaluation.baselines import MIN_EDGES_FOR_RATE, RANDOM_BASELINE
from graphnmf.evaluation.protocol import DEFAULT_N_SPLITS, Protocol
from graphnmf.links import METHODS, LinkPredictor
from graphnmf.links.baselines import LocalIndex
from graphnmf.links.calibration import hit_rate_steps
from graphnmf.links.evaluation import pool_assessments
from graphnmf.links.published_results import PUBLISHED_MARGINS, compute_margins
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.style import MapStyle
from graphnmf.plot.palette import BLUE, GREEN, GREY, ORANGE, PINK

MAX_DRAWN_LINKS = 150
LOCAL_INDICES = [name for name, model in METHODS.items() if isinstance(model, LocalIndex)]


def render_leaderboard(session: SessionState) -> None:
    settings = session.task_settings["links"]
    leaderboard = render_comparison(settings, session.network, "leaderboard", _fold_local_indices)
    if leaderboard is None or "best" not in leaderboard:
        return
    leaders = leaderboard.loc[leaderboard["best"], "method"].tolist()
    winners = [name for name in leaders if name in METHODS and RANDOM_BASELINE not in leaders]
    if winners and settings.method not in winners:
        switch = partial(session.update_parameters, "links", method=winners[0])
        st.button(f"Switch to {winners[0]}", type="primary", on_click=switch)
    if has_rates(leaderboard):
        is_published = settings.parameters.get("formulation") == "published"
        _render_paper_comparison(leaderboard, is_published)


def _fold_local_indices(table: pd.DataFrame) -> pd.DataFrame:
    """Keep only the best of the local similarity indices, unless the user asks for all."""
    is_local = table["method"].isin(LOCAL_INDICES)
    label = f"Show all {is_local.sum()} local similarity indices"
    if is_local.sum() < 2 or st.toggle(label, key="all-local-indices"):
        return table
    return table[~is_local | (is_local.cumsum() == 1)]


def _render_paper_comparison(leaderboard: pd.DataFrame, is_published: bool) -> None:
    margins = compute_margins(leaderboard.set_index("method")["precision"])
    measured = {"network": "This network, measured here", **margins}
    published = PUBLISHED_MARGINS.assign(network=PUBLISHED_MARGINS["network"] + ", in the paper")
    st.markdown("**Comparison with the paper: the best WNMF's margin in Precision@L, in points**")
    margin_column = partial(st.column_config.NumberColumn, format="%+.1f")
    columns = {
        "best_baseline": "best baseline",
        "lead": margin_column("margin over it"),
        "lead_over_lo": margin_column("margin over LO"),
    }
    table = pd.concat([pd.DataFrame([measured]), published], ignore_index=True)
    render_table(table, "beside-the-paper", height="content", column_config=columns)
    note = "only the selected WNMF uses the published" if is_published else "WNMF uses the default"
    st.caption(
        "The paper's table is unavailable, and its text gives only these margins, as “%”. "
        f"Here {note} formulation. On the paper's networks, the published one falls short of them."
    )


def render_holdout(
    session: SessionState,
    model: LinkPredictor,
    network: Network,
    protocol: Protocol,
    holdout: HoldoutResults,
) -> None:
    _render_pooled_curve(model, network, protocol, holdout)
    if len(holdout.folds) > 1:
        st.caption(f"Below is the first of the {len(holdout.folds)} folds.")
    render_hits(session, holdout, model.resolve_directed(network))
    if holdout.first.counts["hidden"] >= MIN_EDGES_FOR_RATE:
        render_curves(holdout, network)


def cancel_outdated_curve(model: LinkPredictor, network: Network, protocol: Protocol) -> None:
    """Cancel the pooling for earlier settings, which would delay the fits of the current ones."""
    key = *map(subscriptions.get_cache_key, (model, network)), *get_protocol_values(protocol)
    if st.session_state.get("links-curve-key") != key:
        st.session_state["links-curve-key"] = key
        subscriptions.cancel_job(_pool_curve)


def _pool_curve(
    model: LinkPredictor, network: Network, split: str, train_share: float, cv_folds: int | None
) -> JobSteps[pd.DataFrame]:
    return hit_rate_steps(model, network, Protocol(split, train_share, cv_folds))


def _render_pooled_curve(
    model: LinkPredictor, network: Network, protocol: Protocol, holdout: HoldoutResults
) -> None:
    """Render the curve of `graphnmf.links.hit_rates`; until it is ready, the first split's."""
    curve, split_type = pool_assessments(holdout.folds), holdout.first.split
    source = f"{len(holdout.folds)} folds" if len(holdout.folds) > 1 else "one split"
    job = None
    if len(holdout.folds) == 1 and split_type != "future":
        values = get_protocol_values(protocol)
        job = subscriptions.submit_job(_pool_curve, model, network, *values, is_long=True)
        if job.result is not None:
            curve, source = job.result, f"{DEFAULT_N_SPLITS} splits"
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            render_download_list({"precision by rank": lambda: curve})
            if job:
                subscriptions.render_status(job, f"Pooling {DEFAULT_N_SPLITS} splits")
        curves = {f"{holdout.method}, {source}": curve}
        render_precision_curve(curves, split_type, "precision-by-rank", height=260)


def render_curves(holdout: HoldoutResults, network: Network) -> None:
    strongest = holdout.strongest_baseline
    baseline = holdout.baseline_folds[0].assessments[strongest]
    baseline_title = METHOD_TITLES.get(strongest, strongest)
    series = (holdout.method, holdout.first, BLUE), (baseline_title, baseline, GREY)
    precisions, rocs = [], []
    for name, assessment, colour in series:
        curve, roc = assessment.precision_curve, assessment.roc
        precisions.append(build_line(name, curve["L"], curve["precision"], colour))
        rocs.append(build_line(name, roc.iloc[:, 0], roc.iloc[:, 1], colour, mode="lines"))
    columns = st.columns(3 if network.is_weighted else 2, gap="medium")
    with columns[0]:
        chart = build_figure(precisions, "L", "precision@L", yaxis={"range": [0, 1.03]})
        render_chart(chart, "precision-at-l")
    with columns[1]:
        render_chart(build_figure(rocs, "false positive rate", "true positive rate"), "roc")
    if network.is_weighted:
        with columns[2]:
            render_chart(_build_weights_chart(holdout.first.hidden.head(MAX_SVG_POINTS)), "weights")
            st.caption(f"Pearson correlation (PCC): {format_metric(float(holdout.row['pcc']))}")


def render_hits(session: SessionState, holdout: HoldoutResults, directed: bool) -> None:
    """Draw and list the true positives, false negatives and false positives among the top L."""
    network = session.network
    test_links = holdout.first.hidden.sort_values("score", ascending=False)
    outcomes = {
        "true positives": (test_links[test_links["hit"]], GREEN),
        "false negatives": (test_links[~test_links["hit"]], ORANGE),
        "false positives": (holdout.first.false_alarms, PINK),
    }
    help = "True positives are test links among the top L predictions, false negatives the others."
    names = list(outcomes)
    selected = st.pills("Show", names, selection_mode="multi", default=names[:2], help=help)
    links, legend = [], {}
    for name in selected:
        pairs, colour = outcomes[name]
        links += build_link_overlay(network, pairs.head(MAX_DRAWN_LINKS), colour)
        suffix = f", top {MAX_DRAWN_LINKS} drawn" if len(pairs) > MAX_DRAWN_LINKS else ""
        legend[f"{name} ({len(pairs):,}{suffix})"] = colour
    left, right = st.columns([2, 3], gap="medium")
    with left:
        grey = Colouring(np.zeros(network.n_nodes, dtype=int), {})
        render_graph(session, MapStyle(grey, links, legend, is_directed=directed), "hits-graph")
    with right:
        if not selected:
            st.caption("Choose what to show.")
            return
        table = pd.concat(outcomes[name][0].assign(outcome=name) for name in selected)
        table = table.drop(columns="hit", errors="ignore").sort_values("score", ascending=False)
        titles = {"predicted_weight": "predicted", "source_name": "source", "target_name": "target"}
        weights = ["weight", "predicted_weight"] if network.is_weighted else []
        marks = build_existing_relations_config(table)
        order = ["outcome", "source_name", "target_name", *marks, "score", *weights]
        render_table(
            table, "hits-and-misses", height=400, column_config=titles | marks, column_order=order
        )


def _build_weights_chart(test_links: pd.DataFrame) -> Figure:
    low, high = test_links["weight"].min(), test_links["weight"].max()
    points = {
        "x": test_links["weight"].tolist(),
        "y": test_links["predicted_weight"].tolist(),
        "text": list(
            map(escape_html, test_links["source_name"] + " – " + test_links["target_name"])
        ),
        "mode": "markers",
        "marker": {"color": BLUE, "opacity": 0.6},
        "name": "test links",
    }
    line = build_line("exact", [low, high], [low, high], GREY, "dot", mode="lines")
    axis = {"type": "log", "dtick": 1} if high > 100 * low else {}
    return build_figure([points, line], "true weight", "predicted weight", xaxis=axis, yaxis=axis)
