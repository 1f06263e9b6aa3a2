"""Inference of which links of an input are directed."""

from dataclasses import replace

import numpy as np

from graphnmf.formatting import format_list
from graphnmf.network.network import Network
from graphnmf.network.read_context import ReadContext
from graphnmf.network.relations import encode_link_types, encode_node_types


def resolve_direction(network: Network, context: ReadContext) -> Network:
    """Keep the arcs of the directed relations of `network`, whose `arc_weight` is as listed.

    The option `directed` decides. Otherwise a relation is directed if the format declares so and
    it is not symmetric, or if the format declares nothing and the relation lists some pairs both
    ways and others one way.
    """
    assert network.arc_weight is not None
    chosen = context.options.get("directed")
    declared = context.hints.get("directed") if chosen is None else chosen
    is_reciprocal = np.minimum(*network.arc_weight.T) > 0
    mask = np.zeros(network.n_edges, dtype=bool)
    if declared or (declared is None and is_reciprocal.any()):
        mask = _find_directed_links(network, is_reciprocal, bool(declared), bool(chosen))
    context.record("directed", bool(mask.any()))
    if not mask.any():
        if chosen is None and network.n_edges and len(network.types) < 2:
            listing = "both ways" if is_reciprocal.all() else "once"
            reason = "as the format declares" if declared is False else f"each is listed {listing}"
            context.add_note(f"The links are undirected: {reason}.")
        elif chosen:
            context.add_note("The links are undirected: their node types imply their direction.")
        return network.to_undirected()
    network = replace(network, arc_weight=network.arc_weight * mask[:, None])
    subject = "The links"
    if not mask.all():
        relations = None if network.relation is None else network.relation[mask].unique()
        subject += " within a node type" if relations is None else f" of {format_list(relations)}"
    context.add_note(f"{subject} are directed, with a reciprocity of {network.reciprocity:.2f}.")
    return network


def _find_directed_links(
    network: Network, is_reciprocal: np.ndarray, is_declared: bool, is_chosen: bool
) -> np.ndarray:
    assert network.arc_weight is not None
    forward, backward = network.arc_weight.T
    link_types, (node_types, _) = encode_link_types(network), encode_node_types(network)

    def mark_types(mask: np.ndarray) -> np.ndarray:
        """Mark every link whose type has a link in `mask`."""
        return (np.bincount(link_types, mask) > 0)[link_types]

    first, second = node_types[network.source], node_types[network.target]
    is_asymmetric = mark_types(np.abs(forward - backward) > 1e-9 * backward)
    # If all arcs run from one type to another, as from authors to papers, the types imply them.
    ascends, descends = np.where(first < second, [forward, backward], [backward, forward]) > 0
    is_informative = is_asymmetric & mark_types(ascends) & mark_types(descends)
    mask = np.where(first == second, is_asymmetric | is_chosen, is_informative)
    if not is_declared:
        mask &= mark_types(is_reciprocal) & mark_types(~is_reciprocal)
    # A relation is directed throughout if it runs both ways between two types, which shows that the
    # types are not its roles, or if it is declared so and has arcs within a type.
    codes = np.zeros(len(mask), int) if network.relation is None else network.relation.codes
    return mask | np.isin(codes, np.unique(codes[mask & ((first != second) | is_declared)]))
