"""Extraction of entity mentions (authors, venues, keywords, etc.) from a collection of exports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphnmf.formatting import format_count, format_list
from graphnmf.io.bibliography import affiliations, countries
from graphnmf.io.bibliography.authors import disambiguation, identifiers
from graphnmf.io.bibliography.authors.name_parser import move_family_names_first
from graphnmf.io.bibliography.field_splitting import FieldValues
from graphnmf.io.bibliography.references import resolve_references
from graphnmf.io.bibliography.string_arrays import (
    factorize_strings,
    find_first_occurrences,
    to_arrow,
)
from graphnmf.io.bibliography.term_normalization import (
    ResolvedEntities,
    resolve_abbreviated_titles,
    resolve_keywords,
    resolve_titles,
)
from graphnmf.io.bibliography.vendor_export import VendorExport
from graphnmf.network.report import DataChange

ENTITY_TYPES = ("author", "venue", "keyword", "reference", "country", "institution")
RESOLVERS = {"keyword": resolve_keywords, "reference": resolve_references}


@dataclass(frozen=True)
class Collection:
    """The `exports` of one bibliography, by priority.

    A paper that is in several exports takes each field from the first export that has a value.
    """

    exports: Sequence[VendorExport]

    def get_field(self, field: str, pattern: str = "") -> pd.Series:
        """Return each paper's first non-empty value of `field`, or its first match of `pattern`."""
        columns = [export.get_field(field, pattern) for export in self.exports]
        if len(columns) == 1:
            return columns[0]
        return pd.concat(columns).replace("", None).groupby(level=0).first().fillna("")

    def extract_mentions(
        self, node_type: str, columns: Sequence[Sequence[str]] = ()
    ) -> pd.DataFrame:
        """Return one row per mention of `node_type`, optionally from `columns` of each export.

        The result has the columns `paper` (its index), `spelling` (the variant as written), `id`
        and `name` (of the resolved node), and `why` (the merge reason, if variant and name differ).
        `attrs["note"]` describes the addresses that have no recognized country, if any.
        """
        if node_type == "author":
            return self._extract_author_mentions()
        columns = columns or [export.get_source_columns(node_type) for export in self.exports]
        chunks, unmatched = [], []
        for export, names in zip(self.exports, columns, strict=True):
            if not names:
                continue
            values = export.extract_values(node_type, names)
            if node_type in ("country", "institution"):
                parsed = _parse_affiliations(values, node_type, not export.get_columns(node_type))
                unmatched += values.text.filter(pc.equal(parsed.text, "")).to_pylist()
                values = parsed.drop_placeholders()
            chunks.append(values)
        masks = _iter_priority_masks(chunks)
        paper, text = FieldValues.concatenate(list(map(FieldValues.filter_rows, chunks, masks)))
        resolve = RESOLVERS.get(node_type, resolve_titles)
        if node_type == "institution" and len(chunks) > 1:
            resolve = resolve_abbreviated_titles
        codes, distinct = factorize_strings(text)
        mentions = _build_mention_table(paper, codes, resolve(distinct, np.bincount(codes)), False)
        if node_type == "country" and unmatched:
            count = format_count(len(unmatched), "affiliation")
            endings = pd.Series(map(countries.get_address_ending, unmatched)).value_counts().index
            mentions.attrs["note"] = DataChange(
                f"Found no country in {count}: {format_list(endings)}.",
                f"Found no country in {count}.",
            )
        return mentions

    def _extract_author_mentions(self) -> pd.DataFrame:
        first = self.exports[0]
        has_ids = bool(first.get_columns("author_id"))
        family_first = any(export.vendor.family_first for export in self.exports)
        chunks: list[FieldValues] = []
        id_chunks: list[pa.Array] = []
        for export in self.exports:
            names, ids = export.extract_authors(use_full_names=len(self.exports) > 1)
            if family_first and not export.vendor.family_first:
                names = FieldValues(names.paper, move_family_names_first(names.text))
            if chunks and has_ids and export.vendor != first.vendor:
                # Ids of different vendors are not comparable, so only the first vendor's are used.
                ids = identifiers.transfer_ids(chunks[0], id_chunks[0], names, family_first)
            chunks.append(names)
            id_chunks.append(ids)
        mask = np.concatenate(list(_iter_priority_masks(chunks)))
        names = FieldValues.concatenate(chunks).filter_rows(mask)
        ids = pa.concat_arrays(id_chunks).filter(mask)
        codes, entities = disambiguation.disambiguate_authors(names, ids, family_first)
        return _build_mention_table(names.paper, codes, entities, keep_ids=has_ids)


def _iter_priority_masks(chunks: list[FieldValues]) -> Iterator[np.ndarray]:
    """Yield for each of `chunks` the mask of the values whose paper is in no earlier chunk."""
    is_seen = np.zeros(1 + max(chunk.paper.max(initial=0) for chunk in chunks), dtype=bool)
    for chunk in chunks:
        yield ~is_seen[chunk.paper]
        is_seen[chunk.paper] = True


def _parse_affiliations(values: FieldValues, node_type: str, are_addresses: bool) -> FieldValues:
    """Return the country or institution of each of `values`, or "" if it has none."""
    codes, distinct = factorize_strings(values.text)
    names = distinct.to_pylist()
    if node_type == "country":
        parse = countries.extract_country if are_addresses else countries.normalize_country
        names = list(map(parse, names))
    elif are_addresses:
        names = affiliations.extract_institutions(names)
    return FieldValues(values.paper, to_arrow(names).take(codes))


def _build_mention_table(
    paper: np.ndarray, codes: np.ndarray, entities: ResolvedEntities, keep_ids: bool
) -> pd.DataFrame:
    """Expand `entities` by `codes`, one per mention. The name is the id unless `keep_ids`."""
    variants, names, reasons, entity_ids = entities
    reasons = pc.if_else(pc.equal(variants, names), to_arrow([""])[0], reasons)
    if entity_ids is not None:
        names = _disambiguate_homonyms(names, entity_ids)
    ids = pc.if_else(pc.equal(entity_ids, ""), names, entity_ids) if keep_ids else names
    columns = {"spelling": variants, "id": ids, "name": names, "why": reasons}
    expanded = {name: pd.array(column.take(codes), dtype="str") for name, column in columns.items()}
    return pd.DataFrame({"paper": paper, **expanded}, copy=False)


def _disambiguate_homonyms(names: pa.Array, ids: pa.Array) -> pa.Array:
    """Append the id, without its URL prefix, to `names` that belong to several `ids`."""
    name, _ = factorize_strings(names)
    differs = np.asarray(pc.not_equal(ids, ids.take(find_first_occurrences(name))))
    is_homonym = (np.bincount(name, differs)[name] > 0) & np.asarray(pc.not_equal(ids, ""))
    suffixes = pc.replace_substring_regex(ids.filter(is_homonym), "^https?:.*/", "")
    pairs = zip(names.filter(is_homonym).to_pylist(), suffixes.to_pylist(), strict=True)
    suffixed = to_arrow([f"{name} ({suffix})" for name, suffix in pairs])
    return pc.replace_with_mask(names, pa.array(is_homonym), suffixed)
