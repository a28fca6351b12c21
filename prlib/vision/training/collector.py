"""Training samples from video frames, by tracking a box round any object."""

from collections.abc import Sequence

import cv2
import numpy as np

from prlib.errors import InputError
from prlib.imaging import compute_scaled_shape, ensure_grey, resize_image
from prlib.vision.detection.engine.evaluator import OPENCV_MIN_STD
from prlib.vision.training.patches import MAX_ASPECT_RATIO, PATCH_SIDE_PIXELS

MIN_BOX_SIDE_PIXELS = 16
MAX_PATCH_COUNT = 2000
MAX_BACKGROUND_COUNT = 16
_TEMPLATE_SIDE_PIXELS = 32
_SEARCH_RADIUS_PIXELS = 16
"""In pixels of the template."""
_SCALE_FACTORS = (1, 0.96, 1.04)
_RECOVERY_SCALE_FACTORS = (1, 0.8, 0.9, 1.1, 1.25)
_SHADING_SIGMA_PIXELS = 4
_MIN_CORRELATION = 0.55
_MIN_RECOVERY_CORRELATION = 0.65
_LEARNING_RATE = 0.15
_FIRST_TEMPLATE_WEIGHT = 0.3
"""The share of the first frame in the template, which limits drift."""
_ERASED_SCALE = 1.3

type Box = tuple[int, int, int, int]


class PatchCollector:
    """Follows an object by normalised cross-correlation, and keeps a patch of it from each frame.

    Args:
        frame: The first grey or BGR ``uint8`` frame.
        box: The object's x, y, width and height in that frame.

    Raises:
        InputError: If `box` is too small, too elongated, not in the frame, or without contrast.
    """

    def __init__(self, frame: np.ndarray, box: Sequence[float] | np.ndarray) -> None:
        grey = ensure_grey(frame)
        corner, self._size = _clip_box(box, grey.shape)
        self._centre = corner + self._size / 2
        self._frame_shape = grey.shape
        box_shape = self._size[::-1].astype(int).tolist()
        self._patch_shape = compute_scaled_shape(box_shape, PATCH_SIDE_PIXELS)
        self._template_shape = compute_scaled_shape(box_shape, _TEMPLATE_SIDE_PIXELS)
        crop = _crop_box(grey, self._centre, self._size)
        if crop.std() <= OPENCV_MIN_STD / 2:
            raise InputError("training.error.flat_box")
        self._first_template = self._recent_template = self._create_template(crop)
        self._is_lost = False
        self._patches: list[np.ndarray] = []
        self._backgrounds: list[np.ndarray] = []
        self._background_interval = 1
        self._store_samples(grey)

    @property
    def patch_count(self) -> int:
        """The number of patches so far. Collection ends at `MAX_PATCH_COUNT`."""
        return len(self._patches)

    @property
    def patches(self) -> np.ndarray:
        """The ``uint8`` patches, shape (n_patches, height, width), with a longer side of 24."""
        return np.array(self._patches)

    @property
    def backgrounds(self) -> list[np.ndarray]:
        """Up to 16 evenly spaced grey frames, in which the object is erased."""
        return list(self._backgrounds)

    def update(self, frame: np.ndarray) -> Box | None:
        """Locate the object in the next frame, and store its patch.

        Args:
            frame: A grey or BGR ``uint8`` frame. One of another size is scaled to the first one's.

        Returns:
            The object's box in `frame`, or None if it is not found.

        Raises:
            InputError: If the frame's aspect ratio differs from the first frame's.
        """
        grey = ensure_grey(frame)
        scale_y, scale_x = np.divide(grey.shape, self._frame_shape)
        if not np.isclose(scale_x, scale_y, rtol=0.03):
            expected, actual = (f"{w}×{h}" for h, w in (self._frame_shape, grey.shape))
            raise InputError("training.error.frame_shape", expected=expected, actual=actual)
        grey = resize_image(grey, self._frame_shape, interpolation="area")
        weight = _FIRST_TEMPLATE_WEIGHT
        reference = weight * self._first_template + (1 - weight) * self._recent_template
        centre = self._search_centre(grey, reference)
        factors = _RECOVERY_SCALE_FACTORS if self._is_lost else _SCALE_FACTORS
        sizes = [self._size * factor for factor in factors]
        sizes = [
            size
            for size in sizes
            if size.min() >= MIN_BOX_SIDE_PIXELS / 2 and (size <= grey.shape[::-1]).all()
        ]
        templates = [self._create_template(_crop_box(grey, centre, size)) for size in sizes]
        correlations = [np.mean(template * reference) / reference.std() for template in templates]
        best = int(np.argmax(correlations))
        required = _MIN_RECOVERY_CORRELATION if self._is_lost else _MIN_CORRELATION
        self._is_lost = not correlations[best] >= required
        if self._is_lost:
            return None
        size, template = sizes[best], templates[best]
        self._centre, self._size = centre, size
        self._recent_template = self._recent_template + _LEARNING_RATE * (
            template - self._recent_template
        )
        if self.patch_count < MAX_PATCH_COUNT:
            self._store_samples(grey)
        x, y, width, height = (
            np.rint(scale_x * np.append(centre - size / 2, size)).astype(int).tolist()
        )
        return x, y, width, height

    def _create_template(self, crop: np.ndarray) -> np.ndarray:
        template = _remove_shading(resize_image(crop, self._template_shape, interpolation="area"))
        return (template - template.mean()) / max(template.std(), 0.1)

    def _search_centre(self, grey: np.ndarray, template: np.ndarray) -> np.ndarray:
        """Return the best match near the last position or, if the object is lost, anywhere."""
        frame_size = np.array(grey.shape[::-1])
        template_size = np.array(self._template_shape[::-1])
        step = self._size / template_size
        reach = frame_size if self._is_lost else self._size / 2 + _SEARCH_RADIUS_PIXELS * step
        corners = np.rint([self._centre - reach, self._centre + reach])
        start, stop = corners.clip(0, frame_size).astype(int)
        region_size = np.maximum(np.rint((stop - start) / step).astype(int), template_size)
        crop = grey[start[1] : stop[1], start[0] : stop[0]]
        region = _remove_shading(
            resize_image(crop, region_size[::-1].tolist(), interpolation="area")
        )
        correlations = cv2.matchTemplate(region, template, cv2.TM_CCOEFF_NORMED)
        _, _, _, (x, y) = cv2.minMaxLoc(correlations)
        corner = (_refine_peak(correlations[y], x), _refine_peak(correlations[:, x], y))
        return start + (corner + template_size / 2) * (stop - start) / region_size

    def _store_samples(self, grey: np.ndarray) -> None:
        if self.patch_count % self._background_interval == 0:
            if len(self._backgrounds) == MAX_BACKGROUND_COUNT:
                self._backgrounds = self._backgrounds[::2]
                self._background_interval *= 2
            self._backgrounds.append(self._erase_object(grey))
        self._patches.append(
            resize_image(
                _crop_box(grey, self._centre, self._size), self._patch_shape, interpolation="area"
            )
        )

    def _erase_object(self, grey: np.ndarray) -> np.ndarray:
        reach = _ERASED_SCALE * self._size / 2
        left, top, right, bottom = (
            np.append(self._centre - reach, self._centre + reach).clip(0).astype(int)
        )
        erased = grey.copy()
        erased[top:bottom, left:right] = grey[top:bottom, left:right].mean()
        return erased


