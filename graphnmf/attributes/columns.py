"""The node columns that a model may use as attributes."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from graphnmf.attributes.bibliography import (
    build_count_column,
    build_paper_column,
    is_count_column,
    list_paper_columns,
)
from graphnmf.errors import InputError
from graphnmf.formatting import format_list, quote_value
from graphnmf.network import Network
from graphnmf.network.column_types import ColumnType, classify_column, encode_categories

ColumnNames = str | Sequence[str] | None

_column_lists: WeakKeyDictionary[Network, list[str]] = WeakKeyDictionary()


def list_attribute_columns(network: Network) -> list[str]:
    """Return the names that a model's `attributes` parameter accepts for a network.

    Parameters
    ----------
    network : Network
        The network to fit.

    Returns
    -------
    list of str
        The node columns, except identifiers, constants, the known classes and any copy of them.
        A bibliography or its projection also has "keywords" and "titles".

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.attributes import list_attribute_columns
    >>> list_attribute_columns(gn.load_sample("karate"))
    []
    """
    if network not in _column_lists:
        paper_columns, classes = list_paper_columns(network), _encode_classes(network)
        _column_lists[network] = paper_columns + [
            str(name)
            for name, column in network.nodes.items()
            if _is_informative(column, bool(paper_columns))
            and not _matches_classes(column, classes)
        ]
    return list(_column_lists[network])


def resolve_attribute_columns(network: Network, columns: ColumnNames) -> list[str]:
    """Return the value of an `attributes` parameter as a list of distinct names.

    Parameters
    ----------
    network : Network
        The network to fit.
    columns : str or sequence of str or None
        Column names, or one string of names separated by commas.

    Returns
    -------
    list of str
        Empty if `columns` is None or empty.

    Raises
    ------
    InputError
        If a column does not exist or holds the known classes.

    Examples
    --------
    >>> import graphnmf as gn
    >>> from graphnmf.attributes import resolve_attribute_columns
    >>> resolve_attribute_columns(gn.load_sample("karate"), None)
    []
    """
    if not columns:
        return []
    keys, paper_columns = {str(key): key for key in network.nodes}, list_paper_columns(network)
    if isinstance(columns, str):
        columns = [columns] if columns in keys else [name.strip() for name in columns.split(",")]
    names = list(dict.fromkeys(filter(None, map(str, columns))))
    classes = _encode_classes(network)
    for name in names:
        if name in keys and _matches_classes(network.nodes[keys[name]], classes):
            problem = "holds the known classes, which are only for evaluation unless the network "
            problem += "is read with node_label set to none"
        elif name not in keys and name not in paper_columns:
            problem = "is not a node column"
        else:
            continue
        choices = format_list(list_attribute_columns(network), 12)
        hint = f"Choose from {choices}." if choices else "This network has no usable attributes."
        message = f"attributes: {quote_value(name)} {problem}. {hint}"
        raise InputError(message, parameters=["attributes"])
    return names


def load_column(network: Network, name: str) -> tuple[pd.Series, ColumnType | None]:
    """Return the values and the type of a name from `resolve_attribute_columns`."""
    if name in list_paper_columns(network):
        return build_paper_column(network, name)
    if is_count_column(network, name):
        return build_count_column(network, name), "number"
    nodes = network.nodes
    column = nodes[name if name in nodes else next(key for key in nodes if str(key) == name)]
    return column, classify_column(column)


def _is_informative(column: pd.Series, has_titles: bool) -> bool:
    column_type = classify_column(column)
    if column.name in ("name", "type"):
        return column_type == "text" and not has_titles
    if column_type == "category":
        return len(encode_categories(column)[1]) > 1
    return column_type is not None


def _encode_classes(network: Network) -> np.ndarray:
    """Return the code of each node's known class, or −1."""
    labels = network.labels
    return np.full(network.n_nodes, -1) if labels is None else encode_categories(labels)[0]


def _matches_classes(column: pd.Series, classes: np.ndarray) -> bool:
    """Return whether `column` equals the known `classes` up to a renaming of its values."""
    if column.name == "label":
        return True
    has_value, has_class = pd.notna(column.array), classes >= 0
    (known,) = np.nonzero(has_value & has_class)
    if 2 * len(known) <= min(has_value.sum(), has_class.sum()):
        return False
    # Codes are in order of first appearance, so renaming keeps them. Most columns differ early.
    return all(
        (encode_categories(column.take(rows))[0] == pd.factorize(classes[rows])[0]).all()
        for rows in (known[:20], known)
    )
