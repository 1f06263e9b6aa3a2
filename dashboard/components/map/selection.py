"""Translation between the session's selection and that of a map, which may show a subgraph."""

import numpy as np

from dashboard.components.map.focus import DisplayedMap
from dashboard.components.map.payload import Selection
from dashboard.session.state import NodeState, SessionState


def get_selection(state: NodeState, displayed: DisplayedMap) -> Selection:
    """Return the part of the selection in `state` that is on the `displayed` map."""
    nodes, groups = displayed.node_indices, displayed.map.colouring.groups
    if nodes is None:
        return Selection()
    selected = np.array(state.selected_link or state.selected, dtype=int)
    indices = nodes.searchsorted(selected[np.isin(selected, nodes)]).tolist()
    if state.selected_link and len(indices) == 2:
        return Selection(link=indices)
    if groups and (member := state.selected_community) is not None and groups.labels[member] >= 0:
        return Selection(group=int(groups.labels[member]))
    return Selection(indices)


def apply_selection(session: SessionState, displayed: DisplayedMap, selection: Selection) -> None:
    """Store `selection`, ignoring what is no longer on the `displayed` map."""
    nodes, groups = displayed.node_indices, displayed.map.colouring.groups
    if nodes is None:
        return
    selected = [nodes[i] for i in selection.link or selection.nodes if i in range(len(nodes))]
    if selection.link and len(selected) == 2:
        session.select_link(*selected)
    elif groups and len(members := np.flatnonzero(groups.labels == selection.group)):
        session.select_community(members[session.network.degrees[members].argmax()])
    else:
        session.select_nodes(selected)
