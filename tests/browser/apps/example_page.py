"""The page script of the example lab, whose classes must outlive a run."""

from tests.browser.apps.example_lab import render_lab

render_lab()
