"""Detection of link weights far above all others, such as a mistyped one."""

import numpy as np

from graphnmf.formatting import format_count, quote_value
from graphnmf.network.network import Network
from graphnmf.network.report import DataChange

MIN_GAP_RATIO = 20
# With fewer links, there is no distribution of weights to be an outlier of.
_MIN_LINKS = 20
# More heavy links than this are a structure of their own.
_MAX_OUTLIER_FRACTION, _OUTLIER_LIMIT_RANGE = 0.01, (3, 20)


def find_weight_cap(weights: np.ndarray) -> float:
    """Return the largest of `weights` that is not an outlier.

    Outliers lie above a gap of more than `MIN_GAP_RATIO` times between consecutive sorted weights.
    Their number is at most 1% of the weights, clipped to the range 3 to 20.
    """
    max_weight = float(weights.max(initial=0))
    if len(weights) < _MIN_LINKS or max_weight / MIN_GAP_RATIO <= weights.min():
        return max_weight
    n_candidates = 1 + int(np.clip(_MAX_OUTLIER_FRACTION * len(weights), *_OUTLIER_LIMIT_RANGE))
    largest = np.sort(np.partition(weights, -n_candidates)[-n_candidates:])
    is_below_gap = largest[1:] / MIN_GAP_RATIO > largest[:-1]
    return float(largest[is_below_gap.argmax()]) if is_below_gap.any() else max_weight


def describe_outlying_weights(network: Network) -> str | None:
    """Return a report note that names the largest outlying weight, or None if there is none."""
    cap = find_weight_cap(network.weight)
    if not (n_outliers := np.count_nonzero(network.weight > cap)):
        return None
    link = network.weight.argmax()
    ids = network.nodes.index[[network.source[link], network.target[link]]]
    return DataChange(
        f"Found {format_count(n_outliers, 'outlying weight')}, {'up to ' if n_outliers > 1 else ''}"
        f"{network.weight[link]:,.10g} between {' and '.join(map(quote_value, ids))}; no other "
        f"weight exceeds {cap:,.10g}. Community detection caps weights at that value.",
        f"Community detection caps {format_count(n_outliers, 'outlying weight')} at {cap:,.10g}.",
    )
