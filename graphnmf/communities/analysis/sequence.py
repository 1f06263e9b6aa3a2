"""A sequence of partitions, aligned on the union of their networks."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd

from graphnmf.communities.analysis.node_metrics import check_community_model
from graphnmf.communities.mnmf import MNMF
from graphnmf.errors import InputError
from graphnmf.fitting.model import run_steps
from graphnmf.network import Network
from graphnmf.network.naming import describe_groups

# The label of a node that the network of a step does not have. `UNASSIGNED` is −1.
ABSENT = -2


@dataclass(frozen=True, eq=False)
class PartitionSequence:
    """Partitions to compare in order, such as those of runs, resolutions or periods.

    `labels` has a row per step and a column per node of `network`. `names` has each step's
    community names, and `events` the events of a (step, community). `current` is the step that
    the others are compared with, if any.
    """

    network: Network
    titles: Sequence[str]
    labels: np.ndarray
    names: Sequence[Sequence[str]]
    subtitles: Sequence[str] = ()
    current: int | None = None
    events: Mapping[tuple[int, int], str] = field(default_factory=dict)

    @classmethod
    def from_labels(
        cls,
        titles: Sequence[str],
        networks: Network | Sequence[Network],
        partitions: Sequence[np.ndarray],
    ) -> "PartitionSequence":
        return run_steps(iter_sequence_steps(titles, networks, partitions))

    @classmethod
    def from_models(cls, models: Mapping[Any, MNMF], union: Network | None = None) -> Self:
        """Align fitted `models`, keyed by title. `union` must have the nodes of them all."""
        if not models:
            raise InputError("At least one fitted model is needed to compare partitions.")
        fits = list(map(check_community_model, models.values()))
        union = union or build_union([model.network_ for model in fits])
        labels = [align_labels(model.labels_, model.network_, union) for model in fits]
        names = [model.summary()["name"].tolist() for model in fits]
        return cls(union, list(map(str, models)), np.array(labels), names)


def iter_sequence_steps(
    titles: Sequence[str], networks: Network | Sequence[Network], partitions: Sequence[np.ndarray]
) -> Generator[None, None, PartitionSequence]:
    """Align and name `partitions`, each of which is in the node order of its network."""
    networks = [networks] * len(titles) if isinstance(networks, Network) else networks
    union, labels, names = build_union(networks), [], []
    for network, partition in zip(networks, partitions, strict=True):
        yield
        labels.append(align_labels(partition, network, union))
        names.append(describe_groups(network, partition)["name"].tolist())
    return PartitionSequence(union, list(titles), np.array(labels), names)


def align_labels(labels: np.ndarray, network: Network, union: Network) -> np.ndarray:
    """Return `labels` of `network` in the node order of `union`, `ABSENT` for its other nodes."""
    return np.append(labels, ABSENT)[network.nodes.index.get_indexer(union.nodes.index)]


def build_union(networks: Sequence[Network]) -> Network:
    """Return the largest of `networks` if it has every node, or else all their nodes and links."""
    largest = max(networks, key=lambda network: (network.n_nodes, network.n_edges))
    ids = reduce(
        lambda ids, other: ids.union(other.nodes.index, sort=False), networks, largest.nodes.index
    )
    if len(ids) == largest.n_nodes:
        return largest
    names, keys = np.empty(len(ids), dtype=object), []
    for network in networks:
        indices = ids.get_indexer(network.nodes.index)
        names[indices] = network.names
        endpoints = indices[network.source], indices[network.target]
        keys.append(np.minimum(*endpoints) * len(ids) + np.maximum(*endpoints))
    source, target = np.array(np.divmod(np.unique(np.concatenate(keys)), len(ids)), np.int32)
    return Network(pd.DataFrame({"name": names}, ids), source, target, np.ones(len(source)))
