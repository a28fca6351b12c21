"""Parsing and scoring of the weights from a user's program."""

import pytest
from numpy.testing import assert_allclose

from prlib.errors import InputError
from prlib.linear.user_weights import get_valid_user_weights, parse_user_weights
from tests.support.linear_problems import DUDA_BATCH_WEIGHTS, make_comparison


@pytest.mark.parametrize(
    ("text", "bias_first"),
    [
        ("-30.4, 34.1, 34", False),
        ("array([[-3.04e+01,  3.41e+01,  3.4e1]], dtype=float64)", False),
        ("w0=34；w1=−30.4，w2=３４.１", True),
    ],
)
def test_common_output_formats_are_parsed(text, bias_first):
    comparison = make_comparison("duda", user_weights=text, user_bias_first=bias_first)
    user_weights = parse_user_weights(comparison)
    assert_allclose(user_weights.weights, [DUDA_BATCH_WEIGHTS])
    assert user_weights.error_count == 0


def test_negated_weights_of_rule_are_converted():
    user_weights = parse_user_weights(make_comparison("duda", user_weights="30.4 -34.1 -34"))
    assert user_weights.error_count == 0
    assert "the opposite sign" in user_weights.check.diagnosis


def test_unexplained_negated_weights_add_message_about_positive_class():
    user_weights = parse_user_weights(make_comparison("duda", user_weights="30.41 -34.13 -34.7"))
    assert user_weights.error_count == 20
    assert "other class as positive" in user_weights.messages[-1]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [("1 2", "need 3 weights, got 2"), ("1 nan 2", "probably diverged")],
)
def test_invalid_weights_are_rejected(text, expected_message):
    comparison = make_comparison("duda", user_weights=text)
    with pytest.raises(InputError, match=expected_message):
        parse_user_weights(comparison)
    assert get_valid_user_weights(comparison) is None
