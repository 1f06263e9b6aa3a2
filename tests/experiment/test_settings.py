import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphnmf as gn
from graphnmf.experiment.project import Project
from graphnmf.experiment.settings_file import LEGACY_READ_OPTIONS
from graphnmf.links import METHODS
from graphnmf.sweeps import plan_study
from tests.experiment.test_project import build_archive
from tests.io.reading import encode_lines, get_edge_weights
from tests.preprocessing.test_bibliometric_views import EXPORT

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSION_1 = (FIXTURES / "settings-v1.json").read_bytes()


def test_version_1_file_loads():
    settings = gn.Settings.from_json(VERSION_1)
    assert repr(settings.model()) == repr(gn.WNMF("waa", n_components=10, random_state=3))
    sample = gn.SAMPLES["southern-women"]
    network = settings.load(sample.path, sample.nodes_path)
    assert (network.weight.min(), network.types) == (4, [])
    assert "Evelyn Jefferson" in network.nodes.index
    assert "Flora Price" not in network.nodes.index
    expected = json.loads(VERSION_1) | {"version": 4}
    expected["reading"] = expected.get("reading", {}) | LEGACY_READ_OPTIONS
    assert json.loads(settings.to_json()) == expected


def test_version_2_file_loads():
    settings = gn.Settings.from_json((FIXTURES / "settings-v2.json").read_bytes())
    plan = plan_study(settings, gn.load_sample("karate"))
    assert (plan.grids, plan.seeds, plan.measure) == ([{"n_folds": [1, 2]}], 2, "auc")
    assert (plan.protocol.split, plan.protocol.train_share) == ("random", 0.8)
    assert get_edge_weights(settings.load(encode_lines(EXPORT))) == {"Ash, A-Bo": 1}


def test_version_3_file_loads():
    content = (FIXTURES / "settings-v3.json").read_bytes()
    settings = gn.Settings.from_json(content)
    assert settings.model().fit(gn.load_sample("countries")).weighting_ == "learned"
    assert not settings.load(b"source,target\na,b\nb,a\nb,c").directed


def test_version_4_file_loads():
    content = (FIXTURES / "settings-v4.json").read_bytes()
    assert json.loads(gn.Settings.from_json(content).to_json()) == json.loads(content)


def test_older_meta_path_file_keeps_cbow_weights():
    settings = gn.Settings.from_json((FIXTURES / "settings-v2-metapaths.json").read_bytes())
    expected = gn.MultiWPathSim(relation="speaks", max_length=3, delta=0.8, weighting="cbow")
    assert repr(settings.model()) == repr(expected)
    assert gn.Settings.from_json(settings.to_json()) == settings


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("stored", [None, "learned", {"APA": 1}])
def test_migration_only_fills_in_an_omitted_weighting(version, stored):
    content = {"version": version, "task": "metapaths"}
    content |= {"parameters": {"weighting": stored}} if stored else {}
    assert gn.Settings.from_json(json.dumps(content)).model().weighting == (stored or "cbow")


@pytest.mark.parametrize(
    ("task", "study", "expected"),
    [
        ("links", {"seeds": 2}, "precision"),
        ("metapaths", {"study": "overview"}, "auc"),
        ("links", {"study": "alpha"}, None),
        ("links", {}, None),
    ],
)
def test_older_sweep_keeps_its_measure(task, study, expected):
    content = {"version": 2, "task": task, "study": study}
    assert gn.Settings.from_json(json.dumps(content)).study.get("score") == expected


@pytest.mark.parametrize("task", ["metapaths", "communities"])
@pytest.mark.parametrize(("version", "expected"), [(2, "cbow"), (3, "auto")])
def test_project_keeps_the_default_weighting_of_its_version(task, version, expected):
    data = build_archive({"data/1/a.csv": "a,b\n"}, settings=[{"version": version, "task": task}])
    for project in Project.open(data), Project.open(Project.open(data).to_bytes()):
        assert project.settings_for("metapaths").model().weighting == expected


def test_stored_ensemble_formulation_is_dropped():
    stored = {
        "version": 2,
        "task": "links",
        "method": "Ensemble",
        "parameters": {"formulation": "recommended", "n_folds": 2},
        "study": {"vary": {"formulation": ["recommended"], "n_folds": [1, 2]}},
    }
    study = {"vary": {"n_folds": [1, 2]}, "score": "precision"}
    expected = gn.Settings.of(gn.LinkEnsemble(n_folds=2), study=study, reading=LEGACY_READ_OPTIONS)
    assert gn.Settings.from_json(json.dumps(stored)) == expected

    query = {"formulation": "recommended", "vary.formulation": "recommended"}
    assert gn.Settings("links").with_text(expected.to_text() | query) == expected

    project = build_archive({"data/1/a.csv": "a,b\n"}, settings=[stored])
    assert Project.open(project).settings == expected

    wnmf = stored | {"method": "WNMF-WRA", "parameters": {}}
    assert "formulation" in gn.Settings.from_json(json.dumps(wnmf)).study["vary"]
    with pytest.raises(gn.InputError, match="formulation"):
        gn.Settings.from_json(json.dumps(stored | {"parameters": {"formulation": "published"}}))


