"""Running any cascade beside OpenCV's face cascade."""

from typing import NamedTuple

import cv2
import numpy as np

from prlib.imaging import convert_hex_to_bgr, copy_as_bgr, ensure_grey
from prlib.palette import COLOURS
from prlib.vision.detection.cascade_detector import CascadeDetector
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.haar_cascade import HaarCascade, load_cascade
from prlib.vision.detection.settings import DetectorSettings

OPENCV_COLOUR, CUSTOM_COLOUR = COLOURS[:2]
_IMAGE_TO_LINE_WIDTH_RATIO = 300


class ComparedBoxes(NamedTuple):
    """The detections of two cascades in one image.

    Attributes:
        custom: Those of the trained or uploaded cascade.
        opencv: Those of OpenCV's cascade.
    """

    custom: Detections
    opencv: Detections


class CascadeComparison:
    """Searches images with two cascades and the same parameters. It is thread-safe.

    Args:
        cascade: The trained or uploaded cascade.
        settings: The search parameters. ``settings.cascade`` selects OpenCV's cascade.

    Raises:
        InputError: If `cascade` is invalid.
    """

    def __init__(self, cascade: HaarCascade, settings: DetectorSettings | None = None) -> None:
        settings = settings or DetectorSettings()
        self._detectors = [
            CascadeDetector(item, settings) for item in (cascade, load_cascade(settings.cascade))
        ]

    def detect(self, image: np.ndarray) -> ComparedBoxes:
        """Run both cascades on a grey or BGR ``uint8`` image."""
        grey = ensure_grey(image)
        return ComparedBoxes(*(detector.detect(grey) for detector in self._detectors))

    def annotate(self, image: np.ndarray) -> np.ndarray:
        """Return a BGR copy of a grey or BGR ``uint8`` image, with the boxes of both cascades."""
        annotated = copy_as_bgr(image)
        draw_compared_boxes(annotated, self.detect(image))
        return annotated


def draw_compared_boxes(image: np.ndarray, compared: ComparedBoxes) -> None:
    """Draw OpenCV's boxes, and thicker custom ones, on the BGR `image` in place."""
    thickness = max(round(max(image.shape[:2]) / _IMAGE_TO_LINE_WIDTH_RATIO), 1)
    for detections, colour, line_width in (
        (compared.opencv, OPENCV_COLOUR, thickness),
        (compared.custom, CUSTOM_COLOUR, thickness + 1),
    ):
        for box in detections.boxes.tolist():
            cv2.rectangle(image, box, convert_hex_to_bgr(colour), line_width)
