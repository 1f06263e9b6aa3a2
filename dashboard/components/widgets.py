"""Widgets bound to the session state, so that values survive page changes and can be set."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from numbers import Real
from secrets import token_hex
from typing import Any

import streamlit as st

from dashboard.escaping import escape_markdown
from dashboard.session.network_spec import Upload
from graphnmf.parameters import AUTO, Configurable, Parameter


def bind_widget(
    widget: Callable[..., Any],
    label: str,
    key: str,
    value: Any,
    on_change: Callable[[Any], None],
    **options: Any,
) -> None:
    """Render `widget` with `value`, and pass each new value to `on_change`."""
    choices = options.get("options", ())
    if widget.__name__ == "selectbox":
        choices = options["options"] = [*choices] if value in choices else [value, *choices]
        options["index"] = choices.index(value)
        # The key depends on the options, so that the browser cannot send a stale option.
        key += f"-{hash(tuple(map(options.get('format_func', str), choices)))}"
    else:
        # `value` is also the default, which is all that a late-mounted widget receives.
        uses_default = widget.__name__ in ("multiselect", "segmented_control")
        options["default" if uses_default else "value"] = value
    key = _resolve_widget_key(key, value)

    def handle_change() -> None:
        # An earlier callback of the same run may have cleared the session.
        if key not in st.session_state:
            return
        new = st.session_state[key]
        is_restricted = choices and not options.get("accept_new_options")
        if not is_restricted or isinstance(new, list) or new in choices:
            on_change(new)

    widget(label, key=key, on_change=handle_change, **options)


def _resolve_widget_key(name: str, value: Any) -> str:
    """Return the key of the widget `name`, which is new if code has changed its `value`.

    Requests in transit carry the old value. Under the same key, they would revert the change.
    """
    key = st.session_state.get(f"{name}-key", name)
    shown = st.session_state.get(key, value)
    if shown == value:
        return key
    if isinstance(value, list) and set(shown) == set(value):
        # Only the order differs, so the widget is kept, and with it the keyboard focus.
        st.session_state[key] = value
        return key
    key = st.session_state[f"{name}-key"] = f"{name}-{token_hex(4)}"
    return key


def render_parameter(
    parameter: Parameter,
    key: str,
    value: Any,
    on_change: Callable[[Any], None],
    fitted_value: Any = None,
) -> None:
    """Render the widget for `parameter`. If `value` is "auto", it also shows `fitted_value`."""
    if AUTO not in map(parameter.format, (parameter.default, *parameter.choices)):
        _render_parameter_widget(parameter, key, value, on_change)
        return
    with st.container(key=f"auto-{key}"):
        _render_parameter_widget(parameter, key, value, on_change)
        if parameter.format(value) == AUTO and isinstance(fitted_value, Real | str):
            rounded = float(f"{fitted_value:.3g}") if isinstance(fitted_value, float) else None
            text = parameter.format(fitted_value if rounded is None else rounded)
            st.caption(escape_markdown(f"= {text}"))


def _render_parameter_widget(
    parameter: Parameter, key: str, value: Any, on_change: Callable[[Any], None]
) -> None:
    if parameter.value_type is bool and parameter.default is not None:
        bind_widget(st.toggle, parameter.title, key, value, on_change, help=parameter.help)
        return
    widget: Callable[..., Any]
    style: dict[str, Any] = {}
    choices = [choice for choice in parameter.choices if choice is not None]
    if parameter.value_type in (int, float):
        # A URL or a settings file may specify a number that is not among the choices.
        widget, choices = st.select_slider, sorted({*choices, value} - {None})
    elif len("".join(map(str, choices))) <= 22 and parameter.default is not None:
        widget, style = st.segmented_control, {"required": True, "width": "stretch"}
    else:
        widget = st.selectbox
    if parameter.default is None:
        choices = [None, *choices]
    bind_widget(
        widget,
        parameter.title,
        key,
        parameter.format(value),
        lambda text: on_change(parameter.parse(text)),
        options=list(map(parameter.format, choices)),
        help=parameter.help,
        **style,
    )


def render_settings(
    settings: Configurable,
    key: str,
    set_values: Callable[..., None],
    skip: Collection[str] = (),
) -> None:
    """Render a control per parameter, with the advanced ones in an expander."""
    main, advanced = split_parameters(settings, skip)
    render_controls = partial(render_parameters, settings, key, set_values)
    render_controls(main)
    if advanced:
        render_lazy_expander("Advanced", f"advanced-{key}", partial(render_controls, advanced))


def split_parameters(settings: Configurable, skip: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the names of the main and of the advanced parameters that offer a choice."""
    declared = [p for p in settings.parameters().values() if len(p.choices) > 1]
    declared = [p for p in declared if p.name not in skip]
    return [p.name for p in declared if not p.advanced], [p.name for p in declared if p.advanced]


def render_parameters(
    settings: Configurable,
    key: str,
    set_values: Callable[..., None],
    names: Iterable[str],
    fitted: Configurable | None = None,
) -> None:
    """Render the controls of `names`. A change calls `set_values(name=value)`.

    A parameter on "auto" shows the attribute `<name>_` of the model `fitted`.
    """

    def set_value(name: str, value: Any) -> None:
        set_values(**{name: value})

    declared = settings.parameters()
    for name in names:
        value, fitted_value = getattr(settings, name), getattr(fitted, f"{name}_", None)
        on_change = partial(set_value, name)
        render_parameter(declared[name], f"{key}-{name}", value, on_change, fitted_value)


def render_uploader(
    label: str,
    key: str,
    on_upload: Callable[[list[Upload]], None],
    types: list[str] | None = None,
    **options: Any,
) -> None:
    """Render an uploader that resets after `on_upload`, so the session holds the only copy."""
    nonce = st.session_state.setdefault(f"{key}-nonce", token_hex(4))

    def handle_upload() -> None:
        files = st.session_state[f"{key}-{nonce}"]
        if files:
            st.session_state[f"{key}-nonce"] = token_hex(4)
            files = files if isinstance(files, list) else [files]
            on_upload([Upload(file.name, file.getvalue()) for file in files])

    st.file_uploader(label, types, key=f"{key}-{nonce}", on_change=handle_upload, **options)


def render_lazy_tabs(panels: dict[str, Callable[[], None]], key: str) -> None:
    """Render tabs, and call only the open tab's function in `panels`."""
    key, titles = f"tabs-{key}", list(panels)
    # Changed titles create a new widget, so the open tab must be assigned again.
    if st.session_state.get(key) in titles and st.session_state.get(f"{key}-titles") != titles:
        st.session_state[key] = st.session_state[key]
    st.session_state[f"{key}-titles"] = titles
    tabs = st.tabs(titles, key=key, on_change="rerun")
    for tab, panel in zip(tabs, panels.values(), strict=True):
        if tab.open:
            with tab:
                panel()


def render_lazy_expander(label: str, key: str, panel: Callable[[], None]) -> None:
    """Render an expander that calls `panel` only while open, as hidden widgets slow every run."""
    with (expander := st.expander(label, key=key, on_change="rerun")):
        if expander.open:
            panel()
