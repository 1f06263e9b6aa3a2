"""The standard bibliometric networks, such as co-authorship, as named projections."""

import re
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphnmf.network import Network

_MAX_REFERENCE_LENGTH = 24
# The first author, without the initials of "Abbott M," or "Abbott M.D.,".
_SURNAME = r"^([^\W\d][^,(]{0,30}?)(?: [A-Z][A-Z. -]{0,7})?(?:,| \()"
_YEAR = r"\((\d{4})\)|, (\d{4})(?:,|$)"


class View(NamedTuple):
    """A named projection along `path`."""

    name: str
    endpoint_type: str
    intermediate_type: str
    description: str
    aliases: str

    @property
    def is_vocabulary(self) -> bool:
        """Whether most endpoints occur once, and would only add one clique per paper."""
        return self.endpoint_type in ("keyword", "reference")

    @property
    def path(self) -> tuple[str, str, str]:
        return self.endpoint_type, self.intermediate_type, self.endpoint_type


CO_AUTHORSHIP = View(
    "co-authorship", "author", "paper", "Authors who wrote together.", "coauthors authors"
)
VIEWS = {
    view.name: view
    for view in (
        CO_AUTHORSHIP,
        View(
            "keyword co-occurrence", "keyword", "paper", "Keywords of the same papers.",
            "cooccurrence keywords",
        ),
        View(
            "co-citation", "reference", "paper", "References that are cited together.",
            "cocitations",
        ),
        View(
            "bibliographic coupling", "paper", "reference", "Papers that cite the same references.",
            "coupling",
        ),
        View(
            "countries", "country", "paper", "Countries whose authors wrote together.",
            "country countrymap",
        ),
        View(
            "institutions", "institution", "paper", "Institutions whose authors wrote together.",
            "institution institutionmap organisations organizations",
        ),
    )
}  # fmt: skip


def find_view(name: Any) -> View | None:
    """Return the view with this `name` or alias, ignoring case, spaces and hyphens."""
    key = _normalize_name(name) if isinstance(name, str) else None
    for view in VIEWS.values():
        if key in (_normalize_name(view.name), *view.aliases.split()):
            return view
    return None


def list_views(network: Network) -> list[str]:
    """Return the views whose node types `network` has, including deferred types."""
    bibliography = network.provenance.bibliography
    types = {*network.types, *(bibliography.deferred_types if bibliography else ())}
    return [name for name, view in VIEWS.items() if types.issuperset(view.path)]


def get_default_view(network: Network) -> str | None:
    """Return "co-authorship" for a bibliography that has a co-authored paper, otherwise None."""
    if not network.provenance.bibliography or CO_AUTHORSHIP.name not in list_views(network):
        return None
    is_author = (network.nodes["type"] == CO_AUTHORSHIP.endpoint_type).to_numpy(float)
    n_authors = (network.adjacency > 0) @ is_author
    return CO_AUTHORSHIP.name if np.any(n_authors > 1) else None


def shorten_references(nodes: pd.DataFrame) -> pd.DataFrame:
    """Name each long reference by surname and year, and keep its text in the column `reference`."""
    texts = nodes["name"].astype("str")
    surnames = texts.str.extract(_SURNAME, expand=False)
    years = texts.str.extract(_YEAR).bfill(axis=1)[0]
    short = (surnames + " " + years).where(texts.str.len() > _MAX_REFERENCE_LENGTH)
    # As in a reference list, letters tell apart one author's works of one year.
    letters = short.groupby(short).cumcount().map(dict(enumerate(ascii_lowercase))).astype("str")
    short = short.mask(short.duplicated(keep=False), short + letters)
    return nodes.assign(name=short.fillna(texts), reference=texts)


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
