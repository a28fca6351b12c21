"""Read the tables beside a set's images that give each file's person or subset."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zipfile import ZipFile

from prlib.datasets import limits
from prlib.datasets.faces.image_paths import remove_image_extension
from prlib.datasets.faces.readings import Labels, Reading
from prlib.datasets.faces.vocabulary import (
    CONDITION,
    GROUP,
    Subset,
    infer_subset,
    is_attribute_name,
    is_person_name,
)
from prlib.datasets.io.decoder_errors import wrap_decoder_errors
from prlib.datasets.io.file_sources import SourceFile
from prlib.datasets.io.images import IMAGE_EXTENSIONS
from prlib.datasets.io.text_encoding import decode_text
from prlib.errors import InputError

TABLE_EXTENSIONS = ("csv", "tsv", "txt", "lst", "list", "xlsx")

_MAX_COLUMN_COUNT = 48
# A field of a space-separated line: a leading path, which may contain spaces, or a word.
_SPACED_FIELD = re.compile(rf"^.*?\.(?:{'|'.join(IMAGE_EXTENSIONS)})(?=\s+\S)|\S+", re.I)


@dataclass(frozen=True, eq=False)
class ListReading(Reading):
    """A reading whose labels are a column of the lists.

    Attributes:
        is_person: Whether its header denotes labels, or it is the only column besides the paths.
        needs_support: Whether the images must confirm it, because its header is unknown, or because
            the list has no paths and its rows are matched in order.
    """

    is_person: bool
    needs_support: bool = False


class LabelLists(NamedTuple):
    """What the lists of a source say about its images.

    Attributes:
        readings: One reading per column.
        subsets: The subset of each listed image, by its name. Empty unless both subsets occur.
        file_names: The files that are lists of these images.
    """

    readings: list[ListReading]
    subsets: dict[str, Subset]
    file_names: list[str]


def read_rows(file: SourceFile) -> list[list[str]]:
    """Return the non-empty rows of a text table or a workbook, or none if it is not a list."""
    if len(file.data) > limits.MAX_TABLE_MEGABYTES * 10**6:
        return []
    if file.is_office_document:
        try:
            return _read_first_sheet(file)
        except InputError:
            return []
    text = decode_text(file.data)
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    delimiter = next((mark for mark in "\t;,|，" if lines and mark in lines[-1]), None)
    try:
        rows = (
            csv.reader(lines, delimiter=delimiter)
            if delimiter
            else map(_SPACED_FIELD.findall, lines)
        )
        return [[cell.strip() for cell in row[:_MAX_COLUMN_COUNT]] for row in rows]
    except csv.Error:
        return []


def _read_first_sheet(file: SourceFile) -> list[list[str]]:
    from openpyxl import load_workbook

    with wrap_decoder_errors(file.name):
        xml_bytes = sum(entry.file_size for entry in ZipFile(io.BytesIO(file.data)).infolist())
        limits.SizeBudget(limits.MAX_TABLE_MEGABYTES).consume(xml_bytes)
        sheets = load_workbook(io.BytesIO(file.data), read_only=True, data_only=True).worksheets
        for sheet in sheets:
            cells = sheet.iter_rows(
                1, limits.MAX_FACE_COUNT, 1, _MAX_COLUMN_COUNT, values_only=True
            )
            rows = [["" if cell is None else str(cell).strip() for cell in row] for row in cells]
            if rows := list(filter(any, rows)):
                used_columns = filter(any, zip(*rows, strict=True))
                return list(map(list, zip(*used_columns, strict=True)))
    return []


def match_lists(tables: dict[str, list[list[str]]], image_names: Sequence[str]) -> LabelLists:
    """Join tables to the images that they name. Columns with the same header are merged.

    Args:
        tables: The rows of each table, by file name.
        image_names: The path of each image, in natural order.

    Returns:
        The columns and subsets. A column without a header is named by its 1-based number.
    """
    columns: dict[str, Labels] = defaultdict(lambda: [None] * len(image_names))
    subsets: dict[str, Subset] = {}
    readings, file_names = [], []
    indices_by_path = _index_paths(image_names) if tables else {}
    for name, rows in tables.items():
        directory, _, base_name = name.rpartition("/")
        path_column, indices = _find_path_column(rows, directory, indices_by_path)
        if 2 * sum(map(bool, indices)) < max(min(len(rows), len(image_names)), 3):
            is_column = {len(row) for row in rows} == {1} and is_person_name(base_name)
            if is_column and len(rows) - len(image_names) in (0, 1):
                labels: Labels = [row[0] or None for row in rows[-len(image_names) :]]
                readings.append(ListReading({"labels_from": name}, labels, True, True))
                file_names.append(name)
            continue
        file_names.append(name)
        has_header = not indices[0] and not any(map(str.isdecimal, rows[0]))
        header = dict(enumerate(rows[0])) if has_header else {}
        file_subset = infer_subset(base_name)
        for row, row_indices in zip(rows, indices, strict=True):
            for index in row_indices:
                if file_subset:
                    subsets[image_names[index]] = file_subset
                for position, cell in enumerate(row):
                    if position != path_column:
                        columns[header.get(position) or str(position + 1)][index] = cell or None

    for name, labels in list(columns.items()):
        subset_by_value = {value: infer_subset(value) for value in set(labels) if value}
        if all(subset_by_value.values()):
            del columns[name]
            for image_name, value in zip(image_names, labels, strict=True):
                if value and (subset := subset_by_value[value]):
                    subsets[image_name] = subset
    for name, labels in columns.items():
        is_person = is_person_name(name) or (len(columns) == 1 and not is_attribute_name(name))
        needs_support = not (is_person_name(name) or name.isdecimal())
        is_attribute = all(
            CONDITION.fullmatch(value) or GROUP.fullmatch(value) for value in set(labels) if value
        )
        is_coordinate = name == "y" and "x" in columns
        is_person &= not (is_attribute or is_coordinate)
        readings.append(ListReading({"labels_from": name}, labels, is_person, needs_support))
    return LabelLists(readings, subsets if len(set(subsets.values())) == 2 else {}, file_names)


def _iter_suffixes(path: str) -> Iterator[str]:
    """Yield a normalised path without its extension, then without each leading directory."""
    parts = remove_image_extension(path.replace("\\", "/")).casefold().split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _index_paths(image_names: Sequence[str]) -> dict[str, list[int]]:
    """Map each path suffix that identifies one image to that image's files."""
    suffix_lists = [list(_iter_suffixes(name)) for name in image_names]
    counts = Counter(suffix for suffixes in set(map(tuple, suffix_lists)) for suffix in suffixes)
    indices_by_path = defaultdict(list)
    for index, suffixes in enumerate(suffix_lists):
        for suffix in suffixes:
            if counts[suffix] == 1:
                indices_by_path[suffix].append(index)
    return indices_by_path


def _find_path_column(
    rows: list[list[str]], directory: str, indices_by_path: dict[str, list[int]]
) -> tuple[int, list[list[int]]]:
    """Return the column that names the most images, and the image indices that each row names."""

    def find_images(cell: str) -> list[int]:
        suffixes = _iter_suffixes(f"{directory}/{cell}")
        return next((indices_by_path[path] for path in suffixes if path in indices_by_path), [])

    def score_column(position: int) -> tuple[int, bool]:
        cells = {row[position] for row in rows[:200] if position < len(row)}
        return sum(bool(find_images(cell)) for cell in cells), not any(map(str.isdecimal, cells))

    position = max(range(max(map(len, rows))), key=score_column)
    return position, [find_images(row[position]) if position < len(row) else [] for row in rows]
