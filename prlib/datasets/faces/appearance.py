"""Measure how well a grouping of images agrees with their appearance."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from prlib.datasets.faces.thumbnails import compute_thumbnails

_THUMBNAIL_SIDE_PIXELS = 24
_ILLUMINATION_SIGMA = 1.5
_MIN_STANDARD_ERRORS = 3
_MIN_GAIN = 0.01
_MAX_SPREAD_SAMPLE_COUNT = 200


class Gain(NamedTuple):
    """How much more similar images are if they share a label.

    Attributes:
        value: Increase of the mean cosine similarity.
        is_significant: Whether chance is an unlikely explanation.
    """

    value: float
    is_significant: bool


class Appearance:
    """Illumination-normalised descriptors of a set's images, computed on first use.

    Args:
        images: Grey images of any size and numeric dtype. None stands for a corrupt file.

    Attributes:
        images: As given.
    """

    def __init__(self, images: Sequence[np.ndarray | None]) -> None:
        self.images = images

    def compare_groupings(self, first: np.ndarray, second: np.ndarray) -> tuple[Gain, Gain]:
        """Measure the similarity that each of two groupings explains and the other does not.

        The baseline is the pairs of images that neither grouping joins. A grouping's gain is
        measured on the pairs that only it joins or, if it refines the other, on all that it joins.
        The time is linear in the number of images.

        Args:
            first: Non-negative group number of each image, shape (n_images,).
            second: Likewise.

        Returns:
            The gains of `first` and `second`.
        """
        groupings = (np.zeros_like(first), first, second, first * (second.max() + 1) + second)
        total, first_sums, second_sums, shared = map(self._sum_similarities, groupings)
        baseline_sum, baseline_count = total - first_sums - second_sums + shared

        def compute_gain(sums: np.ndarray) -> Gain:
            similarity_sum, pair_count = sums - shared if sums[1] > shared[1] else sums
            if not pair_count or not baseline_count:
                return Gain(0, False)
            gain = similarity_sum / pair_count - baseline_sum / baseline_count
            standard_error = self._similarity_std / np.sqrt(pair_count)
            return Gain(gain, gain > max(_MIN_STANDARD_ERRORS * standard_error, _MIN_GAIN))

        return compute_gain(first_sums), compute_gain(second_sums)

    def supports(self, grouping: np.ndarray) -> bool:
        """Return whether images with the same number in `grouping` are significantly similar."""
        return self.compare_groupings(grouping, np.arange(len(grouping)))[0].is_significant

    @cached_property
    def _descriptors(self) -> np.ndarray:
        """Unit vectors of local contrast, centred on the set's mean; shape (n_images, n_pixels)."""
        side = _THUMBNAIL_SIDE_PIXELS
        thumbnails = np.zeros((len(self.images), side, side), np.float32)
        for index, image in enumerate(self.images):
            if image is not None:
                pixels = image if image.dtype == np.uint8 else image.astype(np.float32)
                thumbnail = Image.fromarray(pixels).resize((side, side), Image.Resampling.BOX)
                thumbnails[index] = np.asarray(thumbnail)
        illumination = compute_thumbnails(thumbnails, side, _ILLUMINATION_SIGMA)
        vectors = np.sign(thumbnails - illumination).reshape(len(thumbnails), -1)
        vectors -= vectors.mean(axis=0)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)

    @cached_property
    def _similarity_std(self) -> float:
        sample = self._descriptors[:: 1 + len(self.images) // _MAX_SPREAD_SAMPLE_COUNT]
        return float((sample @ sample.T)[np.triu_indices(len(sample), 1)].std())

    def _sum_similarities(self, grouping: np.ndarray) -> np.ndarray:
        """Return the total similarity and the number of the pairs that share a group."""
        from scipy.sparse import csr_array

        _, groups, sizes = np.unique(grouping, return_inverse=True, return_counts=True)
        membership = csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
        group_sums = membership @ self._descriptors
        similarity_sum = np.square(group_sums).sum(dtype=float) - self._squared_norm_sum
        return np.array([similarity_sum, (sizes * (sizes - 1)).sum()]) / 2

    @cached_property
    def _squared_norm_sum(self) -> float:
        return float(np.square(self._descriptors).sum(dtype=float))
