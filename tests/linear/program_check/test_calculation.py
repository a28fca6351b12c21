"""The printed calculation of an update."""

from decimal import Decimal

import numpy as np

from prlib.linear.program_check.calculation import UpdateCalculation


def test_simple_update_has_no_needless_digits():
    calculation = UpdateCalculation(np.array([0.1, 0.3]), (0.1, -2), np.array([1.0, 1.5]))
    assert str(calculation) == "(0.1, 0.3) + 0.1 × (−2) × (1, 1.5) = (−0.1, 0)"


def test_printed_operands_give_printed_result():
    rng = np.random.default_rng(0)
    for _ in range(200):
        before, direction = rng.normal(size=(2, 3)) * 10.0 ** rng.integers(-3, 6, (2, 3))
        calculation = UpdateCalculation(before, (rng.random(),), direction)
        text = str(calculation).replace("−", "-").replace(" + ", " × ").replace(" = ", " × ")
        left, (step,), right, results = (
            [Decimal(number) for number in part.strip("()").split(",")]
            for part in text.split(" × ")
        )
        for weight, term, result in zip(left, right, results, strict=True):
            last_digit = Decimal(1).scaleb(result.as_tuple().exponent)
            assert abs(weight + step * term - result) <= last_digit / 2
            assert result != weight
