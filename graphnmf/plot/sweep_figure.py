"""Printed figures of a sweep: curves, a heat map, or one panel per parameter."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from graphnmf.errors import InputError
from graphnmf.experiment.tasks import AGREEMENT, MEASURE_TITLES, TASKS
from graphnmf.formatting import format_count, format_list, quote_value
from graphnmf.plot.canvas import MUTED_COLOUR, PrintFigure, apply_fonts, create_figure, style_axes
from graphnmf.plot.options import Size, sanitize_text
from graphnmf.plot.palette import get_series_style
from graphnmf.sweeps.effects import ColourScale, compute_colour_scale, select_independent_runs

MAX_ANNOTATED_LEVELS = 12
MIN_PANEL_HEIGHT = 30
_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}


def draw_sweep(table: pd.DataFrame, measure: str | None, size: Size) -> PrintFigure:
    names, measure = _split_columns(table, measure)
    table = select_independent_runs(table, measure)
    noise = table.attrs.get("seed_noise") if measure == AGREEMENT else None
    runs = table.dropna(subset=measure).astype({measure: float})
    if runs.empty:
        raise InputError(f"No run of this sweep has a value of {measure}.")
    figure, titles = create_figure(size, layout="constrained"), _get_axis_titles(names)
    measure_title = MEASURE_TITLES.get(measure, measure)
    note = f"Mean of {format_count(runs['seed'].nunique(), 'seed')}"
    if len(names) == 2 and "method" not in names and "varied" not in runs:
        scale = compute_colour_scale(runs, names, measure)
        if _draw_heat_map(figure.subplots(), runs, names, measure, titles, scale):
            note += "; * fewer runs"
        if scale.is_noise:
            note += ". The cells differ by no more than the seeds do"
    else:
        panels = _split_into_panels(runs, names)
        n_columns = min(len(panels), max(int(size[0] / 50), 1))
        n_rows = ceil(len(panels) / n_columns)
        if size[1] < n_rows * MIN_PANEL_HEIGHT:
            min_height = n_rows * MIN_PANEL_HEIGHT
            raise InputError(
                f"At this width, {len(panels)} panels need a height of {min_height} mm."
            )
        grid = figure.subplots(n_rows, n_columns, sharey=True, squeeze=False)
        for axes, (name, panel_runs) in zip(grid.flat, panels.items(), strict=False):
            _draw_curves(style_axes(axes, titles.get(name, name)), panel_runs, name, measure)
            if noise:
                axes.axhspan(*noise, color=MUTED_COLOUR, alpha=0.2, lw=0.8, zorder=0)
        figure.supylabel(measure_title)
        for axes in grid.flat[len(panels) :]:
            axes.remove()
        if runs["seed"].nunique() > 1:
            note += "; the band runs from the worst to the best"
        if noise:
            note += ". Grey: seed noise"
    if len(runs) < len(table):
        note += f". {format_count(len(table) - len(runs), 'run')} had no result"
    figure.supxlabel(f"{note}.", x=0.01, ha="left", size=6.5, color=MUTED_COLOUR)
    return apply_fonts(figure)


def _split_columns(table: pd.DataFrame, measure: str | None) -> tuple[list[str], str]:
    """Return the parameter columns (before `seed`), and `measure` or else the first metric."""
    columns = [name for name in table if name not in ("varied", "error", "auc_is_sampled")]
    if "seed" not in columns[:-1]:
        raise InputError("runs must have parameter columns, then 'seed', then metric columns.")
    names, measures = columns[: columns.index("seed")], columns[columns.index("seed") + 1 :]
    if measure is not None and measure not in measures:
        raise InputError(
            f"measure must be one of {format_list(measures, 12)}; got {quote_value(measure)}."
        )
    return names, measure or measures[0]


def _get_axis_titles(names: list[str]) -> dict[str, str]:
    """Return each parameter's axis title, from the task that declares the most of `names`."""
    candidates = [task.get_axes(task.model_class()) for task in TASKS.values()]
    declared = max(candidates, key=lambda axes: len(axes.keys() & names))
    return {name: declared[name].title if name in declared else name for name in names}


