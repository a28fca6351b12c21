"""Bagging-LDA, against a reference with explicit bootstrap samples and leave-one-out refits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from prlib.recognition import BaggingLDA, Fisherfaces
from tests.recognition import reference_implementations as reference
from tests.support.synthetic_faces import flatten_images, make_faces

CLASS_SIZES = (3, 5, 4, 1, 4)


def compute_leave_one_out_accuracy(X, y, augmented_indices, ridge):
    is_correct = []
    for held_out in np.flatnonzero(np.bincount(y)[y] > 1):
        remaining = augmented_indices[augmented_indices != held_out]
        axes = reference.compute_regularised_lda_axes(X[remaining], y[remaining], ridge)
        means = [X[remaining][y[remaining] == label].mean(axis=0) for label in np.unique(y)]
        distances = np.linalg.norm((means - X[held_out]) @ axes.T, axis=1)
        is_correct.append(distances.argmin() == y[held_out])
    return np.mean(is_correct)


def fit_reference_block(X, y, bootstrap_counts_by_round, regularisation):
    """Return the leave-one-out accuracy and the axes of the best bootstrap round."""
    all_indices = np.arange(len(y))
    results = []
    for bootstrap_counts in bootstrap_counts_by_round:
        indices = np.r_[all_indices, np.repeat(all_indices, bootstrap_counts)]
        _, within = reference.compute_scatter_matrices(X[indices], y[indices])
        ridge = regularisation * np.trace(within) / (len(y) - len(CLASS_SIZES))
        axes = reference.compute_regularised_lda_axes(X[indices], y[indices], ridge)
        results.append((compute_leave_one_out_accuracy(X, y, indices, ridge), axes))
    return max(results, key=lambda result: result[0])


@pytest.mark.parametrize("shape", [(12, 10), (6, 4)], ids=["large_blocks", "small_blocks"])
@pytest.mark.parametrize("regularisation", [0.05, 3])
def test_weights_and_scores_match_reference(shape, regularisation):
    images, labels = make_faces(CLASS_SIZES, shape, noise=35)
    probes, _ = make_faces(CLASS_SIZES, shape, noise=35, sample_seed=1)
    image_count = len(images)
    bootstrap_counts = np.random.RandomState(4).multinomial(
        image_count, [1 / image_count] * image_count, size=(3, 4)
    )
    height = shape[0] // 2
    width = shape[1] // 2
    weights = []
    votes = []
    for block_index, (top, left) in enumerate([(0, 0), (0, width), (height, 0), (height, width)]):
        block = np.s_[:, top : top + height, left : left + width]
        X = flatten_images(images[block])
        accuracy, axes = fit_reference_block(
            X, labels, bootstrap_counts[:, block_index], regularisation
        )
        distances = [
            reference.compute_class_distances(axes, X, labels, probe)
            for probe in flatten_images(probes[block])
        ]
        similarities = np.array(distances) ** -8
        weights.append(accuracy + 1 / image_count)
        votes.append(similarities / similarities.sum(axis=1, keepdims=True))

    model = BaggingLDA(grid=(2, 2), n_rounds=3, regularisation=regularisation, random_state=4)
    model.fit(images, labels)

    assert_allclose(model.weights_, np.divide(weights, sum(weights)))
    assert_allclose(model.class_scores(probes), np.average(votes, 0, weights), atol=2e-3)


def test_single_block_without_bootstrap_ranks_like_fisherfaces():
    images, labels = make_faces(noise=60)
    probes, _ = make_faces(noise=60, sample_seed=1)
    model = BaggingLDA(grid=(1, 1), n_rounds=0, regularisation=0.1).fit(images, labels)
    expected = Fisherfaces().fit(images, labels).class_scores(probes).argsort()
    assert_array_equal(model.class_scores(probes).argsort(), expected)


@given(
    shape=st.tuples(st.integers(2, 12), st.integers(2, 12)),
    grid=st.tuples(st.integers(1, 5), st.integers(1, 5)),
)
def test_blocks_partition_image_evenly(shape, grid):
    images, labels = make_faces((2, 2), shape)
    (evidence,) = BaggingLDA(grid, n_rounds=0).fit(images, labels).explain(images[0])
    blocks_per_pixel = np.zeros(shape)
    for left, top, width, height in evidence.boxes:
        blocks_per_pixel[top : top + height, left : left + width] += 1
    assert_array_equal(blocks_per_pixel, 1)
    assert len(evidence.boxes) == np.minimum(shape, grid).prod()
    assert np.ptp(evidence.boxes[:, 2:], axis=0).max() <= 1


def test_noise_block_gets_lowest_weight():
    images, labels = make_faces((6,) * 8)
    images[:, :14, :12] = np.random.default_rng(0).integers(0, 256, (len(images), 14, 12))
    weights = BaggingLDA(grid=(2, 2)).fit(images, labels).weights_
    assert weights[0] < weights[1:].min() / 2


def test_constant_block_votes_uniformly():
    images, labels = make_faces()
    probe = images[0].copy()
    probe[:14] = 0
    (evidence,) = BaggingLDA(grid=(2, 1)).fit(images, labels).explain(probe)
    assert_allclose(evidence.votes, [[0.2] * 5, [1, 0, 0, 0, 0]], atol=1e-6)


def test_random_state_determines_bootstrap():
    images, labels = make_faces(noise=60)

    def compute_scores(seed):
        return BaggingLDA(random_state=seed).fit(images, labels).class_scores(images[:, ::-1])

    assert_array_equal(compute_scores(1), compute_scores(1))
    assert not np.allclose(compute_scores(1), compute_scores(2))
