"""The events of a projection's links, such as the papers that make up a co-authorship."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.network import Network
from graphnmf.network.events import Events
from graphnmf.network.pairs import Pairs, encode_pairs
from graphnmf.schema.metapath import MetaPath
from graphnmf.schema.schema import FORWARD, Hop, Schema
from graphnmf.schema.transition_matrices import divide_rows

MAX_EVENTS = 10_000_000


def compute_fractional_weights(schema: Schema, path: MetaPath) -> sparse.csr_array:
    """Return the second hop's matrix, with each intermediate node's row divided by degree − 1."""
    matrix = schema.get_matrix(path.hops[1])
    return divide_rows(matrix, np.maximum(np.diff(matrix.indptr) - 1, 1))


def build_instance_events(
    schema: Schema, path: MetaPath, projected: Network, fractional: bool
) -> Events | None:
    """Return one event per instance of a two-hop `path`, or None if they exceed `MAX_EVENTS`.

    An event has the time of the later of its two links.
    """
    hops = path.hops[0].reversed, path.hops[1]
    first = schema.get_matrix(hops[0])
    second = compute_fractional_weights(schema, path) if fractional else schema.get_matrix(hops[1])
    # Join the entries of `first` and `second` by row; a round trip takes only the later entries.
    via = np.repeat(np.arange(first.shape[0]), np.diff(first.indptr))
    entries = np.arange(first.nnz)
    starts = entries + 1 if path.is_round_trip else second.indptr[via]
    counts = second.indptr[via + 1] - starts
    if counts.sum() > MAX_EVENTS:
        return None
    left = np.repeat(entries, counts)
    right = np.arange(len(left)) + np.repeat(starts - (counts.cumsum() - counts), counts)
    offset = 0 if path.source == path.target else first.shape[1]
    pairs = first.indices[left], second.indices[right] + offset
    if not path.is_round_trip:
        distinct = pairs[0] != pairs[1]
        left, right = left[distinct], right[distinct]
        pairs = pairs[0][distinct], pairs[1][distinct]
    link = _find_edge_rows(projected, pairs)
    weight = first.data[left] * second.data[right]
    events = Events(link, weight, group=via.astype(np.int32)[left])
    if projected.directed:
        events = replace(events, is_reversed=pairs[0] > pairs[1])
    if schema.network.events is None or schema.network.time is None:
        return events
    time = np.fmax(_get_hop_times(schema, hops[0])[left], _get_hop_times(schema, hops[1])[right])
    is_date = schema.network.events.is_date
    return events if np.isnan(time).all() else replace(events, time=time, is_date=is_date)


def _find_edge_rows(network: Network, pairs: Pairs) -> np.ndarray:
    """Return the edge row of each pair. A search per CSR row has better cache locality."""
    starts = network.source.searchsorted(np.arange(network.n_nodes + 1, dtype=np.int32))
    csr_arrays = np.arange(network.n_edges, dtype=np.int32), network.target, starts.astype(np.int32)
    rows = sparse.csr_array(csr_arrays, (network.n_nodes, network.n_nodes))
    return rows[np.minimum(*pairs), np.maximum(*pairs)]


def _get_hop_times(schema: Schema, hop: Hop) -> np.ndarray:
    """Return the time of each stored entry of the matrix of `hop`."""
    network, links = schema.network, schema.get_matrix(hop).tocoo()
    assert network.events is not None
    events = network.events.select_rows(np.isin(network.events.link, schema.get_edge_rows(hop)))
    pairs = schema.members[hop.source][links.row], schema.members[hop.target][links.col]
    keys = encode_pairs((network.source[events.link], network.target[events.link]))
    entry_keys = encode_pairs(pairs)
    if hop.direction:
        # The two directions of a link have their own times.
        tails, heads = pairs if hop.direction == FORWARD else pairs[::-1]
        keys, entry_keys = 2 * keys + events.arc % 2, 2 * entry_keys + (tails > heads)
    return pd.Series(events.time).groupby(keys).min().reindex(entry_keys).to_numpy()
