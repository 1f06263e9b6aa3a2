import pandas as pd
import pytest

import graphnmf as gn
from graphnmf.samples import APP_DIRECTORY, find_course_samples
from sample_data import rebuild

SIZES = {
    "karate": (34, 78, []),
    "les-miserables": (77, 254, []),
    "southern-women": (32, 89, ["event", "woman"]),
    "flights": (305, 2834, []),
    "bird-strikes": (964, 2520, ["airline", "airport", "species", "strike"]),
    "countries": (281, 770, ["country", "language"]),
    "bibliography": (860, 3802, ["author", "paper", "term", "venue"]),
    "advice": (125, 550, []),
}


@pytest.mark.parametrize("key", gn.SAMPLES)
def test_sample_loads_and_is_credited(key):
    network = gn.load_sample(key)
    assert (network.n_nodes, network.n_edges, network.types) == SIZES[key]
    assert f"| `{key}` |" in (APP_DIRECTORY / "sample_data" / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    "key", ["karate", "les-miserables", "southern-women", "bibliography", "advice"]
)
def test_rebuild_reproduces_stored_sample(key):
    edges, nodes = getattr(rebuild, "build_" + key.replace("-", "_"))()
    sample = gn.SAMPLES[key]
    pd.testing.assert_frame_equal(edges, pd.read_csv(sample.path))
    pd.testing.assert_frame_equal(nodes, pd.read_csv(sample.nodes_path))


def test_unknown_key_error_lists_samples():
    with pytest.raises(gn.InputError, match="karate, les-miserables"):
        gn.load_sample("judo")


def test_course_samples_are_listed_without_reading(tmp_path):
    files = {
        "week1.csv": "source,target\na,b\n",
        "broken.gml": "",
        "slides.pdf": "",
        "README.txt": "",
        "book-edges.tsv": "source\ttarget\na\tb\n",
        "book-nodes.tsv": "id\tname\na\tOak\nb\tElm\n",
        ".hidden.csv": "",
        "karate/edges.csv": "source,target\na,b\n",
        "karate/nodes.csv": "id,label\na,x\nb,y\nc,y\n",
        "pictures/cat.png": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    samples = find_course_samples(tmp_path)
    assert list(samples) == ["book-edges.tsv", "broken.gml", "course-karate", "week1.csv"]
    assert samples["week1.csv"].load().n_edges == 1
    assert samples["course-karate"].load().labels.tolist() == ["x", "y", "y"]
    assert samples["book-edges.tsv"].load().names.tolist() == ["Oak", "Elm"]


def test_missing_course_directory_raises(tmp_path):
    with pytest.raises(gn.InputError, match="no directory"):
        find_course_samples(tmp_path / "absent")
