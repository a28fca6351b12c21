"""The shared thread pools."""

import subprocess
import sys
import threading
from functools import partial

import pytest

from prlib.evaluation.evaluation_plan import get_cpu_count
from prlib.evaluation.scheduler import JobScheduler
from tests.support.evaluation import ManualExecutor
from tests.support.paths import PROJECT_ROOT

TIMEOUT_SECONDS = 120


@pytest.fixture
def short_task_pool():
    return ManualExecutor()


@pytest.fixture
def scheduler(short_task_pool):
    return JobScheduler(short_task_pool, ManualExecutor())


def test_blocked_long_tasks_do_not_block_short_tasks():
    scheduler = JobScheduler()
    release_event = threading.Event()
    completion_event = threading.Event()
    try:
        for _ in range(get_cpu_count()):
            scheduler.submit(release_event.wait, priority=0, is_long=True)
        scheduler.submit(completion_event.set, priority=1, is_long=False)
        assert completion_event.wait(TIMEOUT_SECONDS)
    finally:
        release_event.set()


def test_lowest_priority_value_runs_first(scheduler, short_task_pool):
    execution_order = []
    for priority in (5, 0, 9, 2):
        function = partial(execution_order.append, priority)
        scheduler.submit(function, priority=priority, is_long=False)
    short_task_pool.run_until_idle()
    assert execution_order == [0, 2, 5, 9]


def test_scheduler_is_saturated_at_four_queued_tasks_per_core(scheduler, short_task_pool):
    for _ in range(4 * get_cpu_count()):
        assert not scheduler.is_saturated
        scheduler.submit(lambda: None, priority=0, is_long=False)
    assert scheduler.is_saturated
    short_task_pool.run_next()
    assert not scheduler.is_saturated


@pytest.mark.slow
def test_import_creates_no_executor():
    script = (
        "import gc, concurrent.futures, prlib.evaluation.job_queue\n"
        "executor_type = concurrent.futures.Executor\n"
        "assert not any(issubclass(type(item), executor_type) for item in gc.get_objects())"
    )
    subprocess.run([sys.executable, "-c", script], cwd=PROJECT_ROOT, check=True)
