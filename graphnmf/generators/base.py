"""The base class and helper functions of the network generators."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from graphnmf.network import Network
from graphnmf.network.pairs import Pairs, union_pairs
from graphnmf.network.report import DataChange, Report
from graphnmf.parameters import Configurable, parameter


@dataclass(eq=False, kw_only=True)
class Generator(Configurable):
    """Base class for random network generators with planted classes."""

    title: ClassVar[str]

    random_state: int = parameter(
        0, "Seed", "The same seed gives the same network.", range(21), high=2**32 - 1
    )

    def generate(self) -> Network:
        """Generate a network. Equal parameters, including the seed, give equal networks.

        Returns
        -------
        Network
            The planted classes are in the node column `label`.

        Raises
        ------
        InputError
            If a parameter is invalid.

        Examples
        --------
        >>> import graphnmf as gn
        >>> gn.Bibliography().generate().types
        ['author', 'paper', 'term', 'venue']
        """
        self.check_params()
        network = self._generate(np.random.default_rng(self.random_state))
        return replace(network, report=Report([DataChange("This network is synthetic.")]))

    def _generate(self, rng: np.random.Generator) -> Network:
        raise NotImplementedError


def remove_self_loops(source: np.ndarray, target: np.ndarray) -> Pairs:
    return source[source != target], target[source != target]


def build_unweighted_network(nodes: pd.DataFrame, pairs: Pairs) -> Network:
    """Build a network with one link of weight 1 for each distinct pair of node indices."""
    source, target = np.array(union_pairs([pairs]), dtype=np.int32)
    return Network(nodes, source, target, np.ones(len(source)))
