"""The `MetaPath` class, and enumeration of the meta-paths of a schema."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from graphnmf.errors import InputError
from graphnmf.io.convert import NetworkLike
from graphnmf.schema.schema import Hop, Schema
from graphnmf.schema.transition_matrices import build_binary_matrix

MAX_LENGTH = 12
MAX_PATHS = 100


@dataclass(frozen=True)
class MetaPath:
    """A sequence of node types joined by relations, such as author-paper-venue.

    Functions that take a meta-path also accept it as a string. `len` is the number of hops.

    Attributes
    ----------
    hops : tuple of Hop
        The steps, as (source, target, relation, direction). Each starts at the previous one's
        target type. `direction` is 1 along a directed relation, −1 against it, and otherwise 0.
    source, target : str
        The first and the last node type; `endpoints` is the pair.
    types : tuple of str
        All node types along the path.
    relations : tuple of str
        The relation of each hop.
    reversed : MetaPath
        The path in the opposite direction.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.metapaths import Schema
    >>> from graphnmf.schema.notation import parse_path
    >>> path = parse_path(Schema(gn.load_sample("southern-women")), "WEW")
    >>> path.types, len(path), path.is_round_trip
    (('woman', 'event', 'woman'), 2, True)
    """

    hops: tuple[Hop, ...]

    def __len__(self) -> int:
        return len(self.hops)

    @property
    def source(self) -> str:
        return self.hops[0].source

    @property
    def target(self) -> str:
        return self.hops[-1].target

    @property
    def endpoints(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def types(self) -> tuple[str, ...]:
        return (self.source, *(hop.target for hop in self.hops))

    @property
    def relations(self) -> tuple[str, ...]:
        return tuple(hop.relation for hop in self.hops)

    @property
    def reversed(self) -> MetaPath:
        return MetaPath(tuple(hop.reversed for hop in self.hops[::-1]))

    @property
    def undirected(self) -> MetaPath:
        """The path that follows the same relations, ignoring their direction."""
        return MetaPath(tuple(hop.undirected for hop in self.hops))

    @property
    def is_directed(self) -> bool:
        """Whether the direction of a relation distinguishes the source from the target."""
        return self != self.undirected and self != self.reversed

    @property
    def is_round_trip(self) -> bool:
        """Whether the path is a half-path followed by its reverse, as PathSim requires."""
        return len(self) % 2 == 0 and self == self.reversed


def iter_paths_between(
    schema: Schema, source: str, target: str, lengths: Iterable[int]
) -> Iterator[MetaPath]:
    """Yield the meta-paths of the given `lengths` lazily; their number grows exponentially."""
    # `at_distance[k]` holds the types that reach `target` in exactly k hops; it prunes the search.
    at_distance = [{target}]
    for _ in range(MAX_LENGTH):
        at_distance.append({hop.target for name in at_distance[-1] for hop in schema.hops[name]})

    def iter_suffixes(start: str, remaining: int) -> Iterator[tuple[Hop, ...]]:
        if remaining == 0:
            yield ()
            return
        for hop in schema.hops[start]:
            if hop.target in at_distance[remaining - 1]:
                yield from ((hop, *rest) for rest in iter_suffixes(hop.target, remaining - 1))

    return (MetaPath(hops) for length in lengths for hops in iter_suffixes(source, length))


def count_suffix_instances(schema: Schema, path: MetaPath) -> list[np.ndarray]:
    """Count, for each position of `path`, the instances of the remaining hops from each node."""
    counts = [np.ones(schema.count_nodes(path.target))]
    for links in schema.get_matrices(build_binary_matrix, path.hops[::-1]):
        counts.append(links @ counts[-1])
    return counts[::-1]


def default_types(network: NetworkLike | Schema) -> tuple[str, str]:
    """Choose the default source and target type of a similarity search.

    If several named relations all start from one type, that type is chosen. Otherwise the
    record type (papers), which is adjacent to the most types, ranks last. Types whose nodes
    share neighbours (co-authors) rank first, and among them the one with the lowest
    link-weighted mean degree (authors before terms).

    Parameters
    ----------
    network : Network, network-like or Schema
        A network whose nodes have types.

    Returns
    -------
    tuple of str
        The chosen type, as both source and target.

    Raises
    ------
    InputError
        If no link joins two typed nodes.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.metapaths import default_types
    >>> default_types(gn.load_sample("southern-women"))
    ('woman', 'woman')
    """
    schema = network if isinstance(network, Schema) else Schema(network)
    n_types = {
        name: len({hop.target for hop in hops}) for name, hops in schema.hops.items() if hops
    }
    if not n_types:
        raise InputError("No link joins two nodes that have a type, so there are no meta-paths.")
    subjects = [schema.get_subject_type(Hop(*row[:3])) for row in schema.relations.to_numpy()]
    if len(subjects) > 1 and subjects[0] and len(set(subjects)) == 1:
        return subjects[0], subjects[0]
    hub_types = [name for name in n_types if n_types[name] == max(n_types.values())]
    record_types = hub_types if len(hub_types) == 1 else []

    def compute_sort_key(name: str) -> tuple[bool, bool, float]:
        matrices = [schema.get_matrix(hop) for hop in schema.hops[name]]
        has_shared_neighbour = any(np.bincount(links.indices).max() > 1 for links in matrices)
        degrees = np.sum([np.diff(links.indptr) for links in matrices], axis=0, dtype=float)
        return name in record_types, not has_shared_neighbour, degrees @ degrees / degrees.sum()

    chosen = min(n_types, key=compute_sort_key)
    return chosen, chosen