def test_older_file_still_ignores_a_sign_column():
    settings = gn.Settings.from_json('{"version": 2, "task": "links"}')
    assert settings.load(b"source,target,weight,sign\na,b,2,1\nb,c,3,-1\nc,d,2,1\n").n_edges == 3


def test_community_names_may_carry_a_member_count():
    settings = gn.Settings("communities", names={"a": ("North", 12), "b": "South"})
    assert gn.Settings.from_json(settings.to_json()) == settings
    for value in ["North", 0], ["North", True], [1, 1], ["North"]:
        with pytest.raises(gn.InputError, match="names"):
            gn.Settings("communities", names={"a": value})


def test_thesaurus_path_is_rejected(tmp_path):
    path = tmp_path / "thesaurus.csv"
    path.write_text("label,replace by\n1,2\n")
    values = {"thesaurus": str(path)}
    with pytest.raises(gn.InputError, match="thesaurus"):
        gn.Settings("links").with_text(values)
    for fields in (values, {"reading": values}):
        with pytest.raises(gn.InputError, match="thesaurus"):
            gn.Settings("links", **fields)


@pytest.mark.parametrize(
    "settings",
    [
        gn.Settings.from_json(VERSION_1),
        gn.Settings.from_json((FIXTURES / "settings-v2.json").read_bytes()),
        gn.Settings.of(gn.MNMF(3, use_weights=False), reading={"record_columns": ["a,b", "c"]}),
        gn.Settings.of(gn.MultiWPathSim("auto", "[x", ["A-[r]-B"], weighting={"作": 0.5})),
        gn.Settings.of(gn.MultiWPathSim(relation="r"), reading={"relation": "kind"}),
        gn.Settings.of(gn.MNMF(), study={"vary": {"n_communities": [None, 2]}}),
    ],
)
def test_text_round_trip(settings):
    texts = settings.to_text()
    assert all(isinstance(text, str) for text in texts.values())
    assert gn.Settings(settings.task).with_text(texts) == settings


def test_metapaths_skip_projection_that_removes_types():
    network = gn.load_sample("bibliography")
    settings = gn.Settings("metapaths", projection="APA", filters={"min_weight": 2})
    assert settings.prepare_network(network) is network
    assert gn.Settings("links", projection="APA").prepare_network(network).types == []
    settings = gn.Settings("metapaths", projection="APV")
    assert settings.prepare_network(network).types == ["author", "venue"]


@pytest.mark.parametrize(
    "model",
    [
        gn.MNMF(np.int64(4), use_weights=False),
        gn.MultiWPathSim("作者", paths=["APA", ["author", "paper"]], weighting={"APA": 1.0}),
        *METHODS.values(),
    ],
)
def test_model_json_round_trip(model):
    loaded = gn.Settings.from_json(gn.Settings.of(model).to_json()).model()
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 5, "colour": "red"}, "version 5.*Upgrade"),
        ({"version": "1"}, "not a settings file"),
        ({"colour": "red"}, "key “colour”. Valid keys: task"),
        ({"task": "cliques"}, "must be one of communities"),
        ({"task": "communities"}, "no choice of method"),
        ({"method": "SEAL"}, "method must be one of"),
        ({"parameters": {"alpha": -1}}, "alpha must be a number"),
        ({"parameters": {"eta": 1}}, "no parameter “eta”"),
        ({"parameters": [1]}, "“parameters” must be"),
        ({"reading": {"header": "yes"}}, "header must be"),
        ({"filters": {"min_degree": 0.5}}, "min_degree must be a whole number"),
        ({"projection": 3}, "projection must be text"),
    ],
)
def test_invalid_settings_are_reported(change, message):
    with pytest.raises(gn.InputError, match=message):
        gn.Settings.from_json(json.dumps(json.loads(VERSION_1) | change))


@pytest.mark.parametrize("data", [b"", b"\x89PNG\xff", b"[" * 100_000, b"[]", b'{"version": 1}'])
def test_other_file_types_are_rejected(data):
    with pytest.raises(gn.InputError, match="settings file"):
        gn.Settings.from_json(data)


NAMES = st.sampled_from(
    ["alpha", "paths", "weighting", "source_type", "self", "min_weight", "vary"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from([0, 10**400, "auto", "WRA"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)


@given(
    st.sampled_from(["communities", "links", "metapaths"]),
    st.sampled_from(["task", "method", "parameters", "reading", "projection", "filters", "study"]),
    VALUES | st.dictionaries(NAMES, VALUES, max_size=1),
)
def test_arbitrary_content_is_rejected_or_round_trips(task, key, value):
    settings = gn.Settings(task)
    with suppress(gn.InputError):
        settings = gn.Settings.from_json(json.dumps({"version": 1, "task": task, key: value}))
    assert repr(gn.Settings.from_json(settings.to_json()).model()) == repr(settings.model())
