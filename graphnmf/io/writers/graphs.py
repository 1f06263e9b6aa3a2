"""GraphML and GEXF writers for Gephi and Cytoscape, vectorized over columns."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphnmf.errors import InputError
from graphnmf.formatting import quote_value
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.io.writers.column_names import ID_COLUMN, NAME_PREFIX, SIGNATURE, build_node_table
from graphnmf.io.writers.tables import get_file_format, serialize_table, write_atomically
from graphnmf.network import Network
from graphnmf.network.assembly import ENDPOINTS
from graphnmf.network.conversion import append_reversed_rows, list_export_edges

CANVAS_SIZE = 1000
ESCAPES = {
    "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;",
    "\n": "&#10;", "\r": "&#13;", "\t": "&#9;",
}  # fmt: skip
INVALID_XML_CHARACTERS = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
# The characters that an XML name token (NMTOKEN) cannot contain.
NON_NAME_CHARACTERS = (
    "[^-.0-9:A-Z_a-z\xb7\xc0-\xd6\xd8-\xf6\xf8-\u037d\u037f-\u1fff\u2070-\u218f\u2c00-\u2fef"
    "\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff]+"
)
_GEXF_1_2, _GEXF_1_3 = ("1.2", "http://www.gexf.net/1.2draft"), ("1.3", "http://gexf.net/1.3")
XML_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def serialize_graph(
    network: NetworkLike,
    format: str,
    node_columns: pd.DataFrame | None = None,
    positions: np.ndarray | None = None,
    predicted: pd.DataFrame | None = None,
) -> bytes:
    """Serialize a network as GraphML or GEXF.

    Parameters
    ----------
    network : NetworkLike
        The network to serialize.
    format : {"graphml", "gexf"}
        The file format.
    node_columns : DataFrame, optional
        Additional node attributes, with one row per node, in node order.
    positions : ndarray of shape (n_nodes, 2), optional
        Layout coordinates between 0 and 1, in node order.
    predicted : DataFrame, optional
        Links to add and mark as predicted, with the columns `source`, `target`, `score` and
        optionally `weight`. A row with a `file_weight` keeps that weight. Such a row, or one
        where `known` is true, is marked as not new. In a directed network, each row is an arc,
        or an arc each way if `predicted.attrs["directed"]` is False.

    Returns
    -------
    bytes
        The XML document in UTF-8.

    Raises
    ------
    InputError
        If `format` is unsupported, or `node_columns` or `positions` has the wrong length.

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.io.serialize_graph(gn.load_sample("karate"), "graphml").count(b"<edge ")
    78
    """
    if format not in ("graphml", "gexf"):
        raise InputError(f"The network format must be graphml or gexf, got {quote_value(format)}.")
    network = as_network(network)
    for name, rows in {"node_columns": node_columns, "positions": positions}.items():
        if rows is not None and len(rows) != network.n_nodes:
            raise InputError(f"{name} needs one row per node ({network.n_nodes}), got {len(rows)}.")
    nodes = build_node_table(network, node_columns, format)
    if positions is not None:
        positions = ((np.asarray(positions, float) - 0.5) * CANVAS_SIZE).round(2)
    edges = _build_edge_table(network, predicted)
    ids = _to_xml_text(pd.Series(network.nodes.index))
    if format == "graphml":
        originals = pd.Series(network.nodes.index).astype("str")
        if not (ids := _to_name_tokens(originals)).equals(originals):
            nodes[ID_COLUMN] = originals.array
    pairs = edges[list(ENDPOINTS)].to_numpy()
    pairs = pairs if network.directed else np.sort(pairs, axis=1)
    has_parallel_edges = "relation" in edges and pd.DataFrame(pairs).duplicated().any()
    source, target = (ids.take(edges.pop(column)).array for column in ENDPOINTS)
    edge_ids = _to_xml_text(edges.index.to_series())
    node_tags = '<node id="' + ids + '"'
    edge_tags = '<edge id="' + edge_ids + '" source="' + source + '" target="' + target + '"'
    if format == "graphml" and has_parallel_edges:
        # Gephi merges parallel edges of equal type. It reads the type only from this attribute,
        # which the GraphML schema does not allow.
        edge_tags += _format_relation_attribute(edges, "label")
    render = _render_graphml if format == "graphml" else _render_gexf
    direction = "directed" if network.directed else "undirected"
    lines = render(nodes, node_tags, edges, edge_tags, positions, direction)
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', SIGNATURE, *lines, ""]).encode()


def write_network(network: NetworkLike, path: str | PathLike, **extras: Any) -> None:
    """Write a network to a graph file or an edge table, atomically.

    Parameters
    ----------
    network : NetworkLike
        The network to write.
    path : str or path-like
        The output file. Its extension selects the format: .graphml or .gexf for a graph file,
        .csv or .xlsx for an edge table. An existing file is replaced.
    **extras
        For graph files only:

        node_columns : DataFrame
            Additional node attributes, with one row per node, in node order.
        positions : ndarray of shape (n_nodes, 2)
            Layout coordinates between 0 and 1, in node order.
        predicted : DataFrame
            Links to add and mark as predicted, as `top_links` returns them.

    Raises
    ------
    InputError
        If the extension is unsupported, `node_columns` or `positions` has the wrong length,
        or the file cannot be written.

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.write_network(gn.load_sample("karate"), "karate.gexf")
    >>> gn.read_network("karate.gexf").n_edges
    78
    """
    format = get_file_format(path)
    if format in ("csv", "xlsx") and not extras:
        write_atomically(path, serialize_table(build_link_table(as_network(network)), format))
    else:
        write_atomically(path, serialize_graph(network, format, **extras))


def build_link_table(network: Network) -> pd.DataFrame:
    """Return the edge list to export. If it is directed, it has Gephi's column `type`."""
    edges = list_export_edges(network)
    return edges.assign(type="Directed") if network.directed else edges


