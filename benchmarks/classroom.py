"""Load test: latency and memory of one server with a class of concurrent users."""

import math
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, cycle
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from benchmarks.browser_driver import Server, run_server
from benchmarks.simulated_users import SimulatedUser, build_slider_state, connect_user
from benchmarks.step_latency import generate_dense, generate_hub
from graphnmf import PlantedPartition
from graphnmf.io import serialize_table

N_USERS = 30
DURATION_SECONDS = 120
PAUSE_SECONDS = (1.0, 5.0)
N_REFITS = 500
SCENARIOS = [
    ("communities", "karate"),
    ("communities", "les-miserables"),
    ("communities", "flights"),
    ("links", "les-miserables"),
    ("links", "flights"),
    ("metapaths", "bibliography"),
]
# Relative frequency of each action of an ordinary user.
ACTION_WEIGHTS = {"slider": 16, "download": 2, "sweep": 1, "upload": 1}
# A user with a large network disconnects after this time, cancelling any jobs, and reconnects.
HEAVY_SESSION_SECONDS = 25
# Each wave of users is followed by an idle period, which exceeds the lifetime of a closed session.
WAVE_COUNT, WAVE_USER_COUNT, WAVE_IDLE_SECONDS = 3, 10, 65


class UserResult(NamedTuple):
    latencies: list[tuple[str, float]]
    error_count: int
    leak_count: int


def measure_classroom() -> pd.DataFrame:
    """Thirty users for two minutes, every fifth with an upload, and two with large networks"""
    files = [
        serialize_table(generate().edges, "csv") for generate in (generate_hub, generate_dense)
    ]
    with run_server() as server, ThreadPoolExecutor(N_USERS + len(files)) as threads:
        _warm_up(server)
        deadline = time.monotonic() + DURATION_SECONDS
        heavy = [threads.submit(_simulate_heavy_user, server, file, deadline) for file in files]
        pending = threads.map(partial(_simulate_user, server, deadline), range(N_USERS))
        memory_samples = []
        while time.monotonic() < deadline:
            memory_samples.append(_get_memory_usage(server))
            time.sleep(1)
        results, error_count = list(pending), sum(future.result() for future in heavy)
    latencies = pd.DataFrame(
        chain.from_iterable(r.latencies for r in results), columns=["action", "s"]
    )
    rows: dict[str, float] = {
        "actions": len(latencies),
        "median latency, s": latencies["s"].median(),
    }
    rows["95th percentile, s"] = latencies["s"].quantile(0.95)
    for action, seconds in latencies.groupby("action")["s"]:
        rows[f"95th percentile of {action}s, s"] = seconds.quantile(0.95)
    rows["errors"] = error_count + sum(result.error_count for result in results)
    rows["leaks between users"] = sum(result.leak_count for result in results)
    for quarter, samples in enumerate(np.array_split(memory_samples, 4), 1):
        rows[f"peak memory in quarter {quarter}, MiB"] = samples.max()
    return pd.Series(rows, name="value", dtype=object).to_frame()


def measure_server_memory() -> pd.DataFrame:
    """The server's memory over refits of a sample, each with new settings"""
    rows = []
    with run_server() as server, connect_user(server) as user:
        _warm_up(server)
        user.open_page("communities", "sample=flights")
        user.open_expander("Advanced")
        for refit in range(N_REFITS + 1):
            seed, eta = divmod(refit, 7)
            sliders = {"Seed": seed % 21, "Second-order proximity weight (η)": eta}
            sliders["Communities (k)"] = seed // 21
            user.send_widget_states(
                *(
                    build_slider_state(user.widgets[name], option)
                    for name, option in sliders.items()
                )
            )
            if refit % 100 == 0:
                rows.append((refit, _get_memory_usage(server)))
    return pd.DataFrame(rows, columns=["refits", "MiB"])


