"""Latency of the face recognition page in Chromium. Part of `benchmarks.evaluation`."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from benchmarks.measure import BenchmarkResult
from prlib.datasets import load_faces
from prlib.evaluation import FaceExperiment
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from tests.browser.harness import download_report, launch_browser, locate_control, run_server
from tests.browser.pages.face_dataset import upload_faces
from tests.browser.pages.faces_page import FacesPage

PAGE_TIMEOUT_MS = 300_000
PANEL_SWITCH_REPEATS = 4
MAX_PAGE_TO_LIBRARY_RATIO = 1.3
# The seeds differ by more than the number of repeats, so that no fit is cached.
COMPARISON_SEEDS = range(100, 600, 100)

# These predicates are polled on every frame. Playwright's own waits back off to 0.5 s.
HAS_TEXT_SCRIPT = "text => document.querySelector('.stMain').innerText.includes(text)"
IS_COMPARISON_COMPLETE_SCRIPT = (
    "() => !!document.querySelector('.stExpander') && !document.querySelector('.stProgress')"
)
# For each view and settings panel, a text that appears once it is rendered.
EXPECTED_TEXT_BY_VIEW = {
    "Error analysis": "The most frequent misclassifications",
    "Classic figures": "Three treatments",
    "Curves": "Data tables",
    "Comparison": "Time per split",
}
EXPECTED_TEXT_BY_PANEL = {"Images": "Resolution", "Split": "Protocol"}


def benchmark_page(orl_path, large_faces):
    """Yield the page's latencies on ORL, on an idle server and while it evaluates `large_faces`."""
    with run_server() as server, sync_playwright() as playwright:
        browser = launch_browser(playwright)
        FacesPage(open_page(browser, server)).wait_for_jobs()

        start_time = time.perf_counter()
        page = open_page(browser, server)
        page.wait_for_function(IS_COMPARISON_COMPLETE_SCRIPT)
        seconds = time.perf_counter() - start_time
        yield BenchmarkResult("Page: cached comparison in a second session", seconds)

        upload_faces(page, orl_path)
        FacesPage(page).wait_for_jobs()
        yield from benchmark_seed_change(page, load_faces(orl_path))
        yield BenchmarkResult("Page: switch the settings panel", measure_panel_switch(page))
        yield from benchmark_views(page)
        yield from benchmark_concurrent_session(page, browser, server, large_faces)


def benchmark_seed_change(page, faces):
    """Time uncached comparisons of `faces`, alternately on the page and in the library."""
    timings = [
        (*measure_seed_change(page, seed), measure_library_comparison(faces, seed))
        for seed in COMPARISON_SEEDS
    ]
    progress_seconds, page_seconds, library_seconds = np.median(timings, axis=0)
    yield BenchmarkResult("Page: progress bar after a seed change", progress_seconds)
    yield BenchmarkResult(
        "Page: default comparison on ORL",
        page_seconds,
        peer_value=library_seconds,
        peer_name="library",
        target_ratio=1 / MAX_PAGE_TO_LIBRARY_RATIO,
    )


def measure_seed_change(page, seed):
    """Return the seconds from entering `seed` to the progress bar, and to the final table."""
    seed_input = page.get_by_role("spinbutton", name="Seed")
    seed_input.fill(str(seed))
    start_time = time.perf_counter()
    seed_input.press("Enter")
    page.wait_for_function(HAS_TEXT_SCRIPT, arg="fits completed")
    progress_seconds = time.perf_counter() - start_time
    page.wait_for_function(IS_COMPARISON_COMPLETE_SCRIPT)
    total_seconds = time.perf_counter() - start_time
    FacesPage(page).wait_for_jobs()
    return progress_seconds, total_seconds


def measure_library_comparison(faces, seed):
    """Return the seconds that the library takes for the page's default comparison."""
    experiment = replace(FaceExperiment.default(faces), seed=seed)
    start_time = time.perf_counter()
    create_plan(COMPARISON, experiment, faces).run()
    return time.perf_counter() - start_time


def benchmark_views(page):
    """Time opening each view, and then downloading the report."""
    for caption, expected_text in EXPECTED_TEXT_BY_VIEW.items():
        seconds = measure_click_latency(page, "view", caption, expected_text)
        yield BenchmarkResult(f"Page: open {caption} on ORL", seconds)
        FacesPage(page).wait_for_jobs()
    start_time = time.perf_counter()
    download_report(page)
    seconds = time.perf_counter() - start_time
    yield BenchmarkResult("Page: download the report", seconds)


def benchmark_concurrent_session(page, browser, server, large_faces):
    """Start a comparison of `large_faces` in another session, and measure its effect on `page`."""
    idle_seconds = measure_panel_switch(page)
    other_page = open_page(browser, server)
    FacesPage(other_page).wait_for_jobs()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "large.npz"
        np.savez(path, images=large_faces.images, labels=large_faces.labels)
        upload_faces(other_page, path)

    start_time = time.perf_counter()
    other_page.wait_for_function(HAS_TEXT_SCRIPT, arg=EXPECTED_TEXT_BY_VIEW["Comparison"])
    yield BenchmarkResult(
        "Page: first result on 10 × ORL",
        time.perf_counter() - start_time,
        peak_megabytes=psutil.Process(server.pid).memory_info().rss / 1e6,
    )
    yield BenchmarkResult(
        "Page: switch the settings panel during a comparison of 10 × ORL",
        measure_panel_switch(page),
        peer_value=idle_seconds,
        peer_name="idle",
    )


def open_page(browser, server):
    """Open the face recognition page in a new session, without waiting for its script."""
    page = browser.new_context(locale="en-GB").new_page()
    page.set_default_timeout(PAGE_TIMEOUT_MS)
    page.goto(f"{server.url}/Faces")
    return page


def measure_panel_switch(page):
    """Return the median seconds to open another settings panel, which reruns no fit."""
    return statistics.median(
        measure_click_latency(page, "panel", caption, expected_text)
        for _ in range(PANEL_SWITCH_REPEATS)
        for caption, expected_text in EXPECTED_TEXT_BY_PANEL.items()
    )


def measure_click_latency(page, control_name, caption, expected_text):
    """Click a segment of ``faces.<control_name>``, and return the seconds until a text appears."""
    segment = locate_control(page, f"faces.{control_name}").get_by_text(caption, exact=True)
    start_time = time.perf_counter()
    segment.click()
    page.wait_for_function(HAS_TEXT_SCRIPT, arg=expected_text)
    return time.perf_counter() - start_time
