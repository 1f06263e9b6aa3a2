import pytest

import graphnmf as gn
from tests.io.reading import TRIANGLES_TEXT, get_edge_weights, read_text


@pytest.mark.parametrize(
    ("text", "options", "expected", "note"),
    [
        ("a,b,2 / a,b,3", {}, {"a-b": 5}, "1 repeated row"),
        ("a,b,2 / b,a,2 / b,c,1", {}, {"a-b": 2, "b-c": 1}, "equal weights"),
        ("a,b,2 / b,a,2 / b,c,1 / c,b,3", {}, {"a-b": 4, "b-c": 4}, "differing weights"),
        ("a,b,2 / b,a,2", {"merge": "sum"}, {"a-b": 4}, "summed"),
        ("a,b,2 / b,a,4 / b,c,1", {"merge": "mean"}, {"a-b": 3, "b-c": 1}, "mean"),
        ("a,b / a,b / b,a", {}, {"a-b": 1}, "1 repeated row"),
        ("a,b / a,b / b,a", {"count_repeats": True}, {"a-b": 3}, "summed"),
        ("a,b,1 / a,b,1 / b,c,1", {"min_weight": 2}, {"a-b": 2}, "Removed 1 link"),
    ],
)
def test_duplicate_rows_are_merged(text, options, expected, note):
    network = read_text(text, **options)
    assert get_edge_weights(network) == expected
    assert note in str(network.report)


def test_self_loops_are_dropped_and_their_nodes_kept():
    network = read_text(TRIANGLES_TEXT + " / a,a / z,z")
    assert (network.n_nodes, network.n_edges) == (7, 7)
    assert "2 loops" in str(network.report)


def test_negative_weight_raises_with_remedies():
    text = "# note / source,target,weight / a,b,2 /  / b,c,-3"
    with pytest.raises(gn.InputError, match=r"line 5.*negative") as raised:
        read_text(text)
    remedies = raised.value.remedies.items()
    assert {label: get_edge_weights(read_text(text, **fix)) for label, fix in remedies} == {
        "Drop those rows": {"a-b": 2},
        "Take the absolute value": {"a-b": 2, "b-c": 3},
        "Ignore the weights": {"a-b": 1, "b-c": 1},
    }


@pytest.mark.parametrize("weight", ["inf", "NaN", "heavy", "", "5 kg"])
def test_unparsable_weight_raises(weight):
    with pytest.raises(gn.InputError, match="line 1") as raised:
        read_text(f"a,b,{weight} / b,c,2 / c,a,3")
    assert list(raised.value.remedies) == ["Drop those rows", "Ignore the weights"]


@pytest.mark.parametrize("rows", ["a,a,1,2020 / b,b,1,2021", "a,b,0,2020 / b,a,0,2021"])
def test_dated_self_loops_and_zero_weights_yield_no_events(rows):
    network = read_text(f"source,target,weight,year / {rows}")
    assert (network.n_nodes, network.n_edges, network.events) == (2, 0, None)
