"""Page object of the linear page's import panel."""

from tests.browser.harness import expect_script_run, locate_control
from tests.browser.pages.uploader import Uploader


class PointUploadPanel:
    """The content of the import popover, which must be open.

    Attributes:
        element: The locator of the whole panel.
        uploader: Its uploader.
        roles: The locator of the role of each column in the first preview.
    """

    def __init__(self, page):
        self.page = page
        self.element = page.locator(".st-key-point-upload")
        self.uploader = Uploader(page, "points.upload")
        self.roles = self.element.locator("thead tr").first.locator("th")

    def click_button(self, name):
        with expect_script_run(self.page):
            self.element.get_by_role("button", name=name).click()

    def click_option(self, control_name, label):
        """Click an option of the control "data_set" or "classes"."""
        control = locate_control(self.page, f"points.{control_name}")
        with expect_script_run(self.page):
            control.get_by_text(label, exact=True).click()

    def select_option(self, control_name, label):
        """Select an option of a control such as "label_source"."""
        locate_control(self.page, f"points.{control_name}").get_by_role("combobox").click()
        with expect_script_run(self.page):
            self.page.get_by_role("option", name=label, exact=True).click()
