"""Opening a source: decompression, selection of an archive member or sheet, and decoding."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import pandas as pd

from graphnmf.caching import cached_property
from graphnmf.errors import InputError
from graphnmf.formatting import quote_value
from graphnmf.io.files.dataframes import PARQUET_MAGIC, read_parquet
from graphnmf.io.files.encoding import detect_code_page, detect_encodings, is_unicode
from graphnmf.io.files.excel import load_sheets
from graphnmf.io.files.sources import LoadedSource, Source, load_source
from graphnmf.io.formats.unsupported import check_file_type
from graphnmf.io.parsing.column_names import resolve_name
from graphnmf.io.raw_graph import wrap_parse_errors
from graphnmf.limits import LIMITS, check_size
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import prefix_note

DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ": lzma}
NODE_MEMBER_PATTERN = re.compile(r"(?i)node|vertices|^(elements|people|actors|attributes)$")
EDGE_MEMBER_PATTERN = re.compile(r"(?i)edge|^(links|connections|ties|interactions)$|(^|/)out\.")
IGNORED_MEMBER_PATTERN = re.compile(r"(?i)/$|__MACOSX|(^|/)(\.[^/]|readme|licen[cs]e)")
# The member that marks a zip archive as a saved project.
MANIFEST = "graphnmf-project.json"
XML_ENCODING = re.compile(rb"(?i)\s*<\?xml[^>]*encoding=[\"'](?!utf)([\w.:-]+)")
HEAD_BYTES = 2**20


@dataclass(eq=False)
class InputFile:
    """One input, held as bytes (`data`), a DataFrame (`frame`) or a workbook's `sheet`.

    `siblings` lists all files of the same network. `containers` lists the enclosing archive and
    workbook, each with the member or sheet name. If `is_node_table` is true, the file is the node
    table, and its option names have the prefix `node_`.
    """

    name: str
    data: bytes
    context: ReadContext
    is_node_table: bool = False
    frame: pd.DataFrame | None = None
    sheet: Any = None
    containers: tuple[tuple["Container", str], ...] = ()
    siblings: list["InputFile"] = field(default_factory=list, repr=False)

    def _qualify_option(self, option: str) -> str:
        return f"node_{option}" if self.is_node_table else option

    def resolve_option(self, option: str, guess: Any, choices: list[str] | None = None) -> Any:
        return self.context.resolve(self._qualify_option(option), guess, choices)

    def add_note(self, text: str) -> None:
        self.context.add_note(prefix_note("Node table: ", text) if self.is_node_table else text)

    def choose_member(self, option: str, sizes: dict[str, int], guess: str | None = None) -> str:
        """Resolve `option` to one of the sheets or members in `sizes`, with `guess` as default."""
        names = list(sizes)
        if not names:
            raise InputError(f"{self.display_name} contains no table or matrix.")
        guess = guess or rank_members(sizes, self.is_node_table)[0]
        member = resolve_name(self.resolve_option(option, guess, names), names, option)
        if len(names) > 1:
            self.add_note(f"Read {quote_value(member)}, one of the file's {len(names)} {option}s.")
        return member

    @property
    def display_name(self) -> str:
        return quote_value(self.name) if self.name else "The input"

    @cached_property
    def encoding(self) -> str:
        """The text encoding. Non-Unicode siblings are detected jointly, for a larger sample."""
        option = self._qualify_option("encoding")
        legacy_files = [file for file in self.siblings or [self] if file._has_code_page]
        chosen, shared = (self.context.options.get(name) for name in (option, "encoding"))
        if self._has_code_page:
            chosen = chosen or (None if not shared or is_unicode(shared) else shared)
            encoding = chosen or detect_code_page([file.data for file in legacy_files])
            encoding = encoding or self._detected_encoding
        else:
            # With mixed encodings, the `encoding` option applies only to non-Unicode files.
            chosen = None if legacy_files and not self.is_node_table else chosen
            encoding = chosen or self._detected_encoding
        if not re.match(r"(?i)u(tf)?[-_]?(16|32)", encoding or ""):
            self._check_nul_bytes()
        if not encoding:
            raise InputError(f"{self.display_name} is not a table, a matrix or a graph file.")
        self.context.record(option, encoding)
        if not is_unicode(encoding):
            head = self._decode(self.data[:HEAD_BYTES], encoding, "ignore")
            word = re.search(r"\w{0,20}[^\0-\x7f]\w*", head)
            example = f", which gives {quote_value(word[0])}" if word else ""
            self.add_note(f"Read the text as {encoding}{example}.")
        return encoding

    @cached_property
    def _detected_encoding(self) -> str | None:
        if declared := XML_ENCODING.match(self.data):
            return declared[1].decode().lower()
        return next(iter(detect_encodings(self.data)), None)

    def _check_nul_bytes(self) -> None:
        """Raise `InputError` for a NUL byte inside text, at which a parser may cut a cell."""
        index = self.data.find(b"\0")
        if index < 0 or not self.data[index:].strip(b"\0\r\n"):
            return
        if detect_encodings(self.data[:HEAD_BYTES].replace(b"\0", b"")):
            line = len(self.data[: index + 1].splitlines())
            raise InputError(f"{self.display_name} cannot be read: line {line} has a NUL byte.")

    @property
    def _has_code_page(self) -> bool:
        encoding = self._detected_encoding
        return bool(encoding and not is_unicode(encoding) and not XML_ENCODING.match(self.data))

    @cached_property
    def head(self) -> str:
        """The first `HEAD_BYTES` bytes as text, for format detection."""
        return self._decode(self.data[:HEAD_BYTES], self.encoding, "ignore")

    @property
    def text(self) -> str:
        return self._decode(self.data, self.encoding, "strict")

    def _decode(self, data: bytes, encoding: str, errors: str) -> str:
        with wrap_parse_errors(f"{encoding} text"):
            text = io.TextIOWrapper(io.BytesIO(data), encoding, errors).read()
        return text.removeprefix("\ufeff")


@dataclass(eq=False)
class Container:
    """An archive or a workbook. `option` is the read option that selects a member or sheet."""

    file: InputFile
    option: str
    sizes: dict[str, int]
    read_member: Callable[[str], dict[str, Any]]
    # Cached table samples by member name, for role detection.
    samples: dict[str, Any] = field(default_factory=dict)

    def open_member(self, name: str, **changes: Any) -> InputFile:
        containers = (*self.file.containers, (self, name))
        return replace(self.file, containers=containers, **self.read_member(name), **changes)


MemberGuesser = Callable[[Container], str | None]


def open_file(
    source: Source | LoadedSource,
    context: ReadContext,
    is_node_table: bool = False,
    guess_member: MemberGuesser | None = None,
) -> InputFile:
    """Load, decompress and unpack `source`. `guess_member` proposes a member or sheet."""
    name, content = source if isinstance(source, LoadedSource) else load_source(source)
    if isinstance(content, pd.DataFrame):
        return InputFile(name, b"", context, is_node_table, content)
    file = InputFile(name, content, context, is_node_table)
    check_file_type(name, content, file.display_name)
    return unpack_file(file, guess_member)


def unpack_file(file: InputFile, guess_member: MemberGuesser | None = None) -> InputFile:
    if file.sheet is not None:
        return file
    for magic, module in DECOMPRESSORS.items():
        if file.data.startswith(magic):
            data = _decompress_data(file.data, module)
            file = replace(file, name=PurePath(file.name).stem, data=data)
    for open_container in (_open_workbook,) if file.containers else (_open_archive, _open_workbook):
        if container := open_container(file):
            guess = guess_member(container) if guess_member else None
            name = file.choose_member(container.option, container.sizes, guess)
            return unpack_file(container.open_member(name), guess_member)
    if not file.data or file.data.isspace():
        raise InputError(f"{file.display_name} is empty.")
    if file.data.startswith(PARQUET_MAGIC) and b"\0" in file.data:
        return replace(file, data=b"", frame=read_parquet(file.data))
    return file


def rank_members(sizes: dict[str, int], is_node_table: bool = False) -> list[str]:
    """Sort members by name pattern, then large before small, keeping the order of ties."""
    pattern = NODE_MEMBER_PATTERN if is_node_table else EDGE_MEMBER_PATTERN
    candidates = {name for name in sizes if is_node_table or not NODE_MEMBER_PATTERN.search(name)}
    candidates = candidates or set(sizes)
    largest = max((sizes[name] for name in candidates), default=0)
    keys = {n: (not pattern.search(n), n not in candidates, 2 * sizes[n] < largest) for n in sizes}
    return sorted(sizes, key=keys.__getitem__)


def list_zip_members(data: bytes) -> list[str]:
    """List the members of a zip (also .xlsx or .npz), and check their uncompressed size."""
    if not data.startswith(b"PK\x03\x04"):
        return []
    with wrap_parse_errors("a zip archive"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(bytes=sum(member.file_size for member in archive.infolist()))
        return archive.namelist()


def _is_workbook(data: bytes) -> bool:
    markers = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
    return data.startswith(b"\xd0\xcf\x11\xe0") or not markers.isdisjoint(list_zip_members(data))


def is_npz(data: bytes) -> bool:
    return any(name.endswith(".npy") for name in list_zip_members(data))


def _decompress_data(data: bytes, module: Any) -> bytes:
    with wrap_parse_errors(module.__name__), module.open(io.BytesIO(data)) as stream:
        # Seeking decompresses without buffering, so the size is checked before allocation.
        size = stream.seek(LIMITS["bytes"] + 1)
        check_size(bytes=size)
        stream.seek(0)
        return stream.read(size)


def _open_workbook(file: InputFile) -> Container | None:
    if not _is_workbook(file.data):
        return None
    sheets = load_sheets(file.data)
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    return Container(file, "sheet", sizes, lambda name: {"data": b"", "sheet": sheets[name]})


def _open_archive(file: InputFile) -> Container | None:
    if file.data[257:263] in (b"ustar\0", b"ustar "):
        sizes, read_member = _open_tar(file.data)
    elif list_zip_members(file.data) and not _is_workbook(file.data) and not is_npz(file.data):
        sizes, read_member = _open_zip(file.data)
    else:
        return None
    if MANIFEST in sizes:
        raise InputError(
            f"{file.display_name} is a saved project. Open it on its own, with gn.Project.open."
        )
    sizes = {name: size for name, size in sizes.items() if not IGNORED_MEMBER_PATTERN.search(name)}
    return Container(
        file, "member", sizes, lambda name: {"name": PurePath(name).name, "data": read_member(name)}
    )


def _open_zip(data: bytes) -> tuple[dict[str, int], Callable[[str], bytes]]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    sizes = {member.filename: member.file_size for member in archive.infolist()}

    def read_member(name: str) -> bytes:
        with wrap_parse_errors("a zip archive"), archive.open(name) as member:
            return member.read(sizes[name])

    return sizes, read_member


def _open_tar(data: bytes) -> tuple[dict[str, int], Callable[[str], bytes]]:
    with wrap_parse_errors("a tar archive"), tarfile.open(fileobj=io.BytesIO(data)) as archive:
        members = {
            member.name: member for member in archive if member.isfile() and not member.issparse()
        }

    def read_member(name: str) -> bytes:
        return data[members[name].offset_data : members[name].offset_data + members[name].size]

    return {name: member.size for name, member in members.items()}, read_member
