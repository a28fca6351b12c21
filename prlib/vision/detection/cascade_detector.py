"""Detection with any Haar cascade, as by one call of OpenCV's ``detectMultiScale``."""

import cv2
import numpy as np

from prlib.imaging import ensure_grey
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.engine.tables import build_tables
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.detection.multiscale import collect_boxes, group_boxes, scan_pyramid
from prlib.vision.detection.settings import DetectorSettings

MAX_GROUPED_WINDOW_COUNT = 4000
"""Grouping takes quadratic time, so a cascade that accepts more windows has them subsampled."""
MAX_SEARCH_SIDE_PIXELS = 1600
"""By default, pyramid levels with a longer side are not searched."""


class CascadeDetector:
    """A thread-safe detector that runs one cascade over an image pyramid.

    Args:
        cascade: A trained, loaded or uploaded cascade.
        settings: The search parameters; ``cascade`` and ``plain`` are ignored. If ``smallest_face``
            is 0, the minimum size is the window's, or proportionally more in an image that is
            larger than 1,600 pixels.

    Raises:
        InputError: If `cascade` is invalid.
    """

    def __init__(self, cascade: HaarCascade, settings: DetectorSettings | None = None) -> None:
        build_tables(cascade)
        self.cascade = cascade
        self.settings = settings or DetectorSettings()

    def detect(self, image: np.ndarray) -> Detections:
        """Detect objects in a grey or BGR ``uint8`` image, in descending order of score."""
        return Detections(self.detect_with_scores(image)[0])

    def detect_with_scores(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Detect objects, and count the windows that support each.

        Args:
            image: A grey or BGR ``uint8`` image.

        Returns:
            The boxes, shape (n, 4), and their numbers of windows in descending order, shape (n,).

        Raises:
            InputError: If `image` is not an image.
        """
        cascade, settings = self.cascade, self.settings
        grey = ensure_grey(image)
        if settings.equalise:
            grey = cv2.equalizeHist(grey)
        window_side = min(cascade.window_width, cascade.window_height)
        min_size = settings.smallest_face or window_side * max(grey.shape) / MAX_SEARCH_SIDE_PIXELS
        levels = scan_pyramid(cascade, grey, settings.scale_step, min_size)
        windows = collect_boxes(levels, len(cascade.stages))
        step = 1 + len(windows) // MAX_GROUPED_WINDOW_COUNT
        boxes, counts = group_boxes(windows[::step], settings.neighbours, grey.shape)
        order = np.argsort(-counts, kind="stable")
        return boxes[order], counts[order]
