"""Deduplication of records within an export, and record linkage between exports."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from graphnmf.formatting import format_count
from graphnmf.io.bibliography.authors.name_parser import fold_accents, normalize_keys
from graphnmf.io.bibliography.references import DOI
from graphnmf.io.bibliography.string_arrays import to_arrow
from graphnmf.io.bibliography.vendor_export import YEAR, VendorExport
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

# Scopus marks up subscripts, and appends the original of a translated title in brackets.
TITLE_MARKUP = r"</?\w+>|;? \[[^\[\]]{15,}\]$"
NAME_WORD = re.compile(r"\w{2,}")


class Record(NamedTuple):
    """The normalized fields that identify a paper. A missing field is ""."""

    vendor: str
    id: str
    doi: str
    title: str
    year: str
    authors: str

    @property
    def keys(self) -> list[tuple[str, ...]]:
        """The keys that an equal record may share, by decreasing reliability."""
        keys = [("id", self.vendor, self.id), ("doi", self.doi), ("title", self.year, self.title)]
        return [key for key in keys if key[-1]]


def link_records(exports: list[VendorExport], context: ReadContext) -> list[VendorExport]:
    """Return `exports` indexed by paper, with one index for all records of the same paper."""
    exports = [_drop_empty_records(export, context) for export in exports]
    n_records = sum(len(export.table) for export in exports)
    exports = list(map(_drop_duplicate_records, exports))
    if len(exports) > 1:
        exports = list(_iter_linked_exports(exports))
    n_papers = 1 + max(export.table.index.max() for export in exports)
    if n_papers < n_records:
        context.add_note(
            DataChange(f"Skipped {format_count(n_records - n_papers, 'duplicate record')}.")
        )
    return exports


def _drop_empty_records(export: VendorExport, context: ReadContext) -> VendorExport:
    is_paper = (export.get_field("id") != "") | (export.get_field("title") != "")
    is_paper |= export.get_field("year") != ""
    if is_paper.all() or not is_paper.any():
        return export
    context.add_note(
        DataChange(f"Skipped {format_count((~is_paper).sum(), 'row')} with no title, id or year.")
    )
    return replace(export, table=export.table[is_paper].reset_index(drop=True))


def _drop_duplicate_records(export: VendorExport) -> VendorExport:
    """Drop duplicates by id or, without an id, by title, year, authors, DOI and venue."""
    ids, title = export.get_field("id"), export.get_field("title").str.lower()
    is_duplicate = ids.duplicated() & (ids != "")
    if (ids == "").any() and title.duplicated().any():
        fields = {name: export.get_field(name) for name in ("year", "author", "doi", "venue")}
        is_identical = pd.DataFrame({"title": title, **fields}).duplicated()
        is_duplicate |= is_identical & (ids == "") & (title != "")
    if not is_duplicate.any():
        return export
    return replace(export, table=export.table[~is_duplicate].reset_index(drop=True))


def _iter_linked_exports(exports: list[VendorExport]) -> Iterator[VendorExport]:
    """Match each export to the earlier ones. Two records of one export are never one paper."""
    papers: list[Record] = []
    papers_by_key: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
    for export in exports:
        records = _build_records(export)
        matches: dict[int, int] = {}
        matched_papers: set[int] = set()
        # All matches by id precede those by DOI, which precede those by title.
        for key_type in ("id", "doi", "title"):
            for row, record in enumerate(records):
                key = next((key for key in record.keys if key[0] == key_type), ())
                if row in matches or key not in papers_by_key:
                    continue
                candidates = [i for i in papers_by_key[key] if i not in matched_papers]
                if key_type == "title" or len(candidates) > 1:
                    candidates = [i for i in candidates if _are_same_paper(record, papers[i])]
                if len(candidates) == 1:
                    matches[row] = candidates[0]
                    matched_papers.add(candidates[0])
        for row, record in enumerate(records):
            index = matches.setdefault(row, len(papers))
            if index == len(papers):
                papers.append(record)
            elif not papers[index].doi:
                papers[index] = papers[index]._replace(doi=record.doi)
            for key in record.keys:
                papers_by_key[key].add(index)
        yield replace(export, table=export.table.set_axis(pd.Series(matches).sort_index().array))


def _build_records(export: VendorExport) -> list[Record]:
    titles = export.get_field("title").str.replace(TITLE_MARKUP, "", regex=True)
    columns = (
        export.get_field("id").tolist(),
        export.get_field("doi", DOI).str.lower().tolist(),
        normalize_keys(to_arrow(titles)).to_pylist(),
        export.get_field("year", YEAR).str.replace(r"\D", "", regex=True).tolist(),
        export.get_field("author").tolist(),
    )
    return [Record(export.vendor.name, *fields) for fields in zip(*columns, strict=True)]


def _are_same_paper(record: Record, other: Record) -> bool:
    """Return whether the titles are equal, and neither the DOIs nor the authors conflict."""
    if record.title != other.title or "" != record.doi != other.doi != "":
        return False
    words, other_words = (set(NAME_WORD.findall(fold_accents(r.authors))) for r in (record, other))
    return not words or not other_words or not words.isdisjoint(other_words)
