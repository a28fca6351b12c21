"""The intermediate results of the Viola-Jones baseline on one image, for "How it works"."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from prlib.imaging import downscale_image, ensure_grey
from prlib.vision.detection.baseline import scan_baseline_pyramid
from prlib.vision.detection.engine.evaluator import compute_stage_scores
from prlib.vision.detection.haar_cascade import HaarCascade, load_cascade
from prlib.vision.detection.multiscale import LevelScan, collect_boxes, group_boxes, resize_to_level
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.probes import FeatureProbe, WindowProbe

MAX_DISPLAYED_SIDE_PIXELS = 640
"""A larger image is downscaled to this for display."""
MAX_GROUPED_WINDOW_COUNT = 2000
"""The best window is chosen among at most this many, because grouping takes quadratic time."""


@dataclass(frozen=True, eq=False)
class PyramidLevel:
    """One scale of the search.

    Attributes:
        searched_image: The full-resolution ``uint8`` image.
        scan: The result for each window.
    """

    searched_image: np.ndarray
    scan: LevelScan

    @property
    def scale_factor(self) -> float:
        """The factor by which the searched image is downscaled."""
        return float(self.scan.scale_factor)

    @property
    def face_size(self) -> int:
        """Side length of the cascade's window in pixels of the searched image."""
        return self.scan.box_size[0]

    @cached_property
    def image(self) -> np.ndarray:
        """The downscaled ``uint8`` image."""
        return resize_to_level(self.searched_image, self.scan.scale_factor)

    def count_survivors(self, stage_count: int) -> int:
        """Return the number of evaluated windows that passed the first `stage_count` stages."""
        return int(np.count_nonzero(self.scan.passed_stage_counts >= stage_count))


class LevelWindow(NamedTuple):
    """A window on a pyramid level, with its top left corner ``x, y`` in that level's pixels."""

    level: PyramidLevel
    x: int
    y: int


