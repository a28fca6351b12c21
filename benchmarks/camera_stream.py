"""The live stream in Chromium, with tracking, identification and an effect.

These benchmarks belong to the suite `camera`. The server and the browser run in a network namespace
that has only a loopback interface.
"""

import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.measure import BenchmarkResult
from tests.browser.harness import wait_for_script_idle
from tests.browser.pages.camera import CameraPage
from tests.browser.webcam import create_network_namespace

PASS_THROUGH_APP_PATH = Path(__file__).with_name("camera_pass_through.py")
PROBE_SCRIPT = Path(__file__).with_name("camera_probe.js").read_text(encoding="utf-8")
TRANSPORTS = ("WebRTC", "fallback")
PAGE_TIMEOUT_MILLISECONDS = 120_000

WARM_UP_SECONDS = 5
MEASUREMENT_SECONDS = 8
TARGET_FRAME_RATE_RATIO = 0.95
TARGET_FALLBACK_RATIO = 0.9
TARGET_ADDED_LATENCY_SECONDS = 0.02
BARCODE_BIT_COUNT = 8
BARCODE_HEIGHT_PIXELS = 24

SESSION_STREAM_SECONDS = 5
SESSIONS_PER_MEASUREMENT = 10
DISCONNECT_WAIT_SECONDS = 45
"""Longer than the 30 s after which the server closes the connection to an unresponsive peer."""


class StreamMetrics(NamedTuple):
    """The displayed frames per second, and the median latency from camera to display."""

    frame_rate: float
    latency_seconds: float


def benchmark_transports(frames, gallery):
    """Yield each transport's frame rate and latency, against a pass-through app and each other.

    Args:
        frames: The fake camera's BGR frames, at most ``2**BARCODE_BIT_COUNT``.
        gallery: The people to identify.
    """
    with launch_fake_camera(frames) as (namespace, browser):
        reference = measure_pass_through(namespace, browser)
        metrics = {}
        for transport in TRANSPORTS:
            is_webrtc = transport == "WebRTC"
            with (
                namespace.run_server(webrtc=is_webrtc) as server,
                open_camera_page(browser, server, gallery) as camera,
            ):
                start_time = time.perf_counter()
                display = camera.start_camera(is_webrtc)
                if is_webrtc:  # The fallback's status follows a fixed delay.
                    start_up_seconds = time.perf_counter() - start_time
                    yield BenchmarkResult("camera: WebRTC start-up time", start_up_seconds)
                metrics[transport] = measure_stream(display)
                yield from compare_with_pass_through(transport, metrics[transport], reference)
                if is_webrtc:
                    camera.click_toggle("baseline")
                    frame_rate = measure_stream(display).frame_rate
                    yield BenchmarkResult("camera: WebRTC frame rate, baseline", frame_rate, "/s")
    yield BenchmarkResult(
        "camera: fallback frame rate against WebRTC",
        metrics["fallback"].frame_rate,
        "/s",
        peer_value=metrics["WebRTC"].frame_rate,
        peer_name="WebRTC",
        target_ratio=TARGET_FALLBACK_RATIO,
        higher_is_better=True,
    )


def measure_pass_through(namespace, browser):
    """Return the `StreamMetrics` of an app that sends the frames back unprocessed."""
    with namespace.run_server(PASS_THROUGH_APP_PATH) as server, browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PAGE_TIMEOUT_MILLISECONDS)
        page.goto(server.url)
        component = page.frame_locator("iframe")
        component.get_by_role("button", name="Start").click()
        return measure_stream(component.locator("video"))


def compare_with_pass_through(transport, metrics, reference):
    """Yield `metrics` against the pass-through app's `reference`. Only WebRTC has targets."""
    has_target = transport == "WebRTC"
    yield BenchmarkResult(
        f"camera: {transport} frame rate",
        metrics.frame_rate,
        "/s",
        peer_value=reference.frame_rate,
        peer_name="pass-through",
        target_ratio=TARGET_FRAME_RATE_RATIO if has_target else None,
        higher_is_better=True,
    )
    target_latency_seconds = reference.latency_seconds + TARGET_ADDED_LATENCY_SECONDS
    yield BenchmarkResult(
        f"camera: {transport} latency",
        metrics.latency_seconds,
        peer_value=reference.latency_seconds,
        peer_name="pass-through",
        target_ratio=reference.latency_seconds / target_latency_seconds if has_target else None,
    )


