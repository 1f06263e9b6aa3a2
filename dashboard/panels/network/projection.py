"""Controls that project a typed network onto a bibliometric view or along a meta-path."""

from functools import partial

import streamlit as st

from dashboard.components.widgets import bind_widget, render_lazy_expander, render_parameter
from dashboard.session.state import SessionState
from graphnmf import InputError, Network
from graphnmf.io.options import NONE
from graphnmf.metapaths import Schema, projections
from graphnmf.preprocessing.bibliometric_views import VIEWS, find_view, get_default_view, list_views
from graphnmf.preprocessing.projection_options import ProjectionOptions
from graphnmf.schema.notation import parse_path


def render_projection_if_relevant(session: SessionState) -> None:
    """Render the projection control for a bibliography, or if a projection is active."""
    if session.stages.raw.provenance.bibliography or session.stages.projected.origin:
        render_projection_control(session)


def render_projection_control(session: SessionState) -> None:
    settings, network = session.spec.settings, session.stages.cleaned
    if len(network.types) < 2 or not network.n_edges:
        return
    is_projected = session.stages.projected.origin is not None
    current = (settings.projection or get_default_view(network)) if is_projected else NONE
    views = list_views(network)
    view_paths = {"-".join(VIEWS[name].path) for name in views}
    paths = [] if network.provenance.bibliography else projections(network)

    def set_projection(path: str) -> None:
        filters = settings.drop_projection().filters
        options = ProjectionOptions(settings.fractional and find_view(path) is not None)
        session.update_preprocessing(projection=path, filters=filters, **options.get_params())

    def set_option(name: str, value: object) -> None:
        session.update_preprocessing(**{name: value})

    def render_option(name: str) -> None:
        resolved = session.stages.projected.report.options.get(name)
        declared, on_change = ProjectionOptions.parameters()[name], partial(set_option, name)
        render_parameter(declared, name, getattr(settings, name), on_change, fitted_value=resolved)

    def render_weighting() -> None:
        render_option("normalization")
        if _supports_fractional_counting(network, str(current)):
            render_option("fractional")

    items = "".join(f"- **{name.capitalize()}**: {VIEWS[name].description}\n" for name in views)
    bind_widget(
        st.selectbox,
        "View",
        "projection",
        view.name if (view := find_view(current)) else current,
        set_projection,
        options=[*views, *(path for path in paths if path not in view_paths), NONE],
        format_func=_format_projection,
        accept_new_options=True,
        help="The projection that is used for community detection and link prediction.\n\n"
        f"{items}\nYou can also type a meta-path, such as author-paper-venue.",
    )
    if is_projected:
        render_option("min_occurrences")
        render_lazy_expander("Link weights", "projection-weights", render_weighting)


def _format_projection(projection: str) -> str:
    if projection == NONE:
        return "The whole network"
    return projection.capitalize() if projection in VIEWS else projection


def _supports_fractional_counting(network: Network, projection: str) -> bool:
    if find_view(projection):
        return True
    try:
        path = parse_path(Schema(network), projection)
    except InputError:
        return False
    return len(path) == 2 and path.is_round_trip
