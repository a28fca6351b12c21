"""A recogniser fitted on one split, and the explanation of a single prediction."""

from dataclasses import dataclass

import numpy as np

from prlib.datasets import FaceSet
from prlib.evaluation.blas import limit_blas_threads
from prlib.evaluation.estimator_adapter import fit_group
from prlib.evaluation.parameter_search import Tuned
from prlib.evaluation.splits import Split
from prlib.recognition import Recogniser
from prlib.recognition.evidence import Evidence


@dataclass(frozen=True, eq=False)
class PredictionExplanation:
    """One prediction, its evidence, and the training data to which the evidence refers.

    Attributes:
        probe: The classified image, shape (h, w).
        predicted_label: The predicted label as a string.
        true_label: The true label as a string, or None if it is unknown.
        evidence: The result of `Recogniser.explain`.
        class_labels: The label of each class as a string, shape (n_classes,).
        class_indices: The index in `class_labels` of each training image, shape (n_train,).
        faces: The face set.
        train_indices: The index in `faces` of each training image, shape (n_train,).
    """

    probe: np.ndarray
    predicted_label: str
    true_label: str | None
    evidence: list[Evidence]
    class_labels: np.ndarray
    class_indices: np.ndarray
    faces: FaceSet
    train_indices: np.ndarray

    def get_training_images(self, indices: np.ndarray) -> np.ndarray:
        """Return the images at `indices` of the training set, shape (len(indices), h, w)."""
        return self.faces.images[self.train_indices[indices]]


def fit_recogniser(
    estimator: Recogniser | Tuned, faces: FaceSet, split: Split, bursts: np.ndarray | None
) -> Recogniser:
    """Fit a clone as the comparison does. For a search, return the recogniser that it selects."""
    indices = split.train_indices
    train_bursts = None if bursts is None else bursts[indices]
    with limit_blas_threads():
        model = fit_group([estimator], faces.images[indices], faces.labels[indices], train_bursts)
    return model.best_estimator_ if isinstance(model, Tuned) else model


class FittedRecogniser:
    """A clone of an estimator, fitted on the training images of one split.

    Args:
        estimator: An unfitted recogniser, or a parameter search over one.
        faces: The face set.
        split: A split of `faces`.
        bursts: The result of `Splitter.get_bursts`, which a parameter search respects.

    Raises:
        InputError: The estimator cannot be fitted on these training images.
    """

    def __init__(
        self,
        estimator: Recogniser | Tuned,
        faces: FaceSet,
        split: Split,
        bursts: np.ndarray | None = None,
    ) -> None:
        self._faces = faces
        self._train_indices = split.train_indices
        self._model = fit_recogniser(estimator, faces, split, bursts)

    def predict(self, probes: np.ndarray) -> np.ndarray:
        """Predict the labels of `probes` (n, h, w) as strings, shape (n,)."""
        with limit_blas_threads():
            return self._model.predict(probes).astype(str)

    def explain(self, probe: np.ndarray, true_label: str | None = None) -> PredictionExplanation:
        """Classify one image, and collect the evidence for the prediction.

        Args:
            probe: An image of the face set's size, shape (h, w).
            true_label: Its label as a string, if it is known.

        Returns:
            The prediction and its evidence.
        """
        with limit_blas_threads():
            evidence = self._model.explain(probe)
        return PredictionExplanation(
            probe=probe,
            predicted_label=str(self.predict(probe[None])[0]),
            true_label=true_label,
            evidence=evidence,
            class_labels=self._model.classes_.astype(str),
            class_indices=self._model.class_indices_,
            faces=self._faces,
            train_indices=self._train_indices,
        )

    def get_reference_image(self, label: str) -> np.ndarray:
        """Return the first training image with `label`, shape (h, w)."""
        has_label = self._faces.labels[self._train_indices].astype(str) == label
        return self._faces.images[self._train_indices[has_label.argmax()]]
