"""The encoding of node attributes as features, an embedding and nearest neighbours."""

import hashlib
from collections.abc import Generator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary, finalize

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.attributes.column_weights import MAX_WEIGHTED_COLUMNS, estimate_column_weights
from graphnmf.attributes.columns import ColumnNames, load_column, resolve_attribute_columns
from graphnmf.attributes.features import build_features, normalize_rows
from graphnmf.attributes.pairs import Pairs
from graphnmf.caching import cached_property
from graphnmf.fitting.blas import limit_blas_threads
from graphnmf.fitting.model import Step, StepDriver, Steps, run_steps
from graphnmf.fitting.neighbours import find_nearest_neighbours
from graphnmf.fitting.operators import to_csr32
from graphnmf.network import Network
from graphnmf.network.column_types import ColumnType

N_DIMENSIONS = 64
N_NEIGHBOURS = 20
MAX_EXACT_SEARCH_NODES = 8192
_N_TREES, _LEAF_SIZE = 8, 1024
_TIE_BREAK_DIMENSIONS, _TIE_BREAK_NORM = 16, 0.01
_ENCODING_STEP = Step("Encoding the attributes")


@dataclass(frozen=True, eq=False)
class NodeEncoding:
    """The attributes of a network's nodes in numeric form. The arrays are shared: do not modify.

    Attributes
    ----------
    features : csr_array of shape (n_nodes, n_features)
        Non-negative float32 rows of unit length; empty for a node without values.
    embedding : ndarray of shape (n_nodes, n_dimensions)
        The truncated SVD of `features`, as float32 rows of unit length, or zero.
    neighbours : ndarray of int, shape (n_nodes, n_neighbours)
        The nearest other nodes in `embedding`, nearest first. Ties are broken at random.
    similarities : ndarray of shape (n_nodes, n_neighbours)
        Their cosine similarities. An entry of 0 means that there is no such neighbour.
    feature_columns, feature_values : ndarray of str, shape (n_features,)
        The column and the value of each feature. The value is "" for a numeric column.
    text_columns : list of str
        The columns whose features are words.
    """

    features: sparse.csr_array
    embedding: np.ndarray
    neighbours: np.ndarray
    similarities: np.ndarray
    feature_columns: np.ndarray
    feature_values: np.ndarray
    text_columns: list[str]

    @cached_property
    def has_values(self) -> np.ndarray:
        """Whether each node has any feature."""
        return np.diff(self.features.indptr) > 0


_encodings: WeakKeyDictionary[Network, dict[str, NodeEncoding]] = WeakKeyDictionary()
_encodings_by_content: dict[bytes, NodeEncoding] = {}
_MAX_CACHED_ENCODINGS = 4


def encode_attributes(network: Network, columns: ColumnNames) -> NodeEncoding:
    """Encode node columns: one-hot categories, quantiles of numbers, TF-IDF of lists and text.

    The result is cached by the content of the columns, so that the splits of a network share it.

    Parameters
    ----------
    network : Network
        The network whose node table is encoded.
    columns : str or sequence of str
        Names from `list_attribute_columns`, or one string of them separated by commas.

    Returns
    -------
    NodeEncoding
        With rows in the node order of `network`.

    Raises
    ------
    InputError
        If a column does not exist or holds the known classes.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.attributes import encode_attributes
    >>> nodes = b"id,team\\na,x\\nb,y\\nc,x\\nd,y"
    >>> network = gn.read_network(b"source,target\\na,b\\nc,d", nodes=nodes)
    >>> encode_attributes(network, ["team"]).neighbours[:, 0].tolist()
    [2, 3, 0, 1]
    """
    return run_steps(iter_encoding_steps(network, columns))


def iter_encoding_steps(
    network: Network, columns: ColumnNames, weigh_columns: bool = False
) -> Steps[NodeEncoding]:
    """Compute `encode_attributes` in cancellable steps.

    With `weigh_columns`, each column counts by how well it predicts the links of `network`.
    """
    cached, key = _encodings.setdefault(network, {}), repr((columns, weigh_columns))
    if (encoding := cached.get(key)) is None:
        names = sorted(resolve_attribute_columns(network, columns))
        is_weighted = weigh_columns and 1 < len(names) <= MAX_WEIGHTED_COLUMNS
        links = (network.sorted_by_id.source, network.sorted_by_id.target) if is_weighted else None
        driver = StepDriver(_load_or_encode(network, names, links))
        yield from (_ENCODING_STEP for _ in driver)
        if len(cached) >= _MAX_CACHED_ENCODINGS:
            cached.clear()
        encoding = cached[key] = driver.result
    return encoding


