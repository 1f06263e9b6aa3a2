"""The reading options: one for each value that the reader would otherwise infer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphnmf.network.assembly import BAD_WEIGHT_POLICIES, MERGE_RULES
from graphnmf.parameters import Configurable, document_parameters, parameter, text_parameter

NONE = "none"
SEPARATORS = {"comma": ",", "tab": "\t", "semicolon": ";", "space": " ", "bar": "|"}
LAYOUTS = ("edges", "partners", "ties", "matrix", "records")
_LIST = "as a list or comma-separated column names"
WEIGHT_TRANSFORMS = {
    "reciprocal": "The similarity 1 / distance",
    "gaussian": "The similarity exp(−(distance / median)²)",
    NONE: "The values themselves",
}


def _declare_choice(label: str, help: str, *choices: Any) -> Any:
    return parameter(None, label, help, choices)


def _declare_flag(label: str, help: str) -> Any:
    return _declare_choice(label, help, True, False)


@document_parameters
@dataclass(eq=False)
class ReadOptions(Configurable):
    """The keyword options of `read_network`.

    An option that is None is inferred from the input, and `Network.report.options` records the
    inferred value. For an option that names a column, the string "none" selects no column.

    {parameters}

    Examples
    --------
    >>> import graphnmf as gn
    >>> options = gn.ReadOptions(separator="semicolon", decimal="comma")
    >>> gn.read_network(b"Ann;Bo;0,5", **options.get_params()).weight.tolist()
    [0.5]
    """

    member: str | None = text_parameter("Archive member", "The file to read from an archive.")
    sheet: str | None = text_parameter(
        "Sheet", "The worksheet, MATLAB variable or Pajek network to read."
    )
    encoding: str | None = text_parameter("Encoding", "The text encoding, such as utf-8 or cp1252.")
    separator: str | None = text_parameter(
        "Separator", "The cell delimiter: its name, or any single character.", *SEPARATORS
    )
    comments: bool | None = _declare_flag("Comments", "Whether lines such as #word are comments.")
    skip_rows: int | None = _declare_choice("Title rows", "Leading rows to skip.", *range(11))
    header: bool | None = _declare_flag("Header", "Whether the first row names the columns.")
    form: str | None = _declare_choice(
        "Table layout",
        "An edge list (edges), an adjacency list (partners), node pairs with a column for each "
        "relation (ties), an adjacency matrix (matrix), or one record per row (records).",
        *LAYOUTS,
    )
    row_names: bool | None = _declare_flag("Row names", "Whether a matrix has a column of labels.")
    source: str | None = text_parameter("Source column", "The first endpoint of each link.")
    target: str | None = text_parameter("Target column", "The second endpoint of each link.")
    partners: list[str] | str | None = parameter(
        None,
        "Neighbour columns",
        f"The columns of neighbours, {_LIST}.",
        (),
        extra_types=list | str,
    )
    value_columns: list[str] | str | None = parameter(
        None, "Value columns", f"The matrix or tie columns, {_LIST}.", (), extra_types=list | str
    )
    weight: str | None = text_parameter("Weight column", "The column of weights, or none.")
    weight_transform: str | None = _declare_choice(
        "Weight transform", "How to convert distances to weights.", *WEIGHT_TRANSFORMS
    )
    sign: str | None = text_parameter(
        "Sign column", "The column of signs, or none. Negative links are dropped."
    )
    relation: str | None = text_parameter("Relation column", "The column of link types, or none.")
    time: str | None = text_parameter("Time column", "The column of years or timestamps, or none.")
    source_type: str | None = text_parameter("Source type column", "The sources' types, or none.")
    target_type: str | None = text_parameter("Target type column", "The targets' types, or none.")
    node_attributes: list[str] | str | None = parameter(
        None,
        "Attribute columns",
        f"The attributes of each source, {_LIST}.",
        (),
        extra_types=list | str,
    )
    day_first: bool | None = _declare_flag("Day first", "Whether 3/4/2020 is the third of April.")
    decimal: str | None = _declare_choice("Decimal mark", "As in 0.5 or 0,5.", "point", "comma")
    extra_cells: bool | None = _declare_flag(
        "Ignore extra cells", "Whether to accept rows that are longer than the first."
    )
    two_mode: bool | None = _declare_flag(
        "Two-mode", "Whether the network is bipartite: sources and targets differ in node type."
    )
    record_columns: list[str] | str | None = parameter(
        None, "Columns that become nodes", f"The node types, {_LIST}.", (), extra_types=list | str
    )
    list_separator: str | None = text_parameter(
        "List separator", "The delimiter of a list inside a cell, or none.", ";", "|", ",", NONE
    )
    directed: bool | None = _declare_flag(
        "Directed", "Whether a link runs from its source to its target."
    )
    merge: str | None = _declare_choice(
        "Reciprocal links", "How to merge the weights of a pair's two directions.", *MERGE_RULES
    )
    count_repeats: bool | None = _declare_flag(
        "Count repeats", "Whether an unweighted pair takes its number of rows as its weight."
    )
    skip_na: bool | None = _declare_flag("NA is missing", "Whether the endpoint NA is no node.")
    ignore_case: bool | None = _declare_flag(
        "Ignore letter case", "Whether ids such as bo and Bo are one node."
    )
    split_relations: bool | None = _declare_flag(
        "Split relations", "Whether a pair with several relations has one link for each."
    )
    bad_weights: str | None = _declare_choice(
        "Invalid weights", "For negative or unreadable weights.", "refuse", *BAD_WEIGHT_POLICIES
    )
    min_weight: float | None = _declare_choice(
        "Minimum weight", "Links with a lower weight are removed while reading.", 0.0
    )
    legacy_inference: bool | None = _declare_flag(
        "Infer as version 0.2", "Whether ambiguous input is read as in 0.2. Set for its saved work."
    )
    node_id: str | None = text_parameter("Id column", "The column of ids; none ignores the table.")
    node_name: str | None = text_parameter("Name column", "The column of display names, or none.")
    node_type: str | None = text_parameter("Type column", "The column of node types, or none.")
    node_label: str | None = text_parameter("Class column", "The column of known classes, or none.")
    node_member: str | None = text_parameter("Node archive member", "The node table's file.")
    node_sheet: str | None = text_parameter("Node sheet", "The node table's worksheet.")
    node_encoding: str | None = text_parameter("Node table's encoding", "Its text encoding.")
    node_separator: str | None = text_parameter(
        "Node table's separator", "Its cell delimiter.", *SEPARATORS
    )
    node_skip_rows: int | None = _declare_choice(
        "Node table's title rows", "Leading rows to skip.", *range(11)
    )
    node_header: bool | None = _declare_flag("Node table's header", "Whether it has a header row.")
    file_options: Mapping[str, Mapping[str, Any]] | None = parameter(
        None,
        "File options",
        "The options of each file, by file name (JSON on the command line). With it, every file "
        "is read separately.",
        (),
        extra_types=Mapping,
    )
