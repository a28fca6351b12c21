"""The cascade evaluator against ``detectMultiScale``, and the tracker's delay, on one thread."""

import os
import subprocess
import sys
import tempfile
import time

import cv2
import numpy as np

from benchmarks.measure import BenchmarkResult, get_data_directory, print_results
from prlib.vision import CASCADES, FaceDetector, FaceTracker
from prlib.vision.detection.engine.evaluator import count_passed_stages
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.detection.multiscale import collect_boxes, group_boxes, scan_pyramid
from tests.support.detection_metrics import is_box_match
from tests.support.real_media import load_cmu_mit, resize_samples

HALF_SECOND_FRAME_COUNT = 13
LEAD_IN_FRAME_COUNT = 6
PAN_PIXELS_PER_FRAME = 1.7
MIN_FACE_PIXELS = 24
PHOTO_SCALE = 0.72
"""Reduces the smallest faces of ``cmu_mit`` to about `MIN_FACE_PIXELS`."""

WARM_UP_SCRIPT = """
import time
from prlib.vision.detection.engine.warm_up import start_engine_warm_up

start = time.process_time()
start_engine_warm_up().result()
print(time.process_time() - start)
"""


def run_benchmarks():
    """Yield the evaluator's speed and agreement, its warm-up time and the tracker's recall."""
    cv2.setNumThreads(1)
    samples = load_cmu_mit(get_data_directory())
    for cascade_name in CASCADES:
        yield from benchmark_cascade(cascade_name, [cv2.equalizeHist(grey) for grey, _ in samples])
    yield from benchmark_warm_up()
    yield from benchmark_new_faces(resize_samples(samples[1::2], PHOTO_SCALE))


def benchmark_cascade(cascade_name, images):
    """Yield the CPU time of an ungrouped search, and the number of windows that differ."""
    cascade = load_cascade(cascade_name)
    count_passed_stages(cascade, images[0])
    path = f"{cv2.data.haarcascades}haarcascade_frontalface_{cascade_name}.xml"
    classifier = cv2.CascadeClassifier(path)
    seconds = np.zeros(2)
    window_count = difference_count = 0
    for image in images:
        start = time.process_time()
        windows = collect_boxes(scan_pyramid(cascade, image, 1.1, 30), len(cascade.stages))
        boxes, _ = group_boxes(windows, 0, image.shape)
        middle = time.process_time()
        expected_boxes = classifier.detectMultiScale(image, 1.1, 0, minSize=(30, 30))
        seconds += (middle - start, time.process_time() - middle)
        window_count += len(expected_boxes)
        difference_count += len(set(map(tuple, boxes)) ^ set(map(tuple, expected_boxes)))
    own_seconds, opencv_seconds = seconds / len(images)
    yield BenchmarkResult(
        f"{cascade_name}: time per image",
        own_seconds,
        "s",
        opencv_seconds,
        "OpenCV",
        target_ratio=5,
    )
    yield BenchmarkResult(
        f"{cascade_name}: differences among {window_count} windows", difference_count, "windows"
    )


def benchmark_warm_up():
    """Yield the CPU time of the warm-up in a new process, without and with a disk cache."""
    with tempfile.TemporaryDirectory() as cache_directory:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
        for name in ("empty cache", "cached"):
            output = subprocess.check_output(
                [sys.executable, "-c", WARM_UP_SCRIPT], env=environment
            )
            yield BenchmarkResult(f"Warm-up, {name}", float(output))


def benchmark_new_faces(samples):
    """Yield the share of the detector's faces that the tracker reports within half a second."""
    still_flags = []
    cut_flags = []
    for image, _ in samples:
        boxes = [
            box
            for box in FaceDetector().detect(image).boxes
            if box[2] >= MIN_FACE_PIXELS and box[0] + box[2] < image.shape[1] - MIN_FACE_PIXELS
        ]
        still_flags += find_tracked_boxes(FaceTracker(), image, boxes, pixels_per_frame=0)
        tracker = FaceTracker()
        for index in range(LEAD_IN_FRAME_COUNT):
            tracker.update(shift_image(image[::-1], PAN_PIXELS_PER_FRAME * index))
        cut_flags += find_tracked_boxes(tracker, image, boxes, PAN_PIXELS_PER_FRAME)
    for name, flags in [("still clip", still_flags), ("cut between two pans", cut_flags)]:
        yield BenchmarkResult(
            f"Tracker, {name}: of {len(flags)} detected faces, found in 0.5 s",
            sum(flags),
            "faces",
            higher_is_better=True,
        )


def find_tracked_boxes(tracker, image, boxes, pixels_per_frame):
    """Pan over `image` for half a second, and return whether each of `boxes` was reported."""
    tracked_boxes = []
    for index in range(HALF_SECOND_FRAME_COUNT):
        shift = pixels_per_frame * index
        tracked_boxes += list(tracker.update(shift_image(image, shift)).boxes - [shift, 0, 0, 0])
    return [any(is_box_match(tracked, box) for tracked in tracked_boxes) for box in boxes]


def shift_image(image, pixels):
    """Translate an image to the right, and replicate its border."""
    transform = np.array([[1, 0, pixels], [0, 1, 0]], float)
    return cv2.warpAffine(image, transform, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


if __name__ == "__main__":
    print_results(run_benchmarks())
