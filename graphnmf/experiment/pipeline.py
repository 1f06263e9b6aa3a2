"""The preprocessing pipeline: thesaurus, time period, projection and filters."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from graphnmf.errors import InputError
from graphnmf.experiment.tasks import get_task
from graphnmf.metapaths import project
from graphnmf.network import Network
from graphnmf.preprocessing.filter_options import filter_network, split_period_filters
from graphnmf.preprocessing.projection_options import ProjectionOptions
from graphnmf.preprocessing.thesaurus import tidy


class PipelineStages(NamedTuple):
    """The network as read, and after each preprocessing stage in order."""

    raw: Network
    cleaned: Network
    in_period: Network
    projected: Network
    filtered: Network

    @classmethod
    def from_network(
        cls,
        raw: Network,
        thesaurus: Mapping[str, str],
        path: str | None,
        options: Mapping[str, Any],
        filters: Mapping[str, Any],
    ) -> Self:
        if options and not path:
            label = ProjectionOptions.parameters()[next(iter(options))].label
            raise InputError(f"{label} needs a projection, such as author-paper-author.")
        period, other_filters = split_period_filters(filters)
        cleaned = tidy(raw, thesaurus)
        in_period = filter_network(cleaned, **period)
        projected = project(in_period, path, **options) if path else in_period
        return cls(raw, cleaned, in_period, projected, filter_network(projected, **other_filters))

    def should_skip_projection(self, task: str) -> bool:
        """Return whether `task` needs node types and the projection removes them."""
        removes_types = bool(self.in_period.types) and not self.projected.types
        return removes_types and get_task(task).needs_types

    def select_network(self, task: str) -> Network:
        """Return the input of `task`. Skipping the projection also skips its filters."""
        return self.in_period if self.should_skip_projection(task) else self.filtered
