"""Conversion of vendors' tables to a heterogeneous graph, with some node types deferred."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphnmf.formatting import format_count, quote_value
from graphnmf.io.bibliography.mentions import ENTITY_TYPES, Collection
from graphnmf.io.bibliography.record_linkage import link_records
from graphnmf.io.bibliography.string_arrays import to_arrow
from graphnmf.io.bibliography.vendor_export import YEAR, VendorExport
from graphnmf.io.bibliography.vendors import Vendor
from graphnmf.io.raw_graph import RawGraph
from graphnmf.io.tabular.record_columns import (
    build_record_graph,
    choose_node_columns,
    extract_column_mentions,
    select_attribute_columns,
)
from graphnmf.network.provenance import BibliographyData
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange, Report

# Other types are deferred: references would dominate the nodes and dilute the meta-paths.
DEFAULT_TYPES = ("author", "venue", "keyword")
MERGE_COLUMNS = ["type", "label", "replace by", "why"]
COUNT = r"(?P<count>\d+(?:[,. ]\d{3})*)"
# A bare number is a citation count only in a column of counts. In a note it may be any id.
CITATION_PATTERNS = {
    "citations": rf"(?i)^(?:cited by *:? *)?{COUNT}[\d,. ]*$",
    "note": rf"(?i)(?:cited by *:? *|times cited[a-z ]*: *){COUNT}",
}


def parse_bibliography(table: pd.DataFrame, vendor: Vendor, context: ReadContext) -> RawGraph:
    """Build a node per row of `table`, with dated edges to its authors, venue and keywords."""
    return parse_exports([(table.reset_index(drop=True), vendor)], context)


def parse_exports(tables: list[tuple[pd.DataFrame, Vendor]], context: ReadContext) -> RawGraph:
    """Build a node per distinct paper of `tables`, each of which has a default index."""
    exports = [
        VendorExport(table, vendor, context.resolve("list_separator", vendor.separator))
        for table, vendor in tables
    ]
    # The priority does not depend on the order of the files. Author ids are the best evidence.
    exports.sort(key=lambda e: (not e.get_columns("author_id"), e.vendor.name, -len(e.table)))
    exports = link_records(exports, context)
    collection = Collection(exports)
    sources = {
        node_type: names
        for node_type in ENTITY_TYPES
        if (names := [name for export in exports for name in export.get_source_columns(node_type)])
    }
    defaults = [node_type for node_type in DEFAULT_TYPES if node_type in sources]
    choices = list(dict.fromkeys([*sources, *(name for e in exports for name in e.table)]))
    reason = "" if defaults else "The records name no author, venue or keyword. "
    chosen = choose_node_columns(context, defaults, choices, reason)
    source_columns = [column for names in sources.values() for column in names]
    papers = _build_paper_table(collection, source_columns + chosen)

    loaded: dict[str, pd.DataFrame] = {}
    used_ids = pd.Index(papers["id"])
    groups = [_group_columns_by_type(export, chosen, sources) for export in exports]
    for node_type in dict.fromkeys(node_type for group in groups for node_type in group):
        if node_type in ENTITY_TYPES:
            columns = [group.get(node_type, []) for group in groups]
            mentions = collection.extract_mentions(node_type, columns)
        else:
            mentions = pd.concat(
                extract_column_mentions(export.table[node_type], export.separator)
                for export in exports
                if node_type in export.table
            ).reset_index(drop=True)
        loaded[node_type] = _disambiguate_ids(mentions, node_type, used_ids)
        used_ids = used_ids.append(pd.Index(loaded[node_type]["id"].unique()))

    labels = [f"{name} ({quote_value(sources[name][0])})" for name in chosen if name in sources]
    labels += [quote_value(column) for column in chosen if column not in sources]
    names = [f"{e.vendor.name} of {format_count(len(e.table), 'record')}" for e in exports]
    context.add_note(f"Read {' and '.join(names)}, with nodes for {', '.join(labels)}.")
    if "year" in papers and (undated := papers["year"].isna().sum()):
        context.add_note(DataChange(f"Found no year for {format_count(undated, 'paper')}."))
    context.report.merges = report_merges(loaded, context.report)
    deferred = tuple(name for name in sources if name not in loaded and name not in DEFAULT_TYPES)
    stored = [_select_fields(export, (*deferred, "address", "author")) for export in exports]
    data = BibliographyData(Collection(stored), papers["id"], loaded, deferred)
    return build_record_graph(papers, loaded, data)


def load_mentions(
    bibliography: BibliographyData, node_type: str, used_ids: pd.Index
) -> pd.DataFrame:
    """Return the mentions of a deferred `node_type`, with ids that are not in `used_ids`."""
    if node_type not in bibliography.mention_cache:
        bibliography.mention_cache[node_type] = bibliography.export.extract_mentions(node_type)
    return _disambiguate_ids(bibliography.mention_cache[node_type], node_type, used_ids)


def report_merges(mentions_by_type: Mapping[str, pd.DataFrame], report: Report) -> pd.DataFrame:
    """Return one row per merged variant, and add the notes of each type to `report`."""
    tables = [pd.DataFrame(columns=MERGE_COLUMNS, dtype="str")]
    for node_type, mentions in mentions_by_type.items():
        if note := mentions.attrs.get("note"):
            report.add(note)
        merged = mentions[(mentions["why"] != "") & (mentions["spelling"] != mentions["id"])]
        if merged.empty:
            continue
        rows = merged.drop_duplicates(["spelling", "name"]).assign(type=node_type)
        names = mentions["name"]
        sizes = names[np.asarray(pc.is_in(to_arrow(names), to_arrow(rows["name"])))].value_counts()
        rows = rows.assign(size=-sizes.reindex(rows["name"]).to_numpy())
        rows = rows.sort_values(["size", "name", "spelling"])[["type", "spelling", "name", "why"]]
        _, variant, name, _ = rows.iloc[0]
        report.add(
            DataChange(
                f"Merged {format_count(len(rows), f'{node_type} name variant')}, such as "
                f"{quote_value(variant)} into {quote_value(name)}.",
                f"Merged {format_count(len(rows), f'{node_type} name variant')}.",
            )
        )
        tables.append(rows.set_axis(MERGE_COLUMNS, axis=1))
    return pd.concat(tables, ignore_index=True)


def _select_fields(export: VendorExport, fields: tuple[str, ...]) -> VendorExport:
    columns = dict.fromkeys(name for field in fields for name in export.get_columns(field))
    return replace(export, table=export.table[list(columns)])


def _build_paper_table(collection: Collection, used_columns: list[str]) -> pd.DataFrame:
    """Build the paper nodes. The id is the vendor's id, else the DOI, title or row number."""
    ids, titles = collection.get_field("id"), collection.get_field("title")
    if len(collection.exports) > 1:
        # Two vendors may use the same id for different papers.
        ids = ids.mask(ids.duplicated(keep=False), "")
    if (ids == "").any():
        numbered = "paper " + (ids.index.to_series() + 1).astype("str")
        for fallback in (collection.get_field("doi"), titles, numbered):
            candidates = ids.where(ids != "", fallback)
            ids = ids.where(candidates.duplicated(keep=False), candidates)
    papers = pd.DataFrame({"id": ids, "name": titles.replace("", None), "type": "paper"})
    counts, noted = (collection.get_field(*item) for item in CITATION_PATTERNS.items())
    numbers = {
        "year": collection.get_field("year", YEAR),
        "citations": counts.mask(counts == "", noted),
    }
    for name, values in numbers.items():
        if values.ne("").any():
            papers[name] = pd.to_numeric(values.str.replace(r"\D", "", regex=True)).astype(float)
    tables = [_drop_used_columns(export, used_columns) for export in collection.exports]
    if len(tables) > 1:
        tables = [pd.concat(tables).replace("", None).groupby(level=0).first().fillna("")]
    return papers.join(select_attribute_columns(tables[0], papers.columns))


