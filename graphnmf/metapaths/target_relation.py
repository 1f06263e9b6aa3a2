"""The target relation: the link that is held out in tests, learned from and marked as known."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.fitting.batching import SPARSE_COST, map_block_batches
from graphnmf.fitting.model import Steps
from graphnmf.formatting import quote_value
from graphnmf.network.relations import Relation, get_relation_mask
from graphnmf.schema.matrix_chain import MatrixChain
from graphnmf.schema.metapath import (
    MAX_LENGTH,
    MAX_PATHS,
    MetaPath,
    count_suffix_instances,
    default_types,
    iter_paths_between,
)
from graphnmf.schema.schema import BACKWARD, Hop, Schema
from graphnmf.schema.transition_matrices import build_binary_matrix

_MARKING_PHASE = "Marking known links"


@dataclass(frozen=True)
class TargetRelation:
    """Two nodes are linked if an instance of `path` joins them. Tests hold out links of `hop`.

    For a drug and a disease the path is the link itself; for two authors it is co-authorship. If
    the path is directed, a link from x to y says nothing about one from y to x.
    """

    path: MetaPath
    hop: Hop

    @property
    def is_symmetric(self) -> bool:
        """Whether (x, y) and (y, x) are the same pair."""
        return self.path.source == self.path.target and not self.path.is_directed

    def build_chain(self, schema: Schema) -> MatrixChain:
        return schema.build_chain(build_binary_matrix, self.path.hops)

    def count_incident_pairs(self, schema: Schema, is_marked: np.ndarray) -> int:
        """Count the linked pairs with an endpoint in `is_marked`, a mask of the network's nodes."""
        chain, total = self.build_chain(schema), 0.0
        masks = [is_marked[schema.members[name]] for name in self.path.endpoints]
        is_same_type = self.path.source == self.path.target
        for side, (own, opposite) in (chain, masks), (chain.transposed, masks[::-1]):
            marked = np.flatnonzero(own)
            for start in range(0, len(marked), side.rows_per_block):
                nodes = marked[start : start + side.rows_per_block]
                rows, columns = side.compute_sparse_rows(nodes).nonzero()
                columns = columns[nodes[rows] != columns] if is_same_type else columns
                # A pair with two marked endpoints is visited from both.
                total += len(columns) - opposite[columns].sum() / 2
        return round(total / 2 if self.is_symmetric else total)

    def are_linked(
        self, schema: Schema, sources: np.ndarray, targets: np.ndarray
    ) -> Steps[np.ndarray]:
        """Return whether each pair `(sources[i], targets[i])` is linked.

        Both endpoints are expanded to the path's midpoint, because a hub's full row is dense.
        """
        half = (len(self.path) + 1) // 2
        reverse_hops = self.path.reversed.hops[: len(self.path) - half]
        suffix = schema.get_factors(build_binary_matrix, reverse_hops)
        left = schema.build_chain(build_binary_matrix, self.path.hops[:half])
        right = MatrixChain(suffix or [sparse.eye_array(left.shape[1], format="csr")])

        def mark_block(start: int, stop: int) -> np.ndarray:
            source_rows = left.compute_sparse_rows(sources[start:stop])
            target_rows = right.compute_sparse_rows(targets[start:stop])
            return source_rows.multiply(target_rows).sum(axis=1) > 0

        cost = SPARSE_COST * sum(side.cost / side.shape[0] for side in (left, right))
        size = min(left.rows_per_block, right.rows_per_block)
        blocks = yield from map_block_batches(_MARKING_PHASE, mark_block, len(sources), cost, size)
        return np.concatenate([np.empty(0, dtype=bool), *blocks])


def choose_target_relation(
    schema: Schema, endpoint_types: tuple[str, str], relation: Relation
) -> TargetRelation | None:
    """Choose the shortest path between `endpoint_types` that uses `relation`, if one is named.

    Among direct links, prefer the relation with the most edges. Among longer paths, prefer the
    sparsest, whose instances are the most informative. Return None if no path joins two distinct
    nodes.
    """
    allowed = {hop: hop for hops in schema.hops.values() for hop in hops}
    if relation is not None:
        allowed = _find_relation_hops(schema, relation)
    for length in range(1, MAX_LENGTH // 2 + 1):
        counts = {}
        for candidate in islice(iter_paths_between(schema, *endpoint_types, [length]), MAX_PATHS):
            hop = next((allowed[hop] for hop in candidate.hops if hop in allowed), None)
            path = MetaPath(tuple(allowed.get(hop, hop) for hop in candidate.hops))
            is_inverse = length == 1 and path.hops[0].direction == BACKWARD
            if hop and not is_inverse and _has_distinct_endpoints(schema, path):
                counts[TargetRelation(path, hop)] = count_suffix_instances(schema, path)[0].sum()
        if counts:
            select = max if length == 1 else min
            return select(counts, key=counts.__getitem__)
    if relation is None:
        return None
    name = quote_value(next(iter(allowed.values())).relation)
    source, target = endpoint_types
    raise InputError(f"No path along {name} joins a node of type {source} to one of type {target}.")


def infer_endpoint_types(schema: Schema, relation: Relation) -> tuple[str, str]:
    """Return the pair of types that `relation` joins most often, its subject type first."""
    hops = _find_relation_hops(schema, relation).values()
    hop = max(hops, key=lambda hop: len(schema.get_edge_rows(hop)))
    subject = schema.get_subject_type(hop) or default_types(schema)[0]
    return (hop.target, hop.source) if hop.target == subject else (hop.source, hop.target)


def _find_relation_hops(schema: Schema, relation: Relation) -> dict[Hop, Hop]:
    """Map each hop of `relation` to its representative; a pair of types pools its relations."""
    all_hops = [hop for hops in schema.hops.values() for hop in hops]
    if named := {hop: hop for hop in all_hops if hop.relation == relation}:
        return named
    in_relation = get_relation_mask(schema.network, relation)
    hops = [hop for hop in all_hops if in_relation[schema.get_edge_rows(hop)].any()]
    if not hops:
        raise InputError(f"No link of {quote_value(relation)} joins two nodes that have a type.")
    return {hop: schema.get_pooled_hop(hop) for hop in hops}


def _has_distinct_endpoints(schema: Schema, path: MetaPath) -> bool:
    """Return whether `path` joins two distinct nodes.

    Venue-paper-venue does not: its matrix is diagonal, so it only scales a vector's entries.
    """
    chain = schema.build_chain(build_binary_matrix, path.hops)
    probes = np.column_stack([np.ones(chain.shape[0]), np.arange(chain.shape[0])])
    counts, totals = chain.propagate_block(probes).T
    if path.source != path.target:
        return bool(counts.any())
    return not np.allclose(totals, counts * probes[:, 1], rtol=1e-12, atol=0)
