"""Import of project and settings files into a session, with a report of the outcome."""

from collections.abc import Collection
from dataclasses import replace

import streamlit as st

from dashboard.error_messages import substitute_labels
from dashboard.escaping import escape_markdown
from dashboard.session.community_names import get_name_text
from dashboard.session.data_parameters import drop_data_parameters
from dashboard.session.network_spec import UPLOAD, NetworkSource, NetworkSpec, resolve_sample_source
from dashboard.session.state import PendingImport, SessionState
from graphnmf import InputError, Settings
from graphnmf.experiment.project import Project
from graphnmf.experiment.settings_file import LEGACY_READ_OPTIONS
from graphnmf.experiment.tasks import TASKS
from graphnmf.formatting import format_list, quote_value
from graphnmf.preprocessing.filter_options import Filters


def open_project(session: SessionState, project: Project, file_name: str) -> NetworkSpec:
    source = NetworkSource.from_project(project, file_name)
    session.switch_source(source)
    for task in TASKS:
        session.set_task_settings(project.settings_for(task))
    session.sweep.task, session.deferred_settings = project.settings.task, None
    description = f"the project {quote_value(file_name)}"
    session.pending_import = PendingImport(description, project.settings)
    return NetworkSpec(source, project.settings)


def load_settings(session: SessionState, data: bytes, page_task: str | None) -> None:
    """Apply the settings file `data`, or defer it if its network file is not uploaded yet."""
    try:
        settings = Settings.from_json(data)
        source = _resolve_source(session, settings)
    except InputError as error:
        session.notice = f"No settings were loaded. {substitute_labels(error)}"
        return
    files = _get_file_names(settings)
    is_uploaded = source and source.key == UPLOAD and _matches_files(files, source)
    session.deferred_settings = None if is_uploaded or "sample" in settings.source else settings
    if source is None:
        session.set_task_settings(drop_data_parameters(replace(settings, source={})))
        session.notice = (
            f"The settings for {TASKS[settings.task].title} were saved on "
            f"{format_list(files) or 'an uploaded file'}. Their read options and filters "
            "are not applied yet: upload the file on the Network page to apply them."
        )
        return
    warnings = [_describe_source_mismatch(files, source)] if session.deferred_settings else []
    if source == session.spec.source and settings.task != page_task:
        settings, kept_titles = _merge_preprocessing(settings, session.spec.settings)
        if kept_titles:
            warnings.append(f"They do not set {kept_titles}, so yours stays.")
    session.request_network(_apply_settings(session, settings, source, warnings))


def apply_deferred_settings(session: SessionState, spec: NetworkSpec) -> NetworkSpec:
    """Return `spec` with the deferred settings applied, if it is a new upload."""
    deferred, source = session.deferred_settings, spec.source
    known = (session.upload_spec, session.failure and session.failure.spec)
    # Changing read options reuses the `files` tuple, whereas a new upload creates another.
    if deferred is None or any(other and other.source.files is source.files for other in known):
        return spec
    files, session.deferred_settings = _get_file_names(deferred), None
    warnings = [] if _matches_files(files, source) else [_describe_source_mismatch(files, source)]
    return _apply_settings(session, deferred, source, warnings)


def report_import(session: SessionState) -> None:
    """Report what the pending import could apply, which is known once the network is loaded."""
    pending, session.pending_import = session.pending_import, None
    if pending is None:
        return
    description = pending.description
    if session.failure:
        session.notice = f"Could not apply {description} to the network, for the reason below."
        return
    applied = session.spec.settings
    ids = set(session.network.nodes.index.astype("str")) if applied.names else set()
    warnings = list(pending.warnings)
    absent = (value for node_id, value in applied.names.items() if node_id not in ids)
    if unmatched := list(filter(None, map(get_name_text, absent))):
        warnings.append(f"No node here belongs to the named communities {format_list(unmatched)}.")
    if dropped := _get_filter_titles(pending.settings.filters.keys() - applied.filters.keys()):
        warnings.append(f"This network has nothing for {format_list(dropped)} to act on.")
    session.notice = " ".join([f"Loaded {description}.", *warnings]) if warnings else ""
    if not warnings:
        st.toast(escape_markdown(f"Loaded {description}."))


def _apply_settings(
    session: SessionState, settings: Settings, source: NetworkSource, warnings: list[str]
) -> NetworkSpec:
    session.switch_source(source)
    # Settings saved on a model's page have no study, so the current study is kept.
    study = settings.study or session.task_settings[settings.task].study
    session.set_task_settings(replace(settings, source={}, study=study))
    if settings.study:
        session.sweep.task = settings.task
    description = f"the settings for {TASKS[settings.task].title}"
    session.pending_import = PendingImport(description, settings, tuple(warnings))
    return NetworkSpec(source, Settings(settings.task).with_network_settings(settings))


def _resolve_source(session: SessionState, settings: Settings) -> NetworkSource | None:
    """Return the source that `settings` apply to, or None if its file is not uploaded."""
    current, files = session.spec.source, _get_file_names(settings)
    if "sample" in settings.source:
        return resolve_sample_source(settings.source["sample"], settings.source.get("options", {}))
    if session.failure and session.failure.spec.source.key == UPLOAD:
        return session.failure.spec.source
    if current.key == UPLOAD:
        return current
    if session.upload_spec and files == session.upload_spec.source.descriptor["files"]:
        return session.upload_spec.source
    has_read_options = any(
        item not in LEGACY_READ_OPTIONS.items() for item in settings.reading.items()
    )
    return None if files or (has_read_options and not current.is_from_file) else current


def _matches_files(files: list[str], source: NetworkSource) -> bool:
    return files in ([], source.descriptor["files"])


def _describe_source_mismatch(files: list[str], source: NetworkSource) -> str:
    saved_on = f"were saved on {format_list(files)}" if files else "do not name their network"
    return f"They {saved_on}, and are applied to {quote_value(source.title)}."


def _get_filter_titles(filters: Collection[str]) -> list[str]:
    return [declared.title for name, declared in Filters.parameters().items() if name in filters]


def _get_file_names(settings: Settings) -> list[str]:
    files = settings.source.get("files")
    return list(map(str, files)) if isinstance(files, list) else []


def _merge_preprocessing(new: Settings, old: Settings) -> tuple[Settings, str]:
    """Merge another page's preprocessing settings `new` into `old`.

    Return the merged settings and the labels of the options that keep their `old` value.
    """
    merged = replace(
        new,
        reading={**old.reading, **new.reading},
        thesaurus={**old.thesaurus, **new.thesaurus},
        names=new.names or old.names,
    )
    if new.projection not in (None, old.projection):
        return merged, ""
    filters = {**old.filters, **new.filters}
    options = old.projection_options | new.projection_options
    merged = replace(merged, projection=old.projection, filters=filters, **options)
    kept_titles = _get_filter_titles(old.filters.keys() - new.filters.keys())
    if old.projection != new.projection:
        kept_titles.insert(0, "Projection")
    return merged, format_list(kept_titles)
