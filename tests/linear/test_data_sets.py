"""The list of data sets of an experiment, and the hold-out split."""

from collections import Counter

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from prlib.errors import InputError, LimitExceededError
from prlib.linear import LinearExperiment, LinearSettings, data_sets
from prlib.linear.experiment import MAX_DATA_SETS, MAX_NAME_LENGTH, DataSet


def create_points(class_sizes):
    labels = np.random.default_rng(0).permutation(np.repeat(range(len(class_sizes)), class_sizes))
    return tuple((float(index), 0.0, label) for index, label in enumerate(labels.tolist()))


def split(points, share, seed=0, **fields):
    settings = LinearSettings(test_share=share, test_seed=seed)
    return data_sets.split_points(LinearExperiment(points, settings=settings, **fields))


def create_experiment(*names):
    experiment = LinearExperiment(name=names[0], settings=LinearSettings(degree=2))
    for index, name in enumerate(names[1:], start=1):
        experiment = data_sets.add_data_set(experiment, DataSet(name=name, points=((index, 0, 0),)))
    return experiment


def get_names(experiment):
    return [data_set.name for data_set in data_sets.list_data_sets(experiment)]


def test_split_is_a_stratified_partition_in_the_original_order():
    points = create_points([10, 20, 1])
    result = split(points, 0.3, test_points=((-1.0, 0.0, 0),))
    assert Counter(point[-1] for point in result.test[:-1]) == {0: 3, 1: 6}
    assert sorted(result.training + result.test[:-1]) == list(points)
    assert list(result.training) == sorted(result.training)
    assert result.test == (*(points[index] for index in result.held_out_indices), (-1, 0, 0))


def test_every_class_keeps_a_training_point():
    assert len(split(create_points([1, 2, 3]), 0.9).training) == 3


def test_split_depends_on_the_seed():
    points = create_points([20, 20])
    assert split(points, 0.5, seed=1).test != split(points, 0.5, seed=2).test


def test_appending_a_point_changes_the_role_of_at_most_one_other():
    points = create_points([25, 25])
    for count in range(1, len(points)):
        before = set(split(points[:count], 0.3).held_out_indices)
        after = set(split(points[: count + 1], 0.3).held_out_indices) - {count}
        assert len(before ^ after) <= 1


def test_selection_keeps_the_order_the_points_and_the_settings():
    experiment = create_experiment("a", "b", "c")
    for index, name in enumerate("abc"):
        selected = data_sets.select_data_set(experiment, index)
        assert (selected.name, selected.settings.degree) == (name, 2)
        assert data_sets.list_data_sets(selected) == data_sets.list_data_sets(experiment)


def test_removal_selects_the_predecessor_and_empties_the_last_data_set():
    experiment = data_sets.select_data_set(create_experiment("a", "b", "c"), 1)
    experiment = data_sets.remove_data_set(experiment)
    assert (get_names(experiment), experiment.name) == (["a", "c"], "a")
    experiment = data_sets.remove_data_set(data_sets.remove_data_set(experiment))
    assert data_sets.list_data_sets(experiment) == [DataSet()]


def test_names_are_unique():
    long_name = "n" * MAX_NAME_LENGTH
    experiment = create_experiment("a", "a", long_name, long_name)
    assert get_names(experiment) == ["a", "a (2)", long_name, long_name[:-4] + " (2)"]
    with pytest.raises(InputError, match="already named “a”"):
        data_sets.rename_data_set(experiment, " a ")


def test_number_of_data_sets_is_limited():
    with pytest.raises(LimitExceededError):
        create_experiment(*[""] * (MAX_DATA_SETS + 1))


def test_json_round_trip_keeps_integer_class_indices():
    experiment = replace(create_experiment("a", "b", "c"), test_points=((0.5, 1.0, 2),))
    decoded = msgspec.json.decode(msgspec.json.encode(experiment), type=LinearExperiment)
    assert decoded == experiment
    points = (*decoded.points, *decoded.test_points, *decoded.other_data_sets[1].points)
    assert {type(point[-1]) for point in points} == {int}
