"""Encoding of the sample and the settings as URL query parameters, for shareable links.

Only non-default values are written, and nothing that comes from an uploaded file.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import streamlit as st

from dashboard.error_messages import substitute_labels
from dashboard.escaping import escape_markdown
from dashboard.session.data_parameters import drop_data_parameters
from dashboard.session.network_spec import (
    GENERATORS_BY_KEY,
    UPLOAD,
    NetworkSpec,
    resolve_sample_source,
)
from dashboard.session.state import SessionState
from graphnmf import InputError, Settings
from graphnmf.experiment.settings import THESAURUS
from graphnmf.experiment.tasks import METHOD, TASKS, get_task
from graphnmf.parameters import Parameter, format_params

SENSITIVITY = "sensitivity"
# The prefix separates generator parameters from model parameters of the same name.
GENERATOR_PREFIX = "network."
# Servers reject long URLs, which would make the page impossible to reload.
MAX_THESAURUS_CHARACTERS = 1_000


def get_page_task(session: SessionState, page: str) -> str | None:
    return session.sweep.task if page == SENSITIVITY else page if page in TASKS else None


def write_query(session: SessionState, page: str) -> None:
    source, task = session.spec.source, get_page_task(session, page)
    settings = session.task_settings[task] if task else Settings("communities")
    query = {"sample": source.key} | format_params(source.options, GENERATOR_PREFIX)
    if page == SENSITIVITY:
        query["task"] = settings.task
    else:
        settings = replace(settings, study={})
    if source.key == UPLOAD:
        query |= drop_data_parameters(settings).to_text()
    else:
        query |= settings.with_network_settings(session.spec.settings).to_text()
        query |= _encode_selection(session, page)
    if page == "network" and not session.has_chosen_network:
        # Naming the default sample would count as choosing it, and end the welcome on a reload.
        del query["sample"]
    if len(query.get(THESAURUS.name, "")) > MAX_THESAURUS_CHARACTERS:
        del query[THESAURUS.name]
    # Write even if unchanged: an earlier run's URL can reach the browser after this run's request.
    st.query_params.from_dict(query)


def read_query(session: SessionState, page: str) -> None:
    """Apply the URL's parameters. An invalid one gives a warning and does not affect the rest."""
    query = st.query_params.to_dict()
    if page == SENSITIVITY:
        with _warn_on_error():
            session.sweep.task = get_task(query.get("task", session.sweep.task)).name
    settings = Settings(get_page_task(session, page) or "communities")
    axes = {key: text for key, text in query.items() if key.startswith("vary.")}
    others = sorted(query.keys() - axes, key=lambda key: (key != METHOD.name, key))
    for params in [*({key: query[key]} for key in others), axes]:
        with _warn_on_error(TASKS[settings.task].get_parameters(settings.model())):
            settings = settings.with_text(params)
    session.set_task_settings(settings)
    if (key := query.get("sample", UPLOAD)) != UPLOAD:
        generator = GENERATORS_BY_KEY.get(key)
        with _warn_on_error(generator.parameters() if generator else {}):
            options = generator.parse_params(query, GENERATOR_PREFIX) if generator else {}
            session.request_network(NetworkSpec(resolve_sample_source(key, options), settings))


def read_selection(session: SessionState, page: str) -> None:
    if "node" in st.query_params and page != SENSITIVITY:
        with _warn_on_error():
            network = session.stages.select_network(page if page in TASKS else "communities")
            select = session.set_query_nodes if page == "metapaths" else session.select_nodes
            select(network.positions([st.query_params["node"]]).tolist())


@contextmanager
def _warn_on_error(declared: Mapping[str, Parameter] | None = None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        reason = escape_markdown(substitute_labels(error, declared))
        st.warning(f"Part of the link was ignored. {reason}", icon=":material/link_off:")


def _encode_selection(session: SessionState, page: str) -> dict[str, str]:
    nodes = session.node_state.query_nodes if page == "metapaths" else session.node_state.selected
    if len(nodes) != 1 or page == SENSITIVITY:
        return {}
    network = session.stages.select_network(page) if page in TASKS else session.network
    return {"node": str(network.nodes.index[nodes[0]])}
