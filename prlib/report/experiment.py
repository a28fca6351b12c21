"""Reading a saved experiment, and rebuilding its report."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from prlib.errors import InputError
from prlib.experiments.serialization import (
    EXPERIMENT_FILE_NAME,
    MAX_EXPERIMENT_BYTES,
    compute_experiment_id,
    get_lab_name,
)
from prlib.locales import Language
from prlib.report.document import Report
from prlib.report.saving import SavedReport, decode_report
from prlib.validation import validate_choice

if TYPE_CHECKING:
    import numpy as np

    from prlib.datasets import FaceSet
    from prlib.evaluation import FaceExperiment

type ExperimentData = FaceSet | np.ndarray | None
"""A face set or a BGR photo. None stands for the sample photo, and for a linear experiment."""

_ZIP_SIGNATURE = b"PK"
_DIGEST_PREFIX_LENGTH = 16


class MissingDataError(InputError):
    """The face set or the photo of an experiment is not available."""


class ExperimentDataLoader(Protocol):
    """Supplies the images that an experiment file identifies only by their digest."""

    def load_photo(self) -> np.ndarray | None:
        """Return the BGR photo of a camera experiment, or None for the sample photo."""

    def load_faces(self, experiment: FaceExperiment) -> FaceSet:
        """Return the face set of `experiment`, loaded with its saved options."""


def read_report(data: bytes) -> SavedReport:
    """Read a whole report.

    Args:
        data: Contents of a report's zip archive, or of its ``experiment.json``.

    Raises:
        InputError: `data` does not contain exactly one valid experiment file.
    """
    if data.startswith(_ZIP_SIGNATURE):
        data = _extract_experiment_file(data)
    return decode_report(data)


def read_experiment(data: bytes, experiment_id: str | None = None) -> Any:
    """Read one experiment of a report.

    Args:
        data: Contents of a report's zip archive, or of its ``experiment.json``.
        experiment_id: The experiment's `compute_experiment_id`, or None for the report's first.

    Returns:
        A `LinearExperiment`, `CameraExperiment` or `FaceExperiment`.

    Raises:
        InputError: `data` does not contain exactly one valid experiment file, or that has no
            experiment `experiment_id`.
    """
    experiments = [item.experiment for item in read_report(data).items]
    if experiment_id is None:
        return experiments[0]
    experiments_by_id = {compute_experiment_id(item): item for item in experiments}
    validate_choice("experiment_id", experiment_id, tuple(experiments_by_id))
    return experiments_by_id[experiment_id]


def rerun_experiment(
    experiment: Any,
    data_loader: ExperimentDataLoader,
    language: Language,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Run the experiment of any lab and build its report. Only that lab's modules are imported.

    Args:
        experiment: A result of `read_experiment`.
        data_loader: Source of the images. A linear experiment contains its points and needs none.
        language: Language of the report.
        progress: Called with (completed, total) amounts of work, if there is much.

    Returns:
        The report.

    Raises:
        InputError: The images are missing or differ from those of the experiment, or the
            experiment cannot be run on them.
    """
    data: ExperimentData = None
    match get_lab_name(experiment):
        case "camera":
            data = data_loader.load_photo()
        case "faces":
            data = data_loader.load_faces(experiment)
    return rerun_on_data(experiment, data, language, progress)


def rerun_on_data(
    experiment: Any,
    data: Any,
    language: Language,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Like `rerun_experiment`, for `data` that is a loaded `ExperimentData`."""
    match get_lab_name(experiment):
        case "linear":
            from prlib.report import linear

            return linear.rerun(experiment, language)
        case "camera":
            from prlib.report import camera

            def report_fraction(fraction: float, _message: object) -> None:
                if progress:
                    progress(round(100 * fraction), 100)

            return camera.rerun(experiment, data, language, report_fraction)
        case _:
            from prlib.report import faces

            return faces.rerun(experiment, data, language, progress)


def select_data(experiment: Any, candidates: Iterable[ExperimentData]) -> ExperimentData:
    """Find the images of an experiment among `candidates` and the built-in data.

    Args:
        experiment: The experiment of any lab.
        candidates: Face sets and photos. They are consumed only as far as necessary.

    Returns:
        The argument `data` of `rerun_on_data`.

    Raises:
        MissingDataError: No candidate has the experiment's digest.
    """
    match get_lab_name(experiment):
        case "camera" if experiment.digest is not None:
            return _select_photo(experiment.digest, candidates)
        case "faces":
            return _select_faces(experiment, candidates)
    return None


def _select_photo(digest: str, candidates: Iterable[ExperimentData]) -> np.ndarray:
    import numpy as np

    from prlib.vision.experiment import compute_image_digest

    for candidate in candidates:
        if isinstance(candidate, np.ndarray) and compute_image_digest(candidate) == digest:
            return candidate
    raise MissingDataError("outline.missing.photo")


def _select_faces(experiment: FaceExperiment, candidates: Iterable[ExperimentData]) -> FaceSet:
    from prlib.datasets import FaceSet
    from prlib.datasets.practice import practice_faces

    face_sets = []
    for candidate in candidates:
        if isinstance(candidate, FaceSet):
            if experiment.matches_faces(candidate):
                return candidate
            face_sets.append(candidate)
    # A version 1 experiment also accepts a set that is now read differently.
    for faces in [practice_faces(), *face_sets]:
        with suppress(InputError):
            experiment.adapt_to_faces(faces)
            return faces
    name = experiment.dataset_name or experiment.digest[:_DIGEST_PREFIX_LENGTH]
    raise MissingDataError("outline.missing.faces", name=name)


def _extract_experiment_file(archive_data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(archive_data)) as archive:
            # The file is in a subdirectory if the report was extracted and archived again.
            (member_name,) = (
                name
                for name in archive.namelist()
                if name.rpartition("/")[2] == EXPERIMENT_FILE_NAME
            )
            with archive.open(member_name) as member:
                # One extra byte lets the decoder detect an oversized member.
                return member.read(MAX_EXPERIMENT_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError("report.error.not_an_experiment") from error
