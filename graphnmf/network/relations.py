"""Link types of a network: a target relation, its duplicates, and the relations of a pair."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_list, quote_value
from graphnmf.network.network import Network
from graphnmf.network.pairs import Pairs, encode_pairs, is_pair_in

# A relation name, or two node types as a pair or as a string such as "compound-disease".
Relation = str | Sequence[str] | None

_TYPE_SEPARATORS = ("-", "–", ",", ", ", ":", " ")
# A duplicate shares with the target relation this fraction of the smaller one's pairs, and this
# fraction of its own. A much broader relation, as "knows" is for "advises", is a legitimate input.
_MIN_OVERLAP, _MIN_TARGET_FRACTION = 0.75, 0.4
# Fewer shared pairs can be a coincidence.
_MIN_SHARED_PAIRS = 4


def encode_node_types(network: Network) -> tuple[np.ndarray, pd.Index]:
    """Return each node's type code, and the type names. An untyped network has one type."""
    types = network.nodes["type"] if network.types else np.zeros(network.n_nodes)
    codes, names = pd.factorize(types, sort=True, use_na_sentinel=False)
    return codes.astype(np.int32), pd.Index(names)


def encode_link_types(network: Network) -> np.ndarray:
    """Return a code for each link that identifies its relation and its endpoint types."""
    pair_codes, names = _encode_endpoint_types(network)
    if network.relation is not None:
        pair_codes = pair_codes + len(names) ** 2 * network.relation.codes.astype(np.int64)
    return pd.factorize(pair_codes, sort=True)[0]


def count_relations(network: Network) -> dict[str, int]:
    """Return the link count for each valid `relation` value; empty if there is one link type."""
    if not encode_link_types(network).any():
        return {}
    relation = network.relation
    counts = {} if relation is None else pd.Series(relation).value_counts(sort=False)
    choices = {str(name): int(count) for name, count in counts.items() if count}
    pair_codes, names = _encode_endpoint_types(network)
    codes = np.empty(0) if relation is None else relation.codes
    for code in np.unique(pair_codes) if network.types else ():
        rows = pair_codes == code
        is_named = relation is not None and np.array_equal(rows, codes == codes[rows.argmax()])
        if not is_named and not rows.all():
            first, second = divmod(code, len(names))
            choices.setdefault(f"{names[first]}-{names[second]}", int(rows.sum()))
    return choices


def get_relation_mask(network: Network, relation: Relation) -> np.ndarray:
    """Return a mask of the links of `relation`, a name or a type pair. None selects all links."""
    if relation is None:
        return np.ones(network.n_edges, dtype=bool)
    if isinstance(relation, str) and network.relation is not None:
        relation_codes = np.flatnonzero(network.relation.categories.astype(str) == relation)
        if (rows := np.isin(network.relation.codes, relation_codes)).any():
            return rows
    pair_codes, names = _encode_endpoint_types(network)
    for code in np.unique(pair_codes) if network.types else ():
        pair = [str(names[index]) for index in divmod(code, len(names))]
        if any(_matches_type_pair(relation, *order) for order in (pair, pair[::-1])):
            return pair_codes == code
    choices = count_relations(network)
    hint = f"It has {format_list(choices, 12)}." if choices else "All its links are of one type."
    name = quote_value(format_relation(relation))
    raise InputError(f"The network has no relation {name}. {hint}")


def find_duplicate_links(network: Network, is_target: np.ndarray) -> np.ndarray:
    """Return a mask of the links whose relation duplicates or inverts that of `is_target`.

    Links are undirected, so an inverse such as student_of joins the same pairs as advisor_of.
    """
    if network.relation is None or is_target.all():
        return np.zeros(network.n_edges, dtype=bool)
    # Links are sorted by their endpoints, so the links of one pair are adjacent.
    pair = np.cumsum(np.diff(encode_pairs((network.source, network.target)), prepend=-1) != 0)
    is_target_pair = np.bincount(pair, is_target) > 0
    types = encode_link_types(network)
    sizes = np.bincount(types, ~is_target)
    shared = np.bincount(types, ~is_target & is_target_pair[pair])
    is_duplicate = shared >= _MIN_OVERLAP * np.minimum(sizes, is_target_pair.sum())
    is_duplicate &= shared >= np.maximum(_MIN_TARGET_FRACTION * sizes, _MIN_SHARED_PAIRS)
    return is_duplicate[types] & ~is_target


def list_existing_relations(
    network: Network, pairs: Pairs, exclude: Relation = None, ordered: bool = False
) -> np.ndarray:
    """Return, for each of `pairs`, the comma-separated relations that link it, or "".

    The links of `exclude`, normally the target relation, are ignored. If `ordered`, so are the
    arcs from a pair's second node to its first.
    """
    names: dict[int, list[str]] = {}
    if network.relation is not None:
        links = network.source, network.target
        is_listed = is_pair_in(links, pairs) & (network.relation.codes >= 0)
        if exclude is not None:
            is_listed &= ~get_relation_mask(network, exclude)
        listed = network.select_edges(is_listed)
        is_arc = (listed if ordered else listed.to_undirected()).two_way_weights > 0
        for side, endpoints in enumerate(permutations((listed.source, listed.target))):
            rows = is_arc[:, side]
            keys = encode_pairs((endpoints[0][rows], endpoints[1][rows]), ordered=True)
            for key, name in zip(keys.tolist(), network.relation[is_listed][rows], strict=True):
                names.setdefault(key, []).append(str(name))
    texts = {key: ", ".join(sorted(relations)) for key, relations in names.items()}
    keys = encode_pairs(pairs, ordered=True)
    return np.array([texts.get(key, "") for key in keys.tolist()], dtype=object)


def find_subject_type(network: Network, relation: Relation) -> str | None:
    """Return the first type of a pair of types, or the source type of a relation in the input."""
    if relation is None:
        return None
    for first, second in product(network.types, repeat=2):
        if _matches_type_pair(relation, str(first), str(second)):
            return first
    return network.provenance.subjects.get(format_relation(relation))


def format_relation(relation: str | Sequence[str]) -> str:
    return relation if isinstance(relation, str) else "-".join(map(str, relation))


def _matches_type_pair(relation: str | Sequence[str], first: str, second: str) -> bool:
    if isinstance(relation, str):
        return any(relation == first + separator + second for separator in _TYPE_SEPARATORS)
    return list(relation) == [first, second]


def _encode_endpoint_types(network: Network) -> tuple[np.ndarray, pd.Index]:
    """Return a code for each link's unordered pair of node types, and the type names."""
    codes, names = encode_node_types(network)
    first, second = codes[network.source], codes[network.target]
    return np.minimum(first, second) * np.int64(len(names)) + np.maximum(first, second), names
