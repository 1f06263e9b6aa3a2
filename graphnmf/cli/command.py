"""The common structure of the commands: flags, input loading and output files."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import click
import pandas as pd

from graphnmf.caching import cached_property
from graphnmf.cli.figures import (
    FIGURE_FORMATS,
    FIGURE_TYPES,
    build_figure_flags,
    parse_figure_options,
)
from graphnmf.cli.flags import Command, Flag, build_file_flag
from graphnmf.cli.inputs import (
    build_input_flags,
    find_sources,
    load_network,
    open_project,
    resolve_settings,
)
from graphnmf.cli.terminal import log_lines, log_measures, log_table, print_table, show_progress
from graphnmf.errors import InputError
from graphnmf.evaluation.baselines import (
    MIN_EDGES_FOR_RATE,
    RANKING_MEASURES,
    BaselineRows,
    describe_baselines,
    describe_test_result,
)
from graphnmf.evaluation.protocol import Row
from graphnmf.evaluation.splits import tuned_by
from graphnmf.experiment.agreement import TOP_LINKS, Query
from graphnmf.experiment.evaluation import (
    Comparison,
    aggregate_runs,
    describe_comparison,
    evaluate_runs,
)
from graphnmf.experiment.methods_paragraph import (
    describe_recommendation,
    format_value,
    methods_paragraph,
)
from graphnmf.experiment.settings import Settings
from graphnmf.experiment.stability import Stability, stability_steps
from graphnmf.experiment.tasks import MEASURE_TITLES
from graphnmf.fitting.model import Model, StepDriver
from graphnmf.formatting import format_count, quote_value
from graphnmf.io import write_network, write_table
from graphnmf.io.writers.tables import get_file_format, write_atomically
from graphnmf.layout import layout
from graphnmf.network import Network
from graphnmf.preprocessing.thesaurus import get_merges
from graphnmf.samples import SAMPLES
from graphnmf.sweeps import recommend_parameters

TABLE_FORMATS = ("csv", "xlsx")
GRAPH_FORMATS = ("graphml", "gexf")
_TEST_SET_MEASURES = (*RANKING_MEASURES, "pcc", "score_pcc")


class OutputSpec(NamedTuple):
    """An output flag's help text and allowed file formats."""

    help: str
    formats: tuple[str, ...] = TABLE_FORMATS


_COMMON_OUTPUTS = {
    "figure": OutputSpec("Plot the result.", FIGURE_FORMATS),
    "merges": OutputSpec("Write the merged name variants, as a thesaurus."),
}
_FIT_FLAGS = [
    Flag(
        "--stability", is_flag=True, help="Also refit with other seeds; adds each row's stability."
    ),
    Flag("--recommend", is_flag=True, help="Also find safe ranges and better parameter values."),
]
_FIT_OUTPUTS = {
    "recommendations": OutputSpec("Write the safe ranges and better values; implies --recommend."),
    "history": OutputSpec("Write the training loss at each iteration."),
    "methods": OutputSpec("Write a methods paragraph, with citations.", ("txt",)),
}


