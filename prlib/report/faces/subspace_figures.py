"""Captioned figures of a `SubspaceAnalysis`, for the page and the report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prlib.evaluation.analysis import SubspaceAnalysis
from prlib.imaging import (
    clip_to_uint8,
    make_image_grid,
    normalise_signed_images,
    resize_to_max_side,
)
from prlib.locales import Language, translate
from prlib.recognition import Fisherfaces
from prlib.report.document import Figure
from prlib.report.faces.image_grid import create_image_strip_chart
from prlib.report.faces.subspace_charts import (
    PersonImages,
    create_dataset_chart,
    create_fisher_ratio_chart,
    create_projection_chart,
    create_reconstruction_error_chart,
    create_spectrum_chart,
)

PEOPLE_PER_DATASET_FIGURE = 5

_MAX_IMAGES_PER_PERSON = 10
_COMPONENTS_PER_ROW = 9
_MAX_DISPLAYED_COMPONENTS = 2 * _COMPONENTS_PER_ROW
_MARKED_VARIANCE_FRACTION = 0.9
_SERIES_COMPONENT_COUNTS = (0, 2, 5, 10, 20, 50, 100)
_OVERVIEW_COLUMN_COUNT = 5
_OVERVIEW_ROW_COUNT = 2
_OVERVIEW_COMPONENT_COUNTS = (5, 20, 50, 150)
_THUMBNAIL_SIDE_PIXELS = 112
_MEAN_FACE_SIDE_PIXELS = 226
_RECONSTRUCTION_SIDE_PIXELS = 180
_MID_GREY_LEVEL = 127.5


@dataclass(frozen=True)
class SubspaceFigureBuilder:
    """Builds the figures of one analysis in one language.

    A figure's name is its file name in the report. A method raises `InputError` if the analysis
    cannot fit the model that its figure needs.

    Attributes:
        analysis: The source of all numbers.
        language: The language of the captions and labels.
    """

    analysis: SubspaceAnalysis
    language: Language

    def build_dataset(self, people: Sequence[str]) -> Figure:
        """Show up to ten training and test images of each label in `people`."""
        images = self.analysis.faces.images
        rows = []
        for person in people:
            train_indices, test_indices = self.analysis.get_image_indices(person)
            # Each subset gets half of the row, and any columns that the other does not fill.
            reserved_test_count = min(len(test_indices), _MAX_IMAGES_PER_PERSON // 2)
            train_indices = train_indices[: _MAX_IMAGES_PER_PERSON - reserved_test_count]
            test_indices = test_indices[: _MAX_IMAGES_PER_PERSON - len(train_indices)]
            rows.append(PersonImages(person, images[train_indices], images[test_indices]))
        caption = translate(self.language, "recognition.figure.dataset")
        return Figure("data-set", caption, create_dataset_chart(rows, self.language))

    def build_mean_face(self) -> Figure:
        """Show the mean training image."""
        mean_face = clip_to_uint8(self.analysis.compute_mean_face())
        train_count = len(self.analysis.split.train_indices)
        caption = translate(self.language, "recognition.figure.mean_face", count=train_count)
        return Figure("mean-face", caption, resize_to_max_side(mean_face, _MEAN_FACE_SIDE_PIXELS))

    def build_eigenfaces(self) -> Figure:
        """Show the leading principal components as images."""
        return self._build_component_grid("eigenfaces", self.analysis.pca.components_)

    def build_overview(self, image_index: int) -> list[Figure]:
        """Show the mean face with the first eigenfaces, and reconstructions of one image."""
        analysis, language = self.analysis.create_preview(image_index), self.language
        (image_index,) = analysis.split.test_indices
        image_shape = analysis.faces.images.shape[1:]
        components = analysis.pca.components_[: _OVERVIEW_COLUMN_COUNT * _OVERVIEW_ROW_COUNT - 1]
        eigenfaces = normalise_signed_images(components.reshape(-1, *image_shape))
        available_count = len(analysis.pca.components_)
        counts = sorted({min(count, available_count) for count in _OVERVIEW_COMPONENT_COUNTS})
        reconstructions = [
            clip_to_uint8(analysis.reconstruct_image(image_index, count).image) for count in counts
        ]
        count_text = translate(language, "faces.list_separator").join(map(str, counts))
        return [
            Figure(
                "overview-eigenfaces",
                translate(
                    language,
                    "faces.caption.overview_eigenfaces",
                    count=len(eigenfaces),
                    image_count=len(analysis.split.train_indices),
                ),
                _tile_overview([clip_to_uint8(analysis.compute_mean_face()), *eigenfaces]),
            ),
            Figure(
                "overview-reconstruction",
                translate(language, "faces.caption.overview_reconstruction", counts=count_text),
                _tile_overview([*reconstructions, analysis.faces.images[image_index]]),
            ),
        ]

    def build_spectrum(self) -> Figure:
        """Plot the explained variance of the principal components."""
        variances = self.analysis.pca.spectrum_
        count = self.analysis.count_components(_MARKED_VARIANCE_FRACTION)
        caption = translate(
            self.language, "recognition.figure.spectrum", count=count, total=len(variances)
        )
        return Figure("spectrum", caption, create_spectrum_chart(variances, count, self.language))

    def build_reconstruction(self, image_index: int, component_count: int) -> list[Figure]:
        """Show one PCA reconstruction, and its position on the error curve.

        Args:
            image_index: An index into the face set.
            component_count: The number of components. It is capped at those available.

        Returns:
            A figure of the original, the reconstruction and their difference, and the error curve.
        """
        language = self.language
        original = self.analysis.faces.images[image_index]
        reconstruction = self.analysis.reconstruct_image(image_index, component_count)
        used_count = reconstruction.component_count
        image = clip_to_uint8(reconstruction.image)
        difference = clip_to_uint8(_MID_GREY_LEVEL + original - image)
        labels = [
            [translate(language, "recognition.image.original")],
            [translate(language, "recognition.image.reconstruction", count=used_count)],
            [translate(language, "recognition.image.difference", rmse=reconstruction.rmse)],
        ]
        image_chart = create_image_strip_chart(
            [original, image, difference], labels, _RECONSTRUCTION_SIDE_PIXELS
        )
        errors = self.analysis.compute_reconstruction_errors(image_index)
        error_chart = create_reconstruction_error_chart(errors, used_count, language)

        image_caption = translate(language, "recognition.figure.reconstruction")
        error_caption = translate(language, "recognition.figure.reconstruction_errors")
        return [
            Figure("reconstruction", image_caption, image_chart),
            Figure("errors", error_caption, error_chart),
        ]

    def build_reconstruction_series(self, image_index: int) -> Figure:
        """Show the image at `image_index` reconstructed from increasing numbers of components."""
        available_count = len(self.analysis.pca.components_)
        counts = sorted({min(count, available_count) for count in _SERIES_COMPONENT_COUNTS})
        images = []
        labels = []
        for count in counts:
            reconstruction = self.analysis.reconstruct_image(image_index, count)
            images.append(clip_to_uint8(reconstruction.image))
            labels.append([f"k = {count}", f"{reconstruction.rmse:.1f}"])
        images.append(self.analysis.faces.images[image_index])
        labels.append([translate(self.language, "recognition.image.original")])

        caption = translate(self.language, "recognition.figure.reconstruction_series")
        chart = create_image_strip_chart(images, labels, _THUMBNAIL_SIDE_PIXELS)
        return Figure("reconstructions", caption, chart)

    def build_fisherfaces(self, lda: Fisherfaces) -> list[Figure]:
        """Show the LDA axes, and compare Fisher's criterion along them with that of PCA.

        Args:
            lda: A result of `SubspaceAnalysis.fit_lda`.

        Returns:
            A figure of the axes as images, and a chart of the Fisher ratios.
        """
        analysis = self.analysis
        models = {"PCA": analysis.pca, "LDA": lda}
        subsets = {"train": analysis.split.train_indices, "test": analysis.split.test_indices}
        axis_count = len(lda.components_)
        ratios = {
            (method, subset): analysis.compute_fisher_ratios(model, indices)[:axis_count]
            for method, model in models.items()
            for subset, indices in subsets.items()
        }
        caption = translate(self.language, "recognition.figure.fisher_ratios")
        return [
            self._build_component_grid("fisherfaces", lda.components_),
            Figure("separation", caption, create_fisher_ratio_chart(ratios, self.language)),
        ]

    def build_projection(self, method: str, people: Sequence[str]) -> Figure:
        """Plot the result of `SubspaceAnalysis.project_people` for the same arguments."""
        projection = self.analysis.project_people(method, people)
        caption = translate(self.language, f"recognition.figure.{method}_projection")
        chart = create_projection_chart(projection, method, self.language)
        return Figure(f"{method}-plane", caption, chart)

    def _build_component_grid(self, name: str, components: np.ndarray) -> Figure:
        image_shape = self.analysis.faces.images.shape[1:]
        component_images = components[:_MAX_DISPLAYED_COMPONENTS].reshape(-1, *image_shape)
        thumbnails = [
            resize_to_max_side(image, _THUMBNAIL_SIDE_PIXELS)
            for image in normalise_signed_images(component_images)
        ]
        grid = make_image_grid(thumbnails, min(len(thumbnails), _COMPONENTS_PER_ROW))
        caption = translate(self.language, f"recognition.figure.{name}", count=len(thumbnails))
        return Figure(name, caption, grid)


def _tile_overview(images: Sequence[np.ndarray]) -> np.ndarray:
    thumbnails = [resize_to_max_side(image, _THUMBNAIL_SIDE_PIXELS) for image in images]
    return make_image_grid(thumbnails, _OVERVIEW_COLUMN_COUNT)
