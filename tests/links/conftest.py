import numpy as np
import pandas as pd
import pytest

from graphnmf import read_network
from graphnmf.io.convert import as_network


@pytest.fixture(scope="session")
def make_network():
    """Return a function that builds a network from text such as "ab bc" and optional weights."""

    def build_network(pairs, weights=None):
        rows = pd.DataFrame(map(tuple, pairs.split()), columns=["source", "target"])
        return as_network(rows if weights is None else rows.assign(weight=weights))

    return build_network


@pytest.fixture(scope="session")
def clustered():
    """Return 60 nodes in three planted communities, with weights proportional to node sizes."""
    rng = np.random.default_rng(0)
    group, size = np.arange(60) % 3, rng.lognormal(size=60)
    linked = rng.random((60, 60)) < np.where(group[:, None] == group, 0.5, 0.02)
    weights = np.outer(size, size) * rng.lognormal(sigma=0.1, size=(60, 60))
    return as_network(np.triu(linked * weights, 1))


@pytest.fixture(scope="session")
def teams():
    """Return 12 teams of 10 that link mostly internally, and "new" of team 3, which has no link.

    `noise` is unrelated to the links.
    """
    rng = np.random.default_rng(0)
    team, ids = np.arange(120) // 10, np.array([f"n{index:03}" for index in range(120)])
    linked = rng.random((120, 120)) < np.where(team[:, None] == team, 0.4, 0.002)
    sources, targets = np.nonzero(np.triu(linked, 1))
    edges = pd.DataFrame({"source": ids[sources], "target": ids[targets]})
    nodes = pd.DataFrame({"id": [*ids, "new"], "team": [f"team {t}" for t in [*team, 3]]})
    nodes["noise"] = rng.choice(list("abcdef"), len(nodes))
    nodes = nodes.sample(frac=1, random_state=0)
    return read_network(
        edges.to_csv(index=False).encode(), nodes=nodes.to_csv(index=False).encode()
    )
