"""The page object of the camera page's view "Train", in English."""

from playwright.sync_api import expect

from tests.browser.harness import locate_control, wait_for_script_idle
from tests.browser.pages.camera import CameraPage


class TrainingView:
    """The controls of the view."""

    def __init__(self, page):
        self.page = page

    @property
    def progress(self):
        return self.page.locator(".st-key-job-camera-training")

    @property
    def recording_box(self):
        return self.page.locator(".st-key-recording_box rect.box")

    def open(self):
        CameraPage(self.page).select_view("Train")
        expect(self.page.locator(".st-key-camera-train button:visible")).to_be_visible()
        wait_for_script_idle(self.page)

    def select_option(self, key, label):
        """Select `label` in "positive_source", "background_source", "variant" or the like."""
        locate_control(self.page, f"camera.{key}").locator("input").click()
        self.page.get_by_role("option", name=label).click()
        wait_for_script_idle(self.page)

    def select_tab(self, label):
        locate_control(self.page, "camera.section").get_by_text(label).click()

    def click_button(self, key):
        self.page.locator(f".st-key-camera-{key} button:visible").click()

    def wait_for_round(self, round_number, stage_number=1):
        expect(
            self.page.get_by_text(f"Round {round_number} of stage {stage_number} ")
        ).to_be_visible()
