"""Detection, tracking and "How it works", against the Viola-Jones baseline, on one thread.

``python -m benchmarks.detection sizes`` also evaluates mirrored, darkened and resized images.
"""

import sys
import time
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.measure import (
    BenchmarkResult,
    get_data_directory,
    measure_peak_megabytes,
    measure_seconds,
    print_results,
)
from prlib.datasets import load_faces
from prlib.report.camera.cascade_section import build_cascade_section
from prlib.vision import FaceDetector, FaceTracker
from prlib.vision.detection.engine.warm_up import start_engine_warm_up
from prlib.vision.explanation import explain
from prlib.vision.sample import sample_photo
from tests.browser.harness import launch_browser, run_server, wait_for_script_idle
from tests.browser.pages.cascade_view import CascadeView
from tests.support.detection_metrics import count_matches
from tests.support.real_media import (
    iter_david_frames,
    iter_video_frames,
    load_cmu_mit,
    mirror_samples,
    resize_samples,
)
from tests.support.synthetic_videos import render_video
from tests.support.tracking_scenarios import SCENARIOS

BASELINE_CLASSIFIER = cv2.CascadeClassifier(
    f"{cv2.data.haarcascades}haarcascade_frontalface_alt2.xml"
)
BASELINE_FRAME_STRIDE = 8
"""The baseline is slow and stateless, so on videos it is evaluated on a sample of the frames."""
SYNTHETIC_VIDEO_SEEDS = (100, 101, 102)
PAGE_TIMEOUT_MILLISECONDS = 120_000

measure_cpu_seconds = partial(measure_seconds, repeats=3, clock=time.process_time)
create_result = partial(BenchmarkResult, peer_name="baseline")


class DetectionScore(NamedTuple):
    """The counts and the CPU time for one image, or their means over several."""

    face_count: float
    true_positives: float
    false_positives: float
    seconds: float

    @property
    def recall_percent(self):
        """The percentage of true faces that were detected."""
        return 100 * self.true_positives / self.face_count


def run_benchmarks():
    """Yield the results on videos, on still images and on the page."""
    cv2.setNumThreads(1)
    start_engine_warm_up().result()
    yield from benchmark_david(640, BASELINE_FRAME_STRIDE, target_ratio=60)
    yield from benchmark_david(1920, baseline_stride=100)
    yield from benchmark_synthetic_videos()
    yield from benchmark_unannotated_videos()
    cmu_mit = load_cmu_mit(get_data_directory())
    yield from benchmark_images("cmu_mit", cmu_mit, target_ratio=1)
    yield from benchmark_images("cmu_mit, held-out half", cmu_mit[1::2])
    if "sizes" in sys.argv:
        yield from benchmark_transformed_images("cmu_mit", cmu_mit)
    yield from benchmark_sample_image(scale=1)
    yield from benchmark_sample_image(scale=8)
    yield from benchmark_cascade_view()


def benchmark_david(width, baseline_stride, target_ratio=None):
    """Yield the tracker's results on the David sequence, resized to `width` pixels."""
    samples = ((frame, [box]) for frame, box in iter_david_frames(get_data_directory(), width))
    tracker_scores, baseline_scores = score_video(samples, baseline_stride)
    name = f"david {width}×{width * 3 // 4}"
    yield from summarise_video_scores(name, tracker_scores, baseline_scores, target_ratio)


def benchmark_synthetic_videos():
    """Count a face as present while its centre is in the frame, even if it is fully occluded."""
    orl = load_faces(get_data_directory() / "faces/orl.zip")
    images_by_person = orl.images.reshape(40, 10, 112, 92)
    for scenario_name, scenario in SCENARIOS.items():
        all_tracker_scores = []
        all_baseline_scores = []
        for seed in SYNTHETIC_VIDEO_SEEDS:
            rng = np.random.default_rng(seed)
            face_images = images_by_person[rng.permutation(40)[:4], rng.integers(10, size=4)]
            samples = (
                (frame, [head.box for head in layout.heads if head.is_in_frame])
                for _, frame, layout in render_video(scenario, face_images, seed=seed)
            )
            tracker_scores, baseline_scores = score_video(samples, 3 * BASELINE_FRAME_STRIDE)
            all_tracker_scores += tracker_scores
            all_baseline_scores += baseline_scores
        name = f"Scenario {scenario_name}"
        yield from summarise_video_scores(name, all_tracker_scores, all_baseline_scores)


def benchmark_unannotated_videos():
    """Without ground truth every box is scored as a false positive, which gives the box count."""
    for path in sorted((get_data_directory() / "video").iterdir()):
        if path.suffix not in (".gif", ".mkv", ".mp4"):
            continue
        stride = 10 * BASELINE_FRAME_STRIDE if path.suffix == ".mp4" else BASELINE_FRAME_STRIDE
        samples = ((frame, []) for frame in iter_video_frames(path))
        tracker, baseline = map(average_scores, score_video(samples, stride))
        name = path.stem[:24]
        yield create_result(
            f"{name}: boxes",
            tracker.false_positives,
            "per frame",
            baseline.false_positives,
            higher_is_better=True,
        )
        yield create_result(f"{name}: time per frame", tracker.seconds, peer_value=baseline.seconds)


