"""How the links and the communities follow each node column."""

from collections.abc import Hashable

import pandas as pd
import streamlit as st

from dashboard.components.charts import build_heatmap, render_chart
from dashboard.components.tables import render_table
from dashboard.components.widgets import bind_widget
from dashboard.session import subscriptions
from graphnmf import MNMF, Network
from graphnmf.communities.analysis.associations import iter_association_steps
from graphnmf.communities.analysis.composition import compute_composition
from graphnmf.plot.network_map.colouring import make_natural_sort_key

MAX_COMMUNITIES, MAX_VALUES = 30, 30
MAX_LABELLED_COLUMNS = 8
_ASSORTATIVITY_HELP = "Whether linked nodes have the same value: 1 if always, 0 as by chance."
_ASSOCIATION_HELP = (
    "Whether the communities follow the attribute: 1 if completely, 0 as by chance. Cramér's V "
    "for categories, and the correlation ratio of the ranks for numbers."
)


def has_node_columns(network: Network) -> bool:
    return any(column != "name" for column in network.nodes)


def render_associations(model: MNMF) -> None:
    table = subscriptions.poll_result(iter_association_steps, model, status="Testing the columns")
    if table is None:
        return
    left, right = st.columns([9, 11], gap="medium")
    with left:
        number = st.column_config.NumberColumn
        columns = {
            "attribute": st.column_config.Column(width=100),
            "assortativity": number(format="%.2f", help=_ASSORTATIVITY_HELP),
            "association": number(format="%.2f", help=_ASSOCIATION_HELP),
            "p_value": number("p-value", format="%.2g", help="Of the association, unadjusted."),
            "nmi": number("NMI", format="%.2f", help="Normalized mutual information."),
        }
        render_table(table, "attributes", column_config=columns, column_order=list(columns))
        st.caption(
            "Assortativity says whether the links follow an attribute, and association whether "
            "the communities do. Both are 0 by chance, and at most 1."
        )
        if model.attribute_weight_:
            st.caption("An attribute that is used in the fit is associated partly by construction.")
    options = table["attribute"][table["type"].isin(["category", "number", "list"])].tolist()
    if options:
        with right:
            render_composition(model, _select_column(options))


def _select_column(options: list[Hashable]) -> Hashable:
    key = "composition-column"
    column = st.session_state[key] if st.session_state.get(key) in options else options[0]
    bind_widget(
        st.selectbox,
        "Composition of the communities by",
        f"{key}-control",
        column,
        lambda choice: st.session_state.update({key: choice}),
        options=options,
    )
    return column


def render_composition(model: MNMF, column: Hashable) -> None:
    """Chart the fraction of each community's members that have each value of `column`."""
    table: pd.DataFrame | None = subscriptions.poll_result(
        compute_composition, model, column, MAX_VALUES, status="Counting the values"
    )
    if table is None or table.empty:
        return
    names, n_communities = model.summary()["name"], len(table)
    table = table[sorted(table, key=make_natural_sort_key)].iloc[:MAX_COMMUNITIES][::-1]
    rows = [f"{community} · {names[community]}" for community in table.index]
    has_cell_labels = table.shape[1] <= MAX_LABELLED_COLUMNS
    style = {
        "texttemplate": "%{z:.0%}" if has_cell_labels else "",
        "hovertemplate": "%{text}: %{z:.0%}<extra></extra>",
        "colorscale": [[0, "#F4F8FB"], [1, "#56A9DC"]],
        "textfont": {"color": "#0E1117"},
        "showscale": not has_cell_labels,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "tickformat": ".0%"},
    }
    chart = build_heatmap(table, rows, list(table.columns), zmin=0, zmax=1, **style)
    chart["layout"]["xaxis"]["side"] = "top"
    # Many columns have rotated labels.
    render_chart(chart, "composition", (60 if has_cell_labels else 170) + 22 * len(rows))
    subject = f"the {len(rows)} largest communities" if len(rows) < n_communities else "a community"
    st.caption(f"The fractions of the members of {subject}, among those that have a value.")
