"""The model base class, and the step generators that make a fit observable and cancellable."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

import pandas as pd

from graphnmf.caching import CachedPropertiesMixin
from graphnmf.errors import InputError, NotFittedError
from graphnmf.fitting.blas import limit_blas_threads
from graphnmf.formatting import format_count
from graphnmf.html_repr import render_summary_html
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.network import Network
from graphnmf.parameters import Configurable, parameter

Event = TypeVar("Event")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Step:
    """A progress event of a fit, yielded by `Model.steps`.

    Attributes
    ----------
    phase : str
        A description of the current stage.
    terms : mapping of str to float
        The terms of the objective function. Empty for setup and finalization steps.
    state : object
        The solver's current state. The next step may overwrite it, so copy it to keep it.
    loss : float or None
        The sum of `terms`, or None if there are none.

    Examples
    --------
    >>> import graphnmf as gn
    >>> steps = gn.MNMF(n_communities=2).steps(gn.load_sample("karate"))
    >>> step = next(step for step in steps if step.terms)
    >>> step.loss == float(sum(step.terms.values()))
    True
    """

    phase: str
    terms: Mapping[str, float] = field(default_factory=dict)
    state: Any = None

    @property
    def loss(self) -> float | None:
        return float(sum(self.terms.values())) if self.terms else None


# A computation that can be cancelled between steps and that returns a result.
Steps = Generator[Step, None, Result]


@dataclass(eq=False, kw_only=True)
class Model(Configurable, CachedPropertiesMixin):
    """Base class for all models.

    Attributes
    ----------
    network_ : Network
        The training network.
    history_ : DataFrame
        The `loss` and its terms, with one row per iteration. The index is named "round".
    settings_ : Model
        An unfitted copy with the parameters that the fit used.
    is_fitted : bool
        Whether a fit has completed.
    """

    if TYPE_CHECKING:
        network_: Network = field(init=False)
        settings_: Self = field(init=False)
        history_: pd.DataFrame = field(init=False)

    random_state: int = parameter(
        0, "Seed", "The same seed gives the same result.", range(21), high=2**32 - 1, advanced=True
    )

    def fit(self, network: NetworkLike) -> Self:
        """Fit the model to a network.

        Parameters
        ----------
        network : Network or network-like
            The training network, or anything that `as_network` accepts.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If a parameter is invalid or the network has no links.

        Examples
        --------
        >>> import graphnmf as gn
        >>> gn.MNMF(n_communities=2).fit(gn.load_sample("karate")).is_fitted
        True
        """
        # One enclosing limit saves setting the thread counts at every step.
        with limit_blas_threads():
            run_steps(self.steps(network))
        return self

    def steps(self, network: NetworkLike) -> Generator[Step, None, None]:
        """Fit the model incrementally, yielding after each step.

        The fitted attributes are set when the generator is exhausted. Stop iterating to cancel
        the fit; the model then keeps the results of its last completed fit.

        Parameters
        ----------
        network : Network or network-like
            The training network, or anything that `as_network` accepts.

        Yields
        ------
        Step
            The current phase, loss terms and solver state.

        Raises
        ------
        InputError
            If a parameter is invalid or the network has no links.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MNMF(n_communities=2)
        >>> losses = [step.loss for step in model.steps(gn.load_sample("karate")) if step.terms]
        >>> losses == model.history_["loss"].tolist()
        True
        """
        self.check_params()
        network = as_network(network)
        if network.n_edges == 0:
            raise InputError("The network has no links, so there is nothing to fit.")
        candidate = self.clone()
        candidate.network_, candidate.settings_ = network, self.clone()
        history = []
        for step in iter_single_threaded(candidate._iter_fit_steps(network)):
            if step.terms:
                history.append({"loss": step.loss, **step.terms})
            yield step
        index = pd.RangeIndex(len(history), name="round")
        candidate.history_ = pd.DataFrame(history or {"loss": []}, index=index, dtype=float)
        # A single assignment is atomic, so no thread sees attributes from two different fits.
        self.__dict__ = vars(candidate) | self.get_params()

    @property
    def is_fitted(self) -> bool:
        return "network_" in vars(self)

    if not TYPE_CHECKING:  # With `__getattr__`, a type checker accepts any attribute name.

        def __getattr__(self, name: str) -> Any:
            if "_" in (name[0], name[-1]) and not name.startswith("__") and not self.is_fitted:
                raise NotFittedError(f"This {type(self).__name__} has no results yet. Call fit.")
            return object.__getattribute__(self, name)

    def _repr_html_(self) -> str:
        params = [f"{name}={value!r}" for name, value in self.get_changed_params().items()]
        title = f"{type(self).__name__}({', '.join(params)})"
        if not self.is_fitted:
            return render_summary_html(title, ["Not fitted yet."])
        nodes = format_count(self.network_.n_nodes, "node")
        links = format_count(self.network_.n_edges, "link")
        fitted = f"Fitted on {nodes} and {links}. {getattr(self, 'stop_reason_', '')}"
        lines, table = self._build_summary()
        return render_summary_html(title, [fitted, *lines], table)

    def _build_summary(self) -> tuple[list[str], pd.DataFrame | None]:
        """Return the sentences and the table for `_repr_html_`. Must be cheap to compute."""
        return [], None

    def _iter_fit_steps(self, network: Network) -> Steps[None]:
        raise NotImplementedError


class StepDriver(Generic[Event, Result]):
    """An iterator over a generator that keeps its return value.

    `result` is set once `is_finished` is True. Iteration can be interrupted and resumed.
    """

    result: Result

    def __init__(self, steps: Generator[Event, None, Result]) -> None:
        self.steps = steps
        self.is_finished = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        try:
            return next(self.steps)
        except StopIteration as stop:
            if not self.is_finished:
                self.result, self.is_finished = stop.value, True
            raise


def run_steps(steps: Generator[Any, None, Result]) -> Result:
    """Exhaust `steps` and return its result."""
    driver = StepDriver(steps)
    for _ in driver:
        pass
    return driver.result


def iter_single_threaded(steps: Steps[Result]) -> Steps[Result]:
    """Yield from `steps`, with BLAS limited to one thread during each step."""
    driver = StepDriver(steps)
    while True:
        with limit_blas_threads():
            step = next(driver, None)
        if driver.is_finished:
            return driver.result
        yield cast(Step, step)


def declare_formulation(help: str) -> Any:
    """Declare the choice between the published model and the recommended, corrected one."""
    return parameter("recommended", "Formulation", help, ("recommended", "published"))


def format_stop_reason(n_iterations: int, converged: bool) -> str:
    """Return the sentence for `stop_reason_`."""
    count = format_count(n_iterations, "iteration")
    return f"Converged after {count}." if converged else f"Stopped at the limit of {count}."
