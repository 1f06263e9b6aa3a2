"""The input flags, and loading the settings and the network that they specify."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphnmf.cli.flags import (
    INPUT_FILE,
    Flag,
    build_parameter_flag,
    collect_flag_values,
    get_reading_flag_name,
    parse_assignments,
)
from graphnmf.cli.terminal import log_lines
from graphnmf.errors import InputError
from graphnmf.experiment.project import DataFile, Project, is_project
from graphnmf.experiment.settings import (
    PROJECTION,
    READING_PREFIX,
    VARY_PREFIX,
    Settings,
)
from graphnmf.experiment.tasks import TASKS
from graphnmf.formatting import format_count, quote_value
from graphnmf.io import ReadOptions, parse_network
from graphnmf.io.multifile.options import FILE_OPTIONS, FileOptions, update_file_options
from graphnmf.io.options import NONE
from graphnmf.links import METHODS
from graphnmf.metapaths.parameters import PATH_WEIGHT
from graphnmf.network import Network
from graphnmf.network.relations import get_relation_mask
from graphnmf.parameters import Parameter
from graphnmf.preprocessing.bibliometric_views import list_views
from graphnmf.preprocessing.filter_options import Filters
from graphnmf.preprocessing.projection_options import ProjectionOptions
from graphnmf.preprocessing.thesaurus_rules import read_thesaurus
from graphnmf.samples import SAMPLES

_RELATION = "relation"
# `--relation` and `--directed` are reading options, so the model's have other names.
_MODEL_FLAGS = {_RELATION: "--predict", "directed": "--predict-directed"}
_THESAURUS_HELP = "A table of “label” and “replace by” that merges, renames or drops nodes."
_PATH_FLAGS = [
    Flag("--path", section="Model", key="paths", multiple=True, help="A meta-path; repeatable."),
    Flag(
        "--path-weight",
        section="Model",
        multiple=True,
        metavar="PATH=X",
        help="A fixed meta-path weight; repeatable.",
    ),
]


def build_input_flags(task: str) -> list[Flag]:
    declared, filters = _collect_task_parameters(task), Filters.parameters()
    reading = [option for name, option in ReadOptions.parameters().items() if name not in filters]
    preprocessing = ProjectionOptions.parameters() | filters
    return [
        *(_PATH_FLAGS if declared.pop("paths", None) else []),
        *map(_build_model_flag, declared.values()),
        Flag("--nodes", section="Network", type=INPUT_FILE, help="The node table."),
        Flag("--settings", section="Network", type=INPUT_FILE, help="A JSON settings file."),
        Flag("--thesaurus", section="Network", type=INPUT_FILE, help=_THESAURUS_HELP),
        build_parameter_flag(PROJECTION, "Network", flag_name="--project"),
        *(build_parameter_flag(option, "Network") for option in preprocessing.values()),
        *map(_build_reading_flag, reading),
        Flag(
            "--file-option",
            section="Reading",
            multiple=True,
            metavar="FILE:OPTION=VALUE",
            help="An option of one of several files; repeatable.",
        ),
    ]


def resolve_settings(
    task: str, flags: list[Flag], options: Mapping[str, Any], project: Project | None
) -> Settings:
    """Return the settings from `--settings`, or else from `project`, overridden by the flags."""
    saved = project.settings_for(task) if project else Settings(task)
    if options["settings"]:
        saved = Settings.from_json(options["settings"].read_bytes())
    if saved.task != task:
        raise InputError(f"The settings file is for the task {saved.task}, not {task}.")
    if options["thesaurus"]:
        thesaurus = {**saved.thesaurus, **read_thesaurus(options["thesaurus"])}
        saved = replace(saved, thesaurus=thesaurus)
    texts = collect_flag_values(flags, options)
    if weights := parse_assignments(options.get("path_weight", ()), "--path-weight"):
        texts["weighting"] = Parameter.format({k: PATH_WEIGHT.parse(v) for k, v in weights.items()})
    for name, values in parse_assignments(options.get("vary", ()), "--vary").items():
        texts[VARY_PREFIX + name.replace("-", "_")] = values
    # Filtering while reading saves memory, but a projection or a thesaurus changes the weights.
    is_projected = texts.get(PROJECTION.name, saved.projection) not in (None, NONE)
    if "min_weight" in texts and not is_projected and not saved.thesaurus:
        texts[f"{READING_PREFIX}min_weight"] = texts["min_weight"]
    settings = _apply_file_options(saved.with_text(texts), options["file_option"])
    # `set_params` raises the error for a flag that belongs to another method.
    model = settings.model()
    inapplicable = _collect_task_parameters(task).keys() - TASKS[task].get_parameters(model)
    model.set_params(**{name: texts[name] for name in inapplicable if name in texts})
    return settings


def _apply_file_options(settings: Settings, texts: Sequence[str]) -> Settings:
    """Return `settings` with the FILE:OPTION=VALUE arguments of `--file-option`."""
    reading, declared = dict(settings.reading), FileOptions.parameters()
    for text in texts:
        match = re.fullmatch(r"(.+?):([\w-]+)=(.*)", text)
        if not match or (name := match[2].replace("-", "_")) not in declared:
            raise InputError(
                f"--file-option takes FILE:OPTION=VALUE, not {quote_value(text)}. "
                f"The options are {', '.join(declared)}."
            )
        changes = {name: declared[name].parse(match[3])}
        reading |= update_file_options(reading.get(FILE_OPTIONS), Path(match[1]).name, changes)
    return replace(settings, reading=reading)


def find_sources(files: tuple[str, ...], nodes: Path | None) -> tuple[list[Path], Path | None]:
    """Return the network paths and the node table. A file takes precedence over a sample."""
    if len(files) == 1 and files[0] in SAMPLES and not Path(files[0]).is_file():
        return [SAMPLES[files[0]].path], nodes or SAMPLES[files[0]].nodes_path
    for file in files:
        if not Path(file).exists():
            raise InputError(f"{quote_value(file)} is not a file or sample: {', '.join(SAMPLES)}.")
    return [Path(file) for file in files], nodes


def load_network(settings: Settings, source: Project | list[Path], nodes: Path | None) -> Network:
    """Read and preprocess the network, and log the reading report."""
    stages = settings.run_pipeline(_read_source(settings, source, nodes))
    network = stages.select_network(settings.task)
    log_lines(*dict.fromkeys([*stages.in_period.report, *network.report]))
    if stages.should_skip_projection(settings.task):
        log_lines("The projection removes the node types, so it and its filters are skipped.")
    elif settings.projection is None and network.origin:
        others = ", ".join([*list_views(stages.raw)[1:], NONE])
        log_lines(f"--project selects the other views: {others}.")
    node_count = format_count(network.n_nodes, "node")
    log_lines(f"{node_count} and {format_count(network.n_edges, 'link')}.")
    return network


def _read_source(settings: Settings, source: Project | list[Path], nodes: Path | None) -> Network:
    """Read the network. If `--relation` is a relation and not a column, suggest `--predict`."""

    def read_with(options: Mapping[str, Any]) -> Network:
        if not isinstance(source, Project):
            return parse_network(source, nodes, **options)
        project = replace(source, nodes=DataFile.from_path(nodes)) if nodes else source
        return project.read(options)

    try:
        return read_with(settings.reading)
    except InputError as error:
        reading = dict(settings.reading)
        if (relation := reading.pop(_RELATION, None)) is None:
            raise
        try:
            get_relation_mask(read_with(reading), relation)
        except InputError:
            raise error from None
        raise InputError(
            f"--relation names the column of relations, and {quote_value(relation)} is one of its "
            f"values. To predict such links, use --predict {shlex.quote(relation)}."
        ) from error


def open_project(paths: Sequence[Path]) -> Project | None:
    return Project.open(paths[0]) if len(paths) == 1 and is_project(paths[0]) else None


def _build_reading_flag(option: Parameter) -> Flag:
    flag_name = get_reading_flag_name(option.name)
    return build_parameter_flag(option, "Reading", READING_PREFIX, flag_name)


def _build_model_flag(parameter: Parameter) -> Flag:
    return build_parameter_flag(parameter, "Model", flag_name=_MODEL_FLAGS.get(parameter.name, ""))


def _collect_task_parameters(task: str) -> dict[str, Parameter]:
    """Return the parameters of all methods of `task`, preferring the default's declarations."""
    declared = TASKS[task].get_parameters()
    for model in METHODS.values() if TASKS[task].has_methods else ():
        declared |= {k: v for k, v in model.parameters().items() if k not in declared}
    return declared
