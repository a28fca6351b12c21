"""The transitions of `LinearState` that load, keep, select and remove data sets."""

import secrets
from typing import Any

from msgspec.structs import replace

from pages._ui.linear.state import LinearState
from prlib.errors import LimitExceededError
from prlib.linear import LinearExperiment, data_sets
from prlib.linear.experiment import DataSet, Point

_MAX_VALUE_COUNT = 150_000
"""The most coordinates and labels that fit in an experiment file and in the browser's storage."""


def reload_canvas(state: LinearState, **changes: Any) -> LinearState:
    """Apply `changes`, and make the canvas replace its points with those of the new state."""
    return replace(state, dataset_id=secrets.token_hex(8), edit_number=0, **changes)


def load_data_set(
    state: LinearState, data_set: DataSet, source_name: str, **changes: Any
) -> LinearState:
    """Replace the selected data set or, if it is kept, add `data_set` after the others.

    Args:
        state: The current state.
        data_set: The points. Its name is ignored.
        source_name: The title of the preset or the name of the file, or "".
        **changes: Further fields of the new state.

    Raises:
        LimitExceededError: If there would be too many data sets or values.
    """
    experiment = state.experiment
    if state.is_kept:
        state = _switch_data_set(state, data_sets.add_data_set(experiment, DataSet()))
        experiment = state.experiment
    source_name = data_sets.create_unique_name(source_name, experiment.other_data_sets)
    data_set = replace(data_set, name=source_name if experiment.other_data_sets else "")
    experiment = data_sets.replace_data_set(experiment, data_set)
    _validate_value_count(experiment)
    return reload_canvas(
        state,
        experiment=experiment,
        source_name=source_name,
        is_kept=False,
        **{"preset_name": None} | changes,
    )


def edit_points(state: LinearState, data_set: DataSet, edit_number: int) -> LinearState:
    """Apply an edit from the canvas, whose `data_set` has no name and no view features."""
    experiment = state.experiment
    data_set = replace(
        data_set,
        name=experiment.name if state.is_kept else "",
        view_features=experiment.view_features if data_set.axes == experiment.axes else None,
    )
    return replace(
        state,
        experiment=data_sets.replace_data_set(experiment, data_set),
        edit_number=edit_number,
        preset_name=None,
        source_name="",
    )


def set_test_points(state: LinearState, test_points: tuple[Point, ...]) -> LinearState:
    """Replace the test points of the selected data set.

    Raises:
        LimitExceededError: If the data sets would have too many values.
    """
    experiment = replace(state.experiment, test_points=test_points)
    _validate_value_count(experiment)
    return reload_canvas(state, experiment=experiment, preset_name=None)


def set_view_features(state: LinearState, features: tuple[int, int] | None) -> LinearState:
    """Select the projection, unless the data set has been replaced by one without `features`."""
    if features and max(features) >= state.experiment.feature_count:
        return state
    return replace(state, experiment=replace(state.experiment, view_features=features))


def keep_data_set(state: LinearState, name: str | None = None) -> LinearState:
    """Protect the selected data set from being replaced, and name it.

    Args:
        state: The current state.
        name: The new name, or None for the current name or else that of its source.

    Raises:
        InputError: If another data set has that name.
    """
    if name is None:
        name = state.experiment.name or state.source_name
    experiment = data_sets.rename_data_set(state.experiment, name)
    return replace(state, experiment=experiment, is_kept=True)


def add_data_set(state: LinearState, data_set: DataSet) -> LinearState:
    """Keep the selected data set, and add and select `data_set`.

    Raises:
        LimitExceededError: If there would be too many data sets.
    """
    experiment = keep_data_set(state).experiment
    if data_sets.list_data_sets(experiment) == [DataSet()]:
        experiment = data_sets.replace_data_set(experiment, data_set)
    else:
        experiment = data_sets.add_data_set(experiment, data_set)
    return _switch_data_set(state, experiment)


def select_data_set(state: LinearState, index: int) -> LinearState:
    """Keep the selected data set, and select the one at `index` if it still exists."""
    if index > len(state.experiment.other_data_sets):
        return state
    experiment = data_sets.select_data_set(keep_data_set(state).experiment, index)
    return _switch_data_set(state, experiment)


def remove_data_set(state: LinearState) -> LinearState:
    """Remove the selected data set."""
    return _switch_data_set(state, data_sets.remove_data_set(state.experiment))


def open_experiment(state: LinearState, experiment: LinearExperiment) -> LinearState:
    """Replace all data sets and the settings."""
    if state.is_kept or state.experiment.other_data_sets or experiment.other_data_sets:
        return _switch_data_set(state, experiment)
    return reload_canvas(
        state,
        experiment=experiment,
        preset_name=None,
        source_name="",
        is_kept=bool(experiment.name),
    )


def _validate_value_count(experiment: LinearExperiment) -> None:
    value_count = sum(map(data_sets.count_values, data_sets.list_data_sets(experiment)))
    if value_count > _MAX_VALUE_COUNT:
        raise LimitExceededError(
            "linear_page.error.too_many_values", count=value_count, limit=_MAX_VALUE_COUNT
        )


def _switch_data_set(state: LinearState, experiment: LinearExperiment) -> LinearState:
    """Start a new undo history, so that an undo cannot overwrite one data set with another."""
    return reload_canvas(
        state,
        experiment=experiment,
        history_id=secrets.token_hex(8),
        preset_name=None,
        source_name="",
        is_kept=bool(experiment.points or experiment.name),
    )
