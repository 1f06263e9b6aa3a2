import os

import numba
import pytest

from dashboard.jobs import warmup


@pytest.mark.parametrize("is_cache_empty", [True, False])
def test_worker_compiles_before_the_server_only_if_the_cache_is_empty(
    is_cache_empty, monkeypatch, tmp_path
):
    log_path, listener = tmp_path / "pids.txt", warmup._CompileListener()

    def load_layout_kernels():
        yield numba.njit(lambda: None)() if is_cache_empty else None

    def log_process_id():
        with log_path.open("a") as log:
            print(os.getpid(), file=log)
        yield None

    monkeypatch.setattr(warmup, "load_layout_kernels", load_layout_kernels)
    monkeypatch.setattr(warmup, "load_kernels", log_process_id)
    monkeypatch.setattr(warmup.exclusive_pool, "start_spare_worker", lambda: None)
    list(warmup._warm_up(listener))
    expected = [listener.worker.process.pid, os.getpid()] if is_cache_empty else [os.getpid()]
    assert list(map(int, log_path.read_text().split())) == expected
    if is_cache_empty:
        assert listener.worker.process.wait(timeout=10) is not None
