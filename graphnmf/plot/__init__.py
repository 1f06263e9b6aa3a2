"""Publication figures of networks, fitted models and sweeps, as matplotlib figures.

The submodules also hold the colours and map geometry that the dashboard uses. See
docs/figures.md.
"""

from graphnmf.plot.figures import KINDS, factors, kinds_of, loss, network, of, path_weights, sweep
from graphnmf.plot.saving import FORMATS, figure_bytes, save
from graphnmf.plot.sequence.plots import partitions, ranks

__all__ = [
    "FORMATS",
    "KINDS",
    "factors",
    "figure_bytes",
    "kinds_of",
    "loss",
    "network",
    "of",
    "partitions",
    "path_weights",
    "ranks",
    "save",
    "sweep",
]