def _build_edge_table(network: Network, predicted: pd.DataFrame | None) -> pd.DataFrame:
    edges = list_export_edges(replace(network, nodes=pd.DataFrame(index=range(network.n_nodes))))
    edges = edges.copy()
    if predicted is None:
        return edges
    if network.directed and not predicted.attrs.get("directed", True):
        predicted = append_reversed_rows(predicted, np.ones(len(predicted), dtype=bool))
    added = pd.DataFrame({name: network.positions(predicted[name]) for name in ENDPOINTS})
    weight = np.asarray(predicted.get("weight", np.ones(len(added))), float)
    # Gephi drops edges with zero weight.
    added["weight"] = np.where(weight > 0, weight, network.weight.min(initial=1))
    added = added.assign(predicted=True, predicted_score=predicted["score"].to_numpy(float))
    if "file_weight" in predicted:
        file_weight = predicted["file_weight"].to_numpy(float)
        added = added.assign(new=np.isnan(file_weight), predicted_weight=added["weight"])
        added["weight"] = np.where(added["new"], added["weight"], file_weight)
        edges["new"] = False
    elif "known" in predicted:
        edges["new"], added["new"] = False, ~predicted["known"].to_numpy(bool)
    if "relation" in edges:
        # A separate relation keeps Gephi from merging this edge with a parallel one.
        edges["relation"], added["relation"] = edges["relation"].astype("str"), "predicted"
    return pd.concat([edges.assign(predicted=False), added], ignore_index=True)


def _render_graphml(
    nodes: pd.DataFrame,
    node_tags: pd.Series,
    edges: pd.DataFrame,
    edge_tags: pd.Series,
    positions: np.ndarray | None,
    direction: str,
) -> list[str]:
    if positions is not None:
        nodes[["x", "y"]] = positions
    keys, elements = [], []
    for tag, table, tags in (("node", nodes, node_tags), ("edge", edges, edge_tags)):
        fragments = [tags + ">"]
        names = _to_name_tokens(pd.Series(table.columns, dtype="str"))
        attributes = zip(names, _describe_attributes(tag, table), strict=True)
        for name, (key, title, xml_type, values) in attributes:
            end = "/>" if name == title else f"><desc>{NAME_PREFIX}{title}</desc></key>"
            keys.append(
                f'<key id="{key}" for="{tag}" attr.name="{name}" attr.type="{xml_type}"{end}'
            )
            fragments.append(f'<data key="{key}">' + values + "</data>")
        elements += _join_fragments(fragments, f"</{tag}>")
    return [
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *keys,
        f'<graph id="network" edgedefault="{direction}">',
        *elements,
        "</graph>\n</graphml>",
    ]


