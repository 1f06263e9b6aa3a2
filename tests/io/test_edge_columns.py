import csv
import json

import pandas as pd
import pytest

import graphnmf as gn
from tests.io.reading import TRIANGLES_TEXT, get_edge_weights, make_workbook, read_text

UNWEIGHTED = {"a-b": 1, "b-c": 1}
WEIGHTED = {"a-b": 0.5, "b-c": 1.25}


@pytest.mark.parametrize(
    "text",
    [
        "a,b / b,c",
        "a b / b c",
        "  a   b / b\tc ",
        "a|b / b|c",
        b"a,b\rb,c",
        '"a","b" / "b", "c"',
        "From,To / a,b / b,c",
        "target,source / b,a / c,b",
        "gene1,gene2 / a,b / b,c",
        "Person,Friend / a,b / b,c",
        ",source,target / 0,a,b / 1,b,c",
        ",0,1 / 0,a,b / 1,b,c",
        '"","V1","V2" / "1","a","b" / "2","b","c"',
        "# by me, today / % more / a,b / # a remark, in passing, here / b,c",
        "My network /  / source,target / a,b /  / , / b,c",
        "```csv / source,target / a,b / b,c / ```",
        "sep=; / source;target / a;b / b;c",
        "source,target / a,b / source,target / b,c",
        "source,target, / a,b, / b,c,",
        "source,target,year / a,b,1999 / b,c,2004",
        "a,b,1084585996 / b,c,1084586048",
        "a,b / b,c / b,a / a,b",
        "a b {} / b c {}",
        "a\tlikes\tb / b\thates\tc",
        "Source,Target,Type,Id,Label,timeset,Weight / a,b,Directed,7,,, / b,c,Directed,8,,,",
        "SUID,interaction,name,selected / 71,pp,a (pp) b,false / 72,pd,b (pd) c,false",
    ],
)
def test_unweighted_tables(text):
    assert get_edge_weights(read_text(text)) == UNWEIGHTED


@pytest.mark.parametrize(
    "text",
    [
        "a,b,0.5 / b,c,1.25",
        "a;b;0,5 / b;c;1,25",
        "Source;Target;Weight / a;b;0,5 / b;c;1,25",
        "a\tb\t0,5 / b\tc\t1,25",
        'a,b,"0,5" / b,c,"1,25"',
        "a b .5 1084585996 / b c 125e-2 1084586048",
        "left,right,passengers / a,b,0.5 / b,c,1.25",
        "weight,from,to / 0.5,a,b / 1.25,b,c",
        "Exported by,me / On,Monday /  / x,y,z / a,b,0.5 / b,c,1.25",
        "Exported by,me / SOURCE,TARGET,Weight (kg) / a,b,0.5 / b,c,1.25",
        "# source, target, year, weight / a,b,3,0.5 / b,c,4,1.25",
        "Source,Target,Type,Id,Label,timeset,Weight / a,b,Undirected,7,,,0.5 / b,c,Mutual,8,,,1.25",
        "protein1 protein2 fusion combined_score / a b 3 0.5 / b a 3 0.5 / b c 4 1.25",
        '"from" "to" "weight" / "1" "a" "b" 0.5 / "2" "b" "c" 1.25',
        "a b {'weight': 0.5} / b c {'colour': 'red', 'weight': 1.25}",
        "a,b,0.5 / b,c,1.25 / c,a,0",
        "Saved today / #node1\tnode2\tfusion\tcombined_score / a\tb\t3\t0.5 / b\tc\t4\t1.25",
        "source,target,weight / a,b,0.5,check this / b,c,1.25",
        "#Row ID\tInteractor A\tInteractor B\tScore / 7\ta\tb\t0.5 / 8\tb\tc\t1.25",
        "Ends,,Measures / p,q,score / a,b,0.5 / b,c,1.25",
        "date,score,p,q / 1,0.5,a,b / 2,1.25,b,c",
    ],
)
def test_weighted_tables(text):
    network = read_text(text)
    assert get_edge_weights(network) == WEIGHTED
    assert not network.types


def test_ids_are_verbatim_text():
    network = read_text("source,target / 007,7 / 7,1.10 / 1.10,1.1")
    assert sorted(network.nodes.index) == ["007", "1.1", "1.10", "7"]
    assert network.n_edges == 3


def test_missing_value_words_are_ids_and_blank_is_reported():
    network = read_text("source,target / NA,nan / nan,None / None,")
    assert get_edge_weights(network) == {"NA-nan": 1, "None-nan": 1}
    assert "lacking a target, at line 4" in str(network.report)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_encodings(encoding):
    content = "Source, Target\r\nZoë,李\r\n".encode(encoding)
    assert get_edge_weights(read_text(content)) == {"Zoë-李": 1}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1252", "François,Müller"), ("gbk", "张三,李四"), ("cp1251", "Иван,Мария")],
)
def test_legacy_encodings(encoding, names):
    network = read_text(f"source,target\n{names}\n".encode(encoding))
    assert set(network.nodes.index) == set(names.split(","))


