"""Export of the points as a CSV file."""

import numpy as np
import pytest

from prlib.datasets import load_points
from prlib.linear.point_conversion import create_experiment_from_points
from prlib.report.linear.tables import export_points_csv
from tests.support.linear_problems import make_blobs, make_experiment

POINT_CASES = {
    "two classes": "duda",
    "three classes": "three_in_a_row",
    "full precision": make_blobs(9, feature_count=2, class_count=2),
    "extreme magnitudes": [(1.0, 1.0, 0), (2.0, 1.0, 1), (1.0, 2.0, 1), (1e-7, -3e20, 0)],
    "second class first": [(1.0, 1.0, 1), (2.0, 2.0, 0), (1.0, 2.0, 0)],
    "quoted class names": (np.eye(2), np.array(["猫, 大", 'a "dog"'])),
}


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("case_name", POINT_CASES)
def test_points_csv_round_trip(case_name, language):
    experiment = make_experiment(POINT_CASES[case_name])
    points = load_points({"points.csv": export_points_csv(experiment, language)})
    assert create_experiment_from_points(points.X, points.y, points.features) == experiment
