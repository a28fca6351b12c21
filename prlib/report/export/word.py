"""Rendering of a report as a Word document, with editable tables and equations.

The package's XML parts come from templates. python-docx has no API for fields, bookmarks,
numbering or equations, and is slow on large tables.
"""

import datetime
import re
from dataclasses import dataclass

from markupsafe import Markup, escape

from prlib.report.column_widths import ColumnWidths
from prlib.report.document import get_table_bookmark
from prlib.report.export.archive import create_zip
from prlib.report.export.numbering import (
    MAX_HEADING_LEVEL,
    NumberedFigure,
    NumberedReport,
    NumberedTable,
)
from prlib.report.export.office_math import convert_latex_to_office_math
from prlib.report.export.templating import render_template

_TEMPLATE_NAMES_BY_PART = {
    "[Content_Types].xml": "content_types.xml",
    "_rels/.rels": "package.rels",
    "docProps/core.xml": "core.xml",
    "word/_rels/document.xml.rels": "document.rels",
    "word/document.xml": "document.xml",
    "word/fontTable.xml": "font_table.xml",
    "word/footer1.xml": "footer.xml",
    "word/numbering.xml": "numbering.xml",
    "word/settings.xml": "settings.xml",
    "word/styles.xml": "styles.xml",
}
# A twip is a twentieth of a point. This is A4 with margins of 20 mm.
_TEXT_WIDTH_TWIPS = 9638
_MIN_TABLE_WIDTH_TWIPS = 5800
# The width of a digit in each paragraph style of table text, from the largest font down.
_DIGIT_WIDTHS_TWIPS = {"TableText": 100, "SmallTableText": 78}
# A table with more rows may be split across pages, but not next to its first or last rows.
_MAX_UNBROKEN_ROW_COUNT = 10
_MIN_SPLIT_ROW_COUNT = 3
_CJK_PATTERN = re.compile(r"[\u2e80-\uffff]")
_QUOTATION_MARK_PATTERN = re.compile("([“”‘’])")


@dataclass(frozen=True)
class _TableLayout:
    """The layout of a table.

    Attributes:
        column_widths: Widths in twips.
        paragraph_style: Style identifier of the cells' text.
        is_header_rotated: Whether the header's text is vertical, so that more columns fit.
        keep_with_next_mask: Whether each row stays on the page of the next one.
    """

    column_widths: list[int]
    paragraph_style: str
    is_header_rotated: bool
    keep_with_next_mask: list[bool]


def render_word_document(report: NumberedReport) -> bytes:
    """Render `report` as the contents of an A4 ``.docx`` file."""
    figures = [block for block in report.blocks if isinstance(block, NumberedFigure)]
    variables = {
        "figures": figures,
        "timestamp": datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "text_width": _TEXT_WIDTH_TWIPS,
        "heading_levels": range(1, MAX_HEADING_LEVEL + 1),
        "format_text": _format_text,
        "compute_table_layout": _compute_table_layout,
        "convert_to_office_math": convert_latex_to_office_math,
        "get_table_bookmark": get_table_bookmark,
    }
    parts = {
        path: render_template(f"word/{name}", report, **variables).encode()
        for path, name in _TEMPLATE_NAMES_BY_PART.items()
    }
    for block in figures:
        parts[f"word/media/{block.number}.{block.figure.bitmap_format}"] = block.figure.bitmap
    return create_zip(parts)


def _format_text(text: str, character_style: str = "") -> Markup:
    """Return the ``w:r`` elements of `text`, in which each newline is a line break."""
    style_xml = f'<w:rStyle w:val="{character_style}"/>' if character_style else ""
    if not _CJK_PATTERN.search(text):
        return Markup(_format_run(text, style_xml))
    # Without the hint, Word sets Chinese quotation marks in the Latin font. On a whole run, it
    # would also set Greek letters and operators in the Chinese font.
    hinted_style_xml = style_xml + '<w:rFonts w:hint="eastAsia"/>'
    runs = (
        _format_run(part, hinted_style_xml if index % 2 else style_xml)
        for index, part in enumerate(_QUOTATION_MARK_PATTERN.split(text))
    )
    return Markup("".join(runs))


def _format_run(text: str, properties_xml: str) -> str:
    lines = (f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in text.split("\n"))
    return f"<w:r><w:rPr>{properties_xml}</w:rPr>{'<w:br/>'.join(lines)}</w:r>"


def _compute_table_layout(block: NumberedTable) -> _TableLayout:
    widths = ColumnWidths.measure_cells(block.cells)
    fits_page = sum(widths.minima) * _DIGIT_WIDTHS_TWIPS["TableText"] <= _TEXT_WIDTH_TWIPS
    style = "TableText" if fits_page else "SmallTableText"
    digit_width = _DIGIT_WIDTHS_TWIPS[style]
    unwrapped_width = sum(widths.maxima) * digit_width
    table_width = min(max(unwrapped_width, _MIN_TABLE_WIDTH_TWIPS), _TEXT_WIDTH_TWIPS)
    is_header_rotated = sum(widths.minima) * digit_width > _TEXT_WIDTH_TWIPS
    if is_header_rotated:
        widths = ColumnWidths.measure_cells(block.cells[1:] or block.cells)
    fractions = widths.compute_fractions(table_width / digit_width)

    row_count = len(block.cells)
    split_indices = range(_MIN_SPLIT_ROW_COUNT, row_count - _MIN_SPLIT_ROW_COUNT)
    is_splittable = row_count > _MAX_UNBROKEN_ROW_COUNT
    keep_with_next_mask = [
        index < row_count - 1 and not (is_splittable and index in split_indices)
        for index in range(row_count)
    ]
    column_widths = [int(table_width * fraction) for fraction in fractions]
    return _TableLayout(column_widths, style, is_header_rotated, keep_with_next_mask)
