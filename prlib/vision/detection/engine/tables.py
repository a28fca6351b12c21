"""The conversion of a `HaarCascade` to the flat arrays that the kernel reads."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from prlib.errors import InputError
from prlib.vision.detection.haar_cascade import (
    CascadeStage,
    DecisionTree,
    HaarCascade,
    HaarFeature,
)

MAX_RECTANGLE_COUNT = 3
"""Rectangles per feature."""
CORNERS_PER_NODE = 4 * MAX_RECTANGLE_COUNT
WINDOW_SIDE_RANGE = range(3, 129)
"""The upper limit keeps a window's sum of squares within ``int32``."""
STAGE_COUNT_RANGE = range(1, 128)
"""The upper limit keeps a passed stage count within ``int8``."""
STAGE_THRESHOLD_EPSILON = np.float32(1e-5)
"""OpenCV subtracts this from each stage threshold when it loads a cascade."""

# Scores are fixed-point numbers of at most this magnitude. Unlike float32 sums, they have no
# accumulated rounding error. Larger values encode branches to decision nodes.
_MAX_SCORE = 2**30
_FIRST_NODE_CODE = 3 * 2**29
_MAX_FLOAT32 = float(np.finfo(np.float32).max)

NODE_DTYPE = np.dtype(
    [
        ("weights", np.float32, MAX_RECTANGLE_COUNT),
        ("threshold", np.float32),
        ("code", np.int32),  # The value of `left` or `right` that leads to this node.
        ("left", np.int32),  # A fixed-point leaf value, or the code of a node.
        ("right", np.int32),
        ("is_root", np.int32),
    ]
)
STAGE_DTYPE = np.dtype(
    [
        ("first_node", np.int64),
        ("stop_node", np.int64),
        ("threshold", np.int64),  # Fixed-point.
        ("score_unit", np.float64),  # The score that the fixed-point value 1 represents.
    ]
)


class CascadeTables(NamedTuple):
    """A cascade as arrays.

    Attributes:
        stages: `STAGE_DTYPE` records, shape (n_stages,).
        nodes: `NODE_DTYPE` records, shape (n_nodes,).
        corners: For each stride, the ``int32`` plane, row and column of each rectangle corner in
            the kernel's integral images, shape (3, (n_nodes + 1) * `CORNERS_PER_NODE`). The last
            node is padding. Corners a, b, c, d give the sum a - b - c + d.
        has_tilted_features: Whether the tilted integral image is needed.
    """

    stages: np.ndarray
    nodes: np.ndarray
    corners: dict[int, np.ndarray]
    has_tilted_features: bool


# A trained cascade holds samples of its user's images, so the cache must not keep it alive.
_tables_by_cascade: WeakKeyDictionary[HaarCascade, CascadeTables] = WeakKeyDictionary()


def build_tables(cascade: HaarCascade) -> CascadeTables:
    """Validate and convert a cascade. The kernel relies on this validation for memory safety.

    Raises:
        InputError: If a size is out of range, a rectangle is outside the window, a branch leads to
            no later node or leaf, or a number is not finite in single precision.
    """
    if cascade not in _tables_by_cascade:
        _tables_by_cascade[cascade] = _convert_cascade(cascade)
    return _tables_by_cascade[cascade]


def _convert_cascade(cascade: HaarCascade) -> CascadeTables:
    _check_supported(
        cascade.window_width in WINDOW_SIDE_RANGE, "window_width", cascade.window_width
    )
    _check_supported(
        cascade.window_height in WINDOW_SIDE_RANGE, "window_height", cascade.window_height
    )
    _check_supported(len(cascade.stages) in STAGE_COUNT_RANGE, "len(stages)", len(cascade.stages))
    stage_rows = []
    node_rows: list[tuple[object, ...]] = []
    corner_rows = []
    for stage in cascade.stages:
        score_unit = _compute_score_unit(stage)
        first_node = len(node_rows)
        for tree in stage.trees:
            node_rows += _convert_tree(tree, score_unit)
        for feature in stage.features:
            corner_rows += _list_corners(feature, cascade)
        threshold = float(np.float32(stage.threshold) - STAGE_THRESHOLD_EPSILON)
        stage_rows.append((first_node, len(node_rows), round(threshold / score_unit), score_unit))
    x, y, is_tilted = np.array(corner_rows + [(0, 0, 0)] * CORNERS_PER_NODE, np.int32).T
    corners = {
        1: np.array([is_tilted, y, x]),
        2: np.array([4 * is_tilted + 2 * (y % 2) + x % 2, y // 2, x // 2]),
    }
    return CascadeTables(
        np.array(stage_rows, STAGE_DTYPE),
        np.array(node_rows, NODE_DTYPE),
        corners,
        has_tilted_features=bool(is_tilted.any()),
    )


def _compute_score_unit(stage: CascadeStage) -> float:
    """Return the smallest power of 2 with which the stage's scores fit in fixed point."""
    _check_supported(len(stage.trees) > 0, "len(trees)", 0)
    for tree in stage.trees:
        _check_finite("leaf_values", *tree.leaf_values)
    _check_finite("threshold", stage.threshold)
    max_score = sum(max(map(abs, tree.leaf_values), default=0) for tree in stage.trees)
    return 2.0 ** math.ceil(math.log2(max(max_score, abs(stage.threshold), 1e-3) / _MAX_SCORE))


def _convert_tree(tree: DecisionTree, score_unit: float) -> list[tuple[object, ...]]:
    _check_supported(len(tree.nodes) > 0, "len(nodes)", 0)
    rows: list[tuple[object, ...]] = []
    for index, (feature, threshold, *children) in enumerate(tree.nodes):
        branches = []
        for child in children:
            is_leaf = -len(tree.leaf_values) < child <= 0
            _check_supported(is_leaf or index < child < len(tree.nodes), "child", child)
            if is_leaf:
                branches.append(round(float(np.float32(tree.leaf_values[-child])) / score_unit))
            else:
                branches.append(_FIRST_NODE_CODE + child)
        weights = [rectangle.weight for rectangle in (feature.outer, *feature.inner)]
        _check_finite("weight", *weights)
        _check_finite("threshold", threshold)
        weights += [0] * (MAX_RECTANGLE_COUNT - len(weights))
        rows.append((weights, threshold, _FIRST_NODE_CODE + index, *branches, index == 0))
    return rows


def _list_corners(feature: HaarFeature, cascade: HaarCascade) -> list[tuple[int, int, int]]:
    _check_supported(len(feature.inner) < MAX_RECTANGLE_COUNT, "len(inner)", len(feature.inner))
    points = []
    for x, y, width, height, _ in (feature.outer, *feature.inner):
        _check_supported(min(width, height) >= 0, "feature", feature)
        if feature.is_tilted:
            bottom = (x + width - height, y + width + height)
            points += [(x, y), (x - height, y + height), (x + width, y + width), bottom]
        else:
            points += [(x, y), (x + width, y), (x, y + height), (x + width, y + height)]
    is_inside = all(
        0 <= x <= cascade.window_width and 0 <= y <= cascade.window_height for x, y in points
    )
    _check_supported(is_inside, "feature", feature)
    points += [(0, 0)] * (CORNERS_PER_NODE - len(points))
    return [(x, y, feature.is_tilted) for x, y in points]


def _check_finite(name: str, *values: float) -> None:
    """Check that `values` are finite in single precision."""
    for value in values:
        _check_supported(abs(value) <= _MAX_FLOAT32, name, value)


def _check_supported(condition: bool, name: str, value: object) -> None:
    if not condition:
        raise InputError("detection.error.invalid_cascade", name=name, value=str(value)[:200])
