"""The results table of a paper: methods × conditions, mean ± standard deviation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from prlib.latex import escape_latex
from prlib.locales import Language, translate
from prlib.validation import validate_integer

_MISSING_CELL = "–"
_MAX_DECIMALS = 6
# Four columns of "mean ± SD" fill the text width of the class `article`.
_MAX_CHARACTERS_PER_BLOCK = 64
_MIN_COLUMN_CHARACTERS = 16


@dataclass(frozen=True, eq=False)
class PaperTable:
    """Formatted accuracies in percent. All text is plain text.

    Attributes:
        header: Title of the method column, followed by that of each condition.
        method_names: Title of each row.
        cells: Text of each accuracy, shape (n_methods, n_conditions).
        is_best: Mask of the largest means of each column, at the precision of `cells`.
        caption: Describes the cells and the columns.
    """

    header: list[str]
    method_names: list[str]
    cells: np.ndarray
    is_best: np.ndarray
    caption: str

    @classmethod
    def from_summary(
        cls,
        summary: pd.DataFrame,
        condition_columns: Sequence[str],
        *,
        decimals: int = 2,
        language: Language = "en",
        get_method_name: Callable[[str], str] = str,
    ) -> Self:
        """Arrange a summary.

        Args:
            summary: `EvaluationResults.summary`.
            condition_columns: Its condition columns.
            decimals: Number of decimal places.
            language: Language of the header and the caption.
            get_method_name: Maps a value of the ``method`` column to its display name.

        Returns:
            The table, with rows and columns in the order of `summary`.

        Raises:
            InputError: If `decimals` is not an integer from 0 to 6.
        """
        validate_integer("decimals", decimals, minimum=0, maximum=_MAX_DECIMALS)
        method_indices, methods = pd.factorize(summary["method"], use_na_sentinel=False)
        conditions = pd.MultiIndex.from_frame(summary[list(condition_columns)])
        condition_indices, unique_conditions = conditions.factorize()
        means, stds = np.full((2, len(methods), len(unique_conditions)), np.nan)
        means[method_indices, condition_indices] = (100 * summary["mean"]).round(decimals)
        stds[method_indices, condition_indices] = (100 * summary["spread"]).round(decimals)

        titles = [
            _format_condition(dict(zip(condition_columns, values, strict=True)), language)
            for values in unique_conditions
        ]
        caption_key = "caption_single" if np.isnan(stds).all() else "caption"
        return cls(
            header=[translate(language, "faces.column.method"), *titles],
            method_names=list(map(get_method_name, methods)),
            cells=np.vectorize(_format_cell, otypes=[object])(means, stds, decimals),
            is_best=means == np.fmax.reduce(means, axis=0),
            caption=translate(language, f"faces.paper.{caption_key}"),
        )

    @property
    def bold_cells(self) -> list[tuple[int, int]]:
        """The 0-based (row, column) of each best cell in `to_frame`."""
        return [(row, column + 1) for row, column in np.argwhere(self.is_best).tolist()]

    def to_frame(self) -> pd.DataFrame:
        """Return the text of the table, with the method names in the first column."""
        rows = [[name, *cells] for name, cells in zip(self.method_names, self.cells, strict=True)]
        return pd.DataFrame(rows, columns=self.header)

    def to_latex(self, caption: str | None = None, label: str = "tab:accuracy") -> str:
        """Format a booktabs table. Columns that do not fit the page continue in another block."""
        column_count = self.cells.shape[1]
        character_count = max(_MIN_COLUMN_CHARACTERS, *map(len, self.header[1:]))
        max_block_width = max(_MAX_CHARACTERS_PER_BLOCK // character_count, 1)
        block_width = ceil(column_count / ceil(column_count / max_block_width))
        lines = [
            r"% Needs \usepackage{booktabs}. For Chinese, add \usepackage{ctex} and use XeLaTeX.",
            r"\begin{table}[htbp]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{escape_latex(self.caption if caption is None else caption)}}}",
            rf"\label{{{label}}}",
            rf"\begin{{tabular}}{{l{'c' * block_width}}}",
        ]
        for columns in batched(range(column_count), block_width, strict=False):
            lines.append(r"\midrule" if columns[0] else r"\toprule")
            titles = [self.header[0], *(self.header[column + 1] for column in columns)]
            lines += [" & ".join(map(escape_latex, titles)) + r" \\", r"\midrule"]
            for row, name in enumerate(self.method_names):
                cells = [self._format_latex_cell(row, column) for column in columns]
                lines.append(" & ".join([escape_latex(name), *cells]) + r" \\")
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])

    def _format_latex_cell(self, row: int, column: int) -> str:
        text = escape_latex(self.cells[row, column])
        return rf"\textbf{{{text}}}" if self.is_best[row, column] else text


def format_training_size(size: float) -> str:
    """Format a count as an integer, and a fraction as a percentage."""
    return f"{size:.0f}" if size >= 1 else f"{100 * size:g}%"


def _format_condition(values: dict[str, float], language: Language) -> str:
    parts = [
        translate(
            language,
            f"faces.paper.{column}",
            value=format_training_size(value) if column == "train_per_person" else value,
        )
        for column, value in values.items()
    ]
    return translate(language, "faces.list_separator").join(parts)


def _format_cell(mean: float, std: float, decimals: int) -> str:
    if np.isnan(mean):
        return _MISSING_CELL
    return f"{mean:.{decimals}f}" + ("" if np.isnan(std) else f" ± {std:.{decimals}f}")
