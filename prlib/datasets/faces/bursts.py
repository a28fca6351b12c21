"""Group the frames of a burst or a video, which are distinct images but not independent samples.

References:
    Simard, LeCun and Denker (1993), "Efficient pattern recognition using a new transformation
    distance": the tangent distance.
"""

from collections.abc import Iterator

import numpy as np

from prlib.datasets.faces.thumbnails import compute_thumbnails

_THUMBNAIL_SIDE_PIXELS = 32
_BLUR_SIGMA = 0.7
_MIN_IMAGE_SIDE_PIXELS = 16  # In smaller images, separate shots are as similar as frames.
# Tangent distances relative to the contrast. The closest pair in ORL is 0.06 apart, and 1% of its
# images have a neighbour within 0.1.
_CERTAIN_DISTANCE = 0.045
_PROBABLE_DISTANCE = 0.085
_LINK_DISTANCE = 0.12
_MIN_PROBABLE_FRACTION = 1 / 3
# In a video, most frames are nearest to an adjacent one, and the median step is small relative to
# the median distance. The lighting series of Yale B and PIE give at most 0.44 and at least 0.46.
_MIN_VIDEO_FRAME_COUNT = 16
_MIN_ADJACENT_FRACTION = 0.6
_MAX_STEP_RATIO = 0.45
_MIN_CUT_STEP_RATIO = 3
# Each block of a person's images is compared with itself and the next, so the time is linear.
_BLOCK_IMAGE_COUNT = 128
_SHIFTS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]


def find_bursts(images: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """Group each person's images that differ only by noise, exposure and a slight movement.

    Separate shots are occasionally as similar as the frames of an unsteady burst. A person's images
    are therefore linked only if two of them are certainly frames, or if probable frames are common
    in the whole set. A long, continuous sequence is linked frame by frame, even if it moves fast.
    Links are transitive.

    Args:
        images: Shape (n_images, height, width), in capture order within each person.
        labels: Shape (n_images,).

    Returns:
        For each image, the index of the first image of its group, shape (n_images,). None if every
        group has one image.
    """
    if min(images.shape[1:]) < _MIN_IMAGE_SIDE_PIXELS:
        return None
    thumbnails = compute_thumbnails(images, _THUMBNAIL_SIDE_PIXELS, _BLUR_SIGMA)
    # A background that all images share has contrast, but does not make them frames of one burst.
    max_contrast = float(np.sqrt(2 * thumbnails.var(axis=0).mean()))
    blocks = list(_iter_blocks(labels))
    nearest_distances = np.full(len(images), np.inf)
    links = []
    for block in blocks:
        distances = _compute_distances(thumbnails[block], max_contrast, shifts=[(0, 0)])
        if _is_video(distances):
            steps = np.diagonal(distances, 1)
            is_continuous = steps < _MIN_CUT_STEP_RATIO * np.median(steps)
            links.append(np.column_stack([block[:-1], block[1:]])[is_continuous])
        nearest_distances[block] = np.minimum(nearest_distances[block], distances.min(axis=1))

    are_bursts_common = np.mean(nearest_distances < _PROBABLE_DISTANCE) > _MIN_PROBABLE_FRACTION
    for block in blocks:
        if are_bursts_common or nearest_distances[block].min() < _CERTAIN_DISTANCE:
            distances = _compute_distances(thumbnails[block], max_contrast, _SHIFTS)
            links.append(block[np.argwhere(np.triu(distances < _LINK_DISTANCE))])
    return _find_components(np.concatenate(links), len(images)) if links else None


def _is_video(distances: np.ndarray) -> bool:
    """Return whether images with these pairwise `distances` are a continuous sequence."""
    if len(distances) < _MIN_VIDEO_FRAME_COUNT:
        return False
    is_adjacent = abs(distances.argmin(axis=1) - np.arange(len(distances))) == 1
    has_small_steps = np.median(np.diagonal(distances, 1)) < _MAX_STEP_RATIO * np.median(distances)
    return bool(has_small_steps and is_adjacent.mean() > _MIN_ADJACENT_FRACTION)


def _iter_blocks(labels: np.ndarray) -> Iterator[np.ndarray]:
    """Yield overlapping blocks of two or more image indices, each within one person."""
    _, person_indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    for indices in np.split(np.argsort(person_indices, kind="stable"), np.cumsum(counts)[:-1]):
        if len(indices) > 1:
            for start in range(0, max(len(indices) - _BLOCK_IMAGE_COUNT, 1), _BLOCK_IMAGE_COUNT):
                yield indices[start : start + 2 * _BLOCK_IMAGE_COUNT]


def _compute_distances(
    thumbnails: np.ndarray, max_contrast: float, shifts: list[tuple[int, int]]
) -> np.ndarray:
    """Return the symmetric (n, n) relative tangent distances, minimised over whole-pixel shifts."""
    count, side, _ = thumbnails.shape

    def crop(array: np.ndarray, y: int = 0, x: int = 0) -> np.ndarray:
        rows = array[:, 1 + y : side - 1 + y, 1 + x : side - 1 + x].reshape(count, -1)
        return rows - rows.mean(axis=1, keepdims=True)

    vectors = crop(thumbnails)
    gradient_y, gradient_x = np.gradient(thumbnails, axis=(1, 2))
    y, x = np.mgrid[:side, :side].astype(np.float32) - (side - 1) / 2
    rotation = gradient_x * y - gradient_y * x
    # The span of an image and its derivatives covers a change of gain, position and angle.
    tangents = np.stack([vectors, *map(crop, (gradient_x, gradient_y, rotation))], axis=2)
    bases = np.linalg.qr(tangents).Q.transpose(0, 2, 1).reshape(-1, vectors.shape[1])

    distances = np.full((count, count), np.inf)
    for shift in shifts:
        others = crop(thumbnails, *shift)
        variances = (others**2).mean(axis=1)
        explained = ((bases @ others.T) ** 2).reshape(count, -1, count).sum(axis=1)
        residuals = np.sqrt(np.maximum(variances - explained / others.shape[1], 0))
        contrasts = np.minimum(np.sqrt(variances), max_contrast)
        # A blank image is infinitely far from every other.
        relative = np.divide(residuals, contrasts, out=distances.copy(), where=contrasts > 0.5)
        distances = np.minimum(distances, relative)
    np.fill_diagonal(distances, np.inf)
    return np.maximum(distances, distances.T)


def _find_components(links: np.ndarray, image_count: int) -> np.ndarray:
    """Return the lowest index in each image's connected component. `links` has shape (n, 2)."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(image_count,) * 2)
    _, components = connected_components(graph, directed=False)
    return np.unique(components, return_index=True)[1][components]
