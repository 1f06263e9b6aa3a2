from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from matplotlib.text import Text

import graphnmf as gn
from graphnmf.communities.analysis.sequence import ABSENT, PartitionSequence
from graphnmf.fitting.model import run_steps
from graphnmf.plot.palette import BLUE, GREY, ORANGE, STYLES
from graphnmf.plot.sequence.alluvial import iter_alluvial_steps
from graphnmf.plot.sequence.ranks import layout_ranks


def build_diagram(*partitions, styles=None):
    network = gn.as_network(nx.path_graph(len(partitions[0])))
    titles = [f"step {step}" for step in range(len(partitions))]
    sequence = PartitionSequence.from_labels(titles, network, list(map(np.array, partitions)))
    positions = np.random.default_rng(0).random((network.n_nodes, 2))
    return run_steps(iter_alluvial_steps(sequence, positions, styles))


def get_node_colours(diagram):
    return np.array([block.colour for block in diagram.blocks])[diagram.maps.blocks]


def get_height(span):
    return span[1] - span[0]


def test_relabelled_partition_keeps_the_colours_of_the_map():
    labels = np.repeat([0, 1, 2], [30, 20, 10])
    diagram = build_diagram(labels, 2 - labels, styles=labels + 5)
    before, after = get_node_colours(diagram)
    assert before.tolist() == after.tolist()
    assert set(before) == set(STYLES.colour[5:8])
    assert diagram.gap_labels == ["ARI 1.00"]
    assert all(ribbon.source_span == ribbon.target_span for ribbon in diagram.ribbons)


def test_ribbons_of_nested_partitions_are_proportional_and_do_not_cross():
    diagram = build_diagram(np.repeat([0, 1], [60, 40]), np.repeat([0, 3, 1, 2], [50, 10, 25, 15]))
    heights = np.sort([get_height(ribbon.source_span) for ribbon in diagram.ribbons])
    np.testing.assert_allclose(heights / heights.sum(), [0.1, 0.15, 0.25, 0.5], atol=1e-3)
    targets = [r.target_span for r in sorted(diagram.ribbons, key=lambda r: r.source_span)]
    assert targets == sorted(targets)


def test_many_communities_leave_a_row_for_each_label():
    rng, labels = np.random.default_rng(0), np.arange(3000) // 10
    noisy = [
        np.where(rng.random(3000) < 0.1, rng.integers(-1, 300, 3000), labels) for _ in range(11)
    ]
    diagram = build_diagram(labels // 100, *noisy)
    for step in range(12):
        column = [block for block in diagram.blocks if block.step == step]
        centres = [np.mean(block.span) for block in column]
        assert column[0].span[0] >= 0 and column[-1].span[1] <= 1
        assert all(b - a > 0.99 / diagram.row_count for a, b in pairwise(centres))
        assert len({block.colour for block in column}) == len(column) >= 3
    assert (column[-1].colour, get_height(column[-1].span) < 0.25) == (GREY, True)
    assert "not to scale" in diagram.caption


def test_models_on_different_nodes_are_aligned_by_id():
    network = gn.load_sample("karate")
    subsets = network.select_nodes(np.arange(25)), network.select_nodes(np.arange(33, 4, -1))
    first, second = (gn.MNMF(2).fit(subset) for subset in subsets)
    sequence = PartitionSequence.from_models({"$a$": first, "<b>": second})
    assert sequence.network.n_nodes == 34
    for labels, model in zip(sequence.labels, (first, second), strict=True):
        indices = sequence.network.positions(model.network_.nodes.index)
        assert labels[indices].tolist() == model.labels_.tolist()
        assert (np.delete(labels, indices) == ABSENT).all()
    texts = {text.get_text() for text in gn.plot.of(sequence).findobj(Text)}
    assert {"$a$", "<b>"} <= texts


def test_rank_chart_follows_items_out_of_the_top():
    diagram = layout_ranks(["old", "new"], [list("abca"), list("cdab")], top_count=3)
    blocks = {(block.step, block.name): block for block in diagram.blocks}
    assert (blocks[0, "a"].colour, blocks[0, "b"].colour, blocks[1, "a"].value) == (
        BLUE,
        ORANGE,
        "#3",
    )
    assert blocks[0, "b"].tooltip == "b\nold: rank 2\nnew: rank 4"
    moves = {
        (diagram.blocks[r.source].name, diagram.blocks[r.target].name) for r in diagram.ribbons
    }
    assert moves == {("a", "a"), ("c", "c"), ("b", "below the top 3"), ("below the top 3", "d")}
    assert diagram.gap_labels == ["2 kept"]


@pytest.mark.parametrize("rankings", [{"only": ["a", "a"]}, {"empty": [], "full": ["a"]}])
def test_degenerate_rankings_are_drawn(rankings):
    assert any(text.get_text() == "a  #1" for text in gn.plot.ranks(rankings).findobj(Text))


@pytest.mark.parametrize("plot", [gn.plot.partitions, gn.plot.ranks])
@pytest.mark.parametrize("subject", [{}, 3])
def test_invalid_subject_is_rejected(plot, subject):
    with pytest.raises(gn.InputError):
        plot(subject)
