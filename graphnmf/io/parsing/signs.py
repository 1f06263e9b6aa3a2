"""Parsing of link signs: numbers, + and -, or words such as activation and inhibition."""

import re

import numpy as np
import pandas as pd

from graphnmf.formatting import format_count, quote_value
from graphnmf.io.ambiguity import AmbiguousInputError
from graphnmf.io.options import NONE
from graphnmf.io.parsing.column_names import normalize_name
from graphnmf.io.parsing.numbers import get_first_cells
from graphnmf.network.read_context import ReadContext
from graphnmf.network.report import DataChange

SIGN_NAME = re.compile(r"^(edge|link|tie)?signs?$|signed|sentiment|polarity|valence|correlation")
NEGATIVE = re.compile(
    r"[-−–]|[-−–][0.,]*[1-9].*|-+\||n(eg(ati[vf].*)?)|(inhibit|repress|suppress|antagoni).*"
    r"|down.?regulat.*|enem(y|ies)|foes?|hostile|distrust.*|dislike.*|oppos(e|es|ition)|against"
)
POSITIVE = re.compile(
    r"\+|\+?1([.,]0*)?|\+?0?[.,]\d+(e-\d+)?|-+>|pos(iti[vf].*)?|(activat|stimulat|agoni).*"
    r"|up.?regulat.*|friend.*|all(y|ies)|trust.*|like.*|support.*|for"
)
CORRELATION = re.compile(r"[-+−]?(1([.,]0*)?|0?([.,]\d+)?|[\d.,]+e-\d+)|nan?")
# A column without a sign name holds signs if it has this many distinct values at most.
MAX_SIGN_VALUES = 6


def check_unsigned(cells: pd.Series) -> None:
    """Raise `AmbiguousInputError` if the column `cells` may mark links as negative."""
    if _is_sign_column(cells):
        name = str(cells.name)
        raise AmbiguousInputError(
            f"{quote_value(name)} marks some links as negative, but signed networks are not "
            "supported. Which links should be read?",
            {"Only the positive links": {"sign": name}, "All, ignoring the sign": {"sign": NONE}},
        )


def drop_negative_links(
    links: pd.DataFrame, signs: pd.Series, context: ReadContext
) -> pd.DataFrame:
    """Mark the `links` whose `signs` are negative as `is_dropped`, which keeps their nodes."""
    is_negative = _are_negative(signs)
    count = format_count(is_negative.sum(), "link")
    context.add_note(
        DataChange(
            f"Dropped {count} with a negative sign in {quote_value(signs.name)}.",
            f"Dropped {count} with a negative sign.",
        )
    )
    return links.assign(is_dropped=is_negative)


def _are_negative(cells: pd.Series) -> np.ndarray:
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    return np.array([bool(NEGATIVE.fullmatch(str(value).lower())) for value in values], bool)[codes]


def _is_sign_column(cells: pd.Series) -> bool:
    """Return whether `cells` has a negative value, and a sign name, correlations or few values."""
    if SIGN_NAME.search(normalize_name(str(cells.name))):
        return bool(_are_negative(cells).any())
    values = {str(cell).lower() for cell in get_first_cells(cells, 200)}
    if len(values) > MAX_SIGN_VALUES:
        return all(map(CORRELATION.fullmatch, values)) and any(
            map(NEGATIVE.fullmatch, values - {"-"})
        )
    if not any(NEGATIVE.fullmatch(value) or POSITIVE.fullmatch(value) for value in values):
        return False
    values = {str(cell).lower() for cell in cells.drop_duplicates().head(100).tolist()}
    # Without a +, a dash is a placeholder for a missing value.
    values -= set() if "+" in values else {"-", "–"}
    return any(map(NEGATIVE.fullmatch, values)) and any(map(POSITIVE.fullmatch, values))
