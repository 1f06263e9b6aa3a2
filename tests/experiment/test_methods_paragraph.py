import io
import pickle

import networkx as nx
import pytest

import graphnmf as gn


@pytest.mark.parametrize(
    ("template", "phrases"),
    [
        (gn.MNMF(random_state=7), ["Wang et al. 2017", "departs from", "seed 7", "automatically"]),
        (gn.WNMF(formulation="published", alpha=2), ["Xihua", "regularization (α) 2;"]),
        (gn.WRA(), ["the method WRA"]),
        (gn.MultiWPathSim(), ["Zhao and Xue", "probability threshold (δ) 0.3"]),
    ],
)
def test_paragraph_has_settings_version_and_citation(template, phrases):
    network = gn.filter_network(gn.load_sample("southern-women"), min_degree=3)
    text = gn.methods_paragraph(template.fit(network))
    for expected in (*phrases, f"graphnmf {gn.__version__}", "fewer than 3 neighbours", "29 nodes"):
        assert expected in text


def test_paragraph_omits_node_names_and_file_layout():
    edges = b"source,target\nAda,Bo\nBo,Cy\nCy,Ada\nCy,Cy\nCy,Dee"
    network = gn.read_network(edges, nodes=b"id\nAda\nBo\nCy\nZelda")
    text = gn.methods_paragraph(gn.MNMF().fit(network))
    assert "1 isolated node" in text
    assert "1 loop" in text
    for omitted in ("Zelda", "Dee", "separated", "header"):
        assert omitted in str(network.report)
        assert omitted not in text


@pytest.mark.parametrize("settings", [{}, {"init": "random"}, {"formulation": "published"}])
def test_paragraph_credits_leiden_only_if_it_initialized_the_fit(settings):
    text = gn.methods_paragraph(gn.MNMF(2, **settings).fit(gn.load_sample("karate")))
    assert ("Leiden" in text) == (not settings)


def test_paragraph_states_direction_and_whether_the_model_used_it():
    network = gn.read_network(b"source,target\na,b\nb,a\nb,c\nc,d", directed=True)
    for model, usage in (gn.MNMF(), "ignored direction"), (gn.WNMF(), "Ordered pairs"):
        text = gn.methods_paragraph(model.fit(network))
        assert (
            "directed and unweighted, with 4 nodes, 3 links (4 arcs) and a reciprocity of 0.50"
            in text
        )
        assert usage in text


def test_paragraph_has_data_changes_of_every_file_whatever_their_wording():
    files = {"a.csv": b"source,target\nAda,Bo\nBo,Bo\nBo,Cy", "b.csv": b"from,to\nAda,Cy\nCy,Dee"}
    sources = [io.BytesIO(content) for content in files.values()]
    for source, name in zip(sources, files, strict=True):
        source.name = name
    network = gn.read_network(sources).with_note("Removed nothing: this is a remark.")
    text = gn.methods_paragraph(gn.WRA().fit(pickle.loads(pickle.dumps(network))))
    assert "Dropped 1 loop" in text
    assert "remark" not in text
    assert "a.csv" not in text


@pytest.mark.parametrize("model_class", [gn.MNMF, gn.WNMF])
def test_paragraph_names_attributes_and_cold_start(model_class):
    graph = nx.karate_club_graph()
    graph.add_node(34, club="Officer")
    nx.set_node_attributes(graph, {node: f"row {node // 9}" for node in graph}, "row")
    text = gn.methods_paragraph(model_class(attributes="row", attribute_weight=1).fit(graph))
    assert "node attributes (row) were encoded" in text
    assert ("For 1 node without a link" in text) == (model_class is gn.WNMF)
