"""The data of `static/graph.js`, for the dashboard and for a standalone HTML page."""

import json
import re
from base64 import b64encode
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader

from dashboard.frontend import STATIC_DIRECTORY
from graphnmf.plot.network_map.labels import PLACEMENT
from graphnmf.plot.network_map.model import NetworkMap
from graphnmf.plot.network_map.scene import Scene
from graphnmf.plot.network_map.style import LINK_CURVATURE, MAX_ARROW_LINKS, OVERLAY_CURVATURE
from graphnmf.plot.palette import BLUE, GREY, ORANGE, PALE, STYLES

MAX_EXTRA_SELECTED_NODES = 200
# The view ranks the remaining nodes by size.
MAX_LABEL_CANDIDATES = 300
# Saturation and stability are quantized to integers up to this.
MAX_LEVEL = 12
# Every script run sends the frames, so a large map gets only as many as hold this many values.
MAX_FRAME_VALUES = 400_000

_VIEW_CONFIG = {
    "styles": STYLES[["colour", "shape"]].to_dict("records"),
    "pale": PALE,
    "grey": GREY,
    "outgoingColour": BLUE,
    "incomingColour": ORANGE,
    "maxLevel": MAX_LEVEL,
    "maxArrowLinks": MAX_ARROW_LINKS,
    "overlayCurvature": OVERLAY_CURVATURE,
    "linkCurvature": LINK_CURVATURE,
    "placement": PLACEMENT._asdict(),
}


class SerializedScene(NamedTuple):
    """A scene with its JSON, which the browser fetches once."""

    scene: Scene
    scene_json: bytes


class Selection(NamedTuple):
    """What a map highlights, by its own node indices. The field names are keys of the payload."""

    nodes: Sequence[int] = ()
    group: int | None = None
    link: Sequence[int] | None = None


def serialize_scene(steps: Generator[None, None, Scene]) -> Generator[None, None, SerializedScene]:
    scene = yield from steps
    endpoints = scene.visible_nodes.searchsorted(scene.link_endpoints)
    yield
    content = {
        "nodes": _serialize_nodes(scene, scene.visible_nodes),
        # 16 bits suffice for the indices of `MAX_NODES` nodes.
        "endpoints": b64encode(endpoints.astype("<u2").tobytes()).decode(),
        "widths": _encode_as_characters(2 * scene.link_widths),
        "arrows": _encode_as_characters(scene.arrow_counts) if scene.network.directed else "",
        "extent": scene.extent,
        "config": _VIEW_CONFIG,
    }
    return SerializedScene(scene, json.dumps(content, separators=(",", ":")).encode())


def build_payload(network_map: NetworkMap, selection: Selection) -> dict[str, Any]:
    """Return the view's data but for the scene. Node values cover its nodes, then `extraNodes`."""
    scene, style, colouring = network_map.scene, network_map.style, network_map.colouring
    selected = selection.link or selection.nodes[:MAX_EXTRA_SELECTED_NODES]
    required = np.array([*selected, *network_map.overlay_nodes], dtype=int)
    extra_nodes = np.setdiff1d(required, scene.visible_nodes)
    nodes = np.concatenate([scene.visible_nodes, extra_nodes])
    scale, saturation = colouring.scale, colouring.saturation
    saturation = np.ones(len(nodes)) if saturation is None else saturation[nodes]
    stability = np.empty(0) if style.stability is None else style.stability[nodes]
    overlays = style.link_frames or [style.links]
    return {
        "extraNodes": _serialize_nodes(scene, extra_nodes),
        "names": network_map.names[nodes].tolist() if network_map.is_overview else None,
        "radii": None if style.sizes is None else network_map.radii[nodes].round(2).tolist(),
        "styles": _encode_frames(style.style_frames, colouring.styles[nodes]),
        "saturations": _encode_frames(style.saturation_frames, saturation, MAX_LEVEL),
        "stabilities": _encode_as_characters(MAX_LEVEL * np.nan_to_num(stability, nan=1)),
        "ringStyles": _encode_as_characters(colouring.ring_styles[nodes] + 1),
        "groups": network_map.groups[nodes].tolist(),
        "coloursLinks": colouring.groups is not None,
        "overlays": [links and network_map.orient_overlay(links) for links in overlays],
        "selection": selection._asdict(),
        "groupLabels": [label._asdict() for label in network_map.build_group_labels()],
        "labelCandidates": network_map.rank_label_candidates()[:MAX_LABEL_CANDIDATES].tolist(),
        "legend": [entry._asdict() for entry in style.build_legend()],
        "colourScale": scale and scale._asdict() | {"colours": list(STYLES.colour[scale.styles])},
        "note": network_map.caption,
        "isComplete": scene.is_complete,
    }


def build_standalone_html(network_map: NetworkMap, scene_json: bytes, title: str) -> bytes:
    """Return the graph view as a self-contained HTML file that works offline."""
    loader = FileSystemLoader(STATIC_DIRECTORY)
    environment = Environment(loader=loader)

    def read_source(name: str) -> str:
        """Return a file's text without its imports, since all modules share one script."""
        return re.sub(r"(?m)^import [^;]*;\n", "", loader.get_source(environment, name)[0])

    static_map = replace(network_map, style=network_map.style.drop_frames())
    data = build_payload(static_map, Selection()) | {"scene": json.loads(scene_json)}
    modules = [name for name in loader.list_templates() if name.startswith("map/")]
    page = environment.get_template("standalone.html").render(
        heading=title,
        modules=["element.js", *modules, "graph.js"],
        read_source=read_source,
        data=data,
    )
    return page.encode()


def _serialize_nodes(scene: Scene, nodes: np.ndarray) -> dict[str, list[Any]]:
    x, y = scene.points[nodes].round(2).T
    radius, name = scene.radii[nodes].round(2), scene.network.names[nodes]
    columns = {"id": nodes, "x": x, "y": y, "radius": radius, "name": name}
    return {key: column.tolist() for key, column in columns.items()}


def _encode_frames(
    frames: Sequence[np.ndarray | None], final: np.ndarray, factor: int = 1
) -> list[str | None]:
    """Encode `frames`, ending on the `final` values unless the last frame is None.

    Frames beyond `MAX_FRAME_VALUES` are dropped at even intervals, but never the first or last.
    """
    if not len(frames) or frames[-1] is not None:
        frames = [*frames[:-1], final]
    present = [(index, frame) for index, frame in enumerate(frames) if frame is not None]
    count = min(len(present), MAX_FRAME_VALUES // len(final))
    encoded: list[str | None] = [None] * len(frames)
    for rank in np.linspace(0, len(present) - 1, count).round().astype(int):
        index, frame = present[rank]
        encoded[index] = _encode_as_characters(factor * frame)
    return encoded


def _encode_as_characters(numbers: np.ndarray) -> str:
    """Encode small non-negative numbers as one character each, with "0" for zero."""
    return (np.round(numbers) + ord("0")).astype(np.uint8).tobytes().decode("latin-1")