def _split_into_panels(runs: pd.DataFrame, names: list[str]) -> dict[str, pd.DataFrame]:
    grids = runs.groupby("varied", sort=False) if "varied" in runs else [(", ".join(names), runs)]
    panels = {}
    for varied, grid_runs in grids:
        parameters = [name for name in str(varied).split(", ") if name != "method"] or ["method"]
        if len(parameters) > 1 or parameters[0] not in names:
            raise InputError(f"Only one or two parameters at a time can be drawn, got {varied}.")
        panels[parameters[0]] = grid_runs
    return panels


def _draw_curves(axes: Axes, runs: pd.DataFrame, name: str, measure: str) -> None:
    positions, values = _encode_levels(runs[name])
    by_method = name != "method" and "method" in runs and runs["method"].nunique() > 1
    series = runs["method"] if by_method else pd.Series("", runs.index)
    # Only numeric levels are joined by lines.
    is_ordered = any(not isinstance(value, str | bool) for value in runs[name].tolist())
    for index, label in enumerate(series.unique()):
        in_series = (series == label).to_numpy()
        stats = runs[measure][in_series].groupby(positions[in_series]).agg(["mean", "min", "max"])
        (colour, dash), bounds = get_series_style(index), (stats.index, stats["min"], stats["max"])
        if is_ordered:
            axes.fill_between(*bounds, color=colour, alpha=0.18, lw=0)
        else:
            axes.vlines(*bounds, color=colour, alpha=0.3, lw=5)
        line = _DASHES[dash] if is_ordered else "none"
        axes.plot(stats["mean"], color=colour, ls=line, lw=1.3, marker="o", ms=3.2, label=label)
    _set_x_ticks(axes, values)
    axes.set_xlim(-0.4, len(values) - 0.6)
    if by_method:
        axes.legend(frameon=False, fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))


def _draw_heat_map(
    axes: Axes,
    runs: pd.DataFrame,
    names: list[str],
    measure: str,
    titles: dict[str, str],
    scale: ColourScale,
) -> bool:
    """Draw the mean of `measure` per cell, and return whether the cells' run counts differ."""
    (x, columns), (y, rows) = (_encode_levels(runs[name]) for name in names)
    cells = runs[measure].groupby([y, x])
    means, counts = cells.mean().unstack(), cells.size()
    mesh = axes.pcolormesh(range(len(columns)), range(len(rows)), means, ec="white", lw=0.5)
    mesh.set_clim(scale.low, scale.high)
    threshold = np.interp(0.55, [0, 1], mesh.get_clim())
    for (row, column), count in counts.items():
        mean = means.at[row, column]
        text = f"{mean:.3g}" if max(means.shape) <= MAX_ANNOTATED_LEVELS else ""
        colour = "black" if mean > threshold else "white"
        mark = "*" if count < counts.max() else ""
        axes.text(column, row, text + mark, ha="center", va="center", size=6, color=colour)
    style_axes(axes, titles[names[0]], titles[names[1]]).spines[:].set_visible(False)
    _set_x_ticks(axes, columns)
    axes.set_yticks(range(len(rows)), rows)
    colorbar = axes.figure.colorbar(
        mesh, label=MEASURE_TITLES.get(measure, measure), aspect=28, pad=0.02
    )
    colorbar.outline.set_visible(False)
    colorbar.ax.tick_params(labelsize=7, width=0.6, length=2.5)
    return bool(counts.min() < counts.max())


def _encode_levels(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each run's level index and the level labels, with the numbers in ascending order."""
    items = values.tolist()
    levels = list(dict.fromkeys(items))
    numbers = iter(sorted(level for level in levels if not isinstance(level, str)))
    levels = [level if isinstance(level, str) else next(numbers) for level in levels]
    names = [
        f"{level:g}" if isinstance(level, float) else sanitize_text(level, 24) for level in levels
    ]
    return np.array(list(map(levels.index, items))), names


def _set_x_ticks(axes: Axes, names: list[str]) -> None:
    inches = axes.bbox.width / axes.figure.dpi
    would_overlap = len(names) * (max(map(len, names)) + 1) * 3.9 > inches * 72
    rotation: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if would_overlap else {}
    )
    axes.set_xticks(range(len(names)), names, **rotation)
