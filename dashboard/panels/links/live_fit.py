"""The fit on all links, and the map and loss charts that follow it and the holdout fit."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from dashboard.components.charts import (
    Figure,
    Trace,
    build_line,
    build_subplots,
    render_chart,
    render_player,
)
from dashboard.components.playback import Recording, record_fit
from dashboard.jobs.progress import JobSteps
from graphnmf import Network
from graphnmf.evaluation.splits import tuned_by
from graphnmf.links import LinkPredictor, Ranking
from graphnmf.links.holdout_loss import Losses
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.predictions import add_prediction_overlay
from graphnmf.plot.network_map.style import MapStyle, OverlayLink, make_overlay_links
from graphnmf.plot.palette import BLUE, GREY, ORANGE, VERMILION

N_LISTED = 100
N_DRAWN = 15
# Ranking the pairs after an iteration is a single step, which is too slow above these sizes.
MAX_ANIMATED_NODES, MAX_ANIMATED_LINKS = 15_000, 60_000


class LinkFit(NamedTuple):
    model: LinkPredictor
    top_links: pd.DataFrame


def fit_links(template: LinkPredictor, network: Network, split: str) -> JobSteps[LinkFit]:
    def capture_frame(ranking: Ranking) -> list[OverlayLink]:
        sources, targets, _ = ranking.top_pairs(N_DRAWN)
        return make_overlay_links(sources, targets, VERMILION)

    is_small = network.n_nodes <= MAX_ANIMATED_NODES and network.n_edges <= MAX_ANIMATED_LINKS
    observe = capture_frame if is_small else lambda state: None
    model = yield from record_fit(template, tuned_by(network, split), observe)
    return LinkFit(model, (yield from model.prediction_steps(N_LISTED)))


def describe_fit(model: LinkPredictor) -> str:
    """Return the stop reason, and whether a changed iteration limit had any effect."""
    is_limit_unused = "max_iter" in model.get_changed_params() and "Converged" in model.stop_reason_
    # The chart follows the holdout fit, whose iteration count can differ.
    reason = f"Fit on all links: {model.stop_reason_[0].lower()}{model.stop_reason_[1:]}"
    return reason + (" Max iterations was not reached." if is_limit_unused else "")


def build_link_overlay(network: Network, pairs: pd.DataFrame, colour: str) -> list[OverlayLink]:
    sources, targets = network.positions(pairs["source"]), network.positions(pairs["target"])
    return make_overlay_links(sources, targets, colour)


def build_map_style(recording: Recording, fit: LinkFit | None, colouring: Colouring) -> MapStyle:
    frames = [frame.observation for frame in recording.frames]
    if fit is None:
        return MapStyle(colouring, (), {"predicted link": VERMILION}, link_frames=[*frames, None])
    final = add_prediction_overlay(
        fit.model.network_, fit.top_links.head(N_DRAWN), colouring, fit.model.directed_
    )
    return replace(final, link_frames=[*frames, final.links])


def build_loss_chart(recording: Recording, holdout: Recording) -> Figure:
    """Chart the holdout fit's training and held-out loss; without a test set, the objective."""
    frames = {i: frame for i, frame in enumerate(holdout.frames) if frame.observation is not None}
    if not frames and not holdout.running:
        traces = [recording.build_loss_trace("training loss", BLUE)]
        return build_subplots({"training loss": traces}, "iteration", showlegend=False)
    iterations = [number for index, number in enumerate(holdout.iterations) if index in frames]
    # The player indexes the first fit's frames, and the holdout fit may have more.
    indices = [min(index, len(recording.frames)) for index in frames]
    losses: list[Losses] = [frame.observation for frame in frames.values()]
    traces = [
        build_line("training", iterations, [x.training for x in losses], BLUE, frames=indices),
        build_line("held-out", iterations, [x.held_out for x in losses], ORANGE, frames=indices),
    ]
    return build_subplots({"loss": traces}, "iteration")


def render_loss_terms(recording: Recording, pinned_traces: list[Trace]) -> None:
    """Chart the objective of the fit on all links, and each of its terms."""
    panels = {"training loss": [recording.build_loss_trace("total", BLUE), *pinned_traces]}
    panels |= {term: [recording.build_loss_trace(term, GREY, term)] for term in recording.terms}
    render_player(recording.animation, recording.get_captions(), "terms-player")
    chart = build_subplots(panels, "iteration", showlegend=bool(pinned_traces))
    render_chart(chart, "loss-terms", 420, recording.animation)
