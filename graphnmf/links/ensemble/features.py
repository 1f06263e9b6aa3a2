"""The pair features of the ensemble, in groups: structure, direction and attributes."""

from dataclasses import dataclass

import numpy as np

from graphnmf.fitting.model import Steps
from graphnmf.links.ensemble.attribute_features import AttributeFeatures, build_attribute_features
from graphnmf.links.ensemble.direction_features import DirectionFeatures, build_direction_features
from graphnmf.links.ensemble.structural_features import (
    FEATURES_STEP,
    StructuralFeatures,
    build_structural_features,
)
from graphnmf.links.graph import LinkGraph
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs

# The attribute weight at which attribute features are regularized as much as the others.
_NEUTRAL_ATTRIBUTE_WEIGHT = 0.25


@dataclass(frozen=True, eq=False)
class PairFeatures:
    """The fitted feature extractors of one graph."""

    structure: StructuralFeatures
    direction: DirectionFeatures | None
    attributes: AttributeFeatures | None

    @property
    def groups(self) -> list[StructuralFeatures | DirectionFeatures | AttributeFeatures]:
        return [group for group in (self.structure, self.direction, self.attributes) if group]

    def transform(self, pairs: Pairs) -> np.ndarray:
        """Return one feature row per pair. Without `direction`, its order does not matter."""
        blocks = [group.transform(pairs) for group in self.groups]
        return np.hstack(blocks) if len(blocks) > 1 else blocks[0]

    def compute_input_scales(self, n_features: int) -> np.ndarray:
        """Return the scale of each standardized feature, which divides its weight decay."""
        scales = np.ones(n_features, np.float32)
        if self.attributes:
            count = self.attributes.transform((np.array([0]), np.array([1]))).shape[1]
            scales[-count:] = (self.attributes.attributes.weight / _NEUTRAL_ATTRIBUTE_WEIGHT) ** 0.5
        return scales

    def select_candidates(self, graph: LinkGraph, n: int) -> Steps[Pairs]:
        """Return the union of the top `n` candidates of each group's `candidate_scores`."""
        top_pairs = []
        for scores in (scores for group in self.groups for scores in group.candidate_scores):
            if self.direction and graph.is_directed and not scores.is_directed:
                # Reciprocation has its own candidates, and this search is several times as fast.
                pairs = yield from scores.find_top_pairs(graph.to_undirected(), -(-n // 2))
                top_pairs += [pairs, pairs[::-1]]
            else:
                top_pairs.append((yield from scores.find_top_pairs(graph, n)))
            yield FEATURES_STEP
        return graph.union_pairs(top_pairs)


def build_features(
    graph: LinkGraph,
    timed_network: Network | None,
    rng: np.random.Generator,
    attributes: AttributeFeatures | None = None,
) -> Steps[PairFeatures]:
    """Fit the features of `graph`, with recency features if its `timed_network` is not None.

    `attributes` are its attribute features, if they have already been built.
    """
    structure = yield from build_structural_features(graph.to_undirected(), timed_network, rng)
    direction = None
    if graph.is_directed:
        direction = yield from build_direction_features(graph, timed_network, rng)
    if not graph.attributes or not graph.attributes.weight:
        return PairFeatures(structure, direction, None)
    attributes = attributes or (yield from build_attribute_features(graph, graph.attributes))
    return PairFeatures(structure, direction, attributes)
