"""The per-community summary table."""

import numpy as np
import pandas as pd

from graphnmf.attributes import NodeEncoding
from graphnmf.attributes.explanation import describe_group_words
from graphnmf.communities.modularity.graph import build_linked_graph
from graphnmf.network import Network
from graphnmf.network.naming import describe_groups, find_central_members

_N_CENTRAL_MEMBERS = 5
SEPARATE_COMPONENT = "a separate component"


def summarize_communities(
    network: Network, labels: np.ndarray, use_weights: bool, encoding: NodeEncoding | None
) -> pd.DataFrame:
    """Describe each community. Cohesion and centrality refer to the links, not attributes."""
    graph, positions = build_linked_graph(network, use_weights)
    # Group 0 holds the unassigned nodes. A community may have no member with links.
    n_groups, groups = labels.max() + 2, labels[positions] + 1
    internal_weights, internal_counts = graph.sum_internal_links(groups)

    def sum_by_community(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values, n_groups)[1:]

    volumes, sizes = sum_by_community(graph.strengths), np.bincount(labels + 1)
    cohesion = sum_by_community(internal_weights) / np.where(volumes > 0, volumes, 1)
    network = network if use_weights else network.to_unweighted()
    members = find_central_members(network, labels, _N_CENTRAL_MEMBERS)
    descriptions = describe_groups(network, labels)
    is_closed = (sum_by_community(graph.degrees - internal_counts) == 0) & (volumes > 0)
    is_separate = is_closed & (2 * sizes[1:] <= len(graph))
    clauses = (
        np.where(is_separate, SEPARATE_COMPONENT, ""),
        describe_group_words(encoding, labels) if encoding else [""] * (n_groups - 1),
        descriptions["about"],
    )
    return pd.DataFrame(
        {
            "community": np.arange(n_groups - 1),
            "name": descriptions["name"],
            "size": sizes[1:],
            "cohesion": cohesion.clip(max=1),
            "central members": list(map("; ".join, members)),
            "about": ["; ".join(filter(None, row)) for row in zip(*clauses, strict=True)],
        }
    )
