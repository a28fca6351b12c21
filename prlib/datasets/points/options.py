"""The options that select one reading of a point source."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import Literal, get_args

from prlib.errors import InputError

type ColumnKey = str | int
"""A column's header, or its 1-based number."""

ClassLayout = Literal["blocks", "side_by_side", "one_class"]
DELIMITERS = ("\t", ";", "|", ",", " ")
"""In order of precedence. A space stands for any run of whitespace."""
DECIMAL_MARKS = (".", ",")
MIN_FEATURE_COUNT = 2

_MAX_LISTED_NAMES = 8
_MAX_NAME_CHARACTERS = 40


@dataclass(frozen=True)
class ReadOptions:
    """The options of `load_points`, which describes them. None means that the value is inferred.

    Raises:
        InputError: If an option has an invalid value, or `label_column` is given with `layout`.
    """

    label_column: ColumnKey | None = None
    feature_columns: Sequence[ColumnKey] | None = None
    layout: ClassLayout | None = None
    tables: Sequence[str] | None = None
    header_row: int | None = None
    transpose: bool | None = None
    delimiter: str | None = None
    decimal_mark: str | None = None

    def __post_init__(self) -> None:
        is_valid_by_name = {
            "layout": self.layout in get_args(ClassLayout),
            "feature_columns": is_collection(self.feature_columns),
            "tables": is_collection(self.tables),
            "header_row": isinstance(self.header_row, Integral) and self.header_row >= 0,
            "transpose": self.transpose in (False, True),
            "delimiter": self.delimiter in DELIMITERS,
            "decimal_mark": self.decimal_mark in DECIMAL_MARKS,
        }
        for name, is_valid in is_valid_by_name.items():
            value = getattr(self, name)
            if value is not None and not is_valid:
                raise InputError(f"points.option.{name}", value=repr(value))
        if self.layout is not None and self.label_column is not None:
            raise InputError("points.option.conflict", layout=self.layout, value=self.label_column)


def is_collection(value: object) -> bool:
    """Return whether `value` is a list, a tuple or the like. A string is not."""
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def format_names(names: Iterable[object]) -> str:
    """Join the first few of `names` for a message."""
    texts = [str(name)[:_MAX_NAME_CHARACTERS] for name in islice(names, _MAX_LISTED_NAMES + 1)]
    return ", ".join(texts[:_MAX_LISTED_NAMES] + ["…"] * (len(texts) > _MAX_LISTED_NAMES))
