"""Find copies of an image, which could otherwise appear in both the training and the test set."""

from collections.abc import Hashable, Iterator, Sequence
from zlib import crc32

import numpy as np
from PIL import Image

from prlib.datasets.faces.thumbnails import compute_thumbnails
from prlib.datasets.io.images import DecodedImage

type DuplicateMap = dict[int, int]
"""Maps the index of each duplicate to the index of its original."""

_THUMBNAIL_SIDE_PIXELS = 16
# RMS distances between thumbnails, relative to their standard deviation. Coarse or small copies of
# ORL faces are within the first. Version 1 took any image within the second as a copy.
_MAX_CANDIDATE_DISTANCE = 0.15
_VERSION_1_DISTANCE = 0.05
# Largest difference in any region of 4×4 pixels, likewise relative. Resizing gives up to 0.11, a
# moving mouth 0.24 or more, and the closest distinct images in ORL 0.45.
_MAX_LOCAL_DIFFERENCE = 0.15
_LOCAL_ERROR_PER_QUANTISATION_STEP = 0.25
_REGION_SIDE_PIXELS = 4
_SAME_NAME_TOLERANCE_FACTOR = 2
# In grey levels. Saving an image again with the same settings changes almost nothing.
_MAX_RESAVED_RMS_DIFFERENCE = 0.6
_MAX_RESAVED_LOCAL_DIFFERENCE = 2.0
_IMAGES_PER_BLOCK = 128
_MAX_NEIGHBOUR_COUNT = 512


def find_exact_duplicates(images: np.ndarray) -> DuplicateMap:
    """Find the images whose pixels equal those of an earlier image.

    Args:
        images: Shape (n_images, height, width).

    Returns:
        The index of the first equal image, for each duplicate.
    """
    rows = np.ascontiguousarray(images).reshape(len(images), -1)
    duplicates = {}
    originals_by_checksum: dict[int, list[int]] = {}
    for index, row in enumerate(rows):
        candidates = originals_by_checksum.setdefault(crc32(row), [])
        for candidate in candidates:
            if np.array_equal(row, rows[candidate]):
                duplicates[index] = candidate
                break
        else:
            candidates.append(index)
    return duplicates


def find_copies(
    images: np.ndarray, sources: Sequence[DecodedImage], names: Sequence[Hashable]
) -> tuple[DuplicateMap, bool]:
    """Find the images that are an identical, re-encoded or resized copy of another.

    The original is the lossless image at the set's size if there is one, and otherwise the first.

    Args:
        images: `uint8` images at the set's size, shape (n_images, height, width).
        sources: Each image as it was decoded, with `uint8` pixels.
        names: Each image's name without its extension. Equal names allow a larger difference.

    Returns:
        The duplicates, and whether any similar images were found not to be copies.
    """
    is_degraded = np.array(
        [
            source.is_lossy or source.is_downscaled or source.pixels.shape != images.shape[1:]
            for source in sources
        ]
    )
    if not is_degraded.any():
        return find_exact_duplicates(images), False
    order = np.argsort(is_degraded, kind="stable")
    sorted_images = images if is_degraded.all() else images[order]
    duplicates = {
        int(order[duplicate]): int(order[original])
        for duplicate, original in find_exact_duplicates(sorted_images).items()
    }
    has_similar_images = False
    for position, nearest_position, distance in _iter_nearest_predecessors(sorted_images):
        index, nearest = int(order[position]), int(order[nearest_position])
        tolerance = _SAME_NAME_TOLERANCE_FACTOR if names[index] == names[nearest] else 1
        if is_degraded[index] and index not in duplicates and distance < _MAX_CANDIDATE_DISTANCE:
            if _is_copy(sources[index], sources[nearest], tolerance):
                duplicates[index] = nearest
            elif distance < tolerance * _VERSION_1_DISTANCE:
                has_similar_images = True
    return duplicates, has_similar_images


