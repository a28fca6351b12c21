"""In-memory encoding of images as JPEG and PNG."""

import numpy as np


def encode_jpeg(image: np.ndarray, quality: int = 92) -> bytes:
    """Encode an image as JPEG.

    Args:
        image: Greyscale or BGR `uint8` image.
        quality: JPEG quality, from 0 to 100.

    Returns:
        The contents of the JPEG file.
    """
    import cv2

    _, buffer = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return buffer.tobytes()


def encode_png(image: np.ndarray) -> bytes:
    """Encode a greyscale or BGR `uint8` image as PNG."""
    import cv2

    _, buffer = cv2.imencode(".png", image)
    return buffer.tobytes()
