"""The report's section on the PCA and LDA subspaces."""

from collections.abc import Callable
from functools import partial

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import FaceExperiment
from prlib.evaluation.analysis import PROJECTION_METHODS, SubspaceAnalysis
from prlib.locales import Language, translate
from prlib.report.document import Block, Figure, Heading, Paragraph
from prlib.report.faces.subspace_figures import PEOPLE_PER_DATASET_FIGURE, SubspaceFigureBuilder


def build_overview_figures(
    experiment: FaceExperiment, faces: FaceSet, language: Language
) -> list[Figure]:
    """Build the eigenfaces and the reconstruction of the opening view, or nothing if PCA fails."""
    try:
        analysis = SubspaceAnalysis.from_experiment(experiment, faces)
        image_index = analysis.get_test_index(experiment.explanation.probe_number)
        return SubspaceFigureBuilder(analysis, language).build_overview(image_index)
    except InputError:
        return []


def build_subspace_section(
    experiment: FaceExperiment, faces: FaceSet, language: Language
) -> list[Block]:
    """Build the subspace analysis of the experiment's first split.

    Args:
        experiment: The experiment. Its `explanation` settings select the reconstructed image, the
            number of components and the projected people.
        faces: The face set at its original resolution.
        language: The language of the text.

    Returns:
        The blocks of the section. A paragraph gives the reason for any figure that is omitted
        because its model cannot be fitted.
    """
    analysis = SubspaceAnalysis.from_experiment(experiment, faces)
    builder = SubspaceFigureBuilder(analysis, language)
    settings = experiment.explanation
    image_index = analysis.get_test_index(settings.probe_number)
    people = [
        person for index, person in enumerate(analysis.people) if index in settings.person_indices
    ]

    def build_pca_figures() -> list[Figure]:
        return [
            builder.build_eigenfaces(),
            builder.build_spectrum(),
            *builder.build_reconstruction(image_index, settings.component_count),
            builder.build_reconstruction_series(image_index),
        ]

    def build_lda_figures() -> list[Figure]:
        estimator = experiment.create_estimator("fisherfaces", faces)
        lda = analysis.fit_lda(estimator, experiment.splitter.get_bursts(faces))
        return builder.build_fisherfaces(lda)

    def build_projection_figures(method: str) -> list[Figure]:
        return [builder.build_projection(method, people)]

    blocks: list[Block] = [
        Heading(translate(language, "recognition.subspace.title")),
        builder.build_dataset(analysis.people[:PEOPLE_PER_DATASET_FIGURE]),
        builder.build_mean_face(),
    ]
    figure_groups: list[Callable[[], list[Figure]]] = [
        build_pca_figures,
        build_lda_figures,
        *(partial(build_projection_figures, method) for method in PROJECTION_METHODS),
    ]
    for build_figures in figure_groups:
        try:
            blocks += build_figures()
        except InputError as error:
            note = Paragraph(
                translate(language, "recognition.subspace.figures_omitted", reason=error.message)
            )
            if note not in blocks:
                blocks.append(note)
    return blocks
