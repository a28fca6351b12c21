"""RobustLDA's occlusion handling, invariances and preprocessing, on generated faces."""

from typing import NamedTuple

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal

from prlib.datasets.practice import practice_faces
from prlib.evaluation import Spoil
from prlib.recognition import Fisherfaces, RobustLDA
from prlib.recognition._robust.factor_model import CellFactorModel
from prlib.recognition._robust.preprocessing import FacePreprocessor
from tests.recognition.reference_implementations import normalise_rows
from tests.support.synthetic_faces import make_faces

OCCLUDED_REGION = np.s_[:, 55:105, 10:60]
CHANNEL_NOISE_STDS = [0.05, 0.1, 0.2]


class SplitFaces(NamedTuple):
    train_images: np.ndarray
    train_labels: np.ndarray
    test_images: np.ndarray
    test_labels: np.ndarray


@pytest.fixture(scope="module")
def faces():
    face_set = practice_faces(seed=3, people=12)
    is_train = np.arange(120) % 10 < 5
    return SplitFaces(
        face_set.images[is_train],
        face_set.labels[is_train],
        face_set.images[~is_train],
        face_set.labels[~is_train],
    )


@pytest.fixture(scope="module")
def model(faces):
    return RobustLDA().fit(faces.train_images, faces.train_labels)


def estimate_occlusion(model, probe):
    occlusion, _ = model.explain(probe)
    return occlusion


def resize_images(images, size):
    return np.stack([cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images])


def make_low_rank_samples(rng):
    """Return 300 samples of rank 4 with 30 cells and 3 channels, without and with noise."""
    exact = 5 + (rng.normal(size=(300, 4)) @ rng.normal(size=(4, 90))).reshape(300, 30, 3)
    return exact, exact + rng.normal(size=exact.shape) * CHANNEL_NOISE_STDS


@pytest.mark.parametrize(
    "occluder",
    [0, 255, np.random.default_rng(0).integers(256, size=(50, 50))],
    ids=["black", "white", "noise"],
)
def test_occlusion_is_detected_and_inpainted(model, faces, occluder):
    originals = faces.test_images[::3]
    probes = originals.copy()
    probes[OCCLUDED_REGION] = occluder
    is_occluded = np.zeros(probes.shape, bool)
    is_occluded[OCCLUDED_REGION] = True

    occlusions = [estimate_occlusion(model, probe) for probe in probes]

    masks = np.stack([occlusion.mask for occlusion in occlusions])
    restored = np.stack([occlusion.restored for occlusion in occlusions])
    assert masks[is_occluded].mean() > 0.85
    # The mask extends beyond the occluder, to remove the gradients at its edge.
    assert masks[~is_occluded].mean() < 0.25
    assert masks[:, :35].mean() < 0.05
    occluded_error = np.abs(probes.astype(float) - originals)[is_occluded].mean()
    assert np.abs(restored - originals)[is_occluded].mean() < 0.3 * occluded_error
    assert_array_equal(restored[masks == 0], probes[masks == 0])


@pytest.mark.parametrize(
    "gain", [1, 0.4, 1.15, np.linspace(0.6, 1.1, 92)], ids=["same", "dim", "bright", "lateral"]
)
def test_illumination_change_is_not_detected_as_occlusion(model, faces, gain):
    probes = (faces.test_images * gain).clip(0, 255)
    assert np.mean([estimate_occlusion(model, probe).mask for probe in probes[::3]]) < 0.06
    assert model.score(probes, faces.test_labels) >= 0.95


