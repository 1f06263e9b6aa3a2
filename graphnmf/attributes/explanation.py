"""Descriptions of the attribute values that nodes share."""

import numpy as np
from scipy import sparse

from graphnmf.attributes.columns import ColumnNames
from graphnmf.attributes.encoding import NodeEncoding, encode_attributes
from graphnmf.network import Network
from graphnmf.network.enrichment import build_indicator_matrix, find_enriched_values

MAX_COLUMNS, MAX_VALUES = 4, 3
# The cosine of two numbers whose quantiles differ by about 0.1.
_MIN_NUMBER_COSINE = 0.975
_MIN_GROUP_LIFT = 1.2


def describe_shared_attributes(
    network: Network, columns: ColumnNames, first: int, second: int
) -> str:
    """Name the attribute values that two nodes share, the most specific first.

    Parameters
    ----------
    network : Network
        The network that the nodes belong to.
    columns : str or sequence of str or None
        The `attributes` of a model.
    first, second : int
        The row indices of the nodes.

    Returns
    -------
    str
        Such as "grade: 11; words: graph, kernel; similar age". Empty if they share nothing.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.attributes import describe_shared_attributes
    >>> nodes = b"id,team\\na,x\\nb,y\\nc,x\\nd,y"
    >>> network = gn.read_network(b"source,target\\na,b\\nc,d", nodes=nodes)
    >>> describe_shared_attributes(network, ["team"], 0, 2)
    'team: x'
    """
    return (
        describe_shared_features(encode_attributes(network, columns), first, second)
        if columns
        else ""
    )


def describe_shared_features(encoding: NodeEncoding, first: int, second: int | np.ndarray) -> str:
    """Describe what `first` shares with one node, or with a group that over-represents it."""
    features, own = _get_entries(encoding.features, first)
    if isinstance(second, np.ndarray):
        all_rows = encoding.features[:, features]
        others = all_rows[second].sum(axis=0) / max(len(second), 1)
        is_number = encoding.feature_values[features] == ""
        background = all_rows.sum(axis=0) / encoding.has_values.sum()
        others *= is_number | (others > _MIN_GROUP_LIFT * background)
    else:
        by_feature = dict(zip(*_get_entries(encoding.features, second), strict=True))
        others = np.array([by_feature.get(feature, 0) for feature in features])
    products, names = own * others, encoding.feature_columns[features]
    shared: dict[str, list[str]] = {}
    for index in np.argsort(-products, kind="stable")[: np.count_nonzero(products)]:
        name, value = names[index], encoding.feature_values[features[index]]
        if value:
            shared.setdefault(name, []).append(value)
        elif _compute_cosine(own[names == name], others[names == name]) > _MIN_NUMBER_COSINE:
            shared[name] = []
    descriptions = [
        f"{name}: {', '.join(values[:MAX_VALUES])}" if values else f"similar {name}"
        for name, values in shared.items()
    ]
    return "; ".join(descriptions[:MAX_COLUMNS])


def describe_group_words(encoding: NodeEncoding, labels: np.ndarray) -> list[str]:
    """Return each group's most over-represented words in the text columns."""
    members = build_indicator_matrix(labels, labels.max() + 1)
    clauses: list[list[str]] = [[] for _ in range(members.shape[0])]
    for name in encoding.text_columns:
        (features,) = np.nonzero(encoding.feature_columns == name)
        words = encoding.features[:, features].sign(), encoding.feature_values[features]
        for group, entries in find_enriched_values(members, *words, MAX_VALUES).items():
            if values := [entry.value for entry in entries if entry.is_significant]:
                clauses[group].append(f"{name}: {', '.join(values)}")
    return list(map("; ".join, clauses))


def _get_entries(matrix: sparse.csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    entries = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[entries], matrix.data[entries]


def _compute_cosine(first: np.ndarray, second: np.ndarray) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))
