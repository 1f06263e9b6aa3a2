"""Column-name conventions of Gephi, Cytoscape, STRING, Hetionet and other exports."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphnmf.errors import InputError
from graphnmf.formatting import format_list, quote_value
from graphnmf.io.options import NONE
from graphnmf.network.read_context import ReadContext

# Entries are in `normalize_name` form, and the most likely is first where order matters.
ENDPOINT_NAMES = {
    "source": ["target", "destination", "dest"], "from": ["to"],
    "src": ["dst", "dest", "tgt", "trg"],
    "origin": ["destination", "dest"], "sender": ["receiver", "recipient"], "head": ["tail"],
    "subject": ["object"], "citing": ["cited"], "bait": ["prey"], "ego": ["alter"],
    "start": ["end"], "follower": ["followee", "followed"], "upstream": ["downstream"],
}  # fmt: skip
# These sources of `ENDPOINT_NAMES` name a role. Undirected lists also use the others.
SOURCE_ROLES = ("sender", "citing", "ego", "follower", "upstream")
ENTITY_NAMES = [
    "user", "customer", "person", "student", "actor", "author", "character", "gene", "protein",
    "drug", "item", "movie", "film", "product", "book", "song", "artist", "paper", "event",
    "group", "course", "tag", "disease", "venue", "conference", "conf", "journal", "term",
    "keyword", "word", "topic", "genre", "director", "business", "company", "project", "document",
    "article", "track", "game", "recipe", "ingredient", "compound", "pathway", "patient",
]  # fmt: skip
WEIGHT_COLUMNS = [
    "weight", "weights", "combinedscore", "score", "rating", "value", "count", "strength",
    "frequency", "freq",
]  # fmt: skip
RELATION_COLUMNS = [
    "relation", "metaedge", "interaction", "relationship", "predicate", "relationtype",
    "reltype", "edgetype", "interactiontype", "linktype", "kind", "type",
]  # fmt: skip
ID_COLUMNS = ["id", "nodeid", "node", "vertex", "index", "key", "sharedname", "name"]
NAME_COLUMNS = ["name", "displayname", "preferredname", "nodename", "fullname", "title"]
TYPE_COLUMNS = ["type", "nodetype", "kind", "bipartite"]
CLASS_COLUMNS = [
    "knownclass", "label", "class", "groundtruth", "gt", "gnd", "group", "category", "club",
    "faction", "community", "cluster", "partition", "module", "classlabel", "nodelabel", "target",
]  # fmt: skip
KNOWN_COLUMNS = [*WEIGHT_COLUMNS, *RELATION_COLUMNS, *ENTITY_NAMES, *ID_COLUMNS, "title"]

UNNAMED_COLUMN = re.compile(r"column \d+")
NON_WEIGHT_COLUMN = re.compile(
    r"(?<!pa)id$|time(?!s)|timestamp|timeset|date|year|type$|^(key|index|column1|unnamed.*|label"
    r"|relation|season|month|day|t|layer|pvalue|fdr|selected|directed|edgebetweenness)$"
)
# A matching column holds nodes of the same type as the preceding column.
NEIGHBOUR_COLUMN = re.compile(
    "friend|partner|neighbo|contact|peer|other|related|similar|parent|follow|manager|choice|nomin"
)
NON_ENDPOINT_COLUMN = re.compile("|".join([*WEIGHT_COLUMNS, "time(stamp|set)?|t|date|year|sign"]))
_ORDINAL = re.compile(
    r"\d+(st|nd|rd|th)?|\b(first|second|third|(four|fif|six|seven|eigh|nin|ten)th|best|next)\b"
)
_ATTRIBUTE_COLUMN = re.compile(
    "time|date|year|type|kind|la(t|titude)$|l(ng|on|ongitude)$|(start|end)$|^(start|end)(?!station)"
)
_AFFIX = "(?:node|vertex|id|name|label|index)*"
_NUMBERED_ENDPOINT = re.compile(
    rf"(?:node|vertex|id|name|interactor|{'|'.join(ENTITY_NAMES)})+[1a](?:id)?"
)


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Return `name` casefolded, without punctuation or a trailing parenthesis."""
    return re.sub(r"(?<=.)\([^()]*\)$|[\W_]", "", name.casefold())


def strip_ordinal(name: str) -> str:
    """Return the stem of `name`, which is the same for "Friend 1" and "Second friend"."""
    return normalize_name(_ORDINAL.sub("", name.casefold().replace("_", " ")))


def is_neighbour_name(name: str) -> bool:
    return bool(NEIGHBOUR_COLUMN.search(normalize_name(name)))


def find_column(columns: Iterable[str], keys: Iterable[str]) -> str | None:
    """Return the column whose normalized name is the earliest of `keys`, or None."""
    by_key = {normalize_name(column): column for column in reversed(list(columns))}
    return next((by_key[key] for key in keys if key in by_key), None)


