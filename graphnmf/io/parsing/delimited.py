"""Splitting of delimited text into cells."""

import csv
import io
import re
import threading
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphnmf.errors import InputError
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.raw_graph import wrap_parse_errors
from graphnmf.limits import check_size

Columns = list[Any]

SAMPLE_LINES = 200
MAX_COLUMNS = 25_000
QUOTED_CELL = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*"')
# Longer rows are wrapped, or one hub in an adjacency list would set the width of every row.
WRAP_WIDTH = 32
# `csv.field_size_limit` is process-wide, and the dashboard reads files on several threads.
_FIELD_LIMIT_LOCK = threading.Lock()


def mask_quoted_cells(text: str) -> str:
    """Replace each quoted cell in `text` with an x, so that only real separators remain."""
    return QUOTED_CELL.sub("x", text) if '"' in text else text


def split_cells(file: InputFile, separator: str, skip_lines: int) -> pd.DataFrame:
    """Return the cells after the first `skip_lines` lines, indexed by line number."""
    head = file.head.split("\n", skip_lines + 5 * SAMPLE_LINES)[skip_lines:][: 5 * SAMPLE_LINES]
    sample = mask_quoted_cells("\n".join(head)).split("\n")[:SAMPLE_LINES]
    widths = sorted(len(line.split(separator.strip(" ") or None)) for line in sample) or [0]
    n_lines = file.data.count(b"\n") or file.data.count(b"\r")
    median_width = widths[len(widths) // 2]
    check_size(links=n_lines, cells=n_lines * median_width)
    if median_width > MAX_COLUMNS:
        raise InputError(f"This table has more than {MAX_COLUMNS:,} columns, the limit.")
    # Web of Science never quotes cells, and a title may have an unmatched quotation mark.
    quoting = csv.QUOTE_NONE if file.head.startswith("PT\t") else csv.QUOTE_MINIMAL
    with wrap_parse_errors("a table"):
        columns = None
        if not quoting:
            columns = _split_regular(file, separator, skip_lines, widths[-1])
        if columns is None and widths[-1] <= max(WRAP_WIDTH, 2 * median_width):
            columns = _split_padded(file, separator, skip_lines, widths[-1] + 1, quoting)
        if columns is None:
            return _split_ragged(file, separator, skip_lines, quoting)
    # Popping frees each column once it is stripped.
    columns.reverse()
    stripped = [pc.utf8_trim_whitespace(columns.pop()) for _ in range(len(columns))]
    lines = pd.RangeIndex(skip_lines + 1, skip_lines + 1 + len(stripped[0]), name="line")
    cells = {i: pd.array(column, dtype="str") for i, column in enumerate(stripped)}
    return pd.DataFrame(cells, lines, copy=False)


def _split_regular(file: InputFile, separator: str, skip_lines: int, width: int) -> Columns | None:
    """Parse with Arrow, which is ten times faster than pandas; None if row lengths differ."""
    padding = ' "' if separator != " " else "\t"
    if not width or padding in file.head:
        return None
    names = [str(i) for i in range(width)]
    # Each block is a chunk of every column, so small blocks would fragment a wide table.
    block_size = max(2**20, 2**15 * width)
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(file.data),
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=skip_lines,
                encoding=file.encoding,
                block_size=block_size,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).columns
    except pa.ArrowInvalid:
        return None


def _split_padded(
    file: InputFile, separator: str, skip_lines: int, width: int, quoting: Any
) -> Columns | None:
    """Parse with pandas, which pads short rows; None if a row is longer than `width`."""
    try:
        grid = pd.read_csv(
            io.BytesIO(file.data),
            encoding=file.encoding,
            sep=r"\s+" if separator == " " else separator,
            skiprows=skip_lines,
            names=range(width),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=quoting,
        )
    except pd.errors.ParserError:
        return None
    return [pa.array(cells.fillna("")) for _, cells in grid.items()]


def _split_ragged(file: InputFile, separator: str, skip_lines: int, quoting: Any) -> pd.DataFrame:
    """Parse rows of any length. Wrap rare long rows, repeating the first cell in each chunk."""
    text = file.text.replace("\t", " ") if separator == " " else file.text
    lines = [line.strip(" ") + "\n" for line in text.split("\n")[skip_lines:]]
    # The empty sentinel row is consumed if a quotation is still open at the end of the file.
    reader = csv.reader([*lines, ""], delimiter=separator, skipinitialspace=True, quoting=quoting)
    rows: dict[int, list[str]] = {}
    line = skip_lines + 1
    with _FIELD_LIMIT_LOCK:
        # The default limit of 131,072 characters would reject cells that Arrow and pandas accept.
        previous_limit = csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
        try:
            for row in reader:
                rows[line], line = [cell.strip() for cell in row], skip_lines + reader.line_num + 1
        finally:
            csv.field_size_limit(previous_limit)
    line, sentinel = rows.popitem()
    if sentinel:
        raise InputError(f"A quotation mark at line {line} is not closed.")
    width = max([1, *map(len, rows.values())])
    is_sparse = width * len(rows) > 5 * sum(map(len, rows.values()))
    if width > (WRAP_WIDTH if is_sparse else MAX_COLUMNS):
        width = WRAP_WIDTH
    check_size(cells=width * len(rows))
    wrapped = [
        (line, row[:1] + row[i : i + width - 1])
        for line, row in rows.items()
        for i in range(1, max(len(row), 2), max(width - 1, 1))
    ]
    index = pd.Index([line for line, _ in wrapped], name="line")
    blanks = [""] * width
    return pd.DataFrame([row + blanks[len(row) :] for _, row in wrapped], index, dtype="str")
