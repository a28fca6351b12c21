"""Page object of the linear classifier page."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.harness import (
    download_file,
    locate_control,
    wait_for_script_idle,
)
from tests.browser.pages.uploader import Uploader

_TIME_COLUMN_INDEX = -3
_DRAG_STEP_COUNT = 4


def remove_time_column(rows):
    """Return rows of the results table without the fit times, which vary between runs."""
    return [cells[:_TIME_COLUMN_INDEX] + cells[_TIME_COLUMN_INDEX + 1 :] for cells in rows]


class LinearPage:
    """The linear page. Canvas positions are fractions of its size, from the top left corner.

    Methods that find an element by its label need the English page.

    Attributes:
        page: The Playwright page.
        component: The locator of the canvas component, with its toolbar and all its panels.
        message: The locator of the canvas's error or status message.
        results_table: The locator of the table below the canvas.
    """

    def __init__(self, page):
        self.page = page
        self.component = page.locator(".linear-canvas")
        self.message = self.component.locator(".error-message")
        self.results_table = page.locator(".linear-results")
        self._synchronised_component = page.locator('.linear-canvas[aria-busy="false"]')

    def get_canvas(self, panel_index=0):
        return self.component.locator(".plot").nth(panel_index)

    def get_screen_position(self, x_fraction, y_fraction, panel_index=0):
        """Return the viewport coordinates of a canvas position, in CSS pixels."""
        box = self.get_canvas(panel_index).bounding_box()
        return box["x"] + x_fraction * box["width"], box["y"] + y_fraction * box["height"]

    def get_pixel_colour(self, x_fraction, y_fraction):
        """Return the RGBA values at a position of the first canvas."""
        return self.get_canvas().evaluate(
            """(canvas, [x, y]) => {
              const context = canvas.getContext("2d");
              return [...context.getImageData(x * canvas.width, y * canvas.height, 1, 1).data];
            }""",
            [x_fraction, y_fraction],
        )

    def click_canvas(self, x_fraction, y_fraction, panel_index=0):
        self.page.mouse.click(*self.get_screen_position(x_fraction, y_fraction, panel_index))

    def drag_on_canvas(self, start, end):
        """Drag the mouse between two (x_fraction, y_fraction) positions of the first canvas."""
        self.page.mouse.move(*self.get_screen_position(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.get_screen_position(*end), steps=_DRAG_STEP_COUNT)
        self.page.mouse.up()

    def expand_toolbar(self):
        """Show the secondary tools and all classes, unless they are already shown."""
        button = self.component.locator("#more-tools")
        if button.get_attribute("aria-expanded") != "true":
            button.click()
            expect(button).to_have_attribute("aria-expanded", "true")

    def click_toolbar_button(self, action):
        """Click a toolbar or playback button by its id in canvas.html, such as "undo"."""
        self.component.locator(f"#{action}").click()

    def select_class(self, class_number):
        """Select the class of new points, numbered from 1."""
        self.component.locator(".class-buttons button").nth(class_number - 1).click()

    def select_preset(self, label):
        self.page.locator(".st-key-linear_page-preset button:visible").click()
        self.page.get_by_role("menuitem", name=label).click()

    def open_import_popover(self):
        self.page.get_by_role("button", name="Import").click()

    def upload_points(self, files):
        """Upload point files. The import popover must be open."""
        Uploader(self.page, "points.upload").upload(files)

    def expect_point_count(self, expected_count):
        """Wait until the server's response for `expected_count` points has been rendered."""
        expect(self._synchronised_component).to_have_attribute(
            "data-point-count", str(expected_count)
        )

    def get_point_count(self):
        """Return the number of points, once the server has acknowledged every edit."""
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return int(self._synchronised_component.get_attribute("data-point-count"))

    def get_dataset(self):
        """Return the points, the class names and the axis names that the canvas draws."""
        dataset = self.page.evaluate("JSON.parse(sessionStorage['prlib.linear.lastEdit']).dataset")
        points = tuple(map(tuple, dataset["points"]))
        return points, tuple(dataset["classes"]), tuple(dataset["axes"])

    @contextmanager
    def open_popover(self, name):
        """Open a popover above the canvas, such as "rules" or "data", for the block."""
        button = self.page.locator(f".st-key-linear_page-{name} button:visible").first
        button.click()
        expect(button).to_have_attribute("aria-expanded", "true")
        yield
        wait_for_script_idle(self.page)
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_test_id("stPopoverBody")).to_have_count(0)
        wait_for_script_idle(self.page)

    def toggle_rule(self, label):
        with self.open_popover("rules"):
            locate_control(self.page, "linear.rules").get_by_text(label, exact=True).click()

    def toggle_view(self, label):
        locate_control(self.page, "linear_page.view").get_by_text(label).click()

    def wait_for_results(self):
        """Wait until the canvas and the content below it show the same, current experiment."""
        wait_for_script_idle(self.page)
        expect(self._synchronised_component).to_be_visible()
        expect(
            self.page.locator('.st-key-linear-guarded-table[aria-busy="false"]')
        ).to_be_attached()
        wait_for_script_idle(self.page)

    def wait_for_fit_times(self):
        """Wait for the rerun that shows the fit times once the kernels are compiled."""
        time_cell = self.results_table.locator(f"td:nth-last-child({-_TIME_COLUMN_INDEX})").first
        time_cell.filter(has_text=".").wait_for()
        self.wait_for_results()

    def get_result_rows(self):
        """Return the cells of the up-to-date results table, without the fit times."""
        self.wait_for_results()
        self.results_table.wait_for()
        row_texts = self.results_table.locator("tr:has(td)").all_inner_texts()
        return remove_time_column([text.split("\t") for text in row_texts])

    def download_file(self, button_label, output_directory):
        """Click a download button, and return the path of the saved file."""
        self.wait_for_results()
        download = download_file(self.page, self.page.get_by_role("button", name=button_label))
        path = output_directory / download.suggested_filename
        download.save_as(path)
        return path
