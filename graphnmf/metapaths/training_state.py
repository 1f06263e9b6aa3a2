"""The expensive results of a fit, which are reused for every δ and weighting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from graphnmf.errors import InputError
from graphnmf.fitting.model import Steps
from graphnmf.metapaths.parameters import MetaPathParameters
from graphnmf.metapaths.similarity.fusion import Fusion, WeightedSum
from graphnmf.metapaths.similarity.measures import MEASURES, PathMeasure
from graphnmf.metapaths.supervised.training_pairs import Supervision
from graphnmf.metapaths.supervised.weight_learning import fit_logistic_fusion
from graphnmf.schema.metapath import MetaPath, count_suffix_instances
from graphnmf.schema.notation import (
    build_letter_notation,
    build_word_notation,
    format_chain,
    parse_path,
)
from graphnmf.schema.schema import Schema


@dataclass(eq=False)
class TrainingState:
    """Per-path results. `probabilities` and `measures` cover only the paths with instances."""

    schema: Schema
    instance_counts: Mapping[MetaPath, float]
    probabilities: Mapping[MetaPath, float]
    measures: Mapping[MetaPath, PathMeasure]
    measure_name: str
    supervision: Supervision
    _learned_fusion: Fusion | None = field(default=None, init=False)

    def build_fusion(self, weighting: str, params: MetaPathParameters) -> Steps[Fusion]:
        """Build the fusion for `weighting`, a result of `resolve_weighting`."""
        if weighting == "learned":
            if self._learned_fusion is None:
                self._learned_fusion = yield from fit_logistic_fusion(
                    self.schema, self.measures, self.measure_name, self.supervision
                )
            if params.learned_weights is None:
                return self._learned_fusion
            weights = self._split_directions(self._parse_weights(params.learned_weights))
            return replace(self._learned_fusion, weights=_normalize_weights(weights))
        measures = dict(self.measures)
        if isinstance(params.weighting, Mapping):
            weights = self._parse_weights(params.weighting)
            for path in weights.keys() - measures.keys():
                measures[path] = yield from MEASURES[self.measure_name](self.schema, path)
        elif weighting == "cbow":
            relative = self._compute_relative_probabilities()
            weights = {path: score for path, score in relative.items() if score >= params.delta}
        else:
            weights = dict.fromkeys(self.measures, 1.0)
        return WeightedSum.from_measures(self.schema, measures, _normalize_weights(weights))

    def build_path_table(self, paths: Sequence[MetaPath], fusion: Fusion) -> pd.DataFrame:
        unlisted = [path for path in paths if path not in self.instance_counts]
        counts = {path: count_suffix_instances(self.schema, path)[0].sum() for path in unlisted}

        def to_column(values: Mapping[MetaPath, float]) -> list[float]:
            return [values.get(path, 0.0) for path in paths]

        return pd.DataFrame(
            {
                "path": map(build_word_notation(self.schema).format_path, paths),
                "letters": map(build_letter_notation(self.schema).format_path, paths),
                "instances": to_column({**self.instance_counts, **counts}),
                "probability": to_column(self.probabilities),
                "relative": to_column(self._compute_relative_probabilities()),
                "weight": to_column(fusion.weights),
                "kept": [path in fusion.weights for path in paths],
                "meaning": [format_chain(self.schema, path) for path in paths],
            }
        )

    def _compute_relative_probabilities(self) -> dict[MetaPath, float]:
        """Divide the probabilities by their maximum. If that is 0, all paths get 1."""
        maximum = max(self.probabilities.values())
        return {
            path: score / maximum if maximum else 1.0 for path, score in self.probabilities.items()
        }

    def _parse_weights(self, weighting: Mapping[Any, float]) -> dict[MetaPath, float]:
        """Parse the nonzero weights. A path may also ignore the direction of the model's paths."""
        parsed: dict[MetaPath, float] = {}
        undirected = [path.undirected for path in self.measures]
        for name, weight in weighting.items():
            path = parse_path(self.schema, name)
            if path not in self.instance_counts and path not in undirected:
                raise InputError(f"“{name}” has a weight but is not one of the model's paths.")
            parsed[path] = float(weight)
        weights = {path: parsed[path] for path in [*self.measures, *undirected] if parsed.get(path)}
        if not weights:
            raise InputError("At least one path that has instances must have a weight above 0.")
        return weights

    def _split_directions(self, weights: Mapping[MetaPath, float]) -> dict[MetaPath, float]:
        """Divide the weight of a path that ignores direction among its directed variants."""
        divided: dict[MetaPath, float] = {}
        for path, weight in weights.items():
            variants = [other for other in self.measures if other.undirected == path]
            matches = [path] if path in self.measures else variants
            divided |= {match: divided.get(match, 0) + weight / len(matches) for match in matches}
        return divided


def _normalize_weights(weights: Mapping[MetaPath, float]) -> dict[MetaPath, float]:
    total = sum(weights.values())
    return {path: weight / total for path, weight in weights.items()}
