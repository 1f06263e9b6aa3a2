"""Layout of an alluvial diagram of partitions (Rosvall and Bergstrom, 2010), with small maps."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graphnmf.communities.analysis.sequence import ABSENT, PartitionSequence
from graphnmf.communities.analysis.transitions import assign_tracks, count_members
from graphnmf.evaluation.partition_matching import (
    compute_assigned_ari,
    count_overlaps,
    match_groups,
)
from graphnmf.formatting import format_count
from graphnmf.layout.network import iter_layout_steps
from graphnmf.plot.options import sanitize_text
from graphnmf.plot.palette import GREY, GROUP_COLOURS, STYLES
from graphnmf.plot.sequence.diagram import Block, Diagram, Ribbon, SmallMaps, Span

# Births and splits need colours beyond the map's. This also bounds the blocks of a column.
COLOURS = [*GROUP_COLOURS, "#17A2B8", "#F4978E", "#4D6B1F", "#B39DDB", "#B8860B", "#E0218A"]
MIN_ROW_COUNT, MAX_ROW_COUNT = 14, 28
# The gap between blocks, in rows.
BLOCK_GAP = 0.3
# The block of the remaining nodes is at most this high, relative to the coloured blocks together.
MAX_REMAINDER_RATIO = 0.25
# A ribbon is drawn if it has this fraction of the nodes of either of its blocks.
MIN_RIBBON_FRACTION = 0.02
MAX_MAP_NODES = 4_000
N_LISTED_MEMBERS = 6


@dataclass
class _Column:
    """The coloured `communities` of a step, and then one block for all its remaining nodes.

    `groups` is each node's block, or −1 if it is absent. `order` lists the blocks from the top.
    """

    communities: list[int]
    groups: np.ndarray
    sizes: np.ndarray
    order: np.ndarray

    @property
    def drawn_sizes(self) -> np.ndarray:
        coloured = self.sizes[:-1]
        return np.append(
            coloured, min(self.sizes[-1], MAX_REMAINDER_RATIO * coloured.sum() or np.inf)
        )


def iter_alluvial_steps(
    sequence: PartitionSequence,
    positions: np.ndarray | None = None,
    styles: np.ndarray | None = None,
) -> Generator[None, None, Diagram]:
    """Lay out `sequence` in cancellable steps.

    `positions` is the layout of its network, if known. `styles` are the node styles of a map,
    whose colours the communities of the current step inherit.
    """
    if positions is None:
        positions = yield from iter_layout_steps(sequence.network)
    tracks = assign_tracks(list(sequence.labels))
    yield
    colours = _assign_colours(sequence, tracks, styles)
    columns = [
        _build_column(labels, np.flatnonzero(np.isin(step_tracks, list(colours))).tolist())
        for labels, step_tracks in zip(sequence.labels, tracks, strict=True)
    ]
    overlaps = [_count_block_overlaps(*pair) for pair in pairwise(columns)]
    _reduce_crossings(columns, overlaps)
    yield
    max_block_count = max(np.count_nonzero(column.sizes) for column in columns)
    row_count = int(np.clip(2.5 * max_block_count, MIN_ROW_COUNT, MAX_ROW_COUNT))
    scale = min(_fit_scale(column.drawn_sizes[column.order], row_count) for column in columns)
    blocks, indices = list[Block](), []
    for step, column in enumerate(columns):
        indices.append(np.full(len(column.sizes) + 1, -1))
        indices[-1][column.order] = len(blocks) + np.arange(len(column.order))
        spans = _stack_blocks(scale * column.drawn_sizes[column.order], row_count)
        blocks += _build_blocks(sequence, step, column, spans, tracks, colours)
        yield
    ribbons = [
        ribbon
        for step, counts in enumerate(overlaps)
        for ribbon in _build_ribbons(
            blocks, columns[step : step + 2], indices[step : step + 2], counts
        )
    ]
    node_blocks = np.array([index[c.groups] for index, c in zip(indices, columns, strict=True)])
    caption = "A block's height is its number of nodes, and a ribbon is the nodes that two share."
    if any(column.drawn_sizes[-1] < column.sizes[-1] for column in columns):
        caption += " Grey blocks are not to scale."
    if any("?" in event for event in sequence.events.values()):
        caption += " An event with “?” is not significant."
    return Diagram(
        sequence.titles,
        sequence.subtitles,
        blocks,
        ribbons,
        [_format_agreement(*pair) for pair in pairwise(sequence.labels)],
        row_count,
        f"{caption} ARI is the adjusted Rand index: 1 for equal partitions, 0 for unrelated ones.",
        sequence.current,
        _build_maps(positions, node_blocks, sequence.network.id_order),
    )


def _assign_colours(
    sequence: PartitionSequence, tracks: list[np.ndarray], styles: np.ndarray | None
) -> dict[int, str]:
    """Colour the tracks in order of their largest fraction of a step's nodes, while colours last.

    Two tracks share a colour only if a step without either separates them.
    """
    fractions, steps = defaultdict[int, float](float), defaultdict[int, set[int]](set)
    for step, sizes in enumerate(map(count_members, sequence.labels)):
        for track, fraction in zip(tracks[step].tolist(), sizes / (sizes.sum() or 1), strict=True):
            fractions[track] = max(fractions[track], fraction)
            steps[track].add(step)
    inherited = {}
    if styles is not None:
        step = len(tracks) - 1 if sequence.current is None else sequence.current
        matches = match_groups(sequence.labels[step], np.where(styles > 0, styles, -1))
        inherited = {int(tracks[step][c]): STYLES.colour[style] for c, style in matches.items()}
    colours, occupied = dict[int, str](), {colour: set[int]() for colour in COLOURS}
    for track in sorted(fractions, key=lambda track: (track not in inherited, -fractions[track])):
        if free := [colour for colour in COLOURS if occupied[colour].isdisjoint(steps[track])]:
            preferred = inherited.get(track)
            colours[track] = min(free, key=lambda c: (c != preferred, len(occupied[c])))
            occupied[colours[track]] |= {
                step + shift for step in steps[track] for shift in (-1, 0, 1)
            }
    return colours


def _build_column(labels: np.ndarray, communities: list[int]) -> _Column:
    lookup = np.full(max(labels.max(), 0) + 3, len(communities))
    lookup[communities], lookup[ABSENT] = np.arange(len(communities)), -1
    groups = lookup[labels]
    sizes = np.bincount(groups[groups >= 0], minlength=len(communities) + 1)
    order = np.append(np.argsort(-sizes[:-1], kind="stable"), len(communities))
    return _Column(communities, groups, sizes, order[sizes[order] > 0])


def _count_block_overlaps(first: _Column, second: _Column) -> np.ndarray:
    rows, columns, values = count_overlaps(first.groups, second.groups)
    counts = np.zeros((len(first.sizes), len(second.sizes)), dtype=int)
    counts[rows, columns] = values
    return counts


def _reduce_crossings(columns: list[_Column], overlaps: list[np.ndarray]) -> None:
    """Sort each column by the barycentres of its ribbons: forwards, backwards and forwards."""
    forwards = [(*pair, counts) for pair, counts in zip(pairwise(columns), overlaps, strict=True)]
    backwards = [(second, first, counts.T) for first, second, counts in reversed(forwards)]
    for fixed, column, counts in forwards + backwards + forwards:
        # Squared counts keep a block beside its main source. An unconnected block sorts last.
        weights = counts[fixed.order][:, column.order].astype(float) ** 2
        centres = (np.arange(len(weights)) @ weights + 1e-9 * len(weights)) / (
            weights.sum(axis=0) + 1e-9
        )
        is_remainder = column.order == len(column.communities)
        column.order = column.order[np.lexsort((centres, is_remainder))]


def _fit_scale(sizes: np.ndarray, row_count: int) -> float:
    """Return the most rows per node at which blocks of `sizes`, of at least a row each, fit."""
    descending = np.sort(sizes)[::-1]
    n_large = np.arange(1, len(sizes) + 1)
    return float(
        ((row_count - BLOCK_GAP * n_large - (len(sizes) - n_large)) / descending.cumsum()).min()
    )


def _stack_blocks(heights: np.ndarray, row_count: int) -> list[Span]:
    """Centre each block in a slot of at least one row, so that its label has room."""
    slots = np.maximum(heights + BLOCK_GAP, 1)
    centres = slots.cumsum() - slots / 2 + (row_count - slots.sum()) / 2
    tops, bottoms = (((centres + sign * heights / 2) / row_count).round(5) for sign in (-1, 1))
    return list(zip(tops.tolist(), bottoms.tolist(), strict=True))


def _build_blocks(
    sequence: PartitionSequence,
    step: int,
    column: _Column,
    spans: list[Span],
    tracks: list[np.ndarray],
    colours: dict[int, str],
) -> Iterator[Block]:
    network, labels = sequence.network, sequence.labels[step]
    is_outer = step in (0, len(tracks) - 1)
    for group, span in zip(column.order.tolist(), spans, strict=True):
        size, (members,) = column.sizes[group], np.nonzero(column.groups == group)
        if group == len(column.communities):
            count = np.count_nonzero(count_members(labels[members]))
            name = (
                f"{count:,} other communit{'y' if count == 1 else 'ies'}" if count else "unassigned"
            )
            tooltip = f"{name}\n{format_count(size, 'node')}"
            yield Block(step, -1, span, GREY, name if is_outer else "", f"({size:,})", tooltip)
            continue
        community = column.communities[group]
        track, name = int(tracks[step][community]), sanitize_text(sequence.names[step][community])
        event = sequence.events.get((step, community), "")
        value = f"({size:,}) {event}".strip()
        hubs = members[np.argsort(-network.degrees[members], kind="stable")[:N_LISTED_MEMBERS]]
        listed = "; ".join(sanitize_text(name, 40) for name in network.names[hubs])
        tooltip = f"{name}\n{format_count(size, 'node')}, including {listed}\n{event}".strip()
        # Inside the diagram, a name would cover ribbons, so it is given only where it is new.
        is_named = is_outer or bool(event) or track not in tracks[step - 1]
        yield Block(step, track, span, colours[track], name if is_named else "", value, tooltip)


def _build_ribbons(
    blocks: list[Block], columns: list[_Column], indices: list[np.ndarray], counts: np.ndarray
) -> Iterator[Ribbon]:
    """Join two consecutive `columns`. `indices` maps the groups of each to rows of `blocks`."""
    offsets = Counter[int]()

    def allocate_span(index: int, size: int, count: int) -> Span:
        top, bottom = blocks[index].span
        start, offsets[index] = offsets[index], offsets[index] + count
        first, second = (round(top + (bottom - top) * n / size, 5) for n in (start, start + count))
        return first, second

    for row in columns[0].order:
        for column in columns[1].order:
            source, target = int(indices[0][row]), int(indices[1][column])
            count, sizes = (
                int(counts[row, column]),
                (int(columns[0].sizes[row]), int(columns[1].sizes[column])),
            )
            spans = allocate_span(source, sizes[0], count), allocate_span(target, sizes[1], count)
            if count >= MIN_RIBBON_FRACTION * min(sizes):
                names = (blocks[index].tooltip.partition("\n")[0] for index in (source, target))
                tooltip = f"{' → '.join(names)}\n{format_count(count, 'node')}"
                yield Ribbon(source, target, *spans, blocks[source].colour, tooltip)


def _format_agreement(before: np.ndarray, after: np.ndarray) -> str:
    agreement = compute_assigned_ari(before, after)
    return "" if np.isnan(agreement) else f"ARI {agreement:.2f}"


def _build_maps(positions: np.ndarray, node_blocks: np.ndarray, id_order: np.ndarray) -> SmallMaps:
    nodes = np.random.default_rng(0).permutation(id_order)[:MAX_MAP_NODES]
    points = positions[nodes] - positions[nodes].min(axis=0)
    extent = points.max(axis=0).clip(min=1e-9)
    aspect = float(np.clip(extent[0] / extent[1], 1, 1.6))
    return SmallMaps(points / extent, node_blocks[:, nodes], aspect)
