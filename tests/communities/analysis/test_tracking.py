from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphnmf as gn
from graphnmf.communities.analysis.confirmation import (
    PeriodRuns,
    collect_evidence,
    confirm_transition,
)
from graphnmf.communities.analysis.period_fits import shuffle_times
from graphnmf.communities.analysis.periods import resolve_periods
from graphnmf.communities.analysis.resolution_levels import explain_preferred_level
from graphnmf.communities.analysis.transitions import Transition, assign_tracks, find_transitions


def build_network(groups_by_year, inside=0.6, outside=0.01, seed=0):
    rng, rows = np.random.default_rng(seed), []
    for year, groups in groups_by_year.items():
        labels = {node: label for label, group in enumerate(groups) for node in range(*group)}
        for a, b in combinations(labels, 2):
            if rng.random() < (inside if labels[a] == labels[b] else outside):
                rows.append((f"n{a}", f"n{b}", year))
    return gn.as_network(pd.DataFrame(rows, columns=["source", "target", "time"]))


def build_chain(times):
    nodes = [f"n{index}" for index in range(len(times) + 1)]
    return gn.as_network(pd.DataFrame({"source": nodes[:-1], "target": nodes[1:], "time": times}))


def test_transitions_and_tracks_of_given_partitions():
    before = np.repeat([0, 0, 1, 2, 3, -2], [6, 4, 5, 4, 3, 2])
    after = np.repeat([3, 1, 0, 0, -2, 2], [6, 4, 5, 4, 3, 2])
    assert find_transitions(before, after) == [
        Transition("split", [0], [3, 1], 10),
        Transition("merge", [1, 2], [0], 9),
        Transition("death", [3], [], 3),
        Transition("birth", [], [2], 2),
    ]
    assert assign_tracks([before, after])[1].tolist() == [1, 4, 5, 0]


def test_small_fragment_does_not_continue_a_large_community():
    before, after = np.repeat([0, 1], [50, 60]), np.repeat([1, 0], [3, 107])
    assert assign_tracks([before, after])[1].tolist() == [1, 2]


def test_planted_events_are_named_and_a_constant_community_keeps_its_number():
    before = [(0, 20), (20, 60), (60, 80), (80, 100), (100, 120)]
    after = [(0, 20), (20, 40), (40, 60), (60, 100), (120, 140)]
    result = gn.compare_periods(gn.MNMF(), build_network({2000: before, 2001: after}), 2, n_runs=3)
    events = result.events.set_index("event")
    assert events["nodes"].to_dict() == {"split": 40, "merge": 40, "birth": 20, "death": 20}
    assert events["significant"].all()
    table = result.memberships().set_index(["period", "id"])
    assert table["community"]["2000", "n0"] == table["community"]["2001", "n0"]
    assert table["community"]["2001", "n120"] not in set(table["community"]["2000"])
    assert table["event"]["2001"][["n0", "n20", "n60", "n120"]].tolist() == [
        "",
        "split",
        "merge",
        "birth",
    ]
    assert table["event"]["2000", "n100"] == "death"
    assert ("2001", "n100") not in table.index


def test_sampling_noise_gives_no_significant_event():
    groups = [(start, start + 30) for start in range(0, 120, 30)]
    network = build_network({2000: groups, 2001: groups}, inside=0.08)
    result = gn.compare_periods(gn.MNMF(resolution=1.0), network, 2)
    assert len(find_transitions(*result.sequence.labels)) >= 5
    assert not result.events["significant"].any()


@pytest.mark.parametrize(
    ("split_run_count", "bridge_weight", "is_reported"),
    [(4, 0, True), (2, 0, False), (5, 1, False)],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_split_or_merge_needs_other_seeds_and_changed_links(
    split_run_count, bridge_weight, is_reported, direction
):
    whole, halves = np.zeros(20, int), np.repeat([0, 1], 10)
    links = sparse.csr_array(np.where(halves[:, None] == halves, 1.0, bridge_weight))
    runs = [
        PeriodRuns(sparse.csr_array(np.ones((20, 20))), [whole] * 5),
        PeriodRuns(links, [halves] * split_run_count + [whole] * (5 - split_run_count)),
    ][::direction]
    (transition,) = find_transitions(*(period.partitions[0] for period in runs))
    result = confirm_transition(transition, collect_evidence(transition, *runs), 0)
    assert result == ((transition, pytest.approx(0.8)) if is_reported else None)


def test_projection_is_tracked_and_shuffled_by_paper():
    rows = [
        (f"p{year}{topic}{index}", f"{topic}{(index + shift) % 6}", year)
        for year, topics in {2000: "ab", 2001: "ab", 2010: "bc", 2011: "bc"}.items()
        for topic in topics
        for index in range(6)
        for shift in range(3)
    ]
    raw = gn.as_network(pd.DataFrame(rows, columns=["source", "target", "time"]))
    raw.nodes["type"] = np.where(raw.nodes.index.str.startswith("p"), "paper", "keyword")
    network = gn.project(raw, "keyword-paper-keyword")
    table = gn.track_communities(gn.MNMF(), network, [(None, 2005), (2006, None)])
    events = table.groupby(["period", table["id"].str[0]])["event"].first()
    assert events["until 2005"].to_dict() == {"a": "death", "b": ""}
    assert events["from 2006"].to_dict() == {"b": "", "c": "birth"}
    shuffled = shuffle_times(network, np.random.default_rng(0)).events
    assert (pd.Series(shuffled.time).groupby(shuffled.group).nunique() == 1).all()
    assert sorted(shuffled.time) == sorted(network.events.time) != shuffled.time.tolist()


@pytest.mark.parametrize(
    ("times", "periods", "expected"),
    [
        ([2000, 2001, 2002, 2003, 2003, 2003], 2, ["2000–2002", "2003"]),
        ([2000] * 9 + [2001, 2002], 3, ["2000", "2001", "2002"]),
        (
            pd.date_range("2020-01-01", "2020-12-31"),
            2,
            ["2020-01 to 2020-06", "2020-07 to 2020-12"],
        ),
        ([2000, 2005], "..2001, 2002-2003,2004 to 2005", ["until 2001", "2002–2003", "2004–2005"]),
    ],
)
def test_periods_are_resolved(times, periods, expected):
    assert list(map(str, resolve_periods(build_chain(times), periods))) == expected


@pytest.mark.parametrize(
    ("periods", "message"),
    [
        (1, "from 2 to 50"),
        (3, "only 2 distinct times"),
        (2.5, "count or"),
        ([2000, 2001], "count or"),
        ("1990..1991, 2000", "No link falls"),
        ("a..b, c", "must be a number"),
    ],
)
def test_invalid_periods_are_rejected(periods, message):
    with pytest.raises(gn.InputError, match=message):
        gn.track_communities(gn.MNMF(), build_chain([2000, 2001]), periods)


def test_network_without_times_is_rejected():
    with pytest.raises(gn.InputError, match="no times"):
        gn.track_communities(gn.MNMF(), gn.load_sample("karate"), 2)


def test_preferred_level_is_explained_where_the_gain_peaks_elsewhere():
    text = explain_preferred_level(gn.MNMF().fit(gn.load_sample("flights")))
    assert "takes k = 5" in text
    assert "higher at k = 2, but its modularity" in text
