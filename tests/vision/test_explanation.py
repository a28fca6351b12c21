import cv2
import numpy as np
import pytest

from prlib.vision import CASCADES, DetectorSettings, FaceDetector
from prlib.vision.detection.engine.evaluator import SKIPPED
from prlib.vision.explanation import explain
from prlib.vision.sample import sample_photo
from tests.support.detection_metrics import is_box_match

IMAGE = sample_photo()[20:220, 120:340]
ALT2_STAGE_COUNT = 20


@pytest.fixture(scope="module")
def explanation():
    return explain(IMAGE)


def detect_with_opencv(settings, min_neighbours):
    path = f"{cv2.data.haarcascades}haarcascade_frontalface_{settings.cascade}.xml"
    grey = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)
    if settings.equalise:
        grey = cv2.equalizeHist(grey)
    min_size = settings.smallest_face or 30
    return cv2.CascadeClassifier(path).detectMultiScale(
        grey, settings.scale_step, min_neighbours, minSize=(min_size, min_size)
    )


def sort_boxes(boxes):
    return sorted(map(tuple, boxes))


@pytest.mark.parametrize(
    "settings",
    [
        *(DetectorSettings(cascade=name) for name in CASCADES),
        DetectorSettings(scale_step=1.23, smallest_face=20, equalise=False, neighbours=0),
    ],
    ids=[*CASCADES, "custom"],
)
def test_windows_and_groups_match_opencv(settings):
    explanation = explain(IMAGE, settings)
    windows = explanation.select_survivors(explanation.stage_count)
    faces, _ = explanation.groups()

    assert len(windows) > 0 or settings.cascade == "alt_tree"
    assert sort_boxes(windows) == sort_boxes(detect_with_opencv(settings, min_neighbours=0))
    assert sort_boxes(faces) == sort_boxes(detect_with_opencv(settings, settings.neighbours))


def test_survivor_counts_decrease_and_match_selected_survivors(explanation):
    counts = explanation.survivor_counts
    assert list(counts) == [
        len(explanation.select_survivors(stage_count))
        for stage_count in range(ALT2_STAGE_COUNT + 1)
    ]
    assert counts[0] > counts[1] > counts[10] > counts[ALT2_STAGE_COUNT] > 0


def test_mean_features_per_window_includes_rejecting_stage(explanation):
    cumulative_counts = np.cumsum([len(stage.features) for stage in explanation.cascade.stages])
    counts = np.concatenate([level.scan.passed_stage_counts.flat for level in explanation.levels])
    last_stage_indices = np.minimum(counts[counts != SKIPPED], ALT2_STAGE_COUNT - 1)
    expected_mean = cumulative_counts[last_stage_indices].mean()
    assert explanation.mean_features_per_window == pytest.approx(expected_mean)


def test_best_window_is_on_face_and_passes_all_stages(explanation):
    level, x, y = explanation.best_window
    box = (x * level.scale_factor, y * level.scale_factor, level.face_size, level.face_size)
    assert is_box_match(box, FaceDetector().detect(IMAGE).boxes[0])

    scores = explanation.compute_stage_scores(explanation.best_window)
    thresholds = [stage.threshold for stage in explanation.cascade.stages]
    assert np.greater_equal(scores, thresholds).all()


def test_sampled_survivors_are_a_subset_of_about_max_count(explanation):
    sample = explanation.select_survivors(1, max_count=1000)
    assert 900 <= len(sample) <= 1000 + len(explanation.levels)
    assert set(sort_boxes(sample)) < set(sort_boxes(explanation.select_survivors(1)))


def test_large_image_gives_the_faces_of_the_baseline():
    image = np.tile(IMAGE[::2, ::2], (1, 16, 1))
    baseline_faces = FaceDetector(DetectorSettings(plain=True)).detect(image)
    faces, _ = explain(image).groups()
    assert len(faces) == 16
    assert sort_boxes(faces) == sort_boxes(baseline_faces.boxes)
