"""Tests of the evaluator, against a literal evaluation of random cascades."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from prlib.errors import InputError
from prlib.vision.detection.engine import kernel
from prlib.vision.detection.engine.evaluator import (
    SKIPPED,
    compute_stage_scores,
    count_passed_stages,
)
from prlib.vision.detection.haar_cascade import (
    CascadeStage,
    DecisionNode,
    DecisionTree,
    HaarCascade,
    HaarFeature,
    WeightedRectangle,
    load_cascade,
)
from prlib.vision.sample import sample_photo

GREY = sample_photo()[..., 1]
RECTANGLE = WeightedRectangle(0, 0, 4, 4, -1)
FEATURE = HaarFeature(RECTANGLE, (WeightedRectangle(0, 0, 4, 2, 2),))
STUMP = DecisionTree((DecisionNode(FEATURE, 0),), (-1, 1))


def make_random_cascade(rng):
    width, height = rng.integers(4, 12, 2).tolist()

    def make_rectangle():
        x, y = rng.integers((width, height)).tolist()
        size = rng.integers(1, (width - x + 1, height - y + 1)).tolist()
        return WeightedRectangle(x, y, *size, rng.integers(-3, 4) / 2)

    def make_tree():
        branch_options = [[(0, -1)], [(1, 0), (-1, -2)], [(2, 1), (0, -1), (-2, -3)]]
        nodes = tuple(
            DecisionNode(
                HaarFeature(
                    make_rectangle(), tuple(make_rectangle() for _ in range(rng.integers(3)))
                ),
                rng.normal(),
                *branches,
            )
            for branches in branch_options[rng.integers(3)]
        )
        return DecisionTree(nodes, tuple(rng.normal(size=len(nodes) + 1)))

    stages = tuple(CascadeStage(tuple(make_tree() for _ in range(4)), -1) for _ in range(4))
    return HaarCascade(width, height, stages)


def score_literally(stage, window):
    interior = window[1:-1, 1:-1]
    score = 0
    for tree in stage.trees:
        branch = None
        while branch is None or branch > 0:
            node = tree.nodes[branch or 0]
            value = sum(
                weight * int(window[y : y + height, x : x + width].sum())
                for x, y, width, height, weight in (node.feature.outer, *node.feature.inner)
            )
            is_left = value / (interior.std() * interior.size) < node.threshold
            branch = node.left if is_left else node.right
        score += tree.leaf_values[-branch]
    return score


def count_stages_literally(cascade, image, stride, min_std, skip_after_rejection):
    window_shape = (cascade.window_height, cascade.window_width)
    windows = np.lib.stride_tricks.sliding_window_view(image, window_shape)[::stride, ::stride]
    counts = np.zeros(windows.shape[:2], int)
    for row, column in np.ndindex(counts.shape):
        window = windows[row, column]
        if counts[row, column] == SKIPPED or window[1:-1, 1:-1].std() <= min_std:
            continue
        for stage in cascade.stages:
            if score_literally(stage, window) < stage.threshold:
                break
            counts[row, column] += 1
        if skip_after_rejection and counts[row, column] == 0:
            counts[row, column + 1 : column + 2] = SKIPPED
    return counts


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("skip_after_rejection", [False, True])
def test_stage_counts_match_literal_evaluation(seed, stride, skip_after_rejection):
    rng = np.random.default_rng(seed)
    cascade = make_random_cascade(rng)
    images = rng.integers(0, 256, (2, cascade.window_height + 3, rng.integers(40, 70)), np.uint8)
    images[:, :, 15:38] //= 20

    counts = count_passed_stages(
        cascade, images, stride, min_std=6.1, skip_after_rejection=skip_after_rejection
    )

    expected = [
        count_stages_literally(cascade, image, stride, 6.1, skip_after_rejection)
        for image in images
    ]
    np.testing.assert_array_equal(counts, expected)


@pytest.mark.parametrize("name", ["alt2", "default"])
def test_stage_scores_match_literal_evaluation(name):
    cascade = load_cascade(name)
    shape = (3, cascade.window_height, cascade.window_width)
    patches = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    patches[2] = 9

    scores = compute_stage_scores(cascade, patches)

    expected = [
        [score_literally(stage, patch) for stage in cascade.stages] for patch in patches[:2]
    ]
    np.testing.assert_allclose(scores[:2], expected, atol=1e-5)
    assert np.isnan(scores[2]).all()


def test_stage_count_truncates_cascade():
    cascade = load_cascade("alt2")
    expected = count_passed_stages(cascade, GREY, 2).clip(max=5)
    np.testing.assert_array_equal(count_passed_stages(cascade, GREY, 2, stage_count=5), expected)


def test_integral_image_overflow_does_not_change_result():
    cascade = load_cascade("alt2")
    crop = GREY[60:260, 150:250]
    wide_image = np.pad(crop, ((0, 0), (45_000, 0)), constant_values=255)
    counts = count_passed_stages(cascade, wide_image, 2)
    np.testing.assert_array_equal(counts[:, 22_500:], count_passed_stages(cascade, crop, 2))


@pytest.mark.parametrize(
    ("shape", "expected_shape"),
    [((1, 1), (0, 0)), ((19, 30), (0, 11)), ((20, 20), (1, 1)), ((0, 25, 25), (0, 6, 6))],
)
def test_grid_shape_of_small_input(shape, expected_shape):
    counts = count_passed_stages(load_cascade("eye"), np.zeros(shape, np.uint8))
    assert counts.shape == expected_shape


def test_any_memory_layout_uses_one_compiled_kernel():
    cascade = load_cascade("alt2")
    read_only = GREY.copy()
    read_only.flags.writeable = False
    expected = count_passed_stages(cascade, GREY.copy(), 2)
    for image in (GREY, read_only, np.asfortranarray(GREY)):
        counts = count_passed_stages(cascade, image, 2, min_std=np.int8(10))
        np.testing.assert_array_equal(counts, expected)
    assert len(kernel.scan_images.signatures) == 1
    assert kernel.scan_images.targetoptions["nogil"]


def test_concurrent_calls_match_sequential_calls():
    def evaluate(top):
        return count_passed_stages(load_cascade("alt2"), GREY[top : top + 150]).tolist()

    tops = range(0, 240, 20)
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(evaluate, tops)) == list(map(evaluate, tops))


@pytest.mark.parametrize(
    ("tree", "message_pattern"),
    [
        (STUMP._replace(nodes=(DecisionNode(FEATURE, 0, left=1),)), "child.*1"),
        (STUMP._replace(leaf_values=(1,)), "child.*-1"),
        (STUMP._replace(leaf_values=(1, np.nan)), "leaf_values.*nan"),
        (STUMP._replace(nodes=()), "nodes"),
        *(
            (STUMP._replace(nodes=(DecisionNode(feature, 0),)), message_pattern)
            for feature, message_pattern in [
                (FEATURE._replace(outer=RECTANGLE._replace(x=1)), "x=1"),
                (FEATURE._replace(is_tilted=True), "is_tilted=True"),
                (FEATURE._replace(inner=(RECTANGLE,) * 3), "inner.*3"),
            ]
        ),
    ],
)
def test_invalid_tree_error_names_field(tree, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        count_passed_stages(HaarCascade(4, 4, (CascadeStage((tree,), 0),)), GREY)


@pytest.mark.parametrize(
    ("width", "stage_count", "message_pattern"),
    [(500, 1, "window_width.*500"), (4, 0, "stages.*0"), (4, 128, "stages.*128")],
)
def test_invalid_size_error_names_field(width, stage_count, message_pattern):
    cascade = HaarCascade(width, 4, (CascadeStage((STUMP,), 0),) * stage_count)
    with pytest.raises(InputError, match=message_pattern):
        count_passed_stages(cascade, GREY)
