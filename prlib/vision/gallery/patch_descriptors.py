"""Elastic matching of faces by local patch descriptors.

Each patch is matched within a small search window, which tolerates changes of pose and expression
and the detector's localisation error. The descriptors are sampled from the gradient orientation
maps that `RobustLDA` uses, so they are insensitive to illumination.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prlib.imaging import resize_image
from prlib.recognition.gradients import (
    apply_gaussian_pooling,
    compute_orientation_maps,
    mirror_orientation_maps,
)
from prlib.vision.gallery.background import compute_foreground_mask

_WORKING_SIZE_PIXELS = 80
_CELL_SIZE_PIXELS = 2
_MAP_SIZE_CELLS = _WORKING_SIZE_PIXELS // _CELL_SIZE_PIXELS
_TARGET_MEAN_INTENSITY = 110
_ADJACENT_ORIENTATION_WEIGHT = 0.3

# A descriptor samples every second cell of its patch: 4 × 4 cells × 8 orientations = 128 values.
_PATCH_SIZE_CELLS = 7
_PATCH_STRIDE_CELLS = 4
_SEARCH_RADIUS_CELLS = 3
_MIN_PATCH_WEIGHT = 0.3
_NORM_EPSILON = 0.01
_QUANTISATION_SCALE = 127
_SIMILARITY_EXPONENT = 4
_FULL_WEIGHT_DISTINCTIVENESS = 0.6
"""A patch is down-weighted if 1 minus its self-similarity under a shift is below this value."""

_SEARCH_WIDTH_CELLS = 2 * _SEARCH_RADIUS_CELLS + 1
_SEARCH_OFFSETS = (
    np.indices((_SEARCH_WIDTH_CELLS, _SEARCH_WIDTH_CELLS)).reshape(2, -1).T - _SEARCH_RADIUS_CELLS
)
_ZERO_OFFSET = np.zeros((1, 2), int)
_BORDER_OFFSETS = _SEARCH_RADIUS_CELLS * np.array(
    [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]
)


def _create_patch_grid() -> tuple[np.ndarray, np.ndarray]:
    """Return the patches' top-left cells, shape (n_patches, 2), and weights that sum to 1.

    The weight is 1 inside an ellipse around the head and decreases linearly outside it.
    """
    last_start = _MAP_SIZE_CELLS - _PATCH_SIZE_CELLS - _SEARCH_RADIUS_CELLS
    starts = np.arange(_SEARCH_RADIUS_CELLS, last_start + 1, _PATCH_STRIDE_CELLS) + 1
    origins = np.stack(np.meshgrid(starts, starts, indexing="ij"), axis=2).reshape(-1, 2)
    centre_y, centre_x = ((origins + _PATCH_SIZE_CELLS / 2) / _MAP_SIZE_CELLS - 0.5).T
    elliptical_radius = np.hypot(centre_x / 0.4, centre_y / 0.5)
    weights = np.minimum(4.5 - 4 * elliptical_radius, 1)
    is_used = weights > _MIN_PATCH_WEIGHT
    return origins[is_used], weights[is_used] / weights[is_used].sum()


_PATCH_ORIGINS, _PATCH_WEIGHTS = _create_patch_grid()


def compute_feature_maps(chips: np.ndarray) -> np.ndarray:
    """Compute gradient orientation maps, high-pass filtered over position and orientation.

    The filters remove the low-frequency structure that all faces share. The background is 0.

    Args:
        chips: Shape (n_chips, 96, 96).

    Returns:
        `float32` maps of shape (n_chips, 8, 40, 40).
    """
    shape = (_WORKING_SIZE_PIXELS, _WORKING_SIZE_PIXELS)
    faces = np.stack(
        [resize_image(chip.astype(np.float32), shape, interpolation="area") for chip in chips]
    )
    central_half = slice(_WORKING_SIZE_PIXELS // 4, -_WORKING_SIZE_PIXELS // 4)
    mean_intensities = faces[:, central_half, central_half].mean(axis=(1, 2), keepdims=True)
    faces *= _TARGET_MEAN_INTENSITY / (mean_intensities + 1)

    orientation_maps = compute_orientation_maps(faces)
    maps = np.sqrt(apply_gaussian_pooling(orientation_maps, sigma=1.5, stride=_CELL_SIZE_PIXELS))
    maps -= apply_gaussian_pooling(maps, sigma=1.5)
    adjacent_orientations = np.roll(maps, 1, axis=1) + np.roll(maps, -1, axis=1)
    masks = np.stack([compute_foreground_mask(chip, _MAP_SIZE_CELLS) for chip in chips])
    return (maps - _ADJACENT_ORIENTATION_WEIGHT * adjacent_orientations) * masks[:, None]


def extract_probe_descriptors(feature_maps: np.ndarray) -> np.ndarray:
    """Extract a probe's descriptors at every offset of the search window.

    Args:
        feature_maps: The maps of one face, shape (8, 40, 40).

    Returns:
        Descriptors of shape (n_patches, 49, 128).
    """
    return _extract_descriptors(feature_maps, _SEARCH_OFFSETS)


def measure_patch_statistics(
    feature_maps: np.ndarray, probe_descriptors: np.ndarray
) -> tuple[float, float, float]:
    """Compare a face with itself.

    Args:
        feature_maps: The maps of one face, shape (8, 40, 40).
        probe_descriptors: From `extract_probe_descriptors`, shape (n_patches, 49, 128).

    Returns:
        The `self_similarity`, `symmetry` and `coverage` of `ChipStatistics`, each in [0, 1].
    """
    centred = probe_descriptors[:, [len(_SEARCH_OFFSETS) // 2]]
    shifted = _extract_descriptors(feature_maps, _BORDER_OFFSETS)
    mirrored = _extract_descriptors(mirror_orientation_maps(feature_maps[None])[0], _ZERO_OFFSET)
    return (
        _pool_cosines(shifted @ centred.mT, exponent=2),
        _pool_cosines(probe_descriptors @ mirrored.mT, exponent=3),
        _pool_cosines(centred @ centred.mT, exponent=2),
    )


class PatchDescriptors(NamedTuple):
    """The quantised patch descriptors of all views of one enrolled person.

    Attributes:
        values: `int8` of shape (n_patches, 128, n_views).
    """

    values: np.ndarray

    @classmethod
    def from_feature_maps(cls, feature_maps: np.ndarray) -> Self:
        """Extract and quantise the descriptors.

        A descriptor that is similar to its own shifted copies is scaled down. It describes a
        straight edge, such as a door frame, which would also match behind an impostor.

        Args:
            feature_maps: Shape (n_views, 8, 40, 40).

        Returns:
            The descriptors of every view.
        """
        view_descriptors = []
        for view_maps in feature_maps:
            descriptors = _extract_descriptors(view_maps, _ZERO_OFFSET)
            shifted_descriptors = _extract_descriptors(view_maps, _BORDER_OFFSETS)
            self_similarity = (shifted_descriptors @ descriptors.mT).max(axis=1)
            distinctiveness = np.clip((1 - self_similarity) / _FULL_WEIGHT_DISTINCTIVENESS, 0, 1)
            # The root cancels the power in `compute_similarity`.
            weights = distinctiveness ** (1 / _SIMILARITY_EXPONENT)
            view_descriptors.append(descriptors[:, 0] * weights)
        scaled_descriptors = _QUANTISATION_SCALE * np.stack(view_descriptors, axis=2)
        return cls(scaled_descriptors.round().astype(np.int8))

    def compute_similarity(self, probe_descriptors: np.ndarray) -> float:
        """Compute the weighted mean over patches of the fourth power of the maximum cosine.

        The maximum is taken over offsets and views independently for each patch. The power lets a
        few close matches outweigh many weak ones.

        Args:
            probe_descriptors: From `extract_probe_descriptors`, shape (n_patches, 49, 128).

        Returns:
            A similarity in [0, 1].
        """
        descriptors = self.values * np.float32(1 / _QUANTISATION_SCALE)
        return _pool_cosines(probe_descriptors @ descriptors, _SIMILARITY_EXPONENT)


def _pool_cosines(cosines: np.ndarray, exponent: int) -> float:
    """Average a power of each patch's maximum in `cosines`, shape (n_patches, n, m)."""
    return float(_PATCH_WEIGHTS @ cosines.max(axis=(1, 2)).clip(0, 1) ** exponent)


def _extract_descriptors(feature_maps: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return descriptors (n_patches, n_offsets, 128) of unit length, or near 0 in flat regions."""
    cells = np.ascontiguousarray(feature_maps.transpose(1, 2, 0))
    window_shape = (_PATCH_SIZE_CELLS, _PATCH_SIZE_CELLS, len(feature_maps))
    windows = sliding_window_view(cells, window_shape)[:, :, 0, ::2, ::2]
    origins = _PATCH_ORIGINS[:, None] + offsets
    descriptors = windows[origins[..., 0], origins[..., 1]].reshape(*origins.shape[:2], -1)
    descriptors /= np.sqrt(np.vecdot(descriptors, descriptors))[..., None] + _NORM_EPSILON
    return descriptors