def test_ascii_is_reported_as_utf8():
    assert read_text("From;To;Calls / Ann;Bo;0,5").report.options["encoding"] == "utf-8"


def test_row_order_does_not_matter():
    shuffled = " / ".join(reversed(TRIANGLES_TEXT.split(" / ")))
    assert read_text(shuffled).fingerprint == read_text(TRIANGLES_TEXT).fingerprint
    assert list(read_text("10,9 / 9,100").nodes.index) == ["9", "10", "100"]


def test_string_export_merges_reciprocal_rows():
    network = read_text("#node1\tnode2\tcombined_score / A\tB\t0.9 / B\tA\t0.9 / B\tC\t0.4")
    assert get_edge_weights(network) == {"A-B": 0.9, "B-C": 0.4}
    assert network.report.options["weight"] == "combined_score"


def test_hashtags_are_nodes():
    assert get_edge_weights(read_text("# tags / #a,#b / #b,#c")) == {"#a-#b": 1, "#b-#c": 1}
    assert get_edge_weights(read_text("a,b / #c,a", comments=False)) == {"a-b": 1, "#c-a": 1}


def test_unknown_header_is_detected():
    assert read_text("foo,bar / " + TRIANGLES_TEXT).n_nodes == 6
    assert read_text("a,b / c,d / e,f / g,h / i,j").n_nodes == 10
    assert read_text("foo,bar / " + TRIANGLES_TEXT, header=False).n_nodes == 8
    assert read_text("node0,node1 / node1,node2 / node2,node3").n_edges == 3


@pytest.mark.parametrize("separator", "\t;")
def test_commas_in_names_are_not_separators(separator):
    text = "Oak, J.|Elm, K. / Fir, L.|Elm, K.".replace("|", separator)
    assert list(read_text(text).nodes.index) == ["Elm, K.", "Fir, L.", "Oak, J."]


def test_unclosed_quote_raises():
    with pytest.raises(gn.InputError, match="line 2 is not closed"):
        read_text('source,target / "a,b / b,c / "d,e / e,f')


def test_long_cell_in_ragged_table_is_not_an_unclosed_quote():
    limit = csv.field_size_limit()
    long_id, hub = "x" * (limit + 1), ",".join(f"n{index}" for index in range(50))
    network = read_text(f"a,b / b,c / c,{long_id} / d,{hub}", form="partners", header=False)
    assert f"c-{long_id}" in get_edge_weights(network)
    assert csv.field_size_limit() == limit


def test_thousands_separators():
    assert get_edge_weights(read_text('a,b,"1,234" / b,c,5')) == {"a-b": 1234, "b-c": 5}
    assert get_edge_weights(read_text("a;b;1.234,5 / b;c;2.000")) == {"a-b": 1234.5, "b-c": 2000}


@pytest.mark.parametrize("text", ["a\tb\t1,234 / b\tc\t5", "a;b;1.234 / b;c;5"])
def test_ambiguous_decimal_mark_raises_with_remedies(text):
    with pytest.raises(gn.InputError, match="line 1") as raised:
        read_text(text)
    remedies = raised.value.remedies.values()
    weights = {get_edge_weights(read_text(text, **options))["a-b"] for options in remedies}
    assert weights == {1.234, 1234}


@pytest.mark.parametrize(
    "text", ["source,target,weight / a,b,0,5", "source,target / a,b / Oak, J.,b / b,c"]
)
def test_unquoted_separator_raises(text):
    with pytest.raises(gn.InputError, match="extra cell") as raised:
        read_text(text)
    assert read_text(text, **raised.value.remedies["Ignore extra cells"]).n_nodes > 1


def test_colliding_ids_get_type_prefix():
    network = read_text("userId,movieId,rating / 1,1,5 / 1,2,3 / 2,1,4")
    expected = {"movie:1-user:1": 5, "movie:2-user:1": 3, "movie:1-user:2": 4}
    assert get_edge_weights(network) == expected
    assert network.types == ["movie", "user"]
    assert "prefix" in str(network.report)


def test_disjoint_ids_get_no_prefix():
    network = read_text("author_id,paper_id / x,p / y,p / y,q")
    expected = {"p": "paper", "q": "paper", "x": "author", "y": "author"}
    assert network.nodes["type"].to_dict() == expected


def test_two_mode_from_format_or_option():
    assert read_text("% bip unweighted / 1 1 / 1 2").n_nodes == 3
    assert read_text("1,1 / 1,2", two_mode=True).types == ["source", "target"]
    assert not read_text("userId,movieId / 1,2 / 2,3", two_mode=False).types


def test_type_columns():
    network = read_text("source,target,source_type,target_type / 1,1,gene,drug / 1,2,gene,gene")
    assert get_edge_weights(network) == {"drug:1-gene:1": 1, "gene:1-gene:2": 1}


