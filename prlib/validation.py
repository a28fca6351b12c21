"""Validation of scalar parameters. Each error names the parameter and its value."""

import math
from collections.abc import Iterable
from numbers import Integral, Real

import msgspec

from prlib.errors import InputError
from prlib.locales import Message


def validate_integer(
    name: str, value: object, *, minimum: int = 1, maximum: int | None = None
) -> None:
    """Check that a parameter is a Python or NumPy integer in a closed interval.

    Args:
        name: Parameter name for the error message.
        value: Value to check.
        minimum: Smallest valid value.
        maximum: Largest valid value, or None for no upper bound.

    Raises:
        InputError: `value` is not an integer, or is out of range.
    """
    if isinstance(value, Integral):
        integer = int(value)
        if integer >= minimum and (maximum is None or integer <= maximum):
            return
    bounds = _format_bounds(minimum, maximum, include_minimum=True, include_maximum=True)
    raise InputError("validation.integer", name=name, bounds=bounds, value=_format_value(value))


def validate_number(
    name: str,
    value: object,
    *,
    minimum: float = 0,
    maximum: float | None = None,
    include_minimum: bool = False,
    include_maximum: bool = False,
) -> None:
    """Check that a parameter is a finite real number in an interval, by default (0, inf).

    Args:
        name: Parameter name for the error message.
        value: Value to check.
        minimum: Lower bound.
        maximum: Upper bound, or None for no upper bound.
        include_minimum: Whether `minimum` itself is valid.
        include_maximum: Whether `maximum` itself is valid.

    Raises:
        InputError: `value` is not a real number, is not finite, or is out of range.
    """
    if isinstance(value, Real):
        number = float(value)
        if not math.isfinite(number):
            raise InputError("validation.finite", name=name, value=_format_value(value))
        upper_bound = math.inf if maximum is None else maximum
        satisfies_minimum = number >= minimum if include_minimum else number > minimum
        satisfies_maximum = number <= upper_bound if include_maximum else number < upper_bound
        if satisfies_minimum and satisfies_maximum:
            return
    bounds = _format_bounds(minimum, maximum, include_minimum, include_maximum)
    raise InputError("validation.number", name=name, bounds=bounds, value=_format_value(value))


def validate_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Check that a parameter is one of a fixed set of values.

    Args:
        name: Parameter name for the error message.
        value: Value to check. It need not be hashable.
        choices: Valid values, in the order in which the message lists them.

    Raises:
        InputError: `value` equals none of `choices`.
    """
    valid_values = tuple(choices)
    if value not in valid_values:
        raise InputError(
            "validation.choice",
            name=name,
            choices=", ".join(map(_format_value, valid_values)),
            value=_format_value(value),
        )


def _format_bounds(
    minimum: float, maximum: float | None, include_minimum: bool, include_maximum: bool
) -> str:
    lower = f">= {minimum}" if include_minimum else f"> {minimum}"
    if maximum is None or maximum == math.inf:
        return lower
    upper = f"<= {maximum}" if include_maximum else f"< {maximum}"
    return Message("validation.interval", lower=lower, upper=upper)


def _format_value(value: object) -> str:
    """Return ``repr(value)``, without the type name that NumPy adds to its scalars."""
    if isinstance(value, Real):
        return str(value)
    return repr(str(value) if isinstance(value, str) else value)


def validate_struct_fields(struct: msgspec.Struct, error_key: str) -> None:
    """Check the constraints of each field, which msgspec enforces only when it decodes.

    Args:
        struct: A directly constructed struct.
        error_key: The locale key of a message with the fields ``name``, ``value`` and ``cause``.

    Raises:
        InputError: If a value does not have its field's type, or is out of its bounds.
    """
    for field in msgspec.structs.fields(struct):
        value = getattr(struct, field.name)
        try:
            msgspec.convert(value, field.type)
        except msgspec.ValidationError as error:
            raise InputError(error_key, name=field.name, value=repr(value), cause=error) from None
