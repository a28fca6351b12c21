"""The state of the face recognition lab in one browser tab."""

import threading
from functools import cache, partial
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import replace

from pages._ui.common.cache import MemoCache
from pages._ui.faces.dataset.state import DatasetSnapshot, DatasetState
from pages._ui.faces.results import ExperimentResults
from pages._ui.faces.user_settings import UserSettings
from pages._ui.faces.view_state import ViewState
from pages._ui.server.lab_session import LabSession
from pages._ui.server.transfers import UploadedFile
from prlib.datasets import FaceSet, read_image
from prlib.errors import InputError, LimitExceededError
from prlib.evaluation import CATALOGUE, ExplanationSettings, FaceExperiment, Split
from prlib.evaluation.catalogue import ParameterValue
from prlib.evaluation.job_queue import EvaluationQueue
from prlib.evaluation.plan_builders import COMPARISON, CONTENT_KEYS, get_report_plan_names
from prlib.evaluation.predictions import MAX_PREDICTION_FILES
from prlib.evaluation.trial_cache import TrialCache
from prlib.experiments.faces import create_experiment_plans
from prlib.jobs import Job
from prlib.locales import Message

_PRIVATE_CACHE_MEGABYTES = 20
_SHARED_CACHE_MEGABYTES = 100


class DeferredExperimentError(InputError):
    """An opened experiment belongs to another face set, and is kept until that set is loaded."""


class FaceSnapshot(msgspec.Struct):
    """What the browser stores. The fields are the attributes of `FaceSession`."""

    dataset: DatasetSnapshot = msgspec.field(default_factory=DatasetSnapshot)
    settings: UserSettings = UserSettings()
    view: ViewState = ViewState()
    deferred_settings: UserSettings | None = None
    probe_name: str | None = None


