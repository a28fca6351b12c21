"""The raster figures of "How it works" and of training. All are ``uint8`` BGR images."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from prlib.imaging import (
    convert_hex_to_bgr,
    copy_as_bgr,
    downscale_image,
    make_image_grid,
    resize_image,
)
from prlib.palette import COLOURS
from prlib.vision.detection.haar_cascade import HaarFeature, WeightedRectangle
from prlib.vision.effects.text import render_text_mask
from prlib.vision.explanation import MAX_DISPLAYED_SIDE_PIXELS, LevelWindow, PyramidLevel

WINDOW_COLOUR = convert_hex_to_bgr(COLOURS[1])
FACE_COLOUR = convert_hex_to_bgr(COLOURS[2])
WHITE = (255, 255, 255)
BLACK = (0, 0, 0)
BACKGROUND_GREY_LEVEL = 244
TEXT_GREY_LEVEL = 40

FEATURE_IMAGE_SIZE_PIXELS = 240
"""Side length of a feature's image, which is a multiple of every cascade's window size."""
FEATURE_OPACITY = 0.7
PATCH_SIZE_PIXELS = 96
CROP_SIZE_PIXELS = 176
OVERLAY_SIDE_PIXELS = 900
"""The longer side to which an image is resized before boxes are drawn, so that lines are thin."""
OVERLAY_BRIGHTNESS = 0.7
"""The factor by which the image under the boxes is dimmed."""
MAX_OUTLINE_COUNT = 400
"""More windows than this are drawn as a density of centre points."""
MAX_THICK_OUTLINE_COUNT = 100
MAX_OPAQUE_POINT_COUNT = 6000
"""With more centre points than this, each is drawn fainter."""
LEVEL_MAGNIFICATION = 2
MIN_WINDOW_OUTLINE_PIXELS = 4
MIN_LABEL_FONT_PIXELS = 22
ROW_WIDTH_TO_FONT_SIZE_RATIO = 56

EXAMPLE_WINDOW_SIZE_PIXELS = 6
_EXAMPLE_EXTENT = WeightedRectangle(0, 0, 6, 6, -1)
EXAMPLE_FEATURES = (
    HaarFeature(_EXAMPLE_EXTENT, (WeightedRectangle(0, 0, 6, 3, 2),)),
    HaarFeature(_EXAMPLE_EXTENT, (WeightedRectangle(2, 0, 2, 6, 3),)),
    HaarFeature(_EXAMPLE_EXTENT, (WeightedRectangle(2, 2, 2, 2, 9),)),
    HaarFeature(
        _EXAMPLE_EXTENT, (WeightedRectangle(0, 0, 3, 3, 2), WeightedRectangle(3, 3, 3, 3, 2))
    ),
)
"""One feature of each kind: edge, line, centre-surround and diagonal."""


def fit_to_display(image: np.ndarray) -> np.ndarray:
    """Downscale an image to at most `MAX_DISPLAYED_SIDE_PIXELS` per side."""
    return downscale_image(image, MAX_DISPLAYED_SIDE_PIXELS, interpolation="area")


def draw_pyramid_level(
    level: PyramidLevel, window_size: int, best_window: LevelWindow | None
) -> np.ndarray:
    """Draw a pyramid level with the outline of one window.

    Args:
        level: The level to draw.
        window_size: Side length of the cascade's window, in pixels.
        best_window: The outline is centred on this window's position, and has `FACE_COLOUR` on its
            level. If None, the outline is centred on the image.

    Returns:
        The level, magnified by `LEVEL_MAGNIFICATION`, or by less for a large searched image.
    """
    height, width = level.image.shape
    level_size = np.array([width, height])
    centre = level_size / 2
    colour = WINDOW_COLOUR
    if best_window:
        best_centre = np.array([best_window.x, best_window.y]) + window_size / 2
        centre = best_centre * best_window.level.scale_factor / level.scale_factor
        if best_window.level is level:
            colour = FACE_COLOUR
    left, top = np.clip(centre - window_size / 2, 0, level_size - window_size).round().astype(int)
    scale = LEVEL_MAGNIFICATION * min(
        MAX_DISPLAYED_SIDE_PIXELS / max(level.searched_image.shape), 1
    )
    outline_size = max(round(scale * window_size), MIN_WINDOW_OUTLINE_PIXELS)
    box = [round(scale * left), round(scale * top), outline_size, outline_size]
    shape = (math.ceil(scale * height), math.ceil(scale * width))
    image = resize_image(level.image, shape, interpolation="nearest" if scale >= 1 else "area")
    return cv2.rectangle(copy_as_bgr(image), box, colour, thickness=3)


def draw_feature_on_window(
    feature: HaarFeature, window: LevelWindow, window_size: int
) -> np.ndarray:
    """Draw a Haar feature translucently over the pixels of a window.

    Args:
        feature: The feature to draw.
        window: The window whose pixels form the background.
        window_size: Side length of the cascade's window, in pixels.

    Returns:
        A square image of `FEATURE_IMAGE_SIZE_PIXELS`.
    """
    level, left, top = window
    pixels = level.image[top : top + window_size, left : left + window_size]
    return draw_feature_on_patch(feature, pixels)


def draw_feature_on_patch(feature: HaarFeature, patch: np.ndarray) -> np.ndarray:
    """Draw an upright feature translucently over a grey `patch` of the cascade's window size."""
    background = _enlarge_patch(patch, FEATURE_IMAGE_SIZE_PIXELS)
    overlay = _draw_feature(background, feature, max(patch.shape))
    return cv2.addWeighted(overlay, FEATURE_OPACITY, background, 1 - FEATURE_OPACITY, 0)


