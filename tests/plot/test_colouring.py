import numpy as np
import pandas as pd
import pytest

from graphnmf.plot.network_map.colouring import Colouring, compute_saturation
from graphnmf.plot.palette import DIVERGING, N_GROUP_STYLES, SEQUENTIAL, STYLES, assign_styles

# Group g has 20 − g members, and two nodes are unassigned.
LABELS = np.append(np.repeat(np.arange(15), 20 - np.arange(15)), [-1, -1])
NAMES = list("abcdefghijklmno")


def test_styles_are_invariant_to_renumbering():
    styles = np.array([3, 3, 3, 1, 1, 0])
    assert assign_styles(np.array([1, 1, 1, 0, 0, -1]), styles).tolist() == styles.tolist()


def test_larger_half_of_split_group_inherits_style():
    styles = assign_styles(np.array([0, 2, 2, 1, 1]), np.array([1, 1, 1, 2, 2]))
    assert styles.tolist() == [3, 1, 1, 2, 2]


def test_group_styles_are_unique():
    assert not STYLES[: N_GROUP_STYLES + 1].duplicated(["colour", "shape"]).any()


def test_groups_beyond_twelve_are_grey_and_counted_in_legend():
    colouring = Colouring.from_groups(LABELS, NAMES)
    assert colouring.group_styles.tolist() == [*range(1, 13), 0, 0, 0, 0]
    assert list(colouring.legend.values())[:3] == ["0 · a (20)", "1 · b (19)", "2 · c (18)"]
    assert colouring.legend[0] == "3 other communities (21); unassigned (2)"


def test_highlighting_group_preserves_other_styles():
    colouring = Colouring.from_groups(LABELS, NAMES).highlight_groups(highlighted=[14])
    assert colouring.group_styles.tolist() == [*range(1, 13), 0, 0, 13, 0]
    assert colouring.legend[13] == "14 · o (6)"


def test_overlapping_node_has_ring_in_secondary_style():
    labels, also_in = np.array([0, 0, 1]), np.array([-1, 1, -1])
    colouring = Colouring.from_groups(labels, "ab", reference=np.array([4, 4, 7]), also_in=also_in)
    assert colouring.ring_styles.tolist() == [-1, 7, -1]


def test_saturation_rescales_confidence_to_unit_interval():
    assert compute_saturation(np.array([0.25, 0.625, 1]), 4).tolist() == [0, 0.5, 1]


def test_categories_are_styled_by_frequency_and_listed_in_natural_order():
    colouring = Colouring.from_values(pd.Series(["g10", "G2", "g10", None, "g1"]))
    assert colouring.styles[[0, 3]].tolist() == [1, 0]
    assert list(colouring.legend.values()) == ["g1", "G2", "g10", "no value"]


def test_legend_counts_omitted_categories():
    colouring = Colouring.from_values(pd.Series([f"v{number}" for number in range(40)]))
    assert (len(colouring.legend), colouring.legend[0]) == (13, "28 other values")


@pytest.mark.parametrize("dtype", [int, str])
def test_years_get_colour_scale_for_any_dtype(dtype):
    colouring = Colouring.from_values(pd.Series([2000, 2010, 2020] * 3, name="year").astype(dtype))
    assert colouring.scale == ("year", SEQUENTIAL, "2000", "2020")
    assert colouring.styles[:3].tolist() == [SEQUENTIAL[0], SEQUENTIAL[16], SEQUENTIAL[-1]]


def test_diverging_scale_is_centred_on_zero_and_clips_outliers():
    colouring = Colouring.from_values(pd.Series([0, 500, np.nan, *[-1, 2] * 50], name="change"))
    assert colouring.scale == ("change", DIVERGING, "-2", "≥ 2")
    assert colouring.styles[:3].tolist() == [DIVERGING[16], DIVERGING[-1], 0]


@pytest.mark.parametrize(("name", "values"), [("label", [3, 50, 7]), ("cluster", [1, 2, 3])])
def test_integer_class_columns_are_categorical(name, values):
    assert Colouring.from_values(pd.Series(values * 4, name=name)).scale is None


def test_colour_goes_to_the_groups_with_most_weight():
    node_weights = np.where(LABELS == 14, 100, 1)
    colouring = Colouring.from_groups(LABELS, NAMES, node_weights=node_weights)
    assert np.flatnonzero(colouring.group_styles).tolist() == [*range(11), 14]
