"""The table that the known weights refer to, against the real data set points/duda_ch5.csv."""

import numpy as np
from numpy.testing import assert_array_equal

from prlib.datasets.presets import DUDA_TABLE


def test_builtin_table_matches_data_file(data_directory):
    expected_rows = np.loadtxt(data_directory / "points/duda_ch5.csv", delimiter=",", skiprows=1)
    rows = [(*point, label) for label, points in DUDA_TABLE.items() for point in points]
    assert_array_equal(rows, expected_rows)