def _render_gexf(
    nodes: pd.DataFrame,
    node_tags: pd.Series,
    edges: pd.DataFrame,
    edge_tags: pd.Series,
    positions: np.ndarray | None,
    direction: str,
) -> list[str]:
    node_tags += ' label="' + _to_xml_text(nodes.pop("label")) + '"'
    edge_tags += ' weight="' + _to_xml_text(edges.pop("weight")) + '"'
    edge_tags += _format_relation_attribute(edges, "kind")
    # More programs read version 1.2, but it has no `kind`.
    version, namespace = _GEXF_1_3 if "relation" in edges else _GEXF_1_2
    viz_elements: dict[str, list[pd.Series]] = {"node": [], "edge": []}
    if positions is not None:
        x, y = (_to_xml_text(pd.Series(axis)) for axis in positions.T)
        # Also write the layout as columns, unless the user has a column x or y.
        if not {"x", "y"} & set(nodes.columns.str.lower()):
            nodes[["x", "y"]] = positions
        viz_elements["node"].append('<viz:position x="' + x + '" y="' + y + '" z="0"/>')

    declarations, elements = [], []
    for tag, table, tags in (("node", nodes, node_tags), ("edge", edges, edge_tags)):
        declarations.append(f'<attributes class="{tag}">')
        fragments = [tags + (">" if table.columns.empty else "><attvalues>")]
        for key, title, xml_type, values in _describe_attributes(tag, table):
            declarations.append(f'<attribute id="{key}" title="{title}" type="{xml_type}"/>')
            fragments.append(f'<attvalue for="{key}" value="' + values + '"/>')
        declarations.append("</attributes>")
        closing = [] if table.columns.empty else ["</attvalues>"]
        rows = _join_fragments([*fragments, *closing, *viz_elements[tag]], f"</{tag}>")
        elements += [f"<{tag}s>", *rows, f"</{tag}s>"]
    return [
        f'<gexf xmlns="{namespace}" xmlns:viz="{namespace}/viz" version="{version}">',
        f'<graph mode="static" defaultedgetype="{direction}">',
        *declarations,
        *elements,
        "</graph>\n</gexf>",
    ]


def _format_relation_attribute(edges: pd.DataFrame, attribute: str) -> pd.Series | str:
    if "relation" not in edges:
        return ""
    return (f' {attribute}="' + _to_xml_text(edges["relation"]) + '"').fillna("")


def _describe_attributes(tag: str, table: pd.DataFrame) -> list[tuple[str, str, str, pd.Series]]:
    """Return each column's key, title, XML type and values. Gephi recognizes some by key."""
    reserved_keys = ("label", "x", "y") if tag == "node" else ("weight",)
    titles = _to_xml_text(pd.Series(table.columns, dtype="str"))
    attributes = []
    for index, (name, column) in enumerate(table.items()):
        key = name if name in reserved_keys else f"{tag}{index}"
        xml_type = XML_TYPES.get(column.dtype.kind, "string")
        attributes.append((key, titles[index], xml_type, _to_xml_text(column)))
    return attributes


def _join_fragments(fragments: list[Any], closing_tag: str) -> list[str]:
    """Concatenate `fragments` and `closing_tag` row by row, skipping missing values."""
    texts = [_to_arrow(text) for text in (*fragments, closing_tag, "")]
    return pc.binary_join_element_wise(*texts, null_handling="skip").to_pylist()


def _to_arrow(text: str | pd.Series) -> Any:
    return pa.scalar(text, pa.large_string()) if isinstance(text, str) else pa.array(text.array)


def _to_name_tokens(texts: pd.Series) -> pd.Series:
    """Replace what a name token cannot contain by "_", and number the duplicates that result."""
    tokens = texts.str.replace(NON_NAME_CHARACTERS, "_", regex=True).replace("", "_")
    is_changed = tokens != texts
    while is_changed.any() and (is_duplicate := tokens.duplicated(keep=False) & is_changed).any():
        tokens = tokens.mask(is_duplicate, tokens + "." + tokens.index.astype("str"))
    return tokens


def _to_xml_text(column: pd.Series) -> pd.Series:
    """Convert `column` to escaped XML text, preserving missing values."""
    if column.dtype.kind in XML_TYPES:
        return pd.Series(pa.array(column).cast(pa.large_string()), dtype="str")
    text = column.astype("str").str.replace(INVALID_XML_CHARACTERS, "\ufffd", regex=True)
    for character, escape in ESCAPES.items():
        text = text.str.replace(character, escape, regex=False)
    return text
