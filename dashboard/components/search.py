"""The search box, and the panel that shows the details of a selection."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components.widgets import bind_widget
from dashboard.escaping import escape_markdown
from dashboard.session.state import Match, Search, SessionState
from graphnmf import Network
from graphnmf.formatting import quote_value
from graphnmf.plot.network_map.colouring import Groups

MAX_MATCHES = 5
# The label of a link, and the callback that selects what it names.
Choice = tuple[str, Callable[[], None]]


def render_search_box(
    session: SessionState,
    label: str = "Search nodes",
    *,
    groups: Groups | None = None,
    network: Network | None = None,
    candidates: np.ndarray | None = None,
    on_select: Callable[[list[int]], None] | None = None,
) -> None:
    """Render a box that selects the best match while the user types, and lists the next ones.

    It searches `candidates` (node indices of `network`; by default all of the session's nodes),
    and the names of `groups`. `on_select` replaces `session.select_nodes`.
    """
    network, state = session.network if network is None else network, session.node_state

    def select_match(search: Search, rank: int) -> None:
        if search.matches and (match := search.matches[rank]).is_community:
            session.select_community(match.node)
        elif search.matches:
            (on_select or session.select_nodes)([match.node])
        state.search = search._replace(rank=rank)

    def handle_query(query: str) -> None:
        nodes = np.arange(network.n_nodes) if candidates is None else candidates
        select_match(Search(label, query, find_matches(network, nodes, groups, query)), 0)

    search = state.search if state.search and state.search.label == label else Search(label)
    style = {"type": "search", "live": "400ms", "label_visibility": "collapsed"}
    bind_widget(
        st.text_input, label, "search", search.query, handle_query, placeholder=label, **style
    )
    with st.container(gap=None, key="search-matches"):
        if search.query.strip() and not search.matches:
            st.caption(escape_markdown(f"No name matches {quote_value(search.query)}."))
        for rank, match in enumerate(search.matches if len(search.matches) > 1 else ()):
            title = escape_markdown(match.title)
            st.button(
                f"**{title}**" if rank == search.rank else title,
                f"search-match-{rank}",
                type="tertiary",
                size="small",
                on_click=select_match,
                args=(search, rank),
            )


def create_details_panel(session: SessionState, title: str) -> DeltaGenerator:
    """Return a bordered container, with `title` and a button that clears the selection."""
    panel = st.container(border=True, gap="xsmall", key="details")
    with panel.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.subheader(escape_markdown(title), anchor=False)
        st.button("Close", type="tertiary", size="small", on_click=session.clear_selection)
    return panel


def render_facts(*facts: Mapping[str, str]) -> None:
    """Render a compact table of names and values, without the empty ones."""
    items = (item for group in facts for item in group.items())
    rows = [f"|{escape_markdown(name)}|{escape_markdown(value)}|" for name, value in items if value]
    st.markdown("\n".join(["| | |", "|-|-|", *rows]))


def render_choices(title: str, choices: Sequence[Choice]) -> None:
    """Render `choices` as links that change the selection, below `title`."""
    if not choices:
        return
    with st.container(gap=None):
        st.caption(title)
        with st.container(horizontal=True, gap=None, key=f"choices-{title}"):
            for index, (label, select) in enumerate(choices):
                key = f"choice-{title}-{index}"
                st.button(escape_markdown(label), key, type="tertiary", on_click=select)


def find_matches(
    network: Network, candidates: np.ndarray, groups: Groups | None, query: str
) -> list[Match]:
    """Return the best matches: a node by its id, then nodes and communities by their names.

    Among equal matches, nodes precede communities, and are ordered by degree.
    """
    nodes = candidates[np.argsort(-network.degrees[candidates], kind="stable")]
    names = np.concatenate([network.names[nodes], np.array(groups.names if groups else [], object)])
    by_id = np.flatnonzero(network.nodes.index[nodes].astype("str") == query.strip())
    best = [*dict.fromkeys([*by_id, *rank_names(names, query)[:MAX_MATCHES]])][:MAX_MATCHES]
    node_names = [names[index] for index in best if index < len(nodes)]

    def build_match(index: int) -> Match:
        if groups and (group := index - len(nodes)) >= 0:
            member = find_hub(network, groups.labels, group)
            return Match(f"Community {groups.format_title(group)}", member, is_community=True)
        name, node = names[index], int(nodes[index])
        is_unique = node_names.count(name) == 1
        return Match(name if is_unique else f"{name} ({network.nodes.index[node]})", node)

    return list(map(build_match, best))


def find_hub(network: Network, labels: np.ndarray, community: int) -> int:
    """Return the member with the highest degree, which is likely to stay in it after a refit."""
    members = np.flatnonzero(labels == community)
    return int(members[network.degrees[members].argmax()])


def rank_names(names: np.ndarray, query: str) -> np.ndarray:
    """Return the indices of the names that contain every word of `query`, best first.

    Case, accents, punctuation and the order of the words are ignored. Whole words rank before
    prefixes, and those before other substrings. A name without further words ranks first.
    """
    texts = _fold_text(pa.array(names, pa.string()))
    folded_query = _fold_text(pa.array([query]))[0].as_py()
    words = re.findall(r"\w+", folded_query) or folded_query.split()
    if not words:
        return np.empty(0, dtype=int)
    indices = np.flatnonzero(np.all([pc.match_substring(texts, word) for word in words], axis=0))
    texts = pc.binary_join_element_wise("", texts.take(indices), "", " ")
    texts = pc.replace_substring_regex(texts, r"[^\pL\pN_]+", " ")
    patterns = [f" {word}{suffix}" for word in words for suffix in ("", " ")]
    scores = np.sum([pc.match_substring(texts, pattern) for pattern in patterns], axis=0)
    word_counts = np.asarray(pc.count_substring_regex(texts, r"\S+"))
    return indices[np.lexsort((word_counts != len(words), -scores))]


def _fold_text(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"\pM", ""))
