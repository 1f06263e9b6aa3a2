"""Reader for GML. Unlike networkx, it accepts the duplicate edges and labels of published files."""

import html
import re
from dataclasses import replace

from graphnmf.errors import InputError
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.raw_graph import Attributes, RawGraph, build_raw_graph, declare_direction

# Matches a key with a value or "[", a "]", a comment, or any other character.
ENTRY = re.compile(r'\s*+(?:(\w++)\s*+(?:"([^"]*+)"|(\[)|([^\s\]]++))|(\])|#.*|\S|\Z)')


def read_gml(file: InputFile) -> RawGraph:
    records: dict[str, list[Attributes]] = {"node": [], "edge": []}
    current: Attributes = {}
    graph_attributes: Attributes = {}
    stack = [current]
    for entry in ENTRY.finditer(file.text):
        name, text, opening, number, closing = entry.groups()
        if number:
            current[name] = number
        elif opening:
            stack.append(current := {})
            if name in records and len(stack) == 3:
                records[name].append(current)
            elif name == "graph" and len(stack) == 2:
                graph_attributes = current
        elif closing and len(stack) > 1:
            stack.pop()
            current = stack[-1]
        elif name:
            current[name] = html.unescape(text) or None
    if len(stack) > 1:
        raise InputError("This GML file ends before its brackets are closed.")
    hints = declare_direction(graph_attributes.get("directed", "0") != "0")
    if any("value" in node for node in records["node"]):
        hints["node_label"] = "value"
    # GML defines no weight attribute; writers use either of these names.
    graph = build_raw_graph(records["node"], records["edge"], file.context)
    return replace(graph, weight_names=("weight", "value"), hints=hints)
