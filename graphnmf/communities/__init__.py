"""Communities and node embedding by M-NMF, with baselines and evaluation."""

from graphnmf.communities.baselines import louvain, spectral
from graphnmf.communities.evaluation import contingency, embedding_scores, fit_scores, scores
from graphnmf.communities.mnmf import MNMF

__all__ = ["MNMF", "contingency", "embedding_scores", "fit_scores", "louvain", "scores", "spectral"]
