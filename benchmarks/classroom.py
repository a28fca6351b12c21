"""Load test of one new server: 15 linear, 15 face recognition and 4 camera sessions.

The browser runs on the same machine, so every timing includes its load. The test fails if a page
shows a traceback, or another session's points, results or names.
"""

import statistics
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import override

import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

from benchmarks.measure import BenchmarkResult, print_results
from prlib.datasets.practice import practice_faces
from prlib.evaluation import compare
from prlib.recognition import Eigenfaces
from prlib.vision.sample import sample_photo
from tests.browser.harness import wait_for_script_idle
from tests.browser.pages.camera import CameraPage
from tests.browser.pages.face_dataset import upload_faces
from tests.browser.pages.faces_page import FacesPage
from tests.browser.pages.linear import LinearPage
from tests.browser.webcam import create_network_namespace, generate_oscillating_frames

DURATION_MINUTES = 5
TIMEOUT_MS = 300_000


class SimulatedUser(ABC):
    """A browser session that repeats one action at a fixed interval.

    Attributes:
        url_path: URL path of the user's page.
        interval_seconds: Delay between the end of one action and the start of the next.
        index: Index of the user, which also seeds its random generator.
        measurements: The values that its actions have measured.
        next_action_time: `time.monotonic` value at which the next action is due.
    """

    url_path: str
    interval_seconds: float

    def __init__(self, browser, server, index):
        self.index = index
        self.measurements = []
        self.next_action_time = 0.0
        self.rng = np.random.default_rng(index)
        self.page = browser.new_page(locale="en-GB", reduced_motion="reduce")
        self.page.set_default_timeout(TIMEOUT_MS)
        self.page.goto(f"{server.url}/{self.url_path}", wait_until="commit")

    @abstractmethod
    def set_up(self, temporary_directory):
        """Prepare the loaded page before the measurement starts."""

    @abstractmethod
    def perform_action(self):
        """Perform one action, and append its measurement."""


class LinearUser(SimulatedUser):
    """Adds points, and measures the seconds from a click to the updated boundary."""

    url_path = "Linear"
    interval_seconds = 10

    @override
    def set_up(self, temporary_directory):
        self.linear_page = LinearPage(self.page)
        self.point_count = self.linear_page.get_point_count()

    @override
    def perform_action(self):
        start_time = time.perf_counter()
        self.linear_page.click_canvas(*self.rng.uniform(0.1, 0.9, 2))
        point_count = self.linear_page.get_point_count()
        self.measurements.append(time.perf_counter() - start_time)
        # A click on an existing point adds none.
        assert point_count - self.point_count in (0, 1), "the page has another session's points"
        self.point_count = point_count


class FacesUser(SimulatedUser):
    """Changes the seed, and records whether each comparison finishes within the interval."""

    url_path = "Faces"
    interval_seconds = 60

    @property
    def has_custom_faces(self):
        """Whether the user uploads a face set, as every third one does."""
        return self.index % 3 == 0

    def create_face_set(self):
        """Return the face set of this user's page."""
        return practice_faces(self.index + 1 if self.has_custom_faces else 0)

    @override
    def set_up(self, temporary_directory):
        self.faces_page = FacesPage(self.page)
        self.faces = self.create_face_set()
        self.seed = 0
        self.accuracy_by_seed = {}
        if self.has_custom_faces:
            path = temporary_directory / f"{self.index}.npz"
            np.savez(path, images=self.faces.images, labels=self.faces.labels)
            upload_faces(self.page, path)

    @override
    def perform_action(self):
        is_finished = self.faces_page.progress_bars.count() == 0
        self.measurements.append(is_finished)
        if is_finished:
            self.accuracy_by_seed[self.seed] = float(self.faces_page.get_accuracies()["Eigenfaces"])
            self.seed = int(self.rng.integers(100_000))
            self.faces_page.set_number("Seed", self.seed)

    def verify_accuracies(self):
        """Assert that every accuracy shown equals the library's result on this user's faces."""
        for seed, shown_percent in self.accuracy_by_seed.items():
            results = compare(self.faces, {"": Eigenfaces()}, [5], repeats=10, seed=seed)
            expected_percent = 100 * results.table.accuracy.mean()
            assert abs(shown_percent - expected_percent) < 0.01, "another session's result"


