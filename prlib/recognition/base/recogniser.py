"""The base class of all face recognisers."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from prlib.errors import InputError
from prlib.recognition._validation import (
    convert_value_errors,
    flatten_samples,
    validate_labels,
    validate_magnitude,
)
from prlib.recognition.evidence import Evidence
from prlib.recognition.lighting import LIGHTING_METHODS, Lighting, normalise_lighting
from prlib.validation import validate_choice

# Other dtypes are converted to the first. uint8 is kept to save memory and time.
_ACCEPTED_DTYPES = (np.float64, np.uint8)


class Recogniser(ClassifierMixin, BaseEstimator, ABC):
    """Base class of scikit-learn classifiers for face images.

    A subclass implements `_fit`, `_scores` and `_explain`. They receive validated `uint8` or
    `float64` samples: grey images if `needs_geometry` is set, and otherwise rows.

    `rotation_invariant` and `nested_parameter` let an evaluation share work between fits. They
    are **not inherited**, because any overridden method can invalidate them: each class for which
    they hold sets them in its own body.

    Attributes:
        needs_geometry: Whether the method depends on pixel positions, and so rejects rows.
        rotation_invariant: Whether the scores depend only on inner products of samples, so that
            `GramBasis.coordinates` can replace the pixels, unless `requires_images` is true.
        nested_parameter: The name of a parameter whose smaller values can be evaluated from one
            fit. The class then implements ``iter_nested_scores(X, values)``.
        predicts_from_class_scores: Whether `class_scores` determines `predict` and
            `decision_function`. It is set automatically, and is False if either is overridden.
        lighting: The normalisation of every training and probe image: "none", "equalise" or
            "tan_triggs"; see `normalise_lighting`. Any but "none" requires images. A subclass
            offers it by storing a constructor parameter of this name.
        classes_: The sorted labels, shape (n_classes,).
        class_indices_: The index in `classes_` of each training sample, shape (n_train,).
        image_shape_: (h, w) of the training images, or None after a fit on rows.
    """

    needs_geometry: ClassVar[bool] = False
    rotation_invariant: ClassVar[bool] = False
    nested_parameter: ClassVar[str | None] = None
    predicts_from_class_scores: ClassVar[bool] = True
    lighting: Lighting = "none"

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "rotation_invariant" not in vars(cls):
            cls.rotation_invariant = False
        if "nested_parameter" not in vars(cls):
            cls.nested_parameter = None
        cls.predicts_from_class_scores = (
            cls.predict is Recogniser.predict
            and cls.decision_function is Recogniser.decision_function
        )

    @property
    def requires_images(self) -> bool:
        """Whether the method or its `lighting` depends on pixel positions, and so rejects rows."""
        return self.needs_geometry or self.lighting != "none"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the recogniser.

        Args:
            X: Grey images (n_train, h, w), BGR images (n_train, h, w, 3) or rows (n_train, d).
            y: Labels, all numbers or all strings, shape (n_train,).

        Returns:
            The fitted recogniser.

        Raises:
            InputError: `X`, `y` or a parameter of the recogniser is invalid.
        """
        validate_choice("lighting", self.lighting, LIGHTING_METHODS)
        X, image_shape = self._flatten_input(X)
        has_plain_labels = type(y) is np.ndarray and y.dtype.kind in "iuU"
        is_checked = _is_valid_matrix(X) and has_plain_labels and np.shape(y) == np.shape(X)[:1]
        with convert_value_errors():
            rows, labels = validate_data(
                self, X, y, dtype=_ACCEPTED_DTYPES, skip_check_array=is_checked
            )
        validate_labels(labels)
        validate_magnitude(rows)
        self.image_shape_ = image_shape
        self.classes_, self.class_indices_ = np.unique(labels, return_inverse=True)
        self._fit(self._prepare_samples(rows), self.class_indices_)
        return self

    def class_scores(self, X: ArrayLike) -> np.ndarray:
        """Score each probe against each class.

        Args:
            X: Probes of the training samples' size, in any form that `fit` accepts.

        Returns:
            Finite scores, shape (n_probes, n_classes) even for two classes. The largest score in
            a row is the prediction.

        Raises:
            InputError: `X` is invalid, or its size differs from that of the training samples.
            sklearn.exceptions.NotFittedError: The recogniser is not fitted.
        """
        return self._scores(self._validate_probes(X))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Compute the scores in scikit-learn's convention.

        Args:
            X: Probes, as for `class_scores`.

        Returns:
            `class_scores`, or for two classes the score of ``classes_[1]`` minus that of
            ``classes_[0]``, shape (n_probes,).
        """
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the class with the largest score.

        Args:
            X: Probes, as for `class_scores`.

        Returns:
            Labels, shape (n_probes,).
        """
        best_classes = self.class_scores(X).argmax(axis=1)
        return self.classes_[best_classes]

    def explain(self, probe: ArrayLike) -> list[Evidence]:
        """Compute the intermediate results behind one prediction.

        Args:
            probe: One sample, shape (h, w), (h, w, 3) or (d,).

        Returns:
            Values of the types in `prlib.recognition.evidence`. The types depend on the method.

        Raises:
            InputError: `probe` is invalid, or its size differs from that of the training samples.
        """
        probes = self._validate_probes(np.asarray(probe)[None])
        return self._explain(probes[0])

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """Estimate the peak memory of `fit`, so that an evaluation can refuse it in advance.

        The default suits a method that works on a few Gram matrices.

        Args:
            train_count: The number of training images.
            image_shape: Their (height, width).
            class_count: The number of classes.

        Returns:
            Bytes, including the fitted model but not the training images.
        """
        return 8 * 8 * train_count**2

    @abstractmethod
    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        """Fit on `samples`, whose classes are given as indices into `classes_`."""

    @abstractmethod
    def _scores(self, probes: np.ndarray) -> np.ndarray:
        """Return finite scores, shape (n_probes, n_classes). Larger is better."""

    @abstractmethod
    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        """Return the evidence for one probe. The list may be empty."""

    def _validate_probes(self, X: ArrayLike) -> np.ndarray:
        """Validate `X`, and convert it to the form that `_scores` receives."""
        check_is_fitted(self)
        if isinstance(X, np.ndarray) and X.shape == self.image_shape_ and len(X) > 1:
            raise InputError("recognition.error.single_image", shape=X.shape)
        X, image_shape = self._flatten_input(X)
        if image_shape and self.image_shape_ and image_shape != self.image_shape_:
            raise InputError(
                "recognition.error.size_mismatch",
                actual=_format_image_size(image_shape),
                expected=_format_image_size(self.image_shape_),
            )
        with convert_value_errors():
            rows = validate_data(
                self, X, dtype=_ACCEPTED_DTYPES, reset=False, skip_check_array=_is_valid_matrix(X)
            )
        validate_magnitude(rows)
        return self._prepare_samples(rows)

    def _flatten_input(self, X: ArrayLike) -> tuple[ArrayLike, tuple[int, int] | None]:
        rows, image_shape = flatten_samples(X)
        if image_shape is None and self.requires_images:
            raise InputError("recognition.error.images_required", shape=np.shape(rows))
        return rows, image_shape

    def _prepare_samples(self, rows: np.ndarray) -> np.ndarray:
        """Normalise the lighting, and return images if `needs_geometry` is set or else rows."""
        if not (self.requires_images and self.image_shape_):
            return rows
        images = normalise_lighting(rows.reshape(-1, *self.image_shape_), self.lighting)
        return images if self.needs_geometry else images.reshape(rows.shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = not self.requires_images
        tags.input_tags.three_d_array = True
        return tags


def _is_valid_matrix(X: ArrayLike) -> bool:
    """Return whether `check_array`, which takes longer than a small fit, would return `X`."""
    if type(X) is not np.ndarray or X.ndim != 2 or not X.size or X.dtype not in _ACCEPTED_DTYPES:
        return False
    return X.dtype == np.uint8 or bool(np.isfinite(X).all())


def _format_image_size(image_shape: tuple[int, int]) -> str:
    height, width = image_shape
    return f"{width}×{height}"
