"""The search of background images for windows that a cascade still accepts."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from prlib.vision.detection.engine.evaluator import count_passed_stages
from prlib.vision.detection.haar_cascade import (
    CascadeStage,
    DecisionNode,
    DecisionTree,
    HaarCascade,
    HaarFeature,
    WeightedRectangle,
)
from prlib.vision.detection.parallel import map_in_threads

MAX_WINDOW_COUNT = 60_000_000
"""Limit on the windows that are searched for one stage."""
WINDOWS_PER_PIXEL = 30
"""A second limit, per background pixel. Further views would mostly repeat earlier ones."""
_VIEW_SIDE_PIXELS = 320
_VIEWS_PER_BATCH = 16
_MAX_WINDOWS_PER_VIEW = 48
_MAX_LOG2_REDUCTION = 2.5
_MAX_LOG_ASPECT = 0.2
_SUPPLEMENT_PROBABILITY = 0.3

_ANY_FEATURE = HaarFeature(WeightedRectangle(0, 0, 1, 1, -1), ())
_ACCEPTING_STAGE = CascadeStage((DecisionTree((DecisionNode(_ANY_FEATURE, 0),), (1, 1)),), 0)


class MiningResult(NamedTuple):
    """The result of one search.

    Attributes:
        patches: Accepted windows, in the order of their views, shape (n, height, width).
        scanned_count: Number of searched windows.
        accepted_count: Number of accepted windows, of which `patches` is a sample.
    """

    patches: np.ndarray
    scanned_count: int
    accepted_count: int


def select_accepted(cascade: HaarCascade, patches: np.ndarray) -> np.ndarray:
    """Return the patches, of the window's size, that have contrast and pass all stages."""
    if not len(patches):
        return patches
    cascade = _ensure_stage(cascade)
    return patches[count_passed_stages(cascade, patches)[:, 0, 0] == len(cascade.stages)]


class NegativeMiner:
    """Searches random views of background images: rotated, mirrored, scaled and inverted.

    Args:
        backgrounds: Grey images without the object, each at least as large as the window.
        supplement: Further images, which supply 30% of the views after the first stage.

    Attributes:
        max_window_count: Limit on the windows of one search.
    """

    def __init__(self, backgrounds: list[np.ndarray], supplement: list[np.ndarray]) -> None:
        self._supplement = [_build_pyramid(image) for image in supplement]
        self._pyramids = [_build_pyramid(image) for image in backgrounds]
        pixel_count = sum(image.size for image in backgrounds)
        self.max_window_count = min(MAX_WINDOW_COUNT, WINDOWS_PER_PIXEL * pixel_count)

    def mine(
        self,
        cascade: HaarCascade,
        count: int,
        rng: np.random.Generator,
        on_batch: Callable[[], object],
    ) -> MiningResult:
        """Collect accepted windows. The result does not depend on the number of threads.

        Args:
            cascade: The stages so far, which may be none.
            count: Number of windows to collect, unless `max_window_count` is reached first.
            rng: The random generator.
            on_batch: Called before each batch of views.
        """
        uses_supplement = bool(self._supplement and cascade.stages)
        cascade = _ensure_stage(cascade)
        results = [
            MiningResult(np.empty((0, cascade.window_height, cascade.window_width), np.uint8), 0, 0)
        ]
        scanned_count = patch_count = 0
        while patch_count < count and scanned_count < self.max_window_count:
            on_batch()
            batch = map_in_threads(
                lambda view_rng: self._search_view(cascade, uses_supplement, view_rng),
                rng.spawn(_VIEWS_PER_BATCH),
            )
            results += batch
            scanned_count += sum(result.scanned_count for result in batch)
            patch_count += sum(len(result.patches) for result in batch)
        patches = np.concatenate([result.patches for result in results])[:count]
        return MiningResult(
            patches, scanned_count, sum(result.accepted_count for result in results)
        )

    def _search_view(
        self, cascade: HaarCascade, uses_supplement: bool, rng: np.random.Generator
    ) -> MiningResult:
        height, width = cascade.window_height, cascade.window_width
        is_supplement = uses_supplement and rng.random() < _SUPPLEMENT_PROBABILITY
        pyramids = self._supplement if is_supplement else self._pyramids
        view = _render_view(pyramids[rng.integers(len(pyramids))], cascade.window_size, rng)
        stage_counts = count_passed_stages(cascade, view)
        indices = np.flatnonzero(stage_counts == len(cascade.stages))
        selected = rng.choice(indices, min(len(indices), _MAX_WINDOWS_PER_VIEW), replace=False)
        corners = zip(*np.divmod(selected, stage_counts.shape[1]), strict=True)
        windows = [view[y : y + height, x : x + width] for y, x in corners]
        patches = np.array(windows, np.uint8).reshape(-1, height, width)
        return MiningResult(patches, stage_counts.size, len(indices))


def _ensure_stage(cascade: HaarCascade) -> HaarCascade:
    """Give a cascade without stages one that accepts every window with enough contrast."""
    if cascade.stages:
        return cascade
    return HaarCascade(cascade.window_width, cascade.window_height, (_ACCEPTING_STAGE,))


def _build_pyramid(image: np.ndarray) -> list[np.ndarray]:
    """Return the image at full, half and quarter size."""
    levels = [image]
    for _ in range(int(_MAX_LOG2_REDUCTION)):
        size = [max(side // 2, 1) for side in levels[-1].shape[::-1]]
        levels.append(cv2.resize(levels[-1], size, interpolation=cv2.INTER_AREA))
    return levels


def _render_view(
    pyramid: list[np.ndarray], window_size: int, rng: np.random.Generator
) -> np.ndarray:
    """Render a random square view. Beyond its borders, the image is reflected."""
    level_index, fraction = divmod(rng.uniform(0, _MAX_LOG2_REDUCTION), 1)
    image = pyramid[int(level_index)]
    reduction = 2**fraction
    side = int(np.clip(math.sqrt(image.size) / reduction, 2 * window_size, _VIEW_SIDE_PIXELS))
    # Half of the views keep the image's horizontal and vertical edges.
    angle = rng.uniform(0, 2 * math.pi) if rng.random() < 0.5 else rng.integers(4) * math.pi / 2
    cos, sin = math.cos(angle), math.sin(angle)
    aspect = math.exp(rng.uniform(-_MAX_LOG_ASPECT, _MAX_LOG_ASPECT))
    scales = (reduction * aspect * rng.choice((-1, 1)), reduction / aspect)
    linear = np.array([[cos, -sin], [sin, cos]]) * scales
    size = np.array(image.shape[::-1])
    margin = np.minimum(side * reduction, size) / 2
    offset = rng.uniform(margin, size - margin) - linear @ (side / 2, side / 2)
    view = cv2.warpAffine(
        image,
        np.column_stack([linear, offset]),
        (side, side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
    if rng.random() < 0.5:
        view = cv2.equalizeHist(view)
    return 255 - view if rng.random() < 0.5 else view
