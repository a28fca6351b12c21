"""Support vector machines (SVM) on the pixels."""

import warnings
from abc import abstractmethod

import numpy as np
from scipy.sparse import csr_array
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from prlib.recognition._linalg.products import compute_squared_distances
from prlib.recognition._validation import validate_class_count
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import ClassScores, Evidence, FeatureImages
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_number

# The number of pairwise decision values that are held at once.
_MAX_BATCH_ELEMENTS = 2**22
# A total variance below this fraction of the mean squared norm is rounding error.
_VARIANCE_RTOL = 1e-13


class _KernelSVM(Recogniser):
    """One-against-one classification by LIBSVM, on a kernel computed by matrix products.

    Distances are divided by the root of the training set's total variance, so the parameters do
    not depend on the image size or brightness. The score of a class is the number of pairs that it
    wins, plus a term in (−⅓, ⅓) that increases with its summed decision values and breaks ties.

    Attributes:
        samples_: The training samples, shape (n_train, d).
        variance_: Their mean squared distance from their mean.
        svc_: The fitted `sklearn.svm.SVC`.

    References:
        C. Cortes and V. Vapnik, "Support-vector networks", 1995.
    """

    C: float

    @abstractmethod
    def _compute_kernel(self, squared_distances: np.ndarray) -> np.ndarray:
        """Return the kernel, from squared distances in units of `variance_`."""

    @abstractmethod
    def _compute_kernel_slopes(self, kernel: np.ndarray) -> np.ndarray:
        """Return the negative derivative of `kernel` with respect to the squared distance."""

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        # LIBSVM keeps the coefficients of every pair, and each sample has one for each other class.
        return 8 * train_count * (3 * train_count + 4 * class_count)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_number("C", self.C)
        validate_class_count(class_indices)
        self.samples_ = samples.copy()
        squared_distances = compute_squared_distances(samples, samples)
        min_variance = _VARIANCE_RTOL * np.square(samples[0], dtype=float).sum()
        self.variance_ = max(squared_distances.mean() / 2, min_variance) or 1.0
        squared_distances /= self.variance_
        self.svc_ = SVC(C=self.C, kernel="precomputed", decision_function_shape="ovo")
        with warnings.catch_warnings():
            # With one image per person, scikit-learn suspects that the labels are not classes.
            warnings.filterwarnings("ignore", "The number of unique classes")
            self.svc_.fit(self._compute_kernel(squared_distances), class_indices)

    def _compute_probe_kernel(self, probes: np.ndarray) -> np.ndarray:
        squared_distances = compute_squared_distances(probes, self.samples_)
        return self._compute_kernel(squared_distances / self.variance_)

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        class_count = len(self.classes_)
        pairs = np.column_stack(np.triu_indices(class_count, 1))
        # Shape (n_pairs, n_classes): +1 for the first class of a pair, and −1 for the second.
        signs = csr_array(
            (np.tile([1.0, -1.0], len(pairs)), pairs.ravel(), 2 * np.arange(len(pairs) + 1))
        )
        scores = np.empty((len(probes), class_count))
        for batch in gen_batches(len(probes), max(_MAX_BATCH_ELEMENTS // len(pairs), 1)):
            decisions = self.svc_.decision_function(self._compute_probe_kernel(probes[batch]))
            if class_count == 2:  # scikit-learn's binary decision favours the second class.
                decisions = -decisions[:, None]
            win_counts = (np.sign(decisions) @ signs + class_count - 1) / 2
            margins = decisions @ signs
            scores[batch] = win_counts + margins / (3 * (np.abs(margins) + 1))
        return scores

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        scores = self._scores(probe[None])[0]
        best_class, second_class = np.argsort(-scores, kind="stable")[:2]
        support_indices = self.svc_.support_
        slopes = self._compute_kernel_slopes(self._compute_probe_kernel(probe[None])[0])
        weights = self._get_pair_coefficients(best_class, second_class) * slopes[support_indices]
        gradient = weights @ self.samples_[support_indices] - weights.sum() * probe
        evidence: list[Evidence] = [ClassScores("pair_wins", scores)]
        if self.image_shape_:
            image = (2 / self.variance_ * gradient).reshape(1, *self.image_shape_)
            evidence.append(FeatureImages("svm_gradient", image))
        return evidence

    def _get_pair_coefficients(self, positive_class: int, negative_class: int) -> np.ndarray:
        """Return αᵢyᵢ of one pair's machine, for all support vectors."""
        support_classes = self.class_indices_[self.svc_.support_]
        coefficients = np.zeros(len(support_classes))
        for own, other, sign in (
            (positive_class, negative_class, 1),
            (negative_class, positive_class, -1),
        ):
            # A support vector has one row for each class other than its own.
            magnitudes = np.abs(self.svc_.dual_coef_[other - (other > own)])
            coefficients += sign * magnitudes * (support_classes == own)
        return coefficients


class LinearSVM(_KernelSVM):
    """A linear soft-margin SVM for each pair of classes. The class with the most wins is predicted.

    Args:
        C: The penalty on margin violations, for samples scaled to a total variance of 1.
        lighting: See `Recogniser`.
    """

    rotation_invariant = True

    def __init__(self, C: float = 100.0, *, lighting: Lighting = "none") -> None:
        self.C = C
        self.lighting = lighting

    def _compute_kernel(self, squared_distances: np.ndarray) -> np.ndarray:
        # −‖x − y‖² / 2 differs from xᵀy by terms in x or y alone, which cancel because Σ αᵢyᵢ = 0
        # or move into the bias. Unlike xᵀy, it does not depend on the mean of the samples.
        return -squared_distances / 2

    def _compute_kernel_slopes(self, kernel: np.ndarray) -> np.ndarray:
        return np.full_like(kernel, 0.5)


class RBFSVM(_KernelSVM):
    """As `LinearSVM`, with the Gaussian kernel exp(−γ‖x − y‖²).

    Args:
        C: The penalty on margin violations.
        gamma: γ, for samples scaled to a total variance of 1.
        lighting: See `Recogniser`.
    """

    rotation_invariant = True

    def __init__(
        self, C: float = 100.0, gamma: float = 0.1, *, lighting: Lighting = "none"
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.lighting = lighting

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        # LIBSVM keeps the coefficients of every pair, and each sample has one for each other class.
        return 8 * train_count * (3 * train_count + 4 * class_count)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_number("gamma", self.gamma)
        super()._fit(samples, class_indices)

    def _compute_kernel(self, squared_distances: np.ndarray) -> np.ndarray:
        return np.exp(-self.gamma * squared_distances)

    def _compute_kernel_slopes(self, kernel: np.ndarray) -> np.ndarray:
        return self.gamma * kernel
