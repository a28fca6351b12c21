import numpy as np
import pytest

from prlib.report.camera.probe_text import describe_verdict
from prlib.vision.detection.engine.evaluator import SKIPPED
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.explanation import explain
from prlib.vision.probes import (
    FEATURE_TEMPLATES,
    FeatureProbe,
    WindowProbe,
    evaluate_window,
    measure_feature,
)
from prlib.vision.sample import sample_photo


@pytest.fixture(scope="module")
def explanation():
    return explain(sample_photo())


def evaluate_on_sample(explanation, window):
    return evaluate_window(explanation.cascade, explanation.searched_image, window, 1.1)


@pytest.mark.parametrize("shape", FEATURE_TEMPLATES)
def test_feature_sums_equal_pixel_sums_and_cancel_on_uniform_image(shape):
    rng = np.random.default_rng(0)
    image = rng.integers(0, 256, (23, 31), np.uint8)
    for box in rng.integers(1, 40, (30, 4)).tolist():
        feature = FeatureProbe(shape, *box).fit_to_image(image.shape)
        assert feature.fit_to_image(image.shape) == feature
        for term in measure_feature(image, feature):
            x, y, width, height, _ = term.rectangle
            assert term.total == image[y : y + height, x : x + width].sum()
        terms = measure_feature(np.full_like(image, 7), feature)
        assert sum(term.rectangle.weight * term.total for term in terms) == 0


def test_window_of_search_gets_result_of_search(explanation):
    rng = np.random.default_rng(0)
    for level in explanation.levels[::3]:
        counts = level.scan.passed_stage_counts
        positions = rng.permutation(np.argwhere(counts != SKIPPED))[:8]
        for row, column in [*positions, np.unravel_index(counts.argmax(), counts.shape)]:
            x, y = (
                round(index * level.scan.stride * level.scale_factor) for index in (column, row)
            )
            verdict = evaluate_on_sample(explanation, WindowProbe(x, y, level.face_size))
            assert verdict.passed_stage_count == counts[row, column]


def test_verdict_names_rejecting_stage_and_shortfall(explanation):
    window = explanation.default_window
    assert "passes all 20 stages" in describe_verdict(evaluate_on_sample(explanation, window), "en")

    verdict = evaluate_on_sample(explanation, WindowProbe(window.x + 20, window.y, window.width))
    margins = verdict.scores - verdict.thresholds
    index = np.flatnonzero(margins < 0)[0]
    text = describe_verdict(verdict, "en")
    assert f"Stage {index + 1} of 20 rejects" in text
    assert f"is {-margins[index]:.3f} below" in text


@pytest.mark.parametrize("cascade_name", ["alt2", "eye"])
def test_window_is_moved_inside_image_and_flat_window_is_explained(cascade_name):
    cascade, image = load_cascade(cascade_name), np.full((41, 67), 9, np.uint8)
    verdict = evaluate_window(cascade, image, WindowProbe(500, 500, 500), 1.1)
    assert verdict.box == (26, 0, 41, 41)
    assert "rejected before stage 1" in describe_verdict(verdict, "en")
    assert evaluate_window(cascade, image[:19], WindowProbe(0, 0, 20), 1.1) is None
