import subprocess
import sys

import pytest

from prlib.vision.detection.engine.warm_up import is_engine_ready, start_engine_warm_up
from tests.support.paths import PROJECT_ROOT

WARM_UP_SCRIPT = """
import sys
import prlib.vision.explanation
from prlib.vision.detection.engine.warm_up import is_engine_ready, start_engine_warm_up

assert "numba" not in sys.modules and not is_engine_ready()
start_engine_warm_up().result()
from prlib.vision.detection.engine.kernel import scan_images

assert scan_images.stats.cache_hits and not scan_images.stats.cache_misses
"""


def test_repeated_calls_return_one_future():
    future = start_engine_warm_up()
    assert start_engine_warm_up() is future
    future.result()
    assert start_engine_warm_up() is future
    assert is_engine_ready()


@pytest.mark.slow
def test_new_process_imports_numba_lazily_and_loads_cached_kernel():
    start_engine_warm_up().result()
    subprocess.run([sys.executable, "-c", WARM_UP_SCRIPT], cwd=PROJECT_ROOT, check=True)
