"""Page object of the Report page, and of the export bar's "Add to report"."""

from playwright.sync_api import expect

from tests.browser.harness import locate_control, wait_for_script_idle


def open_page(page, url_path):
    """Follow the header's link to "Linear", "Camera", "Faces" or "Report"."""
    page.locator(f'.st-key-navigation a[href$="{url_path}"]').click()
    page.wait_for_url(f"**/{url_path}*")
    wait_for_script_idle(page)


def add_to_report(page, lab_name, expected_count):
    """Add the lab's result, and wait until the report has `expected_count` results."""
    page.locator(f".st-key-{lab_name}-add button:visible").first.click()
    expect(page.locator(".st-key-outline-status a")).to_contain_text(str(expected_count))
    wait_for_script_idle(page)


class ReportPage:
    """The Report page, in either language."""

    def __init__(self, page):
        self.page = page
        self.items = page.locator(".st-key-outline-items button:visible")
        self.analyses = page.locator("textarea:visible")

    def fill_title_field(self, field_name, text):
        locate_control(self.page, f"outline.{field_name}").locator("input").fill(text)
        self.page.keyboard.press("Enter")
        wait_for_script_idle(self.page)

    def click_button(self, key):
        self.page.locator(f'[class*="st-key-outline-{key}"] button:visible').first.click()
        wait_for_script_idle(self.page)
