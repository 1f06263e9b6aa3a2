"""Reader for GraphML and GEXF, which both declare attributes and then list nodes and edges."""

import io
import re
from collections import Counter
from xml.etree.ElementTree import Element, iterparse

from graphnmf.errors import InputError
from graphnmf.formatting import format_count
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.options import NONE
from graphnmf.io.parsing.column_names import NAME_COLUMNS, find_column
from graphnmf.io.raw_graph import (
    DIRECTION_COLUMN,
    Attributes,
    RawGraph,
    build_raw_graph,
    declare_direction,
    wrap_parse_errors,
)
from graphnmf.io.writers.column_names import ID_COLUMN, NAME_PREFIX, SIGNATURE, restore_column_names
from graphnmf.network.report import DataChange

BUILTIN_ATTRIBUTES = {
    "node": {"id", "label"},
    "edge": {"source", "target", "from", "to", "weight", "kind", "label", "start", "timestamp"},
}
# The first time in GEXF's lists, such as "<[2015, 2016]; [2018, 2020]>".
FIRST_TIME = re.compile(r"[<\[(\s]*([^,;\])>]*)")
DIRECTIONS = {
    **dict.fromkeys(["true", "1", "directed"], "directed"),
    **dict.fromkeys(["false", "0", "undirected"], "undirected"),
    "mutual": "mutual",
}
HANDLED_TAGS = {*BUILTIN_ATTRIBUTES, "key", "attributes", "graph", "hyperedge"}


def read_xml_graph(file: InputFile) -> RawGraph:
    text = file.text.lstrip()
    if "<!ENTITY" in text:
        raise InputError("This file declares XML entities, which are never expanded.")
    builder = _GraphBuilder()
    with wrap_parse_errors("GraphML or GEXF"):
        for _, element in iterparse(io.StringIO(text)):
            if (tag := element.tag.rpartition("}")[2]) in HANDLED_TAGS:
                builder.handle_element(tag, element)
    nodes, edges = builder.records.values()
    if not nodes and not edges:
        raise InputError(f"{file.display_name} has no nodes or edges of GraphML or GEXF.")
    if edges and "source" not in edges[0]:  # GXL
        for edge in edges:
            edge.update(source=edge.pop("from", None), target=edge.pop("to", None))
    if count := builder.counts["hyperedge"]:
        file.add_note(DataChange(f"Skipped {format_count(count, 'hyperedge')} (unsupported)."))
    if (count := builder.counts["graph"]) > 1:
        file.add_note(f"Read the file's {count:,} nested or sibling graphs as one network.")
    if containers := builder.container_ids:
        containers -= {edge.get(name) for edge in edges for name in ("source", "target")}
        nodes = [node for node in nodes if node.get("id") not in containers]
    if containers:
        groups = format_count(len(containers), "unlinked node")
        file.add_note(f"Skipped {groups} whose only role is to contain a nested graph.")
    if count := builder.counts["dynamic weight"]:
        file.add_note(
            DataChange(f"Summed the time-varying weights of {format_count(count, 'link')}.")
        )
    is_exported = SIGNATURE in file.head[:1000]
    if is_exported:
        _restore_ids(nodes, edges)
    graph = build_raw_graph(nodes, edges, file.context)
    if is_exported and graph.nodes is not None:
        graph.nodes = table = restore_column_names(graph.nodes)
        roles = ("name", "type", "label")
        graph.hints = {f"node_{role}": role if role in table else NONE for role in roles}
    elif graph.nodes is not None and not find_column(graph.nodes, [*NAME_COLUMNS, "label"]):
        # igraph numbers its nodes, and writes their original ids as an attribute.
        graph.hints = {"node_name": "id (file)"} if "id (file)" in graph.nodes else {}
    is_directed = builder.is_directed
    if DIRECTION_COLUMN in graph.edges:
        default = "directed" if is_directed else "undirected"
        graph.edges = graph.edges.fillna({DIRECTION_COLUMN: default})
        is_directed |= graph.edges[DIRECTION_COLUMN].isin(["directed", "mutual"]).any()
    if is_directed or re.search("<gexf|undirected", file.head[:100_000]):
        graph.hints = {**graph.hints, **declare_direction(is_directed)}
    return graph


