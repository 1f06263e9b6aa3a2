"""Projection of a heterogeneous network along a meta-path, such as author-paper-author."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy import sparse

from graphnmf.errors import InputError
from graphnmf.fitting.parallel import map_blocks
from graphnmf.formatting import format_count, format_list
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.network import Network
from graphnmf.network.report import DataChange, Report
from graphnmf.preprocessing.bibliometric_views import (
    View,
    find_view,
    list_views,
    shorten_references,
)
from graphnmf.preprocessing.filters import MinDegreeFilter, ProjectionStep
from graphnmf.preprocessing.normalization import normalize_by_association
from graphnmf.preprocessing.projected_events import (
    build_instance_events,
    compute_fractional_weights,
)
from graphnmf.preprocessing.projection_options import (
    ASSOCIATION,
    NO_NORMALIZATION,
    ProjectionOptions,
    choose_min_occurrences,
)
from graphnmf.preprocessing.thesaurus import load_deferred_types
from graphnmf.schema.matrix_chain import MatrixChain
from graphnmf.schema.metapath import MetaPath, default_types, iter_paths_between
from graphnmf.schema.notation import MetaPathLike, build_word_notation, parse_path
from graphnmf.schema.schema import Schema

MAX_LINKS = 10_000_000
MAX_SUGGESTIONS = 20
_SAMPLED_ROWS = 256


def project(
    network: NetworkLike,
    path: MetaPathLike,
    fractional: bool = False,
    min_occurrences: int | None = None,
    normalization: str | None = None,
) -> Network:
    """Project a heterogeneous network onto the endpoints of a meta-path.

    The weight of a link is the sum, over the path instances between its endpoints, of the
    product of their link weights. In an unweighted network this is the number of instances.

    Parameters
    ----------
    network : Network or network-like
        A network whose nodes have types.
    path : str or sequence of str or MetaPath
        A meta-path such as "author-paper-author" or "APA", or the name of one of the `VIEWS` of
        a bibliography, such as "co-citation".
    fractional : bool, default=False
        Use fractional counting: a paper with n authors adds 1/(n − 1) to each of their links.
        Requires a symmetric path of two hops.
    min_occurrences : int, optional
        Remove the nodes of the path's first type that have fewer neighbours of its second, such as
        keywords in fewer papers. For keyword co-occurrence and co-citation of 200 nodes or more,
        the default is the smallest value from 2 that leaves at most 1,000. Otherwise it is 1.
    normalization : {"association strength", "none"}, optional
        Association strength is 2m·wᵢⱼ / (sᵢ·sⱼ), for node strengths s that sum to 2m. It is the
        default for those two views if `min_occurrences` exceeds 1.

    Returns
    -------
    Network
        A one-mode network, or a two-mode network if the path joins two different types. It is
        directed if the path is, as "author-paper-[cites>]-paper-author" is.
        `report.options` has the resolved `min_occurrences` and `normalization`.

    Raises
    ------
    InputError
        If `path` is invalid, or the projection has no links or more than 10 million.

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.project(gn.load_sample("southern-women"), "woman-event-woman")
    Network(18 nodes, 139 edges)
    """
    options = ProjectionOptions(fractional, min_occurrences, normalization)
    options.check_params()
    network, view = as_network(network), find_view(path)
    loaded = _load_path_types(network, view, path)
    threshold, schema, path = _remove_rare_nodes(loaded, view, view.path if view else path, options)
    projected = _project_path(schema, path, fractional)
    notes = [*loaded.report.notes[len(network.report.notes) :], *projected.report]
    if n_removed := loaded.n_nodes - schema.network.n_nodes:
        total = format_count(len(schema.members[path.source]) + n_removed, f"{path.source} node")
        minimum = format_count(threshold, path.types[1])
        notes.append(DataChange(f"Removed {n_removed:,} of {total}, with fewer than {minimum}."))
    if view:
        # The view's description replaces that of the meta-path.
        notes.remove(projected.report.notes[0])
        weights = f"A link's weight sums the {view.intermediate_type}s that its endpoints share."
        notes.append(DataChange(f"{view.name.capitalize()}: {view.description.lower()} {weights}"))
        nodes = _add_publication_counts(projected.nodes, schema, path)
        nodes = shorten_references(nodes) if path.source == "reference" else nodes
        projected = replace(projected, nodes=nodes)
    # Among nodes that occur once, association strength would amplify single co-occurrences.
    is_cut = view and view.is_vocabulary and threshold > 1
    normalization = normalization or (ASSOCIATION if is_cut else NO_NORMALIZATION)
    if normalization == ASSOCIATION:
        projected = normalize_by_association(projected)
        notes.append(
            DataChange("Normalized the weights by association strength: observed over expected.")
        )
    resolved = {"min_occurrences": threshold, "normalization": normalization}
    return replace(projected, report=Report(notes, resolved))


def _load_path_types(network: Network, view: View | None, path: MetaPathLike) -> Network:
    """Return `network` with the deferred node types that `view` or `path` needs."""
    if view is None:
        bibliography = network.provenance.bibliography
        deferred = bibliography.deferred_types if bibliography else ()
        return load_deferred_types(network, [n for n in deferred if n in str(path).lower()])
    loaded = load_deferred_types(network, view.path)
    if view.name not in (available := list_views(network)):
        missing = next(node_type for node_type in view.path if node_type not in loaded.types)
        hint = f" It supports {format_list(available, 6)}." if available else ""
        raise InputError(f"For {view.name}, this network lacks the type {missing}.{hint}")
    return loaded


def _remove_rare_nodes(
    network: Network, view: View | None, path: MetaPathLike, options: ProjectionOptions
) -> tuple[int, Schema, MetaPath]:
    """Return the minimum occurrences, and the schema and path of the nodes that reach it.

    A view's threshold is raised until its projection fits `MAX_LINKS`.
    """
    schema = Schema(network)
    parsed = parse_path(schema, path)
    step = MinDegreeFilter(network, 1, parsed.source, parsed.types[1])
    occurrences = step.compute_degrees()[network.nodes["type"].isin([parsed.source]).to_numpy()]
    is_vocabulary = view and view.is_vocabulary
    threshold = options.min_occurrences or (
        choose_min_occurrences(occurrences) if is_vocabulary else 1
    )
    while True:
        if threshold > 1:
            if occurrences.max() < threshold:
                raise InputError(
                    f"No {parsed.source} has {format_count(threshold, parsed.types[1])}. Set "
                    f"min_occurrences to {occurrences.max()} or less.",
                    parameters=["min_occurrences"],
                )
            schema = Schema(replace(step, min_degree=threshold).apply_filter())
            parsed = parse_path(schema, path)
        chain = _build_count_chain(schema, parsed)
        if not view or _estimate_link_count(chain, parsed) <= MAX_LINKS:
            return threshold, schema, parsed
        threshold = max(2, threshold * 3 // 2)


def _add_publication_counts(nodes: pd.DataFrame, schema: Schema, path: MetaPath) -> pd.DataFrame:
    """Add the columns `papers` and `citations` (their total) to `nodes`, unless present.

    A reference's `citations` is its own count: the papers of the collection that cite it.
    """
    if path.types[1] != "paper":
        return nodes
    papers = schema.network.nodes.iloc[schema.members["paper"]]
    incidence = schema.get_matrix(path.hops[0])
    counts = {"papers": np.diff(incidence.indptr)}
    if path.source == "reference":
        counts["citations"] = counts["papers"]
    elif "citations" in papers and pd.api.types.is_numeric_dtype(papers["citations"]):
        counts["citations"] = (incidence > 0) @ papers["citations"].fillna(0).to_numpy(float)
    return nodes.assign(**{name: values for name, values in counts.items() if name not in nodes})


def _project_path(schema: Schema, path: MetaPathLike, fractional: bool) -> Network:
    path = parse_path(schema, path)
    name, chain = build_word_notation(schema).format_path(path), _build_count_chain(schema, path)
    if fractional:
        if len(path) != 2 or not path.is_round_trip:
            raise InputError(f"Fractional counting needs a path like author-paper-author: {name}.")
        second = compute_fractional_weights(schema, path)
        chain = MatrixChain([schema.get_matrix(path.hops[0]), second])
    if (expected := _estimate_link_count(chain, path)) > MAX_LINKS:
        raise InputError(
            f"The projection along {name} would have about {expected:,.0f} links, and the limit "
            f"is {MAX_LINKS:,}. Choose a shorter path, or one that avoids large hubs."
        )
    blocks = map_blocks(
        lambda start, stop: chain.compute_sparse_rows(slice(start, stop)),
        chain.shape[0],
        chain.rows_per_block,
    )
    counts = sparse.vstack(blocks, format="csr")
    members = schema.members[path.source]
    nodes = schema.network.nodes
    if path.source == path.target:
        symmetric = counts if path == path.reversed else counts + counts.T
        pairs, nodes = sparse.triu(symmetric, k=1, format="csr"), nodes.drop(columns="type")
    else:
        members = np.concatenate([members, schema.members[path.target]])
        pairs = sparse.hstack([sparse.csr_array((chain.shape[0],) * 2), counts], format="csr")
    if pairs.nnz == 0:
        raise InputError(f"No instance of {name} joins two different nodes.")
    links = pairs.sorted_indices().tocoo()
    report = Report(
        [DataChange(f"Projected along {name}: a link's weight sums its path instances.")]
    )
    source, target = (endpoint.astype(np.int32) for endpoint in links.coords)
    if fractional:
        report.add(
            DataChange(f"Counted fractionally: a {path.types[1]} joining n nodes adds 1/(n − 1).")
        )
    # Drop the columns that only other node types use, such as a paper's year.
    nodes = nodes.iloc[members].dropna(axis=1, how="all")
    projected = Network(nodes, source, target, links.data, None, report)
    if path.source == path.target and path.is_directed:
        arc_weight = np.column_stack([counts[source, target], counts[target, source]])
        projected = replace(projected, arc_weight=arc_weight)
    events = build_instance_events(schema, path, projected, fractional) if len(path) == 2 else None
    projected = replace(projected, events=events, origin=schema.network)
    if events is None or schema.network.last_filter is None:
        return projected
    intermediate_ids = schema.network.nodes.index[schema.members[path.types[1]]]
    return replace(projected, last_filter=ProjectionStep(schema.network, intermediate_ids))


def projections(network: NetworkLike) -> list[str]:
    """Suggest short symmetric meta-paths for `project`.

    Each node type contributes its paths of two hops, or those of four hops if no two of its
    nodes share a neighbour. Paths whose projection would be empty or too large are omitted.

    Parameters
    ----------
    network : Network or network-like
        The network to project.

    Returns
    -------
    list of str
        Up to 20 meta-paths, those of the default node type first. Empty for an untyped network.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.metapaths import projections
    >>> projections(gn.load_sample("southern-women"))
    ['woman-event-woman', 'event-woman-event']
    """
    try:
        schema = Schema(network)
        first, _ = default_types(schema)
    except InputError:
        return []
    paths: list[MetaPath] = []
    for name in sorted(schema.members, key=lambda name: name != first):
        if len(paths) < MAX_SUGGESTIONS:
            paths += _find_round_trips(schema, name, 2) or _find_round_trips(schema, name, 4)
    return [build_word_notation(schema).format_path(path) for path in paths[:MAX_SUGGESTIONS]]


def _find_round_trips(schema: Schema, name: str, length: int) -> list[MetaPath]:
    """Return the round trips from type `name` that yield 1 to `MAX_LINKS` links, sparsest first."""
    halves = (
        half
        for endpoint in schema.members
        for half in iter_paths_between(schema, name, endpoint, [length // 2])
    )
    paths = (MetaPath(half.hops + half.reversed.hops) for half in islice(halves, MAX_SUGGESTIONS))
    sizes = {path: _estimate_link_count(_build_count_chain(schema, path), path) for path in paths}
    return sorted((p for p in sizes if 0 < sizes[p] <= MAX_LINKS), key=sizes.__getitem__)


def _build_count_chain(schema: Schema, path: MetaPath) -> MatrixChain:
    return MatrixChain(map(schema.get_matrix, path.hops))


def _estimate_link_count(chain: MatrixChain, path: MetaPath) -> float:
    """Estimate the number of links of the projection from evenly spaced rows."""
    rows = np.arange(0, chain.shape[0], chain.shape[0] // _SAMPLED_ROWS + 1)
    links = 0.0
    for block in np.array_split(rows, len(rows) // chain.rows_per_block + 1):
        product = chain.compute_sparse_rows(block).tocoo()
        same_type = path.source == path.target
        links += np.sum(block[product.row] != product.col) / 2 if same_type else product.nnz
    return links * chain.shape[0] / len(rows)
