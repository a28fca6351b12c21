"""Page object of the face recognition page."""

from msgspec.structs import replace
from playwright.sync_api import expect

from prlib.evaluation import FaceExperiment
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from prlib.report.faces.labels import get_method_name
from tests.browser.harness import expect_script_run, locate_control, wait_for_script_idle

JOB_TIMEOUT_MS = 300_000


def compute_accuracies(faces, **settings):
    """Run the library with non-default `settings`, and return what `get_accuracies` should."""
    experiment = replace(FaceExperiment.default(faces), **settings)
    summary = create_plan(COMPARISON, experiment, faces).run().summary
    return {
        get_method_name(row.method, "en"): row.failure or f"{100 * row.mean:.2f}"
        for row in summary.itertuples()
    }


class FacesPage:
    """The face recognition page. Captions and labels are in the page's current language.

    Attributes:
        page: The Playwright page.
        summary_table: The locator of the comparison's table.
        popover: The locator of the open popover.
        progress_bars: The locator of the progress bars of running jobs.
    """

    def __init__(self, page):
        self.page = page
        self.summary_table = page.locator(".st-key-summary-table")
        self.popover = page.get_by_test_id("stPopoverBody")
        self.progress_bars = page.locator('[class*="st-key-job-faces-"]')

    def wait_for_jobs(self):
        """Wait until every displayed job has ended and its results are rendered."""
        wait_for_script_idle(self.page)
        while self.progress_bars.count():
            expect(self.progress_bars).to_have_count(0, timeout=JOB_TIMEOUT_MS)
            wait_for_script_idle(self.page)
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0, timeout=JOB_TIMEOUT_MS)

    def get_summary_rows(self):
        """Wait for the comparison, and return the cell texts of each row of its table."""
        self.wait_for_jobs()
        self.summary_table.locator("tbody td").first.wait_for()
        return [
            [text.strip() for text in row.locator("td").all_inner_texts()]
            for row in self.summary_table.locator("tbody tr").all()
        ]

    def get_accuracies(self):
        """Wait for the comparison, and return the text of each accuracy cell by method name."""
        return {method_name: accuracy for method_name, accuracy, *_ in self.get_summary_rows()}

    def get_button(self, name):
        """Return the locator of the first visible button whose name contains `name`."""
        return self.page.get_by_role("button", name=name).filter(visible=True).first

    def set_number(self, label, value):
        """Enter `value` in the number input `label`, such as "Seed" or "Repeats"."""
        number_input = self.page.get_by_role("spinbutton", name=label)
        if number_input.input_value() == str(value):
            return  # An unchanged value triggers no script run.
        number_input.fill(str(value))
        with expect_script_run(self.page):
            number_input.press("Enter")

    def click_option(self, key, caption):
        """Click a pill or a segment of the widget `key`, such as "faces.methods"."""
        self.get_control(key).get_by_text(caption, exact=True).click()
        wait_for_script_idle(self.page)

    def toggle_methods(self, *names):
        """Click each of `names` in the popover that lists all methods, and close it."""
        self.get_control_button("faces.all_methods").click()
        for name in names:
            self.popover.get_by_text(name, exact=True).click()
            wait_for_script_idle(self.page)
        self.close_popover()

    def get_control_button(self, key):
        """Return the locator of the visible button of the element `key`."""
        return self.page.locator(f".st-key-{key.replace('.', '-')} button").filter(visible=True)

    def close_popover(self):
        """Close the open popover, and wait until it is gone."""
        self.page.keyboard.press("Escape")
        expect(self.popover).to_have_count(0)
        wait_for_script_idle(self.page)

    def select_option(self, key, caption):
        """Select an option in the select box `key`, such as "faces.protocol"."""
        self.get_control(key).get_by_role("combobox").click()
        self.page.get_by_role("option", name=caption, exact=True).click()
        wait_for_script_idle(self.page)

    def open_view(self, caption):
        """Open a view, such as "Curves", without waiting for its jobs."""
        self.click_option("faces.view", caption)

    def move_slider(self, key, step_count):
        """Move the slider `key` with the arrow keys, to the left if `step_count` is negative."""
        thumb = self.get_control(key).get_by_role("slider")
        for _ in range(abs(step_count)):
            with expect_script_run(self.page):
                thumb.press("ArrowRight" if step_count > 0 else "ArrowLeft")

    def get_selection(self, key):
        """Return the caption that the select box `key` shows."""
        return self.get_control(key).get_by_role("combobox").input_value()

    def get_control(self, key):
        """Return the locator of the control `key`."""
        return locate_control(self.page, key)
