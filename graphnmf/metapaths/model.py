"""The Multi-WPathSim estimator: node similarity as a weighted sum over meta-paths."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from graphnmf.errors import InputError
from graphnmf.fitting.model import Step, Steps, iter_single_threaded, run_steps
from graphnmf.formatting import format_list, quote_value
from graphnmf.metapaths.cbow.existence_probability import estimate_existence_probabilities
from graphnmf.metapaths.parameters import MetaPathParameters, is_link_query, resolve_weighting
from graphnmf.metapaths.path_selection import (
    list_candidate_paths,
    parse_paths,
    resolve_endpoint_types,
)
from graphnmf.metapaths.queries import QueryMixin
from graphnmf.metapaths.similarity.measures import MEASURES
from graphnmf.metapaths.supervised.logistic_fusion import LogisticFusion
from graphnmf.metapaths.supervised.training_pairs import LearningError, Supervision
from graphnmf.metapaths.target_relation import choose_target_relation
from graphnmf.metapaths.training_state import TrainingState
from graphnmf.network import Network
from graphnmf.parameters import AUTO, document_parameters
from graphnmf.schema.metapath import MetaPath, count_suffix_instances
from graphnmf.schema.schema import Schema

# PathSim is a cosine times the agreement of two norms. Between nodes of this degree, the cosine
# along a long path is always near 1, so the score depends only on the norms.
HUB_DEGREE = 100
_ENUMERATING_STEP = Step("Enumerating the paths")


@document_parameters
@dataclass(eq=False)
class MultiWPathSim(MetaPathParameters, QueryMixin):
    """Node similarity in a typed (heterogeneous) network, fused over meta-paths.

    A meta-path is a sequence of node types, such as author-paper-author. The fit enumerates the
    meta-paths from `source_type` to `target_type` and weights them. For similarity within one type,
    the default weights come from a continuous bag-of-words (CBOW) model, and the similarity is
    Σ weight · score along the path. When predicting a link, that is, if `relation` is given or the
    two types differ, they are learned from held-out links.

    `paths` replaces the enumeration. A path is written "author-paper-author", "APA", or as a tuple
    of types with optional relations between them. A directed relation within one type is two steps,
    "paper-[cites>]-paper" and "paper-[<cites]-paper", except in the published formulation; a step
    without an arrow ignores direction. `weighting` also accepts a dict from path to weight. Query
    methods accept a node's id or its unique name.

    {parameters}

    Attributes
    ----------
    paths_ : DataFrame
        One row per meta-path: `path`, `letters` (its abbreviation), `instances` (their count),
        `probability` (CBOW's existence probability), `relative` (to the maximum probability;
        `delta` is a threshold on this), `weight`, `kept` and `meaning` (the chain notation, as in
        "author –writes– paper –cites→ paper").
    meta_paths_ : list of MetaPath
        The paths in the row order of `paths_`.
    source_type_, target_type_ : str
        The endpoint types that were used.
    relation_ : str or None
        The target relation (the link to predict); None if no path joins two distinct nodes.
    predicts_link_ : bool
        Whether the task is link prediction, as opposed to similarity within one type.
    weighting_ : {"cbow", "equal", "learned", "manual"}
        The weighting that was used. "auto" falls back to CBOW if weights cannot be learned.
    measure_ : {"pathsim", "published pathsim", "hetesim", "avgsim"}
        The single-path measure that was used.
    schema_ : Schema
        The node types and relations of the network.
    notes_ : list of str
        Messages about automatic choices and limits that affected the fit.
    history_ : DataFrame
        CBOW's loss, with one row per batch, measured before training on that batch.
    stop_reason_ : str
        Why training stopped, as a sentence.
    network_ : Network
        The network that was fitted.
    settings_ : MultiWPathSim
        An unfitted copy of the model with the parameters of the fit.

    Raises
    ------
    InputError
        From `fit`, if a parameter is invalid, the nodes have no types, no meta-path has instances,
        or there are too few examples for `weighting="learned"`.

    Notes
    -----
    On a path that is not a half-path followed by its reverse, PathSim with
    `formulation="published"` is 2·M_xy / (σ·(u_x² + v_y²)), where M is the path's count matrix and
    σ, u, v its leading singular triple. Equations 4 and 5 of the paper have no factor σ. It is
    included to make paths comparable: u and v have unit length, so without it a path's scores would
    be σ times larger, and the paths with the most instances would dominate the sum whatever their
    weights. It does not change the ranking along a single path.

    References
    ----------
    Zhao, Y. and Xue, W., the paper that introduces Multi-WPathSim (in Chinese).

    Examples
    --------
    >>> import graphnmf as gn
    >>> model = gn.MultiWPathSim("author", "author").fit(gn.load_sample("bibliography"))
    >>> model.paths_["letters"].tolist()
    ['APA', 'APAPA', 'APTPA', 'APVPA']
    >>> model.measure_
    'pathsim'
    """

    def reweighted(
        self, delta: float | None = None, weighting: str | Mapping[Any, float] | None = None
    ) -> Self:
        """Return a fitted copy with another threshold or weighting, without retraining CBOW.

        Parameters
        ----------
        delta : float, optional
            The new probability threshold δ. It selects CBOW weights if the weighting is "auto".
        weighting : {"auto", "cbow", "equal", "learned"} or mapping of path to float, optional
            The new weighting. A mapping edits the learned weights if those are in use, and
            otherwise defines a weighted sum. Learned weights are trained on first use and cached.

        Returns
        -------
        MultiWPathSim
            The fitted copy. This model is unchanged.

        Raises
        ------
        InputError
            If a value is invalid, or a mapping names a path that the model does not have.

        Examples
        --------
        >>> import graphnmf as gn
        >>> model = gn.MultiWPathSim("author").fit(gn.load_sample("bibliography"))
        >>> model.reweighted(weighting={"APA": 3, "APVPA": 1}).paths_["weight"].tolist()
        [0.75, 0.0, 0.0, 0.25]
        """
        changes: dict[str, Any] = {} if delta is None else {"delta": delta}
        if delta is not None and weighting is None and self.weighting == AUTO:
            weighting = "cbow"
        if isinstance(weighting, Mapping) and self.weighting_ == "learned":
            changes["learned_weights"] = weighting
        elif weighting is not None:
            changes |= {"weighting": weighting, "learned_weights": None}
        return run_steps(self.reweight_steps(**changes))

    def reweight_steps(self, **changes: Any) -> Steps[Self]:
        """Run `reweighted` as a generator of progress steps that returns the copy.

        `changes` are new values of `delta`, `weighting` and `learned_weights`.
        """
        model = copy(self).set_params(**changes)
        model.check_params()
        model.settings_ = model.clone()
        yield from iter_single_threaded(model._apply_weighting())
        return model

    def build_schema(self, network: Network) -> Schema:
        """Return the schema that a fit uses. The published formulation ignores direction."""
        ignores_direction = self.formulation == "published" and network.directed
        return Schema(network.to_undirected() if ignores_direction else network)

    def choose_paths(self, schema: Schema) -> tuple[list[MetaPath], list[str]]:
        """Return the meta-paths that a fit on `schema` would use, and notes about them."""
        endpoints = self.source_type, self.target_type
        if self.paths is not None:
            return parse_paths(schema, endpoints, self.paths), []
        lengths = range(self.min_length, self.max_length + 1)
        endpoints = resolve_endpoint_types(schema, endpoints, self.relation)
        return list_candidate_paths(schema, endpoints, lengths)

    def _iter_fit_steps(self, network: Network) -> Steps[None]:
        yield _ENUMERATING_STEP
        schema = self.schema_ = self.build_schema(network)
        yield _ENUMERATING_STEP
        self.meta_paths_, self._notes = self.choose_paths(schema)
        self.source_type_, self.target_type_ = self.meta_paths_[0].endpoints
        self.measure_ = self._choose_measure()
        yield _ENUMERATING_STEP
        supervision = self._choose_supervision()
        instance_counts = {}
        for path in self.meta_paths_:
            yield _ENUMERATING_STEP
            instance_counts[path] = count_suffix_instances(schema, path)[0].sum()
        paths = [path for path, count in instance_counts.items() if count]
        if not paths:
            raise InputError("None of these meta-paths has an instance. Choose other paths.")

        probabilities = yield from estimate_existence_probabilities(schema, paths, self)
        measures = {}
        for path in paths:
            measures[path] = yield from MEASURES[self.measure_](schema, path)
        self._training_state = TrainingState(
            schema, instance_counts, probabilities, measures, self.measure_, supervision
        )
        yield from self._apply_weighting()
        self.stop_reason_ = "Finished CBOW's single pass over the path instances."

    def _choose_supervision(self) -> Supervision:
        endpoints = self.source_type_, self.target_type_
        relation = choose_target_relation(self.schema_, endpoints, self.relation)
        self.target_relation_, self.relation_ = relation, relation and relation.hop.relation
        hops = self.schema_.get_hops(*endpoints)
        alternatives = [hop.relation for hop in hops if hop.relation != self.relation_]
        if self.relation is None and alternatives:
            self._notes.append(
                f"The link to predict is {quote_value(self.relation_)}, which has more links than "
                f"{format_list(alternatives)}."
            )
        self.predicts_link_ = is_link_query(self, endpoints)
        return Supervision(
            relation, not self.predicts_link_, self.learn_on or AUTO, self.random_state
        )

    def _choose_measure(self) -> str:
        """Return the key of `MEASURES` for the `measure` and `formulation` parameters."""
        if self.formulation == "published" and self.measure in ("auto", "pathsim"):
            return "published pathsim"
        if self.measure != "auto":
            return self.measure
        if self.source_type_ != self.target_type_:
            return "avgsim"
        degrees = self.schema_.network.degrees[self.schema_.members[self.source_type_]]
        if len(self.meta_paths_) == 1 or np.median(degrees) < HUB_DEGREE:
            return "pathsim"
        self._notes.append(
            f"Most nodes of type {self.source_type_} have {HUB_DEGREE} links or more. PathSim "
            "would mostly compare their degrees, so HeteSim is used."
        )
        return "hetesim"

    def _apply_weighting(self) -> Steps[None]:
        state, self.notes_ = self._training_state, list(self._notes)
        self.weighting_ = resolve_weighting(self, list(state.instance_counts))
        try:
            self.fusion_ = yield from state.build_fusion(self.weighting_, self)
        except LearningError as error:
            if self.weighting != AUTO or self.has_manual_weights:
                raise InputError(f"{error} Use CBOW or equal weights.") from None
            self.notes_.append(f"{error} CBOW weights are used.")
            self.weighting_ = "cbow"
            self.fusion_ = yield from state.build_fusion(self.weighting_, self)
        self.meta_paths_ = list(dict.fromkeys([*state.instance_counts, *self.fusion_.weights]))
        self.paths_ = state.build_path_table(self.meta_paths_, self.fusion_)
        if isinstance(self.fusion_, LogisticFusion):
            self.notes_.append(self.fusion_.note)
            if self.weighting == AUTO and self.delta != MultiWPathSim.delta:
                self.notes_.append(f"δ = {self.delta:g} has no effect: it applies to CBOW weights.")

    def _build_summary(self) -> tuple[list[str], pd.DataFrame]:
        kept = self.paths_[self.paths_["kept"]]
        summary = f"It keeps {len(kept)} of {len(self.paths_)} meta-paths."
        return [summary, *self.notes_], kept.nlargest(10, "weight")[["meaning", "weight"]]