def _drop_used_columns(export: VendorExport, used_columns: list[str]) -> pd.DataFrame:
    fields = ("title", "full_name", "author_id", "orcid", "note")
    columns = [name for field in fields for name in export.get_columns(field)]
    columns += export.get_columns("year")[:1] + export.get_columns("citations")[:1]
    return export.table.drop(columns=used_columns + columns, errors="ignore")


def _group_columns_by_type(
    export: VendorExport, chosen: list[str], sources: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """Map node types to columns. Each of `chosen` is a type, a vendor column or a custom type."""
    fields = {"author_id": "author"} | {
        node_type: node_type for node_type in (*DEFAULT_TYPES, "reference")
    }
    type_by_column = {
        name: node_type for field, node_type in fields.items() for name in export.get_columns(field)
    }
    types: dict[str, list[str]] = {}
    for choice in chosen:
        if choice in sources:
            node_type, columns = choice, export.get_source_columns(choice)
        elif choice in export.table:
            node_type, columns = type_by_column.get(choice, choice), [choice]
        else:
            continue
        types[node_type] = list(dict.fromkeys([*types.get(node_type, []), *columns]))
    return types


def _disambiguate_ids(mentions: pd.DataFrame, node_type: str, used_ids: pd.Index) -> pd.DataFrame:
    """Append `node_type` to ids in `used_ids`, e.g. for a keyword that is also a journal name."""
    ids = mentions["id"]
    collides = np.asarray(pc.is_in(to_arrow(ids), to_arrow(used_ids)))
    return (
        mentions.assign(id=ids.mask(collides, ids + f" ({node_type})"))
        if collides.any()
        else mentions
    )
