from importlib.resources import files

import cv2
from playwright.sync_api import expect

from prlib.vision.sample import sample_photo
from tests.browser.harness import download_report, locate_control, reload_page
from tests.browser.pages.camera import CameraPage
from tests.browser.pages.cascade_training import TrainingView
from tests.browser.pages.cascade_view import CascadeView
from tests.browser.pages.uploader import make_file_payload, open_experiment

EYE_XML = (files("cv2") / "data" / "haarcascade_eye.xml").read_bytes()


def test_cancelled_training_is_shown_saved_and_reopened(page_factory):
    page = page_factory("Camera", viewport={"width": 1280, "height": 720})
    camera, view = CameraPage(page), TrainingView(page)
    for button in locate_control(page, "camera.view").get_by_role("radio").all():
        expect(button).to_be_in_viewport(ratio=1)
    view.open()
    view.click_button("train")
    expect(page.get_by_text("Cancel keeps these stages")).to_be_visible()
    view.progress.get_by_role("button", name="Cancel").click()

    view.wait_for_round(1)
    expect(page.get_by_text("OpenCV's cascade: 1.")).to_be_visible()
    view.click_button("next_round")
    view.wait_for_round(2)
    reload_page(page)
    view.wait_for_round(2)
    xml = camera.download_file("Download XML")
    storage = cv2.FileStorage(xml.decode(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    classifier = cv2.CascadeClassifier()
    assert classifier.read(storage.getFirstTopLevelNode())
    assert len(classifier.detectMultiScale(sample_photo(), minSize=(80, 80)))
    report = make_file_payload("report.zip", download_report(page).read_bytes())

    other_page = page_factory("Camera")
    open_experiment(other_page, "camera", report)
    other_page.keyboard.press("Escape")
    TrainingView(other_page).open()
    TrainingView(other_page).wait_for_round(2)
    assert CameraPage(other_page).download_file("Download XML") == xml


def test_uploaded_cascade_is_used_and_damaged_one_is_refused(page_factory):
    page = page_factory("Camera")
    camera = CameraPage(page)
    TrainingView(page).open()
    camera.click_button("Open XML")

    camera.upload_file("eye.xml", EYE_XML, uploader="cascade_file")
    summary = page.get_by_text("eye.xml. Stages: 24. Window: 20×20.")
    expect(summary).to_be_visible()
    expect(page.get_by_text("OpenCV's cascade: 1.")).to_be_visible()

    camera.upload_file("cut.xml", EYE_XML[:9000], uploader="cascade_file")
    expect(page.get_by_role("alert").filter(has_text="cut.xml")).to_be_visible()
    expect(summary).to_be_visible()

    page.keyboard.press("Escape")
    steps = CascadeView(page)
    steps.open()
    steps.select_step("Cascade")
    expect(steps.verdict).to_contain_text("passes all 20 stages")
    locate_control(page, "detection.cascade_choice").get_by_text("Your cascade").click()
    expect(steps.verdict).to_contain_text("of 24 rejects it")
