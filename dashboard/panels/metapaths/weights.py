"""The training jobs, and the editable table of path weights, which also serves as the legend."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard.components.meta_paths import get_type_colours, serialize_chain
from dashboard.components.playback import Recording, record_fit
from dashboard.components.tables import render_table
from dashboard.frontend import mount_view
from dashboard.jobs.progress import JobSteps
from dashboard.jobs.scheduler import Job
from dashboard.panels.metapaths.legend import PATH_COLOURS
from dashboard.session import subscriptions
from dashboard.session.state import PATH_PARAMETERS, SessionState
from graphnmf import MultiWPathSim, Network
from graphnmf.formatting import format_count
from graphnmf.metapaths.parameters import clone_unweighted, get_weighting_params
from graphnmf.parameters import AUTO
from graphnmf.plot.palette import GREY

TASK = "metapaths"


def submit_training(model: MultiWPathSim, network: Network) -> tuple[Recording, Job]:
    """Return the recording of CBOW training, and the job that weights the paths.

    They are separate jobs, so that changing δ or the weighting does not retrain.
    """
    recording = Recording(subscriptions.submit_job(record_fit, clone_unweighted(model), network))
    if recording.result is None:
        return recording, recording.job
    return recording, subscriptions.submit_job(_reweight_model, recording.result, model)


def render_weights(
    session: SessionState, model: MultiWPathSim, legend: pd.DataFrame, selected_path: str
) -> None:
    """Render `legend`, the result of `build_legend`, with selectable paths and editable weights."""
    rendered_paths = _get_paths_key(session)

    def handle_event(event: dict[str, Any]) -> None:
        if "path" in event:
            session.node_state.path = event["path"]
            return
        # The edit can arrive after a change that replaces the paths of `legend`.
        if _get_paths_key(session) != rendered_paths:
            return
        weights = {path: float(f"{w:.4g}") for path, w in legend[["path", "weight"]].to_numpy()}
        weights |= {path: weight for path, weight in event["weights"] if path in weights}
        if nonzero := {path: weight for path, weight in weights.items() if weight}:
            name = "learned_weights" if model.weighting_ == "learned" else "weighting"
            session.update_parameters(TASK, **{name: nonzero})

    colours = get_type_colours(model.schema_)
    rows = [
        {
            "path": row["path"],
            "chain": serialize_chain(model.schema_, row["meta_path"], colours),
            "colour": row["colour"] or None,
            "probability": row["relative"],
            "weight": row["weight"],
        }
        for row in legend.to_dict("records")
    ]
    n_grey = int((legend["colour"] == GREY).sum())
    data = {
        "rows": rows,
        "selected": selected_path,
        "other": {"colour": GREY, "label": format_count(n_grey, "other path")} if n_grey else None,
        "showsProbability": model.weighting_ == "cbow",
    }
    mount_view("metapaths/weights", "path-weights", data, handle_event)


def suggest_learned_weights(session: SessionState, model: MultiWPathSim) -> None:
    """Suggest learned weights if there are more kept paths than colours to distinguish them."""
    is_fallback = model.weighting == AUTO and model.predicts_link_
    has_many_paths = model.paths_["kept"].sum() > len(PATH_COLOURS)
    if model.weighting_ in ("cbow", "equal") and has_many_paths and not is_fallback:
        st.button(
            "Learn sparse path weights",
            icon=":material/filter_alt:",
            type="tertiary",
            size="small",
            on_click=lambda: session.update_parameters(TASK, weighting="learned"),
        )


def render_path_table(model: MultiWPathSim) -> None:
    columns = st.column_config
    titles = {
        "meaning": columns.TextColumn("meta-path", width=600),
        "instances": columns.NumberColumn(format="compact"),
        "probability": columns.NumberColumn("existence probability", format="%.3f"),
    }
    order = ["meaning", "instances", "probability", "weight"]
    render_table(model.paths_, "meta-paths", column_order=order, column_config=titles)


def render_changes(pinned: MultiWPathSim, current: MultiWPathSim) -> None:
    """Tabulate the weights of the paths that either run keeps."""
    runs = {"pinned weight": pinned.paths_, "current weight": current.paths_}
    table = pd.DataFrame(
        {name: paths[paths["kept"]].set_index("meaning")["weight"] for name, paths in runs.items()}
    )
    render_table(table.fillna(0).reset_index(names="meta-path"), "changed-weights")


def _get_paths_key(session: SessionState) -> tuple[object, ...]:
    """Return the session's values that determine the set of meta-paths."""
    parameters = session.task_settings[TASK].parameters
    return session.network.fingerprint, *map(parameters.get, sorted(PATH_PARAMETERS))


def _reweight_model(trained: MultiWPathSim, template: MultiWPathSim) -> JobSteps[MultiWPathSim]:
    return (yield from trained.reweight_steps(**get_weighting_params(template)))
