"""Reader for node-link JSON from networkx, D3, graphology, Cytoscape, VOSviewer and Kumu."""

import json
import re
from dataclasses import replace
from typing import Any

from graphnmf.errors import InputError
from graphnmf.formatting import format_count
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.parsing.column_names import find_column, find_named_endpoints
from graphnmf.io.raw_graph import (
    Attributes,
    RawGraph,
    build_raw_graph,
    declare_direction,
    wrap_parse_errors,
)
from graphnmf.network.assembly import ENDPOINTS
from graphnmf.network.report import DataChange

# A Markdown code fence or a comment before pasted JSON.
PREAMBLE = re.compile(r"\A(```\w*|//.*)")
WRAPPER_KEYS = ["graph", "network", "elements", "data"]
NODE_KEYS = ["nodes", "items", "elements", "vertices"]
EDGE_KEYS = ["links", "edges", "connections"]
ATTRIBUTE_KEYS = ("data", "attributes", "metadata")
# D3 calls the weight a value, and VOSviewer a strength.
WEIGHT_NAMES = ("weight", "value", "strength")


def read_node_link(file: InputFile) -> RawGraph:
    text = PREAMBLE.sub("", file.text.strip(), count=1).removesuffix("```")
    with wrap_parse_errors("JSON"):
        graph = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        is_bare = isinstance(graph, list)
        graph = _unwrap_graph(graph)
        nodes = _parse_nodes(graph.get(find_column(graph, NODE_KEYS) or "nodes", []))
        items = graph.get(find_column(graph, EDGE_KEYS) or "links")
        if not isinstance(items, list):
            raise InputError("A JSON network needs a list of “links” or “edges”.")
        edges = [_flatten_attributes(_as_edge(edge)) for edge in items]
    if hyperedges := graph.get("hyperedges"):
        file.add_note(
            DataChange(f"Skipped {format_count(len(hyperedges), 'hyperedge')} (unsupported).")
        )
    endpoints = find_named_endpoints(list(edges[0])) if edges else None
    if is_bare and not nodes and not endpoints:
        # A bare list of objects is a table, whose endpoint columns are detected later.
        table = build_raw_graph([], edges, file.context).edges
        return RawGraph(table.drop(columns=list(ENDPOINTS)).fillna(""), is_table=True)
    if endpoints and endpoints != ENDPOINTS:
        for edge in edges:
            edge["source"], edge["target"] = (edge.pop(endpoint, None) for endpoint in endpoints)
    _assign_node_ids(nodes, edges)
    hints = declare_direction(flag) if isinstance(flag := graph.get("directed"), bool) else {}
    raw_graph = build_raw_graph(nodes, edges, file.context)
    return replace(raw_graph, weight_names=WEIGHT_NAMES, hints=hints)


def _unwrap_graph(graph: Any) -> Attributes:
    """Return the object inside `graph` that contains the node and edge lists."""
    while (
        isinstance(graph, dict)
        and not find_column(graph, EDGE_KEYS)
        and (name := find_column(graph, WRAPPER_KEYS))
    ):
        graph = graph[name]
    if not isinstance(graph, list):
        return graph if isinstance(graph, dict) else {}
    # Cytoscape.js may store nodes and edges in one list.
    if all(isinstance(item, dict) and isinstance(item.get("data"), dict) for item in graph):
        return {
            "nodes": [item for item in graph if "source" not in item["data"]],
            "links": [item for item in graph if "source" in item["data"]],
        }
    return {"links": graph}


def _parse_nodes(items: Any) -> list[Attributes]:
    if isinstance(items, dict):
        items = [{"id": name, **node} for name, node in items.items()]
    return [_flatten_attributes(n if isinstance(n, dict) else {"id": n}) for n in items]


def _as_edge(edge: Any) -> Attributes:
    if isinstance(edge, list):
        return dict(zip(("source", "target", "weight"), edge, strict=False))
    return edge if isinstance(edge, dict) else {}


def _flatten_attributes(item: Attributes) -> Attributes:
    """Return the attributes of `item` as strings, including those nested in `ATTRIBUTE_KEYS`."""
    attributes: Attributes = {}
    for name, value in item.items():
        if isinstance(value, str) and value.isascii():
            attributes[name] = value
        elif name in ATTRIBUTE_KEYS and isinstance(value, dict):
            attributes = {key: _to_text(nested) for key, nested in value.items()} | attributes
        else:
            attributes[name] = _to_text(value)
    return attributes


def _to_text(value: Any) -> str | None:
    """Convert `value` to a string. An object gives its id, as D3 embeds nodes in edges."""
    value = value.get("id", value) if isinstance(value, dict) else value
    text = value if value is None or isinstance(value, str) else json.dumps(value)
    # JSON can encode a lone surrogate, which is invalid in UTF-8.
    return text and text.encode(errors="replace").decode()


def _assign_node_ids(nodes: list[Attributes], edges: list[Attributes]) -> None:
    """Assign an id to each node, and resolve `edges` that refer to nodes by index or name."""
    endpoints = {edge.get(endpoint) for edge in edges for endpoint in ENDPOINTS}
    fields = {name: None for node in nodes for name in node}
    named = [name for key in ("id", "key", "name", "label") if (name := find_column(fields, [key]))]
    names = {name: [node.get(name) for node in nodes] for name in named}
    indices = [str(i) for i in range(len(nodes))]
    id_field = named[0] if named and find_column(named[:1], ["id", "key"]) else None
    candidates: list[list[Any]] = [
        *([names[id_field]] if id_field else []),
        indices,
        *names.values(),
    ]
    references = max(candidates, key=lambda ids: len(endpoints.intersection(ids)))
    for node, index, reference in zip(nodes, indices, references, strict=True):
        node["id"] = (node.pop(id_field, None) if id_field else reference) or reference or index
    ids = {reference: node["id"] for reference, node in zip(references, nodes, strict=True)}
    if any(reference != id for reference, id in ids.items()):
        for edge in edges:
            edge.update({key: ids.get(edge[key], edge[key]) for key in ENDPOINTS if edge.get(key)})
