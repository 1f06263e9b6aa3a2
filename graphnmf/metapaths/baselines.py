"""The baselines: preferential attachment, L3, and one measure along a single meta-path."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from graphnmf.evaluation.protocol import EvaluationSteps, Row
from graphnmf.fitting.model import Steps
from graphnmf.metapaths.model import MultiWPathSim
from graphnmf.metapaths.similarity.fusion import WeightedSum
from graphnmf.metapaths.similarity.measures import MEASURES, PathMeasure
from graphnmf.metapaths.target_relation import TargetRelation
from graphnmf.schema.matrix_chain import MatrixChain
from graphnmf.schema.metapath import MetaPath
from graphnmf.schema.notation import format_chain
from graphnmf.schema.schema import Schema
from graphnmf.schema.transition_matrices import divide_columns

L3_BASELINE = "L3"
SINGLE_PATH_BASELINES = {"PathSim": "pathsim", "HeteSim": "hetesim", "AvgSim": "avgsim"}
_MAX_BASELINE_PATHS = 12


def evaluate_single_paths(
    fitted: MultiWPathSim, evaluate_path: Callable[[str, MetaPath], EvaluationSteps], metric: str
) -> Steps[dict[str, Row]]:
    """Return the row of each single-path baseline, on the `path` with the highest test `metric`.

    `evaluate_path` takes a key of `MEASURES` and a path.
    """
    schema, results = fitted.schema_, {}
    top_rows = fitted.paths_.nlargest(_MAX_BASELINE_PATHS, "probability").index
    for method, name in SINGLE_PATH_BASELINES.items():
        rows = []
        for path in (fitted.meta_paths_[index] for index in top_rows):
            row = yield from evaluate_path(name, path)
            rows.append({"path": format_chain(schema, path), **row})
        results[method] = max(rows, key=lambda row: row[metric])
    return results


def build_single_path(schema: Schema, measure_name: str, path: MetaPath) -> Steps[WeightedSum]:
    measure = yield from MEASURES[measure_name](schema, path)
    return WeightedSum.from_measures(schema, {path: measure})


def compute_degree_products(
    schema: Schema, relation: TargetRelation, sources: np.ndarray
) -> np.ndarray:
    """Compute preferential attachment scores: products of (degree + 1) in the target relation."""
    source_degrees, target_degrees = (
        np.diff(schema.get_matrix(path.hops[0]).indptr) + 1.0
        for path in (relation.path, relation.path.reversed)
    )
    return np.outer(source_degrees[sources], target_degrees)


def build_l3(schema: Schema, relation: TargetRelation) -> WeightedSum:
    """Build L3: the sum of 1 / √(k_u·k_v) over the walks x-u-v-y (Kovács et al. 2019).

    For a direct, undirected relation, the walks follow all links of the network. Otherwise each of
    their steps is an instance of the relation's path, such as a shared paper, and k counts those
    instances. The middle step is reversed, so a directed walk is x → u ← v → y.
    """
    if len(relation.path) == 1 and not relation.path.is_directed:
        links = sparse.csr_array(schema.network.adjacency != 0, dtype=float)
        sources, targets = (schema.members[name] for name in relation.path.endpoints)
        steps, degrees = [[links[sources]], [links], [links[:, targets]]], [links.sum(axis=1)] * 2
    else:
        forward = relation.build_chain(schema)
        chains = forward, forward.transposed
        steps = [list(chain.matrices) for chain in (*chains, forward)]
        degrees = [chain.propagate_block(np.ones((chain.shape[0], 1))).ravel() for chain in chains]
    for factors, step_degrees in zip(steps, degrees, strict=False):
        factors[-1] = divide_columns(factors[-1], np.sqrt(step_degrees))
    chain = MatrixChain(factor for factors in steps for factor in factors)
    return WeightedSum.from_measures(
        schema, {relation.path: PathMeasure((chain,), max_score=np.inf)}
    )
