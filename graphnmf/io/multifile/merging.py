"""Union of the networks of several files, with one relation for each."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, format_list
from graphnmf.io.multifile.node_types import Part
from graphnmf.limits import check_size
from graphnmf.network import Network
from graphnmf.network.events import Events
from graphnmf.network.provenance import Provenance
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange


def merge_parts(parts: list[Part], context: ReadContext) -> Network:
    """Return the union of `parts`. Nodes are equal if their ids and their types are."""
    # Node tables come first, so that their attributes and their order take precedence.
    parts = sorted(parts, key=lambda part: not part.is_node_table)
    nodes, node_indices = _merge_nodes(parts, context)
    linked = [
        (part, indices)
        for part, indices in zip(parts, node_indices, strict=True)
        if not part.is_node_table
    ]
    parts = [part for part, _ in linked]
    check_size(nodes=len(nodes), links=sum(part.network.n_edges for part in parts))
    endpoints = np.hstack(
        [indices[[part.network.source, part.network.target]] for part, indices in linked]
    )
    relations = list(map(_get_relations, parts))
    relation = pd.api.types.union_categoricals(relations, sort_categories=True)
    pairs = endpoints.min(axis=0) * np.int64(len(nodes)) + endpoints.max(axis=0)
    keys = pairs * len(relation.categories) + relation.codes
    _, first, link_indices = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.concatenate([part.network.weight for part in parts])
    weight = weights[first]
    is_equal = np.allclose(weight[link_indices], weights, rtol=1e-9, atol=0)
    if n_repeats := len(keys) - len(first):
        weight = weight if is_equal else np.bincount(link_indices, weights)
        outcome = "" if is_equal else ", by summing the weights"
        context.add_note(
            DataChange(
                f"Merged {format_count(n_repeats, 'link')} that several files list{outcome}."
            )
        )
    source, target = np.sort(endpoints[:, first], axis=0).astype(np.int32)
    scale, is_swapped = weight / np.bincount(link_indices, weights), endpoints[0] > endpoints[1]
    events, arc_weight = _merge_events(parts, link_indices, scale, is_swapped), None
    if any(part.network.directed for part in parts):
        arc_weight = _merge_arcs(parts, link_indices, is_swapped, relation.codes, is_equal)
    subjects = {name: subject for part in parts for name, subject in _get_subjects(part).items()}
    relation = relation[first].remove_unused_categories()
    network = Network(nodes, source, target, weight, relation, context.report, events)
    return replace(network, provenance=Provenance(subjects=subjects), arc_weight=arc_weight)


def _merge_arcs(
    parts: list[Part],
    link_indices: np.ndarray,
    is_swapped: np.ndarray,
    relation_codes: np.ndarray,
    is_equal: bool,
) -> np.ndarray:
    """Return the merged `arc_weight`. Repeated arcs are summed unless the files agree."""
    listed = np.vstack([part.network.two_way_weights for part in parts])
    listed = np.where(is_swapped[:, None], listed[:, ::-1], listed)
    is_directed = np.concatenate([part.network.is_directed_link for part in parts])
    listed[~np.isin(relation_codes, relation_codes[is_directed])] = 0
    merged = np.zeros((link_indices.max() + 1, 2))
    (np.maximum if is_equal else np.add).at(merged, link_indices, listed)
    return merged


def _merge_nodes(parts: list[Part], context: ReadContext) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Return the node table, and for each of `parts` the row of each of its nodes."""
    tables = (
        part.network.nodes.set_axis(part.ids).assign(type=pd.array(part.types, "str"))
        for part in parts
    )
    rows = pd.concat(tables)
    ids, types = rows.index.to_series(), rows["type"]
    if types.isna().all():
        rows = rows.drop(columns="type")
    elif (qualified := (types + ":").fillna("") + ids).nunique() > ids.nunique():
        context.add_note("Different types share ids, so each id has its type as a prefix.")
        # Lists of names stay readable on the map.
        names = ids.mask(ids.str.isdecimal())
        if names.notna().any():
            rows["name"] = (
                rows["name"].where(rows["name"].notna(), names.array)
                if "name" in rows
                else names.array
            )
        ids = qualified
    codes, unique_ids = pd.factorize(ids)
    nodes = rows.groupby(codes).first().set_axis(unique_ids).rename_axis("id")
    return nodes, np.split(codes, np.cumsum([part.network.n_nodes for part in parts])[:-1])


def _get_relations(part: Part) -> pd.Categorical:
    network = part.network
    if network.relation is not None:
        return network.relation.rename_categories(network.relation.categories.astype("str"))
    name = part.context.resolve("relation_name", PurePath(part.key).stem)
    return pd.Categorical.from_codes(
        np.zeros(network.n_edges, np.int8), pd.Index([name], dtype="str")
    )


def _get_subjects(part: Part) -> dict[str, str]:
    """Return the type of the sources of each relation of `part`."""
    resolved = part.context.report.options
    if source_type := resolved.get("source_node_type"):
        return dict.fromkeys(_get_relations(part).categories, source_type)
    return dict(part.network.provenance.subjects)


def _merge_events(
    parts: list[Part], link_indices: np.ndarray, scale: np.ndarray, is_swapped: np.ndarray
) -> Events | None:
    """Concatenate the events of `parts`. An arc of an undated file is one undated event.

    `scale` converts the sum of a link's weights over the files to its merged weight.
    """
    dated = {part.key: part.network.events for part in parts if part.network.events}
    if not dated:
        return None
    if len({events.is_date for events in dated.values()}) > 1:
        raise InputError(
            f"The times in {format_list(dated)} mix dates and numbers. Use one unit, or set the "
            "time column of one file to none."
        )
    links, weights, times, reversals, offset = [], [], [], [], 0
    for part in parts:
        network, arcs = part.network, part.network.arcs
        events = network.events or Events(
            arcs.links, arcs.weights, is_reversed=arcs.tails > arcs.heads
        )
        shares = np.ones(len(events.link)) if events.weight is None else events.weight
        weights.append(shares * (network.weight / np.bincount(events.link, shares))[events.link])
        links.append(link_indices[offset + events.link])
        times.append(np.full(len(events.link), np.nan) if events.time is None else events.time)
        reversals.append((events.arc % 2 == 1) ^ is_swapped[offset + events.link])
        offset += network.n_edges
    link, is_date = np.concatenate(links).astype(np.int32), next(iter(dated.values())).is_date
    is_unweighted = all((part.network.weight == 1).all() for part in parts)
    weight = None if is_unweighted else np.concatenate(weights) * scale[link]
    is_directed = any(part.network.directed for part in parts)
    is_reversed = np.concatenate(reversals) if is_directed else None
    return Events(link, weight, np.concatenate(times), None, is_date, is_reversed)
