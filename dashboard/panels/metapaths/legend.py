"""The order and colours of the meta-paths, shared by the weights table and the results' bars."""

from itertools import count

import pandas as pd

from dashboard.jobs.progress import JobSteps
from graphnmf import MultiWPathSim
from graphnmf.metapaths import MetaPath
from graphnmf.plot.palette import GREY, GROUP_COLOURS

# The weights table shows this many rows without scrolling, so it is a complete legend.
PATH_COLOURS = GROUP_COLOURS[:8]


def compute_contributions(trained: MultiWPathSim) -> JobSteps[dict[MetaPath, float]]:
    """Estimate each path's contribution to the scores at δ = 0, where no path is dropped."""
    return (yield from trained.reweighted(delta=0).fusion_.estimate_path_contributions())


def build_legend(model: MultiWPathSim, contributions: dict[MetaPath, float]) -> pd.DataFrame:
    """Return `model.paths_` with `meta_path` and `colour`, the coloured paths first.

    Further kept paths are grey, and dropped ones have the colour "". A colour depends on the path's
    rank in `contributions`, so it is stable when other paths are dropped.
    """
    table = model.paths_.assign(meta_path=pd.Series(model.meta_paths_, dtype=object))
    order = pd.Series([-contributions.get(path, 0) for path in model.meta_paths_])
    table = table.iloc[order.argsort(kind="stable")].reset_index(drop=True)
    sort_column = "weight" if model.weighting_ == "learned" else "kept"
    table = table.sort_values(sort_column, ascending=False, kind="stable")
    coloured = table.index[table["kept"]][: len(PATH_COLOURS)]
    unused = (rank for rank in count() if rank not in coloured)
    colours = {r: PATH_COLOURS[r if r < len(PATH_COLOURS) else next(unused)] for r in coloured}
    table["colour"] = [colours.get(r, GREY) if kept else "" for r, kept in table["kept"].items()]
    return table.reset_index(drop=True)
