"""Reading each of several files with its own options, as links, nodes or a list of names."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.formatting import format_count, format_list, quote_value
from graphnmf.io.ambiguity import PREVIEW_LINKS, Options, read_unambiguous
from graphnmf.io.files.file_roles import guess_edge_member
from graphnmf.io.files.format_detection import detect_reader
from graphnmf.io.files.input_file import InputFile, open_file
from graphnmf.io.files.sources import LoadedSource
from graphnmf.io.multifile.merging import merge_parts
from graphnmf.io.multifile.name_lists import (
    AXIS_OPTIONS,
    build_named_matrix,
    choose_name_lists,
    infer_list_type,
    infer_type_pair,
    read_matrix_entries,
    read_name_list,
    split_file_name,
)
from graphnmf.io.multifile.node_types import TYPE_OPTIONS, Part, resolve_node_types
from graphnmf.io.multifile.options import (
    FILE_OPTIONS,
    CombinedReport,
    FileOptions,
    FileReport,
    check_file_options,
    list_file_keys,
    update_file_options,
)
from graphnmf.io.multifile.role_detection import find_matrix_shape, guess_file_roles
from graphnmf.io.node_columns import add_node_table, choose_roles
from graphnmf.io.options import NONE
from graphnmf.io.parsing.column_names import is_in
from graphnmf.io.raw_graph import RawGraph
from graphnmf.network import Network
from graphnmf.network.filtering import apply_weight_threshold
from graphnmf.network.read_context import PREVIEW_ROWS, ReadContext
from graphnmf.network.report import DataChange, prefix_note

FileReader = Callable[[InputFile], Network]

# Notes of one file that are true only of the combined network, which has its own.
_NETWORK_NOTE = re.compile(r"Kept \S+ isolated node|Different types share ids|Read as two-mode")


def read_separately(
    sources: list[LoadedSource],
    node_source: LoadedSource | None,
    options: Options,
    read_file: FileReader,
) -> Network:
    """Read `sources` as the relations of one network. `read_file` reads one file of links."""
    keys = list_file_keys([source.name for source in sources])
    check_file_options(options.get(FILE_OPTIONS) or {}, keys)
    report = CombinedReport(files={key: FileReport() for key in keys})
    context = ReadContext(options, report=report)
    reader = _Reader(dict(zip(keys, sources, strict=True)), context, report, read_file)
    try:
        network = reader.read_network(node_source)
    except InputError as error:
        error.report = report
        raise
    min_weight = context.resolve("min_weight", None)
    return apply_weight_threshold(network, min_weight) if min_weight else network


def build_link_sample(network: Network) -> pd.DataFrame:
    """Return `PREVIEW_LINKS` evenly spaced links, with node names as endpoints."""
    rows = np.unique(
        np.linspace(0, network.n_edges - 1, min(network.n_edges, PREVIEW_LINKS), dtype=int)
    )
    links = network.select_edges(rows)
    nodes = network.nodes
    names = (
        nodes["name"].fillna(nodes.index.to_series())
        if "name" in nodes
        else nodes.index.to_series()
    )
    sample = links.edges.assign(source=names.array[links.source], target=names.array[links.target])
    return sample if (network.weight != 1).any() else sample.drop(columns="weight")


@dataclass
class _Reader:
    """The state of one read. `errors` holds the error of each file that failed."""

    sources: dict[str, LoadedSource]
    context: ReadContext
    report: CombinedReport
    read_file: FileReader
    files: dict[str, InputFile] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    lists: dict[str, pd.Index] = field(default_factory=dict)
    errors: dict[str, InputError] = field(default_factory=dict)

    def read_network(self, node_source: LoadedSource | None) -> Network:
        self.assign_roles()
        for key in self.get_keys("names"):
            with self.capture_error(key):
                self.lists[key] = self.read_list(key)
        self.raise_first_error()
        parts = []
        for key in self.get_keys("links"):
            with self.capture_error(key):
                parts.append(self.read_part(key, self.read_links))
        self.raise_first_error()
        if not parts:
            raise InputError(
                f"None of {format_list(self.sources)} has links. Add an edge list or a matrix."
            )
        ids = pd.Index(pd.concat([part.ids.to_series() for part in parts]).unique())
        for key in self.lists:
            with self.capture_error(key):
                self.check_list_is_used(key, parts, ids)
        for key in self.get_keys("nodes"):
            with self.capture_error(key):
                parts.append(self.read_part(key, partial(_read_nodes, ids)))
        self.raise_first_error()
        if node_source and self.context.resolve("node_id", None, [NONE]) != NONE:
            nodes = _read_nodes(ids, "", open_file(node_source, self.context, is_node_table=True))
            parts.append(Part(node_source.name, nodes, self.context, is_node_table=True))
        resolve_node_types(parts, self.context)
        network = merge_parts(parts, self.context)
        self.write_notes(parts, network)
        return network

    def assign_roles(self) -> None:
        for key in self.sources:
            if self.get_options(key)["role"] != "ignored":
                with self.capture_error(key):
                    file = self.open_file(key, {})
                    detect_reader(file)  # Raises for a binary file or an unsupported format.
                    self.files[key] = file
        guesses = dict(zip(self.files, guess_file_roles(list(self.files.values())), strict=True))
        listed = {
            self.get_options(key)[option] for key in self.files for option in AXIS_OPTIONS.values()
        }
        for key in self.sources:
            guess = "names" if key in listed else guesses.get(key, "links")
            self.roles[key] = self.get_options(key)["role"] or guess
            self.report.files[key].options["role"] = self.roles[key]

    def get_keys(self, role: str) -> list[str]:
        return [key for key in self.files if self.roles[key] == role]

    def get_options(self, key: str) -> dict[str, Any]:
        """Return the options of the file `key`, with the shared options as defaults."""
        shared = self.context.options
        local = (shared.get(FILE_OPTIONS) or {}).get(key, {})
        role = self.roles.get(key, "links")
        # `min_weight` applies to the combined network, and `node_…` to the `nodes` argument.
        inherited = {
            name: value for name, value in shared.items()
            if name not in (FILE_OPTIONS, "min_weight") and not name.startswith("node_")
            and (role == "links" or name == "encoding")
        }  # fmt: skip
        options = {**FileOptions().get_params(), **inherited, **local}
        if role == "nodes":
            options |= {f"node_{name}": v for name, v in local.items() if f"node_{name}" in options}
        source_type, target_type = map(options.get, TYPE_OPTIONS)
        if options["two_mode"] is None and source_type and target_type:
            options["two_mode"] = source_type != target_type
        return options

    def open_file(self, key: str, overrides: Options) -> InputFile:
        context = ReadContext({**self.get_options(key), **overrides}, report=FileReport())
        context.record("role", self.roles.get(key))
        is_node_table = self.roles.get(key) == "nodes"
        file = open_file(
            self.sources[key], context, is_node_table, None if is_node_table else guess_edge_member
        )
        file.siblings = [*(other for name, other in self.files.items() if name != key), file]
        return file

    def read_list(self, key: str) -> pd.Index:
        file = self.open_file(key, {})
        report = self.report.files[key] = _get_file_report(file.context.report)
        names = read_name_list(file)
        file.context.resolve(TYPE_OPTIONS[0], infer_list_type(key))
        report.preview = pd.DataFrame({"name": names[:PREVIEW_ROWS]})
        report.summary = format_count(len(names), "name")
        return names

    def read_part(self, key: str, read: Callable[[str, InputFile], Network]) -> Part:
        contexts = {}

        def read_candidate(overrides: Options) -> Network:
            file = self.open_file(key, overrides)
            try:
                network = read(key, file)
            except InputError as error:
                error.report = file.context.report
                raise
            contexts[network.report] = file.context
            return network

        network = read_unambiguous(read_candidate)
        is_inferred = contexts[network.report].options["two_mode"] is None
        if is_inferred and not network.types and len({*infer_type_pair(key)}) == 2:
            # The name user_movie.txt shows two modes, unless a text id occurs in both.
            bipartite = read_unambiguous(
                lambda changes: read_candidate({**changes, "two_mode": True})
            )
            are_numbers = network.nodes.index.astype("str").str.isdecimal().all()
            network = bipartite if are_numbers or bipartite.n_nodes == network.n_nodes else network
        report = self.report.files[key] = _get_file_report(network.report)
        report.summary = format_count(network.n_nodes, "node")
        if self.roles[key] == "links":
            report.summary += f", {format_count(network.n_edges, 'link')}"
            report.sample = build_link_sample(network)
        context = contexts[network.report]
        # The type of an axis with a name list is that of the list.
        types = {
            option: self.report.files[name].options[TYPE_OPTIONS[0]]
            for option, name in zip(
                TYPE_OPTIONS, map(report.options.get, AXIS_OPTIONS.values()), strict=True
            )
            if name in self.lists and not context.options[option]
        }
        if not network.types and not split_file_name(str(types.get(TYPE_OPTIONS[0]))):
            types = {}  # A list such as names.txt gives no type to a one-mode matrix.
        context = replace(context, options={**context.options, **types})
        return Part(key, network, context, self.roles[key] == "nodes")

    def read_links(self, key: str, file: InputFile) -> Network:
        context = file.context
        is_requested = any(
            context.options[name] not in (None, NONE) for name in AXIS_OPTIONS.values()
        )
        lengths = set(map(len, self.lists.values()))
        may_be_matrix = self.lists and context.options["form"] in (None, "matrix")
        if is_requested or (may_be_matrix and find_matrix_shape(file, lengths)):
            entries = read_matrix_entries(file, self.read_file)
            corner = entries.tocsr()[:PREVIEW_ROWS, :PREVIEW_ROWS].toarray()
            context.report.preview = (
                pd.DataFrame(corner).map("{:g}".format).rename(columns=lambda i: f"column {i + 1}")
            )
            names = choose_name_lists(key, entries.shape, self.lists, context)
            labels = [self.lists[name] if name else None for name in names]
            is_square = entries.shape[0] == entries.shape[1] and names[0] == names[1]
            is_one_mode = not context.resolve("two_mode", not is_square)
            return build_named_matrix(entries, labels, is_one_mode, context)
        network = self.read_file(file)
        if self.lists and context.report.options.get("form") == "matrix":
            for option in AXIS_OPTIONS.values():
                context.record(option, NONE, [*self.lists, NONE])
        if network.provenance.bibliography:
            raise InputError(
                "A bibliography can be combined only with other exports and a node table."
            )
        return network

    def check_list_is_used(self, key: str, parts: list[Part], ids: pd.Index) -> None:
        """Read an unused list as a node table if it has some of `ids`, or else raise."""
        resolved = [part.context.report.options for part in parts]
        if any(key == options.get(name) for options in resolved for name in AXIS_OPTIONS.values()):
            return
        if is_in(self.lists[key], ids).any() and not self.get_options(key)["role"]:
            self.roles[key] = "nodes"
            return
        raise InputError(
            f"It lists {format_count(len(self.lists[key]), 'name')}, which are not the ids of "
            "another file. No matrix uses it: a list needs one name per row, or one per column."
        )

    @contextmanager
    def capture_error(self, key: str) -> Iterator[None]:
        """Record the error of the file `key`, so that the other files still get their reports."""
        try:
            yield
        except InputError as error:
            if error.report:
                self.report.files[key] = _get_file_report(error.report)
            self.errors.setdefault(key, error)

    def raise_first_error(self) -> None:
        """Raise the first recorded error, with remedies that set the options of its file."""
        for key, cause in self.errors.items():
            # For a file of the list, ignoring the node table is the remedy that is added below.
            remedies = {k: v for k, v in cause.remedies.items() if "node_id" not in v}
            if not cause.previews:
                remedies = {**remedies, f"Ignore {quote_value(key)}": {"role": "ignored"}}
            current = self.context.options.get(FILE_OPTIONS)
            error = InputError(
                str(cause) if quote_value(key) in str(cause) else f"{quote_value(key)}: {cause}",
                {
                    label: update_file_options(current, key, change)
                    for label, change in remedies.items()
                },
                parameters=cause.parameters,
            )
            error.previews, self.report.failed_file = cause.previews, key
            raise error from cause

    def write_notes(self, parts: list[Part], network: Network) -> None:
        """Put the notes of the files before those of the merge, and end with a summary."""
        merge_notes, self.report.notes = self.report.notes, []
        for key, report in self.report.files.items():
            report.notes = [note for note in report if not _NETWORK_NOTE.match(note)]
            for note in ["It is ignored."] if self.roles[key] == "ignored" else report:
                self.report.add(prefix_note(f"{quote_value(key)}: ", note))
        self.report.notes += merge_notes
        if (is_isolated := network.degrees == 0).any():
            count, ids = (
                format_count(is_isolated.sum(), "isolated node"),
                network.nodes.index[is_isolated],
            )
            self.report.add(
                DataChange(
                    f"Kept {count}, unknown to the links: {format_list(ids)}.", f"Kept {count}."
                )
            )
        assert network.relation is not None
        types = f", between the node types {format_list(network.types, 8)}" if network.types else ""
        relations = format_list(network.relation.categories, 8)
        count = format_count(len(network.relation.categories), "relation")
        self.report.add(f"The files make {count}, {relations}{types}.")


def _get_file_report(report: object) -> FileReport:
    assert isinstance(report, FileReport)
    return report


def _read_nodes(ids: pd.Index, key: str, file: InputFile) -> Network:
    """Return the node table in `file`, keyed by some of `ids`, as a network with no links."""
    edges = pd.DataFrame({"source": ids, "target": ids})
    table = add_node_table(RawGraph(edges), edges, file).nodes
    assert table is not None
    nodes = choose_roles(table, file.context)
    keys = nodes.filter(["type"]).reset_index(names="_id")
    if (repeats := keys.duplicated().to_numpy()).any():
        file.add_note(
            DataChange(
                f"Kept the first row of repeated ids: {format_list(nodes.index[repeats])}.",
                "Kept the first row of each repeated node id.",
            )
        )
    if file.context.report.preview is None and key:
        file.context.report.preview = table.head(PREVIEW_ROWS).reset_index(allow_duplicates=True)
    no_links = np.empty(0, np.int32)
    return Network(nodes[~repeats], no_links, no_links, np.empty(0), report=file.context.report)
