"""The hyperparameters of M-NMF."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphnmf.attributes import declare_attribute_weight, declare_attributes
from graphnmf.communities.modularity.resolution_scan import MIN_EXPONENT, compute_resolution
from graphnmf.fitting.model import Model, declare_formulation
from graphnmf.parameters import parameter

MAX_DIMENSIONS = 512

_TERM_WEIGHTS = (0, 0.1, 0.25, 0.5, 1, 2, 5, 10, 50, 100)


@dataclass(eq=False)
class MNMFParameters(Model):
    n_communities: int | None = parameter(
        None,
        "Communities",
        "The exact number to find. Auto chooses it by description-length gain.",
        (*range(2, 21), 25, 30, 40, 50, 75, 100),
        symbol="k",
        low=1,
    )
    n_components: int | None = parameter(
        None,
        "Embedding dimension",
        "The length of each node's vector; on auto, a third of the nodes, up to 100.",
        (2, 4, 8, 16, 32, 64, 100, 128, 200),
        symbol="m",
        low=1,
        high=MAX_DIMENSIONS,
        advanced=True,
    )
    alpha: float = parameter(
        1.0,
        "Consensus weight",
        "How closely the community memberships and the embedding must agree.",
        _TERM_WEIGHTS,
        symbol="α",
        high=1e6,
    )
    beta: float | None = parameter(
        None,
        "Modularity weight",
        "How strongly a node joins its neighbours' community. Near 0, memberships are uniform.",
        _TERM_WEIGHTS,
        symbol="β",
        high=1e6,
    )
    eta: float = parameter(
        5.0,
        "Second-order proximity weight",
        "How much shared neighbours count, relative to a direct link.",
        (0, 0.5, 1, 2, 5, 10, 20),
        symbol="η",
        high=1e3,
    )
    formulation: str = declare_formulation(
        "Published: random initialization, multiplicative updates and k-means labels. "
        "Recommended: modularity initialization and soft memberships."
    )
    init: str = parameter(
        "modularity",
        "Initialization",
        "The initial communities of the recommended formulation: high modularity, or random.",
        ("modularity", "random"),
        advanced=True,
    )
    n_starts: int = parameter(
        1,
        "Restarts",
        "The number of fits. The best is kept, and their agreement gives each node's stability.",
        (1, 2, 3, 5, 10, 20),
        low=1,
        high=1000,
        advanced=True,
    )
    readout: str = parameter(
        "indicator",
        "Label assignment",
        "From the community indicator H, or by k-means on the embedding, which groups by role.",
        ("indicator", "kmeans"),
        advanced=True,
    )
    max_iter: int = parameter(
        200,
        "Max iterations",
        "The fit stops after this many iterations.",
        (1, 2, 5, 10, 20, 50, 100, 200, 500),
        low=1,
        advanced=True,
    )
    tol: float = parameter(
        2e-3,
        "Tolerance",
        "The fit stops once H converges and the error would fall by less than this fraction.",
        (0, 1e-5, 1e-4, 1e-3, 2e-3, 1e-2, 0.1),
        high=1,
        advanced=True,
    )
    use_weights: bool = parameter(
        True,
        "Use link weights",
        "When off, every link counts the same.",
        (True, False),
        advanced=True,
    )
    resolution: float | None = parameter(
        None,
        "Resolution",
        "Higher values give more and smaller communities; auto uses description-length gain.",
        [compute_resolution(exponent) for exponent in range(MIN_EXPONENT, 13)],
        symbol="γ",
        low=0.01,
        high=1e6,
    )
    attributes: str | Sequence[str] | None = declare_attributes()
    attribute_weight: float | None = declare_attribute_weight()

    @property
    def unused_parameters(self) -> tuple[str, ...]:
        """The names of the parameters that have no effect, given `formulation` and `attributes`."""
        unused = ("init", "readout", "tol", "resolution") if self.formulation == "published" else ()
        return unused if self.attributes else (*unused, "attribute_weight")
