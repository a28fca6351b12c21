"""Division of images into a grid of equal blocks."""

import numpy as np


def split_into_blocks(images: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """Divide images into equal blocks. Leftover bottom rows and right columns are dropped.

    Args:
        images: Images, shape (n, h, w).
        grid: The numbers of block rows and columns. They are capped at h and w.

    Returns:
        Blocks, shape (n, row_count, column_count, block_height, block_width).
    """
    image_count, height, width = images.shape
    row_count, column_count = min(grid[0], height), min(grid[1], width)
    block_height, block_width = height // row_count, width // column_count
    cropped = images[:, : row_count * block_height, : column_count * block_width]
    blocks = cropped.reshape(image_count, row_count, block_height, column_count, block_width)
    return blocks.swapaxes(2, 3)
