"""The `--figure-*` flags, which all commands accept."""

import re
from collections.abc import Mapping
from typing import Any

import click

from graphnmf.cli.flags import Flag

FIGURE_FORMATS = ("svg", "pdf", "png")
FIGURE_TYPES = {
    "communities": ("network", "overview", "loss", "factors", "partitions"),
    "links": ("network", "loss", "factors"),
    "metapaths": ("weights", "network", "loss"),
}


def build_figure_flags(figure_types: tuple[str, ...]) -> list[Flag]:
    """Return the flags. They default to None, so that the defaults of `graphnmf.plot` apply."""

    def build_flag(name: str, help: str, **details: Any) -> Flag:
        return Flag(f"--figure-{name}", section="Figure", help=help, **details)

    flags = [
        build_flag("size", "Width by height in millimetres.", metavar="WxH", callback=_parse_size)
    ]
    if figure_types:
        help = f"The figure type. [default: {figure_types[0]}]"
        flags.append(build_flag("kind", help, type=click.Choice(figure_types)))
    if "network" in figure_types:
        count = {"type": click.IntRange(0), "metavar": "N"}
        flags += [
            build_flag("labels", "The number of node labels.", **count),
            build_flag("groups", "The number of coloured communities.", **count),
            build_flag("node-size", "The scale factor of the node size.", type=float, metavar="X"),
        ]
    return flags


def parse_figure_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of `graphnmf.plot.of`, validated before the fit."""
    names = (name for name in options if name.startswith("figure_") and options[name] is not None)
    values = {name.removeprefix("figure_"): options[name] for name in names}
    if values:
        from graphnmf.plot import options as limits

        limits.check_size(values.get("size", limits.MAP_SIZE))
        node_size = values.get("node_size", 1)
        limits.check_range("--figure-node-size", node_size, *limits.NODE_SIZE_RANGE)
        limits.check_range("--figure-labels", values.get("labels", 0), 0, limits.MAX_LABELS)
    return values


def _parse_size(_context: click.Context, _flag: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})\s*[xX×]\s*(\d{1,9})", text.strip())):
        raise click.BadParameter(f"Expected WIDTHxHEIGHT, such as 180x140, not {text!r}.")
    return int(match[1]), int(match[2])
