"""The size and position of the faces' labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from prlib.vision.effects.text import render_text_mask

MIN_FONT_SIZE_PIXELS = 10

_FONT_TO_FACE_WIDTH_RATIO = 0.2
# A large image is displayed at a reduced size, so the limits are relative to its longer side.
_MIN_FONT_TO_IMAGE_RATIO = 1 / 100
_MAX_FONT_TO_IMAGE_RATIO = 1 / 24
_FONT_SIZE_STEP = 1.2
"""The ratio of consecutive sizes, so that a moving face's label is rarely rendered again."""
_MAX_COVERED_FACE_FRACTION = 0.15


class Label(NamedTuple):
    """The text of one face.

    Attributes:
        text: The full text.
        short_text: Replaces `text` where that does not fit.
        is_required: Whether the label is placed first, and drawn even if it covers other faces.
    """

    text: str
    short_text: str
    is_required: bool = False


class PlacedLabel(NamedTuple):
    """A label that lies inside the image.

    Attributes:
        face_index: The face that it belongs to.
        mask: The text's opacity, `uint8` of shape (height, width), with padding.
        left: The x coordinate of `mask` in pixels.
        top: The y coordinate of `mask` in pixels.
    """

    face_index: int
    mask: np.ndarray
    left: int
    top: int

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        """The left, top, right and bottom edges in pixels."""
        height, width = self.mask.shape
        return self.left, self.top, self.left + width, self.top + height


def compute_font_size(face_width: float, image_shape: Sequence[int]) -> int:
    """Return the font size in pixels for a face's label, which is proportional within limits."""
    longer_side = max(image_shape[:2])
    size = np.clip(
        _FONT_TO_FACE_WIDTH_RATIO * face_width,
        _MIN_FONT_TO_IMAGE_RATIO * longer_side,
        _MAX_FONT_TO_IMAGE_RATIO * longer_side,
    )
    step_count = round(np.log(size / MIN_FONT_SIZE_PIXELS) / np.log(_FONT_SIZE_STEP))
    return round(MIN_FONT_SIZE_PIXELS * _FONT_SIZE_STEP ** max(step_count, 0))


def render_label_mask(text: str, font_size: int, image_shape: Sequence[int]) -> np.ndarray:
    """Render padded text that fits an image, by reducing its size and then by truncating it."""
    image_height, image_width = image_shape[:2]
    length = len(text)
    while True:
        mask = render_text_mask(text if length == len(text) else f"{text[:length]}…", font_size)
        padding = len(mask) // 6
        if mask.shape[1] + 2 * padding <= image_width or length <= 1:
            return np.pad(mask, ((0, 0), (padding, padding)))[:image_height, :image_width]
        if font_size > MIN_FONT_SIZE_PIXELS:
            font_size = max(round(font_size / _FONT_SIZE_STEP), MIN_FONT_SIZE_PIXELS)
        else:
            length = min(length - 1, max(length * image_width // mask.shape[1], 1))


def place_labels(
    labels: Sequence[Label],
    face_bounds: np.ndarray,
    font_sizes: Sequence[int],
    image_shape: Sequence[int],
) -> list[PlacedLabel]:
    """Place each label below or above its face, clear of the other labels and faces.

    Args:
        labels: One label per face.
        face_bounds: Each face's left, top, right and bottom edges in pixels, shape (n_faces, 4).
        font_sizes: One size per face, in pixels.
        image_shape: The image's height and width.

    Returns:
        The labels, without the optional ones for which no position is clear.
    """
    face_areas = np.prod(face_bounds[:, 2:] - face_bounds[:, :2], axis=1)
    placed_labels: list[PlacedLabel] = []

    def measure_conflicts(candidate: PlacedLabel) -> tuple[float, int]:
        """Return the covered area of other labels, and the number of other faces covered."""
        label_bounds = np.reshape([label.bounds for label in placed_labels], (-1, 4))
        face_overlaps = _compute_overlap_areas(candidate.bounds, face_bounds)
        face_overlaps[candidate.face_index] = 0
        covered_count = np.count_nonzero(face_overlaps > _MAX_COVERED_FACE_FRACTION * face_areas)
        return _compute_overlap_areas(candidate.bounds, label_bounds).sum(), int(covered_count)

    for index in sorted(range(len(labels)), key=lambda index: not labels[index].is_required):
        label = labels[index]
        conflicts = []
        for candidate in _generate_candidates(
            index, label, face_bounds[index], font_sizes[index], image_shape
        ):
            conflict = measure_conflicts(candidate)
            if not any(conflict):
                placed_labels.append(candidate)
                break
            conflicts.append((conflict, candidate))
        else:
            if label.is_required:
                placed_labels.append(min(conflicts, key=lambda item: item[0])[1])
    return placed_labels


def _generate_candidates(
    face_index: int, label: Label, bounds: np.ndarray, font_size: int, image_shape: Sequence[int]
) -> Iterator[PlacedLabel]:
    """Generate the texts and positions in order of preference, shifted to lie inside the image."""
    left, top, right, bottom = bounds.tolist()
    for text in dict.fromkeys((label.text, label.short_text)):
        mask = render_label_mask(text, font_size, image_shape)
        height, width = mask.shape
        for y in (bottom, top - height):
            for x in (left, right - width):
                inner_x = min(max(x, 0), image_shape[1] - width)
                inner_y = min(max(y, 0), image_shape[0] - height)
                yield PlacedLabel(face_index, mask, inner_x, inner_y)


def _compute_overlap_areas(bounds: Sequence[int], other_bounds: np.ndarray) -> np.ndarray:
    near_corners = np.maximum(other_bounds[:, :2], bounds[:2])
    far_corners = np.minimum(other_bounds[:, 2:], bounds[2:])
    return np.prod(np.maximum(far_corners - near_corners, 0), axis=1)
