"""Cascade training: its records, its XML in OpenCV, cancellation and errors."""

import dataclasses
import gc
import math
import weakref

import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

from prlib.datasets import load_faces
from prlib.errors import InputError
from prlib.jobs import JobCancelledError
from prlib.vision import (
    CascadeDetector,
    DetectorSettings,
    FaceDetector,
    TrainingSettings,
    read_cascade,
    train_cascade,
)
from prlib.vision.detection.engine.evaluator import compute_stage_scores, count_passed_stages
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.sample import sample_photo
from prlib.vision.training.patches import create_distorted_windows, create_windows
from prlib.vision.training.positives import crop_face_patches, generate_face_patches
from prlib.vision.training.stage import LabelledPatches, compute_roc, select_threshold, train_stage
from tests.support.cascades import (
    SMALL_SETTINGS,
    create_opencv_classifier,
    create_small_samples,
    train_small_cascade,
)
from tests.support.detection_metrics import is_box_match

GREY = cv2.cvtColor(sample_photo(), cv2.COLOR_BGR2GRAY)


@pytest.mark.parametrize("variant", ["gentle", "discrete"])
@pytest.mark.parametrize("patch_width", [24, 14])
def test_opencv_accepts_the_same_windows(variant, patch_width):
    faces, backgrounds = create_small_samples()
    settings = replace(SMALL_SETTINGS, variant=variant)
    cascade = train_cascade(faces[:, :, :patch_width], backgrounds, settings)
    image = GREY[40:200, 150:310]
    expected = create_opencv_classifier(cascade.to_xml()).detectMultiScale(image, 1.1, 0)
    assert len(expected) > 10
    for item in (cascade, read_cascade(cascade.to_xml())):
        detector = CascadeDetector(item, DetectorSettings(neighbours=0, equalise=False))
        assert sorted(detector.detect(image).boxes.tolist()) == sorted(expected.tolist())


@pytest.mark.parametrize("variant", ["gentle", "discrete"])
def test_stage_records_agree_with_the_evaluator(variant):
    faces, backgrounds = create_small_samples()
    rng = np.random.default_rng(0)
    positives = create_distorted_windows(np.tile(faces, (4, 1, 1)), True, rng)
    side = positives.shape[1]
    negatives = np.array(
        [
            image[y : y + side, x : x + side]
            for image in backgrounds
            for y, x in rng.integers(0, 300, (150, 2))
        ]
    )
    training = LabelledPatches.from_classes(positives[:240], negatives[:300])
    held_out = LabelledPatches.from_classes(positives[240:], negatives[300:])
    settings = replace(SMALL_SETTINGS, variant=variant, max_false_positive_rate=0.1)
    result = train_stage(training, held_out, settings, rng, lambda number: None)
    cascade = HaarCascade(side, side, (result.stage,))
    last = result.rounds[-1]
    for samples, rates, error in (
        (training, result.training_rates, last.training_error),
        (held_out, result.held_out_rates, last.held_out_error),
    ):
        is_accepted = count_passed_stages(cascade, samples.patches, min_std=0).ravel() == 1
        labels = samples.is_positive
        assert rates == (is_accepted[labels].mean(), is_accepted[~labels].mean())
        scores = compute_stage_scores(cascade, samples.patches)[:, 0]
        assert error == pytest.approx(
            ((scores[labels] <= 0).mean() + (scores[~labels] > 0).mean()) / 2
        )
    assert last.roc_area == pytest.approx(roc_auc_score(labels, scores), abs=1e-3)
    assert result.training_rates[0] >= settings.min_detection_rate
    assert result.training_rates[1] <= 0.1
    assert result.rounds[0].positive_histogram.sum() == pytest.approx(0.5)
    for record in result.rounds:
        class_weights = [record.negative_histogram.sum(), record.positive_histogram.sum()]
        np.testing.assert_allclose(record.side_weights.sum(axis=0), class_weights)
        assert record.bin_edges[0] < record.threshold < record.bin_edges[-1]
        assert (np.diff(record.heaviest_weights) <= 0).all()
        if variant == "discrete":
            assert record.beta == pytest.approx(record.weighted_error / (1 - record.weighted_error))
            assert record.alpha == pytest.approx(math.log(1 / record.beta))
            assert record.below_value == record.polarity * record.alpha


