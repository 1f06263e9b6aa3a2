"""The Evaluation tab: Multi-WPathSim against single-path measures and reference baselines."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from dashboard.components.comparison import COLUMN_TITLES, render_comparison
from dashboard.components.meta_paths import render_chain
from dashboard.components.tables import render_table
from dashboard.components.widgets import render_parameter
from dashboard.escaping import escape_markdown
from dashboard.session.state import SessionState
from graphnmf import MultiWPathSim
from graphnmf.metapaths.comparison_summary import describe_model_result
from graphnmf.metapaths.evaluation import list_split_choices
from graphnmf.metapaths.published import leads_over_rivals
from graphnmf.parameters import AUTO

TASK = "metapaths"


def reset_unavailable_split(session: SessionState, model: MultiWPathSim) -> None:
    """Return to "auto" if the split was chosen for another network or target relation."""
    protocol = session.task_settings[TASK].build_protocol()
    if protocol.split not in list_split_choices(model, protocol):
        session.update_parameters(TASK, split=AUTO)


def render_evaluation(session: SessionState, model: MultiWPathSim) -> None:
    protocol = session.task_settings[TASK].build_protocol()

    def set_split(split: str) -> None:
        session.update_parameters(TASK, split=split)

    choices = list_split_choices(model, protocol)
    parameter = replace(protocol.parameters()["split"], choices=tuple(choices))
    with st.container(width=340):
        render_parameter(parameter, "path-split", protocol.split, set_split)
    summary = st.empty()
    table = render_comparison(session.task_settings[TASK], model.network_, "path-evaluation")
    if table is None:
        return
    summary.markdown(escape_markdown(describe_model_result(model, table)))
    st.caption(
        "NMI measures clustering against known classes; the other columns measure link "
        "prediction on the test set. Each single-path baseline uses its best path on this test:"
    )
    _render_baseline_paths(model, table)
    _render_paper_comparison(model, table)


def _render_baseline_paths(model: MultiWPathSim, table: pd.DataFrame) -> None:
    paths = dict(zip(model.paths_["meaning"], model.meta_paths_, strict=True))
    for method, chain in table.loc[table["path"].isin(paths), ["method", "path"]].to_numpy():
        name_column, chain_column = st.columns([1, 11], vertical_alignment="center")
        name_column.markdown(method)
        with chain_column:
            render_chain(model.schema_, paths[chain], f"path-of-{method}")


def _render_paper_comparison(model: MultiWPathSim, table: pd.DataFrame) -> None:
    margins = leads_over_rivals(table, model.source_type_ == model.target_type_)
    st.markdown("**Margin of CBOW weights over each baseline, here and in the paper**")
    number_column = st.column_config.NumberColumn
    titles = {
        "rival": "baseline",
        "paper": number_column("the paper, on ACM and DBLP", format="%+.2f%%"),
        "here": number_column("this network, in points", format="%+.2f"),
    }
    rows = margins.assign(measure=margins["measure"].map(COLUMN_TITLES))
    render_table(rows, "beside-the-paper", height="content", width=640, column_config=titles)
    st.caption("The paper's baselines use one fixed path each, so they are weaker than these.")
