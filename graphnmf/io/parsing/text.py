"""Searching and Unicode normalization of whole text columns."""

import unicodedata
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

# No-break spaces and zero-width characters.
CHARACTER_REPLACEMENTS = {"\u00a0": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""}


def contains_pattern(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, pattern), bool)


def contains_bytes(cells: pd.Series, *substrings: bytes) -> bool:
    return any(substring in text for text in _iter_buffers(cells) for substring in substrings)


def normalize_unicode(table: pd.DataFrame, context: ReadContext) -> pd.DataFrame:
    """Return `table` in NFC, with `CHARACTER_REPLACEMENTS` applied.

    macOS may store é as e and a combining accent, and web text may contain no-break spaces.
    """
    names = [name for name, cells in table.items() if _needs_normalization(cells)]
    if not names and not _needs_normalization(table.index):
        return table
    context.add_note(DataChange("Normalized combining accents and no-break spaces."))
    table = table.copy(deep=False)
    for name in names:
        table[name] = _normalize_column(table[name])
    if _needs_normalization(table.index):
        table.index = pd.Index(_normalize_column(table.index), name=table.index.name)
    return table


def _needs_normalization(cells: pd.Series | pd.Index) -> bool:
    if cells.dtype != "str":
        return False
    texts = (text.decode(errors="ignore") for text in _iter_buffers(cells) if not text.isascii())
    return any(text != _normalize_text(text) for text in texts)


def _normalize_column(cells: pd.Series | pd.Index) -> pd.api.extensions.ExtensionArray:
    codes, unique = pd.factorize(cells.array)
    normalized = pd.array([_normalize_text(text).strip() for text in unique.tolist()], dtype="str")
    return normalized.take(codes, allow_fill=True)


def _normalize_text(text: str) -> str:
    for character, replacement in CHARACTER_REPLACEMENTS.items():
        text = text.replace(character, replacement)
    return unicodedata.normalize("NFC", text)


def _iter_buffers(cells: pd.Series | pd.Index) -> Iterator[bytes]:
    """Yield the data buffers of `cells`, which are much faster to search than single cells."""
    chunks = pa.chunked_array(pa.array(cells.array)).chunks
    return (chunk.buffers()[2].to_pybytes() for chunk in chunks if len(chunk))
