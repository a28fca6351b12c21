"""The data rows of one file, sheet or variable, with their header."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from prlib.datasets import limits
from prlib.datasets.points.cell_grid import CellGrid
from prlib.datasets.points.column import Column
from prlib.datasets.points.options import ColumnKey, format_names
from prlib.errors import InputError, LimitExceededError

MAX_COLUMN_COUNT = 20_000


@dataclass(frozen=True, eq=False)
class Table:
    """The data rows of one file, sheet or variable, and the text around them.

    Attributes:
        body: The data rows.
        header: The name of each column of `body`, or an empty string.
        super_header: The cells of the line above the header, if there is one.
        block_titles: The text above each block, by the index of its first row. A block is a run
            of data rows that an empty line or a title ends.
        header_row: The header's 1-based row number in the file, or 0 if there is none.
        declared_labels: Indices of the columns that the format, or their being separate
            variables, marks as possible labels. They are never features by default.
    """

    body: CellGrid
    header: list[str]
    super_header: list[str] = field(default_factory=list)
    block_titles: dict[int, str] = field(default_factory=dict)
    header_row: int = 0
    declared_labels: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        limits.check_point_count(len(self.body))
        if self.body.column_count > MAX_COLUMN_COUNT:
            raise LimitExceededError("points.error.column_count", limit=MAX_COLUMN_COUNT)

    @property
    def name(self) -> str:
        """The file, sheet or variable."""
        return self.body.name

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that are not empty."""
        indices = np.flatnonzero(self.body.is_filled.any(axis=0)).tolist()
        return [Column(self.body, index, self.header[index]) for index in indices]

    def get_key(self, column: Column) -> ColumnKey:
        """Return the header of `column` if that identifies it, and otherwise its number."""
        is_unique = (
            column.name and not column.name.isdigit() and self.header.count(column.name) == 1
        )
        return column.name if is_unique else column.index + 1

    def find_column(self, key: ColumnKey, parameter_name: str) -> Column:
        """Return the column with the header or the 1-based number `key`.

        Raises:
            InputError: If there is not exactly one. The message names `parameter_name`.
        """
        text = str(key).strip()
        matches = [
            column for column in self.columns if isinstance(key, str) and column.name == text
        ]
        matches = matches or [
            column
            for column in self.columns
            if text == str(column.index + 1)
            or (isinstance(key, str) and text.casefold() == column.name.casefold())
        ]
        if len(matches) != 1:
            raise InputError(
                "points.error.unknown_column",
                parameter=parameter_name,
                name=self.name,
                value=repr(key),
                columns=format_names(column.title for column in self.columns),
            )
        return matches[0]
