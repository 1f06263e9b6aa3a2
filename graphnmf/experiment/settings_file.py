"""The JSON format of settings files: serialization, validation and version migration."""

import json
from typing import Any

from graphnmf.errors import InputError
from graphnmf.experiment.study import ONE_AXIS, Study
from graphnmf.formatting import format_list
from graphnmf.io.options import NONE
from graphnmf.preprocessing.bibliometric_views import find_view
from graphnmf.samples import SAMPLES

VERSION = 4
# A file omits default values, so an older file is given the defaults that it was saved with. Each
# row holds the last version with that default, the task, the section, the key and the value.
_PREVIOUS_DEFAULTS = [
    (2, "metapaths", "parameters", "weighting", "cbow"),
    (2, "metapaths", "study", "score", "auc"),
    (2, "links", "study", "score", "precision"),
    (3, "communities", "study", "score", "nmi,modularity"),
]
# The measure that a preset opened on, up to version 3.
_PREVIOUS_PRESET_MEASURES = {"alpha-beta": "sureness"}
# The reading options that reproduce an earlier reader, by the last version that had it.
_PREVIOUS_READERS: dict[int, dict[str, Any]] = {
    2: {"sign": "none", "skip_na": False, "legacy_inference": True},
    3: {"directed": False},
}
LEGACY_READ_OPTIONS = _PREVIOUS_READERS[2] | _PREVIOUS_READERS[3]


def serialize_json(content: dict[str, Any]) -> bytes:
    """Return `content` as indented UTF-8 JSON, with numpy scalars converted to Python values."""
    text = json.dumps(content, indent=2, ensure_ascii=False, default=lambda value: value.item())
    return f"{text}\n".encode()


def check_version(file_type: str, version: object, max_version: int) -> None:
    """Raise `InputError` if the file was written by a newer graphnmf."""
    if type(version) is int and version > max_version:
        raise InputError(
            f"The {file_type} has version {version}, and this graphnmf reads up to "
            f"version {max_version}. Upgrade graphnmf to open it."
        )


def parse_settings_json(data: bytes | str, allowed_keys: list[str]) -> dict[str, Any]:
    """Check the version and keys, and return the values migrated to the current version."""
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The settings file is not valid JSON: {error}.") from error
    version = content.pop("version", None) if isinstance(content, dict) else None
    if type(version) is not int or version < 1 or "task" not in content:
        raise InputError("This is not a settings file: it needs a “version” and a “task”.")
    check_version("settings file", version, VERSION)
    if unknown := [key for key in content if key not in allowed_keys]:
        allowed = ", ".join(allowed_keys)
        raise InputError(f"Unknown settings key {format_list(unknown)}. Valid keys: {allowed}.")
    study = content.get("study")
    axes = study.get("vary") if isinstance(study, dict) else None
    for section in content.get("parameters"), axes:
        if isinstance(section, dict):
            for name, value in list(section.items()):
                if is_obsolete(content.get("method"), name, value):
                    del section[name]
    _restore_previous_defaults(content, version)
    if version <= 3 and (view := find_view(content.get("projection"))) and view.is_vocabulary:
        # Only references were cut, and no weights were normalized.
        content |= {
            "min_occurrences": 2 if view.name == "co-citation" else 1,
            "normalization": NONE,
        }
    source, reading = content.get("source"), content.get("reading", {})
    # The bundled samples and the generators read the same in every version; a course's may not.
    sample = str(source.get("sample")) if isinstance(source, dict) else ""
    is_sample = sample in SAMPLES or sample.startswith("generated-")
    for last_version, options in _PREVIOUS_READERS.items():
        if version <= last_version and not is_sample and isinstance(reading, dict):
            content["reading"] = reading = options | reading
    return content


def _restore_previous_defaults(content: dict[str, Any], version: int) -> None:
    study_types = Study.parameters()["study"].choices
    for last_version, task, section, key, value in _PREVIOUS_DEFAULTS:
        values = content.get(section, {})
        if version > last_version or content["task"] != task or not isinstance(values, dict):
            continue
        # A preset has its own measure, and an empty section describes no sweep.
        if section != "study" or (values and values.get("study", ONE_AXIS) in study_types):
            content[section] = values | {key: values.get(key, value)}
        elif measure := _PREVIOUS_PRESET_MEASURES.get(str(values.get("study"))):
            content[section] = values | {key: values.get(key, measure)}


def is_obsolete(method: Any, name: str, value: Any) -> bool:
    """Return whether a stored parameter or sweep axis has no effect, and is dropped on reading.

    Version 0.2 stored a `formulation` for the ensemble, whose only value was "recommended".
    """
    is_formulation = method == "Ensemble" and name == "formulation"
    return is_formulation and value in ("recommended", ["recommended"])
