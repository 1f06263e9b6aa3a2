"""Per-user state of parameter sweeps, and the shared caches of their finished runs."""

import hashlib
import json
import threading
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from graphnmf import Network, Settings
from graphnmf.sweeps.plan import RunCache

MAX_RECENT_CACHES = 16


@dataclass(eq=False)
class ResultCache:
    """The finished runs on one network. It lives while a session or a job references it."""

    finished: RunCache = field(default_factory=dict)


_result_caches: WeakValueDictionary[str, ResultCache] = WeakValueDictionary()
_lock = threading.Lock()


def compute_plan_digest(settings: Settings, network: Network) -> str:
    """Return a key of the study that is the same in every session, and for every measure."""
    text = json.dumps([settings.to_text() | {"score": ""}, network.fingerprint], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass
class SweepState:
    """The state of the Sensitivity page.

    `decisions` maps the latest plan's digest to True if the user started it, or False if stopped.
    `entered_values` maps (task, parameter) to the values last entered, which may be empty.
    `parameter` is the one whose results an overview shows.
    """

    task: str = "communities"
    decisions: dict[str, bool] = field(default_factory=dict)
    entered_values: dict[tuple[str, str], list[Any]] = field(default_factory=dict)
    parameter: str | None = None
    redirect_page: str | None = None
    _recent_caches: list[ResultCache] = field(default_factory=list)

    def get_result_cache(self, network: Network) -> ResultCache:
        with _lock:
            cache = _result_caches.setdefault(network.fingerprint, ResultCache())
        recent = dict.fromkeys([cache, *self._recent_caches])
        self._recent_caches = list(recent)[:MAX_RECENT_CACHES]
        return cache
