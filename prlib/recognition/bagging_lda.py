"""Bagging-LDA: a weighted vote of LDA classifiers on image blocks."""

import math
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter

import numpy as np
from sklearn.utils import check_random_state

from prlib.errors import InputError
from prlib.recognition._linalg.neighbours import compute_class_distances
from prlib.recognition._linalg.products import compute_inner_products
from prlib.recognition._linalg.weighted_lda import WeightedLDASolver
from prlib.recognition._validation import validate_grid, validate_lda_classes
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import BlockVotes, Evidence
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_integer, validate_number

type Box = tuple[int, int, int, int]

# Votes are proportional to distance ** -8: a class that is 9% further away gets half the vote.
_VOTE_EXPONENT = 8
# Whitened distances below this are rounding error. It is added to avoid division by zero.
_DISTANCE_EPSILON = 1e-4


@dataclass(frozen=True)
class BlockClassifier:
    """An LDA projection and a nearest-neighbour gallery for one image block.

    Attributes:
        box: x, y, width and height of the block in pixels.
        axes: A basis of the discriminant subspace, shape (k, width * height).
        gallery: The projected training blocks, shape (n_train, k).
        leave_one_out_accuracy: The accuracy inside the training set, from 0 to 1.
    """

    box: Box
    axes: np.ndarray
    gallery: np.ndarray
    leave_one_out_accuracy: float


class BaggingLDA(Recogniser):
    """Classify by a weighted soft vote of LDA classifiers on non-overlapping image blocks.

    Each block keeps the best of several bootstrap fits. Its vote decreases with distance, so a
    close match receives nearly all of it, and an occluded block, which is far from every class,
    votes almost uniformly. The score of a class is its fraction of the weighted vote. Fitting
    requires images, two classes, and two samples in at least one class.

    The selection by leave-one-out accuracy, the soft vote and the block weights are defined by
    prlib, not by the reference.

    Args:
        grid: The numbers of block rows and columns. ``(1, 1)`` uses the whole image.
        n_rounds: The number of bootstrap samples per block. 0 fits one LDA without a bootstrap.
        regularisation: As in `Fisherfaces`. A block holds less information than a whole face, and
            needs a larger value.
        random_state: The seed of the bootstrap.
        lighting: See `Recogniser`.

    Attributes:
        blocks_: The `BlockClassifier` of each block, in row-major order.
        weights_: The vote weights, which increase with leave-one-out accuracy and sum to 1, shape
            (n_blocks,).

    References:
        Zhou, Wang, Xu, Li and Xue, 2015.
    """

    needs_geometry = True

    def __init__(
        self,
        grid: tuple[int, int] = (7, 4),
        n_rounds: int = 5,
        regularisation: float = 3.0,
        random_state: int | np.random.RandomState | None = 0,
        *,
        lighting: Lighting = "none",
    ) -> None:
        self.grid = grid
        self.n_rounds = n_rounds
        self.regularisation = regularisation
        self.random_state = random_state
        self.lighting = lighting

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        pixel_count = math.prod(image_shape)
        block_count = min(math.prod(self.grid), pixel_count)
        block_size = math.ceil(pixel_count / block_count)
        axis_count = min(class_count, block_size)
        model_size = block_count * axis_count * (train_count + block_size)
        fit_size = train_count * (8 * min(train_count, block_size) + 4 * class_count)
        return 8 * (model_size + fit_size)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_number("regularisation", self.regularisation)
        validate_lda_classes(class_indices)
        validate_grid(self.grid)
        boxes = _compute_block_boxes(samples.shape[1:], self.grid)
        sample_weights = self._draw_sample_weights(len(boxes), len(samples))
        self.blocks_ = [
            self._fit_block(samples, class_indices, box, sample_weights[:, block_index])
            for block_index, box in enumerate(boxes)
        ]
        # The pseudo-count keeps every weight positive, even if all accuracies are 0.
        accuracies = np.array([block.leave_one_out_accuracy for block in self.blocks_])
        weights = accuracies + 1 / len(samples)
        self.weights_ = weights / weights.sum()

    def _draw_sample_weights(self, block_count: int, sample_count: int) -> np.ndarray:
        """Draw the multiplicity of each sample in the training set plus a bootstrap sample of it.

        Returns:
            Multiplicities, shape (max(n_rounds, 1), block_count, sample_count).
        """
        if self.n_rounds == 0:
            return np.ones((1, block_count, sample_count))
        validate_integer("n_rounds", self.n_rounds, minimum=0)
        try:
            rng = check_random_state(self.random_state)
        except ValueError as error:
            raise InputError(
                "recognition.error.invalid_random_state", value=repr(self.random_state)
            ) from error
        probabilities = np.full(sample_count, 1 / sample_count)
        return 1.0 + rng.multinomial(sample_count, probabilities, size=(self.n_rounds, block_count))

    def _fit_block(
        self, images: np.ndarray, class_indices: np.ndarray, box: Box, weights_by_round: np.ndarray
    ) -> BlockClassifier:
        """Fit one LDA per row of `weights_by_round`, and return the most accurate."""
        solver = WeightedLDASolver(_extract_block(images, box), class_indices, self.regularisation)
        fits = map(solver.fit_weights, weights_by_round)
        scored_fits = ((fit.compute_leave_one_out_accuracy(class_indices), fit) for fit in fits)
        accuracy, best_fit = max(scored_fits, key=itemgetter(0))
        axes, gallery = best_fit.compute_discriminants()
        return BlockClassifier(box, axes, gallery, accuracy)

    def _compute_votes(self, block: BlockClassifier, probes: np.ndarray) -> np.ndarray:
        """Return the soft votes of one block, shape (n_probes, n_classes). Rows sum to 1."""
        pixels = _extract_block(probes, block.box)
        coordinates = compute_inner_products(pixels, block.axes)
        distances = compute_class_distances(coordinates, block.gallery, self.class_indices_)
        distances += _DISTANCE_EPSILON
        if pixels.shape[1] > 1:
            # A constant block carries no information, so it abstains with a uniform vote.
            distances[np.ptp(pixels, axis=1) == 0] = 1
        similarities = (distances.min(axis=1, keepdims=True) / distances) ** _VOTE_EXPONENT
        return similarities / similarities.sum(axis=1, keepdims=True)

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(probes), len(self.classes_)))
        for block, weight in zip(self.blocks_, self.weights_, strict=True):
            scores += weight * self._compute_votes(block, probes)
        return scores

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        boxes = np.array([block.box for block in self.blocks_])
        votes = np.vstack([self._compute_votes(block, probe[None]) for block in self.blocks_])
        return [BlockVotes(boxes, votes, self.weights_)]


def _compute_block_boxes(image_shape: tuple[int, ...], grid: tuple[int, int]) -> list[Box]:
    """Partition the image into non-empty blocks whose sides differ by at most one pixel."""
    row_edges = _compute_block_edges(image_shape[0], grid[0])
    column_edges = _compute_block_edges(image_shape[1], grid[1])
    return [
        (left, top, right - left, bottom - top)
        for top, bottom in pairwise(row_edges)
        for left, right in pairwise(column_edges)
    ]


def _compute_block_edges(length: int, block_count: int) -> list[int]:
    return np.unique(np.arange(block_count + 1) * length // block_count).tolist()


def _extract_block(images: np.ndarray, box: Box) -> np.ndarray:
    """Return the pixels in `box` as one row per image."""
    left, top, width, height = box
    return images[:, top : top + height, left : left + width].reshape(len(images), width * height)
