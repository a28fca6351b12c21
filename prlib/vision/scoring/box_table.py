"""The table of true boxes: one row per object, with a file name and four numbers."""

import re
from typing import NamedTuple

import numpy as np

from prlib.datasets import limits
from prlib.datasets.io.ambiguity import AmbiguousInputError
from prlib.datasets.io.file_sources import SourceFile
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.delimited_text import parse_delimited_text
from prlib.datasets.points.file_formats import is_workbook, parse_workbook, read_text
from prlib.datasets.points.options import ReadOptions
from prlib.errors import InputError

TABLE_EXTENSIONS = ("csv", "tsv", "txt", "xls", "xlsx")

_HEADER_PATTERNS = {
    "file": r"(image|img|photo|picture|file)(file)?(name|path|id)?|name|path"
    r"|文件名?|图[片像]名?|照片",
    "x": r"x|x[01]|xmin|minx|left|左",
    "y": r"y|y[01]|ymin|miny|top|上",
    "w": r"w|width|宽度?",
    "h": r"h|height|高度?",
    "right": r"x2|xmax|maxx|right|右",
    "bottom": r"y2|ymax|maxy|bottom|下",
}
_HEADER_NOISE = re.compile(r"[(\[（].*|^b?box|[\W_]")
# Corners come first: beside them, "width" and "height" are the size of the image.
_LAYOUTS = (("file", "x", "y", "right", "bottom"), ("file", "x", "y", "w", "h"))
_MAX_TITLE_ROW_COUNT = 30


class BoxRow(NamedTuple):
    """A row of the table.

    Attributes:
        number: The 1-based row number in the file.
        photo_name: The text of the file column.
        box: x, y, width and height in pixels, or None in a row that lists a photo without objects.
    """

    number: int
    photo_name: str
    box: tuple[float, ...] | None


def read_box_rows(file: SourceFile) -> list[BoxRow]:
    """Read a CSV file or the first sheet of a workbook.

    The header names the columns. A table without one must have exactly ``file, x, y, w, h``.

    Raises:
        InputError: If the columns cannot be identified, or a row is invalid.
    """
    grid = _parse_grid(file)
    first_row, columns, has_corners = _find_columns(grid)
    rows = []
    for index in range(first_row, len(grid)):
        name = grid.get_text(index, columns[0])
        is_filled = grid.is_filled[index, columns[1:]]
        if name.startswith("#") or not (name or is_filled.any()):
            continue
        if first_row and grid.get_row_texts(index) == grid.get_row_texts(first_row - 1):
            continue  # Concatenated tables repeat the header.
        number = int(grid.row_numbers[index])
        box = grid.numbers[index, columns[1:]]
        if has_corners:
            box[2:] -= box[:2]
        if is_filled.any() and not (name and np.isfinite(box).all() and box[2:].min() >= 1):
            raise InputError("training.box_file.value", name=file.name, row=number)
        rows.append(BoxRow(number, name, tuple(box.tolist()) if is_filled.any() else None))
    return rows


def _parse_grid(file: SourceFile) -> CellGrid:
    limits.SizeBudget(limits.MAX_TABLE_MEGABYTES).consume(len(file.data))
    try:
        if is_workbook(file):
            grids = parse_workbook(file, None)
        else:
            text = read_text(file)
            grids = [parse_delimited_text(file.name, text, ReadOptions())] if text else []
    except AmbiguousInputError as error:
        raise InputError("training.box_file.number_format", name=file.name) from error
    if not grids:
        raise InputError("training.box_file.columns", name=file.name)
    return grids[0]


def _find_columns(grid: CellGrid) -> tuple[int, list[int], bool]:
    """Return the first data row, the five columns, and whether the last two are a corner."""
    for row in range(min(len(grid), _MAX_TITLE_ROW_COUNT)):
        headers = [_HEADER_NOISE.sub("", text.casefold()) for text in grid.get_row_texts(row)]
        columns = {
            role: index
            for index, header in reversed(list(enumerate(headers)))
            for role, pattern in _HEADER_PATTERNS.items()
            if re.fullmatch(pattern, header)
        }
        for layout in _LAYOUTS:
            if columns.keys() >= set(layout):
                return row + 1, [columns[role] for role in layout], "right" in layout
    filled_rows = np.flatnonzero(grid.is_filled.any(axis=1))
    filled_columns = np.flatnonzero(grid.is_filled.any(axis=0)).tolist()
    if len(filled_columns) == 5 and grid.is_numeric[filled_rows[0], filled_columns[1:]].all():
        return 0, filled_columns, False
    raise InputError("training.box_file.columns", name=grid.name)
