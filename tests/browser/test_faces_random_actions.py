"""Random action sequences on the face recognition page, with the library as the oracle."""

import re
from contextlib import suppress

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from prlib.evaluation import CATALOGUE
from prlib.report.faces.labels import get_method_name
from tests.browser.harness import run_server, wait_for_script_idle
from tests.browser.pages.face_dataset import upload_faces
from tests.browser.pages.faces_page import FacesPage, compute_accuracies
from tests.browser.pages.uploader import make_file_payload
from tests.browser.random_actions import run_random_actions
from tests.support.face_sets import encode_face_set, make_face_set

FACE_SETS = {
    "first.npz": make_face_set(),
    "second.npz": make_face_set((8,) * 5, seed=1),
    "third.npz": make_face_set((4,) * 7, seed=2),
}
PROTOCOLS = {"Repeated random": "random", "First images": "first", "k-fold": "kfold"}
RESOLUTIONS = {"Full, 16×20": "full", "Half, 8×10": "half"}
# Eigenfaces stays selected, so that the comparison always has a table.
TOGGLED_METHOD_NAMES = ("Fisherfaces", "TPTSR", "Bagging-LDA", "CRC", "Nearest neighbour")
VIEW_NAMES = (
    "Comparison",
    "Curves",
    "Paper table",
    "Error analysis",
    "Subspace analysis",
    "Single prediction",
)
# Bounds the wait for a control that a pending run may remove.
OPTIONAL_CONTROL_TIMEOUT_MS = 1_500


@pytest.fixture(scope="module")
def server(playwright, tmp_path_factory):
    faces_path = tmp_path_factory.mktemp("faces") / "first.npz"
    faces_path.write_bytes(encode_face_set(FACE_SETS[faces_path.name]))
    with run_server(env={"PRLIB_FACES": str(faces_path)}) as app_server:
        yield app_server


class RandomUser(FacesPage):
    """Actions that do not wait for the server, and the oracle."""

    def toggle_method(self, generator):
        name = generator.choice(TOGGLED_METHOD_NAMES)
        if name in ("CRC", "Nearest neighbour"):  # The row shows them only while selected.
            self.toggle_methods(name)
        else:
            self._click_caption("faces.methods", name)

    def select_view(self, generator):
        self._click_caption("faces.view", generator.choice(VIEW_NAMES))

    def select_protocol(self, generator):
        self._select_in_panel("Split", "faces.protocol", generator.choice(list(PROTOCOLS)))

    def select_resolution(self, generator):
        self._select_in_panel("Images", "faces.resolution", generator.choice(list(RESOLUTIONS)))

    def enter_number(self, generator):
        self._click_caption("faces.panel", "Split")
        number_input = self.get_control(generator.choice(["faces.seed", "faces.repeats"]))
        value = str(generator.randint(2, 12))
        with suppress(PlaywrightTimeoutError):
            number_input.locator("input").fill(value, timeout=OPTIONAL_CONTROL_TIMEOUT_MS)
            self.page.keyboard.press("Enter")

    def move_training_slider(self, generator):
        self._click_caption("faces.panel", "Split")
        slider = self.get_control("faces.train_per_person").get_by_role("slider")
        key = generator.choice(["ArrowLeft", "ArrowRight", "End"])
        with suppress(PlaywrightTimeoutError):
            slider.press(key, timeout=OPTIONAL_CONTROL_TIMEOUT_MS)

    def cancel_job(self, _generator):
        self.progress_bars.get_by_role("button").evaluate_all("(buttons) => buttons[0]?.click()")

    def upload_face_set(self, generator):
        name = generator.choice(list(FACE_SETS))
        upload_faces(self.page, make_file_payload(name, encode_face_set(FACE_SETS[name])))

    def check_page(self):
        """Compare the table with the library's results for the displayed settings."""
        self.open_view("Comparison")
        self.click_option("faces.panel", "Images")
        settings = {"resolution": RESOLUTIONS[self.get_selection("faces.resolution")]}
        self.click_option("faces.panel", "Split")
        settings["protocol"] = PROTOCOLS[self.get_selection("faces.protocol")]
        for name in ("train_per_person", "repeats", "folds", "seed"):
            for number_input in self.get_control(f"faces.{name}").locator("input").all():
                settings[name] = int(number_input.input_value())
        selected_pills = self.get_control("faces.methods").locator('[aria-pressed="true"]')
        method_names = selected_pills.all_inner_texts()
        settings["methods"] = tuple(
            key for key in CATALOGUE if get_method_name(key, "en") in method_names
        )
        selector_text = self.page.locator(".st-key-dataset-selector").inner_text()
        face_set_name = re.search(r"\w+\.npz", selector_text)[0]

        self.page.locator(".st-key-resume-faces-comparison button").evaluate_all(
            "(buttons) => buttons[0]?.click()"
        )
        assert self.get_accuracies() == compute_accuracies(FACE_SETS[face_set_name], **settings)
        return face_set_name, settings

    def _click_caption(self, key, caption):
        self.get_control(key).get_by_text(caption, exact=True).click()

    def _select_in_panel(self, panel_name, key, caption):
        self._click_caption("faces.panel", panel_name)
        wait_for_script_idle(self.page)
        self.get_control(key).get_by_role("combobox").click()
        self.page.get_by_role("option", name=caption, exact=True).click()


@pytest.mark.parametrize("seed", [0, 1])
def test_accuracies_equal_library_results_after_random_actions(page_factory, seed):
    user = RandomUser(page_factory("Faces"))
    actions = [
        user.toggle_method,
        user.select_view,
        user.select_protocol,
        user.select_resolution,
        user.enter_number,
        user.move_training_slider,
        user.cancel_job,
        user.upload_face_set,
    ]
    run_random_actions(user.page, actions, user.check_page, seed=seed, burst_count=6)