def resolve_cross_label_duplicates(
    duplicates: DuplicateMap, images: np.ndarray, labels: np.ndarray
) -> DuplicateMap:
    """Decide which label keeps an image that appears under two labels.

    The original becomes the copy that is nearer to the other images of its own label.

    Args:
        duplicates: The duplicates and their originals. It is not modified.
        images: Shape (n_images, height, width).
        labels: Shape (n_images,).

    Returns:
        The same pairs, with duplicate and original swapped where necessary.
    """
    conflicts = [
        (duplicate, original)
        for duplicate, original in duplicates.items()
        if labels[duplicate] != labels[original]
    ]
    if not conflicts:
        return duplicates
    thumbnails = compute_thumbnails(images, _THUMBNAIL_SIDE_PIXELS).reshape(len(images), -1)
    is_conflict_free = ~np.isin(np.arange(len(images)), conflicts)

    def compute_class_distance(index: int) -> float:
        class_thumbnails = thumbnails[is_conflict_free & (labels == labels[index])]
        return np.linalg.norm(class_thumbnails - thumbnails[index], axis=1).min(initial=np.inf)

    resolved = dict(duplicates)
    for duplicate, original in conflicts:
        if original in resolved:
            continue
        if compute_class_distance(duplicate) < compute_class_distance(original):
            del resolved[duplicate]
            resolved[original] = duplicate
    return resolved


def _iter_nearest_predecessors(images: np.ndarray) -> Iterator[tuple[int, int, float]]:
    """Yield each image's index, that of the most similar earlier one, and their relative distance.

    Copies have nearly equal means, so only a fixed number of neighbours in order of the mean is
    searched, which makes the time linear.
    """
    vectors = compute_thumbnails(images, _THUMBNAIL_SIDE_PIXELS).reshape(len(images), -1)
    stds = np.maximum(vectors.std(axis=1), 1e-3)
    order = vectors.mean(axis=1).argsort()
    # Scaled so that the Euclidean distance of two vectors is the RMS difference of the thumbnails.
    vectors = (vectors - vectors.mean(axis=0)) / _THUMBNAIL_SIDE_PIXELS
    squared_norms = (vectors**2).sum(axis=1)
    for start in range(0, len(order), _IMAGES_PER_BLOCK):
        end = start + _IMAGES_PER_BLOCK
        block = order[start:end]
        neighbours = order[max(start - _MAX_NEIGHBOUR_COUNT, 0) : end + _MAX_NEIGHBOUR_COUNT]
        # |a − b|² without |a|², which is constant in each row.
        costs = squared_norms[neighbours] - 2 * vectors[block] @ vectors[neighbours].T
        costs[neighbours >= block[:, None]] = np.inf
        distances = np.sqrt(np.maximum(costs.min(axis=1) + squared_norms[block], 0)) / stds[block]
        yield from zip(block, neighbours[costs.argmin(axis=1)], distances, strict=True)


def _is_copy(first: DecodedImage, second: DecodedImage, tolerance: float) -> bool:
    """Return whether encoding or resizing explains the difference in every region."""
    smaller, larger = sorted((first.pixels, second.pixels), key=np.size)
    height, width = np.maximum(np.array(smaller.shape) // _REGION_SIDE_PIXELS, 1).tolist()

    def average_regions(pixels: np.ndarray) -> np.ndarray:
        image = Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR)
        return np.asarray(image, float)

    if first.encoding == second.encoding:
        squared_error = np.mean((smaller.astype(np.float32) - larger) ** 2)
        if not first.is_lossy or squared_error > _MAX_RESAVED_RMS_DIFFERENCE**2:
            return False
    regions = average_regions(smaller)
    max_difference = _MAX_RESAVED_LOCAL_DIFFERENCE
    if first.encoding != second.encoding:
        quantisation_step = max(first.quantisation_step, second.quantisation_step)
        max_difference = tolerance * _MAX_LOCAL_DIFFERENCE * regions.std()
        max_difference += _LOCAL_ERROR_PER_QUANTISATION_STEP * quantisation_step
    return any(
        np.abs(average_regions(version) - regions).max() <= max_difference
        for version in _iter_subsamplings(larger, smaller.shape)
    )


def _iter_subsamplings(pixels: np.ndarray, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """Yield `pixels`, then its nearest-neighbour reductions to `shape` by OpenCV and by Pillow."""
    yield pixels
    if pixels.shape != shape:
        rows, columns = (
            np.arange(new) * old // new for old, new in zip(pixels.shape, shape, strict=True)
        )
        yield pixels[np.ix_(rows, columns)]
        yield np.asarray(
            Image.fromarray(pixels).resize((shape[1], shape[0]), Image.Resampling.NEAREST)
        )
