"""Photos with the true boxes of their objects."""

import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from prlib.datasets.io.file_sources import SourceFile, SourceLike
from prlib.datasets.io.image_files import GreyImageFiles, read_grey_images
from prlib.datasets.io.images import IMAGE_EXTENSIONS
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.points.options import format_names
from prlib.errors import InputError
from prlib.locales import Message
from prlib.vision.scoring.box_table import TABLE_EXTENSIONS, BoxRow, read_box_rows


class AnnotatedPhotos(NamedTuple):
    """A test set for detectors.

    Attributes:
        names: The path of each photo.
        images: The grey ``uint8`` photos.
        boxes: Each photo's true boxes as x, y, width and height, shape (n_objects, 4).
        notes: What the loader skipped or assumed.
    """

    names: list[str]
    images: list[np.ndarray]
    boxes: list[np.ndarray]
    notes: tuple[Message, ...] = ()


def load_annotated_photos(source: SourceLike) -> AnnotatedPhotos:
    """Load photos and one table of their true boxes.

    The table has the columns ``file, x, y, w, h``, or ``file, xmin, ymin, xmax, ymax``, in pixels.
    A photo without a row has no object.

    Args:
        source: A path, several paths, or a mapping from file names to contents.

    Returns:
        All readable photos, in natural order.

    Raises:
        InputError: If there is no photo, not exactly one table, or an invalid row.
    """
    log = LoadLog()
    files = read_grey_images(source, log)
    table_name, rows = _read_table(files, log)
    index = _PhotoIndex(list(files.images))
    boxes: defaultdict[str, list[tuple[float, ...]]] = defaultdict(list)
    missing_names: dict[str, None] = {}
    for row in rows:
        names = index.find_paths(row.photo_name)
        location = {"name": table_name, "row": row.number, "photo": row.photo_name}
        if len(names) > 1:
            raise InputError("training.box_file.ambiguous_photo", **location)
        if not names:
            missing_names[row.photo_name] = None
            continue
        photo_boxes = boxes[names[0]]
        if row.box:
            x, y, box_width, box_height = row.box
            height, width = files.images[names[0]].shape
            if not (-box_width < x < width and -box_height < y < height):
                raise InputError(
                    "training.box_file.outside", width=width, height=height, **location
                )
            photo_boxes.append(row.box)
    if not any(boxes.values()):
        raise InputError("training.box_file.no_boxes", name=table_name)
    unlisted_names = [name for name in files.images if name not in boxes]
    for key, listed in (
        ("training.box_file.missing_photos", list(missing_names)),
        ("training.box_file.unlisted_photos", unlisted_names),
    ):
        if listed:
            log.add_message(Message(key, count=len(listed), names=format_names(listed)))
    arrays = [np.reshape(list(dict.fromkeys(boxes[name])), (-1, 4)) for name in files.images]
    if repeated_count := sum(map(len, boxes.values())) - sum(map(len, arrays)):
        log.add_message(Message("training.box_file.repeated_rows", count=repeated_count))
    return AnnotatedPhotos(
        list(files.images), list(files.images.values()), arrays, log.format_notes()
    )


def _read_table(files: GreyImageFiles, log: LoadLog) -> tuple[str, list[BoxRow]]:
    """Read the only table of boxes. Another text file, such as a README, may be beside it."""
    candidates = [file for file in files.other_files if file.extension in TABLE_EXTENSIONS]
    tables = {}
    errors = []
    for file in sorted(candidates, key=lambda file: (file.extension == "txt", file.name)):
        try:
            tables[file.name] = read_box_rows(file)
        except InputError as error:
            errors.append(error)
    if len(tables) > 1:
        raise InputError("training.box_file.several", names=format_names(tables))
    if not tables:
        raise (
            errors[0] if errors else InputError("training.box_file.missing", name=files.source_name)
        )
    log.add_names(
        LogTopic.UNRELATED, *(file.name for file in files.other_files if file.name not in tables)
    )
    return tables.popitem()


class _PhotoIndex:
    """Finds photos by name, whatever its letter case, leading directories and extension."""

    def __init__(self, paths: list[str]) -> None:
        self._paths_by_suffix = defaultdict(list)
        for path in paths:
            for suffix in _list_suffixes(path):
                self._paths_by_suffix[suffix].append(path)

    def find_paths(self, name: str) -> list[str]:
        suffixes = _list_suffixes(name)
        paths = next(filter(None, map(self._paths_by_suffix.get, suffixes)), [])
        file_name = name.replace("\\", "/").rpartition("/")[2]
        return [path for path in paths if path.rpartition("/")[2] == file_name] or paths


def _list_suffixes(path: str) -> list[tuple[str, ...]]:
    """List the normalised path without its extension, then without each leading directory."""
    file = SourceFile(unicodedata.normalize("NFC", path).casefold().replace("\\", "/"), b"")
    *directories, stem = (file.stem if file.extension in IMAGE_EXTENSIONS else file.name).split("/")
    # A spreadsheet drops the leading zeros of a numeric name.
    parts = (*directories, stem.lstrip("0") if stem.isdecimal() else stem)
    return [parts[start:] for start in range(len(parts))]
