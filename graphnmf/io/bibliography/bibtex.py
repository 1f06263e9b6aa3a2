"""Parsing BibTeX entries into plain-text records."""

import logging
import re
from functools import cache
from itertools import count
from typing import Any

from graphnmf.errors import InputError
from graphnmf.formatting import format_count
from graphnmf.io.bibliography.vendors import BIBTEX, make_column_key
from graphnmf.io.files.input_file import InputFile
from graphnmf.io.raw_graph import wrap_parse_errors
from graphnmf.network.report import DataChange

ENTRY_START = re.compile(r"(?im)^([ \t]*@(?!string|comment|preamble)\w+\s*[{(])")
# Scopus abstracts may have unbalanced braces, which would invalidate the whole entry.
ABSTRACT_LINE = re.compile(r"(?im)^[ \t]*abstract ?= ?\{.*\},(?=\n[ \t]*\w+ ?= ?\{)")
MAX_MACRO_LENGTH = 10_000
DELIMITER = re.compile(r'\\.|[{}"#]')
ESCAPED_CHARACTER = re.compile(r"\\([&%_#$])")
# Web of Science writes one value per line in these fields, and authors before each address.
MULTILINE_FIELDS = {"citedreferences", "affiliation", "orcidnumbers"}
AUTHOR_PREFIX = re.compile(
    r"(?m)^.*\((?:Corresponding|Reprint) Author\),|^(?:[^,\n]+,[^,\n]+;)*[^,\n]+,[^,\n]+,"
)


def parse_bibtex(file: InputFile) -> list[dict[str, str]]:
    import bibtexparser

    # Malformed entries go into the report, so silence bibtexparser's warnings.
    logging.getLogger("bibtexparser").setLevel(logging.ERROR)
    # Make keys unique: bibtexparser rejects duplicates, such as Scopus's "Li2020".
    counter = count()
    text = ABSTRACT_LINE.sub("", file.text)
    text = ENTRY_START.sub(lambda match: f"{match[1]}{next(counter)}", text)
    with wrap_parse_errors("BibTeX"):
        # The default middleware does not evaluate concatenations.
        library = bibtexparser.parse_string(text, parse_stack=[])
        records, error_lines, macros = [], [], dict[str, str]()
        for block in library.blocks:
            if isinstance(block, bibtexparser.model.ParsingFailedBlock):
                if block.ignore_error_block is None:
                    error_lines.append((block.start_line or 0) + 1)
                    continue
                # The block is valid except for a duplicate field or macro name.
                block = block.ignore_error_block
            if isinstance(block, bibtexparser.model.String):
                macros[block.key.lower()] = _evaluate_value(block.value, macros)
            elif isinstance(block, bibtexparser.model.Entry):
                records.append(_parse_entry(block, macros))
    if error_lines:
        file.add_note(
            DataChange(
                f"Skipped {format_count(len(error_lines), 'malformed record')}, the first at line "
                f"{error_lines[0]}. A brace may be missing, or the file may be truncated.",
                f"Skipped {format_count(len(error_lines), 'malformed record')}.",
            )
        )
    return records


def _evaluate_value(expression: str, macros: dict[str, str]) -> str:
    """Concatenate the operands of `expression`: braced or quoted text, numbers and `macros`."""
    operands, start, depth, is_quoted = [], 0, 0, False
    for match in DELIMITER.finditer(expression) if "#" in expression else ():
        depth += (match[0] == "{") - (match[0] == "}")
        is_quoted ^= match[0] == '"' and depth == 0
        if match[0] == "#" and depth == 0 and not is_quoted:
            operands.append(expression[start : match.start()].strip())
            start = match.end()
    operands.append(expression[start:].strip())
    texts = [
        text[1:-1] if text[:1] + text[-1:] in ("{}", '""') else macros.get(text.lower(), text)
        for text in operands
    ]
    # Macros that repeat earlier macros grow exponentially.
    if len(texts) > 1 and sum(map(len, texts)) > len(expression) + MAX_MACRO_LENGTH:
        raise InputError(f"A BibTeX value expands by more than {MAX_MACRO_LENGTH:,} characters.")
    return "".join(texts)


def _parse_entry(entry: Any, macros: dict[str, str]) -> dict[str, str]:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    record: dict[str, str] = {}
    known_keys = [*BIBTEX.keys, "type", "language"]
    is_web_of_science = any(field.key.lower() == "unique-id" for field in entry.fields)
    for field in entry.fields:
        name = field.key.lower()
        if (key := make_column_key(name)) not in known_keys:
            continue
        text = _evaluate_value(str(field.value), macros)
        if key == "author":
            # The {} keeps bibtexparser from dropping an accent at the start of a name.
            values = split_multiple_persons_names(" ".join(text.split()).replace(" \\", " {}\\"))
        elif is_web_of_science and key in MULTILINE_FIELDS:
            values = (AUTHOR_PREFIX.sub("", text) if key == "affiliation" else text).split("\n")
        else:
            is_comma_separated = key in BIBTEX.keyword.split() and ";" not in text
            values = text.split(",") if is_comma_separated else [text]
        # Some exports repeat the field for each keyword.
        record[name] = "; ".join([*filter(None, [record.get(name)]), *map(_decode_latex, values)])
    return record


def _decode_latex(latex: str) -> str:
    text = ESCAPED_CHARACTER.sub(r"\1", latex)
    if "\\" in text:
        text = _get_latex_decoder().latex_to_text(re.sub(r"([&%#])", r"\\\1", text))
    return " ".join(text.replace("{", "").replace("}", "").replace("~", " ").strip('"').split())


@cache
def _get_latex_decoder() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.ERROR)
    return LatexNodes2Text()
