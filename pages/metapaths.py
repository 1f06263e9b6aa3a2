"""The Meta-paths page: path weights and similarity search with Multi-WPathSim."""

from functools import partial

import streamlit as st

from dashboard.components.charts import build_figure, render_chart, render_player
from dashboard.components.exports import render_methods_paragraph
from dashboard.components.frame import bind_panel, create_result_columns, render_page_tabs
from dashboard.components.heading import Metric, describe_network_size, render_heading
from dashboard.components.meta_paths import render_schema
from dashboard.components.pinned_run import (
    FittedRun,
    build_pinned_traces,
    render_compare_tab,
    render_pin_button,
)
from dashboard.components.print_figure import render_figure_panel
from dashboard.components.sidebar import render_model_controls
from dashboard.components.stability import build_agreement_metric, poll_stability
from dashboard.escaping import escape_markdown
from dashboard.panels.metapaths import (
    evaluation,
    explanation,
    exports,
    headline,
    legend,
    query_controls,
    results_table,
    search,
    weights,
)
from dashboard.session import subscriptions
from dashboard.session.python_source import format_call, format_constructor
from dashboard.shell import ensure_shell
from graphnmf import MultiWPathSim
from graphnmf.metapaths.parameters import CBOW_PARAMETERS
from graphnmf.plot.palette import BLUE

TASK = "metapaths"

session = ensure_shell()
network, model = session.get_network(TASK), session.task_settings[TASK].model()
state = session.node_state


def render_changes(pinned: MultiWPathSim, current: MultiWPathSim) -> None:
    if result:
        search.render_rank_changes(pinned, result)
    weights.render_changes(pinned, current)


def render_training() -> None:
    pinned_traces = build_pinned_traces(session, TASK, model)
    losses = [recording.build_loss_trace("current run", BLUE), *pinned_traces]
    chart = build_figure(losses, "CBOW batch", "training loss", showlegend=bool(pinned_traces))
    render_chart(chart, "loss", 170, recording.animation)
    render_player(recording.animation, recording.get_captions("Batch"))


def build_script() -> list[str]:
    statement = f"model = {format_constructor(model)}.fit(network)"
    lines = [*session.get_spec(TASK).to_python(), statement]
    if result:
        query = format_call(
            "model.most_similar", result.node, search.N_RESULTS, new_only=result.new_only
        )
        lines.append(f"print({query})")
    return [*lines, "result = model.paths_"]


recording, job = weights.submit_training(model, network)
fit: MultiWPathSim | None = job.result
trained: MultiWPathSim | None = recording.result
if trained:
    evaluation.reset_unavailable_split(session, trained)
with st.sidebar:
    query_controls.render_relation_control(session, network, trained)
    query_controls.render_type_controls(session, network, trained)
    weighting = fit.weighting_ if fit else query_controls.predict_weighting(model, network, trained)
    query_controls.render_weighting_control(session, weighting)
    unused = () if weighting == "cbow" else CBOW_PARAMETERS
    path_controls = [name for name in ("delta", "max_length") if name not in unused]
    query_controls.render_path_controls(session, fit, path_controls)
    skip = ["weighting", "min_length", *path_controls, *unused]
    render_advanced = partial(query_controls.render_advanced_controls, session, fit, trained)
    render_model_controls(session, TASK, skip, render_advanced, fitted=fit)

stability = poll_stability(fit, state.new_only)
test = headline.poll_headline(fit, session.task_settings[TASK].build_protocol())
kept = f"{fit.paths_['kept'].sum()} of {len(fit.paths_)}" if fit else None
metrics = [*test.metrics, Metric("Paths kept", kept), build_agreement_metric(stability)]
run = FittedRun(fit, session.get_spec(TASK), metrics) if fit else None
subtitle = f"Multi-WPathSim on {describe_network_size(network)}"
render_heading("Meta-paths", subtitle, metrics, job.error, test.references)

result_column, detail_column = create_result_columns(0.71)
results_area, weights_area = result_column.container(gap="xxsmall"), result_column.container()
search_area, schema_area, details_area = (detail_column.container(gap=None) for _ in range(3))
with results_area:
    contributions = trained and subscriptions.poll_result(
        legend.compute_contributions, trained, status="Ranking the paths"
    )
    paths = legend.build_legend(fit, contributions) if fit and contributions else None
    if job.is_running:
        subscriptions.render_status(job, "Weighting the paths" if trained else recording.phase)
    result = search.poll_search(session, fit) if fit else None
    result = result and search.add_stability(result, stability)
    if result and paths is not None:
        search.render_results(session, result, paths)
if trained:
    with search_area:
        search.render_query_box(session, trained)
with details_area:
    row = explanation.find_selected_row(session, result) if result else None
    details = None
    if result and row is not None:
        details = explanation.poll_explanation(session, result, row)
    if result and details:
        explanation.render_details(session, result, details)
    else:
        render_training()
if fit and paths is not None:
    meta_paths = dict(zip(paths["path"], paths["meta_path"], strict=True))
    selected = details.path if details else state.path
    path = str(selected if selected in meta_paths else paths["path"][0])
    with schema_area:
        render_schema(fit.schema_, "path-schema", meta_paths[path])
    with weights_area:
        weights.render_weights(session, fit, paths, path)
with detail_column:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        render_pin_button(session, TASK, run)
        if fit:
            weights.suggest_learned_weights(session, fit)
    if fit and not details and (notes := " ".join([*fit.notes_, test.caption]).strip()):
        st.caption(escape_markdown(notes))

render_downloads = partial(exports.render_downloads, new_only=state.new_only, stability=stability)
render_page_tabs(
    TASK,
    build_script,
    table={
        "Results": bind_panel(result, results_table.render_results),
        "Meta-paths": bind_panel(fit, weights.render_path_table),
        "Path instances": bind_panel(result, explanation.render_instances_table, session),
        "Heat map": bind_panel(result, explanation.render_similarity_heatmap),
    },
    evaluation={
        "Baselines": bind_panel(fit, evaluation.render_evaluation, session),
        "Precision by rank": bind_panel(result, results_table.render_precision_by_rank, session),
    },
    compare=partial(render_compare_tab, session, TASK, run, render_changes),
    export={
        "Downloads": bind_panel(fit, render_downloads),
        "Print figure": bind_panel(fit, render_figure_panel, TASK),
        "Methods paragraph": bind_panel(
            fit, partial(render_methods_paragraph, stability=stability)
        ),
    },
)
