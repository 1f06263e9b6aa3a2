"""Meta-paths as chains of chips, and the schema diagram. A node type has one colour in both."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dashboard.frontend import mount_view
from graphnmf.metapaths import MetaPath, Schema
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.palette import GREY, STYLES
from graphnmf.schema.notation import format_chain, get_relation_label

# The vertical space, in pixels, for half a chip and for a loop with its label.
_CHIP_MARGIN, _LOOP_MARGIN = 14, 44


def get_type_colours(schema: Schema) -> dict[str, str]:
    """Return the colour that each node type has on the map."""
    legend = Colouring.from_values(schema.network.nodes["type"]).legend
    colours = {name: str(STYLES.colour[style]) for style, name in legend.items()}
    return {name: colours.get(name, GREY) for name in schema.members}


def serialize_chain(schema: Schema, path: MetaPath, colours: dict[str, str]) -> dict[str, Any]:
    """Return the argument of `createChain` in `static/metapaths/chain.js`."""
    return {
        "text": format_chain(schema, path),
        "types": path.types,
        "colours": [colours[name] for name in path.types],
        "steps": [(get_relation_label(schema, hop), hop.direction) for hop in path.hops],
    }


def render_chain(
    schema: Schema, path: MetaPath, key: str, instances: Iterable[Sequence[str]] = ()
) -> None:
    """Render `path`, and below it `instances`, each given by the names of its nodes."""
    chain = serialize_chain(schema, path, get_type_colours(schema))
    mount_view("metapaths/chains", key, {"chain": chain, "instances": list(map(list, instances))})


def render_schema(schema: Schema, key: str, path: MetaPath | None = None) -> None:
    """Render the schema with the numbered steps of `path`, or else with node and link counts."""
    names, colours = list(schema.members), get_type_colours(schema)
    steps: dict[frozenset[str], list[str]] = {}
    for number, hop in enumerate(path.hops if path else (), start=1):
        steps.setdefault(frozenset(hop[:2]), []).append(str(number))
    link_counts = schema.relations.groupby(["source_type", "target_type"])["links"].sum()
    links = [
        {
            "source": names.index(source),
            "target": names.index(target),
            "label": ",".join(steps.get(frozenset((source, target)), ())) if path else f"{count:,}",
            "isHighlighted": frozenset((source, target)) in steps,
        }
        for source, target, count in link_counts.reset_index().to_numpy()
    ]
    positions, height = _compute_type_positions(schema, scale=1 if path else 1.6)
    types = [
        {
            "label": name if path else f"{name} {schema.count_nodes(name):,}",
            "colour": colours[name],
            "x": positions[name][0],
            "y": positions[name][1],
        }
        for name in names
    ]
    description = "The schema, with the numbers of nodes and links"
    if path:
        description = f"The schema, with the numbered steps of {format_chain(schema, path)}"
    data = {"types": types, "links": links, "description": description, "height": height}
    mount_view("metapaths/schema", key, data)


def _compute_type_positions(schema: Schema, scale: float) -> tuple[dict[str, list[float]], int]:
    """Return each type's x and y in percent, and the diagram's height in pixels.

    The types lie on an ellipse, around the unique type that is adjacent to all others, if any.
    """
    names = list(schema.members)
    adjacent = {name: {hop.target for hop in hops} for name, hops in schema.hops.items()}
    hubs = [name for name in names if len(adjacent[name] | {name}) == len(names) > 2]
    centre = hubs if len(hubs) == 1 else []
    outer = [name for name in names if name not in centre]
    # The top stays free for the centre's loop. Two types lie side by side.
    angles = (2 * np.arange(len(outer)) + 1) * np.pi / len(outer)
    points = np.r_[np.c_[-np.sin(angles), -np.cos(angles)], np.zeros((len(centre), 2))].round(6)
    spans = np.ptp(points, axis=0)
    points = np.where(spans > 0, (points - points.min(axis=0)) / np.where(spans > 0, spans, 1), 0.5)
    has_loop = any(name in adjacent[name] for name in names)
    margin = _LOOP_MARGIN if has_loop else _CHIP_MARGIN
    inner_height = scale * 26 * max(len(names), 3) if spans[1] else 0
    height = inner_height + 2 * margin
    points[:, 1] = (margin + points[:, 1] * inner_height) / height
    return dict(zip([*outer, *centre], (100 * points).tolist(), strict=True)), round(height)