def deduplicate_names(header: Sequence[str]) -> list[str]:
    """Return `header` with the column number appended to each blank or duplicate name."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[name if name and name not in names else f"{name or 'column'} {number}"] = None
    if len(names) < len(header):
        raise InputError("The header has duplicate column names.")
    return list(names)


def find_directed_endpoints(columns: Sequence[str], affix: str = _AFFIX) -> tuple[str, str] | None:
    """Return a pair such as Source and Target, or FromNodeId and ToNodeId."""
    for first, seconds in ENDPOINT_NAMES.items():
        pattern = re.compile(f"({affix}){first}({affix})")
        for column in sorted(columns, key=len):
            if match := pattern.fullmatch(normalize_name(column)):
                keys = (match[1] + second + match[2] for second in seconds)
                if counterpart := find_column(columns, keys):
                    return column, counterpart
    return None


def are_roles(endpoints: Sequence[str]) -> bool:
    """Return whether the names of two `endpoints` imply a direction, as Citing and Cited do."""
    pair = find_directed_endpoints(endpoints)
    return pair is not None and any(role in normalize_name(pair[0]) for role in SOURCE_ROLES)


def find_numbered_endpoints(columns: Sequence[str]) -> tuple[str, str] | None:
    """Return two columns whose suffixes are 1 and 2, or A and B, unless there is a third."""
    # BioGRID has several identifiers for each gene, and only the symbol is never missing.
    for column in sorted(columns, key=lambda column: "symbol" not in normalize_name(column)):
        if match := re.fullmatch(r"(\D+)([1a])(id)?", normalize_name(column)):
            suffixes = "23" if match[2] == "1" else "bc"
            keys = (match[1] + suffix + (match[3] or "") for suffix in suffixes)
            second, third = (find_column(columns, [key]) for key in keys)
            if second and not third:
                return column, second
    return None


def find_named_endpoints(columns: Sequence[str]) -> tuple[str, str] | None:
    """Return the two columns whose names unambiguously identify them as endpoints."""
    numbered = find_numbered_endpoints(columns)
    is_certain = numbered and _NUMBERED_ENDPOINT.fullmatch(normalize_name(numbered[0]))
    return find_directed_endpoints(columns) or (numbered if is_certain else None)


def find_paired_endpoints(columns: Sequence[str]) -> tuple[str, str] | None:
    """Return the most likely endpoints by name, including source_city and target_city."""
    candidates = [name for name in columns if not _ATTRIBUTE_COLUMN.search(normalize_name(name))]
    return (
        find_named_endpoints(columns)
        or find_numbered_endpoints(columns)
        or find_directed_endpoints(candidates, ".*")
    )


def infer_entity_type(column: str) -> str:
    """Return the node type that the name `column` implies, such as "user" for userId."""
    if (stem := normalize_name(column).removesuffix("id")) in ENTITY_NAMES:
        return stem
    return re.sub(r"(?<=[a-z])I[dD]$|(?i:[ _.](id|name))$", "", column).lower() or column


def has_two_entity_types(columns: Iterable[str]) -> bool:
    return len(set(map(infer_entity_type, columns)) & set(ENTITY_NAMES)) == 2


def is_in(values: pd.Series | pd.Index, test_values: pd.Series | pd.Index) -> np.ndarray:
    """Compute `isin` with Arrow, because pandas iterates over string `test_values` in Python."""
    if values.dtype == test_values.dtype == "str":
        return np.array(pc.is_in(pa.array(values.array), pa.array(test_values.array)), bool)
    return pd.Index(test_values).unique().get_indexer(values) >= 0


def choose_column(
    context: ReadContext, option: str, guess: str | None, columns: Iterable[str]
) -> str | None:
    """Resolve an `option` that names one of `columns`; return None for "none"."""
    columns = list(columns)
    chosen = context.resolve(option, guess or NONE, [*columns, NONE])
    return None if chosen == NONE else resolve_name(chosen, columns)


def choose_columns(
    context: ReadContext, option: str, guess: list[str], columns: Iterable[str]
) -> list[str]:
    """Resolve an `option` that names several `columns`, as a list or a comma-separated string."""
    columns = dict.fromkeys(columns)
    chosen = context.resolve(option, guess, columns)
    if isinstance(chosen, str):
        chosen = [chosen] if chosen in columns else [name.strip() for name in chosen.split(",")]
        chosen = [name for name in chosen if name != NONE or name in columns]
    return list(dict.fromkeys(resolve_name(str(name), columns) for name in chosen))


def report_column(context: ReadContext, description: str, column: str, default_name: str) -> None:
    """Add a note that names `column`, unless it is `default_name`."""
    if column.lower() != default_name:
        context.add_note(f"The {description} are in the column {quote_value(column)}.")


def resolve_name(name: str, choices: Collection[str], noun: str = "column") -> str:
    found = name if name in choices else find_column(choices, [normalize_name(name)])
    if found is None:
        names = format_list(choices, 12)
        raise InputError(f"There is no {noun} {quote_value(name)}. There are {names}.")
    return found
