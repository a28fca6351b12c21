"""Decode binary PGM and PPM.

These formats have no checksum, so the file length is the only evidence of corruption, and it is
checked exactly.
"""

import re

import numpy as np

from prlib.datasets.limits import check_image_size

_SEPARATOR = rb"(?:\s|#[^\r\n]*+)++"  # Whitespace and comments.
_HEADER = re.compile(rb"P([56])%b(\d++)%b(\d++)%b(\d++)\s" % (_SEPARATOR, _SEPARATOR, _SEPARATOR))
_PGM_MAGIC_NUMBER = 5
_PADDING_BYTES = b"\r\n\0\x1a"


def read_netpbm(data: bytes) -> np.ndarray | None:
    """Decode a binary PGM (P5) or PPM (P6) file.

    Args:
        data: The file's contents.

    Returns:
        `uint8` or `uint16` pixels, shape (height, width) for PGM or (height, width, 3) for PPM.
        None if the header is invalid or the file length does not match it.

    Raises:
        LimitExceededError: If the header declares too many pixels.
    """
    header = _HEADER.match(data)
    if header is None:
        return None
    magic_number, width, height, max_value = map(int, header.groups())
    check_image_size(height, width)
    is_grey = magic_number == _PGM_MAGIC_NUMBER
    dtype = np.dtype(np.uint8 if max_value < 2**8 else ">u2")
    byte_count = height * width * dtype.itemsize * (1 if is_grey else 3)
    if byte_count == 0 or not 0 < max_value < 2**16:
        return None

    offset = header.end()
    if b"\r\n" in header[0] and data[offset - 1 : offset + 1] == b"\r\n":
        offset += 1  # The format allows one whitespace byte here, but Windows programs write two.
    if len(data) < offset + byte_count:
        return None
    # If the header has Windows line endings, trailing bytes mean that a text-mode copy inserted
    # CR bytes among the pixels.
    trailing_bytes = data[offset + byte_count :]
    if trailing_bytes and (b"\r" in header[0] or trailing_bytes.strip(_PADDING_BYTES)):
        return None

    shape = (height, width) if is_grey else (height, width, 3)
    pixels = np.ndarray(shape, dtype, data, offset)
    if max_value < 255:
        return (np.minimum(pixels, max_value) * (255 / max_value)).round().astype(np.uint8)
    return pixels if max_value == 255 else pixels.astype(np.uint16)
