"""Read named arrays from MATLAB and NumPy files."""

import io

import numpy as np

from prlib.datasets.io.decoder_errors import wrap_decoder_errors
from prlib.datasets.io.file_sources import SourceFile
from prlib.datasets.io.matlab import is_matlab_file, read_matlab
from prlib.datasets.limits import SizeBudget
from prlib.errors import InputError

type Variables = dict[str, np.ndarray]
"""Arrays by variable name."""

_NPY_SIGNATURE = b"\x93NUMPY"
_NPY_HEADER_BYTES = 128
_NPY_OBJECT_DTYPE = b"'|O'"
_MAX_EXACT_INTEGER = 2**53  # In a float64.


def is_array_file(file: SourceFile) -> bool:
    """Return whether `file` is a MATLAB file or a ``.npy`` file."""
    return (
        file.data.startswith(_NPY_SIGNATURE) or is_matlab_file(file.data) or file.extension == "npy"
    )


def is_numeric_array(array: np.ndarray) -> bool:
    """Return whether `array` holds booleans, integers or real floats."""
    return array.dtype.kind in "biuf"


def read_variables(files: list[SourceFile], max_megabytes: int | None = None) -> Variables:
    """Read the non-empty numeric and text arrays of several files.

    Args:
        files: MATLAB and ``.npy`` files. An ``.npz`` is a zip, so it arrives as its members.
        max_megabytes: Limit on the decompressed size of the MATLAB variables.

    Returns:
        The arrays by name. A ``.npy`` array is named after its file. If there are several files,
        a MATLAB variable is named ``<file stem>/<variable>``.

    Raises:
        CorruptFileError: If a file cannot be decoded.
        LimitExceededError: If the variables exceed `max_megabytes`.
        InputError: If a file holds pickled objects.
    """
    variables: Variables = {}
    budget = SizeBudget(max_megabytes)
    for file in files:
        with wrap_decoder_errors(file.name):
            if is_matlab_file(file.data):
                prefix = f"{file.stem}/" if len(files) > 1 else ""
                for name, array in read_matlab(file.data, budget):
                    variables[prefix + name] = array
            else:
                variables[file.stem] = _read_npy(file)
    return {
        name: array
        for name, array in variables.items()
        if array.size and (is_numeric_array(array) or _is_text_array(array))
    }


def _is_text_array(array: np.ndarray) -> bool:
    return array.dtype.kind in "US"


def _read_npy(file: SourceFile) -> np.ndarray:
    if _NPY_OBJECT_DTYPE in file.data[:_NPY_HEADER_BYTES]:
        raise InputError("files.error.pickle", name=file.name)
    return np.lib.format.read_array(io.BytesIO(file.data), allow_pickle=False)


def convert_to_labels(array: np.ndarray) -> np.ndarray | None:
    """Convert strings, integer values or one-hot rows to a vector; return None for other data."""
    array = array.squeeze()
    if _is_text_array(array):
        texts = array if array.dtype.kind == "U" else np.char.decode(array, "utf-8", "replace")
        return np.char.strip(texts) if array.ndim == 1 else None
    if array.ndim == 2 and array.min() == 0 and array.max() == 1:
        rows = array if len(array) >= array.shape[1] else array.T
        is_one_hot = (np.count_nonzero(rows, axis=1) == 1).all()
        return rows.argmax(axis=1) + 1 if is_one_hot else None
    is_integer_vector = (
        array.ndim == 1
        and (np.abs(array.astype(float)) < _MAX_EXACT_INTEGER).all()
        and (array % 1 == 0).all()
    )
    return array.astype(int) if is_integer_vector else None
