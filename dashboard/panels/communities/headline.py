"""The headline metrics of a community fit, and the notes that qualify them."""

from math import ceil

import numpy as np
import streamlit as st

from dashboard.components.heading import Metric
from dashboard.components.stability import build_agreement_metric
from dashboard.panels.communities.live_fit import CommunityFit
from dashboard.panels.communities.map_controls import STABILITY_COLOURING
from dashboard.session.state import SessionState
from graphnmf import MNMF, Network
from graphnmf.communities.modularity.significance import NOT_SIGNIFICANT, SIGNIFICANT
from graphnmf.experiment.stability import STABLE_FRACTION
from graphnmf.fitting.partitions import UNASSIGNED
from graphnmf.formatting import format_count

# Display labels of `MNMF.verdict_`, the result of the test against the null model.
SIGNIFICANCE_LABELS = {SIGNIFICANT: "significant", NOT_SIGNIFICANT: "not significant"}


def build_metrics(fit: CommunityFit | None, network: Network) -> list[Metric]:
    scores = fit.scores if fit else {}
    help = "How much more link weight lies inside communities than a random null model expects."
    metrics = [
        Metric("Communities", scores.get("communities")),
        Metric("Modularity", scores.get("modularity"), help),
    ]
    if "nmi" in scores or (fit is None and network.labels is not None):
        n_labelled, n_linked = scores.get("labelled"), np.count_nonzero(network.degrees)
        label = "NMI" if n_labelled in (None, n_linked) else f"NMI ({n_labelled:,} nodes)"
        help = "Normalized mutual information with the known classes, on the nodes with links."
        metrics.append(Metric(label, scores.get("nmi"), help))
    verdict, reason = (fit.model.verdict_, fit.model.verdict_reason_) if fit else (None, None)
    significance = verdict and SIGNIFICANCE_LABELS.get(verdict, verdict)
    agreement = build_agreement_metric(fit.stability if fit else None)
    return [*metrics, Metric("Against null model", significance, reason), agreement]


def describe_fit(model: MNMF) -> str:
    """Return the stop reason, with notes on the settings and on what the fit leaves out."""
    notes, settings = [model.stop_reason_], model.settings_
    if settings.n_starts > 1:
        notes.append(f"This is the best of {settings.n_starts} restarts.")
    if settings.formulation == "published":
        notes.append(
            f"The paper's penalty λ = 10⁹ freezes the indicator H: {model.unmoved_share_:.0%} of "
            "the nodes kept their random initial label. The colours therefore come from k-means "
            "on the embedding."
        )
    if model.network_.directed:
        notes.append("This directed network is treated as undirected here.")
    if settings.attributes and settings.attribute_weight is None and not model.attribute_weight_:
        notes.append(
            "Linked nodes are barely more alike in these attributes than random pairs, so the "
            "attributes were not used."
        )
    is_isolated, is_unassigned = model.network_.degrees == 0, model.labels_ == UNASSIGNED
    counts = {
        "Assigned by attributes alone: {} without links.": is_isolated & ~is_unassigned,
        "Unassigned: {} without links.": is_isolated & is_unassigned,
        "Unassigned: {} in small components.": ~is_isolated & is_unassigned,
    }
    notes += [
        template.format(format_count(int(mask.sum()), "node"))
        for template, mask in counts.items()
        if mask.any()
    ]
    return " ".join(notes)


def render_instability_notice(session: SessionState, fit: CommunityFit) -> None:
    """Say how many nodes depend on the seed, unless the partition is stable."""
    if fit.stability is None or fit.stability.level == "stable":
        return
    values, state = fit.stability.items["stability"].dropna(), session.node_state
    n_runs, n_unstable = fit.stability.n_runs, (values < STABLE_FRACTION).sum()
    text = (
        f"**{fit.stability.level.capitalize()}.** {n_unstable:,} of {len(values):,} nodes keep "
        f"their community in fewer than {ceil(STABLE_FRACTION * n_runs)} of {n_runs} runs with "
        "other seeds."
    )
    with st.container(gap="xsmall"):
        st.warning(text)
        if state.colour_by != STABILITY_COLOURING:
            st.button(
                "Show stability on the map",
                size="small",
                on_click=lambda: setattr(state, "colour_by", STABILITY_COLOURING),
            )