def _restore_ids(nodes: list[Attributes], edges: list[Attributes]) -> None:
    """Replace the ids that the GraphML writer changed by their originals."""
    ids = {node.get("id"): original for node in nodes if (original := node.pop(ID_COLUMN, None))}
    for records, names in ((nodes, ["id"]), (edges, ["source", "target"])) if ids else ():
        for record in records:
            for name in names:
                record[name] = ids.get(record.get(name), record.get(name))


class _GraphBuilder:
    """Collects nodes and edges from the "end" events of `iterparse`."""

    def __init__(self) -> None:
        self.records: dict[str, list[Attributes]] = {"node": [], "edge": []}
        self.attribute_names: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self.defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
        self.counts: Counter[str] = Counter()
        self.is_directed = False
        self.container_ids: set[str | None] = set()

    def handle_element(self, tag: str, element: Element) -> None:
        if tag in self.records:
            periods: list[Attributes] = []
            attributes = self.defaults[tag].copy()
            if len(element):
                _add_values(attributes, element, self.attribute_names[tag], periods)
                # A nested graph is the last child of its node.
                if tag == "node" and element[-1].tag.endswith("graph") and len(element[-1]):
                    self.container_ids.add(element.get("id"))
            builtin_names = BUILTIN_ATTRIBUTES[tag]
            for name, value in element.items():
                if name in builtin_names:
                    if name in attributes and attributes[name] != value:
                        attributes[f"{name} (file)"] = attributes[name]
                    attributes[name] = value
                elif name in ("timestamps", "intervals") and tag == "edge":
                    attributes["start"] = FIRST_TIME.findall(value)[0].strip() or None
                elif name in ("directed", "type") and tag == "edge" and value in DIRECTIONS:
                    attributes[DIRECTION_COLUMN] = DIRECTIONS[value]
            if periods and tag == "edge":
                # One edge per period sums the weights and preserves their start times.
                self.counts["dynamic weight"] += len(periods) > 1
                self.records[tag] += [attributes | period for period in periods]
            else:
                self.records[tag].append(attributes)
            element.clear()
        elif tag in ("key", "attributes"):
            domain = element.get("for") or element.get("class") or "all"
            for scope in self.records if domain == "all" else self.records.keys() & {domain}:
                for declared in [element] if tag == "key" else element:
                    _declare_attribute(declared, self.attribute_names[scope], self.defaults[scope])
        else:
            self.counts[tag] += 1
            names = ("edgedefault", "defaultedgetype", "directed", "edgemode")
            self.is_directed |= any(
                DIRECTIONS.get(element.get(name, "0"), "undirected") != "undirected"
                for name in names
            )


def _declare_attribute(attribute: Element, titles: dict[str, str], defaults: Attributes) -> None:
    name = attribute.get("id", "")
    title = attribute.get("attr.name") or attribute.get("title") or name
    title = attribute.findtext("{*}desc", "").partition(NAME_PREFIX)[2] or title
    # yEd stores a node's label inside its graphics element.
    title = "label" if attribute.get("yfiles.type") == "nodegraphics" else title
    titles[name] = "weight" if title.lower() == "weight" or name == "weight" else title
    if default := attribute.findtext("{*}default"):
        defaults[titles[name]] = default.strip()


def _add_values(
    values: Attributes, element: Element, titles: dict[str, str], periods: list[Attributes]
) -> None:
    """Add the attributes of `element` to `values`, and its dynamic weights to `periods`."""
    for child in element:
        if name := child.get("key"):
            text = child.findtext(".//{*}NodeLabel") if len(child) else child.text
            values[titles.get(name, name)] = (text or "").strip() or None
        elif name := child.get("name"):  # XGMML and GXL
            values[name] = child.get("value") or child.findtext("*") or None
        elif child.tag.endswith("spells") and len(child):
            values["start"] = _get_start_time(child[0])
        elif child.tag.endswith("attvalues"):
            for value in child:
                name = value.get("for") or value.get("id", "")
                title = titles.get(name, name)
                values[title] = value.get("value") or None
                if title == "weight" and len(value.attrib) > 2:
                    periods.append({"weight": values[title], "start": _get_start_time(value)})


def _get_start_time(period: Element) -> str | None:
    return period.get("start") or period.get("startopen") or period.get("timestamp")