@dataclass(frozen=True)
class CommandContext:
    """The inputs of a command. `output_paths` is keyed by flag name.

    `stability_query` is set by `--stability`, and describes the lists that the command writes.
    """

    network: Network
    settings: Settings
    output_paths: Mapping[str, Path]
    figure_options: Mapping[str, Any]
    stability_query: Query | None = None
    recommends: bool = False
    failures: list[InputError] = field(default_factory=list)

    @cached_property
    def stability(self) -> Stability | None:
        """The stability of the command's result, if requested. It is logged when computed."""
        if self.stability_query is None:
            return None
        network = tuned_by(self.network, self.settings.build_protocol().split)
        steps = stability_steps(self.settings.model().fit(network), query=self.stability_query)
        for _ in show_progress(driver := StepDriver(steps), unit=" steps", desc="Refitting"):
            pass
        log_lines(driver.result.describe())
        return driver.result

    def add_stability(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.stability.annotate(table) if self.stability else table

    def write_result(self, table: pd.DataFrame, **graph_extras: Any) -> None:
        """Print or write `table`; for a graph format, write the network with `graph_extras`."""
        path, table = self.output_paths.get("out"), self.add_stability(table)
        if path is None:
            print_table(table)
        elif self.is_graph_output:
            for name in graph_extras.keys() & {"node_columns", "predicted"}:
                graph_extras[name] = self.add_stability(graph_extras[name])
            write_network(self.network, path, positions=layout(self.network), **graph_extras)
        else:
            write_table(table, path)

    @property
    def is_graph_output(self) -> bool:
        return self.out_format in GRAPH_FORMATS

    @property
    def out_format(self) -> str:
        return get_file_format(self.output_paths.get("out", ""))

    def write_tables(self, **builders: Callable[[], pd.DataFrame]) -> None:
        """Build and write each table whose flag is set."""
        if build_summary := builders.get("summary"):
            builders["summary"] = lambda: self.add_stability(build_summary())
        for name, build in builders.items():
            self.write_file(name, lambda path, build=build: write_table(build(), path))

    def write_bytes(self, name: str, serialize: Callable[[], bytes]) -> None:
        self.write_file(name, lambda path: write_atomically(path, serialize()))

    def write_fit_outputs(
        self, model: Model, analyses: Iterable[str] = (), figure_subject: Any = None
    ) -> None:
        """Write the loss history, recommendations, methods paragraph and figure, if requested."""
        extras = self.stability, self._recommend_parameters(model) if self.recommends else None
        self.write_tables(history=lambda: model.history_)
        self.write_bytes("methods", lambda: methods_paragraph(model, *extras, analyses).encode())
        self.write_figure(figure_subject or model)

    def _recommend_parameters(self, model: Model) -> pd.DataFrame | None:
        protocol = self.settings.build_protocol().get_changed_params()
        with self.defer_errors():
            log_lines("Varying each parameter alone, with several seeds.")
            table = recommend_parameters(model, self.network, **protocol)
            values = {name: table[name].map(format_value) for name in ("current", "recommended")}
            log_table(table.assign(**values).drop(columns=["low", "high", "measure"]))
            log_lines(describe_recommendation(table, model))
            self.write_tables(recommendations=lambda: table)
            return table
        return None

    def write_figure(self, subject: Any) -> None:
        def save_figure(path: Path) -> None:
            from graphnmf import plot

            plot.save(plot.of(subject, **self.figure_options), path)

        self.write_file("figure", save_figure)

    def write_file(self, name: str, write: Callable[..., object]) -> None:
        """Call `write(path)` if the output flag `name` is set."""
        if name in self.output_paths:
            with self.defer_errors():
                write(self.output_paths[name])

    @contextmanager
    def defer_errors(self) -> Iterator[None]:
        """Record an `InputError`, to be raised after the other outputs are written."""
        try:
            yield
        except InputError as error:
            self.failures.append(error)

    def run_comparison(self, n_splits: int) -> None:
        """Compare the model with the baselines, log the table, and write `--comparison`."""
        protocol = self.settings.build_protocol().get_changed_params()
        with self.defer_errors():
            comparison = Comparison(self.settings.model(), self.network, n_splits, **protocol)
            for _ in show_progress(filter(None, comparison.steps()), unit=" runs"):
                pass
            _log_comparison(table := comparison.to_table())
            self.write_tables(comparison=lambda: table)

    def run_evaluation(
        self, n_splits: int, *known_rows: Row | None, baselines: BaselineRows | None = None
    ) -> None:
        """Evaluate the model by repeated holdout, log the means, and write `--evaluation`.

        `known_rows` are the results of the first runs, and `baselines` the means of other methods.
        """
        model, protocol = self.settings.model(), self.settings.build_protocol()
        with self.defer_errors():
            runs = evaluate_runs(
                model, self.network, n_splits, protocol, [*filter(None, known_rows)]
            )
            table = aggregate_runs(runs.assign(method=self.settings.method or ""))
            means = table.iloc[0].to_dict()
            shown = [name for name in MEASURE_TITLES if pd.notna(means.get(name))]
            if "hidden" in means:
                log_lines(describe_test_result(means), describe_baselines(means, baselines or {}))
                if means["hidden"] < MIN_EDGES_FOR_RATE:
                    shown = [name for name in shown if name not in _TEST_SET_MEASURES]
            if shown:
                log_lines(f"Means over {format_count(len(runs), 'run')}:")
                log_measures({name: means[name] for name in shown})
            self.write_tables(evaluation=table.reset_index)


def define_command(
    task: str, *task_flags: Flag, is_single_fit: bool = True, **extra_outputs: str | OutputSpec
) -> Callable[..., Command]:
    """Return a decorator that builds a command from a function.

    The function receives a `CommandContext` and the values of `task_flags`. `extra_outputs` adds
    output flags, or overrides `out`; a string is the help text of a table. `is_single_fit` enables
    the outputs that need one fitted model: graph files, the loss history and the methods paragraph.
    """
    result_formats = TABLE_FORMATS + GRAPH_FORMATS if is_single_fit else TABLE_FORMATS
    specs = {"out": OutputSpec("Write the result.", result_formats)}
    for name, spec in extra_outputs.items():
        specs[name] = OutputSpec(spec) if isinstance(spec, str) else spec
    specs |= _COMMON_OUTPUTS | (_FIT_OUTPUTS if is_single_fit else {})
    flags = [
        *task_flags,
        *(_FIT_FLAGS if is_single_fit else ()),
        *(build_file_flag(name, spec.help, spec.formats) for name, spec in specs.items()),
        *build_figure_flags(FIGURE_TYPES[task] if is_single_fit else ()),
        *build_input_flags(task),
    ]
    argument_names = [str(flag.name) for flag in task_flags if not flag.key]

    def build_command(function: Callable[..., None]) -> Command:
        def run(file: tuple[str, ...], nodes: Path | None, **options: Any) -> None:
            paths, nodes = find_sources(file, nodes)
            outputs = {name: options[name] for name in specs if options[name]}
            inputs = [*paths, nodes, options["settings"], options["thesaurus"]]
            _check_outputs(outputs, inputs, specs)
            project = open_project(paths)
            settings = resolve_settings(task, flags, options, project)
            figure_options = parse_figure_options(options)
            if figure_options and "figure" not in outputs:
                raise click.UsageError("The --figure-* flags require --figure FILE.")
            network = load_network(settings, project or paths, nodes)
            query = _build_query(task, options) if is_single_fit and options["stability"] else None
            recommends = options.get("recommend") or "recommendations" in outputs
            context = CommandContext(network, settings, outputs, figure_options, query, recommends)
            context.write_tables(merges=lambda: get_merges(network))
            if options.get("node"):
                network.positions([options["node"]])  # Reject an unknown node before the fit.
            function(context, **{name: options[name] for name in argument_names})
            if context.failures:
                raise InputError(" ".join(map(str, context.failures)))

        params = [click.Argument(["file"], nargs=-1, required=True), *flags]
        epilog = f"FILE is a network in any format, or a sample: {', '.join(SAMPLES)}."
        return Command(task, callback=run, params=params, help=function.__doc__, epilog=epilog)

    return build_command


def _build_query(task: str, options: Mapping[str, Any]) -> Query:
    """Return the lists whose stability is measured: at least `TOP_LINKS`, as in the dashboard."""
    query = Query(**{name: options[name] for name in Query._fields if name in options})
    min_length = TOP_LINKS if task == "links" and query.node is None else 0
    return query._replace(n=max(options.get("top", 0), min_length))


def _log_comparison(table: pd.DataFrame) -> None:
    if "hidden" in table and table["hidden"].max() < MIN_EDGES_FOR_RATE:
        rates = [name + suffix for name in _TEST_SET_MEASURES for suffix in ("", "_sd")]
        log_table(table.drop(columns=["best", *rates], errors="ignore"))
        log_lines(f"With fewer than {MIN_EDGES_FOR_RATE} test links, only the hits are shown.")
    else:
        log_table(table)
        log_lines(describe_comparison(table))


def _check_outputs(
    outputs: Mapping[str, Path], inputs: list[Path | None], specs: Mapping[str, OutputSpec]
) -> None:
    """Validate the output paths before any computation, so that no result is lost."""
    for name, path in outputs.items():
        formats = specs[name].formats
        if any(source and path.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{quote_value(path)} is an input, and will not be overwritten.")
        if get_file_format(path) not in formats:
            raise InputError(f"{quote_value(path)} must end in {_format_suffixes(formats)}.")
        if not path.parent.is_dir():
            raise InputError(f"The output directory {quote_value(path.parent)} does not exist.")
        if not all(os.access(entry, os.W_OK) for entry in (path.parent, path) if entry.exists()):
            raise InputError(f"{quote_value(path)} cannot be written: permission denied.")
    for first, second in combinations(outputs.values(), 2):
        if first.resolve() == second.resolve():
            raise InputError(f"Two outputs have the same path, {quote_value(first)}.")


def _format_suffixes(formats: tuple[str, ...]) -> str:
    *others, last = (f".{suffix}" for suffix in formats)
    return f"{', '.join(others)} or {last}" if others else last