def test_hard_negatives_pass_all_earlier_stages_and_rates_fall():
    cascade = train_small_cascade()
    assert cascade.stop_reason == "stage_limit"
    for index, record in enumerate(cascade.stage_records):
        assert count_passed_stages(cascade, record.hard_negatives).min() == index
    _, backgrounds = create_small_samples()
    rate = np.mean([count_passed_stages(cascade, image) == 3 for image in backgrounds])
    estimate = cascade.stage_records[-1].summary.cumulative_false_positive_rate
    assert rate / 3 < estimate < 3 * rate < 0.3


def test_threshold_keeps_the_detection_rate_and_separates_no_ties():
    scores = np.array([0, 1, 1, 2, 3, 0.5, 1.0])
    is_positive = np.arange(7) < 5
    assert select_threshold(scores, is_positive, 0.6) == 0.75
    assert select_threshold(scores, is_positive, 0.4) == 1.5
    assert select_threshold(scores, is_positive, 1) < 0


@pytest.mark.parametrize("seed", range(5))
def test_roc_area_equals_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    labels = rng.random(60) < 0.4
    scores = np.round(rng.normal(labels, 1), seed % 3)
    x, y = compute_roc(scores, labels).T
    assert np.trapezoid(y, x) == pytest.approx(roc_auc_score(labels, scores))


def test_result_depends_on_the_seed_and_not_on_threads():
    settings = replace(SMALL_SETTINGS, max_stage_count=2, feature_count=1100)
    thread_count = cv2.getNumThreads()
    results = []
    try:
        for threads, seed in ((1, 5), (3, np.int64(5)), (1, 6)):
            cv2.setNumThreads(threads)
            results.append(
                train_cascade(*create_small_samples(), settings, random_state=seed).to_xml()
            )
    finally:
        cv2.setNumThreads(thread_count)
    assert results[0] == results[1] != results[2]


def test_evaluation_does_not_retain_a_cascade_with_its_samples():
    cascade = dataclasses.replace(train_small_cascade())
    CascadeDetector(cascade).detect(GREY[:40, :40])
    reference = weakref.ref(cascade)
    del cascade
    gc.collect()
    assert reference() is None


def test_training_ends_near_the_target_false_positive_rate():
    settings = replace(SMALL_SETTINGS, max_stage_count=20, target_false_positive_rate=0.02)
    cascade = train_cascade(*create_small_samples(), settings)
    rates = [record.summary.cumulative_false_positive_rate for record in cascade.stage_records]
    assert cascade.stop_reason == "target_reached"
    assert 0.005 < rates[-1] <= 0.026 < rates[-2]


def test_mirroring_follows_the_setting():
    ramps = np.tile(np.arange(0, 240, 10, np.uint8), (200, 24, 1))
    for mirror, expected in ((False, 1), (True, 0.5)):
        windows = create_distorted_windows(ramps, mirror, np.random.default_rng(0))
        is_rising = windows[..., -5:].mean(axis=(1, 2)) > windows[..., :5].mean(axis=(1, 2))
        assert is_rising.mean() == pytest.approx(expected, abs=0.1)


def test_given_negatives_are_trained_on():
    faces, backgrounds = create_small_samples()
    inverted = create_windows(faces)[:, ::-1]
    cascade = train_cascade(faces, backgrounds, SMALL_SETTINGS, negatives=inverted)
    known = {patch.tobytes() for patch in inverted}
    assert any(patch.tobytes() in known for patch in cascade.stage_records[0].hard_negatives)


@pytest.mark.parametrize("exception", [JobCancelledError, KeyboardInterrupt])
def test_cancellation_keeps_finished_stages(exception):
    published = []
    fractions = []

    def report_progress(fraction, message):
        fractions.append(fraction)
        if message == "Stage 3: boosting round 1":
            raise exception

    cascade = train_cascade(
        *create_small_samples(), SMALL_SETTINGS, progress=report_progress, on_stage=published.append
    )
    assert cascade.stages == published[-1].stages == train_small_cascade().stages[:2]
    assert "cancelled" in cascade.describe_stop()
    assert fractions == sorted(fractions) and 0 == fractions[0] < fractions[-1] < 1


