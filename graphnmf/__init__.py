"""Community detection, link prediction and meta-path similarity on networks.

Read a network, fit a model, then inspect or evaluate it. Models follow scikit-learn's
conventions: the constructor takes the hyperparameters, and `fit` sets the attributes whose
names end in an underscore. Call `help` on any name below for its parameters and an example.

Input
    `read_network`, `ReadOptions`, `as_network`, `load_sample`, `Network`
Synthetic networks
    `PlantedPartition`, `WeightedPartition`, `Bibliography`
Preprocessing
    `filter_network`, `project`, `tidy` (apply a thesaurus), `likely_duplicates`
Community detection
    `MNMF`, `compute_node_metrics`, `compute_attribute_associations`, `track_communities`,
    `compare_periods`
Link prediction
    `WNMF`, `NMF`, `LinkEnsemble`, and baselines such as `WCN`, `WAA`, `WRA` and `L3`
Similarity search in heterogeneous networks
    `MultiWPathSim`
Evaluation and sensitivity analysis
    `evaluate`, `compare`, `evaluate_stability`, `sweep`, `recommend_parameters`
Reproducibility
    `Settings`, `Project`, `methods_paragraph`
Output
    `plot`, `write_network`, `write_table`, `write_communities`, `write_vosviewer`

Invalid input raises `InputError`. The shell command `graphnmf` opens the dashboard.

Examples
--------
>>> import graphnmf as gn
>>> network = gn.load_sample("karate")
>>> model = gn.MNMF(n_communities=2).fit(network)
>>> len(model.labels_)
34
"""

from importlib import import_module
from types import ModuleType

from graphnmf.communities import MNMF
from graphnmf.communities.analysis.associations import compute_attribute_associations
from graphnmf.communities.analysis.node_metrics import compute_node_metrics
from graphnmf.communities.analysis.tracking import compare_periods, track_communities
from graphnmf.errors import InputError, NotFittedError
from graphnmf.experiment.community_exports import write_communities, write_vosviewer
from graphnmf.experiment.evaluation import compare, evaluate
from graphnmf.experiment.methods_paragraph import methods_paragraph
from graphnmf.experiment.project import Project
from graphnmf.experiment.settings import Settings
from graphnmf.experiment.stability import Stability, evaluate_stability
from graphnmf.generators import GENERATORS, Bibliography, PlantedPartition, WeightedPartition
from graphnmf.io import ReadOptions, write_network, write_table
from graphnmf.io.convert import as_network
from graphnmf.links import (
    L3,
    LO,
    NMF,
    RWAA,
    RWCN,
    RWRA,
    WAA,
    WCN,
    WMIWAA,
    WMIWCN,
    WMIWRA,
    WNMF,
    WRA,
    LinkEnsemble,
)
from graphnmf.metapaths import MultiWPathSim, project
from graphnmf.network import Network
from graphnmf.preprocessing.bibliometric_views import VIEWS
from graphnmf.preprocessing.duplicates import likely_duplicates
from graphnmf.preprocessing.filter_options import filter_network, held_below_cutoff
from graphnmf.preprocessing.reading import read_network
from graphnmf.preprocessing.thesaurus import tidy
from graphnmf.samples import SAMPLES, load_sample
from graphnmf.sweeps import Sweep, recommend_parameters, sweep
from graphnmf.version import __version__

__all__ = [
    "GENERATORS",
    "L3",
    "LO",
    "MNMF",
    "NMF",
    "RWAA",
    "RWCN",
    "RWRA",
    "SAMPLES",
    "VIEWS",
    "WAA",
    "WCN",
    "WMIWAA",
    "WMIWCN",
    "WMIWRA",
    "WNMF",
    "WRA",
    "Bibliography",
    "InputError",
    "LinkEnsemble",
    "MultiWPathSim",
    "Network",
    "NotFittedError",
    "PlantedPartition",
    "Project",
    "ReadOptions",
    "Settings",
    "Stability",
    "Sweep",
    "WeightedPartition",
    "__version__",
    "as_network",
    "compare",
    "compare_periods",
    "compute_attribute_associations",
    "compute_node_metrics",
    "evaluate",
    "evaluate_stability",
    "filter_network",
    "held_below_cutoff",
    "likely_duplicates",
    "load_sample",
    "methods_paragraph",
    "project",
    "read_network",
    "recommend_parameters",
    "sweep",
    "tidy",
    "track_communities",
    "write_communities",
    "write_network",
    "write_table",
    "write_vosviewer",
]


def __getattr__(name: str) -> ModuleType:
    """Import `plot` on first access, so that importing graphnmf does not load matplotlib."""
    if name == "plot":
        return import_module("graphnmf.plot")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
