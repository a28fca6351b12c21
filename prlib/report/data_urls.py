"""``data:`` URLs, which embed files in pages, charts and reports."""

import base64
import io

import numpy as np
from PIL import Image

from prlib.imaging import resize_to_max_side


def encode_data_url(content: bytes, mime_type: str) -> str:
    """Encode a file as a base64 data URL.

    Args:
        content: Contents of the file.
        mime_type: Media type, such as ``"image/png"``.

    Returns:
        The URL.
    """
    return f"data:{mime_type};base64,{base64.b64encode(content).decode()}"


def encode_image_url(image: np.ndarray, max_side: int) -> str:
    """Resize an image for display and encode it as a PNG data URL.

    Args:
        image: Greyscale or RGB `uint8` image.
        max_side: Length of the longer side after resizing, in pixels.

    Returns:
        The URL.
    """
    buffer = io.BytesIO()
    Image.fromarray(resize_to_max_side(image, max_side)).save(buffer, "png", compress_level=1)
    return encode_data_url(buffer.getvalue(), "image/png")
