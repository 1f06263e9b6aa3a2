"""Generators of planted partition networks."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.generators.base import Generator, build_unweighted_network, remove_self_loops
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs, union_pairs
from graphnmf.parameters import document_parameters, parameter

MAX_LINKS = 50_000_000
# Gives a power-law degree distribution with exponent 2.5, as in many social networks.
PARETO_SHAPE = 1.5
# Duplicate links are redrawn. The cap is needed because a complete community has no new pairs.
MAX_SAMPLING_PASSES = 8


@document_parameters
@dataclass(eq=False)
class PlantedPartition(Generator):
    """Generator of an unweighted network with equal-sized planted communities.

    A fraction `noise` of the links joins random nodes, and the rest lie within communities. The
    node column `label` holds the ground truth. Time is proportional to the number of links.

    {parameters}

    Raises
    ------
    InputError
        From `generate`, if a community would have fewer than 2 nodes, or the network more than
        50 million links.

    Examples
    --------
    >>> import graphnmf as gn
    >>> network = gn.PlantedPartition(n_nodes=100, n_communities=2).generate()
    >>> network.n_nodes, network.labels.nunique()
    (100, 2)
    """

    title: ClassVar[str] = "Planted partition"

    n_nodes: int = parameter(
        200,
        "Nodes",
        "The number of nodes.",
        (50, 100, 200, 500, 1000, 2000, 5000),
        low=4,
        high=10_000_000,
    )
    n_communities: int = parameter(
        4, "Communities", "The number of planted communities.", (2, 3, 4, 5, 6, 8, 10, 12), low=1
    )
    mean_degree: int = parameter(
        10,
        "Mean degree",
        "The average number of neighbours of a node.",
        (2, 3, 4, 6, 8, 10, 12, 16, 20, 30),
        low=1,
    )
    noise: float = parameter(
        0.2,
        "Noise",
        "The fraction of links that ignore the communities; at 1 there is no structure to find.",
        [step / 20 for step in range(21)],
        high=1,
    )
    hubs: bool = parameter(
        False, "Hubs", "Use power-law degrees: a few nodes get very many links.", (False, True)
    )

    def _generate(self, rng: np.random.Generator) -> Network:
        n, n_links = self.n_nodes, self.n_nodes * self.mean_degree // 2
        if 2 * self.n_communities > n:
            raise InputError(
                f"n_communities must be at most {n // 2} for {n} nodes, so that each community "
                f"has 2 or more; got {self.n_communities}.",
                parameters=["n_communities"],
            )
        if n_links > MAX_LINKS:
            raise InputError(
                f"n_nodes and mean_degree give {n_links:,} links; the limit is {MAX_LINKS:,}.",
                parameters=["n_nodes", "mean_degree"],
            )
        n_links = min(n_links, n * (n - 1) // 2)
        activity = 1 + rng.pareto(PARETO_SHAPE, n) if self.hubs else np.ones(n)
        # Above about sqrt(n) times the minimum, a hub would mostly draw duplicate links.
        activity = np.minimum(activity, np.sqrt(n))
        group = np.arange(n) * self.n_communities // n
        source = target = np.empty(0, dtype=np.int64)
        n_random = round(n_links * self.noise)
        for scope, count in ((group, n_links - n_random), (np.zeros_like(group), n_random)):
            target_count = len(source) + count
            for _ in range(MAX_SAMPLING_PASSES):
                if n_missing := target_count - len(source):
                    sampled = _sample_links(activity, scope, n_missing, rng)
                    source, target = union_pairs([(source, target), sampled])
        # Shuffle, so that neither a node's id nor its index reveals its community.
        shuffled = rng.permutation(n)
        names = np.array([f"Group {number + 1}" for number in range(self.n_communities)])
        nodes = pd.DataFrame(
            {"label": pd.Index(names).take(group[np.argsort(shuffled)])},
            index=pd.RangeIndex(1, n + 1, name="id").astype("str"),
        )
        return build_unweighted_network(nodes, (shuffled[source], shuffled[target]))


@document_parameters
@dataclass(eq=False)
class WeightedPartition(PlantedPartition):
    """Generator of a planted partition network with link weights.

    A weight is the product of its endpoints' log-normal strengths and log-normal noise,
    multiplied by `contrast` within a community.

    {parameters}

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.WeightedPartition(n_nodes=100, contrast=5).generate().is_weighted
    True
    """

    title: ClassVar[str] = "Weighted partition"

    contrast: float = parameter(
        3.0,
        "Weight contrast",
        "The ratio of link weights within communities to those between communities.",
        (0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0),
        low=0.001,
        high=1000,
    )
    weight_noise: float = parameter(
        0.3,
        "Weight noise",
        "The standard deviation of the natural logarithm of each weight's random factor.",
        (0.0, 0.1, 0.3, 0.5, 1.0, 2.0, 3.0),
        high=10,
    )

    def _generate(self, rng: np.random.Generator) -> Network:
        network = super()._generate(rng)
        source, target = network.source, network.target
        group, _ = pd.factorize(network.nodes["label"])
        strength = rng.lognormal(sigma=0.4, size=network.n_nodes)
        weight = strength[source] * strength[target]
        weight *= np.where(group[source] == group[target], self.contrast, 1)
        return replace(network, weight=weight * rng.lognormal(0, self.weight_noise, len(weight)))


def _sample_links(
    activity: np.ndarray, group: np.ndarray, count: int, rng: np.random.Generator
) -> Pairs:
    """Sample `count` links within the sorted groups, with endpoints proportional to `activity`."""
    cumulative = np.cumsum(activity)
    group_total = np.bincount(group, activity)
    group_end = np.cumsum(group_total)
    # Systematic sampling of the sources ensures that no node is isolated at random.
    source = np.searchsorted(cumulative, (np.arange(count) + rng.random()) / count * cumulative[-1])
    offset = group_end[group[source]] - rng.random(count) * group_total[group[source]]
    return remove_self_loops(source, np.searchsorted(cumulative[:-1], offset))
