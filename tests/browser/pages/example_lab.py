"""Page object and server of tests/browser/apps/example_lab.py."""

import json
from pathlib import Path

from tests.browser.harness import (
    PROJECT_ROOT,
    build_streamlit_command,
    locate_control,
    run_server,
    wait_for_script_idle,
)
from tests.browser.pages.uploader import Uploader

_SCRIPT_PATH = str(Path(__file__).parents[1] / "apps" / "example_app.py")
_MATCHES_STATE_SCRIPT = """(expected) => {
  const text = document.querySelector(".st-key-state")?.textContent;
  if (!text) return false;
  const state = JSON.parse(text);
  return Object.keys(expected).every(
    (name) => JSON.stringify(state[name]) === JSON.stringify(expected[name]),
  );
}"""


def run_example_server(*options, prelude="", env=None):
    """Return a context manager that serves the example lab with Streamlit's `options`."""
    command = (*build_streamlit_command(prelude, _SCRIPT_PATH), *options)
    return run_server(command, {"PYTHONPATH": str(PROJECT_ROOT)} | (env or {}))


class ExampleLab:
    """The example lab in `page`."""

    def __init__(self, page):
        self.page = page
        self.uploader = Uploader(page, "files")

    def get_button(self, label):
        """Return the locator of a button."""
        return self.page.get_by_role("button", name=label, exact=label != "Cancel").filter(
            visible=True
        )

    def click_button(self, label):
        """Click a button, and wait for the rerun."""
        self.get_button(label).click()
        wait_for_script_idle(self.page)

    def set_count(self, count):
        """Enter a number, without waiting for the rerun."""
        field = locate_control(self.page, "count").get_by_label("Count")
        field.fill(str(count))
        field.press("Enter")

    def read_state(self):
        """Return the session's state as the page shows it."""
        return json.loads(self.page.locator(".st-key-state").text_content())

    def wait_for_state(self, **expected):
        """Wait until the page is idle, and shows these values of the session's state."""
        self.page.wait_for_function(_MATCHES_STATE_SCRIPT, arg=expected)
        wait_for_script_idle(self.page)
