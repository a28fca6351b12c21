"""The figures and the report section of the subspace analysis."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

from prlib.datasets import FaceSet
from prlib.evaluation import ExplanationSettings, FaceExperiment, ParameterSetting
from prlib.evaluation.analysis import SubspaceAnalysis
from prlib.imaging import clip_to_uint8, resize_to_max_side
from prlib.recognition import Fisherfaces
from prlib.report.document import Paragraph
from prlib.report.faces.subspace_figures import SubspaceFigureBuilder
from prlib.report.faces.subspace_section import build_subspace_section
from tests.support.explanation_cases import (
    EDGE_CASE_FACE_SETS,
    EXPERIMENT,
    FACES,
    SPLIT,
    TRAIN_IMAGES,
    TRAIN_ROWS,
    assert_figures_render,
    decode_chart_images,
    get_figure_contents,
)

SUBSET_INDICES = {"Training images": SPLIT.train_indices, "Test images": SPLIT.test_indices}


@pytest.fixture(scope="module")
def analysis():
    return SubspaceAnalysis(FACES, SPLIT)


@pytest.fixture(scope="module")
def builder(analysis):
    return SubspaceFigureBuilder(analysis, "en")


def test_dataset_figure_lists_training_then_test_images(builder):
    expected = [
        resize_to_max_side(FACES.images[index], 80)
        for indices in SUBSET_INDICES.values()
        for index in sorted(indices)
        if FACES.labels[index] == 2
    ]
    assert_array_equal(decode_chart_images(builder.build_dataset(["2"]).content), expected)


def test_mean_face_uses_training_images(builder):
    mean_face = TRAIN_IMAGES.mean(axis=0).round().astype(np.uint8)
    assert_array_equal(builder.build_mean_face().content, resize_to_max_side(mean_face, 226))


@pytest.mark.parametrize(
    ("component_index", "top", "left"), [(0, 0, 0), (1, 0, 96 + 2), (9, 112 + 2, 0)]
)
def test_eigenface_grid_shows_components_in_row_major_order(builder, component_index, top, left):
    # Each 28×24 component is enlarged four times, and the tiles are 2 pixels apart.
    tile = builder.build_eigenfaces().content[top : top + 112 : 4, left : left + 96 : 4]
    component = PCA(svd_solver="full").fit(TRAIN_ROWS).components_[component_index]
    assert abs(np.corrcoef(tile.ravel(), component)[0, 1]) > 0.999


def test_spectrum_matches_sklearn(builder):
    ratios = PCA().fit(TRAIN_ROWS).explained_variance_ratio_[:-1]
    figure = builder.build_spectrum()
    data = figure.content.layer[1].data.pivot(index="component", columns="series", values="percent")
    assert_allclose(data["Cumulative"], 100 * ratios.cumsum())
    assert_allclose(data["Individual"], 100 * ratios)
    assert f"{PCA(0.9).fit(TRAIN_ROWS).n_components_} of the 20 components" in figure.caption


@pytest.mark.parametrize("component_count", [0, 3, 20])
def test_reconstruction_figures_show_image_and_error(analysis, builder, component_count):
    image_index = SPLIT.test_indices[4]
    reconstruction = analysis.reconstruct_image(image_index, component_count)

    image_figure, error_figure = builder.build_reconstruction(image_index, component_count)

    expected_image = resize_to_max_side(clip_to_uint8(reconstruction.image), 180)
    assert_array_equal(decode_chart_images(image_figure.content)[1], expected_image)
    marked_rmse = error_figure.content.layer[1].data["rmse"].item()
    assert marked_rmse == pytest.approx(reconstruction.rmse, rel=1e-4)


def test_fisher_ratio_chart_shows_each_method_and_subset(analysis, builder):
    lda = analysis.fit_lda(Fisherfaces())
    _, ratio_figure = builder.build_fisherfaces(lda)
    data = ratio_figure.content.data.set_index(["method", "subset"]).sort_index()
    for method, model in {"LDA": lda, "PCA": analysis.pca}.items():
        for subset, indices in SUBSET_INDICES.items():
            expected = analysis.compute_fisher_ratios(model, indices)[:6]
            assert_array_equal(data.loc[method, subset]["ratio"], expected)


def test_projection_chart_shows_points_by_subset(analysis, builder):
    projection = analysis.project_people("pca", ["1", "4"])
    data = builder.build_projection("pca", ["1", "4"]).content.data
    assert_array_equal(data[["x", "y"]], projection.points)
    assert_array_equal(data["subset"] == "Training images", projection.is_train)


def test_fitted_models_are_independent_of_test_images():
    images = FACES.images.copy()
    images[SPLIT.test_indices] = 255 - images[SPLIT.test_indices]
    modified_faces = FaceSet(images, FACES.labels)

    original = get_figure_contents(build_subspace_section(EXPERIMENT, FACES, "en"))
    modified = get_figure_contents(build_subspace_section(EXPERIMENT, modified_faces, "en"))

    for name in ("mean-face", "eigenfaces", "fisherfaces"):
        assert_array_equal(modified[name], original[name])
    training_query = "subset == 'Training images'"
    pd.testing.assert_frame_equal(
        modified["lda-plane"].data.query(training_query),
        original["lda-plane"].data.query(training_query),
    )


def test_section_applies_explanation_and_fisherfaces_settings(analysis, builder):
    experiment = replace(
        EXPERIMENT,
        explanation=ExplanationSettings(
            probe_number=5, component_count=3, person_indices=(2, 6, 99)
        ),
        settings=(ParameterSetting("fisherfaces", "form", "textbook"),),
    )

    contents = get_figure_contents(build_subspace_section(experiment, FACES, "en"))

    assert set(contents["pca-plane"].data["person"]) == {"2", "6"}
    reconstruction_figure, _ = builder.build_reconstruction(SPLIT.test_indices[4], 3)
    assert contents["reconstruction"].data.equals(reconstruction_figure.content.data)
    axes_figure, _ = builder.build_fisherfaces(analysis.fit_lda(Fisherfaces(form="textbook")))
    assert_array_equal(contents["fisherfaces"], axes_figure.content)


def test_section_reports_lda_failure_once():
    blocks = build_subspace_section(replace(EXPERIMENT, train_per_person=1), FACES, "zh")
    (note,) = (block.text for block in blocks if isinstance(block, Paragraph))
    assert "两张训练图像" in note
    assert "eigenfaces" in get_figure_contents(blocks)


@pytest.mark.parametrize("case", EDGE_CASE_FACE_SETS)
def test_section_renders_for_edge_case_face_sets(case):
    faces = EDGE_CASE_FACE_SETS[case]
    settings = ExplanationSettings(probe_number=999, component_count=999)
    experiment = replace(FaceExperiment.default(faces), explanation=settings)
    language = "zh" if case == "special_labels" else "en"
    assert_figures_render(build_subspace_section(experiment, faces, language))