def benchmark_images(name, samples, target_ratio=None):
    """Yield the detector's recall, false positives and time on (image, true boxes) pairs."""
    detector_scores = []
    baseline_scores = []
    for image, true_boxes in samples:
        detector_scores.append(score_image(detect_with_prlib, image, true_boxes))
        baseline_scores.append(score_image(detect_with_baseline, image, true_boxes))
    detector = average_scores(detector_scores)
    baseline = average_scores(baseline_scores)
    yield create_recall_result(name, detector, baseline)
    yield create_result(
        f"{name}: false positives",
        sum(score.false_positives for score in detector_scores),
        "boxes",
        sum(score.false_positives for score in baseline_scores),
    )
    yield create_result(
        f"{name}: time per image",
        detector.seconds,
        peer_value=baseline.seconds,
        target_ratio=target_ratio,
    )


def benchmark_transformed_images(name, samples):
    """Run `benchmark_images` on mirrored, darkened and resized copies of `samples`."""
    yield from benchmark_images(f"{name} mirrored", mirror_samples(samples))
    darkened = ((image // 5, true_boxes) for image, true_boxes in samples)
    yield from benchmark_images(f"{name} at 20% brightness", darkened)
    for scale in (0.75, 3):
        yield from benchmark_images(f"{name} ×{scale}", resize_samples(samples, scale))


def benchmark_sample_image(scale):
    """Yield the time and memory of detection and `explain` on the sample resized by `scale`."""
    image = cv2.resize(sample_photo(), None, fx=scale, fy=scale)
    height, width, _ = image.shape
    detect_faces = partial(FaceDetector().detect, image)

    def build_section():
        return build_cascade_section(explain(image), "en")

    yield create_result(
        f"Detection, {width}×{height}",
        measure_cpu_seconds(detect_faces),
        peer_value=measure_cpu_seconds(partial(detect_with_baseline, image), repeats=1),
        peak_megabytes=measure_peak_megabytes(detect_faces),
    )
    yield BenchmarkResult(
        f"All explanation steps, {width}×{height}",
        measure_cpu_seconds(build_section),
        peak_megabytes=measure_peak_megabytes(build_section),
    )


def benchmark_cascade_view():
    """Yield the response time of each step of "How it works", in Chromium."""
    with run_server() as server, sync_playwright() as playwright:
        page = launch_browser(playwright).new_page(locale="en-GB")
        page.set_default_timeout(PAGE_TIMEOUT_MILLISECONDS)
        page.goto(f"{server.url}/Camera")
        wait_for_script_idle(page)
        view = CascadeView(page)
        for name, action, expected_text in [
            ("open “How it works”", view.open, "Grey-level histograms before"),
            ("pyramid step", partial(view.select_step, "Pyramid"), "Small face sizes"),
            ("features step", partial(view.select_step, "Features"), "Stage 1:"),
            ("features of the next stage", view.select_next_stage, "Stage 2:"),
            ("cascade step", partial(view.select_step, "Cascade"), "After stage 2,"),
            ("windows of the next stage", view.select_next_stage, "After stage 3,"),
            ("grouping step", partial(view.select_step, "Grouping"), "After grouping"),
        ]:
            start = time.perf_counter()
            action()
            page.get_by_text(expected_text).wait_for()
            yield BenchmarkResult(f"Page: {name}", time.perf_counter() - start)
            wait_for_script_idle(page)


def detect_with_prlib(image):
    """Return the boxes of the default `FaceDetector`, shape (n_faces, 4)."""
    return FaceDetector().detect(image).boxes


def detect_with_baseline(image):
    """Return the boxes of OpenCV's `detectMultiScale` with the course's parameters."""
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return BASELINE_CLASSIFIER.detectMultiScale(cv2.equalizeHist(grey), 1.1, 2, minSize=(30, 30))


def score_image(detect_boxes, image, true_boxes):
    """Return the `DetectionScore` of ``detect_boxes(image)`` against `true_boxes`."""
    start = time.process_time()
    boxes = detect_boxes(image)
    seconds = time.process_time() - start
    return DetectionScore(len(true_boxes), *count_matches(boxes, true_boxes), seconds)


def score_video(samples, baseline_stride):
    """Score a new tracker on each (frame, true boxes) pair, and the baseline on a subset."""
    tracker = FaceTracker()
    tracker_scores = []
    baseline_scores = []

    def track_faces(frame):
        return tracker.update(frame).boxes

    for frame_index, (frame, true_boxes) in enumerate(samples):
        tracker_scores.append(score_image(track_faces, frame, true_boxes))
        if frame_index % baseline_stride == 0:
            baseline_scores.append(score_image(detect_with_baseline, frame, true_boxes))
    return tracker_scores, baseline_scores


def average_scores(scores):
    """Return the field-wise mean of `scores`."""
    return DetectionScore(*np.mean(scores, axis=0))


def summarise_video_scores(name, tracker_scores, baseline_scores, target_ratio=None):
    """Yield the tracker's mean recall, false positives and time, against the baseline's."""
    tracker = average_scores(tracker_scores)
    baseline = average_scores(baseline_scores)
    yield create_recall_result(name, tracker, baseline)
    yield create_result(
        f"{name}: false positives", tracker.false_positives, "per frame", baseline.false_positives
    )
    yield create_result(
        f"{name}: time per frame",
        tracker.seconds,
        peer_value=baseline.seconds,
        target_ratio=target_ratio,
    )


def create_recall_result(name, score, baseline_score):
    """Return the recall of `score`, with that of `baseline_score` as the peer."""
    return create_result(
        f"{name}: recall",
        score.recall_percent,
        "%",
        baseline_score.recall_percent,
        higher_is_better=True,
    )


if __name__ == "__main__":
    print_results(run_benchmarks())
