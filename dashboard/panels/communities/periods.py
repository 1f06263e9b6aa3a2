"""The communities of consecutive periods, and their births, deaths, splits and merges."""

import streamlit as st

from dashboard.components.sequence import render_alluvial
from dashboard.components.tables import render_download_list, render_table
from dashboard.escaping import escape_markdown
from dashboard.jobs.progress import JobSteps, report_fraction
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf import MNMF, Network
from graphnmf.communities.analysis.period_fits import FITTING_PHASE
from graphnmf.communities.analysis.tracking import PeriodComparison, iter_period_steps
from graphnmf.preprocessing.periods import get_time_range

MAX_PERIOD_COUNT = 12


def render_periods(session: SessionState, model: MNMF) -> None:
    """Fit the parameters of `model` in each period of its network, which must have times."""
    periods = _select_periods(model.network_)
    result: PeriodComparison | None = subscriptions.poll_result(
        _compare_periods, model.settings_, model.network_, periods, status=FITTING_PHASE
    )
    if result is None:
        return
    st.markdown(escape_markdown(result.describe_events()))
    render_alluvial(session, result.sequence, "periods")
    if len(result.events):
        support_help = "The fraction of pairs of runs, with different seeds, that have the event."
        columns = {
            "description": st.column_config.TextColumn(width=560),
            "support": st.column_config.NumberColumn(format="percent", help=support_help),
            "significant": st.column_config.CheckboxColumn(
                help="The links changed more than for the events that shuffled times give."
            ),
        }
        order = ["period", "event", "description", "nodes", "support", "significant"]
        render_table(result.events, "events", column_config=columns, column_order=order)
    st.caption(escape_markdown(result.describe_method()))
    render_download_list({"period members": result.memberships})


def _select_periods(network: Network) -> int | str:
    first, last = get_time_range(network) or ("", "")
    with st.container(horizontal=True):
        count_slot = st.container(width=170)
        bounds = st.text_input(
            "Or their bounds",
            placeholder=f"first..last, first..last (the times run from {first} to {last})",
            help="Inclusive years, months or days, such as `..2014, 2015..2019, 2020-01..2021-06`.",
            key=f"period-bounds-{first}-{last}",
            persist_state="session",
        ).strip()
        count = count_slot.number_input(
            "Number of periods",
            2,
            MAX_PERIOD_COUNT,
            help="The periods have about equally many links, or papers for a bibliography.",
            disabled=bool(bounds),
            key="period-count",
            persist_state="session",
        )
    return bounds or count


def _compare_periods(
    model: MNMF, network: Network, periods: int | str
) -> JobSteps[PeriodComparison]:
    return (yield from report_fraction(iter_period_steps(model, network, periods), FITTING_PHASE))
