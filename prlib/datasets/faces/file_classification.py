"""Classify a source's files as images, arrays, lists or unrelated files, and decode them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from prlib.datasets import limits
from prlib.datasets.faces.label_lists import TABLE_EXTENSIONS, read_rows
from prlib.datasets.faces.pixel_tables import is_pixel_table, read_pixel_table
from prlib.datasets.faces.vocabulary import is_person_name
from prlib.datasets.io.archives import ARCHIVE_EXTENSIONS
from prlib.datasets.io.array_files import Variables, is_array_file, read_variables
from prlib.datasets.io.file_sources import InputSource, SourceFile, SourceLike, summarise_names
from prlib.datasets.io.images import (
    IMAGE_EXTENSIONS,
    DecodedImage,
    decode_image,
    has_image_signature,
)
from prlib.datasets.io.labels import parse_labels
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.errors import CorruptFileError, InputError, LimitExceededError

# Next to an array file, fewer images than this are illustrations and not the face set.
_MIN_IMAGE_COUNT_WITH_ARRAYS = 10
# A file that still has one of these extensions after unpacking was not recognised, so is corrupt.
_CONTAINER_EXTENSIONS = (*ARCHIVE_EXTENSIONS, "mat")
# Extended Yale B marks its frames without a flash, and its failed captures, in this way.
_EXCLUDED_NAME = re.compile(r"_Ambient\.\w+$|\.bad$", re.I)
_REPORT_FILE_NAME = re.compile(r"(^|/)(experiment\.json|report\.(html|docx))$")
_REPORT_FIGURE_NAME = re.compile(r"(^|/)figures/")


class ImageFile(NamedTuple):
    """An image file of a face set.

    Attributes:
        name: Path inside the source.
        image: The decoded grey image, or None if the file is corrupt or too large. Such a file
            keeps its position, so that sequential labels do not shift.
    """

    name: str
    image: DecodedImage | None


@dataclass(frozen=True)
class FaceFiles:
    """The decoded contents of a source, which do not depend on the load options.

    Attributes:
        source_names: Names of the source's top-level files and directories.
        image_files: The image files. Empty if the faces are in `variables`.
        variables: The arrays of the MATLAB files, NumPy files and tables of pixels. Empty if the
            faces are in `image_files`.
        log: What was skipped or repaired while decoding.
        tables: The rows of each table that may be a label list, by file name.
        sheet: The contents of the source's only image, which may be a contact sheet.
    """

    source_names: list[str]
    image_files: list[ImageFile]
    variables: Variables
    log: LoadLog
    tables: dict[str, list[list[str]]] = field(default_factory=dict)
    sheet: bytes | None = None


def read_face_files(source: SourceLike, progress: Callable[[int], None] | None = None) -> FaceFiles:
    """Read and decode a source's files. This is the slow step of `load_faces`.

    Args:
        source: A path, a list of paths, or a mapping from file names to contents.
        progress: Called before each file, with the number of files read so far.

    Returns:
        The decoded images or arrays.

    Raises:
        CorruptFileError: If an array file is corrupt, or a container is corrupt and there is no
            other data.
        LimitExceededError: If the source exceeds a limit in `prlib.datasets.limits`.
        InputError: If the source cannot be opened or unpacked, or is a report.
    """
    input_source = InputSource.from_argument(source)
    log = LoadLog()
    image_files = []
    array_files = []
    table_files = []
    corrupt_names = []
    decoded_bytes = 0
    is_report = False
    for file_count, file in enumerate(input_source.iter_files(log)):
        if progress:
            progress(file_count)
        is_report |= bool(_REPORT_FILE_NAME.search(file.name))
        if _EXCLUDED_NAME.search(file.name):
            log.add_names(LogTopic.EXCLUDED, file.name)
        elif has_image_signature(file.data) or file.extension in IMAGE_EXTENSIONS:
            image_data = file.data
            image = _decode_face_image(file, log)
            image_files.append(ImageFile(file.name, image))
            if image is not None:
                decoded_bytes += image.pixels.nbytes
            # Counting bytes as pixels bounds the memory of images with more than 8 bits too.
            limits.check_face_set_size(image_count=len(image_files), pixel_count=decoded_bytes)
        elif is_array_file(file):
            array_files.append(file)
        elif file.extension in TABLE_EXTENSIONS:
            table_files.append(file)
        elif file.extension in _CONTAINER_EXTENSIONS:
            corrupt_names.append(file.name)
        else:
            log.add_names(LogTopic.UNRELATED, file.name)

    has_only_figures = all(_REPORT_FIGURE_NAME.search(file.name) for file in image_files)
    if is_report and has_only_figures and not array_files:
        raise InputError("files.error.report", name=summarise_names(input_source.names))
    if corrupt_names and not (image_files or array_files):
        raise CorruptFileError("files.error.corrupt_file", name=corrupt_names[0])
    log.add_names(LogTopic.CORRUPT, *corrupt_names)
    if len(image_files) < _MIN_IMAGE_COUNT_WITH_ARRAYS:
        variables = _read_arrays(array_files, table_files, log)
        if variables or array_files:
            log.add_names(LogTopic.UNRELATED, *(file.name for file in image_files))
            return FaceFiles(input_source.names, [], variables, log)
    log.add_names(LogTopic.UNRELATED, *(file.name for file in array_files))
    tables = {file.name: read_rows(file) for file in table_files}
    sheet = image_data if len(image_files) == 1 else None
    return FaceFiles(input_source.names, image_files, {}, log, tables, sheet)


def _read_arrays(
    array_files: list[SourceFile], table_files: list[SourceFile], log: LoadLog
) -> Variables:
    """Read the array files and the tables of pixels, with any tables that have one column."""
    variables = read_variables(array_files)
    pixel_files = [] if array_files else list(filter(is_pixel_table, table_files))
    for file in pixel_files:
        variables |= read_pixel_table(file, f"{file.stem}/" if len(pixel_files) > 1 else "")
    for file in table_files if variables else ():
        rows = [] if file in pixel_files else read_rows(file)
        if {len(row) for row in rows} == {1}:
            has_header = is_person_name(rows[0][0]) and rows[0] not in rows[1:]
            variables[file.stem] = parse_labels([cell for (cell,) in rows[has_header:] or rows])
        elif file not in pixel_files:
            log.add_names(LogTopic.UNRELATED, file.name)
    return variables


def _decode_face_image(file: SourceFile, log: LoadLog) -> DecodedImage | None:
    """Decode `file` as grey. On failure, log the reason and return None."""
    try:
        image = decode_image(file.data, as_grey=True, max_side=limits.MAX_FACE_SIDE_PIXELS)
    except LimitExceededError:
        log.add_names(LogTopic.TOO_LARGE, file.name)
        return None
    except InputError:
        log.add_names(LogTopic.CORRUPT, file.name)
        return None
    if image.is_repaired:
        log.add_names(LogTopic.REPAIRED, file.name)
    if image.is_downscaled:
        log.add_names(LogTopic.DOWNSCALED, file.name)
    if image.is_multi_frame:
        log.add_names(LogTopic.MULTI_FRAME, file.name)
    return image