def test_cancellation_before_the_first_stage_propagates():
    def cancel(fraction, message):
        raise JobCancelledError

    with pytest.raises(JobCancelledError):
        train_cascade(*create_small_samples(), SMALL_SETTINGS, progress=cancel)


def test_backgrounds_that_run_out_end_training():
    faces, backgrounds = create_small_samples()
    settings = replace(SMALL_SETTINGS, max_stage_count=30)
    with pytest.warns(UserWarning, match="backgrounds ran out"):
        cascade = train_cascade(faces, [backgrounds[0][:60, :60]], settings)
    assert cascade.stop_reason == "backgrounds_exhausted"
    assert 0 < len(cascade.stages) < 30


NOISE = np.random.default_rng(0).integers(0, 256, (20, 24, 24), np.uint8)


@pytest.mark.parametrize(
    ("positives", "backgrounds", "message"),
    [
        (NOISE[:3], NOISE, "Too few positives: training needs at least 10, got 3"),
        ([], NOISE, "got 0"),
        (NOISE // 32, NOISE, "enough contrast"),
        (NOISE[:, :4], NOISE, "24×4 pixels"),
        (NOISE[0], NOISE, "positives must be a sequence of images"),
        (NOISE / 255, NOISE, "float64"),
        (NOISE, [], "at least one background"),
        (NOISE, NOISE[:, :8], "at least one background"),
        (NOISE, sample_photo(), "backgrounds must be a sequence of images"),
        (NOISE, "photos", "got str"),
        (NOISE, [np.full((200, 200), 90, np.uint8)], "backgrounds ran out before the first stage"),
    ],
)
def test_unusable_samples_are_explained(positives, backgrounds, message):
    with pytest.raises(InputError, match=message) as caught:
        train_cascade(positives, backgrounds, SMALL_SETTINGS)
    assert caught.value.message.to("zh") != str(caught.value)


def test_too_few_rounds_are_named():
    settings = replace(SMALL_SETTINGS, variant="discrete", max_round_count=1, min_detection_rate=1)
    with pytest.raises(InputError, match="max_round_count = 1, the first stage"):
        train_cascade(*create_small_samples(), settings)


def test_invalid_setting_is_named():
    with pytest.raises(InputError, match="max_stage_count is invalid, got 0"):
        TrainingSettings(max_stage_count=0)
    with pytest.raises(InputError, match="seed is invalid, got -1"):
        train_cascade(NOISE, NOISE, random_state=-1)


def test_face_crops_follow_the_face():
    shifted = [GREY[20:220, left : left + 200] for left in (90, 125, 160)]
    patches = crop_face_patches(shifted).reshape(3, -1)
    assert np.corrcoef(patches).min() > 0.7


def test_images_without_faces_are_cropped_centrally():
    images = np.pad(NOISE[:3], ((0, 0), (6, 6), (0, 0)))
    np.testing.assert_array_equal(crop_face_patches(images), NOISE[:3])


def assert_finds_sample_face(cascade, max_false_count):
    (face,) = FaceDetector().detect(sample_photo()).boxes
    boxes = CascadeDetector(cascade).detect(sample_photo()).boxes
    assert is_box_match(boxes[0], face)
    assert len(boxes) <= 1 + max_false_count


@pytest.mark.slow
def test_defaults_without_data_find_the_sample_face():
    assert_finds_sample_face(train_cascade(generate_face_patches()), max_false_count=2)


@pytest.mark.slow
def test_orl_faces_find_the_sample_face(data_directory):
    patches = crop_face_patches(load_faces(data_directory / "faces/orl.zip").images)
    settings = TrainingSettings(max_stage_count=8, feature_count=500, sample_count=1500)
    assert_finds_sample_face(train_cascade(patches, None, settings), max_false_count=20)
