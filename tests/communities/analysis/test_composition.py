import numpy as np
import pandas as pd

import graphnmf as gn
from graphnmf.communities.analysis.composition import compute_composition


def test_composition_of_categories_lists_and_numbers():
    nodes = pd.DataFrame(
        {
            "id": list("abcdef"),
            "team": ["x", "x", None, "x", "y", "y"],
            "tags": ["p; q", "p", "p", "q; r", "q", None],
            "age": [1.5, 2.5, 3.5, 4.5, np.nan, 6.5],
        }
    )
    edges = pd.DataFrame(map(list, ["ab", "bc", "ac", "de", "ef", "df", "cd"]))
    model = gn.MNMF(2).fit(gn.read_network(edges, nodes=nodes))
    first, second = model.labels_[model.network_.positions(["a", "f"])]

    teams = compute_composition(model, "team", 10).to_dict("index")
    assert teams == {first: {"x": 1, "y": 0}, second: {"x": 1 / 3, "y": 2 / 3}}
    tags = compute_composition(model, "tags", 2).to_dict("index")
    assert tags == {first: {"p": 1, "q": 1 / 3}, second: {"p": 0, "q": 1}}
    ages = compute_composition(model, "age", 10)
    assert ages.loc[first, "1.5 to 2.3"] == 1 / 3
    np.testing.assert_allclose(ages.sum(axis=1), 1)
