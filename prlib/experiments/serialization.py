"""The ``experiment.json`` format.

The file holds everything that reproduces a report's results, except the face images or photo. Its
``experiment`` is the report's first one. `prlib.report.saving` defines its optional ``report``.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from prlib.errors import CorruptFileError, InputError, LimitExceededError

EXPERIMENT_FILE_NAME = "experiment.json"
FORMAT_VERSION = 2
MAX_EXPERIMENT_BYTES = 5_000_000

_VERSION_FIELD = "prlib_experiment"
_ID_LENGTH = 8
# JSON escapes the line breaks in strings, so this matches only between array elements.
_BREAK_BESIDE_NUMBER = re.compile(rb"\n +(?=[-\d])|(?<=\d)\n +(?=\])")


class ExperimentFile(msgspec.Struct, omit_defaults=True):
    """The top level of the file.

    Attributes:
        format_version: The version that the file was written in.
        experiment: The experiment of any lab.
        report: The rest of the report, or None if the file holds only settings.
    """

    format_version: int = msgspec.field(name=_VERSION_FIELD)
    experiment: Any
    report: Any = None


class _ExperimentTag(msgspec.Struct):
    lab: str


def get_lab_name(experiment: msgspec.Struct) -> str:
    """Return the lab of `experiment`: ``"linear"``, ``"camera"`` or ``"faces"``."""
    return str(experiment.__struct_config__.tag)


def compute_experiment_id(experiment: msgspec.Struct) -> str:
    """Return 8 hexadecimal digits that identify `experiment` among those of a report."""
    # Decoding turns an integer coordinate into a float, which must not change the result.
    values = json.loads(msgspec.json.encode(experiment), parse_int=float)
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:_ID_LENGTH]


def encode_experiment(experiment: msgspec.Struct, report: object = None) -> bytes:
    """Encode an experiment file as indented JSON, with each row of numbers on one line.

    Args:
        experiment: The experiment of any lab.
        report: The value of `ExperimentFile.report`.
    """
    compact_json = msgspec.json.encode(ExperimentFile(FORMAT_VERSION, experiment, report))
    return _BREAK_BESIDE_NUMBER.sub(b"", msgspec.json.format(compact_json, indent=1))


def decode_experiment(data: bytes) -> Any:
    """Return the first experiment of a file. See `decode_experiment_file`."""
    return decode_experiment_file(data).experiment


def decode_experiment_file(data: bytes) -> ExperimentFile:
    """Decode an experiment file of any format version, and validate its first experiment.

    Args:
        data: JSON in UTF-8, UTF-16 or UTF-32, with or without a byte order mark.

    Returns:
        The file, with a `LinearExperiment`, `CameraExperiment` or `FaceExperiment`. Its report
        consists of built-in types and is not validated.

    Raises:
        LimitExceededError: `data` is larger than `MAX_EXPERIMENT_BYTES`.
        CorruptFileError: The file is an experiment with a JSON syntax error.
        InputError: The file is not an experiment, has a newer format version, or has an invalid
            field.
    """
    if len(data) > MAX_EXPERIMENT_BYTES:
        raise LimitExceededError("report.error.too_large", limit=MAX_EXPERIMENT_BYTES // 1_000_000)
    with wrap_validation_errors():
        values = json.loads(data)
        msgspec.json.encode(values)  # Rejects unpaired surrogates, which no exporter can write.
        file = msgspec.convert(values, ExperimentFile)
        if file.format_version > FORMAT_VERSION:
            raise InputError(
                "report.error.newer_version",
                version=file.format_version,
                max_version=FORMAT_VERSION,
            )
        if file.format_version == 1:
            _migrate_version_1(file.experiment)
        file.experiment = convert_experiment(file.experiment)
        return file


def convert_experiment(values: object) -> Any:
    """Validate decoded JSON as the experiment of the lab that it names.

    Raises:
        msgspec.ValidationError: A field is invalid.
        InputError: The lab is unknown.
    """
    lab_name = msgspec.convert(values, _ExperimentTag).lab
    return msgspec.convert(values, _import_experiment_class(lab_name))


@contextmanager
def wrap_validation_errors() -> Iterator[None]:
    """Convert the errors of decoding an experiment file in the block to `InputError`."""
    try:
        yield
    except msgspec.ValidationError as error:
        raise InputError("report.error.invalid_field", cause=str(error)) from error
    except json.JSONDecodeError as error:
        if _VERSION_FIELD not in error.doc:
            raise InputError("report.error.not_an_experiment") from error
        raise CorruptFileError(
            "report.error.syntax", line=error.lineno, column=error.colno
        ) from error
    except InputError:
        raise
    except (ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InputError("report.error.not_an_experiment") from error


def _migrate_version_1(values: Any) -> None:
    """Add, in place, the fields that keep the meaning of a version 1 experiment."""
    match msgspec.convert(values, _ExperimentTag).lab:
        case "faces":
            values["reader_version"] = 1
        case "linear":
            from prlib.linear.experiment import migrate_version_1

            migrate_version_1(values)


def _import_experiment_class(lab_name: str) -> type[msgspec.Struct]:
    """Import one lab's struct on demand, so that its page does not load the other labs."""
    match lab_name:
        case "linear":
            from prlib.linear import LinearExperiment

            return LinearExperiment
        case "camera":
            from prlib.vision import CameraExperiment

            return CameraExperiment
        case "faces":
            from prlib.evaluation import FaceExperiment

            return FaceExperiment
    raise InputError("report.error.unknown_lab", lab=repr(lab_name))
