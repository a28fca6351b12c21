"""What the name and the values of one column say about its role."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prlib.datasets.points.cell_grid import CellGrid

LABEL_NAME = re.compile(
    r"(true[ _.-]?)?(class|label|target|species|gnd|cls|lbl|klasse|classe|clase)(e?s)?"
    r"([ _.-]?(id|name|no|label))?|(样本|所属|真实)?(类别|标签|分类|类标|类号|类)(标签|编号|号)?",
    re.I,
)
# Names that labels often have, but so do categorical features.
CATEGORY_NAME = re.compile(
    r"(.*[ _.-])?(class|label|target|category|species|group|type|kind|cluster|outcome|diagnosis"
    r"|variety)(e?s|[ _-]?(id|name|no))?|.*(类别|标签|分类|种类|类型|品种|组别)",
    re.I,
)
INDEX_NAME = re.compile(
    r"(?i:#|no\.?|nr\.?|s/?n|index|idx|obs|unnamed: ?\d+(\.\d+)?|level_0|\.\.\.1|(.*[ _.-])?id"
    r"|(row|sample|point|case|serial)[ _.-]?(names?|no\.?|num|number|id|#)?)"
    r"|.*[a-z]I[Dd]|.*(序号|编号|学号)|行号|样本号?|点号?"
)
COORDINATE_NAME = re.compile(r"[xyz]|(x|f|pc|dim|feature|特征)[ _]?\d+", re.I)
MISSING_VALUE = re.compile(r"\?|NA|#?[Nn]/[Aa]|NaN|nan|NULL|<NA>|<undefined>|#[A-Z/0]+[!?]")

_SPLIT_NAME = re.compile(r"split|fold|is_?(train|test)|train|test|subset", re.I)
_SPLIT_VALUE = re.compile(r"train(ing)?|test(ing)?|val(id|idation)?|(训练|测试|验证)集?", re.I)
_MEASUREMENT = re.compile(r"\W{0,2}\d+([.,]\d+\D*|%)")
_SAMPLE_SIZE = 50
_MAX_CLASS_COUNT = 20
_MAX_MISTYPED_LABELS = 2


def _factorise_values(values: np.ndarray) -> np.ndarray:
    import pandas as pd  # Imported lazily, because it loads slowly.

    return pd.factorize(values)[0]


def has_label_values(values: np.ndarray) -> bool:
    """Test whether numbers are ±1, or 0, 1, ..., or 1, 2, ..., with two points per value."""
    distinct_values = np.unique(values[~np.isnan(values)]).tolist()
    count = len(distinct_values)
    return 1 < count <= len(values) / 2 and distinct_values in (
        [-1, 1],
        [-1, 0, 1],
        list(range(count)),
        list(range(1, count + 1)),
    )


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table.

    Attributes:
        body: The table's data rows.
        index: The column's 0-based index.
        name: Its header, or an empty string.
    """

    body: CellGrid
    index: int
    name: str

    @property
    def title(self) -> str:
        """The 1-based number and the header, such as "3 (class)"."""
        return f"{self.index + 1} ({self.name})" if self.name else str(self.index + 1)

    @property
    def numbers(self) -> np.ndarray:
        """Each cell as a float, or NaN."""
        return self.body.numbers[:, self.index]

    @property
    def is_numeric(self) -> np.ndarray:
        """Mask of the cells that hold a finite number."""
        return self.body.is_numeric[:, self.index]

    @property
    def is_filled(self) -> np.ndarray:
        """Mask of the cells that are not empty."""
        return self.body.is_filled[:, self.index]

    @cached_property
    def is_text(self) -> bool:
        """Whether most cells are words. "1.5kg" and "NA" are invalid numbers, not words."""
        rows = np.flatnonzero(self.is_filled & ~self.is_numeric)
        texts = [self.body.get_text(row, self.index) for row in rows[:_SAMPLE_SIZE]]
        word_count = sum(
            not (_MEASUREMENT.fullmatch(text) or MISSING_VALUE.fullmatch(text)) for text in texts
        )
        return len(rows) > int(self.is_numeric.sum()) and word_count > len(texts) / 2

    @cached_property
    def is_integer(self) -> bool:
        """Whether the column is numeric, and its numbers are whole."""
        has_fractions = (np.floor(self.numbers) < self.numbers).any()
        return not (self.is_text or has_fractions) and bool(self.is_numeric.any())

    @cached_property
    def value_indices(self) -> np.ndarray:
        """For each cell, the index of its value in order of first appearance. 1 equals 1.0."""
        if self.is_numeric.all():
            return _factorise_values(self.numbers + 0.0)  # Adding 0 turns -0.0 into 0.0.
        number_indices = _factorise_values(self.numbers + 0.0) + len(self.body.strings)
        codes = self.body.codes[:, self.index]
        return _factorise_values(np.where(self.is_numeric, number_indices, codes))

    @cached_property
    def value_count(self) -> int:
        """The number of distinct values."""
        return int(self.value_indices.max()) + 1

    @cached_property
    def values(self) -> list[str]:
        """The distinct values as text, in order of first appearance."""
        running_maximum = np.maximum.accumulate(self.value_indices)
        first_rows = np.searchsorted(running_maximum, np.arange(self.value_count)).tolist()
        return [
            f"{self.numbers[row] + 0:.15g}"
            if self.is_numeric[row]
            else self.body.get_text(row, self.index)
            for row in first_rows
        ]

    @cached_property
    def is_categorical(self) -> bool:
        """Whether the column holds repeating words, or a few whole numbers."""
        row_count = len(self.body)
        if np.count_nonzero(self.is_filled) <= row_count / 2:
            return False
        if self.is_text:
            max_count = max(2, row_count // 2, min(row_count - 1, _MAX_CLASS_COUNT))
            return self.value_count <= max_count
        return self.is_integer and (
            self.value_count <= max(2, min(row_count // 2, _MAX_CLASS_COUNT))
            or has_label_values(self.numbers)
        )

    @property
    def is_identifier(self) -> bool:
        """Whether the column holds words or whole numbers, none of which repeats."""
        return (self.is_text or self.is_integer) and self.value_count == len(self.body)

    @property
    def is_split(self) -> bool:
        """Whether the column assigns the points to training and test sets."""
        if not (self.is_text or self.name) or (self.is_text and not self.is_categorical):
            return False
        if _SPLIT_NAME.fullmatch(self.name):
            return self.is_categorical
        return self.is_text and all(map(_SPLIT_VALUE.fullmatch, self.values))

    def validate_labels(self) -> None:
        """Raise `InputError` at a label that is missing, or is a stray word among numbers."""
        self.body.validate_cells(self.is_filled, [self.index])
        is_missing = np.array([bool(MISSING_VALUE.fullmatch(text)) for text in self.values])
        if any(len(text) != 2 for text in self.values):  # "NA" may be one of several codes.
            is_valid = ~is_missing[self.value_indices]
            self.body.validate_cells(is_valid, [self.index], "points.error.missing_label")
        word_count = np.count_nonzero(~self.is_numeric)
        if word_count <= min(_MAX_MISTYPED_LABELS, len(self.body) / 4):
            self.body.validate_cells(self.is_numeric, [self.index])
