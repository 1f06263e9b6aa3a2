import numpy as np
import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.network.filtering import Holdout
from graphnmf.preprocessing.bibliometric_views import list_views, shorten_references
from graphnmf.preprocessing.filters import remove_holdout
from graphnmf.preprocessing.projection_options import choose_min_occurrences
from tests.io.reading import get_edge_weights, read_text

EXPORT = (
    "AF\tTI\tDE\tCR\tC1\tTC\tPY\tUT / "
    "Ash, A; Box, B; Elm, E\tP\tsap; bark\tX, 1990, DOI 10.1000/x;2-A; Y, 1991; Z, 1992\t"
    "[Ash, A; Box, B] Uni, Oslo, Norway; [Elm, E] Tek, Lund, Sweden\t5\t2001\t1 / "
    "Ash, A; Box, B\tQ\tsap; bark\tXX, 1990, DOI 10.1000/X;2-a; Y, 1991.\t"
    "Uni, Oslo, Norway; Poly, Rome, Italy\t2\t2002\t2 / "
    "Fir, F\tR\tsap; root\tY, 1991; [Anonymous], 1999\tTek, Lund, Sweden\t1\t2003\t3"
)


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ("co-authorship", {"Ash, A-Box, B": 2, "Ash, A-Elm, E": 1, "Box, B-Elm, E": 1}),
        ("Keyword co-occurrence", {"bark-sap": 2, "root-sap": 1}),
        ("co-citation", {"X, 1990-Y, 1991": 2, "X, 1990-Z, 1992": 1, "Y, 1991-Z, 1992": 1}),
        ("coupling", {"1-2": 2, "1-3": 1, "2-3": 1}),
        ("countries", {"Norway-Sweden": 1, "Italy-Norway": 1}),
        ("country-paper-country", {"Norway-Sweden": 1, "Italy-Norway": 1}),
        ("institutions", {"Tek-Uni": 1, "Poly-Uni": 1}),
    ],
)
def test_view_has_expected_weights(view, expected):
    projected = gn.project(read_text(EXPORT), view)
    assert get_edge_weights(projected) == expected
    assert set(projected.time) <= {2001, 2002, 2003}


def test_fractional_counting_gives_each_author_unit_weight_per_paper():
    projected = gn.project(read_text(EXPORT), "co-authorship", fractional=True)
    expected = {"Ash, A-Box, B": 1.5, "Ash, A-Elm, E": 0.5, "Box, B-Elm, E": 0.5}
    assert get_edge_weights(projected) == expected
    assert projected.nodes.loc["Ash, A", ["papers", "citations"]].tolist() == [2, 7]


def test_deferred_types_respect_period_and_thesaurus():
    thesaurus = {"sweden": "Nordic", "Italy": "Nordic", "2": "Second"}
    network = read_text(EXPORT, thesaurus=thesaurus)
    assert "No node has" not in str(network.report)
    assert get_edge_weights(gn.project(network, "countries")) == {"Nordic-Norway": 2}
    late = gn.filter_network(network, since=2002)
    assert get_edge_weights(gn.project(late, "countries")) == {"Nordic-Norway": 1}


def test_min_degree_increases_until_view_fits_link_limit(monkeypatch):
    monkeypatch.setattr("graphnmf.preprocessing.projection.MAX_LINKS", 2)
    projected = gn.project(read_text(EXPORT), "co-authorship")
    assert get_edge_weights(projected) == {"Ash, A-Box, B": 2}
    assert "Removed 2 of 4 author nodes, with fewer than 2 papers." in projected.report.notes


def test_list_views_requires_node_types():
    network = read_text("AU,TI,SO,UT / Oak J; Elm K,P,Wood,1")
    assert list_views(network) == ["co-authorship"]
    with pytest.raises(gn.InputError, match=r"lacks the type reference.*co-authorship"):
        gn.project(network, "co-citation")


def test_settings_default_to_coauthorship_for_bibliography():
    network = read_text(EXPORT)
    for task in ("communities", "links"):
        assert gn.Settings(task).prepare_network(network).n_nodes == 4
    assert gn.Settings("links", projection="none").prepare_network(network) is network
    assert gn.Settings("metapaths").prepare_network(network) is network
    single_authored = read_text("AU,TI,SO,UT / Oak J,P,Wood,1 / Elm K,Q,Wood,2")
    assert gn.Settings("communities").prepare_network(single_authored) is single_authored


