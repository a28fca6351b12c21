"""One Haar feature and one window that the user places on an image, for "How it works".

``pages/_ui/camera/frontend/feature_sums.js`` repeats `measure_feature`, so that a drag needs no
request. A window is always evaluated here.
"""

from typing import Annotated, Literal, NamedTuple, Self

import cv2
import msgspec
import numpy as np

from prlib.vision.detection.engine.evaluator import (
    OPENCV_MIN_STD,
    compute_stage_scores,
    count_passed_stages,
)
from prlib.vision.detection.haar_cascade import HaarCascade, WeightedRectangle
from prlib.vision.detection.multiscale import resize_to_level

FeatureShape = Literal["edge_y", "edge_x", "line_x", "line_y", "centre", "diagonal"]


def _create_template(*rows: tuple[int, int, int, int, int]) -> tuple[WeightedRectangle, ...]:
    return tuple(WeightedRectangle(*row) for row in rows)


FEATURE_TEMPLATES: dict[FeatureShape, tuple[WeightedRectangle, ...]] = {
    "edge_y": _create_template((0, 0, 1, 2, -1), (0, 0, 1, 1, 2)),
    "edge_x": _create_template((0, 0, 2, 1, -1), (0, 0, 1, 1, 2)),
    "line_y": _create_template((0, 0, 1, 3, -1), (0, 1, 1, 1, 3)),
    "line_x": _create_template((0, 0, 3, 1, -1), (1, 0, 1, 1, 3)),
    "centre": _create_template((0, 0, 3, 3, -1), (1, 1, 1, 1, 9)),
    "diagonal": _create_template((0, 0, 2, 2, -1), (0, 0, 1, 1, 2), (1, 1, 1, 1, 2)),
}
"""The rectangles of each shape in units of one cell: the whole feature, then its black cells."""
MIN_FEATURE_IMAGE_PIXELS = 3
"""Every shape fits in an image with at least this many pixels per side."""

_Coordinate = Annotated[int, msgspec.Meta(ge=0, le=100_000)]
_Length = Annotated[int, msgspec.Meta(ge=1, le=100_000)]


class FeatureProbe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A Haar feature of `shape` that fills a box, in pixels of the displayed image."""

    shape: FeatureShape
    x: _Coordinate
    y: _Coordinate
    width: _Length
    height: _Length

    def fit_to_image(self, image_shape: tuple[int, ...]) -> Self:
        """Return the nearest feature of whole cells in an image of `MIN_FEATURE_IMAGE_PIXELS`."""
        whole = FEATURE_TEMPLATES[self.shape][0]
        image_height, image_width = image_shape[:2]
        width = _round_length(self.width, whole.width, image_width)
        height = _round_length(self.height, whole.height, image_height)
        x, y = min(self.x, image_width - width), min(self.y, image_height - height)
        return type(self)(self.shape, x, y, width, height)

    def get_rectangles(self) -> list[WeightedRectangle]:
        """Return the terms in pixels. The box must be a result of `fit_to_image`."""
        template = FEATURE_TEMPLATES[self.shape]
        cell_width, cell_height = self.width // template[0].width, self.height // template[0].height
        return [
            WeightedRectangle(
                self.x + x * cell_width,
                self.y + y * cell_height,
                width * cell_width,
                height * cell_height,
                weight,
            )
            for x, y, width, height, weight in template
        ]


class WindowProbe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A window in pixels of the input image. Its height follows from the cascade's aspect ratio."""

    x: _Coordinate
    y: _Coordinate
    width: _Length


class RectangleSum(NamedTuple):
    """One term of a feature.

    Attributes:
        rectangle: Its position in pixels, and its weight.
        corner_values: The integral image at its top left, top right, bottom left and bottom right.
    """

    rectangle: WeightedRectangle
    corner_values: tuple[int, int, int, int]

    @property
    def total(self) -> int:
        """The sum of the rectangle's pixels."""
        top_left, top_right, bottom_left, bottom_right = self.corner_values
        return bottom_right - top_right - bottom_left + top_left


class WindowVerdict(NamedTuple):
    """A cascade's decision on one window.

    Attributes:
        box: The window's ``x, y, width, height`` in pixels of the image.
        patch: Its ``uint8`` pixels at the size of the cascade's window.
        scores: Every stage's score, also after the rejection, shape (n_stages,). NaN if uniform.
        thresholds: The score that each stage requires, shape (n_stages,).
        passed_stage_count: The number of stages before the first rejection.
    """

    box: tuple[int, int, int, int]
    patch: np.ndarray
    scores: np.ndarray
    thresholds: np.ndarray
    passed_stage_count: int

    @property
    def contrast(self) -> float:
        """The standard deviation of the grey levels, without the one-pixel border."""
        return float(self.patch[1:-1, 1:-1].std())

    @property
    def has_low_contrast(self) -> bool:
        """Whether the window is rejected before the first stage."""
        return self.passed_stage_count == 0 and self.contrast <= OPENCV_MIN_STD


def measure_feature(grey: np.ndarray, feature: FeatureProbe) -> list[RectangleSum]:
    """Look up the corners of a feature's rectangles in the integral image.

    Args:
        grey: ``uint8`` image, shape (height, width).
        feature: A result of `FeatureProbe.fit_to_image` for `grey`.

    Returns:
        The terms. The feature's value is the sum of each ``total`` times its rectangle's weight.
    """
    integral = cv2.integral(grey, sdepth=cv2.CV_64F)
    sums = []
    for rectangle in feature.get_rectangles():
        x, y, width, height, _ = rectangle
        corner_values = integral[np.ix_([y, y + height], [x, x + width])].astype(int)
        sums.append(RectangleSum(rectangle, tuple(corner_values.ravel().tolist())))
    return sums


def evaluate_window(
    cascade: HaarCascade, grey: np.ndarray, window: WindowProbe, scale_step: float
) -> WindowVerdict | None:
    """Evaluate a cascade on a window of any position and size.

    Args:
        cascade: The cascade.
        grey: The searched ``uint8`` image, shape (height, width).
        window: It is moved and resized as little as necessary to lie inside `grey`.
        scale_step: The pyramid's scale ratio. A window with the size of a level is read from that
            level, so that it gets the result of the search.

    Returns:
        The decision, or None if `grey` is smaller than the cascade's window.
    """
    base_width, base_height = cascade.window_width, cascade.window_height
    max_scale = min(grey.shape[1] / base_width, grey.shape[0] / base_height)
    if max_scale < 1:
        return None
    scale = min(max(window.width / base_width, 1), max_scale)
    level_scale = scale_step ** round(np.log(scale) / np.log(scale_step))
    if round(base_width * level_scale) == window.width and level_scale <= max_scale:
        scale = level_scale
    level = resize_to_level(grey, np.float32(scale))
    left = min(round(window.x / scale), level.shape[1] - base_width)
    top = min(round(window.y / scale), level.shape[0] - base_height)
    patch = level[top : top + base_height, left : left + base_width].copy()
    width, height = round(base_width * scale), round(base_height * scale)
    x, y = min(window.x, grey.shape[1] - width), min(window.y, grey.shape[0] - height)
    return WindowVerdict(
        (x, y, width, height),
        patch,
        compute_stage_scores(cascade, patch[None])[0],
        np.array([stage.threshold for stage in cascade.stages]),
        int(count_passed_stages(cascade, patch)[0, 0]),
    )


def _round_length(length: int, cell_count: int, limit: int) -> int:
    """Return the positive multiple of `cell_count` up to `limit` that is nearest to `length`."""
    return cell_count * min(max(round(length / cell_count), 1), limit // cell_count)
