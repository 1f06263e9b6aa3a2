"""The map overlay of predicted links."""

import numpy as np
import pandas as pd

from graphnmf.network import Network
from graphnmf.plot.network_map.colouring import Colouring
from graphnmf.plot.network_map.style import MapStyle, make_overlay_links
from graphnmf.plot.palette import GREEN, VERMILION


def add_prediction_overlay(
    network: Network, table: pd.DataFrame, colouring: Colouring, is_directed: bool | None = None
) -> MapStyle:
    """Return a map style that overlays a `top_links` table. Pairs that are not new are dotted."""
    sources, targets = (network.positions(table[column]) for column in ("source", "target"))
    is_new = table["new"].to_numpy(bool) if "new" in table else np.ones(len(table), dtype=bool)
    new = make_overlay_links(sources[is_new], targets[is_new], VERMILION)
    filtered = make_overlay_links(sources[~is_new], targets[~is_new], GREEN, "dotted")
    overlays = {"predicted link": new, "predicted, and in the file below the cut-off": filtered}
    legend = {text: links[0]["colour"] for text, links in overlays.items() if links}
    return MapStyle(colouring, new + filtered, legend, is_directed=is_directed)
