"""Application of a thesaurus to a network: merging, renaming and dropping nodes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, format_list
from graphnmf.io.bibliography.collection import load_mentions
from graphnmf.io.bibliography.entity_updates import add_deferred_type, split_merged_variants
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.io.parsing.column_names import is_in
from graphnmf.network import Network, as_index
from graphnmf.network.merging import merge_nodes
from graphnmf.network.report import DataChange
from graphnmf.preprocessing.thesaurus_rules import (
    build_thesaurus_table,
    read_thesaurus,
    resolve_chains,
)


def tidy(network: NetworkLike, thesaurus: Any) -> Network:
    """Merge, rename or drop nodes according to a thesaurus.

    Labels with the same replacement are merged and their link weights summed, unless the
    network is unweighted. A new replacement renames the node, and a blank one drops it. A label
    that maps to itself is excluded from the automatic merging of a bibliography's name
    variants.

    Parameters
    ----------
    network : Network or network-like
        The network to edit. It is not modified.
    thesaurus : mapping, DataFrame or file
        A mapping from label to replacement, or a table with the columns `label` and
        `replace by`. A label is a node id or name; case is ignored if no node matches exactly.

    Returns
    -------
    Network
        Its `report` lists the changes, and the labels that matched no node.

    Raises
    ------
    InputError
        If the thesaurus lacks a column, has conflicting or cyclic rules, or drops every node.

    Examples
    --------
    >>> import graphnmf as gn
    >>> network = gn.read_network(b"source,target,weight\\na,b,2\\nx,b,1\\nb,c,1")
    >>> gn.tidy(network, {"x": "a", "c": ""}).edges
      source target  weight
    0      a      b     3.0
    """
    network = as_network(network)
    if not (raw_rules := read_thesaurus(thesaurus)):
        return network
    rules = resolve_chains(raw_rules)
    replacements = {new for old, new in raw_rules.items() if new != old}
    result, unused = _apply_rules(network, rules)
    if result.n_nodes == 0:
        raise InputError("The thesaurus drops every node.")
    if bibliography := network.provenance.bibliography:
        for node_type in bibliography.deferred_types if unused else ():
            mentions = load_mentions(bibliography, node_type, network.nodes.index)
            variants = pd.concat([mentions[name] for name in ("spelling", "id", "name")])
            is_matched = is_in(pd.Index(unused, dtype="str").str.lower(), variants.str.lower())
            unused = list(compress(unused, ~is_matched))
    if unused := [label for label in unused if label not in replacements]:
        labels = format_count(len(unused), "label")
        result = result.with_note(f"No node has {labels} of the thesaurus: {format_list(unused)}.")
    return replace(result, origin=result.origin and tidy(result.origin, rules))


def load_deferred_types(network: Network, node_types: Iterable[str]) -> Network:
    """Add those `node_types` that a bibliography deferred, and apply its thesaurus to them."""
    for node_type in node_types:
        bibliography = network.provenance.bibliography
        if bibliography and node_type in bibliography.deferred_types:
            network = add_deferred_type(network, node_type)
            if bibliography.thesaurus:
                network, _ = _apply_rules(network, bibliography.thesaurus, node_type)
    return network


def get_thesaurus_labels(network: Network, positions: np.ndarray) -> list[str]:
    """Return a label for each node in `positions`: its name if unambiguous, otherwise its id."""
    ids, names = network.nodes.index.astype("str")[positions], network.names[positions]
    matches = _match_labels(network, set(names))
    rows = zip(positions, ids, names, strict=True)
    return [name if matches[name] == [index] else id_ for index, id_, name in rows]


def get_merges(network: Network) -> pd.DataFrame:
    """Return the name variants that were merged while reading, as a thesaurus table."""
    merges = (network.origin or network).report.merges
    return build_thesaurus_table({}) if merges is None else merges.reset_index(drop=True)


def _apply_rules(
    network: Network, rules: Mapping[str, str], node_type: str | None = None
) -> tuple[Network, list[str]]:
    """Apply `rules` to the nodes of `node_type` (None for all). Also return unmatched labels."""
    if network.provenance.bibliography:
        network = split_merged_variants(network, rules, node_type)
    types = network.nodes.get("type", pd.Series("", network.nodes.index)).fillna("").to_numpy()
    matches = _match_labels(network, {*rules, *rules.values()} - {""})
    ids, names = network.nodes.index.to_numpy(object, copy=True), network.names.copy()
    targets, used_ids = np.arange(network.n_nodes), set(ids)
    roots = {(types[i], label): i for label in matches for i in reversed(matches[label])}
    for label, replacement in rules.items():
        for i in matches[label]:
            if node_type not in (None, types[i]) or label == replacement:
                continue
            targets[i] = roots.setdefault((types[i], replacement), i) if replacement else -1
            if targets[i] == i and str(ids[i]) != replacement:
                # If the id is also the name, rename both.
                if str(ids[i]) == names[i] and replacement not in used_ids:
                    ids[i] = replacement
                    used_ids.add(replacement)
                names[i] = replacement
    unmatched = [label for label in rules if not matches[label]]
    return _apply_node_changes(network, targets, ids, names, rules), unmatched


def _apply_node_changes(
    network: Network,
    targets: np.ndarray,
    ids: np.ndarray,
    names: np.ndarray,
    rules: Mapping[str, str],
) -> Network:
    indices = np.arange(network.n_nodes)
    is_root = targets == indices
    # Matching by name or ignoring case can create chains; resolve them by pointer jumping.
    for _ in range(network.n_nodes.bit_length()):
        targets = np.where(targets < 0, -1, targets[targets])
    if not is_root[targets[targets >= 0]].all():
        raise InputError("The thesaurus replaces some labels by each other, in a cycle.")
    is_renamed, has_new_id = names != network.names, ids != network.nodes.index.to_numpy(object)
    nodes = network.nodes.set_axis(as_index(ids.tolist())) if has_new_id.any() else network.nodes
    if "name" in nodes or (is_renamed & ~has_new_id).any():
        nodes = nodes.assign(name=pd.array(names, dtype="str"))
    old_ids = network.nodes.index
    new_ids = dict(zip(old_ids[has_new_id], ids[has_new_id], strict=True))
    removals = tuple(
        links._replace(ids=links.ids.map(lambda id_: new_ids.get(id_, id_))) if new_ids else links
        for links in network.provenance.below_cutoff
    )
    if bibliography := network.provenance.bibliography:
        id_map = pd.Series(ids[targets], old_ids, dtype="str").where(targets >= 0)
        papers, rules = bibliography.papers.map(id_map), {**bibliography.thesaurus, **rules}
        bibliography = replace(bibliography, papers=papers, thesaurus=resolve_chains(rules))
    network = network.with_provenance(below_cutoff=removals, bibliography=bibliography)
    report = replace(network.report, notes=list(network.report))
    counts = {
        "merged {} into others": ((targets != indices) & (targets >= 0)).sum(),
        "renamed {}": is_renamed.sum(),
        "dropped {}": (targets < 0).sum(),
    }
    if changes := [template.format(format_count(n, "node")) for template, n in counts.items() if n]:
        report.add(DataChange(f"The thesaurus {', '.join(changes)}."))
    return merge_nodes(replace(network, nodes=nodes, report=report), targets)


def _match_labels(network: Network, labels: set[str]) -> dict[str, list[int]]:
    """Return the indices of the nodes that each of `labels` matches."""
    ids, names = network.nodes.index.astype("str"), pd.Index(network.names, dtype="str")
    matches: dict[str, list[int]] = {label: [] for label in labels}
    # Precedence: exact id, exact name, case-insensitive id, case-insensitive name.
    for texts, normalize in ((ids, str), (names, str), (ids, str.lower), (names, str.lower)):
        pending: dict[str, list[str]] = {}
        for label in labels:
            if not matches[label]:
                pending.setdefault(normalize(label), []).append(label)
        if pending:
            keys = texts if normalize is str else texts.str.lower()
            for index in np.flatnonzero(is_in(keys, pd.Index(list(pending)))):
                for label in pending[keys[index]]:
                    matches[label].append(int(index))
    return matches
