"""The subspace analysis and single-prediction views, on the practice faces."""

import io
import json
import re
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from prlib.datasets.practice import practice_faces
from prlib.evaluation import CATALOGUE, FaceExperiment
from prlib.evaluation.analysis import SubspaceAnalysis
from prlib.report.faces.labels import get_method_name
from prlib.report.faces.subspace_figures import SubspaceFigureBuilder
from tests.browser.harness import download_report, reload_page
from tests.browser.pages.explanation_views import ExplanationViews

OUTCOME_PATTERN = re.compile("[✓✗]")
LDA_ERROR_TEXT = "two or more training images"
# By default, six people with ten images each are projected.
PROJECTED_IMAGE_COUNT = 60


@pytest.fixture(scope="module")
def analysis():
    faces = practice_faces()
    return SubspaceAnalysis.from_experiment(FaceExperiment.default(faces), faces)


def open_faces_view(page_factory, caption):
    views = ExplanationViews(page_factory("Faces"))
    views.set_number("Repeats", 1)
    views.open_view(caption)
    views.wait_for_jobs()
    return views


def assert_predictions_shown(views, probe_number, predictions):
    expect(views.probe_number_input).to_have_value(probe_number)
    expect(views.prediction_cards).to_contain_text(re.compile(".*".join(predictions)))


def test_each_subspace_tab_renders_its_figures(page_factory, analysis):
    views = open_faces_view(page_factory, "Subspace analysis")
    page = views.page
    spectrum_caption = SubspaceFigureBuilder(analysis, "en").build_spectrum().caption
    expect(page.get_by_role("img", name=re.compile("^The first 18 eigenfaces"))).to_be_visible()
    expect(page.get_by_text(spectrum_caption)).to_be_visible()

    views.open_subspace_tab("Data set")
    people = analysis.people
    views.select_option("recognition.subspace.page", f"{people[5]} – {people[9]}")
    expect(views.get_chart_marks("image")).to_have_count(50)
    expect(views.get_chart_text(people[7])).to_be_visible()

    views.open_subspace_tab("Reconstruction")
    views.set_number("Test image", 9)
    views.move_slider("recognition.component_count", step_count=2)
    reconstruction = analysis.reconstruct_image(analysis.split.test_indices[8], component_count=22)
    expect(views.get_chart_text(f"Difference (RMSE {reconstruction.rmse:.1f})")).to_be_visible()

    views.open_subspace_tab("Fisherfaces")
    expect(views.get_chart_marks("line")).to_have_count(4)

    views.open_subspace_tab("2-D projections")
    expect(views.get_chart_marks("symbol")).to_have_count(2 * PROJECTED_IMAGE_COUNT)


def test_every_method_shows_prediction_and_evidence(page_factory):
    views = open_faces_view(page_factory, "Single prediction")
    other_methods = [method for method, spec in CATALOGUE.items() if not spec.is_default]
    views.toggle_methods(*(get_method_name(method, "en") for method in other_methods))

    for method in CATALOGUE:
        views.select_method(method)
        expect(views.evidence_panel.locator("strong")).to_have_text(get_method_name(method, "en"))
        expect(views.evidence_panel.locator("svg image").first).to_be_visible()
        expect(views.get_card(method)).to_contain_text(OUTCOME_PATTERN)
        if method == "robust_lda":
            expect(views.evidence_panel).to_contain_text("Inpainted")


def test_selected_error_persists_across_language_switch_and_report(page_factory):
    views = open_faces_view(page_factory, "Single prediction")
    views.move_slider("recognition.occlusion_percent", step_count=6)
    views.select_next_error()
    expect(views.prediction_cards).to_contain_text("✗")
    probe_number = views.probe_number_input.input_value()
    predictions = re.findall(r"[✓✗] \w+", views.prediction_cards.inner_text())

    views.click_option("language", "中文")
    assert_predictions_shown(views, probe_number, predictions)

    views.click_option("language", "English")
    views.wait_for_jobs()
    with zipfile.ZipFile(download_report(views.page)) as report:
        file_names = report.namelist()
        (experiment_name,) = (name for name in file_names if name.endswith(".json"))
        experiment_json = report.read(experiment_name)
    assert any("tptsr-coefficients" in name for name in file_names)
    assert json.loads(experiment_json)["experiment"]["focus"]["face"] == int(probe_number)

    restored_views = open_faces_view(page_factory, "Single prediction")
    restored_views.open_experiment(experiment_json)
    assert_predictions_shown(restored_views, probe_number, predictions)


def test_invalid_upload_shows_error_and_valid_upload_is_classified(page_factory, analysis):
    views = open_faces_view(page_factory, "Single prediction")
    views.upload_probe(b"not an image")
    expect(views.page.get_by_test_id("stAlert")).to_contain_text("probe.png was not used")
    expect(views.get_card("probe")).to_contain_text("Identity")

    image_index = analysis.split.train_indices[37]
    png_buffer = io.BytesIO()
    Image.fromarray(analysis.faces.images[image_index]).save(png_buffer, "png")
    views.upload_probe(png_buffer.getvalue())
    reload_page(views.page)
    expect(views.get_card("probe")).to_contain_text("Uploaded image")
    expected_label = analysis.labels[image_index]
    expect(views.get_card("eigenfaces").get_by_text(expected_label, exact=True)).to_be_visible()

    views.remove_uploaded_probe()
    expect(views.get_card("probe")).to_contain_text("Identity")


def test_single_training_image_shows_lda_error_and_other_results(page_factory):
    views = open_faces_view(page_factory, "Single prediction")
    views.move_slider("faces.train_per_person", step_count=-4)
    views.select_method("fisherfaces")
    expect(views.evidence_panel).to_contain_text(LDA_ERROR_TEXT)
    expect(views.get_card("tptsr")).to_contain_text(OUTCOME_PATTERN)

    views.open_view("Subspace analysis")
    views.open_subspace_tab("2-D projections")
    expect(views.get_chart_marks("symbol")).to_have_count(PROJECTED_IMAGE_COUNT)
    expect(views.page.get_by_test_id("stAlert")).to_contain_text(LDA_ERROR_TEXT)
