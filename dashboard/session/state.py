"""The session state of one user, which survives page changes and short disconnections."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.error_messages import substitute_labels
from dashboard.session.community_names import transfer_names
from dashboard.session.data_parameters import drop_data_parameters, get_data_parameters
from dashboard.session.download_queue import DOWNLOAD_SLOT
from dashboard.session.network_spec import UPLOAD, NetworkSource, NetworkSpec, PinnedRun, Upload
from dashboard.session.subscriptions import MAX_CACHED_LINKS, get_subscriptions
from dashboard.session.sweep_state import SweepState
from graphnmf import InputError, Network, ReadOptions
from graphnmf.experiment.pipeline import PipelineStages
from graphnmf.experiment.settings import Settings
from graphnmf.experiment.tasks import TASKS

# The sample that each task shows until the user chooses a network.
DEFAULT_SAMPLES = dict.fromkeys(TASKS, "les-miserables") | {"metapaths": "countries"}

MAX_RECENT_NETWORKS = 3
MAX_RECENT_SOURCES = 12
PATH_PARAMETERS = {"source_type", "target_type", "relation", "paths", "min_length", "max_length"}


class PageUnavailableError(InputError):
    """A page cannot show a result. If the network is the cause, `sample` is a suitable one."""

    def __init__(self, message: str, sample: str | None = None) -> None:
        super().__init__(message)
        self.sample = sample


class LoadFailure(NamedTuple):
    spec: NetworkSpec
    error: InputError


class PendingImport(NamedTuple):
    """A project or settings file that is being applied. `description` names it in messages."""

    description: str
    settings: Settings
    warnings: tuple[str, ...] = ()


class Match(NamedTuple):
    """A search result: a node, or the community of which `node` is a member."""

    title: str
    node: int
    is_community: bool = False


class Search(NamedTuple):
    """The query in the search box `label`, its matches, and the `rank` of the selected one."""

    label: str
    query: str = ""
    matches: Sequence[Match] = ()
    rank: int = 0


@dataclass
class NodeState:
    """State that depends on the node set but not on the links. Nodes are given by their indices.

    The selection is some nodes, a community or a link. A community is identified by one of its
    members, because refits renumber the communities.

    `pinned_runs`, by task, is shared by all node sets of one source.
    """

    selected: list[int] = field(default_factory=list)
    selected_community: int | None = None
    selected_link: tuple[int, int] | None = None
    search: Search | None = None
    pinned_runs: dict[str, PinnedRun] = field(default_factory=dict)
    community_styles: np.ndarray | None = None
    colour_by: str | None = None
    size_by: str | None = None
    # The Meta-paths page's query node, and its selected result (a node) and meta-path.
    query_nodes: list[int] = field(default_factory=list)
    result: int | None = None
    path: str | None = None
    new_only: bool = False


@dataclass
class SessionState:
    """The loaded network and all settings of one user.

    `spec` describes the loaded network, and `task_settings` each task's model. `pending_spec` is
    loaded at the start of the next script run; until the user requests one, each page loads its
    default sample. `deferred_settings` are imported settings whose file is not uploaded yet.
    `notice` is displayed until it is dismissed.
    """

    spec: NetworkSpec = field(init=False)
    stages: PipelineStages = field(init=False)
    pending_spec: NetworkSpec | None = None
    is_initialized: bool = False
    has_chosen_network: bool = False
    upload_spec: NetworkSpec | None = None
    failure: LoadFailure | None = None
    deferred_settings: Settings | None = None
    pending_import: PendingImport | None = None
    notice: str = ""
    task_settings: dict[str, Settings] = field(
        default_factory=lambda: {task: _build_default_settings(task) for task in TASKS}
    )
    sweep: SweepState = field(default_factory=SweepState)
    node_state: NodeState = field(default_factory=NodeState)
    _recent_node_states: list[tuple[pd.Index, NodeState]] = field(default_factory=list)
    _source_key: Hashable = None
    _saved_data_parameters: dict[Hashable, dict[str, dict[str, Any]]] = field(default_factory=dict)
    # By source identity. The specs omit their network files, which may be large.
    _recent_specs: dict[Hashable, NetworkSpec] = field(default_factory=dict)
    _pinned_runs: dict[Hashable, dict[str, PinnedRun]] = field(default_factory=dict)

    @property
    def network(self) -> Network:
        return self.stages.filtered

    @property
    def is_loaded(self) -> bool:
        return hasattr(self, "spec")

    @property
    def latest_spec(self) -> NetworkSpec:
        """The spec of the displayed network, with any changes that are still being loaded."""
        pending = self.pending_spec
        return pending if pending and pending.source == self.spec.source else self.spec

    def get_recent_spec(self, source: NetworkSource) -> NetworkSpec:
        """Return the spec with which `source` was last displayed, or else the default one."""
        if (recent := self._recent_specs.get(source.identity)) is None:
            return NetworkSpec(source)
        return replace(recent, source=replace(recent.source, files=source.files))

    def remember_spec(self, spec: NetworkSpec) -> None:
        source = replace(spec.source, files=(), project="")
        self._recent_specs.pop(spec.source.identity, None)
        self._recent_specs[spec.source.identity] = replace(spec, source=source)
        _evict_oldest(self._recent_specs, MAX_RECENT_SOURCES)

    def get_pinned_runs(self, source: NetworkSource) -> dict[str, PinnedRun]:
        return self._pinned_runs.get(source.identity, {})

    def restore_pinned_run(self, run: PinnedRun) -> None:
        runs = self._pinned_runs.setdefault(run.spec.source.identity, {})
        runs.setdefault(run.spec.settings.task, run)

    def get_settings(self, task: str) -> Settings:
        return self.task_settings[task].with_network_settings(self.spec.settings)

    def get_spec(self, task: str) -> NetworkSpec:
        """Return the spec for `task`, without the projection if the task skips it."""
        spec = NetworkSpec(self.spec.source, self.get_settings(task))
        if self.stages.should_skip_projection(task):
            return replace(spec, settings=spec.settings.drop_projection())
        return spec

    def get_network(self, task: str) -> Network:
        network = self.stages.select_network(task)
        if TASKS[task].needs_types and not network.types:
            raise PageUnavailableError(
                "Meta-paths need nodes of known types, such as author, paper and venue, and this "
                "network has none. Add a node table with a “type” column, or try a sample.",
                DEFAULT_SAMPLES[task],
            )
        if network.n_edges == 0:
            raise PageUnavailableError(
                "This network has no links, so there is nothing to fit.", DEFAULT_SAMPLES[task]
            )
        return network

    def request_network(self, spec: NetworkSpec) -> None:
        self.pending_spec, self.has_chosen_network = spec, True

    def cancel_load(self) -> None:
        """Keep the loaded network, or fall back to the page's default sample if there is none."""
        self.pending_spec = self.pending_import = None
        self.has_chosen_network = self.has_chosen_network and self.is_loaded
        if self.is_loaded:
            self.switch_source(self.spec.source)

    def request_sample(self, key: str) -> None:
        upload = self.upload_spec if key == UPLOAD else None
        self.request_network(upload or self.get_recent_spec(NetworkSource(key)))

    def request_files(self, files: list[Upload]) -> None:
        """Request an upload. Files that were displayed before keep their settings."""
        self.request_network(self.get_recent_spec(NetworkSource(UPLOAD, files=tuple(files))))

    def update_preprocessing(self, **changes: Any) -> None:
        self.request_network(self.latest_spec.with_settings(**changes))

    def rename_communities(self, names: Mapping[str, Any]) -> None:
        """Set user-supplied community names, in the format of `Settings.names`."""
        self._set_spec(self.spec.with_settings(names=dict(names)))

    def update_parameters(self, task: str, /, **values: Any) -> None:
        """Set parameters of `task`. Undeclared names come from stale widgets and are ignored."""
        settings = self.task_settings[task]
        declared = TASKS[task].get_parameters(settings.model())
        values = {name: value for name, value in values.items() if name in declared}
        if PATH_PARAMETERS & set(values):
            # User-supplied weights are valid only for the previous set of paths.
            weight_names = (
                name for name, v in settings.parameters.items() if isinstance(v, Mapping)
            )
            values = {name: declared[name].default for name in weight_names} | values
        elif "weighting" in values and "learned_weights" in declared:
            values = {"learned_weights": None} | values
        self.task_settings[task] = settings.with_values(**values)

    def set_task_settings(self, settings: Settings) -> None:
        """Store `settings` for their task, without their reading and preprocessing options."""
        defaults = _build_default_settings(settings.task)
        self.task_settings[settings.task] = settings.with_network_settings(defaults).with_values()

    def clear_selection(self) -> None:
        state = self.node_state
        state.selected = []
        state.selected_community = state.selected_link = state.search = None
        state.result = state.path = None

    def select_community(self, member_index: int) -> None:
        self.clear_selection()
        self.node_state.selected_community = int(member_index)

    def select_link(self, source: int, target: int) -> None:
        self.clear_selection()
        self.node_state.selected_link = int(source), int(target)

    def select_nodes(self, indices: list[int]) -> None:
        self.clear_selection()
        self.node_state.selected = [int(i) for i in indices if 0 <= i < self.network.n_nodes]

    def set_query_nodes(self, indices: list[int]) -> None:
        self.node_state.query_nodes = indices
        self.node_state.result = self.node_state.path = None
        self.node_state.search = None

    def switch_source(self, source: NetworkSource) -> None:
        """Make `source` the network that the task settings refer to.

        Data-dependent parameters (types, paths, weights and relations) are saved per source, and
        restored when that source is loaded again.
        """
        source_key = source.identity
        if self._source_key not in (None, source_key):
            self._saved_data_parameters[self._source_key] = self._pop_data_parameters()
            for task, values in self._saved_data_parameters.pop(source_key, {}).items():
                self.update_parameters(task, **values)
            _evict_oldest(self._saved_data_parameters, MAX_RECENT_SOURCES)
        self._source_key = source_key

    def set_network(self, spec: NetworkSpec, stages: PipelineStages) -> None:
        self.switch_source(spec.source)
        if self.is_loaded:
            if self.has_chosen_network and stages.filtered.fingerprint != self.network.fingerprint:
                get_subscriptions().release_all(keep=DOWNLOAD_SLOT)
            is_reread = spec.source.files and spec.source.files == self.spec.source.files
            if is_reread and not self.pending_import and stages.raw.types != self.stages.raw.types:
                self._pop_data_parameters()
            spec = self._transfer_names(spec, stages)
        self._restore_node_state(stages.filtered.nodes.index)
        # A new source inherits the pins of one with the same nodes, such as an edited file.
        inherited = {
            task: run for task, run in self.node_state.pinned_runs.items() if run.model is not None
        }
        runs = self._pinned_runs.pop(spec.source.identity, inherited)
        self.node_state.pinned_runs = self._pinned_runs[spec.source.identity] = runs
        _evict_oldest(self._pinned_runs, MAX_RECENT_NETWORKS)
        self.stages, self.failure = stages, None
        self._set_spec(spec)

    def record_failure(self, spec: NetworkSpec, error: InputError) -> None:
        labelled = copy(error)
        labelled.args = (substitute_labels(error, ReadOptions.parameters()),)
        self.failure = LoadFailure(spec, labelled)
        if self.is_loaded:
            self.switch_source(self.spec.source)

    @property
    def can_share_results(self) -> bool:
        """Whether results may be cached for other users. Those of an upload never are."""
        return self.spec.source.key != UPLOAD and self.network.n_edges <= MAX_CACHED_LINKS

    def _set_spec(self, spec: NetworkSpec) -> None:
        self.spec = spec
        if spec.source.key == UPLOAD:
            self.upload_spec = spec
        self.remember_spec(spec)

    def _transfer_names(self, spec: NetworkSpec, stages: PipelineStages) -> NetworkSpec:
        old, new = self.spec.settings, spec.settings
        is_edit = spec.source == self.spec.source and old.thesaurus != new.thesaurus
        if not (is_edit and new.names and new.names == old.names):
            return spec
        networks = self.stages.projected, stages.projected
        names = transfer_names(new.names, *networks, old.thesaurus, new.thesaurus)
        return spec.with_settings(names=names)

    def _pop_data_parameters(self) -> dict[str, dict[str, Any]]:
        current = self.task_settings
        self.task_settings = {task: drop_data_parameters(current[task]) for task in current}
        return {task: get_data_parameters(current[task]) for task in current}

    def _restore_node_state(self, ids: pd.Index) -> None:
        matches = (state for index, state in self._recent_node_states if index.equals(ids))
        self.node_state = next(matches, NodeState())
        others = [entry for entry in self._recent_node_states if entry[1] is not self.node_state]
        self._recent_node_states = [(ids, self.node_state), *others][:MAX_RECENT_NETWORKS]


def _evict_oldest(items: dict[Hashable, Any], max_count: int) -> None:
    for key in list(items)[:-max_count]:
        del items[key]


def _build_default_settings(task: str) -> Settings:
    return Settings.of(TASKS[task].model_class())


def get_session() -> SessionState:
    if "session" not in st.session_state:
        st.session_state["session"] = SessionState()
    return st.session_state["session"]
