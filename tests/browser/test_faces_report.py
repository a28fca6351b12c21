"""Downloading a report from the face recognition page, and opening its experiment."""

import csv
import io
import re
import zipfile

from playwright.sync_api import expect

from prlib.datasets import load_faces
from prlib.evaluation import FaceExperiment
from prlib.experiments.serialization import encode_experiment
from tests.browser.harness import download_report, reload_page
from tests.browser.pages.face_dataset import upload_faces
from tests.browser.pages.faces_page import FacesPage, compute_accuracies
from tests.browser.pages.uploader import make_file_payload, open_experiment
from tests.support.face_sets import encode_face_set, make_face_set


def run_pending_jobs(faces_page):
    faces_page.get_button("Run remaining fits").click()
    expect(faces_page.get_button("Download report")).to_be_enabled()


def read_report_accuracies(report_path):
    """Return the accuracies in a report's comparison table, formatted as on the page."""
    with zipfile.ZipFile(report_path) as archive:
        text = archive.read("tables/01-comparison.csv").decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(text))
    return {row["Method"]: f"{float(row['Accuracy (%)']):.2f}" for row in rows}


def open_small_experiment(page_factory):
    """Open the page with three methods, two splits, and no slow sections in the report."""
    faces_page = FacesPage(page_factory("Faces"))
    faces_page.wait_for_jobs()
    faces_page.set_number("Repeats", 2)
    faces_page.click_option("faces.methods", "Bagging-LDA")
    faces_page.get_button("Report contents").click()
    for caption in ("Error analysis", "Eigenfaces and a reconstruction"):
        faces_page.click_option("faces.contents", caption)
    faces_page.close_popover()
    return faces_page


def select_classic_figures_and_noise_curve(faces_page):
    page = faces_page.page
    faces_page.open_view("Classic figures")
    expect(page.get_by_text("Three treatments of a singular")).to_be_visible()
    faces_page.wait_for_jobs()
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(4)
    faces_page.open_view("Curves")
    faces_page.select_option("faces.curve", "Impulse noise")
    expect(page.get_by_text("Randomly chosen pixels of each test image")).to_be_visible()
    faces_page.wait_for_jobs()
    faces_page.open_view("Comparison")
    faces_page.get_button("Report contents").click()
    for caption in ("Classic figures", "Impulse noise"):
        faces_page.click_option("faces.contents", caption)
    faces_page.close_popover()


def test_report_contains_selected_curves_and_omits_deselected_sections(page_factory):
    faces_page = open_small_experiment(page_factory)
    select_classic_figures_and_noise_curve(faces_page)
    faces_page.set_number("Seed", 7)
    for language_name in ("中文", "English"):
        faces_page.click_option("language", language_name)
    accuracies = faces_page.get_accuracies()

    pending_notice = re.compile("Not yet computed for the report: Classic figures, .*Impulse noise")
    expect(faces_page.page.get_by_text(pending_notice)).to_be_visible()
    run_pending_jobs(faces_page)
    report_path = download_report(faces_page.page)

    assert read_report_accuracies(report_path) == accuracies
    with zipfile.ZipFile(report_path) as archive:
        member_names = " ".join(archive.namelist())
    for name in ("curve-classic-pca.png", "curve-classic-lda.png", "curve-noise.png"):
        assert name in member_names
    for name in ("curve-black", "confusion", "overview"):
        assert name not in member_names


def test_opening_report_restores_settings_contents_and_accuracies(page_factory):
    original = open_small_experiment(page_factory)
    original.get_button("Report contents").click()
    original.click_option("faces.contents", "Impulse noise")
    original.close_popover()
    original.set_number("Seed", 7)
    original.click_option("faces.panel", "Parameters")
    original.select_option("methods.eigenfaces.n_components", "5")
    original.click_option("faces.panel", "Images")
    original.select_option("faces.resolution", "Half, 46×56")
    for language_name in ("中文", "English"):
        original.click_option("language", language_name)
    expected_accuracies = original.get_accuracies()
    run_pending_jobs(original)
    report_path = download_report(original.page)
    assert read_report_accuracies(report_path) == expected_accuracies

    page = page_factory("Faces")
    restored = FacesPage(page)
    assert restored.get_accuracies() != expected_accuracies
    open_experiment(page, "faces", make_file_payload("report.zip", report_path.read_bytes()))
    expect(page.get_by_text("Image size: 46×56")).to_be_visible()
    restored.close_popover()
    restored.click_option("faces.panel", "Parameters")
    expect(page.get_by_role("combobox", name="Components", exact=True)).to_have_value("5")
    assert restored.get_accuracies() == expected_accuracies
    restored.get_button("Show the code").click()
    expect(page.get_by_test_id("stCode")).to_contain_text('spoil="noise"')


def test_experiment_of_other_face_set_is_refused_in_view_and_applied_with_that_set(
    page_factory, tmp_path
):
    faces_path = tmp_path / "class-photos.npz"
    faces_path.write_bytes(encode_face_set(make_face_set()))
    faces = load_faces(faces_path)
    settings = {"methods": ("eigenfaces", "crc"), "protocol": "first", "train_per_person": 2}
    experiment_json = encode_experiment(FaceExperiment(**settings).bind_faces(faces))
    page = page_factory("Faces")
    faces_page = FacesPage(page)
    initial_accuracies = faces_page.get_accuracies()

    uploader = open_experiment(page, "faces", make_file_payload("experiment.json", experiment_json))
    expect(uploader.error).to_contain_text(faces_path.name)
    expect(uploader.error).to_be_in_viewport()
    reload_page(page)
    notice = page.locator(".st-key-deferred-experiment")
    expect(notice).to_contain_text(faces_path.name)
    expect(notice).to_be_in_viewport()
    assert faces_page.get_accuracies() == initial_accuracies

    upload_faces(page, faces_path)
    assert faces_page.get_accuracies() == compute_accuracies(faces, **settings)
    expect(notice).to_have_count(0)
    faces_page.get_button("Open an experiment").click()
    expect(uploader.element).to_be_visible()
    expect(uploader.error).to_have_count(0)
