from pathlib import Path

import numpy as np
import pandas as pd

import graphnmf as gn
from tests.cli.helpers import TRIANGLES, parse_stdout


def test_table_goes_to_stdout_and_measures_to_stderr(run_cli):
    Path("t.csv").write_text(TRIANGLES)
    result = run_cli("communities t.csv")
    assert sorted(parse_stdout(result).groupby("community")["id"].sum()) == ["abc", "def"]
    assert "6 nodes and 7 links" in result.stderr
    assert "modularity 0.3571" in result.stderr


def test_all_community_tables_are_written(run_cli):
    result = run_cli(
        "communities karate --n-communities 2 --no-use-weights --evaluate --compare --out m.xlsx "
        "--embedding u.csv --community-vectors c.csv --history h.csv --summary s.csv "
        "--soft-memberships soft.csv"
    )
    model = gn.MNMF(2, use_weights=False).fit(gn.load_sample("karate"))
    assert result.stdout == ""
    assert all(word in result.stderr for word in ("nmi", "kmeans_accuracy", "Louvain", "Spectral"))
    labels = pd.read_excel("m.xlsx", engine="openpyxl")["community"]
    assert labels.tolist() == model.labels_.tolist()
    assert pd.read_csv("s.csv")["size"].sum() == 34
    tables = [model.embedding_, model.community_vectors_, model.history_, model.membership_]
    for name, expected in zip(["u", "c", "h", "soft"], tables, strict=True):
        assert np.allclose(pd.read_csv(f"{name}.csv", index_col=0), expected)


def test_node_flag_lists_embedding_neighbours(run_cli):
    expected = gn.MNMF().fit(gn.load_sample("les-miserables")).neighbours("Marius")
    actual = parse_stdout(run_cli("communities les-miserables --node Marius"))
    assert actual["id"].tolist() == expected["id"].tolist()


def test_unscorable_embedding_still_gives_table_and_nmi(run_cli):
    Path("t.csv").write_text(TRIANGLES)
    Path("n.csv").write_text("id,class\na,x\nb,x\ne,y\nf,y\n")
    result = run_cli("communities t.csv --nodes n.csv --evaluate")
    assert len(parse_stdout(result)) == 6
    assert "nmi 1, ari 1, labelled 4" in result.stderr


def test_community_exports_and_methods_paragraph_are_written(run_cli):
    run_cli("communities karate --out m.gmt --members m.zip --vos-map v.txt --methods p.txt")
    assert sum(line.count("\t") - 1 for line in Path("m.gmt").read_text().splitlines()) == 34
    assert Path("v.txt").read_text().startswith("id\tlabel")
    assert "Wang et al. 2017" in Path("p.txt").read_text("utf-8")


def test_roles_associations_and_periods_reach_every_output(run_cli):
    result = run_cli(
        "communities advice --roles --associations a.csv --periods ..2021,2022.. --events e.csv "
        "--tracking t.csv --figure f.svg --methods m.txt --vos-map map.txt"
    )
    model = gn.MNMF().fit(gn.load_sample("advice"))
    expected = gn.compute_node_metrics(model)["betweenness"]
    np.testing.assert_allclose(parse_stdout(result)["betweenness"], expected, atol=1e-4)
    vos_map = pd.read_csv("map.txt", sep="\t", keep_default_na=False)
    np.testing.assert_allclose(vos_map["score<Betweenness>"], expected, atol=1e-6)
    assert vos_map["description"].tolist() == model.memberships()["community_name"].tolist()
    assert pd.read_csv("a.csv").set_index("attribute")["association"]["department"] > 0.8
    assert sorted(pd.read_csv("e.csv")["event"]) == ["merge", "split"]
    assert set(pd.read_csv("t.csv")["period"]) == {"until 2021", "from 2022"}
    assert "until 2021" in Path("f.svg").read_text("utf-8")
    assert all(
        word in Path("m.txt").read_text("utf-8") for word in ("Brandes", "Bergsma", "2 periods")
    )
