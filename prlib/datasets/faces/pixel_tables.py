"""Read a text table with one image per row as named arrays."""

import io
import re
from collections import Counter

import numpy as np

from prlib.datasets import limits
from prlib.datasets.io.array_files import Variables
from prlib.datasets.io.decoder_errors import wrap_decoder_errors
from prlib.datasets.io.file_sources import SourceFile
from prlib.datasets.io.text_encoding import decode_text
from prlib.errors import CorruptFileError

_MIN_PIXEL_COUNT = 64
_SAMPLE_BYTES = 2**21
_NUMBER = re.compile(rb"(?<![\w.])\d[\d.]*")
_DIGITS = re.compile(r"\d+")
_BYTES_PER_PARSED_CELL = 8


def is_pixel_table(file: SourceFile) -> bool:
    """Return whether the second line of a text file has enough numbers to be an image."""
    lines = file.data[:_SAMPLE_BYTES].replace(b"\0", b"").splitlines()[1:2]  # Also for UTF-16.
    return any(len(_NUMBER.findall(line)) >= _MIN_PIXEL_COUNT for line in lines)


def read_pixel_table(file: SourceFile, prefix: str) -> Variables:
    """Split a table into its pixels and its other columns.

    The pixels are the numeric columns, or those whose headers differ only by a number, or one
    column of space-separated values as in FER-2013.

    Args:
        file: Text with commas, semicolons, tabs or spaces, with or without a header.
        prefix: Prepended to each name.

    Returns:
        The matrix ``pixels``, shape (n_rows, n_pixels), and a vector for each other column, named
        by its header or its 1-based number.

    Raises:
        CorruptFileError: If the rows differ in length, or a pixel is not a number.
        LimitExceededError: If the parsed table would exceed `limits.MAX_UNPACKED_MEGABYTES`.
    """
    import pandas as pd

    text = decode_text(file.data)
    first_line = text.partition("\n")[0]
    delimiter = next((mark for mark in "\t;," if mark in first_line), r"\s+")
    limits.SizeBudget().consume(sum(map(text.count, "\t;, ")) * _BYTES_PER_PARSED_CELL)
    has_header = _is_header([cell.strip('" \r') for cell in re.split(delimiter, first_line)])
    with wrap_decoder_errors(file.name):
        table = pd.read_csv(
            io.StringIO(text),
            sep=delimiter,
            header=0 if has_header else None,
            decimal="," if delimiter == ";" else ".",
            low_memory=False,
        ).dropna(axis="columns", how="all")
        if has_header:
            patterns = [_DIGITS.sub("#", name) for name in table.columns]
            is_pixel = np.array(patterns) == Counter(patterns).most_common(1)[0][0]
        else:
            table.columns = [str(number) for number in range(1, table.shape[1] + 1)]
            is_pixel = np.array([dtype.kind in "iuf" for dtype in table.dtypes])
        if is_pixel.sum() >= _MIN_PIXEL_COUNT:
            pixels = table.loc[:, is_pixel].to_numpy(np.float32)
        else:
            lengths = [len(str(cell)) for cell in table.iloc[0]]
            is_pixel = np.arange(len(lengths)) == np.argmax(lengths)
            pixels = np.loadtxt(table.iloc[:, np.argmax(lengths)].str.strip("[]"), np.float32)
    variables = {f"{prefix}pixels": pixels}
    for name, column in table.loc[:, ~is_pixel].items():
        if column.isna().any() and not name.startswith("Unnamed"):
            row = int(column.isna().argmax()) + 1 + has_header
            raise CorruptFileError("files.error.empty_label", name=file.name, row=row, column=name)
        variables[prefix + name] = column.to_numpy(None if column.dtype.kind in "biuf" else str)
    return variables


def _is_header(cells: list[str]) -> bool:
    """Return whether most cells are words, or are consecutive numbers as pandas writes them."""
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    if len(numbers) >= _MIN_PIXEL_COUNT:
        return bool((np.diff(numbers) == 1).all())
    if any(cell.count(" ") >= _MIN_PIXEL_COUNT - 1 for cell in cells):
        return False
    return 2 * sum(not re.fullmatch(r"[-+\d.,eE]+", cell) for cell in cells) > len(cells)
