"""The clock that excludes compilation from a method's time."""

import pytest
from numba.core.compiler_lock import global_compiler_lock

from prlib import jit


def add_one(value):
    return value + 1


def test_run_clock_stops_only_while_the_compiler_lock_is_held(monkeypatch):
    assert jit.compile_cached(add_one)(1) == 2
    wall_seconds = [1.0]
    monkeypatch.setattr(jit, "perf_counter", lambda: wall_seconds[0])
    start_seconds = jit.read_run_seconds()

    wall_seconds[0] += 2
    with global_compiler_lock:
        wall_seconds[0] += 100
        with global_compiler_lock:
            wall_seconds[0] += 100
    wall_seconds[0] += 3

    assert jit.read_run_seconds() - start_seconds == pytest.approx(5)
