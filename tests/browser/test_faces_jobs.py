"""Jobs of the face recognition page, and what happens meanwhile, on a server with blocked fits."""

import itertools
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from prlib.datasets import load_faces
from prlib.evaluation import FaceExperiment, ParameterSetting
from prlib.experiments.serialization import encode_experiment
from tests.browser.harness import (
    build_streamlit_command,
    expect_reconnection,
    reload_page,
    run_server,
    select_language,
)
from tests.browser.pages.face_dataset import upload_faces
from tests.browser.pages.faces_page import FacesPage, compute_accuracies
from tests.browser.pages.uploader import make_file_payload, open_experiment
from tests.support.face_sets import encode_face_set, make_face_set

# Only the first split completes while `block_path` exists, on a machine of any speed.
BLOCKED_TASK_PRELUDE = """
import os, time
from prlib.evaluation.task import EvaluationTask

original_run = EvaluationTask.run

def run_when_released(task, *args):
    while task.split.repeat > 0 and os.path.exists({block_path!r}):
        time.sleep(0.05)
    return original_run(task, *args)

EvaluationTask.run = run_when_released
"""
DEFAULT_FACES = make_face_set()
UPLOADED_FACES = make_face_set((8,) * 5, seed=1)
UPLOAD_PAYLOAD = make_file_payload("class-photos.npz", encode_face_set(UPLOADED_FACES))
PARTIAL_PROGRESS_TEXT = "4 of 40 fits completed"
# The seeds differ by more than the number of repeats, so that no job finds cached trials.
_unused_seeds = itertools.count(100, 100)


@pytest.fixture(scope="module")
def block_path(tmp_path_factory):
    return tmp_path_factory.mktemp("jobs") / "block"


@pytest.fixture(scope="module")
def server(playwright, block_path):
    faces_path = block_path.with_name("faces.npz")
    faces_path.write_bytes(encode_face_set(DEFAULT_FACES))
    command = build_streamlit_command(BLOCKED_TASK_PRELUDE.format(block_path=str(block_path)))
    with run_server(command, env={"PRLIB_FACES": str(faces_path)}) as app_server:
        yield app_server


@pytest.fixture
def block_job(block_path):
    """A context manager that starts a comparison, blocks it after four fits and yields its seed."""

    @contextmanager
    def start_blocked_job(faces_page):
        faces_page.wait_for_jobs()
        seed = next(_unused_seeds)
        block_path.touch()
        try:
            faces_page.set_number("Seed", seed)
            expect(faces_page.progress_bars).to_contain_text(PARTIAL_PROGRESS_TEXT)
            yield seed
        finally:
            block_path.unlink()

    return start_blocked_job


def test_job_shows_partial_results_and_can_be_cancelled_and_resumed(page_factory, block_job):
    page = page_factory("Faces")
    faces_page = FacesPage(page)
    download_button = faces_page.get_button("Download report")
    with block_job(faces_page) as seed:
        expect(faces_page.summary_table).to_contain_text("Eigenfaces")
        faces_page.get_button("Cancel").click()
        expect(page.get_by_text("Cancelled after 4 of 40 fits")).to_be_visible()
        expect(download_button).to_be_disabled()
        faces_page.get_button("Resume").click()
        expect(faces_page.progress_bars).to_contain_text(PARTIAL_PROGRESS_TEXT)
    assert faces_page.get_accuracies() == compute_accuracies(DEFAULT_FACES, seed=seed)
    expect(download_button).to_be_enabled()


def test_experiment_opened_during_comparison_on_orl_is_applied(
    page_factory, block_job, data_directory
):
    orl_path = data_directory / "faces/orl.zip"
    experiment = FaceExperiment(
        methods=("eigenfaces",),
        settings=(ParameterSetting("eigenfaces", "n_components", 40),),
        protocol="first",
    ).bind_faces(load_faces(orl_path))
    page = page_factory("Faces")
    faces_page = FacesPage(page)
    upload_faces(page, orl_path)
    with block_job(faces_page):
        payload = make_file_payload("experiment.json", encode_experiment(experiment))
        open_experiment(page, "faces", payload)
        expect(page.get_by_text("(the first 5 per person)")).to_be_visible()
    assert faces_page.get_accuracies() == {"Eigenfaces": "88.50"}
    assert faces_page.get_selection("faces.protocol") == "First images"


def test_repeats_edited_during_job_is_never_lost(page_factory, block_job):
    page = page_factory("Faces")
    faces_page = FacesPage(page)
    repeats_input = page.get_by_role("spinbutton", name="Repeats")
    with block_job(faces_page) as seed:
        repeats_input.fill("3")
    # The job's progress and its end rerun the page while the text is not yet committed.
    faces_page.wait_for_jobs()
    expect(repeats_input).to_be_focused()
    repeats_input.press("Enter")
    assert faces_page.get_accuracies() == compute_accuracies(DEFAULT_FACES, seed=seed, repeats=3)

    # Each edit starts a job, whose reruns overlap with the following edits.
    for repeats in (40, 7, 60, 21):
        repeats_input.fill(str(repeats))
        repeats_input.press("Enter")
    for _ in range(4):
        faces_page.get_control("faces.repeats").get_by_test_id("stNumberInputStepDown").click()
    assert faces_page.get_accuracies() == compute_accuracies(DEFAULT_FACES, seed=seed, repeats=17)
    expect(repeats_input).to_have_value("17")


def test_upload_and_running_job_survive_reload_and_network_cut(page_factory, block_job, network):
    page = page_factory("Faces", base_url=network.url)
    faces_page = FacesPage(page)
    upload_faces(page, UPLOAD_PAYLOAD)
    with block_job(faces_page) as seed:
        reload_page(page)
        expect(faces_page.progress_bars).to_contain_text(PARTIAL_PROGRESS_TEXT)
        with expect_reconnection(page):
            network.disconnect()
            expect(page.get_by_role("spinbutton", name="Seed")).to_be_disabled()
            network.reconnect()
        expect(faces_page.progress_bars).to_contain_text(PARTIAL_PROGRESS_TEXT)
    assert faces_page.get_accuracies() == compute_accuracies(UPLOADED_FACES, seed=seed)


def test_restart_restores_settings_and_names_missing_face_set(page_factory, server):
    page = page_factory("Faces")
    faces_page = FacesPage(page)
    upload_faces(page, UPLOAD_PAYLOAD)
    faces_page.select_option("faces.protocol", "First images")
    faces_page.move_slider("faces.train_per_person", step_count=3)
    faces_page.toggle_methods("CRC")
    select_language(page, "中文")
    expected_accuracies = faces_page.get_accuracies()

    with expect_reconnection(page):
        server.restart()
    expect(page.get_by_test_id("stAlert").filter(has_text="class-photos.npz")).to_be_in_viewport()
    assert faces_page.get_accuracies().keys() == expected_accuracies.keys()

    # The default face set has too few images for the training size, which returns with the upload.
    select_language(page, "English")
    upload_faces(page, UPLOAD_PAYLOAD)
    expect(page.get_by_text("(the first 7 per person)")).to_be_visible()
    assert list(faces_page.get_accuracies().values()) == list(expected_accuracies.values())
    expect(page.get_by_test_id("stAlert")).to_have_count(0)