def test_hetionet_keeps_each_relation():
    edges = "source\tmetaedge\ttarget / Side Effect::1\tSa\tGene::2 / Side Effect::1\tSb\tGene::2"
    nodes = "id\tname\tkind / Side Effect::1\tItch\tSide Effect / Gene::2\tA2M\tGene"
    network = read_text(edges, nodes)
    assert list(network.edges["relation"]) == ["Sa", "Sb"]
    assert network.types == ["Gene", "Side Effect"]
    assert list(network.names) == ["Itch", "A2M"]


def test_workbook_with_titles_and_a_node_sheet():
    content = make_workbook(
        Notes=[["About"]],
        Nodes=[["id", "name"], [1, "One"], ["007", "Bond"]],
        Edges=[["Our links"], [], [None, "source", "target", "weight"], [None, 1, "007", 2.5]],
        Other=[["a", "b"]],
    )
    network = read_text(content)
    assert get_edge_weights(network) == {"007-1": 2.5}
    assert list(network.names) == ["One", "Bond"]
    assert network.report.choices["sheet"] == ["Notes", "Nodes", "Edges", "Other"]
    assert get_edge_weights(read_text(content, sheet="Other", node_id="none")) == {"a-b": 1}


def test_column_options_override_inference():
    text = "p,q,r,n,m / a,b,c,1,2"
    assert get_edge_weights(read_text(text, source="p", target="R", weight="m")) == {"a-c": 2}
    assert get_edge_weights(read_text("a,b,5", weight="none")) == {"a-b": 1}
    assert get_edge_weights(read_text("a:b", separator=":")) == {"a-b": 1}
    with pytest.raises(gn.InputError, match="no column “z”"):
        read_text(text, source="z")


def test_reported_options_reproduce_network():
    files = "Title / from;to;n;kind / a;b;0,5;x / b;a;2;x", "id,group / a,1 / b,2"
    network = read_text(*files)
    options = json.loads(json.dumps(network.report.options))
    assert options.items() >= {"separator": "semicolon", "decimal": "comma", "merge": "sum"}.items()
    assert read_text(*files, **options).fingerprint == network.fingerprint
    assert list(network.report.preview.columns) == ["from", "to", "n", "kind"]


@pytest.mark.parametrize("corner", ["#", '"#"'])
@pytest.mark.parametrize("separator", ",;\t")
def test_hash_header_of_row_numbers(corner, separator):
    text = f"{corner},Caller,Callee,Calls / 1,a,b,5 / 2,b,c,6 / 3,c,a,7".replace(",", separator)
    network = read_text(text)
    assert get_edge_weights(network) == {"a-b": 5, "b-c": 6, "a-c": 7}
    assert network.report.options["weight"] == "Calls"


def test_spaces_under_one_word_header_are_not_separators():
    with pytest.raises(gn.InputError, match="one column"):
        read_text("Title / On the bark of oaks / The elm in winter / Ash and its uses")
    network = read_text("Ann Oak,Bo Elm", "name / Ann Oak / Bo Elm / Cy Ash")
    assert list(network.names) == ["Ann Oak", "Bo Elm", "Cy Ash"]


@pytest.mark.parametrize("friends", ["\"['b', 'c']\"", '"[""b"",""\\u0063""]"'])
def test_neighbours_in_list_literal(friends):
    network = read_text(f"name,friends / a,{friends} / b,['c'] / c,[] / d,\"['a', 'b']\"")
    assert set(get_edge_weights(network)) == {"a-b", "a-c", "b-c", "a-d", "b-d"}


def test_endpoint_ids_are_not_parsed_as_lists():
    assert get_edge_weights(read_text("source,target / [1],[2]")) == {"[1]-[2]": 1}


@pytest.mark.parametrize(
    "text", ["1:2,3 / 2:3 / 3:1,2", "1: 2 / 2: 3 / 3: 1", "1: 2 3 / 2: 3 1 / 3: 1 2"]
)
def test_adjacency_list_with_colon(text):
    assert get_edge_weights(read_text(text)) == {"1-2": 1, "1-3": 1, "2-3": 1}


def test_colon_within_ids_is_preserved():
    network = read_text("go:1,a / go:2,a / go:2,go")
    assert set(get_edge_weights(network)) == {"a-go:1", "a-go:2", "go-go:2"}


def test_null_parent_is_not_a_node():
    network = read_text("id,parent / 1,-1 / 2,1 / 3,1 / 4,-1 / 5,4")
    assert set(get_edge_weights(network)) == {"1-2", "1-3", "4-5"}
    assert read_text("source,target / 1,-1 / 2,1").n_nodes == 3


def test_named_columns_are_found_inside_a_wide_table():
    table = pd.DataFrame({f"x{index}": [0.5, 1.5] for index in range(400)})
    table = table.rename(columns={"x200": "Weight"}).assign(x250=[3.0, 4.0])
    data = pd.concat([pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]}), table], axis=1)
    content = data.to_csv(index=False).encode()
    assert gn.read_network(content).weight.tolist() == [0.5, 1.5]
    assert gn.read_network(content, weight="x250").weight.tolist() == [3, 4]