class LargeDatasetUser(FacesUser):
    """Loads the server with a set of 400 people. Its measurements are not reported."""

    @override
    def create_face_set(self):
        return practice_faces(99, people=400)


class CameraUser(SimulatedUser):
    """Streams video with one enrolled person, and measures the frame rate."""

    url_path = "Camera"
    interval_seconds = 20

    @override
    def set_up(self, temporary_directory):
        self.camera_page = CameraPage(self.page)
        self.video = self.camera_page.start_camera()
        self.person_name = f"Student {self.index}"
        self.camera_page.enrol_person(self.person_name)
        self.previous_frame_count = 0
        self.previous_time = None

    @override
    def perform_action(self):
        frame_count = self.video.evaluate(
            "(video) => video.getVideoPlaybackQuality().totalVideoFrames"
        )
        current_time = time.perf_counter()
        if self.previous_time is not None:
            elapsed_seconds = current_time - self.previous_time
            self.measurements.append((frame_count - self.previous_frame_count) / elapsed_seconds)
        self.previous_frame_count = frame_count
        self.previous_time = current_time

        person_count = self.camera_page.locate_person("").count()
        expected_count = self.camera_page.locate_person(self.person_name).count()
        assert person_count == expected_count, "the gallery has another session's people"


USER_CLASSES = [LargeDatasetUser] + [FacesUser] * 14 + [LinearUser] * 15 + [CameraUser] * 4


def run_load_test(users, server_process):
    """Run the users' actions in time order, and return the server's MB after each minute."""
    start_time = time.monotonic()
    for user in users:
        user.next_action_time = start_time + user.rng.uniform(0, user.interval_seconds)

    megabytes_by_minute = []
    while len(megabytes_by_minute) < DURATION_MINUTES:
        user = min(users, key=lambda user: user.next_action_time)
        time.sleep(max(0, user.next_action_time - time.monotonic()))
        user.perform_action()
        user.next_action_time = time.monotonic() + user.interval_seconds
        if time.monotonic() - start_time > 60 * (len(megabytes_by_minute) + 1):
            megabytes_by_minute.append(server_process.memory_info().rss / 1e6)
    return megabytes_by_minute


def collect_measurements(users, user_class):
    """Return the measurements of the users of exactly `user_class`, without its subclasses."""
    return [value for user in users if type(user) is user_class for value in user.measurements]


def run_benchmarks():
    """Run the load test, and yield its latency, throughput and resource use."""
    expect.set_options(timeout=TIMEOUT_MS)
    with (
        create_network_namespace() as namespace,
        namespace.run_server() as server,
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as temporary_directory,
    ):
        clip_path = namespace.write_clip(generate_oscillating_frames(sample_photo()))
        browser = namespace.launch_chromium(playwright, clip_path)
        users = [
            user_class(browser, server, index) for index, user_class in enumerate(USER_CLASSES)
        ]
        # The large data set is uploaded last, so that it does not slow the other users' set-up.
        for user in sorted(users, key=lambda user: isinstance(user, LargeDatasetUser)):
            wait_for_script_idle(user.page)
            user.set_up(Path(temporary_directory))

        server_process = psutil.Process(server.pid)
        server_process.cpu_percent()  # Starts the interval that the next call measures.
        megabytes_by_minute = run_load_test(users, server_process)
        mean_core_count = server_process.cpu_percent() / 100
        for user in users:
            expect(user.page.get_by_test_id("stException")).to_have_count(0, timeout=1)

    for user in users:
        if type(user) is FacesUser:
            user.verify_accuracies()

    latencies = collect_measurements(users, LinearUser)
    finished_percent = 100 * np.mean(collect_measurements(users, FacesUser))
    frame_rate = statistics.median(collect_measurements(users, CameraUser))
    yield BenchmarkResult("classroom: click to boundary, median", statistics.median(latencies))
    yield BenchmarkResult("classroom: click to boundary, maximum", max(latencies))
    yield BenchmarkResult("classroom: comparisons finished within a minute", finished_percent, "%")
    yield BenchmarkResult("classroom: stream frame rate, median", frame_rate, "/s")
    yield BenchmarkResult("classroom: server CPU use", mean_core_count, "cores")
    for minute, megabytes in enumerate(megabytes_by_minute, start=1):
        yield BenchmarkResult(f"classroom: server memory, minute {minute}", megabytes, "MB")


if __name__ == "__main__":
    print_results(run_benchmarks())
