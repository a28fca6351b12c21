"""Small floating-point versions of images, for comparing many of them."""

import numpy as np

_BATCH_PIXELS = 2**17


def compute_thumbnails(images: np.ndarray, side: int, sigma: float = 0) -> np.ndarray:
    """Resample images to a square by area averaging, and optionally blur them.

    Args:
        images: Shape (n_images, height, width).
        side: Height and width of a thumbnail.
        sigma: Standard deviation of a Gaussian blur, in thumbnail pixels.

    Returns:
        `float32`, shape (n_images, side, side).
    """
    rows, columns = (_build_resampling_matrix(length, side, sigma) for length in images.shape[1:])
    batches = np.array_split(images, 1 + images.size // _BATCH_PIXELS)
    return np.concatenate([rows @ batch.astype(np.float32) @ columns.T for batch in batches])


def _build_resampling_matrix(length: int, side: int, sigma: float) -> np.ndarray:
    """Return the (side, length) matrix that resamples and blurs one axis."""
    bin_edges = np.linspace(0, length, side + 1)[:, None]
    weights = np.diff(np.clip(bin_edges - np.arange(length), 0, 1), axis=0)
    if sigma:
        offsets = np.arange(side) - np.arange(side)[:, None]
        # The cut-off avoids subnormal weights, which make the products very slow.
        weights = np.exp(-((offsets / sigma) ** 2) / 2) * (abs(offsets) < 4 * sigma) @ weights
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
