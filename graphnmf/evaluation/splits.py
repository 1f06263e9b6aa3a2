"""Temporal ("future"), group ("whole"), random and cold-start ("node") splits of a network.

The split must match the prediction task. A link held out of a paper's clique leaks through the
rest of the clique, and a randomly held-out link is easier to predict than a future one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from graphnmf.errors import InputError
from graphnmf.evaluation.duplicates import remove_duplicates
from graphnmf.evaluation.protocol import Fold, Protocol, make_split_rng
from graphnmf.io.convert import NetworkLike, as_network
from graphnmf.network import Network
from graphnmf.network.pairs import Pairs, encode_pairs, is_pair_in
from graphnmf.network.relations import (
    Relation,
    find_subject_type,
    get_relation_mask,
)
from graphnmf.parameters import AUTO
from graphnmf.preprocessing import filters
from graphnmf.preprocessing.periods import format_time

# These splits evaluate all nodes. The others exclude the nodes that have no training link.
_ALL_NODE_SPLITS = ("random", "node")
_SPLIT_REQUIREMENTS = {
    "future": "A test on the future needs links from at least two different times.",
    "whole": "A test on whole papers or events needs a projection or a meta-path through them, "
    "such as author-paper-author, and not nodes that are linked directly.",
}


@dataclass(frozen=True, eq=False)
class Split:
    """A training network and a test set on the same nodes, as returned by `split_links`.

    Attributes
    ----------
    train : Network
        The training network.
    hidden : Network
        The test set: the held-out links, or in a directed split the held-out arcs.
    split_type : {"future", "whole", "random", "node"}
        Whether the split is temporal, by group, random or by node.
    since : str or None
        The time at which the test set of a temporal split starts.
    relation : str, pair of str or None
        The target relation. None means all links.
    test_nodes : ndarray of bool or None
        For a node split, the mask of the nodes whose target links are all held out. Only pairs with
        such an endpoint are ranked.
    n_unscored : int
        The number of held-out pairs with an endpoint that has no training link. A temporal or group
        split excludes them from `hidden`; a random or node split includes them.
    duplicate_relations : tuple of str
        The relations that duplicate or invert the target relation, and are held out with it.

    Examples
    --------
    >>> import graphnmf as gn
    >>> split = gn.links.split_links(gn.load_sample("karate"))
    >>> split.split_type, split.train.n_edges, split.n_test_edges
    ('random', 70, 8)
    """

    train: Network
    hidden: Network
    split_type: str = "random"
    since: str | None = None
    relation: Relation = None
    test_nodes: np.ndarray | None = None
    n_unscored: int = 0
    duplicate_relations: tuple[str, ...] = ()

    @property
    def directed(self) -> bool:
        """Whether the test set consists of ordered pairs, whose reverse can be a training link."""
        return self.hidden.directed

    @property
    def n_held_out(self) -> int:
        """The number of held-out pairs, including those that the test set excludes."""
        return self.n_test_edges + (0 if self.split_type in _ALL_NODE_SPLITS else self.n_unscored)

    @property
    def n_test_edges(self) -> int:
        """The number of pairs in the test set: the L of precision@L."""
        return self.hidden.directed_adjacency.nnz // (1 if self.directed else 2)

    @property
    def known_mask(self) -> np.ndarray:
        """The mask of evaluated nodes. A temporal or group split requires a training link."""
        return (self.train.degrees > 0) | (self.split_type in _ALL_NODE_SPLITS)

    def mark_hits(self, pairs: Pairs) -> np.ndarray:
        """Mark the pairs that are in the test set.

        Parameters
        ----------
        pairs : tuple of two ndarray of int
            The node indices of the sources and of the targets.

        Returns
        -------
        ndarray of bool
            True for each pair that is a held-out link.

        Examples
        --------
        >>> import graphnmf as gn
        >>> split = gn.links.split_links(gn.load_sample("karate"))
        >>> int(split.mark_hits((split.train.source, split.train.target)).sum())
        0
        """
        return is_pair_in(pairs, self.hidden.arcs[:2], self.directed)

    def precision(self, state: Any) -> float:
        """Compute the holdout precision@L of one iteration of a fit on `train`.

        Parameters
        ----------
        state : Ranking
            The `state` of a step that has loss terms.

        Returns
        -------
        float
            The fraction of held-out links among the top `n_test_edges` pairs.

        Examples
        --------
        >>> import graphnmf as gn
        >>> split = gn.links.split_links(gn.load_sample("karate"))
        >>> steps = gn.WNMF(max_iter=2).steps(split.train)
        >>> [0 <= split.precision(step.state) <= 1 for step in steps if step.terms]
        [True, True]
        """
        sources, targets, _ = state.restrict_to(self.test_nodes).top_pairs(self.n_test_edges)
        return float(self.mark_hits((sources, targets)).sum() / self.n_test_edges)


def split_links(
    network: NetworkLike,
    train_share: float = 0.9,
    random_state: int = 0,
    split: str = AUTO,
    relation: Relation = None,
    cv_folds: int | None = None,
    fold_index: int = 0,
    directed: bool | None = None,
) -> Split:
    """Split the links of a network into a training network and a test set.

    Parameters
    ----------
    network : NetworkLike
        The network to split.
    train_share : float, default=0.9
        The training fraction, from 0.01 to 0.99.
    random_state : int, default=0
        The seed. A temporal split does not depend on it.
    split : {"auto", "future", "whole", "random", "node"}, default="auto"
        Hold out the latest links (temporal split), whole papers or events (group split), random
        pairs, or all links of random nodes (cold start). The first two drop the nodes that have no
        training link. "auto" uses the first that the network supports and that gives a non-empty
        test set.
    relation : str or pair of str, optional
        The relation, or pair of node types, to hold out. By default a pair is held out with all its
        relations. A relation that duplicates or inverts `relation` is held out with it.
    cv_folds : int, optional
        The k of k-fold cross-validation, which replaces `train_share`. For one `random_state`, the
        k folds partition the pairs, groups or nodes.
    fold_index : int, default=0
        The fold to hold out, from 0 to `cv_folds` − 1.
    directed : bool, optional
        Whether to hold out single directions of links. By default, if the links of `relation` are
        directed. Otherwise both networks of the split are undirected.

    Returns
    -------
    Split
        The training network and the test set.

    Raises
    ------
    InputError
        If there are fewer than 2 links, the network does not support `split` or `directed`, or the
        test set is empty.

    Examples
    --------
    >>> import graphnmf as gn
    >>> gn.links.split_links(gn.load_sample("karate"), train_share=0.5).n_test_edges
    39
    """
    protocol = Protocol(split, train_share, cv_folds, fold_index=fold_index)
    protocol.check_params()
    if fold_index not in range(cv_folds or 1):
        raise InputError(f"fold_index must be from 0 to cv_folds − 1, not {fold_index!r}.")
    network, fold = as_network(network), protocol.fold
    if not resolve_directed(network, relation, directed):
        network = network.to_undirected()
    rows = np.flatnonzero(get_relation_mask(network, relation))
    rng, node_type = make_split_rng(random_state), find_subject_type(network, relation)
    for split_type in list_split_types(network, split, fold=fold):
        result = make_split(network, rows, train_share, rng, split_type, fold, node_type)
        if result.hidden.n_edges:
            break
    else:
        raise InputError(
            f"The split “{split}” leaves nothing to find: every held-out link repeats a training "
            "link or has a new node as an endpoint. Try another split or a smaller train_share.",
            parameters=["train_share"],
        )
    train, test = result.train, result.hidden
    if not (known := result.known_mask).all():
        train, test = train.select_nodes(known), test.select_nodes(known)
    return replace(result, train=train, hidden=test, relation=relation)


def resolve_directed(network: Network, relation: Relation, directed: bool | None) -> bool:
    """Return `directed`, or for None whether all links of `relation` are directed."""
    is_directed = (
        network.directed and network.is_directed_link[get_relation_mask(network, relation)].all()
    )
    if directed and not is_directed:
        raise InputError(
            "directed=True needs directed links, but the links to predict include undirected "
            "ones. Read the network with directed=True, or predict a directed relation.",
            parameters=["directed"],
        )
    return bool(is_directed if directed is None else directed)


def list_split_types(
    network: Network, split: str = AUTO, has_groups: bool | None = None, fold: Fold | None = None
) -> list[str]:
    """Return `[split]`, or for "auto" all link splits that `network` supports, preferred first.

    `has_groups` overrides the network's event groups, for a caller that holds out whole nodes.
    """
    Protocol(split=split).check_params()
    if fold and split == "future":
        message = 'split="future" has a single test set, so it cannot be combined with cv_folds.'
        raise InputError(message, parameters=["cv_folds"])
    if split == "node":
        return [split]
    events, time = network.events, _compute_arc_times(network)
    if has_groups is None:
        has_groups = bool(events and events.group is not None and np.diff(events.group).any())
    has_times = (time > np.fmin.reduce(time, initial=np.inf)).any()
    allowed = {"future": has_times and not fold, "whole": has_groups, "random": True}
    if split != AUTO and not allowed[split]:
        raise InputError(_SPLIT_REQUIREMENTS[split])
    return [name for name in allowed if allowed[name] and split in (AUTO, name)]


def make_split(
    network: Network,
    rows: np.ndarray,
    train_share: float,
    rng: np.random.Generator,
    split_type: str,
    fold: Fold | None = None,
    node_type: str | None = None,
) -> Split:
    """Hold out pairs from `rows` of `network.edges`, with their duplicates, and keep all nodes.

    The test set can be empty. A temporal split cuts every relation, so that no later link leaks.
    After a temporal or group split, the network's filters are reapplied to the training links. A
    node split samples nodes of `node_type`, by default of any type. If all `rows` are directed
    links, the pairs are ordered and each arc is held out separately.
    """
    Protocol(train_share=train_share).check_params()
    is_row = np.zeros(network.n_edges, dtype=bool)
    is_row[rows] = True
    is_directed, is_target = bool(network.is_directed_link[rows].all()), is_row[network.arcs.links]
    sources, targets, _, links = (column[is_target] for column in network.arcs)
    id_ranks = np.argsort(network.id_order)
    codes = encode_pairs((id_ranks[sources], id_ranks[targets]), is_directed)
    pairs, pair_of_arc = np.unique(codes, return_inverse=True)
    if len(pairs) < 2:
        raise InputError("A test needs at least 2 links: one to hold out and one to train on.")
    sample_mask = partial(sample_test_mask, train_share=train_share, rng=rng, fold=fold)
    events, since, test_nodes = network.events, None, None
    if split_type in _ALL_NODE_SPLITS:
        if split_type == "random":
            is_test = sample_mask(len(pairs))[pair_of_arc]
        else:
            test_nodes = _sample_test_nodes(network, rows, node_type, sample_mask)
            is_test = test_nodes[sources] | test_nodes[targets]
            if is_test.all():
                raise InputError(
                    'split="node" leaves no training link: every link has a held-out endpoint.'
                )
        train = network.select_arcs(~_expand_mask(is_test, is_target))
    else:
        assert events is not None
        if split_type == "future":
            first_times = np.full(len(pairs), np.nan)
            np.fmin.at(first_times, pair_of_arc, _compute_arc_times(network)[is_target])
            cutoff = _find_cutoff_time(first_times, train_share)
            holdout = filters.Holdout(since=cutoff)
            since = format_time(cutoff, events.is_date) if cutoff < np.inf else None
        else:
            assert events.group is not None
            groups = np.unique(events.group)
            holdout = filters.Holdout(groups=groups[sample_mask(len(groups))])
        train = filters.remove_holdout(network, holdout)
        is_train = filters.lookup_weights(train, network)[links] > 0
        if is_directed:
            remaining = train.select_edges(
                filters.lookup_weights(network.select_edges(is_row), train) > 0
            )
            is_train &= is_pair_in((sources, targets), remaining.arcs[:2], ordered=True)
        is_test = np.bincount(pair_of_arc, is_train)[pair_of_arc] == 0
    train, duplicates = remove_duplicates(train, network, is_row, (sources, targets), is_test)
    has_links = train.degrees > 0
    is_unscored = is_test & ~(has_links[sources] & has_links[targets])
    n_unscored = np.count_nonzero(np.bincount(pair_of_arc[is_unscored]))
    if split_type not in _ALL_NODE_SPLITS:
        is_test &= ~is_unscored
    test = network.select_arcs(_expand_mask(is_test, is_target))
    return Split(
        tuned_by(train, split_type),
        test if is_directed else test.to_undirected(),
        split_type,
        since,
        test_nodes=test_nodes,
        n_unscored=int(n_unscored),
        duplicate_relations=duplicates,
    )


def tuned_by(network: NetworkLike, split: str) -> Network:
    """Return the network with the metadata that makes models validate on a given split type.

    A model tunes its hyperparameters on the first of the temporal, group and random splits that its
    network supports. This drops the times or groups of the split types that precede `split`.

    Parameters
    ----------
    network : NetworkLike
        The network to be fitted.
    split : {"auto", "future", "whole", "random", "node"}
        The validation split type. "auto" and "future" drop nothing.

    Returns
    -------
    Network
        A network with the same nodes and links.

    Examples
    --------
    >>> import graphnmf as gn
    >>> authors = gn.project(gn.load_sample("bibliography"), "author-paper-author")
    >>> gn.links.split_links(gn.links.tuned_by(authors, "random")).split_type
    'random'
    """
    network = as_network(network)
    if network.events is None or split in (AUTO, "future"):
        return network
    return replace(network, events=replace(network.events, time=None) if split == "whole" else None)


def sample_test_mask(
    count: int, train_share: float, rng: np.random.Generator, fold: Fold | None = None
) -> np.ndarray:
    """Return a mask of the held-out items among `count`: those of `fold`, or a random sample."""
    if fold is None:
        return rng.permutation(count) < np.clip(round(count * (1 - train_share)), 1, count - 1)
    if count < fold.n_folds:
        raise InputError(
            f"cv_folds={fold.n_folds} exceeds the {count} links, groups or nodes to divide.",
            parameters=["cv_folds"],
        )
    return rng.permutation(count) % fold.n_folds == fold.number


def _sample_test_nodes(
    network: Network,
    rows: np.ndarray,
    node_type: str | None,
    sample_mask: Callable[[int], np.ndarray],
) -> np.ndarray:
    """Return a mask of nodes sampled from the endpoints of `rows` that have `node_type`."""
    is_eligible = np.zeros(network.n_nodes, dtype=bool)
    is_eligible[network.source[rows]] = is_eligible[network.target[rows]] = True
    if node_type in network.types:
        is_eligible &= network.nodes["type"].isin([node_type]).to_numpy()
    eligible = network.id_order[is_eligible[network.id_order]]
    return np.isin(np.arange(network.n_nodes), eligible[sample_mask(len(eligible))])


def _expand_mask(mask: np.ndarray, is_selected: np.ndarray) -> np.ndarray:
    """Expand `mask` from the items `is_selected` to all items."""
    expanded = is_selected.copy()
    expanded[is_selected] = mask
    return expanded


def _compute_arc_times(network: Network) -> np.ndarray:
    """Compute the time at which each arc entered the network; NaN if it is undated."""
    times, links = filters.compute_entry_times(network), network.arcs.links
    if times is None or network.events is None:
        return np.full(len(links), np.nan)
    if not network.directed:
        return times
    first_times = replace(network.events, link=network.event_arcs).compute_first_times(len(links))
    assert first_times is not None
    return np.maximum(times[links], first_times)


def _find_cutoff_time(first_times: np.ndarray, train_share: float) -> float:
    """Return the cutoff closest to `train_share`. Pairs with equal times are never separated."""
    times, counts = np.unique(first_times[~np.isnan(first_times)], return_counts=True)
    if len(times) < 2:
        return np.inf
    fractions = counts.cumsum()[:-1] / counts.sum()
    return times[1 + np.abs(fractions - train_share).argmin()]
