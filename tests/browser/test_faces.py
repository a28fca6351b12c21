"""The comparison and the error analysis of the face recognition page. One test uploads ORL."""

import numpy as np
from playwright.sync_api import expect
from scipy.io import loadmat

from tests.browser.harness import download_file, expect_script_run, reload_page
from tests.browser.pages.face_dataset import upload_faces
from tests.browser.pages.faces_page import FacesPage, compute_accuracies
from tests.browser.pages.uploader import Uploader, make_file_payload
from tests.support.face_sets import encode_face_set, make_face_set


def test_uploaded_orl_gives_reference_accuracies_in_one_session(page_factory, data_directory):
    other_session = FacesPage(page_factory("Faces"))
    practice_accuracies = other_session.get_accuracies()
    assert len(set(practice_accuracies.values())) > 2

    faces_page = FacesPage(page_factory("Faces"))
    upload_faces(faces_page.page, data_directory / "faces/orl.zip")
    expect(faces_page.page.get_by_text("Training images: 200 (5 per person)")).to_be_visible()
    accuracies = faces_page.get_accuracies()
    assert accuracies["Eigenfaces"] == "93.75"
    assert accuracies["TPTSR"] == "95.60"
    assert float(accuracies["Fisherfaces"]) >= 95.6
    assert float(accuracies["Bagging-LDA"]) >= 90

    faces_page.select_option("faces.protocol", "First images")
    assert faces_page.get_accuracies()["Eigenfaces"] == "89.50"
    faces_page.click_option("faces.panel", "Parameters")
    faces_page.select_option("methods.eigenfaces.n_components", "40")
    assert faces_page.get_accuracies()["Eigenfaces"] == "88.50"

    other_session.click_option("faces.panel", "Images")
    assert other_session.get_accuracies() == practice_accuracies


def test_loading_another_face_set_keeps_protocol(page_factory):
    faces_page = FacesPage(page_factory("Faces"))
    faces_page.select_option("faces.protocol", "First images")
    faces = make_face_set()
    upload_faces(faces_page.page, make_file_payload("faces.npz", encode_face_set(faces)))
    assert faces_page.get_accuracies() == compute_accuracies(faces, protocol="first")
    assert faces_page.get_selection("faces.protocol") == "First images"


def test_tab_bars_wrap_on_narrow_screen(page_factory):
    faces_page = FacesPage(page_factory("Faces", viewport={"width": 390, "height": 844}))
    for view_name, key in [
        ("Comparison", "faces.view"),
        ("Error analysis", "faces.error_view"),
        ("Subspace analysis", "recognition.subspace.view"),
    ]:
        faces_page.open_view(view_name)
        faces_page.wait_for_jobs()
        box = faces_page.get_control(key).locator("button").last.bounding_box()
        assert box["x"] + box["width"] <= 390


def test_changing_methods_view_or_language_does_not_refit(page_factory):
    faces_page = FacesPage(page_factory("Faces"))
    faces_page.wait_for_jobs()
    faces_page.set_number("Repeats", 3)
    # The rows include the time per split, which a second fit would change.
    initial_rows = faces_page.get_summary_rows()

    faces_page.toggle_methods("CRC")
    faces_page.open_view("Error analysis")
    faces_page.open_view("Comparison")
    *rows, _crc_row = faces_page.get_summary_rows()
    assert rows == initial_rows

    faces_page.click_option("language", "中文")
    expect(faces_page.summary_table).to_contain_text("特征脸")
    *rows, _crc_row = faces_page.get_summary_rows()
    assert [row[1:] for row in rows] == [row[1:] for row in initial_rows]


def test_failed_method_shows_reason_and_other_methods_are_analysed(page_factory):
    page = page_factory("Faces")
    faces_page = FacesPage(page)
    faces_page.open_view("Error analysis")
    faces_page.wait_for_jobs()
    faces_page.select_option("faces.error_method", "Fisherfaces")
    with expect_script_run(page):
        page.get_by_role("slider", name="Training images per person").press("Home")
    for caption in ("Confusion matrix", "Cumulative match", "ROC"):
        faces_page.wait_for_jobs()
        faces_page.click_option("faces.error_view", caption)
        expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()

    faces_page.open_view("Comparison")
    accuracies = faces_page.get_accuracies()
    assert accuracies["Fisherfaces"].startswith("LDA requires two or more training images")
    assert 0 < float(accuracies["Eigenfaces"]) < 100


def test_empty_method_selection_shows_error_and_disables_report(page_factory):
    faces_page = FacesPage(page_factory("Faces"))
    for method_name in faces_page.get_accuracies():
        faces_page.click_option("faces.methods", method_name)
    expect(faces_page.page.get_by_text("Select at least one method.")).to_be_visible()
    expect(faces_page.get_button("Download report")).to_be_disabled()


def test_page_opens_with_faces_result_and_verdict_in_view(page_factory):
    faces_page = FacesPage(page_factory("Faces", viewport={"width": 1280, "height": 720}))
    faces_page.wait_for_jobs()
    page = faces_page.page
    for locator in (
        page.get_by_role("img", name="The mean face and the first 9 eigenfaces"),
        page.get_by_role("img", name="A test image rebuilt from"),
        faces_page.summary_table,
        page.get_by_text("On these generated faces alone"),
    ):
        expect(locator).to_be_in_viewport(ratio=1)


def test_predictions_for_downloaded_splits_join_the_comparison(page_factory):
    faces_page = FacesPage(page_factory("Faces"))
    faces_page.set_number("Repeats", 2)
    faces_page.wait_for_jobs()
    page = faces_page.page
    faces_page.get_button("Your own method").click()
    download = download_file(page, faces_page.get_button("Download splits"))
    variables = loadmat(download.path(), squeeze_me=True)
    true_numbers = variables["gnd"][np.concatenate(variables["test_idx"]).astype(int) - 1]
    lines = [f"{number:g}\n" for number in true_numbers]

    uploader = Uploader(page, "faces.predictions.upload")
    uploader.upload(make_file_payload("short.csv", "".join(lines[1:]).encode()))
    expect(uploader.error).to_contain_text("199 rows")
    uploader.upload(make_file_payload("oracle.csv", "".join(lines).encode()))
    expect(faces_page.summary_table).to_contain_text("oracle (uploaded)")
    reload_page(page)
    assert faces_page.get_accuracies()["oracle (uploaded)"] == "100.00"
