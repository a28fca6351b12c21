"""The controls, views, jobs and report contents of the face recognition page."""

from typing import get_args

import numpy as np
import pytest
from msgspec.structs import replace

from pages._ui.common.i18n import escape_markdown
from pages._ui.faces.dataset.state import NamedDataset
from pages._ui.faces.session import get_shared_trial_cache
from pages._ui.server.workspace import Workspace
from prlib.datasets import FaceSet, load_faces
from prlib.datasets.faces.origin import ReaderChange
from prlib.evaluation import FaceExperiment, ParameterSetting, job_queue
from prlib.evaluation.plan_builders import COMPARISON
from prlib.evaluation.scheduler import JobScheduler
from prlib.experiments.serialization import encode_experiment
from tests.support.app_testing import (
    create_app_test,
    find_control,
    get_app_workspace,
    restore_workspace,
    upload_files,
)
from tests.support.evaluation import ManualExecutor
from tests.support.face_sets import encode_face_set, make_face_set
from tests.support.file_builders import encode_image

pytestmark = pytest.mark.slow


class FacesApp:
    """The page under `AppTest`. Its evaluation jobs advance only when a test runs `executor`."""

    def __init__(self, executor, workspace=None):
        self.executor = executor
        self.app = create_app_test("faces", workspace)
        self.run_script()

    @property
    def workspace(self):
        return get_app_workspace(self.app)

    @property
    def session(self):
        return self.workspace.sessions["faces"]

    @property
    def method_names(self):
        return self.app.table[0].value.iloc[:, 0].tolist()

    @property
    def caption_text(self):
        return " ".join(caption.value for caption in self.app.caption)

    @property
    def is_report_ready(self):
        return not self.app.button("faces.report").disabled

    def run_script(self):
        self.app.run()
        assert not self.app.exception

    def edit_controls(self, **values):
        """Edit the controls ``faces.<name>`` in turn."""
        for name, value in values.items():
            find_control(self.app, f"faces.{name}").set_value(value)
            self.run_script()

    def click_button(self, key):
        self.app.button(key).click()
        self.run_script()

    def complete_jobs(self):
        self.executor.run_until_idle()
        self.run_script()

    def open_experiment(self, experiment):
        files = {"experiment.json": encode_experiment(experiment)}
        assert not upload_files(self.app, "faces.experiment", files).exception


@pytest.fixture
def page(monkeypatch, tmp_path):
    """The page on a small face set, with a comparison of four fits that has not started."""
    path = tmp_path / "faces.npz"
    path.write_bytes(encode_face_set(make_face_set()))
    monkeypatch.setenv("PRLIB_FACES", str(path))
    executor = ManualExecutor()
    scheduler = JobScheduler(executor, executor, cpu_clock=lambda: 0.0)
    monkeypatch.setattr(job_queue, "get_default_scheduler", lambda: scheduler)
    get_shared_trial_cache.cache_clear()

    faces_app = FacesApp(executor)
    faces_app.edit_controls(methods=["eigenfaces", "fisherfaces"], repeats=2)
    executor.run_until(lambda: faces_app.session.results.get_evaluation().completed_task_count)
    yield faces_app
    faces_app.workspace.close()
    executor.run_until_idle()


def test_report_is_enabled_once_comparison_completes(page):
    assert not page.is_report_ready
    page.complete_jobs()
    assert page.method_names == ["Eigenfaces", "Fisherfaces"]
    assert page.is_report_ready


def test_cancel_keeps_partial_results_and_resume_completes_them(page):
    page.click_button("cancel-faces-comparison")
    page.edit_controls(panel="images")
    page.complete_jobs()
    (progress_bar,) = page.app.get("progress")
    assert progress_bar.proto.text.startswith("Cancelled after 1 of 4 fits")
    assert page.method_names == ["Eigenfaces"]
    assert not page.is_report_ready

    page.click_button("resume-faces-comparison")
    page.complete_jobs()
    assert page.is_report_ready


def test_changed_setting_cancels_previous_job_and_reuses_cached_trials(page):
    previous_job = page.session.get_job(COMPARISON)
    page.edit_controls(repeats=3)
    assert previous_job.status == "cancelled"
    evaluation = page.session.results.get_evaluation()
    assert (evaluation.completed_task_count, evaluation.task_count) == (1, 6)


def test_jobs_survive_unrelated_edits_and_reload_but_not_eviction(page):
    page.edit_controls(view="curves")
    jobs = [page.session.get_job(key) for key in (COMPARISON, "training_size")]
    page.edit_controls(panel="images", view="errors", contents=["training_size"])
    FacesApp(page.executor, page.workspace)
    assert [job.status for job in jobs] == ["running", "running"]
    page.workspace.close()
    assert [job.status for job in jobs] == ["cancelled", "cancelled"]


def test_second_user_gets_results_on_shared_face_set_without_fits(page):
    page.complete_jobs()
    other_page = FacesApp(page.executor, restore_workspace(page.workspace))
    assert not page.executor.pending_calls
    assert other_page.app.table[0].value.equals(page.app.table[0].value)


def test_parameter_applies_only_while_its_method_is_selected(page):
    page.edit_controls(panel="parameters")
    find_control(page.app, "methods.eigenfaces.n_components").set_value(0)
    page.run_script()
    expected_settings = (ParameterSetting("eigenfaces", "n_components", 1),)
    assert page.session.experiment.settings == expected_settings
    assert "Eigenfaces: Components = 1." in page.caption_text
    page.edit_controls(methods=["fisherfaces"])
    assert page.session.experiment.settings == ()
    page.edit_controls(methods=["fisherfaces", "eigenfaces"])
    assert page.session.experiment.settings == expected_settings


