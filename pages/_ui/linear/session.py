"""The owner of the linear page's state, and of the job that trains the rules on it."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, override

import msgspec
import streamlit as st
from msgspec.structs import replace

from pages._ui.common.cache import MemoCache
from pages._ui.common.i18n import get_language, t
from pages._ui.common.workspace import get_workspace
from pages._ui.linear import data_set_edits
from pages._ui.linear.point_upload_state import PointImport
from pages._ui.linear.query_params import (
    Link,
    format_query_params,
    parse_query_params,
    read_query_params,
)
from pages._ui.linear.state import (
    DEFAULT_PRESET,
    DUDA_PRESET,
    GAUSSIAN_PRESET,
    GaussianOptions,
    LinearState,
)
from pages._ui.linear.trainer import LinearResults, Trainer
from pages._ui.server.lab_session import LabSession
from prlib.datasets import PointSet, presets
from prlib.errors import InputError
from prlib.linear import LinearExperiment, LinearSettings
from prlib.linear.catalogue import RULE_NAMES
from prlib.linear.data_sets import count_values, get_selected_data_set, list_data_sets
from prlib.linear.experiment import DataSet
from prlib.linear.gaussian import generate_gaussian_data_set
from prlib.linear.point_conversion import create_experiment_from_points
from prlib.locales import Language, translate

_TRAINING_JOB_NAME = "training"
_BYTES_PER_VALUE = 50


class LinearSnapshot(msgspec.Struct):
    """What the browser stores.

    Attributes:
        state: The points and all selections.
        file_names: The names of the imported files, whose contents are not stored.
    """

    state: LinearState
    file_names: tuple[str, ...] = ()


class LinearSession(LabSession[LinearSnapshot]):
    """The only source of truth of the linear page.

    Widget callbacks edit it on the script thread, and the canvas on the event loop.

    Attributes:
        state: The current state. Read it once, and use that value throughout a computation.
        point_import: The imported files, and the options with which they are read.
        language: The language of the last page run, for the canvas.
        listeners: Called on the editing thread when the state, the language or the job changes.
        last_edit_time: The value of `time.monotonic` at the last change of `state`.
        chart_cache: Maps (run, view name, language) to a chart specification and its caption.
        removed_data_sets: The data sets that were last removed, which the user can restore.
        control_error: Why a control's edit was refused, or None once another edit succeeds.
    """

    lab_name = "linear"
    snapshot_type = LinearSnapshot

    def __init__(self) -> None:
        self.state = LinearState()
        self.point_import = PointImport()
        self.language: Language = "en"
        self.listeners: set[Callable[[], object]] = set()
        self.last_edit_time = 0.0
        self.chart_cache: MemoCache[Any, Any] = MemoCache(max_entries=None)
        self.removed_data_sets: list[DataSet] = []
        self.control_error: InputError | None = None
        self._document_id: str | None = None
        self._trainer = Trainer()
        self._state_lock = threading.RLock()

    @override
    def create_snapshot(self) -> LinearSnapshot:
        return LinearSnapshot(self.state, self.point_import.file_names)

    @override
    def restore_snapshot(self, snapshot: LinearSnapshot) -> None:
        self.state = snapshot.state
        self.point_import = PointImport(missing_names=snapshot.file_names)

    @override
    def get_byte_count(self) -> int:
        comparison = self._trainer.last_comparison
        runs = comparison.runs if comparison else ()
        trace_byte_count = sum(run.trace.weights.nbytes for run in runs)
        data_sets = (*list_data_sets(self.state.experiment), *self.removed_data_sets)
        point_byte_count = _BYTES_PER_VALUE * sum(map(count_values, data_sets))
        return trace_byte_count + point_byte_count + self.point_import.get_byte_count()

    @override
    def on_page_enter(self) -> None:
        """Apply the URL if the user has opened it as a link.

        After a reload, a reconnection or a navigation within the app, the URL is one that the
        session has written, and may be out of date.
        """
        workspace = get_workspace()
        self.set_language(get_language())
        is_navigation = workspace.document_id != self._document_id and not workspace.is_reload
        self._document_id = workspace.document_id
        parameters = read_query_params()
        is_new_link = is_navigation and parameters not in ({}, format_query_params(self.state))
        if is_new_link or not self.state.dataset_id:
            try:
                self._open_link(parse_query_params(parameters))
            except msgspec.ValidationError:
                st.toast(t("linear_page.error.invalid_url"), icon=":material/link_off:")
            except InputError as error:
                self.control_error = error.with_traceback(None)
        if not self.state.dataset_id:
            link_error = self.control_error
            self.load_preset(DEFAULT_PRESET)
            self.control_error = link_error

    def set_language(self, language: Language) -> None:
        """Set the language of the canvas."""
        if language != self.language:
            self.language = language
            self._notify_listeners()

    def select_view(self, view_name: str | None) -> None:
        """Open an analysis view, or close the open one with None."""
        self._update_state(view_name=view_name)

    def set_presenting(self, is_presenting: bool) -> None:
        """Enter or leave presentation mode."""
        self._update_state(is_presenting=is_presenting)

    def apply_edit(
        self, edit: Callable[..., LinearState], *arguments: object, **options: object
    ) -> None:
        """Replace the state with ``edit(state, *arguments, **options)``, atomically."""
        with self._state_lock:
            self.state = edit(self.state, *arguments, **options)
            self.last_edit_time = time.monotonic()
            self.control_error = None
            if self.jobs.get(_TRAINING_JOB_NAME, self.state.experiment) is None:
                self.jobs.discard(_TRAINING_JOB_NAME)
        self._notify_listeners()

    def create_callback(
        self, function: Callable[..., object], *arguments: object
    ) -> Callable[..., None]:
        """Return a widget callback that stores an `InputError` of `function` in `control_error`."""

        def call_function(*values: object) -> None:
            try:
                function(*arguments, *values)
            except InputError as error:
                self.control_error = error.with_traceback(None)

        return call_function

    def edit_settings(self, edit: Callable[[LinearSettings], LinearSettings]) -> None:
        """Replace the settings with the result of `edit`, atomically."""
        with self._state_lock:
            self._set_settings(edit(self.state.experiment.settings))

    def edit_setting(self, field_name: str, value: object) -> None:
        """Set one field of `LinearSettings`."""
        self.edit_settings(lambda settings: replace(settings, **{field_name: value}))

    def edit_points(self, dataset_id: str, edit_number: int, dataset: DataSet) -> None:
        """Apply an edit from the canvas, unless its data set or a later edit has replaced it.

        Args:
            dataset_id: The data set that the user edited.
            edit_number: The sequence number of the edit.
            dataset: All points after the edit, with the names of the classes and the features.
        """
        with self._state_lock:
            state = self.state
            if dataset_id == state.dataset_id and edit_number > state.edit_number:
                self.apply_edit(data_set_edits.edit_points, dataset, edit_number)

    def reject_edits(self) -> None:
        """Make the canvas discard its unacknowledged edits, and load the session's points."""
        self.apply_edit(data_set_edits.reload_canvas)

    def load_points(self, points: PointSet, source_name: str = "") -> None:
        """Load imported points, as `data_set_edits.load_data_set` does.

        Raises:
            InputError: If the points exceed the limits of the page.
        """
        self.apply_edit(data_set_edits.load_data_set, _convert_points(points), source_name)

    def load_preset(self, preset_name: str, duda_classes: Sequence[int] | None = None) -> None:
        """Load a preset, as `data_set_edits.load_data_set` does.

        Args:
            preset_name: One of `PRESET_NAMES`.
            duda_classes: The classes of Duda's table, or None for the last selection.

        Raises:
            InputError: If the Gaussian parameters are invalid, or there are too many data sets.
        """
        state = self.state
        classes = state.duda_classes if duda_classes is None else tuple(duda_classes)
        if preset_name == GAUSSIAN_PRESET:
            data_set = generate_gaussian_data_set(state.gaussian.classes, state.gaussian.seed)
        elif preset_name == DUDA_PRESET:
            data_set = _convert_points(presets.duda(classes))
        else:
            data_set = _convert_points(presets.PRESETS[preset_name]())
        self.apply_edit(
            data_set_edits.load_data_set,
            data_set,
            translate(self.language, f"linear_page.preset.{preset_name}"),
            preset_name=preset_name,
            duda_classes=classes,
        )

    def load_gaussian(self, options: GaussianOptions) -> None:
        """Store the generator's parameters and load its points.

        Raises:
            InputError: As for `load_preset`. Invalid parameters are not stored.
        """
        generate_gaussian_data_set(options.classes, options.seed)
        self._update_state(gaussian=options)
        self.load_preset(GAUSSIAN_PRESET)

    def remove_data_set(self) -> None:
        """Remove the selected data set, which `restore_data_sets` can add again."""
        with self._state_lock:
            data_set = get_selected_data_set(self.state.experiment)
            if data_set.points:
                self.removed_data_sets = [data_set]
            self.apply_edit(data_set_edits.remove_data_set)

    def restore_data_sets(self) -> None:
        """Add `removed_data_sets` again.

        Raises:
            LimitExceededError: If there would be too many data sets. The rest stay restorable.
        """
        while self.removed_data_sets:
            self.apply_edit(data_set_edits.add_data_set, self.removed_data_sets[0])
            del self.removed_data_sets[0]

    def restore_experiment(self, experiment: LinearExperiment) -> None:
        """Replace the data sets and the settings. Kept data sets become `removed_data_sets`."""
        with self._state_lock:
            state = self.state
            self.apply_edit(data_set_edits.open_experiment, experiment)
            self._set_settings(experiment.settings)
            if self.state.history_id != state.history_id:
                opened_sets = list_data_sets(experiment)
                previous_sets = list_data_sets(state.experiment)
                self.removed_data_sets = [item for item in previous_sets if item not in opened_sets]

    def restart_training(self) -> None:
        """Discard the training job, so that the next `wait_for_results` starts another."""
        with self._state_lock:
            self.jobs.discard(_TRAINING_JOB_NAME)
        self._notify_listeners()

    def wait_for_results(self, timeout_seconds: float) -> LinearResults:
        """Train on the current state if necessary, and wait for the job to end.

        Args:
            timeout_seconds: The time after which a job that is still running is returned.
        """
        deadline = time.monotonic() + timeout_seconds
        while True:
            with self._state_lock:
                state = self.state
                train = partial(self._trainer.train_rules, state.experiment)
                job = self.jobs.get_or_start(_TRAINING_JOB_NAME, state.experiment, train)
            job.wait(max(0.0, deadline - time.monotonic()))
            with self._state_lock:
                status = job.status
                is_superseded = job is not self.jobs.get(_TRAINING_JOB_NAME, state.experiment)
            if status != "cancelled" or not is_superseded:
                return LinearResults(state, job, status)

    def _open_link(self, link: Link) -> None:
        """Apply a link. One that names no preset does not replace custom points."""
        with self._state_lock:
            self._set_settings(link.settings)
            self.set_presenting(link.is_presenting)
            if link.preset_name == GAUSSIAN_PRESET:
                self.load_gaussian(link.gaussian)
            elif link.preset_name or (self.state.preset_name and not self.state.is_kept):
                self.load_preset(link.preset_name or DEFAULT_PRESET, link.duda_classes)

    def _set_settings(self, settings: LinearSettings) -> None:
        rules = tuple(name for name in RULE_NAMES if name in settings.rules)
        settings = replace(settings, rules=rules)
        self._update_state(experiment=replace(self.state.experiment, settings=settings))

    def _update_state(self, **changes: Any) -> None:
        self.apply_edit(replace, **changes)

    def _notify_listeners(self) -> None:
        for listener in self.listeners.copy():
            listener()


def _convert_points(points: PointSet) -> DataSet:
    return get_selected_data_set(create_experiment_from_points(points.X, points.y, points.features))
