"""Evaluation: agreement with known classes, and comparison with baseline methods."""

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.components.comparison import render_comparison
from dashboard.components.map.view import render_graph
from dashboard.components.tables import render_table
from dashboard.jobs.progress import JobSteps, report_fraction
from dashboard.panels.communities.attributes import render_composition
from dashboard.panels.communities.live_fit import CommunityFit
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import MNMF
from graphnmf.communities.embedding_evaluation import MAX_SCORED_NODES, SCORING_PHASE
from graphnmf.communities.evaluation import create_baselines, iter_embedding_score_steps
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.style import MapStyle
from graphnmf.plot.palette import assign_styles


def render_class_agreement(fit: CommunityFit) -> None:
    model = fit.model
    left, right = st.columns([3, 2], gap="medium")
    with left:
        render_composition(model, "label")
    with right:
        measures = {"NMI": fit.scores["nmi"], "ARI": fit.scores["ari"]}
        if scores := subscriptions.poll_result(_score_embedding, model, status=SCORING_PHASE):
            measures["k-means accuracy"] = scores["kmeans_accuracy"]
            measures["classification accuracy"] = scores["classification_accuracy"]
        render_table(pd.DataFrame(measures.items(), columns=["measure", "value"]), "agreement")
        n_labelled = fit.scores["labelled"]
        sampling = f", on samples of {MAX_SCORED_NODES:,}" if n_labelled > MAX_SCORED_NODES else ""
        st.caption(
            f"Computed on the {n_labelled:,} nodes that have links and a known class; unassigned "
            "nodes count as one more group. "
            f"The accuracies are the paper's two evaluations of the embedding{sampling}."
        )


def render_baselines(session: SessionState, colouring: Colouring, model: MNMF) -> None:
    if partitions := subscriptions.poll_result(_run_baselines, model, status="Fitting baselines"):
        by_method = {"M-NMF": colouring.styles}
        for name, labels in partitions.items():
            by_method[name] = assign_styles(labels, colouring.styles)
        for column, (name, styles) in zip(
            st.columns(len(by_method)), by_method.items(), strict=True
        ):
            map_style = MapStyle(Colouring(styles, {}))
            with column:
                st.markdown(f"**{name}**", text_alignment="center")
                render_graph(session, map_style, f"baseline-{name}")
    render_comparison(session.task_settings["communities"], session.network, "methods")
    if model.resolution_ != 1:
        st.caption(
            "Louvain maximizes standard modularity, whereas this fit has a resolution of "
            f"{model.resolution_:.2g}. Set it to 1 for the same objective."
        )


def _score_embedding(model: MNMF) -> JobSteps[dict[str, float]]:
    return report_fraction(iter_embedding_score_steps(model), SCORING_PHASE)


def _run_baselines(model: MNMF) -> JobSteps[dict[str, np.ndarray]]:
    partitions = {}
    for name, steps in create_baselines(model).items():
        partitions[name] = yield from steps
    return partitions
