"""Parse numbers with decimal commas, thousands separators and non-ASCII digits or signs."""

import math
import re
import unicodedata
from collections.abc import Sequence

_DECIMAL_COMMA_NUMBER = re.compile(r"[+-]?(\d{1,3}(\.\d{3})+|\d*),\d+(e[+-]?\d+)?", re.I)
_GROUPED_NUMBERS = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+"),
}
_GROUPING_SPACE = re.compile(r"(?<=\d)[ '’](?=\d{3}(\D|$))")
# Minus sign and en dash become a hyphen; zero-width space and byte order mark are removed.
_CHARACTER_REPLACEMENTS = str.maketrans({"−": "-", "–": "-", "\u200b": None, "\ufeff": None})


def is_number(text: str) -> bool:
    """Return whether `text` is a finite number, with either a decimal point or a decimal comma."""
    return not (math.isnan(parse_number(text, ".")) and math.isnan(parse_number(text, ",")))


def parse_number(text: str, decimal_mark: str) -> float:
    """Parse a number whose `decimal_mark` is "." or ","; return NaN if it is no finite number."""
    if decimal_mark == "." and not math.isnan(number := _parse_float(text)):
        return number
    text = _normalise_text(text)
    if decimal_mark == "." and _GROUPED_NUMBERS["."].fullmatch(text):
        text = text.replace(",", "")
    elif decimal_mark == "," and (
        _DECIMAL_COMMA_NUMBER.fullmatch(text) or _GROUPED_NUMBERS[","].fullmatch(text)
    ):
        text = text.replace(".", "").replace(",", ".")
    return _parse_float(text)


def infer_decimal_mark(cells: Sequence[str], prefer_comma: bool) -> tuple[str, str | None]:
    """Infer a table's decimal mark.

    Args:
        cells: The text of the table's cells.
        prefer_comma: Read ``1,234`` as 1.234 if no other cell decides its meaning.

    Returns:
        The more likely mark, and a cell whose value the table leaves ambiguous, or None.
    """
    normalised_cells = {cell: _normalise_text(cell) for cell in cells if "," in cell}
    comma_cells = {
        cell: text
        for cell, text in normalised_cells.items()
        if _DECIMAL_COMMA_NUMBER.fullmatch(text)
    }
    if not comma_cells:
        return ".", None
    dot_cells = [cell for cell in cells if "." in cell and is_number(cell)]
    grouped_cells = list(filter(_GROUPED_NUMBERS[","].fullmatch, dot_cells))
    if all(map(_GROUPED_NUMBERS["."].fullmatch, comma_cells.values())):
        # Every comma could be a thousands separator.
        if len(dot_cells) > len(grouped_cells):
            return ".", None
        if not prefer_comma:
            return ".", next(iter(comma_cells))
    has_grouping_dots = any("." in text for text in comma_cells.values())
    return ",", grouped_cells[0] if grouped_cells and not has_grouping_dots else None


def _normalise_text(text: str) -> str:
    """Convert digits and signs to ASCII, and remove grouping spaces and Excel's leading quote."""
    ascii_text = unicodedata.normalize("NFKC", text).translate(_CHARACTER_REPLACEMENTS)
    return _GROUPING_SPACE.sub("", ascii_text.strip().removeprefix("'"))


def _parse_float(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) and "_" not in text else math.nan
