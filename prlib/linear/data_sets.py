"""The data sets of an experiment, and the split of each into training and test points."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from prlib.errors import InputError, LimitExceededError
from prlib.linear.experiment import (
    MAX_DATA_SETS,
    MAX_NAME_LENGTH,
    DataSet,
    LinearExperiment,
    Point,
)
from prlib.locales import Language, translate


class PointSplit(NamedTuple):
    """A partition of a data set.

    Attributes:
        training: The points to train on, in their original order.
        test: The held-out points, followed by the data set's `test_points`.
        held_out_indices: The increasing indices of the held-out points in `points`.
    """

    training: tuple[Point, ...]
    test: tuple[Point, ...]
    held_out_indices: tuple[int, ...]


def split_points(experiment: LinearExperiment) -> PointSplit:
    """Hold out `LinearSettings.test_share` of each class of the selected data set.

    Each class keeps at least one training point. Appending a point changes the role of at most one
    other point.
    """
    points, settings = experiment.points, experiment.settings
    if not settings.test_share:
        return PointSplit(points, experiment.test_points, ())
    labels = tuple(int(point[-1]) for point in points)
    indices = _select_held_out_indices(labels, settings.test_share, settings.test_seed)
    held_out = set(indices)
    training = tuple(point for index, point in enumerate(points) if index not in held_out)
    return PointSplit(training, (*(points[i] for i in indices), *experiment.test_points), indices)


@lru_cache(maxsize=16)
def _select_held_out_indices(labels: tuple[int, ...], share: float, seed: int) -> tuple[int, ...]:
    # Unlike a permutation, a prefix of these sort keys does not depend on the number of points.
    order = np.argsort(np.random.default_rng(seed).random(len(labels)))
    shuffled_labels = np.array(labels, dtype=int)[order]
    indices = []
    for label in set(labels):
        members = order[shuffled_labels == label]
        indices += members[: min(int(share * len(members) + 0.5), len(members) - 1)].tolist()
    return tuple(sorted(indices))


def count_values(data_set: DataSet) -> int:
    """Count the coordinates and the class indices of all points, including the test points."""
    return (len(data_set.points) + len(data_set.test_points)) * (len(data_set.axes) + 1)


def get_selected_data_set(experiment: LinearExperiment) -> DataSet:
    """Return the data set that is stored in the fields of `experiment` itself."""
    return DataSet(**{name: getattr(experiment, name) for name in DataSet.__struct_fields__})


def list_data_sets(experiment: LinearExperiment) -> list[DataSet]:
    """Return all data sets in order, including the selected one."""
    data_sets = list(experiment.other_data_sets)
    data_sets.insert(experiment.data_set_index, get_selected_data_set(experiment))
    return data_sets


def list_experiments(experiment: LinearExperiment) -> list[LinearExperiment]:
    """Return an experiment for each data set, with that data set only and the same settings."""
    return [_set_data_sets(experiment, [data_set], 0) for data_set in list_data_sets(experiment)]


def get_data_set_name(experiment: LinearExperiment, index: int, language: Language) -> str:
    """Return the name of the data set at `index`, or its number if it has no name."""
    name = list_data_sets(experiment)[index].name
    return name or translate(language, "linear_page.data_sets.default_name", number=index + 1)


def select_data_set(experiment: LinearExperiment, index: int) -> LinearExperiment:
    """Return `experiment` with the data set at `index` selected."""
    return _set_data_sets(experiment, list_data_sets(experiment), index)


def replace_data_set(experiment: LinearExperiment, data_set: DataSet) -> LinearExperiment:
    """Return `experiment` with `data_set` in place of the selected data set."""
    return replace(experiment, **asdict(data_set))


def add_data_set(experiment: LinearExperiment, data_set: DataSet) -> LinearExperiment:
    """Append `data_set` and select it. A name that is in use gets a numeric suffix.

    Raises:
        LimitExceededError: If `experiment` already has `MAX_DATA_SETS` data sets.
    """
    data_sets = list_data_sets(experiment)
    if len(data_sets) == MAX_DATA_SETS:
        raise LimitExceededError("linear_page.error.too_many_data_sets", limit=MAX_DATA_SETS)
    data_set = replace(data_set, name=create_unique_name(data_set.name, data_sets))
    return _set_data_sets(experiment, [*data_sets, data_set], len(data_sets))


def remove_data_set(experiment: LinearExperiment) -> LinearExperiment:
    """Remove the selected data set and select its predecessor. The only data set is emptied."""
    data_sets = experiment.other_data_sets or (DataSet(),)
    return _set_data_sets(experiment, data_sets, max(experiment.data_set_index - 1, 0))


def rename_data_set(experiment: LinearExperiment, name: str) -> LinearExperiment:
    """Set the name of the selected data set, without leading, trailing or repeated whitespace.

    Raises:
        InputError: If another data set has that name.
    """
    name = " ".join(name.split())[:MAX_NAME_LENGTH]
    if name and any(data_set.name == name for data_set in experiment.other_data_sets):
        raise InputError("linear_page.error.duplicate_data_set_name", name=name)
    return replace(experiment, name=name)


def create_unique_name(name: str, data_sets: Sequence[DataSet]) -> str:
    """Truncate `name` to `MAX_NAME_LENGTH`, and number it if one of `data_sets` has that name."""
    used_names = {data_set.name for data_set in data_sets} - {""}
    suffixes = (f" ({number})" if number > 1 else "" for number in count(1))
    candidates = (name[: MAX_NAME_LENGTH - len(suffix)] + suffix for suffix in suffixes)
    return next(candidate for candidate in candidates if candidate not in used_names)


def _set_data_sets(
    experiment: LinearExperiment, data_sets: Sequence[DataSet], index: int
) -> LinearExperiment:
    others = (*data_sets[:index], *data_sets[index + 1 :])
    return replace(
        experiment, **asdict(data_sets[index]), other_data_sets=others, data_set_index=index
    )
