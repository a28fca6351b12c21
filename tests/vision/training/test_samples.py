"""Samples from files and from tracked frames."""

import cv2
import numpy as np
import pytest

from prlib.errors import InputError
from prlib.imaging import encode_png
from prlib.vision import (
    CascadeDetector,
    TrainingSettings,
    load_backgrounds,
    load_patches,
    train_cascade,
)
from prlib.vision.training.backgrounds import generate_backgrounds
from prlib.vision.training.collector import MAX_BACKGROUND_COUNT, PatchCollector
from tests.support.detection_metrics import is_box_match
from tests.support.real_media import iter_video_frames

BRIGHT, DARK = (encode_png(np.full((19, 19), level, np.uint8)) for level in (200, 50))
BACKGROUND, TEXTURE = (image[:240, :320] for image in generate_backgrounds(2, seed=1))


@pytest.mark.parametrize(
    ("positive_name", "negative_name"),
    [
        ("faces/1.png", "non-faces/1.png"),
        ("train/face/1.png", "train/NonFace/1.png"),
        ("faces_and_non-faces/pos/1.png", "faces_and_non-faces/neg/1.png"),
        ("pos-1.png", "neg-1.png"),
        ("nose/1.png", "not_nose/1.png"),
        ("notebook/1.png", "Backgrounds/kitchen/1.png"),
        ("人脸/1.png", "非人脸/1.png"),
        ("正样本/1.png", "负样本/1.png"),
        ("1/a.png", "0/a.png"),
    ],
)
def test_names_determine_the_classes(positive_name, negative_name):
    positives, negatives, notes = load_patches({positive_name: BRIGHT, negative_name: DARK})
    assert (positives[:, 0, 0].tolist(), negatives[:, 0, 0].tolist()) == ([200], [50])
    assert notes == ("Positives: 1. Negatives: 1.",)


def test_sizes_are_unified_and_skipped_files_are_named():
    large = encode_png(np.zeros((100, 50, 3), np.uint8))
    files = {"a/1.png": large, "b/2.png": large, "b/3.png": BRIGHT, "b/4.png": BRIGHT[:30]}
    positives, negatives, notes = load_patches(files)
    assert (positives.shape, negatives.shape) == ((3, 24, 12), (0, 24, 12))
    assert "corrupt (1): b/4.png" in notes[0]
    assert "all used as positives: a, b." in notes[1]


@pytest.mark.parametrize(
    ("files", "message"),
    [({"non-faces/1.png": DARK}, "only one class"), ({"notes.txt": b"text"}, "no readable image")],
)
def test_unusable_files_are_explained(files, message):
    with pytest.raises(InputError, match=message):
        load_patches(files)


def test_backgrounds_are_grey_and_bounded():
    images, _ = load_backgrounds({"wall.png": encode_png(np.zeros((100, 2048, 3), np.uint8))})
    assert [image.shape for image in images] == [(50, 1024)]


def render_frame(box, background=BACKGROUND):
    x, y, width, height = box
    frame = background.copy()
    sign = cv2.equalizeHist(TEXTURE[:24, :36])
    frame[y : y + height, x : x + width] = cv2.resize(sign, (width, height))
    return frame


def collect_moving_object():
    boxes = [(40 + 3 * step, 60 + step, 60 + step // 2, 40 + step // 3) for step in range(50)]
    collector = PatchCollector(render_frame(boxes[0]), boxes[0])
    return collector, boxes[1:], [collector.update(render_frame(box)) for box in boxes[1:]]


def test_box_follows_position_and_scale():
    collector, boxes, tracked = collect_moving_object()
    assert np.abs(np.subtract(tracked, boxes)).max() <= 6
    assert collector.patches.shape == (50, 16, 24)
    assert MAX_BACKGROUND_COUNT / 2 <= len(collector.backgrounds) <= MAX_BACKGROUND_COUNT
    assert np.ptp(collector.backgrounds[0][60:100, 40:100]) == 0


def test_lost_object_gives_no_patch_and_is_found_again():
    collector = PatchCollector(render_frame((40, 60, 60, 40)), (40, 60, 60, 40))
    assert [collector.update(BACKGROUND) for _ in range(3)] == [None] * 3
    assert collector.patch_count == 1
    doubled = cv2.resize(render_frame((220, 170, 60, 40)), None, fx=2, fy=2)
    np.testing.assert_allclose(collector.update(doubled), (440, 340, 120, 80), atol=5)
    with pytest.raises(InputError, match="from 320×240 to 240×320"):
        collector.update(BACKGROUND.T)


@pytest.mark.parametrize(
    "box", [(0, 0, 8, 8), (315, 0, 50, 50), (0, 0, 200, 20), (50, 50, -30, 30), (0, 0, np.nan, 30)]
)
def test_unusable_box_is_rejected(box):
    with pytest.raises(InputError, match="The box must lie inside the frame"):
        PatchCollector(BACKGROUND, box)


def test_flat_box_is_rejected():
    with pytest.raises(InputError, match="too little contrast"):
        PatchCollector(BACKGROUND * 0, (0, 0, 50, 50))


@pytest.mark.slow
def test_tracked_object_is_detected_in_another_scene():
    collector, _, _ = collect_moving_object()
    settings = TrainingSettings(
        max_stage_count=6, feature_count=300, sample_count=500, mirror=False
    )
    cascade = train_cascade(collector.patches, collector.backgrounds, settings)
    box = (150, 100, 90, 60)
    frame = render_frame(box, generate_backgrounds(1, seed=2)[0])
    assert is_box_match(CascadeDetector(cascade).detect(frame).boxes[0], box)


@pytest.mark.slow
def test_patches_of_a_real_video_stay_on_the_object(data_directory):
    boxes = np.loadtxt(data_directory / "video/david_boxes.txt", delimiter=",")[:100]
    frames = list(iter_video_frames(data_directory / "video/david.webm"))[-471:][:100]
    collector = PatchCollector(frames[0], boxes[0])
    tracked = map(collector.update, frames[1:])
    matches = [is_box_match(box, true) for box, true in zip(tracked, boxes[1:], strict=True) if box]
    assert len(matches) > 80 and all(matches)
