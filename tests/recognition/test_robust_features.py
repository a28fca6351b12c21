"""RobustLDA's descriptor, alignment and discriminant, against literal references."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from prlib.datasets.practice import practice_faces
from prlib.recognition._robust.alignment import FaceAligner
from prlib.recognition._robust.cells import compute_cell_gradients
from prlib.recognition._robust.discriminant import FusedDiscriminant, _fit_ridge
from prlib.recognition._robust.preprocessing import FacePreprocessor
from prlib.recognition.gradients import apply_gamma_correction, decompose_gradients, pool_to_grid
from prlib.recognition.moments import GradientMoments
from tests.recognition.reference_implementations import normalise_rows
from tests.support.synthetic_faces import make_faces


def extract_reference_patterns(levels, point_shape):
    """Return the patterns of all points, shape (n, rows, columns, 40)."""
    strengths = np.sqrt(pool_to_grid(decompose_gradients(levels), 1.1, point_shape), dtype=float)
    padded = np.pad(strengths, ((0, 0), (0, 0), (1, 1), (1, 1)), mode="edge")
    height, width = point_shape
    offsets = [(0, 0), (0, 2), (1, 1), (2, 0), (2, 2)]
    patterns = np.hstack([padded[..., y : y + height, x : x + width] for y, x in offsets])
    return np.moveaxis(patterns, 1, -1)


def compute_reference_moments(patterns, pca):
    coordinates = normalise_rows(pca.transform(patterns.reshape(-1, 40)))
    coordinates = np.pad(coordinates, ((0, 0), (0, 1)), constant_values=0.2)
    products = np.array([np.outer(point, point) for point in coordinates])
    products -= np.diag([1 / 27] * 27 + [0.2**2])
    image_count, height, width, _ = patterns.shape
    triangles = products[:, *np.tril_indices(28)]
    sums = triangles.reshape(image_count, height // 4, 4, width // 4, 4, -1).sum(axis=(2, 4))
    moments = np.moveaxis(pool_to_grid(np.moveaxis(sums, -1, 1), 0.6, sums.shape[1:3]), 1, -1)
    return normalise_rows(np.sign(moments) * np.sqrt(np.abs(moments)))


def make_descriptors(rng, labels, signal):
    rows = signal * rng.normal(size=(labels.max() + 1, 60))[labels] + rng.normal(
        size=(len(labels), 60)
    )
    return (rows - rows.mean(axis=0)).astype(np.float32)


@pytest.mark.parametrize(("shape", "grid_shape"), [((30, 24), (4, 3)), ((24, 30), (3, 4))])
def test_gradient_moments_match_reference(shape, grid_shape):
    levels = apply_gamma_correction(np.float32(make_faces((2,) * 4, shape)[0]))
    point_shape = tuple(4 * count for count in grid_shape)
    patterns = [extract_reference_patterns(x, point_shape) for x in (levels, levels[..., ::-1])]
    pca = PCA(27, whiten=True, svd_solver="full").fit(np.reshape(patterns, (-1, 40)))
    expected = sum(compute_reference_moments(batch, pca) for batch in patterns)[:, :, :2]

    descriptors = GradientMoments(levels).compute_descriptors(levels)

    # The order and the signs of the components are arbitrary, but inner products are not.
    rows, expected_rows = (values.reshape(-1, 406) for values in (descriptors, expected))
    assert_allclose(rows @ rows.T, expected_rows @ expected_rows.T, atol=5e-3)


@pytest.mark.parametrize(
    ("degrees", "scale", "shift"),
    [(0, 1, (1.5, 0)), (0, 1, (0, -1.5)), (5, 1, (0, 0)), (0, 1.08, (0, 0))],
)
def test_alignment_reduces_misalignment(degrees, scale, shift):
    images = practice_faces(seed=3, people=4).images
    levels = apply_gamma_correction(FacePreprocessor(images).transform(images))
    matrix = cv2.getRotationMatrix2D((22, 28), degrees, scale)
    matrix[:, 2] += shift
    moved = np.stack(
        [
            cv2.warpAffine(image, matrix, (45, 57), borderMode=cv2.BORDER_REPLICATE)
            for image in levels
        ]
    )
    aligner = FaceAligner(compute_cell_gradients(levels))

    first, second = (aligner.align_faces(x, compute_cell_gradients(x)) for x in (levels, moved))

    assert np.abs(first - second).mean() < 0.75 * np.abs(levels - moved).mean()


def test_ridge_outputs_match_scikit_learn_refits():
    labels = np.arange(70) % 5
    rows = make_descriptors(np.random.default_rng(0), labels, signal=0.5)
    targets = np.eye(5)[labels] - 0.2
    reference = Ridge(alpha=0.3 * np.square(rows).sum(axis=1).mean())

    fit = _fit_ridge(rows, targets, regularisation=0.3)

    expected = cross_val_predict(reference, rows, targets, cv=LeaveOneOut())
    assert_allclose(fit.held_out_outputs, expected, atol=1e-4)
    assert_allclose(fit.outputs, reference.fit(rows, targets).predict(rows), atol=1e-4)
    assert_allclose(fit.axes, reference.coef_.T, atol=1e-4)


@pytest.mark.parametrize(
    ("signals", "images_per_class", "expected"),
    [((1, 0), 4, (1, 0)), ((0, 1), 4, (0, 1)), ((0, 1), 1, (1, 0))],
)
def test_descriptor_weights_follow_leave_one_out_performance(signals, images_per_class, expected):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(8), images_per_class)
    descriptors = [make_descriptors(rng, labels, signal) for signal in signals]
    discriminant = FusedDiscriminant(descriptors, labels, regularisation=0.1)
    assert discriminant.weights == expected
    points = discriminant.project([rows.copy for rows in descriptors])
    assert_allclose(points, discriminant.gallery, atol=1e-4)
