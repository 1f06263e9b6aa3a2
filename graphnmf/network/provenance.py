"""Input data that later stages need and that a network's nodes and links omit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd


class RemovedLinks(NamedTuple):
    """Links removed from a network. `source` and `target` are indices into `ids`.

    `direction` is 1 for an arc from `source` to `target`, −1 for the reverse, and 0 if undirected.
    """

    ids: pd.Index
    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    relation: np.ndarray  # Empty where links have no relations.
    direction: np.ndarray


class MentionSource(Protocol):
    """A bibliographic export that parses the mentions of a node type on demand."""

    def extract_mentions(self, node_type: str) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False)
class BibliographyData:
    """The records of the bibliographic export that a network was read from.

    `papers` maps each record to its node id. `loaded_mentions` holds the mentions of the node
    types in the network, and `deferred_types` lists the types that are loaded on demand.
    `thesaurus` is applied to a deferred type when it is loaded, and `mention_cache` holds the
    parsed mentions.
    """

    export: MentionSource
    papers: pd.Series
    loaded_mentions: Mapping[str, pd.DataFrame]
    deferred_types: tuple[str, ...]
    thesaurus: Mapping[str, str] = field(default_factory=dict)
    mention_cache: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, eq=False)
class Provenance:
    """`below_cutoff` holds the links that each weight threshold removed.

    `subjects` maps each relation to the most frequent node type of its rows' sources.
    """

    below_cutoff: tuple[RemovedLinks, ...] = ()
    subjects: Mapping[str, str] = field(default_factory=dict)
    bibliography: BibliographyData | None = None
