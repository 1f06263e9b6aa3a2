"""Export of communities to enrichment tools (GMT, member lists) and to VOSviewer."""

import html
import io
import re
import zipfile
from os import PathLike

import numpy as np
import pandas as pd

from graphnmf.communities import MNMF
from graphnmf.errors import InputError
from graphnmf.formatting import quote_value
from graphnmf.io.writers.tables import get_file_format, write_atomically
from graphnmf.layout import layout

MAX_VOSVIEWER_CLUSTERS = 1000
VOSVIEWER_SCORES = {
    "stability": "Stability",
    "betweenness": "Betweenness",
    "pagerank": "PageRank",
    "participation": "Participation",
}
_MAX_FILE_NAME_LENGTH = 60


def write_communities(model: MNMF, path: str | PathLike) -> None:
    """Write the members of each community, for gene set enrichment tools.

    Parameters
    ----------
    model : MNMF
        A fitted model.
    path : str or path-like
        A .gmt file, with one set per line, or a .zip archive, with one text file per community.
        Members are sorted by decreasing membership confidence.

    Raises
    ------
    InputError
        If `path` has another suffix or cannot be written.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from pathlib import Path
    >>> gn.write_communities(gn.MNMF(2).fit(gn.load_sample("karate")), "clubs.gmt")
    >>> len(Path("clubs.gmt").read_text("utf-8").splitlines())
    2
    """
    serialize = {"gmt": serialize_gmt, "zip": serialize_member_lists}.get(get_file_format(path))
    if serialize is None:
        raise InputError(f"{quote_value(path)} must end in .gmt or .zip.")
    write_atomically(path, serialize(model))


def write_vosviewer(model: MNMF, map_path: str | PathLike, network_path: str | PathLike) -> None:
    """Write a map file and a network file, which VOSviewer opens together.

    Parameters
    ----------
    model : MNMF
        A fitted model.
    map_path : str or path-like
        The text file for the nodes, with their positions and clusters.
    network_path : str or path-like
        The text file for the links.

    Raises
    ------
    InputError
        If a file cannot be written.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from pathlib import Path
    >>> gn.write_vosviewer(gn.MNMF(2).fit(gn.load_sample("karate")), "map.txt", "network.txt")
    >>> len(Path("network.txt").read_text("utf-8").splitlines())
    78
    """
    write_atomically(map_path, serialize_vosviewer_map(model))
    write_atomically(network_path, serialize_vosviewer_network(model))


def serialize_gmt(model: MNMF) -> bytes:
    """Return one tab-separated line per community: title, description and members."""
    communities = zip(build_member_lists(model).items(), model.summary()["about"], strict=True)
    return "".join(
        "\t".join([title, _collapse_whitespace(description) or "na", *members]) + "\n"
        for (title, members), description in communities
    ).encode()


def serialize_member_lists(model: MNMF) -> bytes:
    """Return a zip archive with one text file of member names per community."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for title, members in build_member_lists(model).items():
            name = re.sub(r"\W+", "-", title)[:_MAX_FILE_NAME_LENGTH].strip("-")
            archive.writestr(f"{name}.txt", "\n".join([*members, ""]))
    return buffer.getvalue()


def build_member_lists(model: MNMF) -> dict[str, list[str]]:
    """Map each community's number and name to its members, by decreasing confidence."""
    members = model.memberships().sort_values("strength", ascending=False, kind="stable")
    lists = members["name"].map(_collapse_whitespace).groupby(members["community"]).agg(list)
    titles = model.summary()[["community", "name"]].itertuples(index=False)
    return {_collapse_whitespace(f"{number} {name}"): lists[number] for number, name in titles}


def serialize_vosviewer_map(
    model: MNMF, positions: np.ndarray | None = None, scores: pd.DataFrame | None = None
) -> bytes:
    """Return the map file, with one row per node.

    Clusters are numbered from 1. Unassigned nodes, and communities beyond
    `MAX_VOSVIEWER_CLUSTERS`, go into one final cluster. The columns of `scores` (a row per node)
    that are in `VOSVIEWER_SCORES` become overlay scores.
    """
    network, members = model.network_, model.memberships()
    x, y = (2 * (layout(network) if positions is None else positions) - 1).round(4).T
    overflow = min(model.labels_.max() + 1, MAX_VOSVIEWER_CLUSTERS - 1)
    columns = {
        "id": np.arange(network.n_nodes) + 1,
        "label": list(map(_collapse_whitespace, network.names)),
        "x": x,
        "y": -y,
        "cluster": np.where(model.labels_ < 0, overflow, np.minimum(model.labels_, overflow)) + 1,
        "weight<Links>": network.degrees,
        "weight<Total link strength>": network.adjacency.sum(axis=1),
        "score<Strength of membership>": members["strength"].round(4).to_numpy(),
        # VOSviewer renders the description as HTML.
        "description": [
            html.escape(_collapse_whitespace(name), quote=False)
            for name in members["community_name"]
        ],
    }
    for name, title in VOSVIEWER_SCORES.items():
        if scores is not None and name in scores:
            columns[f"score<{title}>"] = scores[name].round(6).to_numpy()
    return pd.DataFrame(columns).to_csv(sep="\t", index=False, lineterminator="\n").encode()


def serialize_vosviewer_network(model: MNMF) -> bytes:
    """Return the network file, with one row per linked pair: two map ids and the weight."""
    links = model.network_.adjacency.tocoo()
    table = pd.DataFrame({"source": links.row + 1, "target": links.col + 1, "weight": links.data})
    upper_triangle = table[links.row < links.col]
    return upper_triangle.to_csv(sep="\t", index=False, header=False, lineterminator="\n").encode()


def _collapse_whitespace(text: object) -> str:
    return " ".join(str(text).split())
