"""Conversion of labelled samples to an experiment."""

import numpy as np
import pytest

from prlib.errors import InputError, LimitExceededError
from prlib.linear.experiment import MAX_POINTS
from prlib.linear.point_conversion import convert_test_points, create_experiment_from_points
from tests.support.linear_problems import make_blobs


@pytest.mark.parametrize(
    ("samples", "expected_message"),
    [
        (make_blobs(MAX_POINTS + 1, feature_count=2, class_count=2), "5,001 points.* most 5,000"),
        ((np.zeros((2, 101)), np.arange(2)), "101 features"),
        (make_blobs(12, feature_count=2, class_count=6), "6 classes"),
        ((np.full((2, 2), 1e60), np.arange(2)), r"got 1e\+60. Change the units"),
    ],
)
def test_samples_beyond_canvas_limits_are_rejected(samples, expected_message):
    with pytest.raises(LimitExceededError, match=expected_message):
        create_experiment_from_points(*samples)


def test_class_names_equal_after_truncation_are_rejected():
    with pytest.raises(InputError, match="same name"):
        create_experiment_from_points(np.eye(2), np.array(["a" * 70, "a" * 71]))


def test_all_features_are_kept_and_named():
    experiment = create_experiment_from_points(np.eye(2, 11), np.array([1, -1]))
    assert experiment.points[1] == (0, 1, *[0] * 9, 1)
    assert experiment.axes[::10] == ("x₁", "x₁₁")


def test_test_points_match_classes_and_features_by_name():
    experiment = create_experiment_from_points(np.eye(2), np.array(["cat", "dog"]), ("u", "v"))
    X, y = np.array([[1, 2, 3], [4, 5, 6]]), np.array(["Dog", "cat"])
    assert convert_test_points(experiment, X, y, ("V", "id", "u")) == ((3, 1, 1), (6, 4, 0))


@pytest.mark.parametrize(
    ("X", "label", "expected_message"),
    [([[1, 2, 3]], 1, "3 features, but the data set has 2"), ([[1, 2]], 3, "“3”.* are 1, 2")],
)
def test_test_points_that_do_not_match_are_rejected(X, label, expected_message):
    experiment = create_experiment_from_points(np.eye(2), np.array([1, 2]))
    with pytest.raises(InputError, match=expected_message):
        convert_test_points(experiment, np.array(X), np.array([label]))
