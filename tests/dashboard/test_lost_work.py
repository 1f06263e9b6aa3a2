"""Names, merges, filters and pins across changes of the model and of the network."""

import numpy as np
import pytest

import graphnmf as gn
from dashboard.session.community_names import set_community_name, transfer_names
from dashboard.session.persistence.snapshot import Snapshot

K_LABEL = "Communities (k)"
DATED_LINKS = "source,target,year\n" + "".join(
    f"{a},{b},{2000 + (index > 6)}\n"
    for index, (a, b) in enumerate(["ab", "bc", "ac", "de", "ef", "df", "cd", "fg", "gh", "fh"])
)


def rename_community(page, community, name):
    page.session.select_community(page.get_view("graph")["groups"].index(community))
    return page.run().set_widget("text_input", "Community name", name)


def get_names(page):
    return page.open_tab("Table").get_table("name")["name"].tolist()


def test_names_return_after_their_communities_merge_and_split(app):
    network = gn.load_sample("les-miserables")
    fine, coarse = gn.MNMF().fit(network).labels_, gn.MNMF(2).fit(network).labels_
    parents = np.array([np.bincount(coarse[fine == label]).argmax() for label in np.unique(fine)])
    merged = int(np.bincount(parents).argmax())
    largest, *_, smallest = np.flatnonzero(parents == merged).tolist()
    page = app("communities", sample="les-miserables")
    rename_community(rename_community(page, largest, "Large"), smallest, "Small")

    assert get_names(page.set_widget("select_slider", K_LABEL, "2"))[merged] == "Large"
    assert get_names(rename_community(page, merged, "Both"))[merged] == "Both"
    names = get_names(page.set_widget("select_slider", K_LABEL, "auto"))
    assert (names[largest], names[smallest]) == ("Large", "Small")
    assert get_names(page.set_widget("select_slider", K_LABEL, "2"))[merged] == "Both"


def test_renaming_a_community_again_replaces_its_name():
    network = gn.load_sample("karate")
    is_member = np.arange(network.n_nodes) < 10
    names = set_community_name({}, network, is_member, "First")
    names = set_community_name(names, network, is_member, "Second")
    assert list(names.values()) == [("Second", 10)]
    assert set_community_name(names, network, is_member, "") == {}


@pytest.mark.parametrize(
    ("old_thesaurus", "new_thesaurus", "old_id", "new_id"),
    [
        ({}, {"hub": "centre"}, "hub", "centre"),
        ({}, {"hub": "a"}, "hub", "a"),
        ({}, {"hub": ""}, "hub", "a"),
        ({"hub": "centre"}, {}, "centre", "hub"),
        ({"hub": "centre"}, {"hub": "core"}, "centre", "core"),
    ],
)
def test_name_follows_its_node(old_thesaurus, new_thesaurus, old_id, new_id):
    network = gn.read_network(b"source,target\nhub,x\nx,y\nx,z\nhub,a\nhub,b\na,b\nb,y\n")
    networks = gn.tidy(network, old_thesaurus), gn.tidy(network, new_thesaurus)
    names = transfer_names({old_id: "Name"}, *networks, old_thesaurus, new_thesaurus)
    assert names == {new_id: "Name"}


def test_name_survives_a_node_rename_and_a_visit_to_another_sample(app):
    page = rename_community(app("communities", sample="les-miserables"), 0, "Rebels")
    (node,) = page.session.spec.settings.names
    page.session.update_preprocessing(thesaurus={node: "Renamed"})
    assert "Rebels" in get_names(page.run())
    page.set_widget("selectbox", "Network", "karate")
    assert "Rebels" not in get_names(page)
    assert "Rebels" in get_names(page.set_widget("selectbox", "Network", "les-miserables"))


def test_uploading_the_same_file_again_keeps_merges_and_filters(app):
    page = app().upload_file("links.csv", DATED_LINKS)
    # The second change is requested before the first one is loaded.
    page.session.update_preprocessing(thesaurus={"h": "g"})
    page.session.update_preprocessing(filters={"min_degree": 2})
    assert page.run().session.network.n_nodes == 6
    assert page.upload_file("links.csv", DATED_LINKS).session.network.n_nodes == 6
    assert page.upload_file("links.csv", "from,to\ng,h\nh,i\n").session.network.n_nodes == 3
    assert page.upload_file("copy.csv", DATED_LINKS).session.network.n_nodes == 6


@pytest.mark.parametrize("task", ["communities", "links"])
def test_pin_survives_a_change_of_period(app, task):
    page = app().upload_file("links.csv", DATED_LINKS).open_page(task).click_button("Pin run")
    page.open_page("network").set_widget("text_input", "From", "2001")
    page.open_page(task).open_tab("Compare", "Pinned run")
    assert not page.errors
    assert any("8 nodes and the current one 3" in caption.value for caption in page.caption)
    page.set_widget("selectbox", "Network", "karate")
    assert page.find_widget("button", "Pin run")


@pytest.mark.parametrize(
    ("task", "sample"),
    [("communities", "karate"), ("links", "karate"), ("metapaths", "southern-women")],
)
def test_pin_from_a_snapshot_is_fitted_to_the_same_result(app, task, sample):
    first = app(task, sample=sample, random_state=3).click_button("Pin run")
    expected = first.session.node_state.pinned_runs[task]
    (run,) = Snapshot.from_json(Snapshot.from_session(first.session).to_json()).pinned_runs
    second = app(task, sample=sample)
    second.session.restore_pinned_run(run)
    actual = second.open_tab("Compare").session.node_state.pinned_runs[task]
    assert actual.metrics == expected.metrics
    np.testing.assert_allclose(actual.model.history_["loss"], expected.model.history_["loss"])
