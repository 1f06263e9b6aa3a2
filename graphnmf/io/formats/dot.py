"""Reader for Graphviz DOT.

pydot takes a millisecond per edge, and twice as long for each level of subgraph nesting.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

from graphnmf.errors import InputError
from graphnmf.formatting import quote_value
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.options import NONE
from graphnmf.io.raw_graph import Attributes, RawGraph, build_raw_graph, declare_direction
from graphnmf.limits import check_size

# Skips whitespace and comments, then captures a quoted, HTML or bare id, or punctuation.
TOKEN = re.compile(
    r'(?:\s++|//.*|(?s:/\*.*?(?:\*/|\Z))|#.*)*+("(?:[^"\\]++|\\[\s\S])*+"?'
    r"|<(?:[^<>]++|<[^<>]*+>)*+>|--|->|-?[\w.\x80-\U0010ffff]++|\S|\Z)"
)
PUNCTUATION = {*'{}[]=;,:+"<', "--", "->", ""}
MAX_DEPTH = 100


def read_dot(file: InputFile) -> RawGraph:
    """Read the first graph. A node's `cluster` is the cluster subgraph where it first occurs."""
    parser = _Parser(TOKEN.findall(file.text))
    while parser.pop_token() != "{":
        pass
    parser.parse_block(_Subgraph(), {"node": {}, "edge": {}}, depth=0)
    if parser.peek_token() not in ("", ";"):
        file.add_note("Read the first of the file's graphs.")
    nodes = [{**attributes, "id": name} for name, attributes in parser.nodes.items()]
    hints = declare_direction(parser.is_directed)
    for node in nodes:
        # In a label, \N expands to the node id.
        if "label" in node:
            node["label"] = re.sub(r"\\[nlr]", " ", node["label"]).replace(r"\N", node["id"])
            hints |= {"node_name": "label", "node_label": NONE}
    return replace(build_raw_graph(nodes, parser.edges, file.context), hints=hints)


@dataclass
class _Subgraph:
    """A named subgraph, which may be opened several times, keeps its defaults and its nodes."""

    defaults: dict[str, Attributes] = field(default_factory=lambda: {"node": {}, "edge": {}})
    node_ids: dict[str, None] = field(default_factory=dict)
    children: dict[str, "_Subgraph"] = field(default_factory=dict)


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens[::-1]
        self.nodes: dict[str, Attributes] = {}
        self.edges: list[Attributes] = []
        self.is_strict = tokens[0].lower() == "strict"
        self.is_directed = tokens[self.is_strict].lower() == "digraph"
        self.edges_by_key: dict[tuple[str, ...], Attributes] = {}
        self.scope = _Subgraph()

    def peek_token(self) -> str:
        return self.tokens[-1]

    def pop_token(self) -> str:
        if not self.tokens[-1]:
            raise InputError("This DOT file ends before its brackets are closed.")
        return self.tokens.pop()

    def accept_token(self, *expected: str) -> bool:
        return self.tokens[-1] in expected and bool(self.tokens.pop())

    def parse_id(self) -> str:
        token = self.pop_token()
        if token in PUNCTUATION:
            raise InputError(f"This DOT file has {quote_value(token)} where an id is expected.")
        if token[0] == '"':
            token = token[1:-1].replace('\\"', '"').replace("\\\n", "")
            while self.accept_token("+"):
                token += self.pop_token()[1:-1]
        elif token[0] == "<":
            token = " ".join(re.sub("<[^<>]*>", " ", token[1:-1]).split())
        return token

    def parse_attributes(self) -> Attributes:
        attributes = {}
        while self.accept_token("["):
            while not self.accept_token("]"):
                name = self.parse_id()
                attributes[name] = self.parse_id() if self.accept_token("=") else "true"
                self.accept_token(",", ";")
        return attributes

    def parse_block(
        self, subgraph: _Subgraph, inherited: dict[str, Attributes], depth: int
    ) -> list[str]:
        """Parse statements up to the closing brace, and return the node ids of `subgraph`."""
        if depth > MAX_DEPTH:
            raise InputError(f"This DOT file nests subgraphs more than {MAX_DEPTH} levels deep.")
        parent, self.scope = self.scope, subgraph
        defaults = {name: values | subgraph.defaults[name] for name, values in inherited.items()}
        node_ids: list[str] = []
        while not self.accept_token("}"):
            if (keyword := self.peek_token().lower()) in ("graph", "node", "edge"):
                self.pop_token()
                attributes = self.parse_attributes()
                for scope in (defaults, subgraph.defaults):
                    scope.get(keyword, {}).update(attributes)
            elif self.tokens[-2:-1] == ["="]:
                self.parse_id(), self.pop_token(), self.parse_id()
            elif not self.accept_token(";"):
                node_ids += self.parse_statement(defaults, depth)
        self.scope = parent
        subgraph.node_ids |= dict.fromkeys(node_ids)
        return list(subgraph.node_ids)

    def parse_statement(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        """Parse a node statement, or an edge chain whose endpoints may be groups of nodes."""
        groups = [self.parse_node_group(defaults, depth)]
        while self.accept_token("--", "->"):
            groups.append(self.parse_node_group(defaults, depth))
        explicit = self.parse_attributes()
        if len(groups) == 1 and explicit:
            for name in groups[0]:
                self.nodes[name].update(explicit)
        attributes = defaults["edge"] | explicit
        if attributes.get("weight") == "0":
            # Weight 0 excludes an edge from the layout, not from the graph.
            del attributes["weight"]
            explicit = explicit | {"weight": None} if "weight" in explicit else explicit
        for sources, targets in pairwise(groups):
            check_size(links=len(self.edges) + len(sources) * len(targets))
            edges = [
                {**attributes, "source": source, "target": target}
                for source, target in product(sources, targets)
            ]
            if self.is_strict or "key" in explicit:
                edges = [edge for edge in edges if self.register_edge(edge, explicit)]
            self.edges += edges
        return [name for group in groups for name in group]

    def register_edge(self, edge: Attributes, explicit: Attributes) -> bool:
        """Return whether `edge` is new. If not, give the first edge the `explicit` attributes."""
        endpoints = [edge["source"], edge["target"]]
        name = "" if self.is_strict else explicit["key"]
        key = (*(endpoints if self.is_directed else sorted(endpoints)), name)
        first = self.edges_by_key.setdefault(key, edge)
        first.update(explicit, source=first["source"], target=first["target"])
        return first is edge

    def parse_node_group(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        if self.peek_token().lower() == "subgraph":
            self.pop_token()
            title = "" if self.peek_token() == "{" else self.parse_id()
            subgraph = self.scope.children.setdefault(title, _Subgraph()) if title else _Subgraph()
            if title.startswith("cluster"):
                subgraph.defaults["node"]["cluster"] = title
            if self.accept_token("{"):
                return self.parse_block(subgraph, defaults, depth + 1)
            return list(subgraph.node_ids)
        if self.accept_token("{"):
            return self.parse_block(_Subgraph(), defaults, depth + 1)
        names: list[str] = []
        while not names or self.accept_token(","):
            names.append(self.parse_id())
            # Skip the port, which affects only the drawing.
            while self.accept_token(":"):
                self.parse_id()
            if names[-1] not in self.nodes:
                self.nodes[names[-1]] = dict(defaults["node"])
        return names
