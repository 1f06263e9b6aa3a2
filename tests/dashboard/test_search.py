import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from dashboard.components.search import find_matches, rank_names
from graphnmf.plot.network_map.colouring import Groups

NAMES = np.array(["Jennifer Widom-Lee", "Jennifer Widom", "Erdős, Pál", "Annabel", "Ann", "C++"])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Widom, Jennifer", ["Jennifer Widom", "Jennifer Widom-Lee"]),
        (" jennifer  WIDOM", ["Jennifer Widom", "Jennifer Widom-Lee"]),
        ("pal erdos", ["Erdős, Pál"]),
        ("ann", ["Ann", "Annabel"]),
        ("++", ["C++"]),
        ("widom ann", []),
        ("  ", []),
    ],
)
def test_rank_names_ignores_order_case_accents_and_punctuation(query, expected):
    assert NAMES[rank_names(NAMES, query)].tolist() == expected


def test_matches_include_ids_namesakes_and_communities():
    network = gn.as_network(pd.DataFrame({"source": ["a", "b", "b"], "target": ["b", "c", "d"]}))
    network.nodes["name"] = ["Kim", "Kim", "Lee", "Bo"]
    groups = Groups(np.array([0, 0, 1, 1]), ["Kim, Park", "Sales"])

    def find_titles(query):
        return [match.title for match in find_matches(network, np.arange(4), groups, query)]

    assert find_titles("kim") == ["Kim (b)", "Kim (a)", "Community 0 · Kim, Park"]
    assert find_titles("c") == ["Lee"]
    assert find_matches(network, np.arange(4), groups, "sales")[0][1:] == (2, True)
