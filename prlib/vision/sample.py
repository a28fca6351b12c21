"""The sample image, for use without a camera: a public-domain NASA portrait of Eileen Collins."""

import cv2
import numpy as np

from prlib.assets import SAMPLE_PHOTO_PATH


def sample_photo() -> np.ndarray:
    """Load the sample image.

    Returns:
        A new ``uint8`` BGR array, shape (384, 512, 3).
    """
    # cv2.imread cannot open non-ASCII paths on Windows.
    encoded = np.frombuffer(SAMPLE_PHOTO_PATH.read_bytes(), np.uint8)
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
