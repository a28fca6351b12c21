"""Analysis of the PCA and LDA subspaces of the training images of one split."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.base import clone

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation.analysis.prediction import fit_recogniser
from prlib.evaluation.blas import limit_blas_threads
from prlib.evaluation.experiment import FaceExperiment
from prlib.evaluation.parameter_search import Tuned
from prlib.evaluation.splits import Split
from prlib.imaging import compute_scaled_shape
from prlib.recognition import ClassScatter, Eigenfaces, Fisherfaces, Recogniser
from prlib.recognition.base.projection import ProjectionRecogniser
from prlib.validation import validate_choice

PROJECTION_METHODS: dict[str, type[ProjectionRecogniser]] = {"pca": Eigenfaces, "lda": Fisherfaces}

_MAX_PCA_COMPONENTS = 400
_MAX_LDA_COMPONENTS = 40
_MAX_PREVIEW_IMAGES = 300
_MAX_PREVIEW_SIDE_PIXELS = 112
_MAX_PROJECTED_IMAGES_PER_PERSON = 200
# A scatter below this fraction of the total scatter along an axis is treated as zero.
_SCATTER_RTOL = 1e-9


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """An image reconstructed from its leading principal components.

    Attributes:
        image: The reconstruction in grey levels, neither rounded nor clipped, shape (h, w).
        component_count: The number of components that were used.
        rmse: The root-mean-square error in grey levels.
    """

    image: np.ndarray
    component_count: int
    rmse: float


@dataclass(frozen=True, eq=False)
class Projection2D:
    """Images projected on two axes.

    Attributes:
        points: Coordinates, shape (n, 2). The second is 0 if the model has only one axis.
        labels: The label of each image as a string, shape (n,).
        is_train: Whether each image is a training image, shape (n,).
    """

    points: np.ndarray
    labels: np.ndarray
    is_train: np.ndarray


class SubspaceAnalysis:
    """PCA and LDA of the training images of one split. Models are fitted on first use.

    Every member that needs a model raises `InputError` if the training images do not determine it.

    Args:
        faces: The face set.
        split: A split of `faces`.

    Attributes:
        faces: The face set.
        split: The split.
        labels: The label of each image as a string, shape (n_images,).
        people: The distinct labels, in order of first appearance.
    """

    def __init__(self, faces: FaceSet, split: Split) -> None:
        self.faces = faces
        self.split = split
        self.labels = faces.labels.astype(str)
        self.people: list[str] = list(dict.fromkeys(self.labels.tolist()))

    @classmethod
    def from_experiment(cls, experiment: FaceExperiment, faces: FaceSet) -> Self:
        """Analyse `faces` at the resolution and on the first split of `experiment`."""
        return cls(experiment.resize_faces(faces), experiment.splitter.get_explanation_split(faces))

    @cached_property
    def pca(self) -> Eigenfaces:
        """PCA of the training images, with up to 400 components."""
        return self._fit_model(Eigenfaces(_MAX_PCA_COMPONENTS), self.split.train_indices)

    def fit_lda(
        self, recogniser: Recogniser | Tuned, bursts: np.ndarray | None = None
    ) -> Fisherfaces:
        """Fit LDA on the training images.

        Args:
            recogniser: A `Fisherfaces` whose `form` and `regularisation` are used, or a parameter
                search that selects one.
            bursts: The result of `Splitter.get_bursts`, which the search respects.

        Returns:
            A fitted clone with up to 40 axes.
        """
        if isinstance(recogniser, Tuned):
            recogniser = fit_recogniser(recogniser, self.faces, self.split, bursts)
        model = clone(recogniser).set_params(n_components=_MAX_LDA_COMPONENTS)
        return self._fit_model(model, self.split.train_indices)

    def get_image_indices(self, person: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the sorted indices of the training images and of the test images of `person`."""
        indices = np.flatnonzero(self.labels == person)
        train_indices = np.intersect1d(indices, self.split.train_indices)
        test_indices = np.intersect1d(indices, self.split.test_indices)
        return train_indices, test_indices

    def get_test_index(self, probe_number: int) -> int:
        """Return the image index of the 1-based test image `probe_number`, or of the last one."""
        return int(self.split.test_indices[:probe_number][-1])

    def create_preview(self, image_index: int) -> Self:
        """Return an analysis of bounded cost, whose only test image is `image_index`.

        It has at most 300 evenly spaced training images, downscaled to at most 112 pixels a side.
        """
        train_indices = self.split.train_indices
        train_count = min(len(train_indices), _MAX_PREVIEW_IMAGES)
        positions = np.arange(train_count) * len(train_indices) // train_count
        indices = [*train_indices[positions], image_index]
        faces = FaceSet(self.faces.images[indices], self.faces.labels[indices])
        image_shape = faces.images.shape[1:]
        if max(image_shape) > _MAX_PREVIEW_SIDE_PIXELS:
            faces = faces.resize_images(
                *compute_scaled_shape(image_shape, _MAX_PREVIEW_SIDE_PIXELS)
            )
        split = Split(np.arange(train_count), np.array([train_count]), self.split.train_per_person)
        return type(self)(faces, split)

    def compute_mean_face(self) -> np.ndarray:
        """Compute the mean training image in grey levels, shape (h, w)."""
        return self.faces.images[self.split.train_indices].mean(axis=0)

    def count_components(self, variance_fraction: float) -> int:
        """Count the leading principal components that explain `variance_fraction` (0 to 1)."""
        variances = self.pca.spectrum_
        return 1 + int(np.searchsorted(variances.cumsum(), variance_fraction * variances.sum()))

    def reconstruct_image(self, image_index: int, component_count: int) -> Reconstruction:
        """Reconstruct an image from the mean face and its leading principal components.

        Args:
            image_index: An index into ``faces.images``.
            component_count: The number of components, from 0. It is capped at those of `pca`.

        Returns:
            The reconstruction and its error.
        """
        image = self.faces.images[image_index]
        coordinates = self.pca.transform(image[None])[:, :component_count]
        reconstruction = self.pca.inverse_transform(coordinates).reshape(image.shape)
        rmse = float(np.sqrt(np.mean((reconstruction - image) ** 2)))
        return Reconstruction(reconstruction, coordinates.shape[1], rmse)

    def compute_reconstruction_errors(self, image_index: int) -> np.ndarray:
        """Compute the reconstruction error of an image for every number of components.

        Args:
            image_index: An index into ``faces.images``.

        Returns:
            The RMSE in grey levels with 0, 1, ..., k components, shape (k + 1,).
        """
        image = self.faces.images[image_index]
        coordinates = self.pca.transform(image[None])[0]
        # The axes are orthonormal, so each lowers the squared error by its squared coordinate.
        explained_squares = np.r_[0, coordinates**2].cumsum()
        squared_errors = np.sum((image.ravel() - self.pca.mean_) ** 2) - explained_squares
        return np.sqrt(squared_errors.clip(0) / image.size)

    def compute_fisher_ratios(
        self, model: ProjectionRecogniser, image_indices: np.ndarray
    ) -> np.ndarray:
        """Compute the ratio of between-class to within-class scatter along each axis of `model`.

        Args:
            model: `pca`, or a result of `fit_lda`.
            image_indices: The images on which the scatter is measured.

        Returns:
            Ratios, shape (k,). A ratio is NaN if either scatter is zero.
        """
        _, class_indices = np.unique(self.labels[image_indices], return_inverse=True)
        with limit_blas_threads():
            scatter = ClassScatter(model.transform(self.faces.images[image_indices]), class_indices)
        between = np.sum(scatter.between**2, axis=0)
        within = np.sum(scatter.within**2, axis=0)
        is_defined = np.minimum(between, within) > _SCATTER_RTOL * (between + within)
        return between / np.where(is_defined, within, np.nan)

    def project_people(self, method: str, people: Sequence[str]) -> Projection2D:
        """Fit two axes on the training images of `people`, and project their images.

        Args:
            method: "pca" or "lda".
            people: At least two labels from the attribute `people`.

        Returns:
            The projection of up to 200 images of each person, in the order of `people`.

        Raises:
            InputError: `method` is unknown, or `people` has fewer than two labels.
        """
        validate_choice("method", method, PROJECTION_METHODS)
        if len(people) < 2:
            raise InputError("recognition.error.too_few_people", count=len(people))
        indices_by_person = [np.flatnonzero(self.labels == person) for person in people]
        train_indices = np.intersect1d(np.concatenate(indices_by_person), self.split.train_indices)
        model = self._fit_model(PROJECTION_METHODS[method](n_components=2), train_indices)

        image_indices = np.concatenate(
            [indices[:_MAX_PROJECTED_IMAGES_PER_PERSON] for indices in indices_by_person]
        )
        points = model.transform(self.faces.images[image_indices])
        # LDA of two classes has only one axis.
        points = np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
        is_train = np.isin(image_indices, train_indices)
        return Projection2D(points, self.labels[image_indices], is_train)

    def _fit_model[M: ProjectionRecogniser](self, model: M, image_indices: np.ndarray) -> M:
        with limit_blas_threads():
            model.fit(self.faces.images[image_indices], self.labels[image_indices])
        if len(model.components_) == 0:
            raise InputError("recognition.error.no_components")
        return model
