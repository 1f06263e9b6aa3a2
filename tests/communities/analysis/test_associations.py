from copy import copy
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import normalized_mutual_info_score

import graphnmf as gn


@pytest.fixture(scope="module")
def model():
    return gn.MNMF(4).fit(nx.planted_partition_graph(4, 100, 0.1, 0.01, seed=0))


def measure_columns(model, columns):
    model, nodes = copy(model), pd.DataFrame(columns, index=model.network_.nodes.index)
    model.network_ = replace(model.network_, nodes=nodes)
    return gn.compute_attribute_associations(model).set_index("attribute"), model.network_


def test_categories_and_numbers_match_reference_libraries(model):
    rng, labels = np.random.default_rng(0), model.labels_
    team = np.where(rng.random(400) < 0.25, labels, rng.integers(4, size=400)).astype(str)
    age = labels + 3 * rng.normal(size=400)
    table, network = measure_columns(model, {"label": np.char.add("t", team), "age": age})
    graph, category, number = network.to_networkx(), table.loc["label"], table.loc["age"]
    counts = pd.crosstab(labels, team)
    expected = nx.attribute_assortativity_coefficient(graph, "label")
    assert category["assortativity"] == pytest.approx(expected)
    assert category["nmi"] == pytest.approx(normalized_mutual_info_score(labels, team))
    test = stats.chi2_contingency(counts)
    expected = np.sqrt((test.statistic / 400 - 9 / 399) / (3 - 9 / 399))
    assert category["association"] == pytest.approx(expected)
    assert np.log(category["p_value"]) == pytest.approx(np.log(test.pvalue), rel=0.03)
    assert number["assortativity"] == pytest.approx(
        nx.numeric_assortativity_coefficient(graph, "age")
    )
    test = stats.kruskal(*(age[labels == label] for label in range(4)))
    assert number["p_value"] == pytest.approx(test.pvalue)
    assert number["association"] == pytest.approx(np.sqrt((test.statistic - 3) / 396))


def test_lists_missing_values_and_degenerate_columns(model):
    team = np.char.add("t", model.labels_.astype(str)).astype(object)
    columns = {
        "team": team,
        "tags": team + ";" + team + "x",
        "sparse": np.where(np.arange(400) % 3, team, None),
        "bio": [f"member {index:03} of team {name}" for index, name in enumerate(team)],
        "constant": "a",
        "empty": np.nan,
        "email": [f"user{index}" for index in range(400)],
    }
    table, _ = measure_columns(model, columns)
    assert table["type"][["tags", "bio", "email"]].tolist() == ["list", "text", "identifier"]
    assert table["p_value"]["bio"] < 0.001
    assert table["assortativity"]["tags"] == pytest.approx(table["assortativity"]["team"])
    assert table["association"][["team", "tags", "sparse"]].min() > 0.99
    assert table["association"][["constant", "empty", "email"]].isna().all()


def test_noise_is_rarely_significant_in_sparse_tables(model):
    model, rng = copy(model), np.random.default_rng(0)
    model.labels_ = np.r_[np.zeros(320, int), 1 + np.arange(80) // 2]
    table, _ = measure_columns(model, {f"w{i}": rng.random(400) < 0.02 for i in range(300)})
    assert (table["p_value"] < 0.05).mean() < 0.09
    assert table["association"].median() < 0.05


def test_network_without_columns_gives_empty_table(model):
    assert measure_columns(model, {})[0].empty


def test_label_that_repeats_a_column_is_omitted(model):
    team = np.char.add("t", model.labels_.astype(str))
    assert measure_columns(model, {"team": team, "label": team})[0].index.tolist() == ["team"]