def measure_released_memory() -> pd.DataFrame:
    """Memory after waves of ten users who upload 200,000 links, open Communities and leave"""
    rows = []
    with run_server() as server, ThreadPoolExecutor(WAVE_USER_COUNT) as threads:
        _warm_up(server)
        rows.append((0, math.nan, _get_memory_usage(server), 0))
        for wave in range(1, WAVE_COUNT + 1):
            seeds = range(wave * WAVE_USER_COUNT, (wave + 1) * WAVE_USER_COUNT)
            error_count = sum(threads.map(partial(_simulate_large_upload, server), seeds))
            on_leaving = _get_memory_usage(server)
            time.sleep(WAVE_IDLE_SECONDS)
            rows.append((wave, on_leaving, _get_memory_usage(server), error_count))
    return pd.DataFrame(rows, columns=["wave", "MiB on leaving", "MiB when idle", "errors"])


def _simulate_large_upload(server: Server, seed: int) -> int:
    """Upload a distinct network, watch its fit, and return the error count."""
    network = PlantedPartition(n_nodes=20_000, mean_degree=20, random_state=seed).generate()
    with connect_user(server) as user:
        user.upload_file("large.csv", serialize_table(network.edges, "csv"))
        user.deadline = time.monotonic() + HEAVY_SESSION_SECONDS
        user.open_page("communities")
        return user.error_count


def _get_memory_usage(server: Server) -> float:
    """Return the resident memory of the server and its worker processes, in MiB."""
    byte_count, root = 0, psutil.Process(server.pid)
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            byte_count += process.memory_info().rss
    return byte_count / 2**20


def _warm_up(server: Server) -> None:
    for page, sample in SCENARIOS:
        with connect_user(server) as user:
            user.open_page(page, f"sample={sample}")


def _simulate_heavy_user(server: Server, file: bytes, deadline: float) -> int:
    """Repeatedly upload `file`, open a page and save a project. Return the error count."""
    error_count, pages = 0, cycle(["links", "sensitivity", "", "communities"])
    while time.monotonic() < deadline:
        with connect_user(server) as user:
            user.deadline = time.monotonic()
            user.upload_file("huge.csv", file)
            user.deadline = min(time.monotonic() + HEAVY_SESSION_SECONDS, deadline)
            user.open_page(next(pages))
            if "Run" in user.widgets:
                user.click_button("Run")
            user.save_project()
            error_count += user.error_count
    return error_count


def _simulate_user(server: Server, deadline: float, user_id: int) -> UserResult:
    rng, latencies = random.Random(user_id), []
    has_upload = user_id % 5 == 0
    page, sample = ("communities", "") if has_upload else SCENARIOS[user_id % len(SCENARIOS)]

    def upload_network() -> float:
        pairs = (rng.sample(range(60), 2) for _ in range(300))
        text = "\n".join(f"user{user_id}-{a},user{user_id}-{b}" for a, b in pairs)
        return user.upload_file("upload.csv", text.encode())

    with connect_user(server) as user:
        time.sleep(rng.uniform(0, PAUSE_SECONDS[1]))
        if has_upload:
            upload_network()
        user.open_page(page, f"sample={sample}" if sample else "")
        actions: dict[str, Callable[[], float]] = {
            "slider": partial(user.move_slider, rng),
            "download": user.save_project,
            "sweep": partial(_time_sweep, user),
            "upload": upload_network,
        }
        while time.monotonic() < deadline:
            user.pause(rng.uniform(*PAUSE_SECONDS))
            (action,) = rng.choices(list(ACTION_WEIGHTS), list(ACTION_WEIGHTS.values()))
            action = "slider" if action == "upload" and not has_upload else action
            latencies.append((action, actions[action]()))
            if user.page != page:
                user.open_page(page)
    expected_markers = {f"user{user_id}".encode()} if has_upload else set()
    if not expected_markers <= user.seen_user_markers:
        raise RuntimeError(f"User {user_id} never received their uploaded network.")
    return UserResult(latencies, user.error_count, len(user.seen_user_markers - expected_markers))


def _time_sweep(user: SimulatedUser) -> float:
    """Return the latency of the page's first response, then keep polling the sweep."""
    user.deadline = time.monotonic()
    seconds = user.open_page("sensitivity")
    user.deadline = time.monotonic() + PAUSE_SECONDS[1]
    user.send_widget_states()
    user.deadline = math.inf
    return seconds


TABLES = {
    "classroom": measure_classroom,
    "server-memory": measure_server_memory,
    "released-memory": measure_released_memory,
}
