"""The recall and the cost of anonymisation, in still images and video files, on one thread.

The thresholds were chosen on the even-numbered CMU+MIT photos and every sixth reference frame.
"""

import time

import cv2
import numpy as np

from benchmarks.measure import BenchmarkResult, get_data_directory, print_results
from prlib.vision import anonymise_image
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look
from prlib.vision.video import annotate_video
from tests.support.anonymisation_metrics import (
    is_face_hidden,
    load_reference_boxes,
    measure_changed_background,
)
from tests.support.detection_metrics import is_box_match
from tests.support.real_media import iter_video_frames, load_cmu_mit
from tests.support.video_builders import decode_video


def run_benchmarks():
    """Yield the results on CMU+MIT and on the reference videos."""
    cv2.setNumThreads(1)
    anonymise_image(sample_photo())  # Load the compiled kernels.
    directory = get_data_directory()
    photos = load_cmu_mit(directory)
    yield from benchmark_photos("tuning photos", photos[::2])
    yield from benchmark_photos("held-out photos", photos[1::2])
    for file_name, boxes in load_reference_boxes(directory).items():
        yield from benchmark_video(directory / "video" / file_name, boxes)


def benchmark_photos(name, photos):
    """Yield the hidden faces, the blurred background and the CPU time of `anonymise_image`."""
    start_time = time.process_time()
    outputs = [anonymise_image(image) for image, _ in photos]
    seconds = (time.process_time() - start_time) / len(photos)
    cases = [(image, output, boxes) for (image, boxes), output in zip(photos, outputs, strict=True)]
    is_hidden = [is_face_hidden(*images, box) for *images, boxes in cases for box in boxes]
    percentages = [100 * measure_changed_background(*case) for case in cases]
    yield BenchmarkResult(f"{name}: hidden, of {len(is_hidden)}", sum(is_hidden), "faces")
    yield BenchmarkResult(f"{name}: blurred background, mean", np.mean(percentages), "%")
    yield BenchmarkResult(f"{name}: blurred background, maximum", max(percentages), "%")
    yield BenchmarkResult(f"{name}: time per photo", seconds)


def benchmark_video(path, reference_boxes):
    """Yield the tracked and the hidden reference boxes, and the CPU time of `annotate_video`."""
    start_time = time.process_time()
    video = annotate_video(path.read_bytes(), look=Look("blur", boxes=False))
    seconds = (time.process_time() - start_time) / video.frame_count
    originals = list(iter_video_frames(path))
    _, outputs = decode_video(video.mp4)
    rows = video.tracks[["frame", "x", "y", "w", "h"]].to_numpy()
    tracked_count = sum(
        any(is_box_match(box, true_box) for box in rows[rows[:, 0] == index, 1:])
        for index, true_box in reference_boxes
    )
    hidden_count = sum(
        is_face_hidden(originals[index], outputs[index], box) for index, box in reference_boxes
    )
    yield BenchmarkResult(
        f"{path.stem}: tracked, of {len(reference_boxes)}", tracked_count, "boxes"
    )
    yield BenchmarkResult(f"{path.stem}: other rows", len(rows) - tracked_count, "boxes")
    yield BenchmarkResult(f"{path.stem}: hidden", hidden_count, "boxes")
    yield BenchmarkResult(f"{path.stem}: time per frame", seconds)


if __name__ == "__main__":
    print_results(run_benchmarks())
