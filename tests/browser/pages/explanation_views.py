"""Page object of the subspace analysis and single-prediction views."""

from tests.browser.harness import expect_script_run
from tests.browser.pages.faces_page import FacesPage
from tests.browser.pages.uploader import Uploader, make_file_payload, open_experiment


class ExplanationViews(FacesPage):
    """The two explanation views of the face recognition page.

    Attributes:
        probe_number_input: The locator of the "Test image" input.
        prediction_cards: The locator of the row with the probe's card and one card per method.
        evidence_panel: The locator of the selected method's figures.
    """

    def __init__(self, page):
        super().__init__(page)
        self.probe_number_input = self.get_control("recognition.probe_number").locator("input")
        self.prediction_cards = page.locator(".st-key-prediction-cards")
        self.evidence_panel = page.locator(".st-key-prediction-evidence")

    def open_subspace_tab(self, caption):
        """Open a tab of the subspace analysis, such as "Reconstruction"."""
        self.click_option("recognition.subspace.view", caption)

    def get_chart_marks(self, mark_type):
        """Return the locator of all Vega marks of `mark_type`, such as "symbol"."""
        return self.page.locator(f"g.mark-{mark_type}.role-mark > *")

    def get_chart_text(self, text):
        """Return the locator of the chart label that equals `text`."""
        return self.page.locator("svg").get_by_text(text, exact=True)

    def get_card(self, name):
        """Return the locator of a card. `name` is a catalogue key or "probe"."""
        return self.page.locator(f".st-key-prediction-card-{name}")

    def select_method(self, method):
        """Show the evidence of the method with the catalogue key `method`."""
        with expect_script_run(self.page):
            self.get_card(method).locator(".stButton button:visible").click()

    def select_next_error(self):
        """Select the next probe that a method misclassifies."""
        with expect_script_run(self.page):
            self.get_button("Next error").click()

    def upload_probe(self, content):
        """Upload the bytes `content` as the probe image."""
        uploader = Uploader(self.page, "recognition.upload")
        if not uploader.element.is_visible():
            self.get_button("Upload image").click()
        uploader.upload(make_file_payload("probe.png", content))

    def remove_uploaded_probe(self):
        """Discard the uploaded image."""
        with expect_script_run(self.page):
            self.get_button("Remove image").click()

    def open_experiment(self, content):
        """Upload the bytes `content` as an experiment file."""
        open_experiment(self.page, "faces", make_file_payload("experiment.json", content))
