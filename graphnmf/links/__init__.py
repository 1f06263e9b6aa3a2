"""Link prediction: WNMF, its baselines, a supervised ensemble, and holdout evaluation.

Attributes
----------
METHODS : dict of str to LinkPredictor
    An unfitted template of each method by display name, fastest first. Clone one to fit it.

Examples
--------
>>> import graphnmf as gn
>>> model = gn.links.METHODS["WRA"].clone().fit(gn.load_sample("karate"))
>>> len(model.top_links(3))
3
"""

from graphnmf.evaluation.splits import Split, split_links, tuned_by
from graphnmf.links.baselines import (
    L3,
    LO,
    RWAA,
    RWCN,
    RWRA,
    WAA,
    WCN,
    WMIWAA,
    WMIWCN,
    WMIWRA,
    WRA,
    Reciprocity,
)
from graphnmf.links.calibration import hit_rates
from graphnmf.links.cold_start.evaluation import ColdStartAccuracy
from graphnmf.links.ensemble.model import LinkEnsemble
from graphnmf.links.evaluation import Assessment, assess
from graphnmf.links.explanation import common_neighbours, routes
from graphnmf.links.methods import METHODS
from graphnmf.links.nmf.model import NMF
from graphnmf.links.nmf.weighted_model import WNMF
from graphnmf.links.predictor import LinkPredictor
from graphnmf.links.scoring.ranking import Ranking
from graphnmf.links.simple_baselines import BaselineResults, evaluate_baselines

__all__ = [
    "L3",
    "LO",
    "METHODS",
    "NMF",
    "RWAA",
    "RWCN",
    "RWRA",
    "WAA",
    "WCN",
    "WMIWAA",
    "WMIWCN",
    "WMIWRA",
    "WNMF",
    "WRA",
    "Assessment",
    "BaselineResults",
    "ColdStartAccuracy",
    "LinkEnsemble",
    "LinkPredictor",
    "Ranking",
    "Reciprocity",
    "Split",
    "assess",
    "common_neighbours",
    "evaluate_baselines",
    "hit_rates",
    "routes",
    "split_links",
    "tuned_by",
]
