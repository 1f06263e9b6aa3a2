"""The resolution scan as a sequence of partitions, and the reason for its preferred level."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from graphnmf.communities.analysis.sequence import PartitionSequence, iter_sequence_steps
from graphnmf.communities.mnmf import MNMF
from graphnmf.communities.modularity.model_selection import (
    GAIN_TOLERANCE,
    MIN_MEAN_SIZE,
    MIN_MODULARITY_RATIO,
)
from graphnmf.communities.modularity.significance import NOT_SIGNIFICANT


def iter_scan_sequence_steps(model: MNMF) -> Generator[None, None, PartitionSequence]:
    """Return the levels. The one with as many communities as `model` shows its fitted labels."""
    scales, is_significant = model.scales_, model.verdict_ != NOT_SIGNIFICANT
    partitions = [model.labels_at(level) for level in scales.index]
    titles = [
        f"k = {level.communities:,}{' (auto)' if level.preferred and is_significant else ''}"
        for level in scales.itertuples()
    ]
    subtitles = [
        f"γ = {level.resolution:g}\nQ = {level.modularity:.3f}\ngain {level.evidence:,.0f}"
        for level in scales.itertuples()
    ]
    (matches,) = np.nonzero(scales["communities"] == model.n_communities_)
    current = int(matches[0]) if len(matches) else None
    if current is not None:
        partitions[current] = model.labels_
    sequence = yield from iter_sequence_steps(titles, model.network_, partitions)
    return replace(sequence, subtitles=subtitles, current=current)


def explain_preferred_level(model: MNMF) -> str:
    """Return why automatic selection takes its level, and not the one with the highest gain."""
    scales = model.scales_
    if model.is_undivided or not scales["preferred"].any():
        return "Auto takes no level, because none is significant against the null model."
    preferred, peak = (scales.loc[scales[name].idxmax()] for name in ("preferred", "evidence"))
    choice, max_modularity = (
        f"Auto takes k = {preferred['communities']:,}",
        scales["modularity"].max(),
    )
    if preferred["evidence"] >= peak["evidence"]:
        return f"{choice}, which has the highest description-length gain."
    if peak["communities"] * MIN_MEAN_SIZE > np.count_nonzero(model.network_.degrees):
        reason = f"its communities have fewer than {MIN_MEAN_SIZE} members on average"
    elif (
        peak["communities"] < preferred["communities"]
        and peak["modularity"] < MIN_MODULARITY_RATIO * max_modularity
    ):
        reason = (
            f"its modularity Q of {peak['modularity']:.3f} is under {MIN_MODULARITY_RATIO:.0%} of "
            f"the best level's {max_modularity:.3f}, so it merges groups that the links separate"
        )
    elif peak["evidence"] - preferred["evidence"] <= GAIN_TOLERANCE * abs(peak["evidence"]):
        reason = (
            f"by under {GAIN_TOLERANCE:.0%}, which is a tie, and a tie goes to the coarser level"
        )
    else:
        reason = "the network has nearly separate parts, and each takes its own best level"
    contrast = f"The description-length gain is higher at k = {peak['communities']:,}"
    return f"{choice}. {contrast}, but {reason}."
