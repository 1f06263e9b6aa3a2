"""Layout of a bump chart: how the top items of a ranking move from step to step."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise

from graphnmf.errors import InputError
from graphnmf.plot.options import sanitize_text
from graphnmf.plot.palette import BLUE, GREY, ORANGE
from graphnmf.plot.sequence.diagram import Block, Diagram, Ribbon, Span

DEFAULT_TOP_COUNT, MAX_RANK = 20, 1_000
# The heights of a block and of a ribbon, as fractions of a row.
_BLOCK_HEIGHT, _RIBBON_HEIGHT = 0.6, 0.26

# A name, and the number of earlier items of its ranking that have the same name.
Item = tuple[str, int]


def layout_ranks(
    titles: Sequence[str],
    rankings: Iterable[Iterable[object]],
    top_count: int = DEFAULT_TOP_COUNT,
    current: int | None = None,
) -> Diagram:
    """Lay out the first `top_count` items of each ranking, above one row for all lower ranks."""
    ranks = list(map(_index_ranks, rankings))
    tops = [list(islice(ranking, top_count)) for ranking in ranks]
    if not (top_count := max(map(len, tops), default=0)):
        raise InputError("The rankings are empty, so there is nothing to draw.")
    tracks = {item: track for track, item in enumerate(dict.fromkeys(chain(*tops)))}
    persistent = set(tops[0]).intersection(*tops)
    has_lower_row = len(persistent) < len(tracks)
    row_count = top_count + 2 * has_lower_row

    def get_span(row: int, height: float) -> Span:
        return (row + 0.5 - height / 2) / row_count, (row + 0.5 + height / 2) / row_count

    def describe_item(item: Item) -> str:
        steps = zip(titles, ranks, strict=True)
        lines = [
            f"{title}: {f'rank {r[item]}' if item in r else 'not listed'}" for title, r in steps
        ]
        return "\n".join([item[0], *lines])

    blocks, ribbons, indices = list[Block](), [], dict[tuple[int, Item | None], int]()
    for step, items in enumerate(tops):
        for row, item in enumerate(items):
            is_named = step in (0, len(tops) - 1) or item not in tops[step - 1]
            colour, span = BLUE if item in persistent else ORANGE, get_span(row, _BLOCK_HEIGHT)
            name, indices[step, item] = sanitize_text(item[0]) if is_named else "", len(blocks)
            blocks.append(
                Block(step, tracks[item], span, colour, name, f"#{row + 1}", describe_item(item))
            )
        if has_lower_row:
            name, indices[step, None] = f"below the top {top_count}", len(blocks)
            span = get_span(row_count - 1, _BLOCK_HEIGHT)
            blocks.append(
                Block(step, -1, span, GREY, name if step in (0, len(tops) - 1) else "", "", name)
            )
    for step, pair in enumerate(pairwise(tops)):
        for item in dict.fromkeys(pair[0] + pair[1]):
            source, target = (
                indices.get((s, item), indices.get((s, None), 0)) for s in (step, step + 1)
            )
            rows = (items.index(item) if item in items else row_count - 1 for items in pair)
            start, end = (get_span(row, _RIBBON_HEIGHT) for row in rows)
            colour = BLUE if item in persistent else ORANGE
            ribbons.append(Ribbon(source, target, start, end, colour, describe_item(item)))
    gap_labels = [f"{len(set(first) & set(second))} kept" for first, second in pairwise(tops)]
    caption = f"Blue: the {len(persistent)} in the top {top_count} at every step."
    caption += " Orange: the others." if has_lower_row else ""
    return Diagram(titles, (), blocks, ribbons, gap_labels, row_count, caption, current)


def _index_ranks(ranking: Iterable[object]) -> dict[Item, int]:
    ranks, counts = dict[Item, int](), Counter[str]()
    for rank, name in enumerate(map(str, islice(ranking, MAX_RANK)), 1):
        ranks[name, counts[name]] = rank
        counts[name] += 1
    return ranks
