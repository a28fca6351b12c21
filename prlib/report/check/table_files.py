"""Readers of the tables in a report's HTML, Word and CSV files."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from lxml import etree

from prlib.datasets.io.archives import unpack_archive
from prlib.datasets.io.decoder_errors import wrap_decoder_errors
from prlib.datasets.io.text_encoding import decode_text
from prlib.datasets.limits import MAX_TABLE_MEGABYTES, SizeBudget, check_cell_count
from prlib.errors import CorruptFileError, InputError
from prlib.report.document import get_table_bookmark

type FileFormat = Literal["json", "csv", "html", "word"]

FORMATS_BY_SUFFIX: dict[str, FileFormat] = {
    ".csv": "csv",
    ".htm": "html",
    ".html": "html",
    ".docx": "word",
}

_MAX_DOCUMENT_MEGABYTES = 200
_MAX_TABLE_COUNT = 2_000
_CSV_STEM = re.compile(r"\d{2,}-(.+)")
_EMBEDDED_IMAGE = re.compile(r";base64,[A-Za-z0-9+/=]+")
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_BODY_NAME = re.compile(r"word/document\d*\.xml")
_BOOKMARK_PREFIX = get_table_bookmark("").partition("_")[0]


@dataclass(frozen=True, eq=False)
class ReportedTable:
    """A table as a file shows it.

    Attributes:
        rows: The text of the cells, starting with the header. No row is blank.
        bookmark: The `get_table_bookmark` of the table's ID, or "" if the file gives no ID.
        decimal_mark: "." or ",".
    """

    rows: list[list[str]]
    bookmark: str = ""
    decimal_mark: str = "."

    @property
    def header(self) -> list[str]:
        """The first of the fullest rows, which skips a title above the header."""
        return max(self.rows, key=lambda row: sum(map(bool, row)))


@dataclass(frozen=True)
class TableFile:
    """The tables of one file of a submission.

    Attributes:
        name: The file's name, without its directory.
        format: The file's format.
        tables: The tables that have at least a header.
        error: Why the file could not be read, or None.
    """

    name: str
    format: FileFormat
    tables: tuple[ReportedTable, ...] = ()
    error: InputError | None = None


def get_csv_table_id(file_name: str) -> str | None:
    """Return the table ID in the name of an exported CSV file, or None for another name."""
    match = _CSV_STEM.fullmatch(PurePosixPath(file_name).stem)
    return match[1] if match else None


def read_table_file(name: str, data: bytes) -> TableFile:
    """Read the tables of a file. A file that is damaged or too large gets an `error`.

    Args:
        name: A file name whose suffix is in `FORMATS_BY_SUFFIX`.
        data: The file's contents.
    """
    file_format = FORMATS_BY_SUFFIX[PurePosixPath(name).suffix.lower()]
    read_tables = {"csv": _read_csv, "html": _read_html, "word": _read_word}[file_format]
    try:
        if not data:
            raise CorruptFileError("files.error.corrupt_file", name=name)
        with wrap_decoder_errors(name):
            tables = [table for table in read_tables(name, data) if table.rows]
        check_cell_count(sum(len(row) for table in tables for row in table.rows))
        if len(tables) > _MAX_TABLE_COUNT:
            raise InputError("check.error.table_count", name=name, limit=_MAX_TABLE_COUNT)
    except InputError as error:
        return TableFile(name, file_format, error=error.with_traceback(None))
    return TableFile(name, file_format, tuple(tables))


def _read_csv(name: str, data: bytes) -> list[ReportedTable]:
    SizeBudget(MAX_TABLE_MEGABYTES).consume(len(data))
    text = decode_text(data)
    # A spreadsheet saves the file with the delimiter of its locale.
    unquoted_text = re.sub(r'"[^"]*"', "", text)
    delimiter = max(
        ";\t,", key=lambda character: sum(character in line for line in unquoted_text.splitlines())
    )
    check_cell_count(text.count(delimiter))
    rows = list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter))
    has_decimal_comma = delimiter != "," and re.search(r"\d,\d", text)
    bookmark = get_table_bookmark(get_csv_table_id(name) or "")
    return [ReportedTable(_drop_blank_rows(rows), bookmark, "," if has_decimal_comma else ".")]


def _read_html(name: str, data: bytes) -> list[ReportedTable]:
    SizeBudget(_MAX_DOCUMENT_MEGABYTES).consume(len(data))
    markup = _EMBEDDED_IMAGE.sub("", decode_text(data)).encode()
    SizeBudget(MAX_TABLE_MEGABYTES).consume(len(markup))
    root = etree.fromstring(markup, etree.HTMLParser(encoding="utf-8"))
    tables = []
    for element in root.iter("table"):
        rows = [
            ["".join(cell.itertext()) for cell in row.iterchildren("th", "td")]
            for row in element.xpath("tr | thead/tr | tbody/tr")
        ]
        table_id = element.get("id", "").removeprefix("table-")
        bookmark = get_table_bookmark(table_id) if table_id else ""
        tables.append(ReportedTable(_drop_blank_rows(rows), bookmark))
    return tables


def _read_word(name: str, data: bytes) -> list[ReportedTable]:
    members = unpack_archive(name, data, SizeBudget(_MAX_DOCUMENT_MEGABYTES))
    markup = next(content for path, content in members if _WORD_BODY_NAME.fullmatch(path))
    SizeBudget(MAX_TABLE_MEGABYTES * 2).consume(len(markup))
    root = etree.fromstring(markup, etree.XMLParser(resolve_entities=False))
    tables = []
    for element in root.iter(f"{_WORD}tbl"):
        # A course's template may wrap the whole report in a table.
        if element.find(f".//{_WORD}tbl") is not None:
            continue
        rows = [
            # Word splits text into runs. Text that tracked changes have deleted is not in `t`.
            ["".join(cell.itertext(f"{_WORD}t", with_tail=False)) for cell in cells]
            for row in element.iter(f"{_WORD}tr")
            for cells in [row.iter(f"{_WORD}tc")]
        ]
        names = (start.get(f"{_WORD}name", "") for start in element.iter(f"{_WORD}bookmarkStart"))
        bookmark = next((name for name in names if name.startswith(_BOOKMARK_PREFIX)), "")
        tables.append(ReportedTable(_drop_blank_rows(rows), bookmark))
    return tables


def _drop_blank_rows(rows: list[list[str]]) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]
