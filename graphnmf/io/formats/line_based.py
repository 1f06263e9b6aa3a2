"""Line-oriented formats: SIF, networkx edge lists, KONECT, MovieLens and adjacency lists."""

import re
from dataclasses import replace

import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import quote_value
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.raw_graph import RawGraph, build_line_table, build_raw_graph
from graphnmf.network.read_context import Hints

SEPARATOR = re.compile("[,;\t]")
ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\()?'?([^,')}]*)")


def read_sif(file: InputFile) -> RawGraph:
    """Read Cytoscape SIF: each line has a source, a relation and targets, or a single node."""
    text = file.text
    separator = "\t" if "\t" in text else None
    edges, nodes = [], []
    for line_number, line in enumerate(text.split("\n"), 1):
        cells = line.split(separator)
        cells = list(filter(None, map(str.strip, cells))) if separator else cells
        if len(cells) > 1:
            relation = cells.pop(1)
            for target in cells[1:] or [""]:
                edges.append((line_number, cells[0], target, relation))
        nodes += cells
    # Two evidence types for one interaction must not double its weight.
    hints = {"split_relations": False}
    table = build_line_table(edges, "source", "target", "relation")
    ids = pd.Index(list(dict.fromkeys(nodes)), dtype="str")
    return RawGraph(table, pd.DataFrame(index=ids), hints=hints)


def read_networkx_edges(file: InputFile) -> RawGraph:
    """Read a networkx edge list: each line has two endpoints and a dict of attributes."""
    edges = []
    for line in file.text.split("\n"):
        endpoints, _, attributes = line.partition("{")
        cells = endpoints.split()
        if SEPARATOR.search(endpoints):
            cells = [cell.strip() for cell in SEPARATOR.split(endpoints)]
        if cells and not line.startswith("#"):
            if any(cells[2:]):
                raise InputError(
                    f"The source and target in {quote_value(endpoints)} are ambiguous. "
                    "Write the file with a tab as its delimiter."
                )
            edge = dict(ATTRIBUTE.findall(attributes))
            edge["source"], edge["target"] = cells[0], cells[1] if len(cells) > 1 else None
            edges.append(edge)
    return build_raw_graph([], edges, file.context)


def as_delimited(file: InputFile) -> tuple[InputFile, Hints]:
    """Return a KONECT, MovieLens or "a: b, c" `file` with a uniform separator, and its hints."""
    if konect := re.match(r"%\s*(bip|a?sym)\b", file.head):
        hints = {"two_mode": konect[1] == "bip", "directed": konect[1] == "asym"}
        return replace(file, data=file.data.replace(b"\t", b" ")), hints
    if re.match(r"\d+::[^\t\n]+::", file.head):
        # MovieLens user ids and movie ids both start at 1.
        return replace(file, data=file.data.replace(b"::", b"\t")), {"two_mode": True}
    # The last line may be truncated.
    lines = file.head[:10_000].strip().split("\n")[:50]
    may_rewrite = not file.is_node_table and file.context.options.get("separator") != ":"
    if may_rewrite and (separator := _detect_adjacency_separator(lines[:-1])):
        return replace(file, data=file.data.replace(b":", separator.encode())), {"form": "partners"}
    return file, {}


def _detect_adjacency_separator(lines: list[str]) -> str | None:
    """Return the separator of `lines` such as "a: b, c", or None if they are no adjacency lists.

    Adjacency lists differ in length or refer to the source nodes of other lines.
    """
    if not lines or not all(re.fullmatch(r"[^:,;\t]+:[^:;\t]*", line) for line in lines):
        return None
    sources, lists = zip(*(line.split(":") for line in lines), strict=True)
    has_spaces = any(" " in source.strip() for source in sources)
    separator = "," if has_spaces or "," in "".join(lists) else " "
    neighbours = [set(map(str.strip, cells.split(separator))) - {""} for cells in lists]
    nodes = set(map(str.strip, sources))
    # Without a following space, the colon may be inside an id or time with a repeating prefix.
    is_delimiter = len(nodes) == len(lines) or all(cells[:1] in " " for cells in lists)
    are_lists = len(set(map(len, neighbours))) > 1 or any(nodes & targets for targets in neighbours)
    return separator if is_delimiter and are_lists else None