def test_probes_brighter_than_training_images_are_not_clipped(faces):
    model = RobustLDA().fit(faces.train_images // 3, faces.train_labels)
    assert model.score(faces.test_images, faces.test_labels) >= 0.9


@pytest.mark.parametrize("kind", ["black", "texture"])
def test_accuracy_under_occlusion_exceeds_fisherfaces(model, faces, kind):
    probes = Spoil(kind, 30).apply(faces.test_images)
    baseline = Fisherfaces().fit(faces.train_images, faces.train_labels)
    baseline_accuracy = baseline.score(probes, faces.test_labels)
    assert model.score(probes, faces.test_labels) >= max(0.75, baseline_accuracy + 0.2)


def test_preprocessor_only_rescales_clean_images(faces):
    images = faces.test_images[:5]
    expected = resize_images(np.float32(images), (45, 57)) * (255 / faces.train_images.max())
    assert_allclose(FacePreprocessor(faces.train_images).transform(images), expected, atol=0.01)


def test_preprocessor_removes_impulse_noise(faces):
    preprocessor = FacePreprocessor(faces.train_images)
    images = faces.test_images[:5]
    denoised = preprocessor.transform(Spoil("noise", 30).apply(images))
    assert np.abs(denoised - preprocessor.transform(images)).mean() < 4


def test_scores_are_invariant_to_horizontal_flip(model, faces):
    scores = model.class_scores(faces.test_images)
    flipped_scores = model.class_scores(faces.test_images[..., ::-1])
    assert np.median(np.abs(flipped_scores - scores)) < 1e-3


def test_score_is_cosine_similarity_to_class_mean(model, faces):
    expected = normalise_rows(model.gallery_) @ normalise_rows(model.class_means_).T
    assert np.abs(model.class_scores(faces.train_images) - expected).mean() < 0.005


def test_occluded_scores_are_independent_of_batching(model, faces):
    probes = Spoil("black", 30).apply(faces.test_images[:20])
    individual_scores = np.concatenate([model.class_scores(probe[None]) for probe in probes])
    assert_allclose(individual_scores, model.class_scores(probes), atol=0.01)


def test_occluded_scores_are_invariant_to_training_order(model, faces):
    order = np.random.default_rng(0).permutation(len(faces.train_images))
    shuffled_model = RobustLDA().fit(faces.train_images[order], faces.train_labels[order])
    probes = Spoil("black", 30).apply(faces.test_images)
    assert_allclose(shuffled_model.class_scores(probes), model.class_scores(probes), atol=0.01)


@pytest.mark.parametrize("scale", [1 / 255, 257.0, 1e-12, 1e12])
def test_scores_are_invariant_to_intensity_scale(model, faces, scale):
    scaled_model = RobustLDA().fit(faces.train_images * scale, faces.train_labels)
    scores = scaled_model.class_scores(faces.test_images * scale)
    assert np.abs(scores - model.class_scores(faces.test_images)).mean() < 1e-3


@pytest.mark.parametrize("size", [(15, 19), (32, 32), (64, 48), (300, 400)])
def test_accuracy_across_image_sizes(faces, size):
    model = RobustLDA().fit(resize_images(faces.train_images, size), faces.train_labels)
    assert model.score(resize_images(faces.test_images, size), faces.test_labels) >= 0.9


def test_accuracy_with_single_image_per_class():
    model = RobustLDA().fit(*make_faces((1,) * 5))
    assert model.score(*make_faces(sample_seed=1)) >= 0.9


@pytest.mark.slow
@settings(max_examples=25)
@given(
    height=st.integers(1, 300),
    width=st.integers(1, 40),
    level_count=st.sampled_from([1, 2, 256]),
    train_count=st.integers(2, 5),
)
def test_random_images_give_finite_scores_and_masks(height, width, level_count, train_count):
    rng = np.random.default_rng(height)
    images = rng.integers(level_count, size=(train_count + 1, height, width), dtype=np.uint8)
    model = RobustLDA().fit(images[:-1], np.arange(train_count) % 2)
    assert np.abs(model.class_scores(images)).max() <= 1
    occlusion = estimate_occlusion(model, images[-1])
    assert occlusion.mask.shape == occlusion.restored.shape == (height, width)
    assert np.isfinite(occlusion.restored).all()


def test_factor_model_reconstructs_zero_weight_cells():
    exact, noisy = make_low_rank_samples(np.random.default_rng(0))
    cell_weights = np.tile(np.arange(30) >= 12, (20, 1)).astype(np.float32)
    corrupted = np.where(cell_weights[..., None], noisy[:20], 100)
    factor_model = CellFactorModel(noisy[20:], max_factors=4, shrinkage=0.3)
    assert np.abs(factor_model.reconstruct(corrupted, cell_weights) - exact[:20]).mean() < 0.06


def test_factor_model_log_density_matches_scipy_gaussian():
    rng = np.random.default_rng(0)
    _, noisy = make_low_rank_samples(rng)
    residuals = rng.normal(0, 0.1, (50, 30, 3))
    covariance = 1.3 * np.diag(CHANNEL_NOISE_STDS) ** 2 + 1e-3 * np.eye(3)
    expected = multivariate_normal(cov=covariance).logpdf(residuals)

    factor_model = CellFactorModel(noisy, max_factors=4, shrinkage=0)

    log_density = factor_model.compute_log_density(residuals) - 1.5 * np.log(2 * np.pi)
    assert np.abs(log_density - expected).mean() < 0.25
