"""PCANet: a convolutional network whose filters are principal components."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve
from sklearn.utils import gen_batches

from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import ClassScores, Evidence, FeatureImages
from prlib.recognition.lighting import Lighting
from prlib.recognition.pcanet_features import PCANetFeatures, count_features
from prlib.validation import validate_number

# Features are stored as one-byte counts, and converted to floats this many columns at a time.
_CHUNK_COLUMN_COUNT = 2048
_PROBE_BATCH_SIZE = 128
# A smaller ridge is below the rounding error of the float32 Gram matrix.
_MIN_RIDGE = 1e-6


class PCANet(Recogniser):
    """Classify PCANet's block histograms by ridge regression.

    The features are the square roots of the histograms of `PCANetFeatures`, at unit norm. The
    training set is augmented with mirror images. The score of a class is the regression's estimate
    of its indicator, which is 1 for the class's training images and 0 for the others.

    Args:
        regularisation: The ridge penalty λ > 0.
        lighting: See `Recogniser`.

    Attributes:
        features_: The fitted `PCANetFeatures`.
        coef_: The regression weights, shape (n_classes, n_features).
        intercept_: The regression intercepts, shape (n_classes,).

    References:
        T.-H. Chan, K. Jia, S. Gao, J. Lu, Z. Zeng and Y. Ma, "PCANet: a simple deep learning
        baseline for image classification?", 2015.
    """

    needs_geometry = True

    def __init__(self, regularisation: float = 0.01, *, lighting: Lighting = "none") -> None:
        self.regularisation = regularisation
        self.lighting = lighting

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        sample_count = 2 * train_count
        features_size = count_features(image_shape) * (sample_count + 4 * class_count)
        chunk_size = 2 * 4 * _CHUNK_COLUMN_COUNT * sample_count
        return features_size + chunk_size + sample_count * (20 * sample_count + 32 * class_count)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_number("regularisation", self.regularisation)
        self.features_ = PCANetFeatures(samples)
        counts = self.features_.compute_histograms(np.concatenate([samples, samples[..., ::-1]]))
        targets = np.eye(len(self.classes_))[np.tile(class_indices, 2)]

        mean = np.empty(counts.shape[1], np.float32)
        gram = np.zeros((len(counts), len(counts)))
        for columns, features in _iter_feature_chunks(counts):
            mean[columns] = features.mean(axis=0)
            features -= mean[columns]
            gram += features @ features.T
        gram[np.diag_indices_from(gram)] += max(self.regularisation, _MIN_RIDGE)
        target_mean = targets.mean(axis=0)
        dual_weights = solve(gram.T, targets - target_mean, assume_a="pos", overwrite_a=True)
        dual_weights = dual_weights.T.astype(np.float32)

        self.coef_ = np.empty((len(self.classes_), counts.shape[1]), np.float32)
        for columns, features in _iter_feature_chunks(counts):
            features -= mean[columns]
            self.coef_[:, columns] = dual_weights @ features
        self.intercept_ = target_mean - self.coef_ @ mean

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        scores = np.tile(self.intercept_, (len(probes), 1))
        for batch in gen_batches(len(probes), _PROBE_BATCH_SIZE):
            counts = self.features_.compute_histograms(probes[batch])
            for columns, features in _iter_feature_chunks(counts):
                scores[batch] += features @ self.coef_[:, columns].T
        return scores

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        return [
            FeatureImages("pcanet_codes", self.features_.compute_codes(probe)),
            ClassScores("regression", self._scores(probe[None])[0]),
        ]


def _iter_feature_chunks(counts: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield slices of columns, and those columns of the unit-norm square roots of `counts`."""
    scale = np.float32(1 / counts[0].sum())
    for columns in gen_batches(counts.shape[1], _CHUNK_COLUMN_COUNT):
        features = counts[:, columns] * scale
        yield columns, np.sqrt(features, out=features)
