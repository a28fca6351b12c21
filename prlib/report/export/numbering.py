"""The steps that all export formats share: numbering, and rendering of the figures."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

import prlib
from prlib.locales import Language, translate
from prlib.report.course.blocks import (
    AnalysisBox,
    BulletList,
    Diagram,
    Listing,
    Reference,
    Statement,
)
from prlib.report.course.sections import SectionBlock, build_sections
from prlib.report.document import Code, Document, Figure, Formula, Heading, Paragraph, Table
from prlib.report.export.figures import ProgressCallback, RenderedFigure, render_figures
from prlib.report.tables import format_cells, get_numeric_column_mask

MAX_HEADING_LEVEL = 4
# Level 3 is left out of a table of contents that would not fit on the first page with it.
_MAX_CONTENTS_ENTRY_COUNT = 30


@dataclass(frozen=True)
class NumberedHeading:
    """A heading with its section number, such as ``"2.1"``."""

    number: str
    text: str
    level: int


@dataclass(frozen=True)
class NumberedFigure:
    """A rendered figure. `caption` does not include `number`, and `file_stem` does."""

    number: int
    file_stem: str
    caption: str
    figure: RenderedFigure


@dataclass(frozen=True)
class NumberedTable:
    """A formatted table.

    Attributes:
        number: Position among the tables of the document, from 1.
        file_stem: The number and the table's identifier.
        table: The table, whose name is its identifier.
        cells: Text of each cell, row by row, starting with the header.
        numeric_mask: Whether each column is numeric.
    """

    number: int
    file_stem: str
    table: Table
    cells: list[list[str]]
    numeric_mask: list[bool]


type NumberedBlock = (
    NumberedHeading
    | NumberedFigure
    | NumberedTable
    | Statement
    | Formula
    | Code
    | BulletList
    | Listing
    | AnalysisBox
    | Reference
)


@dataclass(frozen=True)
class NumberedReport:
    """A document that is ready to be written in any format.

    Attributes:
        title: Document title.
        author: The student's name, which may be empty.
        title_fields: (label, value) of the name, class, student number and date.
        footer: The prlib version.
        language: Language of the text.
        contents: The headings that the table of contents lists.
        blocks: Everything after the table of contents.
    """

    title: str
    author: str
    title_fields: list[tuple[str, str]]
    footer: str
    language: Language
    contents: list[NumberedHeading]
    blocks: list[NumberedBlock]


def create_numbered_report(
    document: Document, on_progress: ProgressCallback | None = None
) -> NumberedReport:
    """Build the sections of `document`, render its figures, and number everything."""
    t = partial(translate, document.language)
    sections = list(build_sections(document))
    figure_contents = [
        block.content if isinstance(block, Figure) else block.svg
        for block in sections
        if isinstance(block, Figure | Diagram)
    ]
    blocks = list(_number_blocks(sections, iter(render_figures(figure_contents, on_progress))))

    title_block = document.title_block
    field_values = {
        "name": title_block.name,
        "class_name": title_block.class_name,
        "student_number": title_block.student_number,
        "date": title_block.date or datetime.date.today().isoformat(),
    }
    return NumberedReport(
        title=title_block.title.strip() or t("report.title_block.title"),
        author=title_block.name,
        title_fields=[(t(f"report.title_block.{key}"), text) for key, text in field_values.items()],
        footer=t("report.generated", version=prlib.__version__),
        language=document.language,
        contents=_select_contents(blocks),
        blocks=blocks,
    )


def _number_blocks(
    blocks: Iterable[SectionBlock], rendered_figures: Iterator[RenderedFigure]
) -> Iterator[NumberedBlock]:
    figure_numbers = count(1)
    table_numbers = count(1)
    section_numbers: list[int] = []
    for block in blocks:
        match block:
            case Heading(text, level):
                level = min(level, len(section_numbers) + 1, MAX_HEADING_LEVEL)
                section_numbers = [*section_numbers, 0][:level]
                section_numbers[-1] += 1
                yield NumberedHeading(".".join(map(str, section_numbers)), text, level)
            case Figure(name, caption) | Diagram(name, caption):
                number = next(figure_numbers)
                yield NumberedFigure(number, f"{number:02}-{name}", caption, next(rendered_figures))
            case Table(name, _, rows):
                number = next(table_numbers)
                numeric_mask = get_numeric_column_mask(rows)
                yield NumberedTable(
                    number, f"{number:02}-{name}", block, format_cells(rows), numeric_mask
                )
            case Paragraph(text):
                yield Statement(text)
            case _:
                yield block


def _select_contents(blocks: list[NumberedBlock]) -> list[NumberedHeading]:
    headings = [block for block in blocks if isinstance(block, NumberedHeading)]
    entries = [heading for heading in headings if heading.level <= 3]
    if len(entries) <= _MAX_CONTENTS_ENTRY_COUNT:
        return entries
    return [heading for heading in headings if heading.level <= 2]
