"""Assembly of a `Network` from edge rows: node indexing, weight validation and merging."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, format_list, format_location, quote_value
from graphnmf.limits import check_size
from graphnmf.network.direction import resolve_direction
from graphnmf.network.events import Events
from graphnmf.network.filtering import apply_weight_threshold
from graphnmf.network.network import Network, argsort_ids, as_index
from graphnmf.network.outlying_weights import describe_outlying_weights
from graphnmf.network.pairs import Pairs
from graphnmf.network.provenance import BibliographyData, Provenance
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

ENDPOINTS = ("source", "target")
# Ids that differ only in letter case are typing errors, so larger networks are not searched.
MAX_CASE_CHECK_NODES = 10_000

BAD_WEIGHT_POLICIES = {
    "drop": "Drop those rows",
    "one": "Count a blank as 1",
    "absolute": "Take the absolute value",
    "ignore": "Ignore the weights",
}

MERGE_RULES = {
    "max": "each is one link, with the larger weight",
    "sum": "the two weights are summed",
    "mean": "each is one link, with the mean weight",
}


class _Rows(NamedTuple):
    """The valid rows of an input. `is_mutual` marks the undirected rows of a directed one."""

    endpoints: Pairs
    weight: np.ndarray | None
    relation: pd.Categorical | None
    time: pd.Series | None
    is_mutual: np.ndarray


def assemble_network(
    links: pd.DataFrame,
    nodes: pd.DataFrame | None,
    context: ReadContext | None = None,
    bibliography: BibliographyData | None = None,
) -> Network:
    """Build a network from rows of `source`, `target` and optional `weight`, `relation`, `time`.

    Times are numbers or datetimes, and may be missing. `nodes` is indexed by id; its order is
    kept, and ids that occur only in `links` are appended. A row marked `is_dropped` adds its
    endpoints, but no link. The optional column `is_directed` is each row's declared direction.
    """
    check_size(links=len(links))
    context = context or ReadContext()
    nodes, source, target = _index_nodes(links, nodes, context)
    if not bibliography:
        nodes, source, target = _merge_case_variants(nodes, source, target, context)
    is_loop = source == target
    kept = ~is_loop & ~links["is_dropped"].to_numpy() if "is_dropped" in links else ~is_loop
    weight = _validate_weights(links, kept, context) if "weight" in links else None
    if weight is not None and is_loop.any():
        # A dyad table pairs each node with itself, without a tie.
        is_loop &= np.nan_to_num(links["weight"].to_numpy(float)) != 0
    if is_loop.any():
        loops = format_count(is_loop.sum(), "loop")
        context.add_note(DataChange(f"Dropped {loops} (a link from a node to itself)."))
    if weight is not None:
        kept &= weight > 0
        weight = weight[kept]
    relation = pd.Categorical(links["relation"][kept]) if "relation" in links else None
    subjects = {}
    if relation is not None and "type" in nodes:
        subjects = _infer_subject_types(relation, pd.Categorical(nodes["type"])[source[kept]])
    is_dated = "time" in links and links["time"].notna().to_numpy()[kept].any()
    time = links["time"][kept] if is_dated else None
    is_mutual = np.zeros(kept.sum(), dtype=bool)
    if "is_directed" in links:
        context = context.with_hints(directed=bool(links["is_directed"].any()))
        if context.hints["directed"]:
            is_mutual = ~links["is_directed"].to_numpy()[kept]
    rows = _Rows((source[kept], target[kept]), weight, relation, time, is_mutual)
    network = _merge_duplicate_edges(nodes, rows, context)
    network = network.to_undirected() if bibliography else resolve_direction(network, context)
    network = replace(network, provenance=Provenance((), subjects, bibliography))
    _report_isolated_nodes(network, context)
    if note := describe_outlying_weights(network):
        context.add_note(note)
    has_weights = weight is not None or network.is_weighted
    min_weight = context.resolve("min_weight", None) if has_weights else 0
    return apply_weight_threshold(network, min_weight) if min_weight else network


def _index_nodes(
    links: pd.DataFrame, nodes: pd.DataFrame | None, context: ReadContext
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return the complete node table, and the source and target index of each link."""
    codes, ids = pd.factorize(pd.concat([links[name] for name in ENDPOINTS], ignore_index=True))
    ids = as_index(ids)
    indices = np.full(len(ids), -1) if nodes is None else nodes.index.get_indexer(ids)
    if nodes is None or (indices < 0).any():
        order = np.flatnonzero(indices < 0)
        order = order[argsort_ids(ids[order])]
        unlisted = ids[order]
        indices[order] = np.arange(len(order)) + (0 if nodes is None else len(nodes))
        if nodes is None:
            nodes = pd.DataFrame(index=unlisted)
        else:
            missing = f"{format_count(len(unlisted), 'linked node')}: {format_list(unlisted)}"
            context.add_note(f"The node table lacks {missing}.")
            nodes = nodes.reindex(nodes.index.append(unlisted))
    check_size(nodes=len(nodes))
    source, target = indices.astype(np.int32)[codes].reshape(2, -1)
    return nodes.rename_axis("id"), source, target


