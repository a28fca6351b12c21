"""Server start-up time and each page's first paint, compared with an empty Streamlit page."""

import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.measure import BenchmarkResult, print_results
from tests.browser.harness import launch_browser, run_server, wait_for_script_idle

REPEAT_COUNT = 3
IDLE_CPU_PERCENT = 10
# prlib may take up to 1.5 times as long as the empty page.
PEER_OPTIONS = {"peer_name": "empty page", "target_ratio": 1 / 1.5}
PRLIB_COMMAND = (sys.executable, "-m", "prlib")


class PageSpec(NamedTuple):
    """A page to measure.

    Attributes:
        name: Name in the results.
        url_path: URL path without the leading slash.
        paint_selector: An element whose presence marks the first paint.
        required_modules: Modules that the page cannot paint without. The empty page imports them.
    """

    name: str
    url_path: str
    paint_selector: str
    required_modules: tuple[str, ...] = ()


class StartupMeasurement(NamedTuple):
    """Timings of one server: until it listens, and until its first and second tabs paint.

    The second tab is then reloaded, with its workspace and the browser's cache.
    """

    listen_seconds: float
    cold_paint_seconds: float
    warm_paint_seconds: float
    reload_paint_seconds: float
    server_megabytes: float


PAGES = (
    PageSpec("Home", "", ".st-key-card-faces img"),
    PageSpec("Linear", "Linear", "canvas", ("numpy",)),
    PageSpec("Camera", "Camera", ".stImage img", ("cv2",)),
    PageSpec(
        "Faces", "Faces", '[class*="st-key-faces-view--"]', ("altair", "pandas", "sklearn.base")
    ),
)


def measure_paint(page, navigate, paint_selector):
    """Return the seconds from the call of `navigate` until `paint_selector` matches."""
    start_time = time.perf_counter()
    navigate(wait_until="commit")
    page.locator(paint_selector).first.evaluate("() => {}")
    paint_seconds = time.perf_counter() - start_time
    wait_for_script_idle(page)
    return paint_seconds


def measure_startup(browser, command, url_path, paint_selector):
    """Start a server with `command`, open one page twice, and return a `StartupMeasurement`."""
    start_time = time.perf_counter()
    with run_server(command) as server:
        listen_seconds = time.perf_counter() - start_time
        url = f"{server.url}/{url_path}"
        with browser.new_page(locale="en-GB") as page:
            cold_paint_seconds = measure_paint(page, partial(page.goto, url), paint_selector)

        # Wait for the background work that the first session started.
        process = psutil.Process(server.pid)
        while process.cpu_percent(interval=0.5) > IDLE_CPU_PERCENT:
            pass
        with browser.new_page(locale="en-GB") as page:
            warm_paint_seconds = measure_paint(page, partial(page.goto, url), paint_selector)
            reload_paint_seconds = measure_paint(page, page.reload, paint_selector)
        server_megabytes = process.memory_info().rss / 1e6
    return StartupMeasurement(
        listen_seconds,
        cold_paint_seconds,
        warm_paint_seconds,
        reload_paint_seconds,
        server_megabytes,
    )


def compute_medians(measurements):
    """Return the median of each field of `measurements`."""
    return StartupMeasurement(*map(statistics.median, zip(*measurements, strict=True)))


def benchmark_page(browser, page_spec, empty_script_path):
    """Yield the results of one page. Runs of prlib and of the empty page alternate."""
    imports = ", ".join(["streamlit", *page_spec.required_modules])
    empty_script_path.write_text(f"import {imports}\nstreamlit.title('Empty')\n", encoding="utf-8")
    peer_command = (sys.executable, "-m", "streamlit", "run", str(empty_script_path))

    measurements = []
    peer_measurements = []
    for _ in range(REPEAT_COUNT):
        measurements.append(
            measure_startup(browser, PRLIB_COMMAND, page_spec.url_path, page_spec.paint_selector)
        )
        peer_measurements.append(measure_startup(browser, peer_command, "", "h1"))
    median = compute_medians(measurements)
    peer_median = compute_medians(peer_measurements)

    if not page_spec.url_path:
        yield BenchmarkResult(
            "prlib: until the server listens",
            median.listen_seconds,
            peer_value=peer_median.listen_seconds,
            **PEER_OPTIONS,
        )
    yield BenchmarkResult(
        f"{page_spec.name}: first paint, new server",
        median.cold_paint_seconds,
        peer_value=peer_median.cold_paint_seconds,
        **PEER_OPTIONS,
    )
    yield BenchmarkResult(
        f"{page_spec.name}: first paint, second session",
        median.warm_paint_seconds,
        peer_value=peer_median.warm_paint_seconds,
        peak_megabytes=median.server_megabytes,
        **PEER_OPTIONS,
    )
    yield BenchmarkResult(
        f"{page_spec.name}: first paint after a reload",
        median.reload_paint_seconds,
        peer_value=peer_median.reload_paint_seconds,
        **PEER_OPTIONS,
    )


def run_benchmarks():
    """Yield the start-up results of every page."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as directory:
        browser = launch_browser(playwright)
        for page_spec in PAGES:
            yield from benchmark_page(browser, page_spec, Path(directory, "empty.py"))


if __name__ == "__main__":
    print_results(run_benchmarks())
