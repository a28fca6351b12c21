"""The weights that a program printed: their shape, their layout and their rounding."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from prlib.errors import InputError
from prlib.linear.program_check.replay_kernel import MAX_WEIGHT

_FLOAT64_RTOL = 1e-9
_FLOAT32_RTOL = 1e-5
_MAX_PRINTED_DIGITS = 12
_MIN_SIGNIFICANT_DIGITS = 3
_MATLAB_DECIMALS = 4
"""MATLAB prints this many decimals, after it factors a power of 10 out of a large or small row."""
_HALF_UNIT = 0.500001


class Layout(NamedTuple):
    """The order and the sign of a program's weights."""

    is_bias_first: bool = False
    is_negated: bool = False

    def reorder(self, values: np.ndarray) -> np.ndarray:
        """Move the bias of `values`, shape (..., n_terms + 1), to the end."""
        return np.roll(values, -1, axis=-1) if self.is_bias_first else values

    def to_standard(self, weights: np.ndarray) -> np.ndarray:
        """Convert a program's `weights` to the estimators' order and sign."""
        return self.reorder(0.0 - weights if self.is_negated else weights)

    def from_standard(self, weights: np.ndarray) -> np.ndarray:
        """Invert `to_standard`."""
        weights = 0.0 - weights if self.is_negated else weights
        return np.roll(weights, 1, axis=-1) if self.is_bias_first else weights


@dataclass(frozen=True, eq=False)
class Printout:
    """A program's weights, with bounds on their errors.

    Attributes:
        rows: The rows before any overflow, shape (n_rows, n_discriminants, n_terms + 1).
        noise: The bound on the floating-point error of each weight, same shape.
        rounding: The bound on the error that printing added to each weight, same shape.
        has_bias: False if the program printed no bias. `rows` then end with zeros.
        has_overflowed: Whether further rows were infinite or NaN.
    """

    rows: np.ndarray
    noise: np.ndarray
    rounding: np.ndarray
    has_bias: bool
    has_overflowed: bool

    @classmethod
    def from_weights(cls, weights: ArrayLike, discriminant_count: int, weight_count: int) -> Self:
        """Arrange `weights` as `arrange_weights` does, and infer their rounding from their digits.

        Raises:
            InputError: As for `arrange_weights`, or if the first row is not finite.
        """
        rows = arrange_weights(weights, discriminant_count, weight_count)
        is_finite = np.logical_and.accumulate((np.abs(rows) < MAX_WEIGHT).all(axis=(1, 2)))
        if not is_finite[0]:
            raise InputError("linear.error.user_weights_not_finite")
        rows = rows[is_finite]
        rounding, is_float32 = _infer_rounding(rows)
        has_bias = rows.shape[-1] == weight_count
        if not has_bias:
            padding = ((0, 0), (0, 0), (0, 1))
            rows, rounding = np.pad(rows, padding), np.pad(rounding, padding)
        magnitudes = np.maximum.accumulate(np.abs(rows).max(axis=(1, 2), keepdims=True))
        noise = (_FLOAT32_RTOL if is_float32 else _FLOAT64_RTOL) * magnitudes + 1 / MAX_WEIGHT
        return cls(rows, noise + np.zeros_like(rows), rounding, has_bias, not is_finite[-1])

    def list_layouts(self, prefers_bias_first: bool) -> list[Layout]:
        """List the possible layouts, the most likely first."""
        orders = (prefers_bias_first, not prefers_bias_first) if self.has_bias else (False,)
        return [Layout(order, is_negated) for order in orders for is_negated in (False, True)]


def arrange_weights(weights: ArrayLike, discriminant_count: int, weight_count: int) -> np.ndarray:
    """Reshape weights that have a row or a column per update, and perhaps a counter before them.

    Args:
        weights: The final weights, or the weights after each update.
        discriminant_count: The number of discriminants.
        weight_count: The number of weights of each, including the bias.

    Returns:
        Shape (n_rows, discriminant_count, weight_count), or one weight less without a bias.

    Raises:
        InputError: If `weights` is not an array of numbers, or has none of these shapes.
    """
    try:
        array = np.asarray(weights, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("linear.error.user_weights_not_numeric") from error
    size = discriminant_count * weight_count
    if array.size == 0:
        raise InputError("linear.error.user_weight_count", expected_count=size, count=0)
    table = array.reshape(len(array) if array.ndim > 1 else 1, -1)
    if table.shape[1] == size + 1 and len(table) > 1 and (np.diff(table[:, 0]) == 1).all():
        table = table[:, 1:]
    for count in (weight_count, weight_count - 1):
        for candidate in (table, table.T):
            row_count, width = candidate.shape
            is_stacked = width == count and row_count % discriminant_count == 0
            if is_stacked or width == discriminant_count * count:
                return np.ascontiguousarray(candidate.reshape(-1, discriminant_count, count))
    count = max(table.shape) if 1 in table.shape else table.shape[1]
    raise InputError("linear.error.user_weight_count", expected_count=size, count=count)


def _infer_rounding(rows: np.ndarray) -> tuple[np.ndarray, bool]:
    """Bound the rounding error of `rows` under any usual format, and detect float32 values."""
    is_nonzero = np.abs(rows) > 1 / MAX_WEIGHT
    if not is_nonzero.any():
        return np.zeros_like(rows), False
    magnitudes = np.where(is_nonzero, np.abs(rows), 1.0)
    exponents = np.floor(np.log10(magnitudes) + 1e-13)
    mantissas = np.round(magnitudes * 10 ** (_MAX_PRINTED_DIGITS - exponents)).astype(np.int64)
    digit_counts = 1 + sum(mantissas % 10**power > 0 for power in range(1, _MAX_PRINTED_DIGITS + 1))
    last_exponents = np.where(is_nonzero, exponents + 1 - digit_counts, np.inf)

    # Integers are taken to be exact, because programs do not print weights without decimals.
    fixed_exponent = last_exponents.min() if last_exponents.min() < 0 else -np.inf
    max_digit_count = max(np.max(digit_counts), _MIN_SIGNIFICANT_DIGITS)
    significant_exponents = np.where(is_nonzero, exponents + 1 - max_digit_count, -np.inf)
    # MATLAB and NumPy select a format for each row, which only a value's own digits reveal.
    row_exponents = np.where(is_nonzero, exponents, -np.inf).max(axis=(1, 2), keepdims=True)
    scale_exponents = np.where(
        np.abs(row_exponents) <= 3, np.maximum(row_exponents, 0), row_exponents
    )
    own_exponents = np.minimum(last_exponents, scale_exponents - _MATLAB_DECIMALS)
    unit_exponents = np.maximum(fixed_exponent, np.maximum(significant_exponents, own_exponents))
    with np.errstate(over="ignore"):
        is_float32 = max_digit_count > _MAX_PRINTED_DIGITS and (rows.astype("f4") == rows).all()
    return _HALF_UNIT * 10**unit_exponents, bool(is_float32)
