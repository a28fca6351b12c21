"""Format-independent model of a report. All text is plain text, never markup."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING

from prlib.locales import Language

if TYPE_CHECKING:
    import altair as alt
    import numpy as np
    import pandas as pd


@dataclass(frozen=True)
class Heading:
    """A section heading. A builder's headings have level 1, and are nested under their item."""

    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of body text."""

    text: str


@dataclass(frozen=True)
class Formula:
    """A display formula in LaTeX, without delimiters."""

    latex: str


@dataclass(frozen=True)
class Code:
    """A Python code listing."""

    python: str


@dataclass(frozen=True)
class Figure:
    """A captioned chart or image.

    Attributes:
        name: ASCII stem of the exported file names.
        caption: Caption without the figure number.
        content: An Altair chart, or a greyscale or BGR `uint8` image.
    """

    name: str
    caption: str
    content: alt.TopLevelMixin | np.ndarray


@dataclass(frozen=True)
class Table:
    """A captioned table.

    Attributes:
        name: ASCII stem of the exported file names. It is unique within a report.
        caption: Caption without the table number.
        rows: The cells. Column names are the header, and the index is not exported.
        time_columns: Names of the columns of measured times, which a rerun does not reproduce.
        is_reproducible: False if a rerun does not produce the table, as for live frame rates.
        bold_cells: 0-based (row, column) indices in `rows` of the cells to set in bold.
        personal_columns: Columns with enrolled people's names, which neither the experiment file
            nor the browser stores.
    """

    name: str
    caption: str
    rows: pd.DataFrame
    _: KW_ONLY
    time_columns: Sequence[str] = ()
    is_reproducible: bool = True
    bold_cells: Collection[tuple[int, int]] = ()
    personal_columns: Sequence[str] = ()


@dataclass(frozen=True)
class Analysis:
    """The place for the student's analysis of the preceding result.

    Attributes:
        key: Selects the questions ``course.question.<key>``. It is unique within a report.
    """

    key: str


Block = Heading | Paragraph | Formula | Code | Figure | Table | Analysis


@dataclass(frozen=True)
class Report:
    """The results of one experiment.

    Attributes:
        title: Name of the lab or of the experiment.
        language: Language of all text in the report.
        blocks: The results, in reading order.
        settings: Formatted value of each setting, by its label.
        credits: Citations of the data, one paragraph each. `topics` supply those of the methods.
        topics: Keys in `prlib.report.course.TOPICS` of the methods used, such as
            ``"linear.perceptron"``. They select the aims, the principles and the references.
        dataset_name: Name of the data set in `language`, for the heading of the results.
        appendix: Blocks that follow the settings in the appendix, such as code and raw data.
    """

    title: str
    language: Language
    blocks: list[Block]
    settings: dict[str, str]
    credits: list[str]
    _: KW_ONLY
    topics: Sequence[str] = ()
    dataset_name: str = ""
    appendix: Sequence[Block] = ()


@dataclass(frozen=True)
class Item:
    """One report within a document.

    Attributes:
        report: The results.
        title: The student's heading for them. If empty, the report's title is used.
        analyses: The student's text, by `Analysis.key`. Each line is a paragraph.
    """

    report: Report
    title: str = ""
    analyses: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TitleBlock:
    """The title and the author. An empty title or date gets a default; other fields stay blank."""

    title: str = ""
    name: str = ""
    class_name: str = ""
    student_number: str = ""
    date: str = ""


@dataclass(frozen=True)
class SourceFile:
    """A source file of the student's, in any programming language."""

    name: str
    text: str


@dataclass(frozen=True)
class Document:
    """A report to hand in: the results of any number of experiments from any labs.

    Attributes:
        language: Language of the document and of every item's report.
        items: The results, in reading order.
        title_block: The title and the author.
        source_files: Listed after the results.
    """

    language: Language
    items: Sequence[Item]
    title_block: TitleBlock = TitleBlock()
    source_files: Sequence[SourceFile] = ()


def get_table_id(item_number: int, table_name: str) -> str:
    """Return the identifier of a table within a document, which its file names end with.

    Args:
        item_number: 1-based position of the item in `Document.items`.
        table_name: The `Table.name`, or ``"settings"``.
    """
    return table_name if item_number == 1 else f"item{item_number}-{table_name}"


def get_table_bookmark(table_id: str) -> str:
    """Return the name of the Word bookmark in the first cell of the table `table_id`.

    Word limits a bookmark's name to 40 letters, digits and underscores, so it is a checksum.
    """
    return f"prlib_{zlib.crc32(table_id.encode()):08x}"