def _merge_case_variants(
    nodes: pd.DataFrame, source: np.ndarray, target: np.ndarray, context: ReadContext
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Report the ids that differ only in case; with `ignore_case`, merge them into the first."""
    ids, is_chosen = nodes.index, context.options.get("ignore_case")
    is_checked = "ignore_case" in context.options and len(ids) <= MAX_CASE_CHECK_NODES
    if ids.dtype != "str" or not (is_chosen or is_checked):
        return nodes, source, target
    codes, unique = pd.factorize(ids.str.lower())
    if len(unique) == len(ids):
        return nodes, source, target
    _, first = np.unique(codes, return_index=True)
    variants = np.flatnonzero(first[codes] != np.arange(len(ids)))
    example = f"{quote_value(ids[variants[0]])} and {quote_value(ids[first[codes[variants[0]]]])}"
    summary = (
        f"{format_count(len(variants), 'id')} that only letter case sets apart, as in {example}"
    )
    if not context.resolve("ignore_case", False):
        context.add_note(f"Kept {summary}. To merge them, set “Ignore letter case” (ignore_case).")
        return nodes, source, target
    context.add_note(
        DataChange(f"Merged {summary}.", "Merged the names that differ only in letter case.")
    )
    codes = codes.astype(np.int32)
    return nodes.iloc[first], codes[source], codes[target]


def _infer_subject_types(relation: pd.Categorical, source_type: pd.Categorical) -> dict[str, str]:
    rows = pd.DataFrame({"relation": relation, "type": source_type})
    counts = rows.groupby(["relation", "type"], observed=True).size()
    return dict(counts.sort_values(kind="stable").index)


def _validate_weights(
    links: pd.DataFrame, kept: np.ndarray, context: ReadContext
) -> np.ndarray | None:
    """Return finite weights, with 0 for rows to drop, or None if weights are to be ignored."""
    # Self-loops are dropped regardless of weight, and a matrix diagonal may hold any value.
    weight = np.where(kept, links["weight"].to_numpy(float), 1)
    invalid = ~np.isfinite(weight) | (weight < 0)
    policy = context.resolve("bad_weights", "refuse") if invalid.any() else None
    if policy == "ignore":
        context.add_note(DataChange("Ignored the weights, as some cannot be used."))
        return None
    if (zero := weight == 0).any():
        rows = format_count(zero.sum(), "row")
        context.add_note(DataChange(f"Dropped {rows} of weight 0, which means no link."))
    if policy == "absolute":
        negatives = format_count((weight < 0).sum(), "negative weight")
        context.add_note(DataChange(f"Took the absolute value of {negatives}."))
        weight, invalid = np.abs(weight), ~np.isfinite(weight)
    if policy == "one":
        blank = _are_blank(links)
        context.add_note(DataChange(f"Counted {format_count(blank.sum(), 'blank weight')} as 1."))
        weight, invalid = np.where(blank, 1, weight), invalid & ~blank
    if not invalid.any():
        return weight
    if policy != "drop":
        raise _build_weight_error(links, weight, invalid)
    rows = format_count(invalid.sum(), "row")
    context.add_note(DataChange(f"Dropped {rows} with a negative or unreadable weight."))
    return np.where(invalid, 0, weight)


def _are_blank(links: pd.DataFrame) -> np.ndarray:
    raw = links.get("typed_weight", links["weight"])
    return (raw.isna() | (raw == "")).to_numpy(bool)


def _build_weight_error(links: pd.DataFrame, weight: np.ndarray, invalid: np.ndarray) -> InputError:
    first = np.argmax(invalid)
    raw = links.get("typed_weight", links["weight"]).iloc[first]
    problem = "negative" if weight[first] < 0 else "not a finite number"
    problem = "blank" if raw == "" else f"{quote_value(raw)}, which is {problem}"
    endpoints = " and ".join(quote_value(links[name].iloc[first]) for name in ENDPOINTS)
    location, n_invalid = format_location(links, invalid), invalid.sum()
    message = f"The weight between {endpoints} ({location}) is {problem}."
    if n_invalid > 1:
        message += f" {n_invalid:,} rows have weights that cannot be used."
    policies = dict(BAD_WEIGHT_POLICIES)
    if not np.isfinite(weight).all():
        del policies["absolute"]
    # A single blank is probably an error. Several suggest that weights of 1 were omitted.
    if n_invalid == 1 or not _are_blank(links)[invalid].all():
        del policies["one"]
    return InputError(message, {label: {"bad_weights": name} for name, label in policies.items()})


def _merge_duplicate_edges(nodes: pd.DataFrame, rows: _Rows, context: ReadContext) -> Network:
    """Merge `rows` into one link per node pair and relation, with every arc as it is listed."""
    endpoints, weight, relation, time, is_mutual = rows
    low, high = np.minimum(*endpoints), np.maximum(*endpoints)
    n_relations = 1 if relation is None else max(len(relation.categories), 1)
    column = high
    if relation is not None:
        column = high * np.int64(n_relations) + _encode_relations(relation, endpoints, context)
    # One sparse sum aggregates both directions: forward as real, backward as imaginary parts.
    directed = np.where(endpoints[0] == low, 1, 1j) * (1 if weight is None else weight)
    summed = sparse.csr_array((directed, (low, column)), (len(nodes), len(nodes) * n_relations))
    pairs = summed.tocoo()
    forward, backward = pairs.data.real, pairs.data.imag

    n_repeats = len(low) - np.count_nonzero(forward) - np.count_nonzero(backward)
    if weight is None and not (pairs.nnz < len(low) and context.resolve("count_repeats", False)):
        if n_repeats:
            context.add_note(DataChange(f"Merged {format_count(n_repeats, 'repeated row')}."))
        merged, forward, backward = np.ones(pairs.nnz), np.sign(forward), np.sign(backward)
    else:
        if n_repeats:
            repeats = format_count(n_repeats, "repeated row")
            context.add_note(DataChange(f"Merged {repeats} by summing the weights."))
        merged = _merge_directions(forward, backward, pairs.col % n_relations, context)
        weight = np.ones(len(low)) if weight is None else weight

    target, codes = np.divmod(pairs.col, n_relations)
    if relation is not None:
        relation = pd.Categorical.from_codes(codes, relation.categories).remove_unused_categories()
    source, target = pairs.row.astype(np.int32), target.astype(np.int32)
    link_indices = np.arange(pairs.nnz, dtype=np.int32)
    links = sparse.csr_array((link_indices, summed.indices, summed.indptr), summed.shape)
    arc_weight, events = np.column_stack([forward, backward]), None
    if is_mutual.any():
        mutual = links[low[is_mutual], column[is_mutual]]
        arc_weight[mutual] = merged[mutual, None]
    if time is not None:
        events = _build_timed_events(links[low, column], weight, time)
        events = replace(events, is_reversed=endpoints[0] != low)
    return Network(
        nodes, source, target, merged, relation, context.report, events, arc_weight=arc_weight
    )


def _build_timed_events(link: np.ndarray, weight: np.ndarray | None, time: pd.Series) -> Events:
    if pd.api.types.is_datetime64_any_dtype(time):
        # `to_numpy` converts a timezone-aware column to UTC.
        seconds = (time.to_numpy("datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return Events(link, weight, seconds, is_date=True)
    return Events(link, weight, time.to_numpy(float, na_value=np.nan))


def _encode_relations(
    relation: pd.Categorical, endpoints: Pairs, context: ReadContext
) -> np.ndarray:
    """Return each row's relation code; without `split_relations`, the minimum of its pair."""
    if context.resolve("split_relations", True):
        return relation.codes
    first = pd.Series(relation.codes).groupby([np.minimum(*endpoints), np.maximum(*endpoints)])
    codes = first.transform("min").to_numpy()
    if (codes != relation.codes).any():
        context.add_note("A pair with several relations is one link, with the first in sort order.")
    return codes


def _merge_directions(
    forward: np.ndarray, backward: np.ndarray, relation_codes: np.ndarray, context: ReadContext
) -> np.ndarray:
    max_weight = np.finfo(float).max / 2
    if max(forward.max(initial=0), backward.max(initial=0)) > max_weight:
        raise InputError(f"A link's weight exceeds {max_weight:.0e}. Rescale the weight column.")
    both = (forward > 0) & (backward > 0)
    if not both.any():
        return forward + backward
    # By default, a relation whose two directions always agree lists each link twice.
    differs = both & ~np.isclose(forward, backward, rtol=1e-9, atol=0)
    is_summed = np.isin(relation_codes, np.unique(relation_codes[differs]))
    is_symmetric = not differs.any()
    default = "max" if is_symmetric else "sum" if is_summed[both].all() else None
    rule = context.resolve("merge", default)
    outcome = MERGE_RULES.get(rule, "the two weights are summed, except in symmetric relations")
    outcome = "each is one link" if is_symmetric and rule != "sum" else outcome
    context.add_note(
        DataChange(
            f"Found {format_count(both.sum(), 'pair')} listed both ways, with "
            f"{'equal' if is_symmetric else 'differing'} weights; {outcome}."
        )
    )
    if rule in ("sum", "mean"):
        return (forward + backward) / (1 + both if rule == "mean" else 1)
    return np.where(is_summed & (rule is None), forward + backward, np.maximum(forward, backward))


def _report_isolated_nodes(network: Network, context: ReadContext) -> None:
    isolated = np.ones(network.n_nodes, dtype=bool)
    isolated[network.source] = isolated[network.target] = False
    if isolated.any():
        count = format_count(isolated.sum(), "isolated node")
        ids = format_list(network.nodes.index[isolated])
        context.add_note(
            DataChange(f"Kept {count}, unknown to the links: {ids}.", f"Kept {count}.")
        )
