"""Latency and frame rate of the linear page in Chromium.

The baseline for a click is a minimal fragment, which shows the cost of Streamlit's round trip.
Clicks on the two pages alternate, so that both are measured under the same load.
"""

import statistics
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright

from benchmarks.linear import make_overlapping_classes
from benchmarks.measure import BenchmarkResult, print_results
from tests.browser.harness import (
    STREAMLIT_COMMAND,
    launch_browser,
    run_server,
    wait_for_script_idle,
)
from tests.browser.pages.linear import LinearPage
from tests.browser.pages.uploader import Uploader

CLICK_COUNT = 15
UPLOAD_POINT_COUNTS = (200, 2_000)
MAX_LATENCY_RATIO = 1.5
"""The target for a click on the canvas, relative to the baseline."""
FRAME_RATE_SAMPLE_MS = 2_000
TIMEOUT_MS = 120_000
BASELINE_NAME = "empty fragment"
BASELINE_APP_SOURCE = """
import streamlit as st

@st.fragment
def render_counter():
    st.session_state.count = st.session_state.get("count", 0) + st.button("Add")
    st.text(st.session_state.count)

st.title("Baseline")
render_counter()
"""
# Sets window.clickLatency to the seconds from the next pointerdown until a change is painted.
LATENCY_PROBE_SCRIPT = """(element, observerOptions) => {
  const getContent = () => element.dataset.pointCount ?? element.textContent;
  window.clickLatency = new Promise((resolve) => {
    const startTimer = ({ timeStamp }) => {
      const initialContent = getContent();
      const stopTimer = () => setTimeout(() => resolve((performance.now() - timeStamp) / 1000));
      const observer = new MutationObserver(() => {
        if (getContent() === initialContent) return;
        observer.disconnect();
        // The canvas changes its attribute during a frame, and React changes text before one.
        if (element.dataset.pointCount) stopTimer();
        else requestAnimationFrame(stopTimer);
      });
      observer.observe(element, observerOptions);
    };
    addEventListener("pointerdown", startTimer, { once: true, capture: true });
  });
}"""
FRAME_RATE_SCRIPT = """async (durationMs) => {
  const startTime = performance.now();
  let frameCount = 0;
  while (performance.now() - startTime < durationMs) {
    await new Promise(requestAnimationFrame);
    frameCount += 1;
  }
  return frameCount / (durationMs / 1000);
}"""
SLIDER_FRAME_RATE_SCRIPT = """async (slider, durationMs) => {
  const startTime = performance.now();
  let frameCount = 0;
  while (performance.now() - startTime < durationMs) {
    slider.value = frameCount % slider.max;
    slider.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    frameCount += 1;
  }
  return frameCount / (durationMs / 1000);
}"""


@contextmanager
def open_page(browser, url):
    """Open `url` with playback animation disabled, and wait for the first script run."""
    with browser.new_page(locale="en-GB", reduced_motion="reduce") as page:
        page.set_default_timeout(TIMEOUT_MS)
        page.goto(url)
        wait_for_script_idle(page)
        yield page


def measure_click_latency(element, observer_options, click):
    """Measure the time from a click until `element` shows the response.

    Args:
        element: The locator of the element that changes.
        observer_options: The `MutationObserver` options that detect the change.
        click: Performs the click.

    Returns:
        The latency in seconds.
    """
    element.evaluate(LATENCY_PROBE_SCRIPT, observer_options)
    click()
    return element.page.evaluate("clickLatency")


def measure_canvas_latency(linear_page, click_index):
    """Return the seconds from adding a point until the new boundary is painted."""
    click = partial(linear_page.click_canvas, 0.05 + 0.03 * click_index, 0.04)
    observer_options = {"attributeFilter": ["data-point-count"]}
    seconds = measure_click_latency(linear_page.component, observer_options, click)
    linear_page.wait_for_results()
    return seconds


def measure_baseline_latency(page):
    """Return the seconds from a click until a minimal fragment's response is painted."""
    click = page.get_by_role("button", name="Add").click
    observer_options = {"subtree": True, "characterData": True, "childList": True}
    seconds = measure_click_latency(page.get_by_test_id("stText"), observer_options, click)
    wait_for_script_idle(page)
    return seconds


def benchmark_clicks(description, linear_page, baseline_page, target_ratio=None):
    """Return the result that compares the median latencies of the canvas and the baseline."""
    linear_page.get_canvas().scroll_into_view_if_needed()
    latencies = [
        (measure_canvas_latency(linear_page, click_index), measure_baseline_latency(baseline_page))
        for click_index in range(CLICK_COUNT)
    ]
    canvas_seconds, baseline_seconds = map(statistics.median, zip(*latencies, strict=True))
    return BenchmarkResult(
        f"click to boundary, {description}",
        canvas_seconds,
        peer_value=baseline_seconds,
        peer_name=BASELINE_NAME,
        target_ratio=target_ratio,
    )


