"""Reader for Pajek networks (.net) and projects (.paj)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_list, format_location, quote_value
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.parsing.column_names import is_in, resolve_name
from graphnmf.io.raw_graph import DIRECTION_COLUMN, RawGraph, build_line_table, declare_direction
from graphnmf.limits import check_size

TOKEN = re.compile(r'"([^"]*)"|(\S+)')
NUMBER = re.compile(r"[-+.0-9]")
SECTION_HEADER = re.compile(r"(?m)^[ \t]*\*(\w+)(.*)")
# "links" and "bipartite" are Infomap extensions.
EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix", "links", "bipartite")
# Each of these objects has a separate *Vertices line.
PROJECT_OBJECTS = ("network", "partition", "vector", "permutation", "cluster", "hierarchy")
# Line number, source, target, weight and relation number.
EdgeRow = tuple[int, str, str, str | None, str | None]


@dataclass
class Section:
    """A header such as `*Vertices 12` at line number `line`, and the `text` below it."""

    keyword: str
    arguments: list[str]
    line: int
    text: str

    @property
    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(self.text.split("\n"), self.line):
            if (tokens := _tokenize_line(line)) and line.lstrip()[0] not in "%#":
                yield number, tokens

    @property
    def sizes(self) -> list[int]:
        return [int(size) for size in self.arguments[:2] if re.fullmatch("[0-9]{1,30}", size)]

    @property
    def title(self) -> str:
        return " ".join(self.arguments) or self.keyword


def is_partition(file: InputFile) -> bool:
    """Return whether `file` is a .clu file: *Vertices, then one class per line."""
    return bool(re.fullmatch(r"(?i)\s*\*vertices +\d+\s*(\n *-?\d+ *)+\s*", file.head))


def read_pajek(file: InputFile) -> RawGraph:
    """Read one network; partitions and vectors of matching length become node columns."""
    sections = _split_sections(file.text)
    vertices, *rest = _choose_network(sections, file)
    check_size(nodes=max(vertices.sizes, default=0))
    edge_sections = _select_edge_sections(rest, file)
    nodes, n_first_mode = _parse_nodes(vertices, edge_sections[0])
    keywords = {section.keyword.removesuffix("list") for section in edge_sections}
    hints = declare_direction("arcs" in keywords) if keywords <= {"arcs", "edges"} else {}
    for header, values in pairwise(sections):
        if header.keyword in ("partition", "vector"):
            cells = [tokens[0] for _, tokens in values.rows]
            if len(cells) == len(nodes):
                nodes[header.title] = cells
                if header.keyword == "partition":
                    hints.setdefault("node_label", header.title)

    rows = [
        (*edge, "undirected" if section.keyword.startswith("edges") else "directed")
        for section in edge_sections
        for edge in _parse_edges(section, len(nodes), n_first_mode)
    ]
    edges = build_line_table(rows, "source", "target", "weight", "relation", DIRECTION_COLUMN)
    # A section header declares a relation, as in: *Arcs :1 "likes".
    names = {
        _parse_relation_number(item): item.arguments[-1].lstrip(":")
        for item in edge_sections
        if item.arguments
    }
    names.pop(None, None)
    edges["relation"] = edges["relation"].replace(names)
    for column in ("source", "target"):
        edges[column] = _resolve_endpoints(edges[column], nodes)
    unused = [column for column in ("weight", "relation") if edges[column].isna().all()]
    unused += [] if "arcs" in keywords else [DIRECTION_COLUMN]
    return RawGraph(edges.drop(columns=unused), nodes, hints=hints)


def _split_sections(text: str) -> list[Section]:
    preamble, *groups = SECTION_HEADER.split(text)
    sections, line = [], preamble.count("\n") + 1
    for keyword, arguments, body in zip(groups[::3], groups[1::3], groups[2::3], strict=True):
        sections.append(Section(keyword.lower(), _tokenize_line(arguments), line, body))
        line += body.count("\n")
    return sections


def _tokenize_line(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in TOKEN.findall(line)] if '"' in line else line.split()


def _choose_network(sections: list[Section], file: InputFile) -> list[Section]:
    """Return the *Vertices section of the selected network and the sections that follow it."""
    networks: dict[str, list[Section]] = {}
    current: list[Section] = []
    for previous, section in pairwise([Section("network", [], 0, ""), *sections]):
        if section.keyword in PROJECT_OBJECTS or section.keyword == "vertices":
            current = []
        if section.keyword == "vertices" and previous.keyword not in PROJECT_OBJECTS[1:]:
            is_new = previous.keyword == "network" and previous.title not in networks
            networks[previous.title if is_new else f"network {len(networks) + 1}"] = current
        current.append(section)
    if not networks:
        raise InputError("A Pajek file needs a network, with a *Vertices line.")
    names = list(networks)
    if len(names) == 1:
        return networks[names[0]]
    name = resolve_name(file.resolve_option("sheet", names[0], names), names, "network")
    file.add_note(f"Read {quote_value(name)}, one of the project's {len(names)} networks.")
    return networks[name]


def _select_edge_sections(sections: list[Section], file: InputFile) -> list[Section]:
    edge_sections = [section for section in sections if section.keyword in EDGE_SECTIONS]
    skipped = dict.fromkeys(f"*{s.keyword}" for s in sections if s.keyword not in EDGE_SECTIONS)
    # With *States, Infomap's edges connect states instead of vertices.
    if skipped and (not edge_sections or "*states" in skipped):
        raise InputError(f"{file.display_name} has unsupported sections: {format_list(skipped)}.")
    if not edge_sections:
        raise InputError(f"{file.display_name} ends before any *Edges or *Arcs section.")
    if skipped:
        file.add_note(f"Skipped {format_list(skipped)}, which cannot be read as links.")
    return edge_sections


def _parse_nodes(vertices: Section, edge_section: Section) -> tuple[pd.DataFrame, int]:
    """Return the node table and the size of the first mode (0 for a one-mode network)."""
    rows = [tokens for _, tokens in vertices.rows]
    sizes = vertices.sizes or [len(rows)]
    index_base = int(not rows or rows[0][0] != "0")
    nodes = pd.DataFrame(index=pd.RangeIndex(index_base, sizes[0] + index_base).astype("str"))
    if names := {tokens[0]: tokens[1] for tokens in rows if len(tokens) > 1}:
        nodes["name"] = pd.Series(names, dtype="str").replace("", None)
    if edge_section.keyword == "bipartite":
        sizes += [start - index_base for start in edge_section.sizes]
    n_first_mode = sizes[1] if sizes[1:] and 0 < sizes[1] < sizes[0] else 0
    if n_first_mode:
        nodes["type"] = ["row"] * n_first_mode + ["column"] * (len(nodes) - n_first_mode)
    return nodes, n_first_mode


def _parse_relation_number(section: Section) -> str | None:
    match = re.match(r": ?(\d+)", " ".join(section.arguments))
    return match[1] if match else None


def _parse_edges(section: Section, n_nodes: int, n_first_mode: int) -> list[EdgeRow]:
    if section.keyword == "matrix":
        return list(_iter_matrix_edges(section, n_nodes, n_first_mode))
    edges: list[EdgeRow] = []
    default_relation, is_list = _parse_relation_number(section), section.keyword.endswith("list")
    for line, tokens in section.rows:
        relation = default_relation
        # A line may override the relation, as in "2: 1 3".
        if tokens[0].endswith(":") and len(tokens) > 1:
            relation = tokens.pop(0)[:-1]
        if is_list:
            # Pajek marks some members of a list with a minus sign.
            source, *targets = (token.removeprefix("-") for token in tokens)
            edges += [(line, source, target, None, relation) for target in targets]
        elif len(tokens) < 2:
            raise InputError(f"The link at line {line} has no target. The file may be truncated.")
        else:
            # The third token is either a weight or a drawing attribute.
            weight = tokens[2] if len(tokens) > 2 and NUMBER.match(tokens[2]) else None
            edges.append((line, tokens[0], tokens[1], weight, relation))
    return edges


def _iter_matrix_edges(section: Section, n_nodes: int, n_first_mode: int) -> Iterator[EdgeRow]:
    """Yield the non-zero entries of a *Matrix `section`, whose rows may span several lines."""
    cells = [(line, cell) for line, tokens in section.rows for cell in tokens]
    height, width = n_first_mode or n_nodes, n_nodes - n_first_mode
    if len(cells) != height * width:
        raise InputError(f"The *Matrix has {len(cells):,} cells, not {height:,} by {width:,}.")
    relation = _parse_relation_number(section)
    for index, (line, cell) in enumerate(cells):
        if cell.strip("0."):
            row, column = divmod(index, width)
            yield line, str(row + 1), str(n_first_mode + column + 1), cell, relation


def _resolve_endpoints(endpoints: pd.Series, nodes: pd.DataFrame) -> pd.Series:
    """Map `endpoints`, which are vertex numbers or names, to the ids of `nodes`."""
    if is_in(pd.Index(endpoints.unique()), nodes.index).all():
        return endpoints
    names = nodes["name"].dropna().drop_duplicates() if "name" in nodes else pd.Series()
    by_name = endpoints.map(dict(zip(names, names.index, strict=True))).astype("str")
    ids = endpoints.where(is_in(endpoints, nodes.index), by_name)
    if (unknown := np.asarray(ids.isna())).any():
        raise InputError(
            f"The endpoint {quote_value(endpoints[unknown].iloc[0])} at "
            f"{format_location(endpoints, unknown)} is none of the {len(nodes):,} vertices."
        )
    return ids