class FaceSession(LabSession[FaceSnapshot]):
    """The data set, settings, results and jobs of the face recognition lab.

    Attributes:
        dataset: The selected face set.
        settings: The user's selections.
        view: What the page displays.
        deferred_settings: An opened experiment that is applied once its face set is loaded.
        deferral_reason: Why `deferred_settings` does not apply to the current face set.
        probe_name: File name of the uploaded probe image.
        probe_data: Its content. After a server restart there is a name but no content.
        queue: Runs the evaluation jobs. Each is named after its part of the report.
        explanation_models: The models of the explanation views by their inputs. They are large and
            can be refitted, so only Streamlit's session and a running job keep them alive.
        explanation_lock: Serialises their fits, because a cancelled job completes its current one.
    """

    lab_name = "faces"
    snapshot_type = FaceSnapshot

    def __init__(self) -> None:
        self.dataset = DatasetState()
        self.settings = UserSettings()
        self.view = ViewState()
        self.deferred_settings: UserSettings | None = None
        self.deferral_reason: Message | None = None
        self.probe_name: str | None = None
        self.probe_data: bytes | None = None
        self.queue = EvaluationQueue(self.jobs)
        self.explanation_models: WeakValueDictionary[object, Any] = WeakValueDictionary()
        self.explanation_lock = threading.Lock()
        self._private_trial_cache = TrialCache(_PRIVATE_CACHE_MEGABYTES)
        self._experiment_cache: MemoCache[object, FaceExperiment] = MemoCache()
        self._results: ExperimentResults | None = None

    @property
    def faces(self) -> FaceSet:
        """The selected face set at its original resolution."""
        return self.dataset.faces

    @property
    def experiment(self) -> FaceExperiment:
        """The experiment that the controls display."""
        settings, faces = self.settings, self.faces
        create_experiment = partial(settings.create_experiment, faces)
        return self._experiment_cache.get_or_compute((settings, faces), create_experiment)

    @property
    def results(self) -> ExperimentResults:
        """The results of the current settings and data. Those of any others are discarded."""
        experiment = replace(self.experiment, contents=(), explanation=ExplanationSettings())
        results = self._results
        if results is None or results.experiment != experiment or results.faces is not self.faces:
            self.jobs.clear()
            is_shared = self.dataset.is_shared
            trial_cache = get_shared_trial_cache() if is_shared else self._private_trial_cache
            results = self._results = ExperimentResults(experiment, self.faces, trial_cache)
        return results

    @property
    def report_contents(self) -> tuple[str, ...]:
        """The selected parts of the report and the open view, in report order."""
        keys = {*self.settings.selected.contents, self.view.content_key}
        if self.view.name == "comparison":  # Its figures are optional.
            keys = set(self.settings.selected.contents)
        return tuple(key for key in CONTENT_KEYS if key in keys)

    @property
    def report_experiment(self) -> FaceExperiment:
        """The experiment of the comparison and of the feasible `report_contents`."""
        experiment, results = self.experiment, self.results
        return replace(
            experiment,
            contents=tuple(key for key in self.report_contents if results.get_error(key) is None),
            explanation=replace(experiment.explanation, error_method=self.view.error_method),
        )

    @property
    def view_experiment(self) -> FaceExperiment:
        """The experiment whose report has only the open view."""
        return replace(
            self.report_experiment,
            contents=(self.view.content_key,),
            include_comparison=self.view.name == "comparison",
        )

    def is_complete(self, experiment: FaceExperiment) -> bool:
        """Return whether `report_experiment` or `view_experiment` has all of its results."""
        results = self.results
        return not any(
            results.get_error(name) or results.is_pending(name)
            for name in get_report_plan_names(experiment)
        )

    def get_pending_contents(self) -> list[str]:
        """Return the keys of the report's parts that have incomplete fits, in report order."""
        # The error analysis waits only for the comparison.
        keys = [COMPARISON, *(key for key in self.report_contents if key != "errors")]
        return list(filter(self.results.is_pending, keys))

    def get_explained_split(self) -> Split:
        """Return the split of the single-prediction view."""
        experiment = self.experiment
        return experiment.splitter.get_split(self.faces, experiment.explanation.split_number - 1)

    def synchronise(self) -> None:
        """Apply a deferred experiment if its face set is loaded, and start the required jobs.

        It is idempotent, and does not restart a cancelled job.
        """
        if self.deferred_settings is not None:
            try:
                experiment = self.deferred_settings.selected.adapt_to_faces(self.faces)
            except InputError as error:
                self.deferral_reason = error.message
            else:
                self._apply_experiment(experiment)
        for content_key in (COMPARISON, self.view.evaluation_key):
            if self.get_job(content_key) is None:
                self.start_job(content_key)
        if job := self.get_job(self.view.evaluation_key):
            self.queue.prioritise_job(job)

    def get_job(self, content_key: str) -> Job[None] | None:
        """Return the job of a part of the report, if it was started with the current settings."""
        return self.jobs.get(content_key, self.results)

    def start_job(self, content_key: str) -> None:
        """Run the remaining fits of a part of the report, unless they are running or infeasible."""
        results = self.results
        job = self.get_job(content_key)
        if results.is_pending(content_key) and not (job and job.is_running):
            evaluations = results.get_required_evaluations(content_key)
            self.queue.start_job(content_key, results, evaluations)

    def start_report_jobs(self) -> None:
        """Run the remaining fits of all parts of the report, in report order."""
        for content_key in reversed(self.get_pending_contents()):
            self.start_job(content_key)

    def edit_setting(self, name: str, value: Any) -> None:
        """Set the `FaceExperiment` field `name`."""
        self.settings = self.settings.replace_field(name, value)

    def select_methods(self, method_keys: tuple[str, ...], among: tuple[str, ...]) -> None:
        """Select exactly `method_keys` of the methods `among`, and keep the other selections."""
        selected = self.settings.selected
        keys = {*selected.methods, *selected.external_methods} - set(among) | set(method_keys)
        self.edit_setting("methods", tuple(key for key in CATALOGUE if key in keys))
        external_keys = tuple(key for key in selected.external_methods if key in keys)
        self.edit_setting("external_methods", external_keys)

    def edit_parameter(self, method_key: str, name: str, value: ParameterValue) -> None:
        """Set the parameter `name` of a catalogue method."""
        self.settings = self.settings.replace_parameter(method_key, name, value)

    def edit_explanation(self, name: str, value: Any) -> None:
        """Set the `ExplanationSettings` field `name`."""
        explanation = replace(self.settings.selected.explanation, **{name: value})
        self.edit_setting("explanation", explanation)

    def edit_view(self, name: str, value: Any) -> None:
        """Set the `ViewState` field `name`. Browsing the curves does not queue them all."""
        previous_curve = self.view.curve
        self.view = replace(self.view, **{name: value})
        if previous_curve not in (self.view.curve, *self.settings.selected.contents):
            self.jobs.discard(previous_curve)

    def select_contents(self, content_keys: tuple[str, ...]) -> None:
        """Set the parts of the report, and cancel the jobs that are no longer required."""
        removed_keys = set(self.settings.selected.contents) - set(content_keys)
        for content_key in removed_keys - {self.view.evaluation_key}:
            self.jobs.discard(content_key)
        self.settings = self.settings.replace_contents(set(content_keys))

    def select_probe(self, split_index: int, probe_index: int) -> None:
        """Select a test image for the single-prediction view, by 0-based indices."""
        self.edit_explanation("split_number", split_index + 1)
        self.edit_explanation("probe_number", probe_index + 1)

    def explain_error(self, method_key: str, split_index: int, probe_index: int) -> None:
        """Open an error of the comparison in the single-prediction view, exactly as it occurred."""
        self.remove_probe()
        self.select_probe(split_index, probe_index)
        self.edit_explanation("occlusion_percent", 0)
        self.view = replace(self.view, name="decision", explained_method=method_key)

    def load_predictions(self, files: list[UploadedFile]) -> None:
        """Add a predictions file, replacing one of the same name, or raise `InputError`."""
        # Imported here, so that the page does not load the table readers at start-up.
        from prlib.evaluation.prediction_files import read_predictions

        new_item = read_predictions(files[0].name, files[0].data, self.experiment, self.faces)
        items = {item.name: item for item in (*self.experiment.predictions, new_item)}
        if len(items) > MAX_PREDICTION_FILES:
            raise LimitExceededError("faces.predictions.too_many_files", limit=MAX_PREDICTION_FILES)
        self.edit_setting("predictions", tuple(items.values()))

    def remove_predictions(self, name: str) -> None:
        """Remove the predictions called `name`."""
        items = tuple(item for item in self.experiment.predictions if item.name != name)
        self.edit_setting("predictions", items)

    def open_experiment(self, experiment: FaceExperiment) -> None:
        """Replace all settings with those of an experiment.

        Raises:
            DeferredExperimentError: If it belongs to another face set. It then becomes
                `deferred_settings`.
            InputError: If it is invalid or infeasible. The session is unchanged.
        """
        settings = UserSettings.from_experiment(experiment)
        try:
            experiment = experiment.adapt_to_faces(self.faces)
        except InputError as error:
            self.deferred_settings, self.deferral_reason = settings, error.message
            raise DeferredExperimentError("faces.deferred.notice", reason=error.message) from None
        create_experiment_plans(experiment, self.faces)
        self._apply_experiment(experiment)

    def discard_deferred_settings(self) -> None:
        """Forget the experiment that is waiting for its face set."""
        self.deferred_settings = self.deferral_reason = None

    def load_probe(self, files: list[UploadedFile]) -> None:
        """Store an uploaded probe, or raise `InputError` if it is not a readable image."""
        name, data = files[0].name, files[0].data
        try:
            read_image(data)
        except InputError as error:
            raise InputError("recognition.upload.error", name=name, reason=error.message) from None
        self.probe_name, self.probe_data = name, data

    def remove_probe(self) -> None:
        """Discard the uploaded probe."""
        self.probe_name = self.probe_data = None

    def create_snapshot(self) -> FaceSnapshot:
        """Return the settings and the names of the uploads."""
        return FaceSnapshot(
            self.dataset.create_snapshot(),
            self.settings,
            self.view,
            self.deferred_settings,
            self.probe_name,
        )

    def restore_snapshot(self, snapshot: FaceSnapshot) -> None:
        """Restore the settings, and record which uploads are missing."""
        self.dataset.restore_snapshot(snapshot.dataset)
        self.settings = snapshot.settings
        self.view = snapshot.view
        self.deferred_settings = snapshot.deferred_settings
        self.probe_name = snapshot.probe_name

    def get_byte_count(self) -> int:
        """Estimate the memory of the uploads and the results."""
        return (
            self.dataset.get_byte_count()
            + len(self.probe_data or b"")
            + self._private_trial_cache.get_byte_count()
            + (self._results.get_byte_count() if self._results else 0)
        )

    def close(self) -> None:
        """Cancel the jobs of the data set, and release the results."""
        self.dataset.close()
        self._results = None

    def _apply_experiment(self, experiment: FaceExperiment) -> None:
        if not experiment.include_comparison and experiment.contents:
            # It is one view that was added to a report, so that view opens.
            self.view = ViewState.from_content_key(experiment.contents[0])
            contents = (*FaceExperiment().contents, *experiment.contents[1:])
            experiment = replace(experiment, contents=contents)
        self.view = replace(self.view, error_method=experiment.explanation.error_method)
        self.settings = UserSettings.from_experiment(replace(experiment, include_comparison=True))
        self.discard_deferred_settings()


@cache
def get_shared_trial_cache() -> TrialCache:
    """Return the process-wide cache of results on the face sets that every user can select."""
    return TrialCache(_SHARED_CACHE_MEGABYTES)
