"""The Viola-Jones baseline: histogram equalisation and one cascade pass over the full image.

References:
    P. Viola and M. Jones, "Rapid object detection using a boosted cascade of simple features",
    CVPR 2001.
"""

import cv2
import numpy as np

from prlib.vision.detection.detections import Detections
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.detection.multiscale import LevelScan, collect_boxes, group_boxes, scan_pyramid
from prlib.vision.detection.settings import DetectorSettings

BASELINE_MIN_FACE_PIXELS = 30
"""The minimum face size if ``settings.smallest_face`` is 0."""


def detect_faces_baseline(grey: np.ndarray, settings: DetectorSettings) -> Detections:
    """Detect the faces that one call of OpenCV's ``detectMultiScale`` detects.

    Args:
        grey: ``uint8`` image, shape (height, width).
        settings: Detector parameters. ``plain`` is ignored.

    Returns:
        Upright detections in descending order of size.
    """
    levels = scan_baseline_pyramid(cv2.equalizeHist(grey) if settings.equalise else grey, settings)
    windows = collect_boxes(levels, len(load_cascade(settings.cascade).stages))
    boxes, _ = group_boxes(windows, settings.neighbours, grey.shape)
    return Detections(sorted(boxes.tolist(), key=lambda box: (-box[2], box)))


def scan_baseline_pyramid(image: np.ndarray, settings: DetectorSettings) -> list[LevelScan]:
    """Evaluate the baseline's windows on a ``uint8`` image, after any histogram equalisation."""
    min_size = settings.smallest_face or BASELINE_MIN_FACE_PIXELS
    return scan_pyramid(load_cascade(settings.cascade), image, settings.scale_step, min_size)
