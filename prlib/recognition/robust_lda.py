"""RobustLDA: LDA on gradient moments, with alignment and occlusion inpainting."""

from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from prlib.recognition._robust.cells import compute_cell_gradients
from prlib.recognition._robust.descriptors import BATCH_SIZE, FaceDescriber
from prlib.recognition._robust.discriminant import FusedDiscriminant
from prlib.recognition._robust.occlusion import OcclusionModel
from prlib.recognition._robust.preprocessing import FacePreprocessor, resample_image
from prlib.recognition._validation import validate_class_count
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import Evidence, Neighbours, Occlusion
from prlib.recognition.gradients import apply_gamma_correction, normalise_rows
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_number

# An unusual hairstyle or pose can be mistaken for an occlusion, so the original probe counts too.
# Its weight falls linearly with the masked fraction of the face, to 0 at this fraction.
_CERTAIN_MASKED_FRACTION = 0.5
# With two classes there is one axis, and every cosine is ±1. A floor on the probe's norm, as a
# fraction of the mean norm of the class means, keeps the scores of ambiguous probes small.
_NORM_FLOOR_FRACTION = 0.1
_NORM_EPSILON = 1e-12


class _ProbeAnalysis(NamedTuple):
    points: np.ndarray
    masks: np.ndarray
    reconstructions: np.ndarray


class RobustLDA(Recogniser):
    """Inpaint occluded pixels, align, extract gradient features, and classify in an LDA subspace.

    The score of a class is the cosine similarity of the projected probe and the projected class
    mean. Fitting requires images and two classes; one image per class is enough. The method is
    prlib's own; docs/robust-lda.md specifies it.

    Args:
        regularisation: The ridge that is added to the total scatter, as a multiple of its mean
            eigenvalue. It must be positive.
        lighting: See `Recogniser`.

    Attributes:
        preprocessor_: The normalisation of image size, intensity and impulse noise.
        occlusion_model_: The model that detects and inpaints occlusions.
        describer_: The alignment and the two descriptors.
        discriminant_: The projection. Its ``weights`` are those of the gradient moments and of the
            cell gradients.
        gallery_: The projected training images, shape (n_train, n_classes).
        class_means_: The projected class means, shape (n_classes, n_classes).
    """

    needs_geometry = True

    def __init__(self, regularisation: float = 0.01, *, lighting: Lighting = "none") -> None:
        self.regularisation = regularisation
        self.lighting = lighting

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        # Features and their copies, the axes, a Gram matrix in both precisions, and scores.
        features_size = 4 * (34_000 * train_count + 24_000 * class_count)
        return features_size + train_count * (14 * train_count + 80 * class_count)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_number("regularisation", self.regularisation)
        validate_class_count(class_indices)
        self.preprocessor_ = FacePreprocessor(samples)
        images = self.preprocessor_.transform(samples)
        levels = apply_gamma_correction(images)
        cell_gradients = np.concatenate(list(map(compute_cell_gradients, _split_batches(levels))))
        self.occlusion_model_ = OcclusionModel(images, cell_gradients)
        self.describer_ = FaceDescriber()
        descriptors = self.describer_.fit_descriptors(levels, cell_gradients)
        self.discriminant_ = FusedDiscriminant(descriptors, class_indices, self.regularisation)
        self.gallery_ = self.discriminant_.gallery
        self.class_means_ = self.discriminant_.class_means

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        points = [self._analyse_probes(batch).points for batch in _split_batches(probes)]
        return self._compute_similarities(np.concatenate(points), self.class_means_)

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        analysis = self._analyse_probes(probe[None])
        mask = resample_image(analysis.masks[0], probe.shape).clip(0, 1)
        reconstruction = self.preprocessor_.inverse_transform(
            analysis.reconstructions[0], probe.shape
        )
        restored = probe + mask * (reconstruction - probe)
        distances = 1 - self._compute_similarities(analysis.points, self.gallery_)[0]
        return [Occlusion(mask, restored), Neighbours.from_distances(distances)]

    def _analyse_probes(self, probes: np.ndarray) -> _ProbeAnalysis:
        """Project `probes`, after inpainting those that are occluded.

        The masks and reconstructions are in the preprocessor's size and units. For an unoccluded
        probe, the mask is zero and the reconstruction is the preprocessed probe.
        """
        model = self.occlusion_model_
        images = self.preprocessor_.transform(probes)
        levels = apply_gamma_correction(images)
        cell_gradients = compute_cell_gradients(levels)
        probabilities = model.estimate_probabilities(levels, cell_gradients)
        is_occluded = probabilities.any(axis=1)

        masks = np.zeros_like(images)
        points = self._project(levels, cell_gradients, masks)
        reconstructions = images.copy()
        if is_occluded.any():
            masks[is_occluded] = model.compute_masks(probabilities[is_occluded])
            reconstructions[is_occluded] = model.reconstruct_faces(
                images[is_occluded], probabilities[is_occluded]
            )
            inpainted = images + masks * (reconstructions - images)
            levels = apply_gamma_correction(inpainted[is_occluded])
            inpainted_points = self._project(
                levels, compute_cell_gradients(levels), masks[is_occluded]
            )
            masked_fractions = masks[is_occluded].mean(axis=(1, 2))
            weights = np.minimum(masked_fractions / _CERTAIN_MASKED_FRACTION, 1)[:, None]
            points[is_occluded] += weights * (inpainted_points - points[is_occluded])
        return _ProbeAnalysis(points, masks, reconstructions)

    def _project(
        self, levels: np.ndarray, cell_gradients: np.ndarray, masks: np.ndarray
    ) -> np.ndarray:
        return self.discriminant_.project(
            [
                partial(self.describer_.compute_moment_rows, levels, cell_gradients, masks),
                partial(self.describer_.compute_gradient_rows, cell_gradients, masks),
            ]
        )

    def _compute_similarities(self, points: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the cosine similarity of each row of `points` to each row of `targets`."""
        mean_class_norm = np.linalg.norm(self.class_means_, axis=1).mean()
        norm_floor = _NORM_FLOOR_FRACTION * mean_class_norm + _NORM_EPSILON
        norms = np.hypot(np.linalg.norm(points, axis=1, keepdims=True), norm_floor)
        return points / norms @ normalise_rows(targets).T


def _split_batches(images: np.ndarray) -> list[np.ndarray]:
    return [images[batch] for batch in gen_batches(len(images), BATCH_SIZE)]
