"""Composition of several images into one."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from prlib.imaging.resize import resize_image

_OPAQUE = 255
_MAX_THUMBNAIL_ASPECT_RATIO = 2


def make_image_grid(
    images: Sequence[np.ndarray] | np.ndarray,
    column_count: int,
    *,
    gap: int | tuple[int, int] = 2,
    margin: tuple[int, int, int, int] = (0, 0, 0, 0),
    background: int | None = 255,
    reserve_columns: bool = True,
) -> np.ndarray:
    """Arrange images in rows, from left to right.

    The images may differ in size. Each row is aligned left, and its images share a bottom edge.

    Args:
        images: At least one `uint8` image. All have the same number of channels.
        column_count: Number of images per row.
        gap: Spacing between images in pixels, as one value or as (vertical, horizontal).
        margin: Outer (top, right, bottom, left) margin in pixels.
        background: Grey level of the background. None adds an alpha channel, in which the
            background is transparent.
        reserve_columns: With fewer than `column_count` images, whether to leave an empty cell of
            the last image's width for each missing one.

    Returns:
        The composite `uint8` image.
    """
    row_gap, column_gap = (gap, gap) if isinstance(gap, int) else gap
    top_margin, right_margin, bottom_margin, left_margin = margin
    cells = [_add_alpha_channel(image) if background is None else image for image in images]
    rows = [cells[start : start + column_count] for start in range(0, len(cells), column_count)]

    row_heights = [max(cell.shape[0] for cell in row) for row in rows]
    content_height = sum(row_heights) + row_gap * (len(rows) - 1)
    content_width = max(sum(cell.shape[1] + column_gap for cell in row) for row in rows)
    content_width -= column_gap
    if reserve_columns and len(cells) < column_count:
        content_width += (column_count - len(cells)) * (cells[-1].shape[1] + column_gap)

    grid_shape = (
        top_margin + content_height + bottom_margin,
        left_margin + content_width + right_margin,
        *cells[0].shape[2:],
    )
    grid = np.full(grid_shape, background or 0, np.uint8)
    top = top_margin
    for row, row_height in zip(rows, row_heights, strict=True):
        bottom = top + row_height
        left = left_margin
        for cell in row:
            height, width = cell.shape[:2]
            grid[bottom - height : bottom, left : left + width] = cell
            left += width + column_gap
        top = bottom + row_gap
    return grid


def make_thumbnail_row(images: np.ndarray, height: int, min_column_count: int = 0) -> Image.Image:
    """Arrange thumbnails of greyscale images in one row on a transparent background.

    Args:
        images: `uint8` array of shape (n, h, w), with n >= 1.
        height: Thumbnail height in pixels. The width keeps the aspect ratio, up to 2:1.
        min_column_count: Minimum length of the row in thumbnails, so that several rows align.

    Returns:
        An image in Pillow's mode ``"LA"``.
    """
    proportional_width = round(height * images.shape[2] / images.shape[1])
    width = min(max(1, proportional_width), _MAX_THUMBNAIL_ASPECT_RATIO * height)
    thumbnails = [
        resize_image(image, (height, width), interpolation="antialiased") for image in images
    ]
    column_count = max(min_column_count, len(thumbnails))
    return Image.fromarray(make_image_grid(thumbnails, column_count, background=None))


def _add_alpha_channel(image: np.ndarray) -> np.ndarray:
    return np.dstack([image, np.full(image.shape[:2], _OPAQUE, np.uint8)])
