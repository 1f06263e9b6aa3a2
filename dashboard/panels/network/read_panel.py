"""The panel that shows how each file is read: its column roles, its options and the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from dashboard.components.widgets import bind_widget, render_lazy_expander
from dashboard.escaping import escape_markdown
from dashboard.panels.network.column_mapper import render_column_tools, render_columns, update_roles
from dashboard.panels.network.read_options import render_read_options, set_option
from dashboard.session.network_spec import NetworkSpec
from dashboard.session.state import SessionState
from graphnmf import InputError
from graphnmf.formatting import format_count
from graphnmf.io import build_read_options
from graphnmf.io.column_roles import COLUMN_OPTIONS
from graphnmf.io.multifile.options import (
    FILE_OPTIONS,
    FILE_ROLES,
    CombinedReport,
    FileOptions,
    FileReport,
    list_file_keys,
    update_file_options,
)
from graphnmf.io.multifile.reader import build_link_sample
from graphnmf.network.report import Report

DRAFT_KEY, PINNED_KEY, SELECTED_FILE_KEY = "mapper-draft", "mapper-pinned", "mapper-file"
# The options that say what a file contributes to a network of several files.
RELATION_OPTIONS = (
    "role",
    "relation_name",
    "source_node_type",
    "target_node_type",
    "row_list",
    "column_list",
)
MAX_PREVIEW_COLUMNS = 100


class Draft(NamedTuple):
    """The user's `roles`, which may be incomplete. They apply while the options are `reading`."""

    file: tuple[Any, str | None]
    reading: Mapping[str, Any]
    roles: dict[str, str]


def is_panel_pinned(session: SessionState) -> bool:
    """Return whether the panel is above the map: from a failed read, until the user closes it."""
    if session.failure and session.failure.spec.source != session.spec.source:
        return _has_content(session.failure.error.report)
    return st.session_state.get(PINNED_KEY) == session.spec.source.cache_key


def pin_panel(session: SessionState) -> None:
    st.session_state[PINNED_KEY] = session.spec.source.cache_key


def unpin_panel() -> None:
    st.session_state.pop(PINNED_KEY, None)


def render_read_panel(session: SessionState, is_pinned: bool) -> None:
    """Render the panel for the input that failed, if any, or else for the loaded network."""
    spec, report, failure = session.spec, session.stages.raw.report, session.failure
    if failure and not is_pinned and failure.spec.source != spec.source:
        failure = None
    if failure:
        spec = failure.spec
        report = failure.error.report or report
    key = None
    if isinstance(report, CombinedReport):
        key = _select_file(report)
        report = report.files[key]
    _FilePanel(session, spec, report, key, is_pinned, failure is not None).render()


def _has_content(report: Report | None) -> bool:
    return isinstance(report, CombinedReport) or (report is not None and report.preview is not None)


def _select_file(report: CombinedReport) -> str:
    """Render the list of files, and return the key of the selected one."""
    selected, failed_file = st.session_state.get(SELECTED_FILE_KEY, (None, None))
    if selected not in report.files or report.failed_file not in (None, failed_file):
        selected = report.failed_file or next(iter(report.files))
    st.session_state[SELECTED_FILE_KEY] = selected, report.failed_file

    def select_file(key: str) -> None:
        st.session_state[SELECTED_FILE_KEY] = key, report.failed_file

    def format_file(key: str) -> str:
        role = report.files[key].options.get("role", "links")
        suffix = "" if role == "links" else f" :gray[{FILE_ROLES[role].lower()}]"
        return escape_markdown(key) + suffix

    labels = {format_file(key): key for key in report.files}
    bind_widget(
        st.segmented_control,
        "File",
        f"mapper-files-{hash(tuple(labels))}",
        format_file(selected),
        lambda label: select_file(labels[label]),
        options=list(labels),
        required=True,
        label_visibility="collapsed",
    )
    return selected


