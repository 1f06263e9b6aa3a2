"""The report of what was inferred, merged and dropped while building a network."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd


class DataChange(str):
    """A note on a change to the data, as opposed to one on the layout of its file.

    `summary` states the change for a methods section, without any name or line from the file.
    """

    summary: str

    def __new__(cls, note: str, summary: str | None = None) -> Self:
        change = super().__new__(cls, note)
        change.summary = summary or str(note)
        return change


def prefix_note(prefix: str, note: str) -> str:
    """Return `prefix + note`, which is a `DataChange` if `note` is one."""
    return (
        DataChange(prefix + note, note.summary) if isinstance(note, DataChange) else prefix + note
    )


@dataclass(eq=False)
class Report:
    """The log of reading and preprocessing a network, available as `Network.report`.

    Iterating yields the notes, and `str` joins them with newlines.

    Attributes
    ----------
    notes : list of str
        One plain-text sentence for each assumption or change.
    options : dict
        The resolved value of each applicable reading option.
    choices : dict of str to list of str
        The values that each option can take for this file.
    preview : DataFrame or None
        The first raw rows of the file.
    roles : dict of str to str
        The role of each column of `preview`, for `graphnmf.io.build_read_options`. Empty unless
        the input is a table.
    merges : DataFrame or None
        The name variants that were merged into one node, as a thesaurus.

    Examples
    --------
    >>> import graphnmf as gn
    >>> network = gn.read_network(b"source,target\\na,b\\nb,c\\nc,c")
    >>> network.report.notes[-2]
    'Dropped 1 loop (a link from a node to itself).'
    """

    notes: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, list[str]] = field(default_factory=dict)
    preview: pd.DataFrame | None = None
    merges: pd.DataFrame | None = None
    roles: dict[str, str] = field(default_factory=dict)

    @property
    def changes(self) -> list[str]:
        """The summaries of the notes that describe a change to the data."""
        return [note.summary for note in self.notes if isinstance(note, DataChange)]

    def add(self, note: str) -> None:
        """Append `note` unless it is already present."""
        if note not in self.notes:
            self.notes.append(note)

    def __iter__(self) -> Iterator[str]:
        return iter(self.notes)

    def __str__(self) -> str:
        return "\n".join(self.notes)
