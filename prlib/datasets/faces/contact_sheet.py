"""Cut one image that shows a grid of faces into its tiles."""

from itertools import product

import numpy as np

from prlib.datasets import limits
from prlib.datasets.faces.load_options import ImageShape
from prlib.errors import InputError

_MAX_GAP_PIXELS = 32
_MAX_SURPLUS_PIXELS = 3  # The published sheet of ORL is 2 pixels wider than its tiles.
_MAX_BACKGROUND_STD = 6  # In grey levels; it allows for JPEG noise.


def cut_tiles(sheet: np.ndarray, shape: ImageShape) -> np.ndarray:
    """Return the tiles row by row, without the blank ones that pad the last row.

    Args:
        sheet: Grey `uint8` image. Its tiles may have uniform gaps and a uniform margin.
        shape: (height, width) of a tile.

    Returns:
        Shape (n_tiles, height, width).

    Raises:
        InputError: If tiles of this shape do not fill the sheet.
        LimitExceededError: If there are too many tiles.
    """
    height, width = shape
    tops, lefts = _find_tile_offsets(sheet, height), _find_tile_offsets(sheet.T, width)
    if not tops or not lefts:
        raise InputError("files.error.sheet_shape", value=shape, sheet_shape=sheet.shape)
    limits.check_face_set_size(image_count=len(tops) * len(lefts), pixel_count=sheet.size)
    tiles = [sheet[y : y + height, x : x + width] for y, x in product(tops, lefts)]
    while len(tiles) > 1 and tiles[-1].std() < 1:
        tiles.pop()
    return np.stack(tiles)


def _find_tile_offsets(sheet: np.ndarray, length: int) -> range | None:
    """Return the offsets along axis 0 at which tiles leave only background between them."""
    is_background = sheet[:, :: 1 + sheet.shape[1] // 500].std(axis=1) < _MAX_BACKGROUND_STD
    best_offsets, best_count = None, 0
    for gap, margin in product(range(_MAX_GAP_PIXELS + 1), repeat=2):
        offsets = range(margin, len(sheet) - length + 1, length + gap)
        if not offsets:
            continue
        surplus = len(sheet) - offsets[-1] - length
        positions = np.arange(len(sheet)) - margin
        is_outside = (positions < 0) | (positions % (length + gap) >= length)
        is_outside[len(sheet) - surplus :] = surplus > _MAX_SURPLUS_PIXELS
        is_centred = surplus - margin in (0, gap) or (not margin and surplus <= _MAX_SURPLUS_PIXELS)
        # Of the grids that fit, the right one leaves the least background inside its tiles.
        count = len(offsets) * len(sheet) + int(is_outside.sum())
        if is_centred and is_background[is_outside].all() and count > best_count:
            best_offsets, best_count = offsets, count
    return best_offsets
