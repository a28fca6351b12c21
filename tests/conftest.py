import io
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image
from threadpoolctl import threadpool_limits

BROWSER_TESTS_DIRECTORY = Path(__file__).parent / "browser"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded first.

    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def restored_main_module(monkeypatch):
    """Undo AppTest's replacement of ``__main__``, which a later spawned process would execute."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def data_directory():
    """The directory of real data sets. docs/benchmarks.md#data gives the source of each."""
    if not os.environ.get("PRLIB_DATA"):
        pytest.skip("PRLIB_DATA is not set; docs/benchmarks.md#data lists the sets and sources")
    return Path(os.environ["PRLIB_DATA"]).resolve()


@pytest.fixture(scope="session")
def orl(data_directory):
    """ORL's images and labels in natural order, read without prlib."""
    names = [f"att_faces/s{person}/{n}.pgm" for person in range(1, 41) for n in range(1, 11)]
    with zipfile.ZipFile(data_directory / "faces/orl.zip") as archive:
        images = np.stack([Image.open(io.BytesIO(archive.read(name))) for name in names])
    return images, np.repeat(np.arange(1, 41), 10)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(BROWSER_TESTS_DIRECTORY):
            item.add_marker(pytest.mark.browser)


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
