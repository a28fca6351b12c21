"""Validation of a decoded linear experiment."""

import msgspec
import pytest

from prlib.linear import LinearExperiment
from prlib.linear.catalogue import RULE_NAMES
from prlib.linear.experiment import MAX_POINTS


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"points": [[0, 0, 5]]}, id="class index"),
        pytest.param({"points": [[0, 0, 0]] * (MAX_POINTS + 1)}, id="point count"),
        pytest.param({"points": [[0, 0, 0.5]]}, id="fractional class index"),
        pytest.param({"test_points": [[0, 0, 0, 1]]}, id="feature count"),
        pytest.param({"other_data_sets": [{"points": [[]]}]}, id="empty point"),
        pytest.param({"view_features": [0, 2]}, id="view feature"),
        pytest.param({"data_set_index": 1}, id="data set index"),
        pytest.param({"settings": {"test_share": 1}}, id="test share"),
        pytest.param({"classes": ["a"] * 5}, id="duplicate class names"),
        pytest.param({"settings": {"degree": 6}}, id="degree"),
        pytest.param({"settings": {"step": 0}}, id="step"),
        pytest.param({"settings": {"rules": ["unknown"]}}, id="unknown rule"),
        pytest.param({"settings": {"rules": [*RULE_NAMES, "lms"]}}, id="rule count"),
    ],
)
def test_out_of_range_field_is_rejected(fields):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(fields, LinearExperiment)