def draw_probes(
    grey: np.ndarray, rectangles: Sequence[WeightedRectangle], window_box: Sequence[int]
) -> np.ndarray:
    """Draw a feature's `rectangles`, the whole first, and a window's outline on a grey image."""
    background = copy_as_bgr(grey)
    overlay = background.copy()
    for index, rectangle in enumerate(rectangles):
        cv2.rectangle(overlay, rectangle[:4], BLACK if index else WHITE, cv2.FILLED)
    image = cv2.addWeighted(overlay, FEATURE_OPACITY, background, 1 - FEATURE_OPACITY, 0)
    cv2.rectangle(image, rectangles[0][:4], WINDOW_COLOUR, thickness=1)
    return cv2.rectangle(image, window_box, FACE_COLOUR, thickness=2)


def draw_box_crop(crop: np.ndarray) -> np.ndarray:
    """Enlarge a grey square `crop`, and outline its middle half."""
    size = CROP_SIZE_PIXELS
    box = [size // 4, size // 4, size // 2, size // 2]
    return cv2.rectangle(_enlarge_patch(crop, size), box, WINDOW_COLOUR, thickness=2)


def make_patch_grid(
    patches: np.ndarray, column_count: int, labels: Sequence[str] | None = None
) -> np.ndarray:
    """Enlarge grey `patches` (n, height, width), and arrange them with optional `labels`."""
    images = [_enlarge_patch(patch, PATCH_SIZE_PIXELS) for patch in patches]
    if labels is None:
        return make_image_grid(images, column_count, gap=4, background=BACKGROUND_GREY_LEVEL)
    return make_labelled_grid(images, labels, column_count)


def draw_example_feature(feature: HaarFeature) -> np.ndarray:
    """Draw one of `EXAMPLE_FEATURES` as a square image of `FEATURE_IMAGE_SIZE_PIXELS`."""
    shape = (FEATURE_IMAGE_SIZE_PIXELS, FEATURE_IMAGE_SIZE_PIXELS, 3)
    background = np.full(shape, BACKGROUND_GREY_LEVEL, np.uint8)
    return _draw_feature(background, feature, EXAMPLE_WINDOW_SIZE_PIXELS)


def draw_windows(grey: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Draw windows as outlines or, above `MAX_OUTLINE_COUNT`, as centre points.

    Args:
        grey: The searched ``uint8`` image, shape (height, width).
        boxes: ``x, y, width, height`` in the pixels of `grey`, shape (n_windows, 4).

    Returns:
        The dimmed image with the windows, resized to `OVERLAY_SIDE_PIXELS`.
    """
    image, scale = _create_overlay_background(grey)
    if len(boxes) > MAX_OUTLINE_COUNT:
        centres = boxes[:, :2] + boxes[:, 2:] / 2
        return _draw_point_density(image, (centres * scale).astype(int))
    thickness = 2 if len(boxes) <= MAX_THICK_OUTLINE_COUNT else 1
    for box in (boxes * scale).round().astype(int).tolist():
        cv2.rectangle(image, box, WINDOW_COLOUR, thickness)
    return image


def draw_groups(grey: np.ndarray, boxes: np.ndarray, window_counts: np.ndarray) -> np.ndarray:
    """Draw grouped detections, each labelled with its number of windows.

    Args:
        grey: The searched ``uint8`` image, shape (height, width).
        boxes: ``x, y, width, height`` in the pixels of `grey`, shape (n_faces, 4).
        window_counts: The number of windows in each group, shape (n_faces,).

    Returns:
        The dimmed image with the boxes, resized to `OVERLAY_SIDE_PIXELS`.
    """
    full_label_box_size = 70
    image, scale = _create_overlay_background(grey)
    scaled_boxes = (boxes * scale).round().astype(int).tolist()
    for box, window_count in zip(scaled_boxes, window_counts, strict=True):
        left, top, size, _ = box
        # Labels shrink with their boxes, so that they do not overlap in a crowd.
        ratio = min(max(size / full_label_box_size, 0.55), 1)
        cv2.rectangle(image, box, FACE_COLOUR, thickness=round(3 * ratio))
        origin = (left, round(max(top - 8 * ratio, 24 * ratio)))
        font = cv2.FONT_HERSHEY_DUPLEX
        cv2.putText(image, str(window_count), origin, font, 0.9 * ratio, WHITE, round(2 * ratio))
    return image


def make_labelled_grid(
    images: Sequence[np.ndarray],
    labels: Sequence[str],
    column_count: int,
    *,
    reserve_columns: bool = False,
) -> np.ndarray:
    """Arrange images in a grid, with a label below each.

    Args:
        images: BGR images, which may differ in size.
        labels: One label per image.
        column_count: Images per row.
        reserve_columns: Whether a single incomplete row keeps the width of a full one.

    Returns:
        The grid, with a font size proportional to the width of the first row.
    """
    row_width = sum(image.shape[1] for image in images[:column_count])
    font_size = max(row_width // ROW_WIDTH_TO_FONT_SIZE_RATIO, MIN_LABEL_FONT_PIXELS)
    label_gap = font_size // 4
    padding = font_size // 2
    cells = [
        make_image_grid(
            [image, _render_label(label, font_size)],
            column_count=1,
            gap=label_gap,
            margin=(label_gap, 0, 0, 0),
            background=BACKGROUND_GREY_LEVEL,
        )
        for image, label in zip(images, labels, strict=True)
    ]
    return make_image_grid(
        cells,
        column_count,
        gap=(padding, 2 * padding),
        margin=(padding, padding, 0, padding),
        background=BACKGROUND_GREY_LEVEL,
        reserve_columns=reserve_columns,
    )


def _enlarge_patch(patch: np.ndarray, side: int) -> np.ndarray:
    """Return a grey `patch` as BGR, with `side` pixels on its longer side."""
    height, width = (length * side // max(patch.shape) for length in patch.shape)
    return copy_as_bgr(resize_image(patch, (height, width), interpolation="cubic"))


def _draw_feature(background: np.ndarray, feature: HaarFeature, window_size: int) -> np.ndarray:
    """Return a copy of `background` with the outer rectangle white and the inner ones black."""
    image = background.copy()
    outer_box = _scale_rectangle(feature.outer, window_size)
    cv2.rectangle(image, outer_box, WHITE, cv2.FILLED)
    for rectangle in feature.inner:
        cv2.rectangle(image, _scale_rectangle(rectangle, window_size), BLACK, cv2.FILLED)
    return cv2.rectangle(image, outer_box, WINDOW_COLOUR, thickness=2)


def _scale_rectangle(rectangle: WeightedRectangle, window_size: int) -> list[int]:
    box = (rectangle.x, rectangle.y, rectangle.width, rectangle.height)
    return [value * FEATURE_IMAGE_SIZE_PIXELS // window_size for value in box]


def _create_overlay_background(grey: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the resized and dimmed BGR image, and its scale relative to `grey`."""
    scale = OVERLAY_SIDE_PIXELS / max(grey.shape)
    shape = (math.ceil(scale * grey.shape[0]), math.ceil(scale * grey.shape[1]))
    resized = resize_image(grey, shape, interpolation="cubic" if scale >= 1 else "area")
    return copy_as_bgr(cv2.convertScaleAbs(resized, alpha=OVERLAY_BRIGHTNESS)), scale


def _draw_point_density(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Blend blurred ``x, y`` points (n_points, 2) into `image`, as stacked translucent layers."""
    x, y = points.T
    point_counts = np.zeros(image.shape[:2], np.float32)
    np.add.at(point_counts, (y, x), 1)
    density = cv2.GaussianBlur(point_counts, (0, 0), sigmaX=1.1)
    absorbance_per_point = 12 * min(MAX_OPAQUE_POINT_COUNT / len(points), 1) ** 0.7
    opacity = 1 - np.exp(-absorbance_per_point * density)
    return cv2.blendLinear(np.full_like(image, WINDOW_COLOUR), image, opacity, 1 - opacity)


def _render_label(text: str, font_size: int) -> np.ndarray:
    coverage = render_text_mask(text, font_size) / 255
    grey = BACKGROUND_GREY_LEVEL + coverage * (TEXT_GREY_LEVEL - BACKGROUND_GREY_LEVEL)
    return copy_as_bgr(grey.astype(np.uint8))
