"""Convert the exceptions of third-party decoders to `CorruptFileError`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from prlib.errors import CorruptFileError, InputError


@contextmanager
def wrap_decoder_errors(file_name: str) -> Iterator[None]:
    """Report any exception in the block as a corrupt file.

    Decoders raise many unrelated exception types on malformed input. An `InputError` already
    names its cause, so it propagates unchanged.

    Args:
        file_name: Name of the file being decoded, for the error message.

    Raises:
        InputError: If the block imports a decoder that is not installed.
        CorruptFileError: If the block raises any other exception but `InputError`.
    """
    try:
        yield
    except InputError:
        raise
    except ModuleNotFoundError as error:
        # h5py and py7zr are not required on a Python version for which they have no wheels.
        raise InputError(
            "files.error.missing_package",
            name=file_name,
            package=error.name,
            python_version=f"{sys.version_info.major}.{sys.version_info.minor}",
        ) from error
    except Exception as error:
        raise CorruptFileError("files.error.corrupt_file", name=file_name) from error
