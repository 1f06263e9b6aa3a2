"""The precision margins reported in the WNMF paper, and the same margins for a comparison."""

import pandas as pd

from graphnmf.evaluation.baselines import DEGREE_BASELINE, RANDOM_BASELINE
from graphnmf.links.methods import RECIPROCITY_BASELINE

# The available text lacks the results table. Section 3.4 gives the precision margin of the best
# WNMF variant, in "%".
PUBLISHED_MARGINS = pd.DataFrame(
    [
        ("C. elegans neurons", "LO", 4.3, 4.3),
        ("Journals", "WRA", 6.0, 7.8),
        ("US air routes, 1997", "WAA", 0.7, 15.2),
        ("500 US airports", "rWRA", 7.0, 18.5),
        ("Forum messages", "LO", 23.5, 23.5),
        ("C. elegans genes", "WAA", 5.0, 5.0),
    ],
    columns=["network", "best_baseline", "lead", "lead_over_lo"],
)


def compute_margins(precisions: pd.Series) -> dict[str, object]:
    """Compute a row of `PUBLISHED_MARGINS`, in percentage points, from `precisions` by method."""
    excluded = ["Ensemble", "L3", RECIPROCITY_BASELINE, RANDOM_BASELINE, DEGREE_BASELINE]
    points = 100 * precisions.drop(excluded, errors="ignore").dropna()
    is_wnmf = points.index.str.startswith("WNMF")
    best, baselines = points[is_wnmf].max(), points[~is_wnmf]
    return {
        "best_baseline": baselines.idxmax(),
        "lead": best - baselines.max(),
        "lead_over_lo": best - baselines.get("LO", float("nan")),
    }
