"""The calculation of one update, printed so that it adds up by hand."""

from dataclasses import dataclass
from math import prod

import numpy as np

_MIN_DIGITS = 5
_MAX_RESULT_DIGITS = 12
_MAX_DIGITS = 15


@dataclass(frozen=True, eq=False)
class UpdateCalculation:
    """The equation ``before + factors × direction = after``, in the program's layout and sign.

    Attributes:
        before: The weights before the update, shape (n_terms + 1,).
        factors: The step, and the residual if the rule has one.
        direction: The sample or the sum of samples, shape (n_terms + 1,).
    """

    before: np.ndarray
    factors: tuple[float, ...]
    direction: np.ndarray

    @property
    def after(self) -> np.ndarray:
        """The weights after the update."""
        change = prod(self.factors) * self.direction
        total = self.before + change
        return np.where(np.abs(total) < 1e-12 * np.abs(change), 0.0, total)

    def count_digits(self) -> tuple[int, int]:
        """Count the significant digits of the operands and of the result.

        The result shows every change of a weight, and is what the printed operands give.
        """
        is_changed = self.after != self.before
        result_digits = _MIN_DIGITS
        while result_digits < _MAX_RESULT_DIGITS:
            before, after = (_round_values(a, result_digits) for a in (self.before, self.after))
            if (before != after)[is_changed].all():
                break
            result_digits += 1
        result = _round_values(self.after, result_digits)
        for digit_count in range(result_digits, _MAX_DIGITS):
            printed = UpdateCalculation(
                _round_values(self.before, digit_count),
                tuple(_round_values(np.array(self.factors), digit_count)),
                _round_values(self.direction, digit_count),
            )
            if (_round_values(printed.after, result_digits) == result).all():
                break
        return digit_count, result_digits

    def __str__(self) -> str:
        digit_count, result_digits = self.count_digits()
        factors = (format_numbers(np.array([factor]), digit_count) for factor in self.factors)
        operands = [factor if "−" in factor[:2] else factor[1:-1] for factor in factors]
        before = format_numbers(self.before, digit_count)
        direction = format_numbers(self.direction, digit_count)
        after = format_numbers(self.after, result_digits)
        return f"{before} + {' × '.join([*operands, direction])} = {after}"


def format_numbers(values: np.ndarray, digit_count: int = 6) -> str:
    """Format `values` in parentheses, with `digit_count` significant digits."""
    texts = (f"{value:z.{_MAX_DIGITS}g}" for value in _round_values(values, digit_count).flat)
    return f"({', '.join(texts)})".replace("-", "−")


def _round_values(values: np.ndarray, digit_count: int) -> np.ndarray:
    """Round to `digit_count` significant digits, but never to tens, which would look exact."""
    return np.array(
        [
            value.round() if abs(value) >= 10**digit_count else float(f"{value:.{digit_count}g}")
            for value in values.flat
        ]
    )