@dataclass(frozen=True, eq=False)
class CascadeExplanation:
    """The result of each step of the baseline. Boxes are in the pixel coordinates of the input.

    Attributes:
        settings: The detector parameters.
        cascade: The cascade that ``settings.cascade`` names.
        grey: The ``uint8`` greyscale image, shape (height, width).
        equalised: `grey` after histogram equalisation.
        levels: The pyramid in descending order of resolution. Empty if the image is smaller than
            the minimum face size.
        survivor_counts: The number of windows that remain after 0, 1, 2, ... stages, shape
            (n_stages + 1,).
        best_window: Among the windows that passed the most stages, the one at the centre of the
            largest group. None if no window passed the first stage.
    """

    settings: DetectorSettings
    cascade: HaarCascade
    grey: np.ndarray
    equalised: np.ndarray
    levels: tuple[PyramidLevel, ...]
    survivor_counts: np.ndarray
    best_window: LevelWindow | None

    @property
    def searched_image(self) -> np.ndarray:
        """The input of the pyramid: `equalised` or `grey`, according to the settings."""
        return self.equalised if self.settings.equalise else self.grey

    @cached_property
    def displayed_image(self) -> np.ndarray:
        """`searched_image` at the size at which a `FeatureProbe` is placed on it."""
        return downscale_image(self.searched_image, MAX_DISPLAYED_SIDE_PIXELS, interpolation="area")

    @property
    def default_window(self) -> WindowProbe:
        """`best_window` in pixels of the input, or else a window at the image's centre."""
        if self.best_window:
            level, x, y = self.best_window
            scale = level.scale_factor
            return WindowProbe(round(x * scale), round(y * scale), level.face_size)
        height, width = self.grey.shape
        size = max(min(height, width) // 3, 1)
        return WindowProbe((width - size) // 2, (height - size) // 2, size)

    @property
    def default_feature(self) -> FeatureProbe:
        """An edge feature over the eyes and cheeks of `default_window`."""
        window = self.default_window
        scale = len(self.displayed_image) / len(self.grey)
        x, y, width, height = scale * window.width * np.array([0.15, 0.3, 0.7, 0.36])
        x, y = x + scale * window.x, y + scale * window.y
        return FeatureProbe("edge_y", round(x), round(y), math.ceil(width), math.ceil(height))

    @property
    def stage_count(self) -> int:
        """The number of stages in the cascade."""
        return len(self.cascade.stages)

    @property
    def window_count(self) -> int:
        """The number of evaluated windows."""
        return int(self.survivor_counts[0])

    @property
    def mean_features_per_window(self) -> float:
        """The total number of features in the stages that a window reaches, averaged."""
        feature_counts = [len(stage.features) for stage in self.cascade.stages]
        return float(self.survivor_counts[:-1] @ feature_counts / self.window_count)

    def select_survivors(self, stage_count: int, max_count: int | None = None) -> np.ndarray:
        """Return the boxes of the windows that passed the first `stage_count` stages.

        Args:
            stage_count: From 0 to the number of stages.
            max_count: If there are more survivors, an even sample of about this size is returned.

        Returns:
            Rows of ``x, y, width, height``, shape (n_survivors, 4).
        """
        step = math.ceil(self.survivor_counts[stage_count] / max_count) if max_count else 1
        return collect_boxes([level.scan for level in self.levels], stage_count, max(step, 1))

    def groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Group the windows that passed every stage.

        Returns:
            The baseline's detections, shape (n_faces, 4), and the number of windows in the group
            of each, shape (n_faces,).
        """
        windows = self.select_survivors(self.stage_count)
        return group_boxes(windows, self.settings.neighbours, self.grey.shape)

    def compute_stage_scores(self, window: LevelWindow) -> list[float]:
        """Evaluate the cascade on one window.

        Args:
            window: An evaluated window on one of `levels`.

        Returns:
            The score of each stage, up to and including the stage that rejects the window.
        """
        level, x, y = window
        patch = level.image[y : y + self.cascade.window_height, x : x + self.cascade.window_width]
        passed_count = level.scan.passed_stage_counts[
            y // level.scan.stride, x // level.scan.stride
        ]
        return compute_stage_scores(self.cascade, patch[None])[0, : int(passed_count) + 1].tolist()


def explain(image: np.ndarray, settings: DetectorSettings | None = None) -> CascadeExplanation:
    """Run the Viola-Jones baseline and record the result of each step.

    Args:
        image: ``uint8`` array, greyscale (height, width) or BGR (height, width, 3).
        settings: Detector parameters. Defaults to ``DetectorSettings()``. ``plain`` is ignored.

    Returns:
        The intermediate results. The accepted windows and their groups equal OpenCV's.

    Raises:
        InputError: If `image` is empty, or has another type or shape.
    """
    settings = settings or DetectorSettings()
    cascade = load_cascade(settings.cascade)
    grey = ensure_grey(image).copy()
    equalised = cv2.equalizeHist(grey)
    searched_image = equalised if settings.equalise else grey
    scans = scan_baseline_pyramid(searched_image, settings)
    levels = tuple(PyramidLevel(searched_image, scan) for scan in scans)
    survivor_counts = np.array(
        [
            sum(level.count_survivors(stage_count) for level in levels)
            for stage_count in range(len(cascade.stages) + 1)
        ]
    )
    max_stage_count = int(np.count_nonzero(survivor_counts[1:]))
    return CascadeExplanation(
        settings=settings,
        cascade=cascade,
        grey=grey,
        equalised=equalised,
        levels=levels,
        survivor_counts=survivor_counts,
        best_window=_find_best_window(levels, max_stage_count) if max_stage_count else None,
    )


def _find_best_window(levels: tuple[PyramidLevel, ...], stage_count: int) -> LevelWindow:
    """Among the windows that passed `stage_count` stages, find the nearest to the largest group."""
    boxes = collect_boxes([level.scan for level in levels], stage_count)
    grouped_boxes = boxes[-MAX_GROUPED_WINDOW_COUNT:]
    groups, counts = group_boxes(grouped_boxes, 1, levels[0].searched_image.shape)
    target_box = groups[counts.argmax()] if len(groups) else boxes[0]
    index = int(np.abs(boxes - target_box).sum(axis=1).argmin())
    level_stops = np.cumsum([level.count_survivors(stage_count) for level in levels])
    level = levels[np.searchsorted(level_stops, index, side="right")]
    x, y = np.rint(boxes[index, :2] / level.scale_factor).astype(int).tolist()
    return LevelWindow(level, x, y)