def test_empty_method_selection_shows_error_and_disables_report(page):
    page.edit_controls(methods=[])
    assert "Select at least one method" in page.app.error[0].value
    assert not page.is_report_ready
    page.edit_controls(panel="parameters", view="decision")


def test_error_analysis_reports_that_all_methods_failed(page):
    page.edit_controls(methods=["fisherfaces"], train_per_person=1, view="errors")
    page.complete_jobs()
    assert "All selected methods failed" in page.app.info[0].value


def test_report_has_open_curve_but_no_curve_that_was_seen_with_other_settings(page):
    page.edit_controls(panel="images", resolution="thesis", view="curves", curve="noise")
    page.complete_jobs()
    assert page.session.report_experiment.contents == ("overview", "errors", "noise")
    added_experiment = page.session.view_experiment
    assert (added_experiment.contents, added_experiment.resolution) == (("noise",), "thesis")
    assert not added_experiment.include_comparison

    page.edit_controls(view="comparison", resolution="full")
    page.complete_jobs()
    assert page.session.report_experiment.contents == ("overview", "errors")

    page.open_experiment(added_experiment)
    assert page.session.view_experiment == added_experiment


def test_selected_curve_is_recomputed_on_request(page):
    page.edit_controls(contents=["noise"], seed=7)
    page.complete_jobs()
    assert escape_markdown("Not yet computed for the report: Impulse noise") in page.caption_text
    assert not page.is_report_ready

    page.click_button("faces.run_pending")
    page.complete_jobs()
    assert page.is_report_ready


def test_removed_or_replaced_curve_is_cancelled(page):
    page.edit_controls(contents=["training_size"], view="curves")
    selected_job = page.session.get_job("training_size")
    page.edit_controls(curve="noise")
    browsed_job = page.session.get_job("noise")
    page.edit_controls(curve="black")
    assert (selected_job.status, browsed_job.status) == ("running", "cancelled")
    page.edit_controls(contents=[])
    assert selected_job.status == "cancelled"


def test_experiment_of_other_face_set_is_deferred_across_restart(page, tmp_path):
    path = tmp_path / "other.npz"
    path.write_bytes(encode_face_set(make_face_set(seed=1)))
    initial_experiment = page.session.experiment
    page.open_experiment(FaceExperiment(protocol="first").bind_faces(load_faces(path)))
    assert page.session.experiment == initial_experiment

    restarted_page = FacesApp(page.executor, restore_workspace(page.workspace))
    assert escape_markdown("other.npz") in restarted_page.app.warning[0].value
    restarted_page.click_button("faces.deferred.discard")
    assert not restarted_page.app.warning
    assert restarted_page.session.experiment == initial_experiment


@pytest.mark.parametrize("changes", [{"train_per_person": 6}, {"contents": ("unknown",)}])
def test_invalid_experiment_is_refused_and_changes_nothing(page, changes):
    initial_experiment = page.session.experiment
    page.open_experiment(replace(initial_experiment, seed=5, **changes))
    assert page.app.error
    assert page.session.experiment == initial_experiment
    assert page.session.deferred_settings is None


def test_burst_toggle_and_reader_changes_are_shown(page):
    faces = make_face_set()
    faces = FaceSet(faces.images, faces.labels, bursts=np.arange(len(faces.labels)) // 2)
    page.session.dataset.select(NamedDataset(faces, "upload", "bursts.zip"))
    changes = get_args(ReaderChange.__value__)[:1]
    experiment = replace(page.session.experiment, reader_changes=changes)
    page.open_experiment(experiment)
    expected_warnings = list(map(escape_markdown, experiment.describe_changes()))
    assert [warning.value for warning in page.app.warning] == expected_warnings
    assert "stay on one side of a split" in page.caption_text

    find_control(page.app, "upload.group_bursts").set_value(False)
    page.run_script()
    assert "overstates the accuracy" in page.caption_text


def test_restart_restores_view_and_names_missing_probe(page):
    page.edit_controls(view="decision")
    find_control(page.app, "recognition.probe_number").set_value(4)
    probe_data = encode_image(page.session.faces.images[0], "PNG")
    upload_files(page.app, "recognition.upload", {"me.png": probe_data})
    assert page.session.probe_data == probe_data

    restarted_page = FacesApp(page.executor, restore_workspace(page.workspace))
    assert find_control(restarted_page.app, "recognition.probe_number").value == 4
    assert escape_markdown("me.png") in restarted_page.app.warning[0].value
    restarted_page.click_button("recognition.upload.dismiss")
    assert not restarted_page.app.warning


@pytest.mark.parametrize(
    "snapshot",
    [
        '{"view": {"name": "curves", "curve": "unknown"}}',
        '{"settings": {"selected": {"contents": ["unknown"]}}}',
        '{"settings": {"selected": {"repeats": 0}}}',
    ],
)
def test_invalid_snapshot_gives_default_settings(page, snapshot):
    session = FacesApp(page.executor, Workspace({"faces": snapshot})).session
    assert session.experiment == FaceExperiment.default(session.faces)
    assert session.view.name == "comparison"
