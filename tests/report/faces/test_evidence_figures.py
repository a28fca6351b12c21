"""The figures and the report section of a single prediction."""

import numpy as np
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose, assert_array_equal

from prlib.evaluation import CATALOGUE, ExplanationSettings, FaceExperiment
from prlib.evaluation.analysis import FittedRecogniser, occlude_probe
from prlib.imaging import resize_to_max_side
from prlib.recognition import CRC, BaggingLDA, LinearSVM, ModularPCA, NearestNeighbour, PCANet
from prlib.report.document import Figure, Paragraph
from prlib.report.faces.evidence_figures import build_evidence_figures
from prlib.report.faces.prediction_section import build_prediction_section
from tests.support.explanation_cases import (
    EDGE_CASE_FACE_SETS,
    EXPERIMENT,
    FACES,
    SPLIT,
    TRAIN_IMAGES,
    TRAIN_LABELS,
    TRAIN_ROWS,
    assert_figures_render,
    decode_chart_images,
    get_figure_contents,
)

PROBE_INDEX = 7
PROBE = FACES.images[SPLIT.test_indices[PROBE_INDEX]]
PROBE_LABEL = "2"
# Together, these methods return every type of evidence.
EVIDENCE_METHODS = ("crc", "bagging_lda", "robust_lda", "linear_svm")


def build_charts(recogniser, probe=PROBE, true_label=PROBE_LABEL):
    explanation = FittedRecogniser(recogniser, FACES, SPLIT).explain(probe, true_label)
    return get_figure_contents(build_evidence_figures(explanation, "en"))


def assert_section_renders(faces, methods):
    experiment = replace(
        FaceExperiment.default(faces),
        methods=methods,
        explanation=ExplanationSettings(probe_number=999),
    )
    blocks = build_prediction_section(experiment, faces, "en")
    assert_figures_render(blocks)
    figure_names = [block.name for block in blocks if isinstance(block, Figure)]
    assert len(set(figure_names)) == len(figure_names)
    assert sum(isinstance(block, Paragraph) for block in blocks) == 1 + len(methods)


@pytest.mark.parametrize(
    ("recogniser", "field", "sign", "image_count"),
    [
        (LinearSVM(), "pair_wins", 1, 1),
        (PCANet(), "regression", 1, 8),
        (ModularPCA(), "mean_distance", -1, 1),
    ],
    ids=["svm", "pcanet", "modular_pca"],
)
def test_score_chart_plots_every_class(recogniser, field, sign, image_count):
    scores = recogniser.fit(TRAIN_IMAGES, TRAIN_LABELS).class_scores(PROBE[None])[0]
    expected = dict(zip(recogniser.classes_.astype(str), sign * scores, strict=True))

    charts = build_charts(recogniser)

    data = charts["scores"].data
    assert dict(zip(data["person"], data[field], strict=True)) == pytest.approx(expected, abs=1e-4)
    images = decode_chart_images(charts["features"])
    assert len(images) == image_count
    assert all(np.ptp(image) > 50 for image in images)


def test_neighbour_chart_is_sorted_by_distance():
    distances = np.linalg.norm(TRAIN_ROWS - PROBE.ravel(), axis=1)
    nearest = distances.argsort()[:5]

    chart = build_charts(NearestNeighbour())["neighbours"]

    expected_images = [resize_to_max_side(image, 92) for image in TRAIN_IMAGES[nearest]]
    assert_array_equal(decode_chart_images(chart), expected_images)
    captions = [caption.split("\n")[1:] for caption in chart.data["caption"]]
    assert [label for label, _ in captions[:4]] == ["✓ 2"] * 3 + [str(TRAIN_LABELS[nearest[3]])]
    assert_allclose([float(value) for _, value in captions], distances[nearest], atol=0.5)


def test_representation_charts_match_evidence():
    (evidence,) = CRC().fit(TRAIN_IMAGES, TRAIN_LABELS).explain(PROBE)

    charts = build_charts(CRC())

    assert_allclose(charts["coefficients"].data["coefficient"], evidence.coefficients)
    assert_array_equal(charts["coefficients"].data["person"], TRAIN_LABELS.astype(str))
    assert_allclose(charts["residuals"].data["residual"], evidence.residuals)
    first_image = decode_chart_images(charts["shares"])[0]
    expected_image = resize_to_max_side(evidence.reconstructions[2], max(first_image.shape))
    assert np.corrcoef(first_image.ravel(), expected_image.ravel())[0, 1] > 0.99


def test_misclassification_highlights_predicted_and_true_class():
    data = build_charts(CRC(), true_label="5")["residuals"].data
    categories = data.set_index("person")["category"]
    assert categories[categories != "Other"].to_dict() == {"2": "Predicted", "5": "True identity"}


def test_block_charts_match_scores_and_weights():
    model = BaggingLDA(grid=(2, 3)).fit(TRAIN_IMAGES, TRAIN_LABELS)
    top_scores = np.sort(model.class_scores(PROBE[None])[0])[::-1][:5]

    charts = build_charts(BaggingLDA(grid=(2, 3)))

    assert_allclose(charts["tally"].data["total_vote"], 100 * top_scores)
    assert charts["tally"].data["person"][0] == PROBE_LABEL
    block_data = charts["weights"].layer[1].data
    assert_allclose(block_data["weight"], 100 * model.weights_)
    assert block_data.loc[5, ["x", "y", "x2", "y2"]].tolist() == [16, 14, 24, 28]


def test_block_labels_show_prediction_or_abstention():
    probe = TRAIN_IMAGES[3].copy()
    probe[:14, :12] = 0
    probe[14:] = TRAIN_IMAGES[12, 14:]
    chart = build_charts(BaggingLDA(grid=(2, 2)), probe, true_label=None)["votes"]
    assert chart.layer[1].data["text"].tolist() == ["–", "1", "4", "4"]


def test_section_uses_selected_probe_and_occlusion():
    settings = ExplanationSettings(probe_number=PROBE_INDEX + 1, occlusion_percent=5)
    experiment = replace(EXPERIMENT, methods=("nearest_neighbour",), explanation=settings)
    probe = occlude_probe(PROBE, 5, PROBE_INDEX)

    blocks = build_prediction_section(experiment, FACES, "en")

    assert np.mean(probe == 0) == pytest.approx(0.05, abs=0.01)
    assert_array_equal(get_figure_contents(blocks)["test-face"], resize_to_max_side(probe, 112))
    assert Paragraph("Nearest neighbour: Predicted 2 (correct).") in blocks


def test_section_reports_fit_errors_per_method():
    blocks = build_prediction_section(replace(EXPERIMENT, train_per_person=1), FACES, "zh")
    texts = [block.text for block in blocks if isinstance(block, Paragraph)]
    assert ["两张训练图像" in text for text in texts[1:]] == [False, True, False, True]


@pytest.mark.slow
@pytest.mark.parametrize("case", [case for case in EDGE_CASE_FACE_SETS if case != "special_labels"])
def test_every_evidence_type_renders_for_edge_case_face_sets(case):
    assert_section_renders(EDGE_CASE_FACE_SETS[case], EVIDENCE_METHODS)


@pytest.mark.slow
def test_every_method_renders_with_special_labels():
    assert_section_renders(EDGE_CASE_FACE_SETS["special_labels"], tuple(CATALOGUE))
