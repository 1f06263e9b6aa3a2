"""Map styles that show the results of fitted models."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from graphnmf.communities import MNMF
from graphnmf.communities.modularity.significance import SIGNIFICANT
from graphnmf.errors import InputError
from graphnmf.fitting.model import Model
from graphnmf.formatting import format_list, quote_value
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.limits import check_count
from graphnmf.links import LinkPredictor
from graphnmf.network import Network
from graphnmf.plot.network_map.colouring import Colouring, compute_saturation, get_default_colouring
from graphnmf.plot.network_map.predictions import add_prediction_overlay
from graphnmf.plot.network_map.scene import compute_node_weights
from graphnmf.plot.network_map.style import MapStyle

DEFAULT_LINK_COUNT = 15


def build_map_style(
    subject: Model | NetworkLike, colour_by: Hashable | None = None, links: int = DEFAULT_LINK_COUNT
) -> tuple[Network, MapStyle]:
    """Return the network of `subject`, and a style with its communities or top predicted links."""
    network = subject.network_ if isinstance(subject, Model) else as_network(subject)
    if colour_by is not None:
        if colour_by not in network.nodes:
            columns = format_list(network.nodes.columns, 12) or "none"
            raise InputError(
                f"Invalid colour_by: the nodes have no column {quote_value(colour_by)}. "
                f"Available columns: {columns}."
            )
        colouring = Colouring.from_values(network.nodes[colour_by])
    elif isinstance(subject, MNMF):
        colouring = build_community_colouring(subject)
    else:
        colouring = get_default_colouring(network)
    if isinstance(subject, LinkPredictor):
        check_count("links", links, minimum=0)
        table = subject.top_links(links)
        return network, add_prediction_overlay(network, table, colouring, subject.directed_)
    return network, MapStyle(colouring)


def build_community_colouring(model: MNMF, reference: np.ndarray | None = None) -> Colouring:
    """Colour the communities of `model`, reusing the node styles in `reference` where possible.

    The colouring has a caveat unless the partition is significant against the null model.
    """
    caveat = "" if model.verdict_ == SIGNIFICANT else model.verdict_reason_
    if model.is_undivided:
        return Colouring(np.zeros_like(model.labels_), {0: "no communities"}, caveat=caveat)
    names = list(model.summary()["name"])
    saturation = compute_saturation(model.strength_, len(names))
    weights, _ = compute_node_weights(model.network_)
    colouring = Colouring.from_groups(
        model.labels_, names, reference, saturation, model.also_in_, weights
    )
    return replace(colouring, caveat=caveat)
