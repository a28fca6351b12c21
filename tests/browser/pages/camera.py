"""The page object of the camera page in English, for tests and benchmarks."""

import base64

import cv2
import numpy as np
from playwright.sync_api import expect

from tests.browser.harness import locate_control, wait_for_open_expander, wait_for_script_idle
from tests.browser.pages.uploader import Uploader, make_file_payload

_CAPTURE_SCRIPT = """(source) => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
  canvas.getContext("2d").drawImage(source, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", 0.95);
}"""
# A scroll event closes an open dropdown, and is dispatched before the next animation frame.
_SCROLL_INTO_VIEW_SCRIPT = """async (element) => {
  element.scrollIntoView({ behavior: "instant" });
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
}"""
_TO_CLIENT_POSITION_SCRIPT = """(svg, position) => {
  const { x, y } = new DOMPoint(...position).matrixTransform(svg.getScreenCTM());
  return [x, y];
}"""


class CameraPage:
    """Operates the camera page in the Playwright `page`."""

    def __init__(self, page):
        self.page = page

    @property
    def fallback_canvas(self):
        return self.page.locator(".st-key-camera_canvas canvas")

    @property
    def webrtc_video(self):
        return self.page.frame_locator(".st-key-webrtc iframe").locator("video")

    @property
    def name_input(self):
        return self.page.get_by_placeholder("Name")

    @property
    def person_inputs(self):
        return self.page.locator('[class*="st-key-camera-person-"] input:visible')

    @property
    def annotation_progress(self):
        return self.page.locator(".st-key-job-camera-annotation")

    def click_button(self, label):
        self.page.get_by_role("button", name=label).filter(visible=True).first.click()

    def select_view(self, label):
        locate_control(self.page, "camera.view").get_by_text(label).click()

    def click_toggle(self, key):
        locate_control(self.page, f"camera.{key}").locator("label").first.click()

    def select_effect(self, label):
        locate_control(self.page, "camera.effect").get_by_text(label, exact=True).click()

    def open_detector_settings(self):
        self.page.get_by_role("button", name="Detector", exact=True).filter(visible=True).click()

    def select_device(self, label):
        selector = locate_control(self.page, "camera.device")
        selector.evaluate(_SCROLL_INTO_VIEW_SCRIPT)
        selector.locator("input").click()
        self.page.get_by_role("option", name=label).click()

    def upload_file(self, file_name, data, uploader="upload"):
        """Start an upload to the uploader "upload", "enrolment_images" or "gallery_file"."""
        self.upload_files({file_name: data}, uploader)

    def upload_files(self, contents_by_name, uploader):
        payloads = [make_file_payload(name, data) for name, data in contents_by_name.items()]
        Uploader(self.page, f"camera.{uploader}").select_files(payloads)

    def wait_for_results(self):
        """Wait for the uploads, and for the detection and enrolment jobs."""
        Uploader(self.page, "camera.upload").wait_for_delivery()
        expect(self.page.locator(".st-key-job-camera-enrolment")).to_have_count(0)
        expect(self.page.get_by_text("Detecting faces…")).to_have_count(0)
        wait_for_script_idle(self.page)

    def drag_region(self, start, end):
        """Drag in the region editor between two ``(x, y)`` positions in the file's pixels."""
        editor = self.page.locator(".st-key-viewer svg[role=group]")
        editor.scroll_into_view_if_needed()
        self.page.mouse.move(*editor.evaluate(_TO_CLIENT_POSITION_SCRIPT, start))
        self.page.mouse.down()
        self.page.mouse.move(*editor.evaluate(_TO_CLIENT_POSITION_SCRIPT, end), steps=3)
        self.page.mouse.up()

    def select_enrolment_source(self, label):
        locate_control(self.page, "camera.enrolment_source").get_by_text(label).click()

    def enrol_person(self, name):
        self.name_input.fill(name)
        self.name_input.press("Enter")

    def download_gallery(self):
        """Return the contents of the gallery file."""
        expander = self.page.locator(".st-key-camera-gallery_file details")
        wait_for_script_idle(self.page)
        if expander.get_attribute("open") is None:
            self.page.get_by_text("Save or open a gallery").click()
        wait_for_open_expander(expander)
        return self.download_file("Download gallery")

    def locate_person(self, name):
        """Return the name inputs of the enrolled people whose names start with `name`."""
        return self.page.get_by_role("textbox", name=f"Rename {name}")

    def download_file(self, label):
        """Click the download button `label`, and return the file's contents."""
        with self.page.expect_download() as download_info:
            self.click_button(label)
        return download_info.value.path().read_bytes()

    def download_snapshot(self):
        """Return the snapshot as a BGR image."""
        return _decode_image(self.download_file("Snapshot"))

    def read_code_snippet(self):
        wait_for_script_idle(self.page)
        self.click_button("Show the code")
        code = self.page.get_by_test_id("stCode").inner_text()
        self.page.keyboard.press("Escape")
        return code

    def start_camera(self, webrtc=True):
        """Start the camera, wait for the expected transport, and return the element it shows in."""
        self.click_button("Start camera")
        if not webrtc:
            self.page.get_by_text("Live over WebSocket").wait_for()
            return self.fallback_canvas
        self.page.get_by_text("Live over WebRTC").wait_for()
        self.fallback_canvas.wait_for(state="hidden")
        return self.webrtc_video


def capture_frame(locator):
    """Return the current frame of a video or canvas element, as BGR of shape (480, 640, 3)."""
    _, base64_jpeg = locator.evaluate(_CAPTURE_SCRIPT).split(",")
    return _decode_image(base64.b64decode(base64_jpeg))


def _decode_image(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