def benchmark_server_memory(frames, gallery, duration_minutes=10, session_count=40):
    """Yield the server's memory use during one long stream, and after many short ones.

    Args:
        frames: The fake camera's BGR frames, at most ``2**BARCODE_BIT_COUNT``.
        gallery: The people to identify.
        duration_minutes: Length of the long stream over each transport.
        session_count: Number of consecutive short WebRTC sessions.
    """
    with launch_fake_camera(frames) as (namespace, browser):
        for transport in TRANSPORTS:
            is_webrtc = transport == "WebRTC"
            with namespace.run_server(webrtc=is_webrtc) as server:
                with open_camera_page(browser, server, gallery) as camera:
                    yield from benchmark_long_stream(camera, server, transport, duration_minutes)
                if is_webrtc:
                    yield from benchmark_closed_sessions(browser, server, gallery, session_count)


def benchmark_long_stream(camera, server, transport, duration_minutes):
    """Yield the memory use after the first, middle and last minute, and the final frame rate."""
    display = camera.start_camera(webrtc=transport == "WebRTC")
    for minute in range(1, duration_minutes + 1):
        camera.page.wait_for_timeout(60_000)
        if minute in (1, duration_minutes // 2, duration_minutes):
            yield measure_server_memory(server, f"{transport}, minute {minute}")
    frame_rate = measure_stream(display).frame_rate
    yield BenchmarkResult(f"camera: {transport} final frame rate", frame_rate, "/s")


def benchmark_closed_sessions(browser, server, gallery, session_count):
    """Yield the memory use and thread count as consecutive sessions stream and close."""
    for closed_count in range(1, session_count + 1):
        with open_camera_page(browser, server, gallery) as camera:
            camera.start_camera()
            camera.page.wait_for_timeout(1000 * SESSION_STREAM_SECONDS)
        if closed_count % SESSIONS_PER_MEASUREMENT == 0:
            time.sleep(DISCONNECT_WAIT_SECONDS)
            label = f"after {closed_count} closed sessions"
            yield measure_server_memory(server, label)
            thread_count = psutil.Process(server.pid).num_threads()
            yield BenchmarkResult(f"camera: server threads, {label}", thread_count, unit="")


def measure_server_memory(server, label):
    """Return the resident set size of `server`, as a result whose name ends with `label`."""
    megabytes = psutil.Process(server.pid).memory_info().rss / 1e6
    return BenchmarkResult(f"camera: server memory, {label}", megabytes, "MB")


def measure_stream(display):
    """Return the `StreamMetrics` of the video or canvas element that `display` locates."""
    options = {
        "bitCount": BARCODE_BIT_COUNT,
        "warmUpSeconds": WARM_UP_SECONDS,
        "measurementSeconds": MEASUREMENT_SECONDS,
    }
    latencies_milliseconds = display.evaluate(PROBE_SCRIPT, options)
    return StreamMetrics(
        frame_rate=len(latencies_milliseconds) / MEASUREMENT_SECONDS,
        latency_seconds=np.nanmedian(latencies_milliseconds) / 1000,
    )


@contextmanager
def launch_fake_camera(frames):
    """Yield a network namespace, and a browser in it whose camera plays `frames` with barcodes."""
    with create_network_namespace() as namespace, sync_playwright() as playwright:
        encoded_frames = (draw_barcode(frame, index) for index, frame in enumerate(frames))
        yield namespace, namespace.launch_chromium(playwright, namespace.write_clip(encoded_frames))


def draw_barcode(frame, frame_index):
    """Return a copy of `frame` with `frame_index` along its bottom edge, lowest bit first."""
    bits = (frame_index >> np.arange(BARCODE_BIT_COUNT)) & 1
    bit_width = frame.shape[1] // BARCODE_BIT_COUNT
    output = frame.copy()
    output[-BARCODE_HEIGHT_PIXELS:] = 255 * bits.repeat(bit_width)[:, np.newaxis]
    return output


@contextmanager
def open_camera_page(browser, server, gallery):
    """Yield a `CameraPage` in a new session, with `gallery` loaded and the Glasses effect on."""
    with browser.new_context(locale="en-GB") as context:
        page = context.new_page()
        page.set_default_timeout(PAGE_TIMEOUT_MILLISECONDS)
        page.goto(f"{server.url}/Camera")
        wait_for_script_idle(page)
        camera = CameraPage(page)
        camera.upload_file("gallery.json", gallery.to_bytes(), uploader="gallery_file")
        camera.locate_person(gallery.people[0].name).wait_for()
        camera.select_effect("Glasses")
        wait_for_script_idle(page)
        yield camera
