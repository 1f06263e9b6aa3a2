"""The sidebar's controls for generators and models."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import streamlit as st

from dashboard.components.widgets import (
    bind_widget,
    render_lazy_expander,
    render_parameters,
    render_settings,
    split_parameters,
)
from dashboard.session import subscriptions
from dashboard.session.state import SessionState
from graphnmf.attributes import list_attribute_columns
from graphnmf.experiment.settings import Settings
from graphnmf.experiment.tasks import TASKS
from graphnmf.fitting.model import Model


def render_generator_controls(session: SessionState, expanded: bool) -> None:
    source = session.spec.source
    container = st.container()
    if generator := source.generator:

        def set_values(**values: object) -> None:
            changed = replace(source, options=source.options | values)
            session.request_network(replace(session.spec, source=changed))

        with container.expander("Generator", expanded=expanded):
            render_settings(generator, source.key, set_values)


def render_model_controls(
    session: SessionState,
    task: str,
    skip: Collection[str] = (),
    render_extra_advanced: Callable[[], None] | None = None,
    *,
    fitted: Model | None = None,
    first: Sequence[str] = (),
) -> None:
    """Render the controls of the task's model, starting with the parameters in `first`.

    A parameter on "auto" shows its value in the model `fitted`.
    """
    settings, set_values = session.task_settings[task], partial(session.update_parameters, task)
    model = settings.model()
    key = f"{task}-{type(model).__name__}"
    render_controls = partial(render_parameters, model, key, set_values, fitted=fitted)
    first = [name for name in first if name not in skip]
    main, advanced = split_parameters(model, [*skip, *first, "attributes", "attribute_weight"])

    def render_advanced() -> None:
        render_controls(advanced)
        if TASKS[task].uses_holdout:
            protocol = settings.build_protocol()
            names = chain(*split_parameters(protocol, skip=["split"]))
            render_parameters(protocol, f"{task}-protocol", set_values, names)
        if render_extra_advanced:
            render_extra_advanced()

    render_controls([*first, *main])
    with st.container():
        if "attributes" in model.parameters() and "attributes" not in skip:
            chosen = _select_attributes(session, task, model.get_params()["attributes"])
            render_controls(["attribute_weight"] if chosen else [])
    render_lazy_expander("Advanced", f"advanced-{task}", render_advanced)
    defaults = Settings(task, study=settings.study)
    if settings.to_text() != defaults.to_text():
        reset = partial(session.set_task_settings, defaults)
        st.button("Reset to defaults", icon=":material/undo:", type="tertiary", on_click=reset)


def _select_attributes(
    session: SessionState, task: str, value: str | Sequence[str] | None
) -> list[str]:
    """Render the attribute selector, unless there is nothing to select. Return its columns."""
    network = session.get_network(task)
    available = subscriptions.submit_job(list_attribute_columns, network).result or []
    if isinstance(value, str):
        value = [value] if value in available else [name.strip() for name in value.split(",")]
    chosen = list(dict.fromkeys(filter(None, map(str, value or ()))))

    def set_attributes(columns: list[str]) -> None:
        session.update_parameters(task, attributes=columns or None)

    # A chosen column that the network lacks stays listed, so that the user can remove it.
    if options := list(dict.fromkeys([*available, *chosen])):
        bind_widget(
            st.multiselect,
            "Node attributes",
            f"{task}-attributes",
            chosen,
            set_attributes,
            options=options,
            placeholder="None: links only",
            help="The node columns that the model uses besides the links. With them, it also "
            "covers the nodes that have no links. The known classes are never used.",
        )
    return chosen
