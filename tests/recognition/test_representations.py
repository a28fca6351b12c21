"""Nearest subspace, CRC, SRC and TPTSR, against reference implementations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso

from prlib.recognition import CRC, SRC, TPTSR, NearestSubspace
from tests.recognition import reference_implementations as reference
from tests.support.synthetic_faces import flatten_images, make_faces

CLASS_SIZES = (3, 6, 4, 1, 5)
IMAGES, LABELS = make_faces(CLASS_SIZES, noise=40)
ROWS = flatten_images(IMAGES)
PROBES = flatten_images(make_faces(CLASS_SIZES, noise=40, sample_seed=1)[0])


def test_nearest_subspace_matches_reference():
    expected = [
        reference.compute_nearest_subspace_residuals(ROWS, LABELS, probe) for probe in PROBES
    ]
    assert_allclose(-NearestSubspace().fit(ROWS, LABELS).class_scores(PROBES), expected)


@pytest.mark.parametrize("mu", [1e-4, 0.01, 1])
def test_crc_matches_reference(mu):
    expected = [reference.compute_crc_residuals(ROWS, LABELS, probe, mu) for probe in PROBES]
    assert_allclose(-CRC(mu).fit(ROWS, LABELS).class_scores(PROBES), expected)


@pytest.mark.parametrize("alpha", [1e-4, 0.01, 0.3])
def test_src_matches_sklearn_lasso(alpha):
    model = SRC(alpha).fit(ROWS, LABELS)
    atoms = reference.normalise_rows(ROWS)
    # scikit-learn divides the squared error by the number of equations.
    lasso = Lasso(
        alpha / ROWS.shape[1], fit_intercept=False, precompute=True, tol=1e-10, max_iter=10**6
    )
    unit_probes = reference.normalise_rows(PROBES)
    for probe, scores in zip(unit_probes, model.class_scores(PROBES), strict=True):
        coefficients = lasso.fit(atoms.T, probe).coef_
        residuals = reference.compute_class_residuals(atoms, LABELS, probe, coefficients)
        (evidence,) = model.explain(probe)
        assert_allclose(evidence.coefficients, coefficients, atol=1e-5)
        assert_allclose(-scores, residuals, atol=1e-5)


@pytest.mark.parametrize(("neighbour_count", "mu"), [(1, 0.01), (3, 0.01), (8, 1), (19, 1e-4)])
def test_tptsr_matches_reference(neighbour_count, mu):
    residuals_by_probe = -TPTSR(neighbour_count, mu).fit(ROWS, LABELS).class_scores(PROBES)
    expected_by_probe = reference.compute_tptsr_residuals(ROWS, LABELS, PROBES, neighbour_count, mu)
    for residuals, expected in zip(residuals_by_probe, expected_by_probe, strict=True):
        assert_allclose(residuals[list(expected)], list(expected.values()))
        assert residuals.argmin() == min(expected, key=expected.get)


def test_tptsr_never_predicts_unselected_class():
    # Phase 1 selects classes 1 and 2. Both residuals exceed ‖y‖ = 1, the literal one of class 0.
    samples = np.array([[2.0, 2, 2], [2, 3, 2], [2, 3, 3]])
    probe = np.array([0.0, 3, 0])
    model = TPTSR(n_neighbors=2, mu=1e-6).fit(samples, [0, 1, 2])
    (evidence,) = model.explain(probe)
    assert evidence.coefficients[0] == 0
    assert 1 < evidence.residuals[1:].min() < evidence.residuals[0]
    assert model.predict([probe]).tolist() == [1]


@pytest.mark.parametrize(
    ("requested", "sample_count", "expected"), [(None, 19, 5), (None, 1000, 200), (50, 19, 19)]
)
def test_tptsr_neighbour_count_default_and_cap(requested, sample_count, expected):
    samples = np.random.default_rng(0).random((sample_count, 4))
    assert TPTSR(requested).fit(samples, np.arange(sample_count) % 2).n_neighbors_ == expected


@pytest.mark.parametrize("recogniser", [NearestSubspace(), SRC(), TPTSR(19)], ids=repr)
def test_reconstructions_are_in_probe_units(recogniser):
    probe = PROBES[0].reshape(IMAGES.shape[1:])
    (evidence,) = recogniser.fit(IMAGES, LABELS).explain(probe)
    errors = np.linalg.norm(probe - evidence.reconstructions, axis=(1, 2))
    assert_allclose(errors / np.linalg.norm(probe), evidence.residuals, rtol=1e-4)
