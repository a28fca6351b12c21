"""The page object of the camera page's "How it works" view, for tests and benchmarks."""

from playwright.sync_api import expect

from tests.browser.harness import locate_control
from tests.browser.pages.camera import CameraPage


class CascadeView:
    """The controls of the view. Actions return without waiting for the rerun."""

    def __init__(self, page):
        self.page = page

    @property
    def box(self):
        """The feature or the window on the image."""
        return self.page.locator(".st-key-camera-explanation rect.box").first

    @property
    def verdict(self):
        """The sentences about the window, once they describe its current position."""
        return self.page.locator(".verdict[aria-busy=false] p")

    def open(self):
        CameraPage(self.page).select_view("How it works")

    def select_step(self, name):
        locate_control(self.page, "detection.step").get_by_text(name).click()

    def select_shape(self, name):
        locate_control(self.page, "detection.shape").get_by_text(name).click()

    def select_next_stage(self):
        locate_control(self.page, "detection.stage").get_by_role("slider").press("ArrowRight")

    def read_box(self):
        """Return ``x, y, width, height`` of the feature or the window."""
        return tuple(int(self.box.get_attribute(name)) for name in ("x", "y", "width", "height"))

    def read_feature_sums(self):
        """Return the sum of each of the feature's rectangles, followed by its value."""
        table = self.page.locator(".st-key-camera-explanation table[aria-busy=false]")
        expect(table).to_be_visible()
        texts = table.locator("td:last-child").all_inner_texts()
        return [int(text.strip("= ").replace(",", "").replace("−", "-")) for text in texts]
