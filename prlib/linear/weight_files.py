"""Conversion of an uploaded file of weights to text."""

import re

import numpy as np

from prlib.errors import InputError, LimitExceededError
from prlib.linear.experiment import MAX_USER_WEIGHTS_LENGTH

_MAX_MEGABYTES = 20
_WEIGHT_NAME = re.compile(r"weight|hist|trace|theta|^[aw](?:s|_\w+|all|log)?$", re.IGNORECASE)


def read_weight_file(data: bytes, name: str) -> str:
    """Read a text, CSV, Excel, MATLAB or ``.npy`` file of weights.

    Of several MATLAB variables, one named like a history of weights is selected.

    Args:
        data: The contents of the file.
        name: Its name.

    Returns:
        Text for `prlib.linear.weight_text.parse_weight_text`.

    Raises:
        InputError: If the file is corrupt, or it is unclear which variable holds the weights.
        LimitExceededError: If the text is longer than `MAX_USER_WEIGHTS_LENGTH`.
    """
    # Imported lazily, for the start-up time of the page.
    from prlib.datasets.io.array_files import is_array_file, is_numeric_array, read_variables
    from prlib.datasets.io.file_sources import SourceFile
    from prlib.datasets.points.file_formats import is_workbook, parse_workbook, read_text

    file = SourceFile(name, data)
    text: str | None
    if is_array_file(file):
        variables = read_variables([file], _MAX_MEGABYTES)
        numeric = {key: array for key, array in variables.items() if is_numeric_array(array)}
        text = _format_array(_select_variable(numeric, name))
    elif is_workbook(file):
        text = "\n".join(
            ",".join(
                grid.strings[code] if np.isnan(number) else repr(number) for number, code in row
            )
            for grid in parse_workbook(file, None)[:1]
            for row in map(zip, grid.numbers.tolist(), grid.codes, strict=True)
        )
    else:
        text = read_text(file)
    if not text or not text.strip():
        raise InputError("linear.error.no_weights_in_file", name=name)
    if len(text) > MAX_USER_WEIGHTS_LENGTH:
        raise LimitExceededError("linear.error.weight_file_too_long", limit=MAX_USER_WEIGHTS_LENGTH)
    return text


def _select_variable(variables: dict[str, np.ndarray], file_name: str) -> np.ndarray:
    """Select the only vector or matrix, or else the largest that is named like weights."""
    arrays = {name: array for name, array in variables.items() if array.size > 1}
    if not arrays:
        raise InputError("linear.error.no_weights_in_file", name=file_name)
    named = [array for name, array in arrays.items() if _WEIGHT_NAME.search(name)]
    if len(arrays) > 1 and not named:
        raise InputError("linear.error.ambiguous_weight_variable", names=", ".join(arrays))
    return max(named or arrays.values(), key=np.size)


def _format_array(array: np.ndarray) -> str:
    if array.size > MAX_USER_WEIGHTS_LENGTH:
        raise LimitExceededError("linear.error.weight_file_too_long", limit=MAX_USER_WEIGHTS_LENGTH)
    rows = array.astype(float).reshape(len(array), -1).tolist()
    return "\n".join(" ".join(map(repr, row)) for row in rows)