def test_period_filter_precedes_projection():
    settings = gn.Settings("links", projection="coupling", filters={"since": 2002})
    assert get_edge_weights(settings.prepare_network(read_text(EXPORT))) == {"2-3": 1}


def test_pipeline_calls_reproduce_resolved_network():
    filters = {"until": 2002, "min_weight": 1}
    initial = gn.Settings("links", thesaurus={"Box, B": "Bo"}, fractional=True, filters=filters)
    settings, stages = initial.resolve_for_network(network := read_text(EXPORT))
    for name, args, kwargs in settings.list_pipeline_calls():
        network = getattr(gn, name)(network, *args, **kwargs)
    assert get_edge_weights(network) == get_edge_weights(stages.filtered) == {"Ash, A-Bo": 1.5}


@pytest.fixture(scope="module")
def keyword_records():
    """1,200 papers whose keywords follow a power law."""
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(1, 6001) ** 0.8
    rows = ["Authors,Title,Year,Author Keywords"]
    for paper in range(1200):
        codes = rng.choice(len(odds), 7, replace=False, p=odds / odds.sum())
        keywords = "; ".join(f"topic {code}" for code in codes)
        rows.append(f"Author{paper % 300} A.,Paper {paper},{2000 + paper // 100},{keywords}")
    return gn.read_network("\n".join(rows).encode())


def test_keyword_default_is_the_smallest_threshold_that_fits(keyword_records):
    network = gn.project(keyword_records, "keywords")
    threshold = network.report.options["min_occurrences"]
    assert network.nodes["papers"].min() == threshold > 2
    assert network.n_nodes <= 1000
    assert gn.project(keyword_records, "keywords", min_occurrences=threshold - 1).n_nodes > 1000
    counts = gn.project(keyword_records, "keywords", normalization="none").adjacency.toarray()
    strengths = np.maximum(counts.sum(axis=0), 1)
    expected = counts * counts.sum() / np.outer(strengths, strengths)
    np.testing.assert_allclose(network.adjacency.toarray(), expected)


@pytest.mark.parametrize(
    ("occurrences", "expected"),
    [([1] * 190 + [5] * 9, 1), ([1] * 195 + [5] * 9, 2), ([1] * 500, 1), ([3] * 2000, 3)],
)
def test_default_threshold_keeps_small_and_uniform_vocabularies(occurrences, expected):
    assert choose_min_occurrences(np.array(occurrences)) == expected


@pytest.mark.parametrize("filters", [{}, {"min_degree": 1}])
def test_held_out_papers_do_not_enter_the_association_strength(keyword_records, filters):
    network = gn.filter_network(
        gn.project(keyword_records, "keywords", min_occurrences=4), **filters
    )
    training = remove_holdout(network, Holdout(since=2008))
    earlier = gn.project(
        gn.filter_network(keyword_records, until=2007), "keywords", min_occurrences=4
    )
    pd.testing.assert_frame_equal(training.edges, earlier.edges)


def test_threshold_above_every_count_names_the_maximum(keyword_records):
    with pytest.raises(gn.InputError, match=r"has 9 papers.*min_occurrences to 4"):
        gn.project(keyword_records, "co-authorship", min_occurrences=9)


def test_stored_keyword_view_keeps_its_network(keyword_records):
    stored = '{"version": 2, "task": "communities", "projection": "keyword co-occurrence"}'
    settings = gn.Settings.from_json(gn.Settings.from_json(stored).to_json())
    expected = gn.project(keyword_records, "keyword-paper-keyword")
    pd.testing.assert_frame_equal(settings.prepare_network(keyword_records).edges, expected.edges)


def test_long_references_are_named_by_surname_and_year():
    expected = {
        "Burnham KP, 2002, MODEL SELECTION MULT": "Burnham 2002",
        "van Eck N.J., Waltman L., Software survey, Scientometrics, 84, (2010)": "van Eck 2010a",
        "van Eck, N.J., Another survey (2010) Scientometrics, 85": "van Eck 2010b",
        "An anonymous report without a date": "An anonymous report without a date",
    }
    nodes = shorten_references(pd.DataFrame({"name": list(expected)}))
    assert dict(zip(nodes["reference"], nodes["name"], strict=True)) == expected