def _load_or_encode(
    network: Network, names: list[str], links: Pairs | None
) -> Generator[None, None, NodeEncoding]:
    """Encode the nodes in id order, so that the result does not depend on the row order."""
    order, columns = network.id_order, {}
    digest = hashlib.sha256(repr((names, len(order))).encode())
    for endpoints in links or ():
        digest.update(np.ascontiguousarray(endpoints).data)
    for name in names:
        column, column_type = load_column(network, name)
        column = column.iloc[order].reset_index(drop=True)
        columns[name] = column, column_type
        hashable = column.astype("str") if column.dtype == object else column
        digest.update(pd.util.hash_pandas_object(hashable, index=False).to_numpy())
        yield
    key = digest.digest()
    if (encoding := _encodings_by_content.get(key)) is None:
        encoding = _encodings_by_content[key] = yield from _encode_columns(
            columns, len(order), links
        )
        # An encoding holds the user's values, so it must not outlive their network. The report is
        # the one object that a network shares with all its splits and reorderings.
        finalize(network.report, _encodings_by_content.pop, key, None)
        for oldest in list(_encodings_by_content)[:-_MAX_CACHED_ENCODINGS]:
            _encodings_by_content.pop(oldest, None)
    return _reorder_nodes(encoding, order)


def _reorder_nodes(encoding: NodeEncoding, order: np.ndarray) -> NodeEncoding:
    """Move row i of `encoding` to row `order[i]`."""
    if (np.diff(order) > 0).all():
        return encoding
    rows = np.argsort(order)
    return replace(
        encoding,
        features=encoding.features[rows],
        embedding=encoding.embedding[rows],
        neighbours=order[encoding.neighbours[rows]].astype(np.int32),
        similarities=encoding.similarities[rows],
    )


def _encode_columns(
    columns: dict[str, tuple[pd.Series, ColumnType | None]], n_nodes: int, links: Pairs | None
) -> Generator[None, None, NodeEncoding]:
    blocks, names, values = [sparse.csr_array((n_nodes, 0))], [], []
    for name, (column, column_type) in columns.items():
        block, block_values = build_features(column, column_type)
        blocks.append(block)
        names += [name] * len(block_values)
        values += block_values.tolist()
        yield
    if links is not None:
        scales = np.sqrt(estimate_column_weights(blocks, *links))
        blocks = [scale * block for scale, block in zip(scales, blocks, strict=True)]
        yield
    features = to_csr32(normalize_rows(sparse.hstack(blocks, format="csr")))
    features.sort_indices()
    embedding = _compute_embedding(features)
    yield
    neighbours, similarities = yield from _find_neighbours(embedding)
    labels = np.array(names, object), np.array(values, object)
    text_columns = [name for name, (_, column_type) in columns.items() if column_type == "text"]
    return NodeEncoding(features, embedding, neighbours, similarities, *labels, text_columns)


def _compute_embedding(features: sparse.csr_array) -> np.ndarray:
    if features.shape[1] <= N_DIMENSIONS:
        return features.toarray() if features.shape[1] else np.zeros((features.shape[0], 1), "f4")
    from sklearn.utils.extmath import randomized_svd

    with limit_blas_threads():
        *_, components = randomized_svd(features, N_DIMENSIONS, n_iter=3, random_state=0)
    embedding = features @ components.T
    norms = np.linalg.norm(embedding, axis=1, keepdims=True)
    return embedding / np.where(norms > 0, norms, 1)


def _find_neighbours(embedding: np.ndarray) -> Generator[None, None, tuple[np.ndarray, np.ndarray]]:
    (known,) = np.nonzero(embedding.any(axis=1))
    k, rng = min(N_NEIGHBOURS, max(len(known) - 1, 1)), np.random.default_rng(0)
    neighbours = np.repeat(np.arange(len(embedding), dtype=np.int32)[:, None], k, axis=1)
    if len(known) < 2:
        return neighbours, np.zeros(neighbours.shape, np.float32)
    # Short random vectors of equal length break ties, without making any node a hub.
    noise = rng.standard_normal((len(known), _TIE_BREAK_DIMENSIONS), np.float32)
    noise *= _TIE_BREAK_NORM / np.linalg.norm(noise, axis=1, keepdims=True)
    leaf_size = MAX_EXACT_SEARCH_NODES if len(known) <= MAX_EXACT_SEARCH_NODES else _LEAF_SIZE
    rows = np.hstack([embedding[known], noise])
    neighbours[known] = known[
        (yield from find_nearest_neighbours(rows, k, rng, _N_TREES, leaf_size))
    ]
    cosines = [np.einsum("ij,ij->i", embedding, embedding[column]) for column in neighbours.T]
    return neighbours, np.column_stack(cosines).clip(0, 1)
