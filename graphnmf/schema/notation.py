"""Formatting and parsing of meta-paths in word, letter and chain notation.

word    author-paper-[cites>]-paper
letter  AP[cites>]P
chain   author –writes– paper –cites→ paper
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from graphnmf.errors import InputError
from graphnmf.schema.metapath import MAX_LENGTH, MetaPath, iter_paths_between
from graphnmf.schema.schema import BACKWARD, FORWARD, UNDIRECTED, UNNAMED_RELATION, Hop, Schema

MetaPathLike = str | Sequence[str] | MetaPath

_OTHER_DASHES = re.compile(r"-*[>→](?!\])|[–—,]")
_BRACKETS = {UNDIRECTED: "[{}]", FORWARD: "[{}>]", BACKWARD: "[<{}]"}
_CONNECTORS = {UNDIRECTED: "–{}–", FORWARD: "–{}→", BACKWARD: "←{}–"}
_CONNECTOR_PATTERN = re.compile(r"\s+([–←])(\S.*?)??([–→])\s+")


@dataclass(frozen=True)
class Notation:
    """A symbol for each node type, and the separator between symbols.

    A relation is written, in brackets, only if its two types have several relations or the hop has
    a direction: "[cites>]" follows the relation, and "[<cites]" goes against it.
    """

    schema: Schema
    symbols: Mapping[str, str]
    separator: str
    ignore_case: bool = False

    def format_path(self, path: MetaPath) -> str:
        tokens = [self.symbols[path.source]]
        for hop in path.hops:
            if hop != self.schema.get_default_hop(hop.source, hop.target):
                tokens.append(_format_brackets(hop))
            tokens.append(self.symbols[hop.target])
        return self.separator.join(tokens)

    def iter_parses(self, text: str) -> Iterator[MetaPath]:
        """Yield every meta-path that `text` can denote. Type names may contain the separator."""
        for name in self.symbols:
            for rest in self._consume_type(text, name):
                yield from map(MetaPath, filter(None, self._parse_hops(name, rest, MAX_LENGTH)))

    def _parse_hops(self, start: str, text: str, max_hops: int) -> Iterator[tuple[Hop, ...]]:
        if not text:
            yield ()
        elif max_hops:
            for hop, rest in self._parse_first_hop(start, text):
                for suffix in self._parse_hops(hop.target, rest, max_hops - 1):
                    yield (hop, *suffix)

    def _parse_first_hop(self, start: str, text: str) -> Iterator[tuple[Hop, str]]:
        for target in dict.fromkeys(hop.target for hop in self.schema.hops[start]):
            for rest in self._consume_type(text, target):
                yield self.schema.get_default_hop(start, target), rest
        hops = self.schema.hops[start]
        undirected = [hop.undirected for hop in hops]
        pooled = [self.schema.get_pooled_hop(hop) for hop in hops if hop.direction]
        for hop in dict.fromkeys([*undirected, *hops, *pooled]):
            for remainder in self._consume_token(text, *self._list_spellings(hop)):
                yield from ((hop, rest) for rest in self._consume_type(remainder, hop.target))

    def _list_spellings(self, hop: Hop) -> list[str]:
        """Return the tokens for `hop`, with and without brackets. "[>]" is the default relation."""
        tokens = [_BRACKETS[hop.direction].format(hop.relation)]
        if hop.direction and hop.undirected == self.schema.get_default_hop(hop.source, hop.target):
            tokens.append(_BRACKETS[hop.direction].format(""))
        return [*tokens, *(token[1:-1] for token in tokens)]

    def _consume_type(self, text: str, name: str) -> Iterator[str]:
        return self._consume_token(text, self.symbols[name], name)

    def _consume_token(self, text: str, *tokens: str) -> Iterator[str]:
        """Yield the remainder of `text` after each matching token and its separator."""
        for token in dict.fromkeys(tokens):
            start = text[: len(token)]
            if start == token or (self.ignore_case and start.lower() == token.lower()):
                rest = text[len(token) :].lstrip()
                if not rest or rest.startswith(self.separator):
                    yield rest.removeprefix(self.separator).lstrip()


def get_relation_label(schema: Schema, hop: Hop) -> str:
    """Return the name of the relation of `hop`, or "" if the two types identify it."""
    is_default = hop.undirected == schema.get_default_hop(hop.source, hop.target)
    is_unnamed = hop.relation in (UNNAMED_RELATION, Hop.from_types(*hop[:2]).relation)
    return "" if is_default and is_unnamed else hop.relation


def format_chain(schema: Schema, path: MetaPath) -> str:
    """Format `path` for display, as in "drug –interacts– drug –targets– protein"."""
    tokens = [path.source]
    for hop in path.hops:
        label = get_relation_label(schema, hop)
        connector = _CONNECTORS[hop.direction].format(label) if label or hop.direction else "–"
        tokens += [connector, hop.target]
    return " ".join(tokens)


def _format_brackets(hop: Hop) -> str:
    is_pooled = hop.undirected == Hop.from_types(hop.source, hop.target)
    return _BRACKETS[hop.direction].format("" if is_pooled and hop.direction else hop.relation)


def _convert_connector(match: re.Match[str]) -> str:
    """Convert a connector of the chain notation to word notation."""
    direction = (match[3] == "→") - (match[1] == "←")
    return f"-{_BRACKETS[direction].format(match[2] or '')}-"


def build_word_notation(schema: Schema) -> Notation:
    """Build the notation author-paper-author. Beside "gene", "gene-set" is parenthesized."""
    names = list(schema.members)
    symbols = {
        name: f"({name})" if any(name.startswith(f"{other}-") for other in names) else name
        for name in names
    }
    return Notation(schema, symbols, "-")


def build_letter_notation(schema: Schema) -> Notation:
    """Build the notation APA. Types with the same initial use their shortest unique prefix."""
    names = list(schema.members)

    def find_unique_prefix(name: str) -> str:
        others = [other.lower() for other in names if other != name]
        for length in range(1, len(name) + 1):
            if not any(other.startswith(name[:length].lower()) for other in others):
                return name[:length].capitalize()
        return name[0].upper() + name[1:] if name.lower() not in others else name

    return Notation(schema, {name: find_unique_prefix(name) for name in names}, "")


def parse_path(schema: Schema, path: MetaPathLike) -> MetaPath:
    """Parse `path` from word, letter or chain notation, or a sequence of types and relations."""
    if isinstance(path, MetaPath):
        for name in path.types:
            schema.check_type(name)
        return path
    words = build_word_notation(schema)
    if isinstance(path, tuple | list):
        path = "-".join(words.symbols.get(token, token) for token in map(str, path))
    text = str(path).strip()
    # Try exact matches first: type names may differ only in case, or contain a dash.
    unchained = _CONNECTOR_PATTERN.sub(_convert_connector, text).replace(" – ", "-")
    variants = text, unchained, _OTHER_DASHES.sub("-", text)
    for variant, ignore_case in product(dict.fromkeys(variants), (False, True)):
        for notation in words, build_letter_notation(schema):
            for parsed in replace(notation, ignore_case=ignore_case).iter_parses(variant):
                return parsed
    examples = (p for name in schema.members for p in iter_paths_between(schema, name, name, [2]))
    example = next((f", as in “{words.format_path(first)}”" for first in examples), "")
    raise InputError(
        f"“{text}” is not a meta-path of this network. Join 2 to {MAX_LENGTH + 1} types with "
        f"hyphens, each linked to the next{example}. The types are {', '.join(schema.members)}."
    )
