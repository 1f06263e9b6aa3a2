"""Automatic names and descriptions for groups of nodes."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, islice, pairwise
from operator import attrgetter
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.formatting import format_count
from graphnmf.network.column_types import (
    are_category_codes,
    classify_column,
    encode_categories,
    parse_numbers,
)
from graphnmf.network.enrichment import (
    EnrichedValue,
    build_indicator_matrix,
    compute_rank_shifts,
    encode_multivalued,
    find_enriched_values,
)
from graphnmf.network.keyword_topics import PAPER, extract_stems, find_topic_type, get_paper_topics
from graphnmf.network.network import Network

MAX_NAME_LENGTH = 44
# An attribute value can name a group only if at least this fraction of the members has it.
MIN_NAMING_FRACTION = 0.5
MAX_BACKGROUND_FRACTION = 0.15
MAX_COLUMN_DESCRIPTORS = 6
_EXCLUDED_COLUMNS = ("name", "type")


class GroupDescriptor(NamedTuple):
    """A distinguishing feature of a group, and the `name` that it suggests, if any."""

    group: int
    description: str
    name: str = ""
    g_statistic: float = 0.0


def describe_groups(network: Network, labels: ArrayLike) -> pd.DataFrame:
    """Name and describe each group of a partition.

    A name comes from the keywords of the group's papers, otherwise from an over-represented
    node attribute value that most members have, otherwise from the most central members.

    Parameters
    ----------
    network : Network
        The partitioned network.
    labels : array-like of int, shape (n_nodes,)
        The group of each node, numbered from 0, or −1 for no group.

    Returns
    -------
    DataFrame
        One row per group, with a unique `name` and the description `about`.

    Raises
    ------
    InputError
        If `labels` is not one integer per node.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.network.naming import describe_groups
    >>> network = gn.load_sample("karate")
    >>> describe_groups(network, network.labels.factorize()[0])["name"].tolist()
    ['Mr. Hi', 'Officer']
    """
    labels = np.asarray(labels)
    if labels.shape != (network.n_nodes,) or labels.dtype.kind not in "iu":
        raise InputError(
            f"labels must hold one whole number for each node ({network.n_nodes:,}), "
            f"not an array of shape {labels.shape} and dtype {labels.dtype}."
        )
    n_groups = int(labels.max(initial=-1)) + 1
    members = build_indicator_matrix(labels, n_groups)
    names, descriptions = [""] * n_groups, [list[str]() for _ in range(n_groups)]
    ranked = sorted(_describe_by_columns(network, members), key=lambda x: (x.group, -x.g_statistic))
    column_descriptors = [
        descriptor
        for _, descriptors in groupby(ranked, attrgetter("group"))
        for descriptor in islice(descriptors, MAX_COLUMN_DESCRIPTORS)
    ]
    for descriptor in [*_describe_by_origin(network, members), *column_descriptors]:
        descriptions[descriptor.group].append(descriptor.description)
        names[descriptor.group] = names[descriptor.group] or descriptor.name
    used_names: set[str] = set()
    for group, hubs in enumerate(find_central_members(network, labels, 2)):
        name = names[group] or _join_names(hubs)
        qualified = f"{name}, {_join_names(hubs[:1])}" if names[group] else ""
        choices = filter(None, [name, qualified, f"{name} ({group})"])
        names[group] = next((text for text in choices if text not in used_names), name).strip()
        used_names.add(names[group])
    return pd.DataFrame({"name": names, "about": list(map("; ".join, descriptions))}, dtype="str")


def _describe_by_origin(network: Network, members: sparse.csr_array) -> Iterator[GroupDescriptor]:
    """Describe groups by their papers' neighbours, or by their members' neighbours in `origin`."""
    origin = network.origin or network
    if PAPER not in origin.types and network.origin is None:
        return
    types, links = origin.nodes["type"].to_numpy(object), origin.adjacency.sign()
    indices = origin.nodes.index.get_indexer(network.nodes.index)
    group_items = (members @ build_indicator_matrix(indices, origin.n_nodes).T).tocsr()
    member_types, is_paper = set(types[indices[indices >= 0]]), types == PAPER
    other_types = [name for name in origin.types if name != PAPER and {name} != member_types]
    if is_paper.any():
        if PAPER not in member_types:
            group_items = _assign_by_plurality(group_items @ links)
        group_items, links = group_items[:, is_paper], links[is_paper]
        yield from _describe_years(group_items, origin.nodes[is_paper])
        if (topic := find_topic_type(origin)) in other_types:
            other_types.remove(topic)
            enriched = find_enriched_values(group_items, *get_paper_topics(origin), 6)
            for group, entries in enriched.items():
                shared = [entry for entry in entries if entry.n_items > 1] or entries[:3]
                description = _format_enriched_values(topic, shared)
                yield GroupDescriptor(group, description, _build_topic_name(shared))
    for node_type in other_types:
        incidence, values = links[:, types == node_type], origin.names[types == node_type]
        for group, entries in find_enriched_values(group_items, incidence, values, 2).items():
            if shared := [entry for entry in entries if entry.n_items > 1]:
                yield GroupDescriptor(group, _format_enriched_values(node_type, shared))


def _format_enriched_values(node_type: str, entries: list[EnrichedValue]) -> str:
    return f"{node_type}: " + ", ".join(f"{entry.value} ({entry.n_items:,})" for entry in entries)


def _assign_by_plurality(counts: sparse.csr_array) -> sparse.csr_array:
    """Assign each paper (column) to the groups that contain the most of its authors."""
    counts.data = (counts.data == counts.max(axis=0).toarray().ravel()[counts.indices]) * 1.0
    counts.eliminate_zeros()
    return counts


def _describe_years(members: sparse.csr_array, papers: pd.DataFrame) -> Iterator[GroupDescriptor]:
    groups, indices = members.nonzero()
    years = pd.to_numeric(papers.get("year", pd.Series(np.nan, papers.index)), errors="coerce")
    spans = years.iloc[indices].astype(float).groupby(groups).agg(["size", "min", "max"])
    for group, size, first, last in spans.itertuples():
        span = f", {first:.0f}–{last:.0f}" if last > first else f", {first:.0f}"
        yield GroupDescriptor(group, format_count(size, PAPER) + (span if pd.notna(first) else ""))


def _describe_by_columns(network: Network, members: sparse.csr_array) -> Iterator[GroupDescriptor]:
    columns = [column for name, column in network.nodes.items() if name not in _EXCLUDED_COLUMNS]
    numeric_columns = []
    for column in columns:
        column_type = classify_column(column)
        if column_type == "number":
            numeric_columns.append(column)
        elif column_type == "list":
            yield from _describe_by_values(
                members, column, encode_multivalued(column), 3, len(columns)
            )
        elif column_type == "category":
            codes, values = encode_categories(column)
            if 2 * len(values) <= column.count():
                encoded = build_indicator_matrix(codes, len(values)).T.tocsr(), values
                yield from _describe_by_values(members, column, encoded, 1, len(columns))
    yield from _describe_by_medians(members, numeric_columns, len(columns))


def _describe_by_values(
    members: sparse.csr_array,
    column: pd.Series,
    encoded: tuple[sparse.csr_array, np.ndarray],
    max_values: int,
    n_columns: int,
) -> Iterator[GroupDescriptor]:
    for group, (first, *others) in find_enriched_values(
        members, *encoded, max_values, n_columns
    ).items():
        if first.is_significant:
            descriptor = _describe_value(group, str(column.name), first)
            values = [entry.value for entry in others if entry.is_significant]
            yield descriptor._replace(description=", ".join([descriptor.description, *values]))


def _describe_by_medians(
    members: sparse.csr_array, columns: list[pd.Series], n_columns: int
) -> Iterator[GroupDescriptor]:
    """Describe each group by the numeric columns in which its mean rank deviates most."""
    # Dates have no median to print as a number.
    columns = [column for column in columns if column.dtype.kind != "M"]
    numbers = [cast(np.ndarray, parse_numbers(column)) for column in columns]
    shifts = [compute_rank_shifts(members, values, n_columns) for values in numbers]
    get_overall_median = cache(lambda index: np.nanmedian(numbers[index]))
    for group, group_shifts in enumerate(np.transpose(shifts)):
        rows = members.indices[members.indptr[group] : members.indptr[group + 1]]
        n_described = min(np.count_nonzero(group_shifts), MAX_COLUMN_DESCRIPTORS)
        for index in np.argsort(-group_shifts, kind="stable")[:n_described]:
            median, overall = np.nanmedian(numbers[index][rows]), get_overall_median(index)
            if median != overall:
                comparison = f"median {median:.4g} against {overall:.4g} overall"
                yield GroupDescriptor(group, f"{columns[index].name}: {comparison}")


def as_numeric_column(column: pd.Series) -> pd.Series | None:
    """Return `column` as floats, or None if it has no order: text, or integer category codes."""
    numbers = parse_numbers(column)
    if numbers is None or column.name in ("label", "type") or column.dtype.kind == "M":
        return None
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) < 3 or (are_category_codes(values) and 2 * len(values) < len(column)):
        return None
    return pd.Series(numbers, name=column.name)


def _describe_value(group: int, attribute: str, entry: EnrichedValue) -> GroupDescriptor:
    fractions = f"{entry.fraction:.0%} against {entry.background_fraction:.0%} elsewhere"
    description = f"{attribute}: {entry.value} ({fractions})"
    is_word = re.search(r"[^\W\d]{2}", entry.value) and entry.value.lower() not in ("true", "false")
    prefix = "class" if attribute == "label" else attribute
    name = entry.value if is_word else f"{prefix} {entry.value}"
    is_usable = entry.fraction >= MIN_NAMING_FRACTION and len(name) <= MAX_NAME_LENGTH
    return GroupDescriptor(group, description, name if is_usable else "", entry.g_statistic)


def _build_topic_name(entries: list[EnrichedValue]) -> str:
    """Join the top keyword and the next one that shares no word stem with it."""
    ranked = sorted(entries, key=_is_common)
    name = re.sub(r"^[a-z]+\b", lambda word: word[0].capitalize(), ranked[0].value)
    for entry in ranked[1:]:
        is_distinct = set(extract_stems(entry.value)).isdisjoint(extract_stems(name))
        joined = f"{name}, {entry.value}"
        if is_distinct and not _is_common(entry) and len(joined) <= MAX_NAME_LENGTH:
            return joined
    return name


def _is_common(entry: EnrichedValue) -> bool:
    """Return whether the keyword is frequent outside the group too, as a search term is."""
    return entry.background_fraction > max(MAX_BACKGROUND_FRACTION, entry.fraction / 3)


def find_central_members(network: Network, labels: np.ndarray, n: int) -> list[list[str]]:
    """Return the names of the `n` members of each group with the highest internal strength.

    A projection uses its co-occurrence counts, since normalized weights favour the rarest nodes.
    """
    weight, events = network.weight, network.events
    if network.origin and events and events.weight is not None:
        weight = np.bincount(events.link, events.weight, network.n_edges)
    weight = weight / weight.max(initial=1e-300)
    weight *= labels[network.source] == labels[network.target]
    strength = np.bincount(network.source, weight, len(labels)).astype(float)
    strength += np.bincount(network.target, weight, len(labels))
    by_id = network.id_order
    # Round to float32, so that summation order does not break ties.
    ranked = by_id[np.lexsort((-strength[by_id].astype(np.float32), labels[by_id]))]
    bounds = labels[ranked].searchsorted(np.arange(labels.max(initial=-1) + 2)).tolist()
    return [network.names[ranked[start:stop][:n]].tolist() for start, stop in pairwise(bounds)]


def _join_names(names: list[str]) -> str:
    """Join `names`, with "&" if one contains a comma, and with a prefix if all are numbers."""
    joined = (" & " if any("," in name for name in names) else ", ").join(names)
    if names and all(name.isdecimal() for name in names):
        return f"around {joined}"
    return joined if len(joined) <= MAX_NAME_LENGTH else names[0]
