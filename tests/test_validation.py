import math

import numpy as np
import pytest

from prlib.errors import InputError
from prlib.validation import validate_choice, validate_integer, validate_number


@pytest.mark.parametrize("value", [0, 100, np.uint8(7)])
def test_integer_bounds_are_inclusive(value):
    validate_integer("percent", value, minimum=0, maximum=100)


@pytest.mark.parametrize(
    ("value", "bounds", "expected_message"),
    [
        (np.int64(0), {}, "count must be an integer >= 1, got 0."),
        (2.0, {}, "count must be an integer >= 1, got 2.0."),
        ("2", {}, "count must be an integer >= 1, got '2'."),
        (None, {}, "count must be an integer >= 1, got None."),
        (6, {"minimum": 0, "maximum": 5}, "count must be an integer >= 0 and <= 5, got 6."),
    ],
)
def test_integer_error_names_parameter_and_value(value, bounds, expected_message):
    with pytest.raises(InputError) as error:
        validate_integer("count", value, **bounds)
    assert str(error.value) == expected_message


def test_number_bounds_can_be_inclusive():
    validate_number("margin", 0, include_minimum=True)
    validate_number("fraction", np.float32(1), maximum=1, include_maximum=True)


@pytest.mark.parametrize(
    ("value", "bounds", "expected_message"),
    [
        (0, {}, "step must be a float > 0, got 0."),
        ("1", {}, "step must be a float > 0, got '1'."),
        (-1, {"include_minimum": True}, "step must be a float >= 0, got -1."),
        (1.0, {"maximum": 1}, "step must be a float > 0 and < 1, got 1.0."),
        (math.inf, {}, "step must be finite, got inf."),
        (math.nan, {}, "step must be finite, got nan."),
    ],
)
def test_number_error_names_parameter_and_value(value, bounds, expected_message):
    with pytest.raises(InputError) as error:
        validate_number("step", value, **bounds)
    assert str(error.value) == expected_message


def test_interval_is_translated():
    with pytest.raises(InputError) as error:
        validate_number("step", 2, maximum=1)
    assert "> 0 且 < 1" in error.value.message.to("zh")


@pytest.mark.parametrize(("value", "formatted"), [("blur", "'blur'"), (["black"], "['black']")])
def test_choice_error_lists_valid_values(value, formatted):
    with pytest.raises(InputError) as error:
        validate_choice("kind", value, {"black": 1, "noise": 2})
    assert str(error.value) == f"kind must be one of 'black', 'noise', got {formatted}."
