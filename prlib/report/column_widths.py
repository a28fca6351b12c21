"""Estimation of the column widths of a table on a page, for Word and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

# A line may break after a hyphen in a word, and between Chinese characters.
_WORD_PATTERN = re.compile(r"[^\s\u2e80-\uffff]+?(?:(?<=[A-Za-z]{2})-|(?=[\s\u2e80-\uffff]|$))")
_MIN_TEXT_WIDTH = 4
# A longer word, such as a file name, is broken rather than squeezing the other columns.
_MAX_WORD_WIDTH = 24
_CELL_PADDING_WIDTH = 2


@dataclass(frozen=True)
class ColumnWidths:
    """The range of each column's width, in digit widths, including the cell's padding.

    Attributes:
        minima: Widths at which only the spaces of a cell are line breaks.
        maxima: Widths at which no cell wraps.
    """

    minima: list[int]
    maxima: list[int]

    @classmethod
    def measure_cells(cls, rows: Sequence[Sequence[str]]) -> Self:
        """Measure `rows`, which hold the text of every cell including the header."""
        column_texts = ["\n".join(column) for column in zip(*rows, strict=True)]
        return cls(
            [
                min(_measure_cell_width(_WORD_PATTERN.findall(text)), _MAX_WORD_WIDTH)
                for text in column_texts
            ],
            [_measure_cell_width(text.splitlines()) for text in column_texts],
        )

    def compute_fractions(self, table_width: float) -> list[float]:
        """Return each column's fraction of a table that is `table_width` digits wide.

        Each column gets its minimum. The remaining width goes first to the columns that need the
        least to avoid wrapping, so that one long text does not make the short ones wrap. Any rest
        is shared equally.
        """
        widths = [float(minimum) for minimum in self.minima]
        deficits = [maximum - width for maximum, width in zip(self.maxima, widths, strict=True)]
        remaining_width = max(table_width - sum(widths), 0)
        for rank, index in enumerate(sorted(range(len(widths)), key=deficits.__getitem__)):
            growth = min(deficits[index], remaining_width / (len(widths) - rank))
            widths[index] += growth
            remaining_width -= growth
        widths = [width + remaining_width / len(widths) for width in widths]
        return [width / sum(widths) for width in widths]


def _measure_cell_width(texts: Sequence[str]) -> int:
    # A Chinese character is as wide as two digits, and takes two bytes in GBK.
    # A capital letter is as wide as one and a half.
    text_widths = [
        len(text.encode("gbk", "replace")) + sum(map(str.isupper, text)) // 2 for text in texts
    ]
    return _CELL_PADDING_WIDTH + max([_MIN_TEXT_WIDTH, *text_widths])