def _crop_box(grey: np.ndarray, centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    return cv2.getRectSubPix(grey, np.rint(size).astype(int).tolist(), (centre - 0.5).tolist())


def _remove_shading(image: np.ndarray) -> np.ndarray:
    """Remove the low frequencies, in which unrelated regions often correlate."""
    pixels = image.astype(np.float32)
    return pixels - cv2.GaussianBlur(pixels, (0, 0), _SHADING_SIGMA_PIXELS)


def _refine_peak(values: np.ndarray, index: int) -> float:
    """Return the vertex of the parabola through a maximum and its two neighbours."""
    if not 0 < index < len(values) - 1:
        return index
    before, peak, after = values[index - 1 : index + 2].tolist()
    return index + (after - before) / (2 * (2 * peak - before - after) + 1e-9)


def _clip_box(
    box: Sequence[float] | np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the corner and the size of the part of `box` that is inside a frame."""
    values = np.asarray(box, float)
    if values.shape == (4,) and np.isfinite(values).all():
        start, stop = np.rint([values[:2], values[:2] + values[2:]]).clip(0, shape[::-1])
        size = stop - start
        if size.min() >= max(MIN_BOX_SIDE_PIXELS, size.max() / MAX_ASPECT_RATIO):
            return start, size
    raise InputError(
        "training.error.box_size",
        minimum=MIN_BOX_SIDE_PIXELS,
        ratio=MAX_ASPECT_RATIO,
        box=str(np.asarray(box).tolist()),
    )
