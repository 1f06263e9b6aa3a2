"""Hyperparameter sweeps, sensitivity analysis over several seeds, and recommendations."""

from graphnmf.sweeps.effects import rank_effects
from graphnmf.sweeps.grid_search import sweep
from graphnmf.sweeps.one_at_a_time import overview
from graphnmf.sweeps.plan import Sweep
from graphnmf.sweeps.recommendation import recommend_parameters
from graphnmf.sweeps.studies import PRESETS, Preset, plan_study

__all__ = [
    "PRESETS",
    "Preset",
    "Sweep",
    "overview",
    "plan_study",
    "rank_effects",
    "recommend_parameters",
    "sweep",
]
