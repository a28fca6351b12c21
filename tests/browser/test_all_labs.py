"""One tab's work in all three labs: it is kept across pages and reloads, and is private."""

from typing import NamedTuple

import numpy as np
from playwright.sync_api import expect

from prlib.datasets.practice import practice_faces
from prlib.imaging import encode_png
from prlib.vision.sample import sample_photo
from tests.browser.harness import expect_reconnection, reload_page, wait_for_script_idle
from tests.browser.pages.camera import CameraPage
from tests.browser.pages.face_dataset import upload_faces
from tests.browser.pages.faces_page import FacesPage, compute_accuracies
from tests.browser.pages.linear import LinearPage

# Settings, points and names fit; one encoded face of the upload per person would not.
MAX_STORED_CHARACTER_COUNT = 10_000


class Work(NamedTuple):
    point_count: int
    person_count: int
    accuracies: dict


def open_lab(page, lab_name):
    page.locator(".st-key-navigation").get_by_role("link", name=lab_name).click()
    page.wait_for_url(f"**/{lab_name}*")
    wait_for_script_idle(page)


def read_work(page):
    """Visit each lab through the header, and end on the face recognition page."""
    open_lab(page, "Linear")
    point_count = LinearPage(page).get_point_count()
    open_lab(page, "Camera")
    CameraPage(page).wait_for_results()
    person_count = CameraPage(page).person_inputs.count()
    open_lab(page, "Faces")
    return Work(point_count, person_count, FacesPage(page).get_accuracies())


def test_work_is_kept_for_its_own_tab_only(page_factory, restartable_server, tmp_path):
    faces = practice_faces(seed=5, people=6)
    np.savez(tmp_path / "classmates.npz", images=faces.images, labels=faces.labels)
    page = page_factory("Linear", base_url=restartable_server.url)
    linear_page, camera_page = LinearPage(page), CameraPage(page)
    default_point_count = linear_page.get_point_count()
    linear_page.click_canvas(0.03, 0.05)
    linear_page.expect_point_count(default_point_count + 1)
    open_lab(page, "Camera")
    camera_page.upload_file("portrait.png", encode_png(sample_photo()))
    camera_page.wait_for_results()
    camera_page.enrol_person("Ada")
    expect(camera_page.person_inputs).to_have_count(1)
    open_lab(page, "Faces")
    upload_faces(page, tmp_path / "classmates.npz")

    reload_page(page)
    assert read_work(page) == Work(default_point_count + 1, 1, compute_accuracies(faces))
    assert page.evaluate("JSON.stringify(sessionStorage).length") < MAX_STORED_CHARACTER_COUNT

    with page.context.new_page() as other_tab:
        other_tab.goto(page.url)
        wait_for_script_idle(other_tab)
        expect(other_tab.get_by_text("classmates")).to_have_count(0)
        other_work = read_work(other_tab)
    assert other_work == Work(default_point_count, 0, compute_accuracies(practice_faces()))

    with expect_reconnection(page):
        restartable_server.restart()
    expect(page.get_by_test_id("stAlert").filter(has_text="classmates")).to_be_visible()
    open_lab(page, "Camera")
    expect(page.get_by_test_id("stAlert").filter(has_text="portrait.png")).to_be_visible()
    open_lab(page, "Linear")
    linear_page.expect_point_count(default_point_count + 1)
