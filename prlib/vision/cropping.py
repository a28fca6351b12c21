"""Face cropping for unaligned images, as in ``load_faces(..., crop=crop_face)``."""

import numpy as np

from prlib.imaging import ensure_grey
from prlib.vision.detection.detector import FaceDetector
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid

CROP_HEIGHT_PIXELS = 112
CROP_WIDTH_PIXELS = 92
CROP_FACE_SIZE_PIXELS = 84
"""Side length of the detected box in the crop, which approximates the framing of ORL."""


def crop_face(image: np.ndarray) -> np.ndarray | None:
    """Crop the largest face of an image and rotate it upright.

    Args:
        image: ``uint8`` array, greyscale (height, width) or BGR (height, width, 3).

    Returns:
        A ``uint8`` greyscale crop of shape (112, 92), or None if no face is detected.

    Raises:
        InputError: If `image` is empty, or has another type or shape.
    """
    pose = find_largest_face(image)
    if pose is None:
        return None
    pyramid = ImagePyramid(ensure_grey(image))
    return pyramid.extract_patch(pose, CROP_FACE_SIZE_PIXELS, CROP_WIDTH_PIXELS, CROP_HEIGHT_PIXELS)


def find_largest_face(image: np.ndarray) -> Pose | None:
    """Detect the largest face of an image, with the default settings.

    Args:
        image: ``uint8`` array, greyscale (height, width) or BGR (height, width, 3).

    Returns:
        The face's pose, or None if no face is detected.

    Raises:
        InputError: If `image` is empty, or has another type or shape.
    """
    poses = FaceDetector().detect(image).poses
    return poses[0] if poses else None
