"""The evaluation protocol, the types of evaluation generators, and seeds for repeated runs."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from graphnmf.errors import InputError
from graphnmf.fitting.model import Model, Step
from graphnmf.limits import check_count
from graphnmf.parameters import AUTO, Configurable, parameter

ModelT = TypeVar("ModelT", bound=Model)

Row = dict[str, Any]
# Evaluates one model on one split, and returns its metrics.
EvaluationSteps = Generator[Step, None, Row]
# Evaluates several methods on one split, and yields a row with the `method` of each.
ComparisonSteps = Iterator[Step | Row]

DEFAULT_N_SPLITS = 5


class Fold(NamedTuple):
    """The test fold of one run of k-fold cross-validation, numbered from 0."""

    number: int
    n_folds: int


@dataclass(eq=False)
class Protocol(Configurable):
    """The holdout settings of one run.

    `in_depth` adds the metrics that take longer than the fit itself. `fold_index` is the run's test
    fold if `cv_folds` is set.
    """

    split: str = parameter(
        AUTO,
        "Test split",
        "How the test set is held out: the latest links (future), whole papers or events "
        "(whole), single links (random), or all links of some nodes (node, a cold start). Auto "
        "takes the first that the network allows.",
        (AUTO, "future", "whole", "random", "node"),
    )
    train_share: float = parameter(
        0.9,
        "Training fraction",
        "The fraction of the links used for training; the rest are held out as the test set.",
        (0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
        low=0.01,
        high=0.99,
    )
    cv_folds: int | None = parameter(
        None,
        "Cross-validation folds",
        "The k of k-fold cross-validation: k runs with disjoint test sets, which replace the "
        "training fraction. On auto, each run draws its test set independently.",
        (2, 3, 5, 10),
        low=2,
        high=100,
        advanced=True,
    )
    in_depth: bool = False
    fold_index: int = 0

    @property
    def fold(self) -> Fold | None:
        return None if self.cv_folds is None else Fold(self.fold_index, self.cv_folds)

    def select_run(self, index: int) -> "Protocol":
        """Return the protocol of run `index`, whose model has the first run's seed plus `index`."""
        return self.clone(fold_index=index) if self.cv_folds else self

    def make_rng(self, seed: int) -> np.random.Generator:
        """Return the split's generator for a model's `seed`. All folds get the first fold's."""
        return make_split_rng(seed - self.fold_index)


def make_split_rng(seed: int) -> np.random.Generator:
    """Return a generator that is independent of the one that a model creates from `seed`."""
    return np.random.default_rng([seed, 1])


def list_runs(model: ModelT, protocol: Protocol, n_splits: int) -> list[tuple[ModelT, Protocol]]:
    """Return the model and protocol of each run: `n_splits` runs, or one per fold."""
    protocol.check_params()
    clones = clone_with_seeds(model, protocol.cv_folds or n_splits)
    return [(clone, protocol.select_run(index)) for index, clone in enumerate(clones)]


def clone_with_seeds(model: ModelT, count: int) -> list[ModelT]:
    """Return `count` clones with consecutive seeds from the model's. A seed also fixes a split."""
    check_count("The number of seeds or splits", count)
    return [model.clone(random_state=model.random_state + offset) for offset in range(count)]


def evaluate_method(
    method: str, run_evaluation: Callable[[], EvaluationSteps], **details: Any
) -> ComparisonSteps:
    """Yield the steps of `run_evaluation`, then a row with its metrics or its `InputError`."""
    try:
        result = yield from run_evaluation()
    except InputError as error:
        result = {"error": str(error)}
    yield {"method": method, **details, **result}