@contextmanager
def open_baseline_page(browser, work_directory):
    """Serve and open the app with the minimal fragment."""
    script_path = work_directory / "baseline_app.py"
    script_path.write_text(BASELINE_APP_SOURCE)
    command = (*STREAMLIT_COMMAND[:-1], str(script_path))
    with run_server(command) as server, open_page(browser, server.url) as page:
        yield page


def measure_time_to_element(action, element):
    """Return the seconds from calling `action` until the locator `element` matches."""
    start_time = time.perf_counter()
    action()
    element.first.evaluate("() => {}")
    return time.perf_counter() - start_time


def benchmark_uploaded_points(page, point_count, work_directory, baseline_page):
    """Yield the results of uploading, playing back, editing and analysing `point_count` points."""
    description = f"{point_count:,} inseparable points"
    csv_path = work_directory / "points.csv"
    X, y = make_overlapping_classes(point_count, 2)
    np.savetxt(csv_path, np.column_stack([X, y]), fmt="%.3f", delimiter=",")
    linear_page = LinearPage(page)

    linear_page.open_import_popover()
    uploader = Uploader(page, "points.upload")
    uploader.element.wait_for()
    loaded_canvas = page.locator(f'.linear-canvas[data-point-count="{point_count}"]')
    seconds = measure_time_to_element(lambda: uploader.select_files(csv_path), loaded_canvas)
    yield BenchmarkResult(f"upload, {description}", seconds)
    page.keyboard.press("Escape")
    wait_for_script_idle(page)

    linear_page.click_toolbar_button("play")
    frame_rate = page.evaluate(FRAME_RATE_SCRIPT, FRAME_RATE_SAMPLE_MS)
    yield BenchmarkResult(f"playback, {description}", frame_rate, "frames/s", higher_is_better=True)
    linear_page.click_toolbar_button("skip-to-end")

    yield benchmark_clicks(description, linear_page, baseline_page)

    last_chart = page.get_by_test_id("stVegaLiteChart").nth(1).locator("svg.marks, canvas")
    for view_label in ("Learning curves", "Step sizes"):
        toggle_view = partial(linear_page.toggle_view, view_label)
        seconds = measure_time_to_element(toggle_view, last_chart)
        yield BenchmarkResult(f"{view_label}, {description}", seconds)
        toggle_view()
        expect(last_chart).to_have_count(0)

    weight_space = page.locator(".weight-space[data-frame]")
    toggle_view = partial(linear_page.toggle_view, "Weight space")
    yield BenchmarkResult(
        f"Weight space, {description}", measure_time_to_element(toggle_view, weight_space)
    )
    toggle_view()

    linear_page.toggle_rule("Fisher")
    linear_page.wait_for_results()
    frame_rate = page.locator(".fisher-panel input").evaluate(
        SLIDER_FRAME_RATE_SCRIPT, FRAME_RATE_SAMPLE_MS
    )
    yield BenchmarkResult(
        f"turn Fisher's line, {description}", frame_rate, "frames/s", higher_is_better=True
    )

    pocket_panel = page.locator('[data-rule="pocket"]')
    with linear_page.open_popover("rules"):
        pocket_pill = page.get_by_role("button", name="Pocket", exact=True)
        seconds = measure_time_to_element(pocket_pill.click, pocket_panel)
    yield BenchmarkResult(f"add a rule, {description}", seconds)


def run_benchmarks():
    """Yield the results for two presets and for each size of upload."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as directory_name:
        browser = launch_browser(playwright)
        work_directory = Path(directory_name)
        with open_baseline_page(browser, work_directory) as baseline_page, run_server() as server:
            for preset_name in ("separable", "overlapping"):
                with open_page(browser, f"{server.url}/Linear?preset={preset_name}") as page:
                    linear_page = LinearPage(page)
                    linear_page.wait_for_fit_times()
                    yield benchmark_clicks(
                        preset_name, linear_page, baseline_page, 1 / MAX_LATENCY_RATIO
                    )
            for point_count in UPLOAD_POINT_COUNTS:
                with open_page(browser, f"{server.url}/Linear") as page:
                    yield from benchmark_uploaded_points(
                        page, point_count, work_directory, baseline_page
                    )


if __name__ == "__main__":
    print_results(run_benchmarks())
