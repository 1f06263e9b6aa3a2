"""The registry of link predictors by display name."""

from graphnmf.fitting.model import Model
from graphnmf.links.baselines import L3, LO, RWAA, RWCN, RWRA, WAA, WCN, WMIWAA, WMIWCN, WMIWRA, WRA
from graphnmf.links.ensemble.model import LinkEnsemble
from graphnmf.links.nmf.model import NMF
from graphnmf.links.nmf.weighted_model import WNMF
from graphnmf.links.predictor import LinkPredictor

# Unfitted templates by display name, the cheapest first. Clone one before fitting it.
METHODS: dict[str, LinkPredictor] = {
    "WCN": WCN(),
    "WAA": WAA(),
    "WRA": WRA(),
    "rWCN": RWCN(),
    "rWAA": RWAA(),
    "rWRA": RWRA(),
    "WMI-WCN": WMIWCN(),
    "WMI-WAA": WMIWAA(),
    "WMI-WRA": WMIWRA(),
    "L3": L3(),
    "NMF": NMF(),
    "WNMF-WCN": WNMF("wcn"),
    "WNMF-WAA": WNMF("waa"),
    "WNMF-WRA": WNMF("wra"),
    "LO": LO(),
    "Ensemble": LinkEnsemble(),
}
# Evaluated with those methods on a directed split.
RECIPROCITY_BASELINE = "Reciprocity"


def get_method_name(model: Model) -> str | None:
    """Return the key of `METHODS` with the class and similarity of `model`, or None."""
    similarity = getattr(model, "similarity", None)
    for name, template in METHODS.items():
        if type(template) is type(model) and getattr(template, "similarity", None) == similarity:
            return name
    return None