@dataclass
class _FilePanel:
    """The controls of one file. `file_key` is None unless the files are read separately."""

    session: SessionState
    spec: NetworkSpec
    report: Report
    file_key: str | None
    is_pinned: bool
    has_failed: bool

    @property
    def key(self) -> str:
        return f"mapper-{abs(hash(self.file))}"

    @property
    def file(self) -> tuple[Any, str | None]:
        return self.spec.source.cache_key, self.file_key

    @property
    def overrides(self) -> Mapping[str, Any]:
        reading = self.spec.settings.reading
        return reading.get(FILE_OPTIONS, {}).get(self.file_key, {}) if self.file_key else reading

    @property
    def roles(self) -> dict[str, str]:
        file, reading, roles = st.session_state.get(DRAFT_KEY, (None, None, {}))
        is_current = (file, reading) == (self.file, self.spec.settings.reading)
        return (
            roles if is_current and roles.keys() == self.report.roles.keys() else self.report.roles
        )

    def render(self) -> None:
        names = self.list_options()
        render_options = partial(
            render_read_options,
            report=self.report,
            overrides=self.overrides,
            key=self.key,
            set_options=self.set_options,
        )
        if self.file_key:
            render_options([name for name in RELATION_OPTIONS if name in names])
        roles, preview, problem = self.roles, self.report.preview, ""
        toolbar = st.container(horizontal=True, vertical_alignment="center")
        if roles and preview is not None:
            with toolbar:
                set_header = partial(set_option, self.set_options, "header")
                bind_widget(
                    st.toggle,
                    "First row is a header",
                    f"{self.key}-header",
                    self.has_header,
                    set_header,
                )
                indices = render_column_tools(roles, self.key, self.set_roles)
            render_columns(preview, roles, indices, self.key, self.set_roles)
            problem = _validate_roles(roles)
        elif preview is not None:
            rows = preview.iloc[:, :MAX_PREVIEW_COLUMNS].astype("str").rename(columns=str)
            st.dataframe(rows, hide_index=True, height=min(38 + 30 * len(rows), 160), row_height=30)
        with toolbar:
            self.render_actions(is_complete=bool(roles) and not problem)
        self.render_result(problem)
        if self.report.options.get("ignore_case") is False:
            merge_ids = partial(self.set_options, ignore_case=True)
            st.button("Merge ids that differ only in letter case", on_click=merge_ids)
        if others := [name for name in names if name not in RELATION_OPTIONS]:
            render_lazy_expander("More options", "mapper-options", partial(render_options, others))

    @property
    def has_header(self) -> bool:
        default = next(iter(self.report.roles)) != "column 1"
        return bool(self.overrides.get("header", self.report.options.get("header", default)))

    def list_options(self) -> list[str]:
        """Return the applicable options, except those that the column roles set."""
        report, overrides = self.report, self.overrides
        skipped = {FILE_OPTIONS, *([*COLUMN_OPTIONS, "header"] if report.roles else [])}
        if "distance" in self.roles.values():
            skipped.remove("weight_transform")
        # The sidebar has controls for the direction and the `min_weight` of the whole network.
        if not self.file_key:
            skipped.add("directed")
        if not self.file_key and "min_weight" not in overrides:
            skipped.add("min_weight")
        return [
            name
            for name in FileOptions.parameters()
            if name not in skipped
            and (name in overrides or name in report.options)
            and (name in overrides or name == "node_id" or report.choices.get(name) != ["none"])
        ]

    def render_actions(self, is_complete: bool) -> None:
        files, reading = self.spec.source.files, self.spec.settings.reading
        st.space("stretch")
        if len(files) > 1 and not self.file_key and self.report.roles:
            # Each file starts with the column roles that they had in common.
            shared = {name: reading[name] for name in COLUMN_OPTIONS if name in reading}
            separate = dict.fromkeys(list_file_keys([file.name for file in files]), shared)
            options = dict.fromkeys(shared) | {FILE_OPTIONS: separate}
            st.button(
                "Map each file separately",
                type="tertiary",
                on_click=self.request_read,
                args=(options,),
            )
        if reading or self.roles != self.report.roles:
            st.button(
                "Reset",
                type="tertiary",
                help="Infer everything again.",
                on_click=self.reset_options,
            )
        if self.has_failed and is_complete and "form" not in self.overrides:
            st.button("Use these roles", type="primary", on_click=self.set_roles, args=({},))
        elif self.is_pinned and not self.has_failed:
            st.button("Done", type="primary", on_click=unpin_panel)

    def render_result(self, problem: str) -> None:
        """Show the counts and a few links, or the `problem` of incomplete roles."""
        report, network = self.report, self.session.stages.raw
        if problem:
            st.markdown(f":orange[:material/arrow_upward: {escape_markdown(problem)}]")
        elif isinstance(report, FileReport) and report.summary:
            _render_summary(report.summary, report.sample)
        elif not self.has_failed and not self.file_key:
            counts = (
                f"{format_count(network.n_nodes, 'node')}, {format_count(network.n_edges, 'link')}"
            )
            _render_summary(counts, build_link_sample(network))

    def set_roles(self, changes: dict[str, str]) -> None:
        # The user may change several roles before a slow read lets the panel render again.
        roles = update_roles(self.roles, changes)
        if not _validate_roles(roles):
            options = build_read_options(roles, self.has_header)
            if options["weight_transform"] and "distance" in self.roles.values():
                options["weight_transform"] = (
                    self.overrides.get("weight_transform") or options["weight_transform"]
                )
            self.set_options(**options)
        st.session_state[DRAFT_KEY] = Draft(self.file, self.spec.settings.reading, roles)

    def set_options(self, **options: Any) -> None:
        if self.file_key:
            current = self.spec.settings.reading.get(FILE_OPTIONS)
            options = update_file_options(current, self.file_key, options)
        self.request_read(options)

    def reset_options(self) -> None:
        st.session_state.pop(DRAFT_KEY, None)
        self.request_read(dict.fromkeys(self.spec.settings.reading))

    def request_read(self, options: Mapping[str, Any]) -> None:
        if self.is_pinned:
            st.session_state[PINNED_KEY] = self.spec.source.cache_key
        self.spec = self.spec.with_read_options(**options)
        self.session.request_network(self.spec)


def _validate_roles(roles: Mapping[str, str]) -> str:
    """Return the reason that `roles` do not define a network, or "" if they do."""
    try:
        build_read_options(roles)
    except InputError as error:
        return str(error)
    return ""


def format_links(links: pd.DataFrame, max_links: int) -> list[str]:
    """Return the first rows of `links` as Markdown, such as "Ann – Bo (2)"."""
    lines = []
    for source, target, *details in links.head(max_links).itertuples(index=False):
        values = [
            f"{value:g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
            for value in details
            if pd.notna(value)
        ]
        suffix = f" ({', '.join(values)})" if values else ""
        lines.append(escape_markdown(f"{str(source)[:40]} – {str(target)[:40]}{suffix}"))
    return lines


def _render_summary(counts: str, sample: pd.DataFrame | None) -> None:
    links = [] if sample is None else format_links(sample, 4)
    badges = " ".join(f":gray-badge[{link}]" for link in links)
    st.markdown(f"**{counts}**{', such as ' if links else ''}{badges}")
