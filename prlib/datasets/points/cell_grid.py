"""A table's cells as numbers and as text, with each cell's position in its file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np

from prlib.datasets import limits
from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.points.number_formats import infer_decimal_mark, parse_number
from prlib.errors import InputError
from prlib.locales import Message

_MAX_QUOTED_CHARACTERS = 40


@dataclass(frozen=True, eq=False)
class CellGrid:
    """A rectangle of cells. Each distinct text is stored and parsed once.

    Attributes:
        name: The file, sheet or variable.
        numbers: Each cell as a float, or NaN if it is no finite number; shape (n_rows, n_columns).
        codes: Each cell's index in `strings`. It is 0 for a cell that is empty or only a number.
        strings: The texts, stripped. The first is empty.
        row_numbers: The 1-based number of each row in the file, shape (n_rows,).
        is_transposed: Whether the rows of the grid are the columns of the file.
    """

    name: str
    numbers: np.ndarray
    codes: np.ndarray
    strings: list[str]
    row_numbers: np.ndarray
    is_transposed: bool = False

    @classmethod
    def from_rows(
        cls,
        name: str,
        rows: Iterable[Sequence[str]],
        decimal_mark: str | None = None,
        *,
        prefer_decimal_comma: bool = False,
        trailing_columns: Sequence[np.ndarray | tuple[np.ndarray, Sequence[str]]] = (),
    ) -> Self:
        """Parse rows of text. Short rows are padded with empty cells.

        Args:
            name: The file, sheet or variable.
            rows: The cells of each row.
            decimal_mark: "." or ",", or None to infer it.
            prefer_decimal_comma: Read ``1,234`` as 1.234 if no other cell decides its meaning.
            trailing_columns: Further rows, column by column: either numbers with NaN for an empty
                cell, or factorised text as (indices, distinct texts) with -1 for an empty cell.

        Raises:
            LimitExceededError: If there are too many cells.
            AmbiguousInputError: If the decimal mark cannot be inferred.
        """
        code_by_text: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        cell_codes: list[int] = []
        widths = []
        column_count = max(1, len(trailing_columns))
        for row in rows:
            widths.append(len(row))
            column_count = max(column_count, len(row))
            limits.check_cell_count(len(widths) * column_count)
            cell_codes += map(code_by_text.__getitem__, map(str.strip, row))
        head_count = row_count = len(widths)
        for column in trailing_columns[:1]:
            row_count += len(column[0] if isinstance(column, tuple) else column)
        limits.check_cell_count(row_count * column_count)

        codes = np.zeros((row_count, column_count), np.int32, order="F")
        codes[:head_count][np.arange(column_count) < np.array(widths)[:, None]] = cell_codes
        for index, column in enumerate(trailing_columns):
            if isinstance(column, tuple):
                text_codes = [*(code_by_text[text.strip()] for text in column[1]), 0]
                codes[head_count:, index] = np.array(text_codes)[column[0]]
        strings = list(code_by_text)
        ambiguous_text = None
        if decimal_mark is None:
            decimal_mark, ambiguous_text = infer_decimal_mark(strings, prefer_decimal_comma)
        numbers = np.array([parse_number(text, decimal_mark) for text in strings])[codes.T].T
        for index, column in enumerate(trailing_columns):
            if not isinstance(column, tuple):
                numbers[head_count:, index] = column
        grid = cls(name, numbers, codes, strings, np.arange(1, row_count + 1))
        if ambiguous_text:
            raise grid._create_decimal_mark_error(ambiguous_text)
        return grid

    @classmethod
    def from_array(cls, name: str, array: np.ndarray) -> Self:
        """Wrap a matrix of numbers or of text. A non-finite number becomes the text "NaN"."""
        limits.check_cell_count(array.size)
        if array.dtype.kind == "S":
            array = np.char.decode(array, "utf-8", "replace")
        if array.dtype.kind == "U":
            return cls.from_rows(name, array.tolist(), ".")
        is_finite = np.isfinite(array)
        numbers = np.where(is_finite, array, np.nan).astype(float)
        codes = (~is_finite).astype(np.int32)
        return cls(name, numbers, codes, ["", "NaN"], np.arange(1, len(array) + 1))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def column_count(self) -> int:
        """The number of columns."""
        return self.numbers.shape[1]

    @cached_property
    def is_numeric(self) -> np.ndarray:
        """Mask of the cells that hold a finite number."""
        return ~np.isnan(self.numbers)

    @cached_property
    def is_filled(self) -> np.ndarray:
        """Mask of the cells that are not empty."""
        return self.is_numeric | (self.codes != 0)

    def get_text(self, row: int, column: int) -> str:
        """Return the text of one cell."""
        if self.codes[row, column] == 0 and self.is_numeric[row, column]:
            return f"{self.numbers[row, column]:.15g}"
        return self.strings[self.codes[row, column]]

    def get_row_texts(self, row: int) -> list[str]:
        """Return the text of each cell of a row."""
        return [self.get_text(row, column) for column in range(self.column_count)]

    def select_rows(self, is_selected: np.ndarray) -> Self:
        """Return the rows of a mask. Each cell keeps its position in the file."""
        return replace(
            self,
            numbers=self.numbers.T.compress(is_selected, axis=1).T,
            codes=self.codes.T.compress(is_selected, axis=1).T,
            row_numbers=self.row_numbers[is_selected],
        )

    def transpose(self) -> Self:
        """Swap the rows and the columns of a whole grid."""
        row_numbers = np.arange(1, self.column_count + 1)
        return type(self)(
            self.name, self.numbers.T, self.codes.T, self.strings, row_numbers, is_transposed=True
        )

    def append_columns(self, other: Self) -> Self:
        """Append the columns of a grid with equally many rows."""
        other_codes = np.where(other.codes, other.codes + len(self.strings), 0)
        return replace(
            self,
            numbers=np.hstack([self.numbers, other.numbers]),
            codes=np.hstack([self.codes, other_codes]),
            strings=self.strings + other.strings,
        )

    def validate_cells(
        self, is_valid: np.ndarray, columns: Sequence[int], key: str = "points.error.not_a_number"
    ) -> None:
        """Report the first invalid cell, if there is one.

        Args:
            is_valid: Mask of shape (n_rows, len(columns)), or (n_rows,) for one column.
            columns: Indices of the columns that `is_valid` describes.
            key: Locale key of the error message. An empty cell has its own message.

        Raises:
            InputError: If `is_valid` is not all true. The message names the cell and its value.
        """
        if not is_valid.all():
            row, index = divmod(int(is_valid.argmin()), len(columns))
            values = self._describe_cell(row, columns[index])
            raise InputError(key if values["value"] else "points.error.empty_cell", **values)

    def _describe_cell(self, row: int, column: int) -> dict[str, object]:
        position = (int(self.row_numbers[row]), column + 1)
        row_number, column_number = position[::-1] if self.is_transposed else position
        value = self.get_text(row, column)[:_MAX_QUOTED_CHARACTERS]
        return {"name": self.name, "row": row_number, "column": column_number, "value": value}

    def _create_decimal_mark_error(self, text: str) -> AmbiguousInputError:
        row, column = np.argwhere(self.codes == self.strings.index(text))[0].tolist()
        candidates = [
            Candidate(
                {"decimal_mark": mark},
                Message("points.candidate.decimal_mark", text=text, value=parse_number(text, mark)),
            )
            for mark in ".,"
        ]
        question = Message("points.question.decimal_mark", **self._describe_cell(row, column))
        return AmbiguousInputError(question, candidates)
