"""A grid search as one blocking call."""

from collections.abc import Sequence

import pandas as pd

from graphnmf.fitting.model import Model
from graphnmf.io.convert import NetworkLike
from graphnmf.parameters import AUTO
from graphnmf.sweeps.grids import Grid
from graphnmf.sweeps.plan import Sweep


def sweep(
    model: Model | str,
    network: NetworkLike,
    vary: Grid | Sequence[Grid],
    seeds: int = 3,
    n_jobs: int = -1,
    scheduler: str | None = None,
    measure: str | None = None,
    train_share: float = 0.9,
    split: str = AUTO,
    cv_folds: int | None = None,
) -> pd.DataFrame:
    """Evaluate a model over a parameter grid, with several seeds per setting.

    Parameters
    ----------
    model : Model or str
        The base model, or a task name for its default model.
    network : NetworkLike
        The network, or anything that `as_network` accepts.
    vary : mapping or sequence of mappings
        The parameter grid: hyperparameter names and their values. Tasks with a holdout also accept
        `split` and `train_share`, and "links" accepts `method`. Several grids run one after
        another, and the column `varied` identifies them.
    seeds : int, default=3
        The number of runs per setting. Seeds count up from the model's `random_state`.
    n_jobs : int, default=-1
        The number of concurrent runs; -1 uses all cores.
    scheduler : str, optional
        The address of a Dask scheduler to run on, instead of local threads.
    measure : str, optional
        The measure of interest; see `Sweep`. All inexpensive measures are reported. For links and
        meta-paths, `agreement` doubles the time, and is reported only if it is named here.
    train_share : float, default=0.9
        The training fraction of the links, unless it is varied.
    split : {"auto", "future", "whole", "random", "node"}, default="auto"
        The holdout strategy, unless it is varied; see `evaluate`.
    cv_folds : int, optional
        The k of k-fold cross-validation. It replaces `seeds` and `train_share`, with k runs
        whose test sets partition the links, groups or nodes. A temporal split has no folds.

    Returns
    -------
    DataFrame
        One row per run: the varied parameters, `seed` and the measures. A run with invalid values
        has a message in `error`, and does not stop the others.

    Raises
    ------
    InputError
        If the arguments are invalid (see `Sweep`), or the scheduler cannot be reached.

    Examples
    --------
    >>> import graphnmf as gn
    >>> karate = gn.load_sample("karate")
    >>> table = gn.sweep("communities", karate, {"n_communities": [2, 3]}, seeds=1)
    >>> table["communities"].tolist()
    [2, 3]
    """
    plan = Sweep(
        model,
        network,
        vary,
        seeds,
        measure,
        train_share=train_share,
        split=split,
        cv_folds=cv_folds,
    )
    for _ in plan.rows(n_jobs, scheduler):
        pass
    return plan.table()
