"""Enrolment and the list of people on the camera page, used impatiently."""

import numpy as np
import pytest
from playwright.sync_api import expect

from prlib.imaging import encode_png
from prlib.vision import Gallery
from prlib.vision.sample import sample_photo
from tests.browser.harness import wait_for_script_idle
from tests.browser.pages.camera import CameraPage
from tests.browser.pages.uploader import Uploader

MIRRORED_IMAGE = sample_photo()[:, ::-1].copy()
MIRRORED_PNG = encode_png(MIRRORED_IMAGE)
# A press that outlasts the rename's rerun, which its loss of focus causes.
SLOW_CLICK_MS = 600


@pytest.fixture
def camera(page_factory, network):
    return CameraPage(page_factory("Camera", base_url=network.url))


def assert_enrolled_from(camera, name, image):
    expect(camera.person_inputs).to_have_value(name)
    expected_gallery = Gallery()
    expected_gallery.enrol(name, [image])
    assert camera.download_gallery() == expected_gallery.to_bytes()


@pytest.mark.parametrize("uploader", ["upload", "enrolment_images"])
def test_enter_during_upload_waits_for_it(camera, network, uploader):
    page = camera.page
    expect(page.get_by_text("Source: the sample astronaut")).to_be_visible()
    if uploader == "enrolment_images":
        camera.select_enrolment_source("From files")

    with network.hold_uploads():
        camera.upload_file("ada.png", MIRRORED_PNG, uploader)
        camera.enrol_person("Ada")
        expect(page.get_by_text("Waiting for the upload, to enrol Ada")).to_be_visible()
        expect(page.get_by_text("Source: the upload in progress")).to_be_visible()
        expect(camera.person_inputs).to_have_count(0)

    assert_enrolled_from(camera, "Ada", MIRRORED_IMAGE)
    expect(camera.name_input).to_have_value("")


def test_cancelled_upload_enrols_nobody_and_keeps_name(camera, network):
    with network.hold_uploads():
        camera.upload_file("ada.png", MIRRORED_PNG)
        camera.enrol_person("Ada")
        expect(camera.page.get_by_text("Waiting for the upload")).to_be_visible()
        Uploader(camera.page, "camera.upload").cancel()

    expect(camera.page.get_by_text("so nobody was enrolled")).to_be_visible()
    expect(camera.name_input).to_have_value("Ada")
    expect(camera.person_inputs).to_have_count(0)


def test_unusable_images_are_named_and_skipped(camera):
    blank_png = encode_png(np.zeros((90, 90), np.uint8))
    files = {"*cut*.png": MIRRORED_PNG[:300], "ada.png": MIRRORED_PNG, "wall.png": blank_png}
    camera.select_enrolment_source("From files")
    camera.upload_files(files, "enrolment_images")
    expect(camera.page.get_by_text("Source: *cut*.png, ada.png, wall.png")).to_be_visible()

    camera.enrol_person("Ada")

    assert_enrolled_from(camera, "Ada", MIRRORED_IMAGE)
    expect(camera.page.get_by_text("Skipped *cut*.png:")).to_be_visible()
    expect(camera.page.get_by_text("Skipped wall.png: No face")).to_be_visible()
    expect(camera.page.get_by_text("Source: no files yet")).to_be_visible()


def test_renaming_back_keeps_name_and_delete_beside_edited_name_deletes(camera, network):
    camera.enrol_person("Ada")
    name_input = camera.person_inputs
    for latency_seconds in (0, 0.15):
        network.latency_seconds = latency_seconds
        for name in ("**张三**", "Ada"):
            name_input.fill(name)
            name_input.press("Enter")
            if not latency_seconds:
                wait_for_script_idle(camera.page)
                expect(name_input).to_have_value(name)
        wait_for_script_idle(camera.page)
        assert_enrolled_from(camera, "Ada", sample_photo())

    network.latency_seconds = 0
    for edited_name, press_ms in [("Grace", 0), ("Grace", SLOW_CLICK_MS), ("", SLOW_CLICK_MS)]:
        name_input.fill(edited_name)
        camera.page.get_by_role("button", name="Delete").filter(visible=True).click(delay=press_ms)
        expect(name_input).to_have_count(0)
        expect(camera.page.get_by_role("alert")).to_have_count(0)
        camera.enrol_person("Ada")
        expect(name_input).to_have_value("Ada")


def test_gallery_is_private_to_session_and_transferable_by_file(camera, page_factory):
    camera.enrol_person("张三")
    expect(camera.locate_person("张三")).to_be_visible()
    gallery_file = camera.download_gallery()

    other_camera = CameraPage(page_factory("Camera"))
    expect(other_camera.person_inputs).to_have_count(0)
    unlabelled_snapshot = other_camera.download_snapshot()
    assert not np.array_equal(camera.download_snapshot(), unlabelled_snapshot)

    other_camera.upload_file("gallery.json", gallery_file, uploader="gallery_file")
    expect(other_camera.page.get_by_text("samples: 1")).to_be_visible()
    other_camera.upload_file("gallery.json", gallery_file[:100], uploader="gallery_file")
    expect(other_camera.page.get_by_role("alert")).to_contain_text("not a prlib gallery")
    assert np.array_equal(camera.download_snapshot(), other_camera.download_snapshot())

    camera.click_button("Delete")
    expect(camera.person_inputs).to_have_count(0)
    assert np.array_equal(camera.download_snapshot(), unlabelled_snapshot)
    expect(other_camera.page.get_by_text("samples: 1")).to_be_visible()
