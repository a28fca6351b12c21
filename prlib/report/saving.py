"""The report as the experiment file stores it: settings, tables and the user's text, no figures."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple
from numbers import Integral, Real
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

import prlib
from prlib.errors import InputError, LimitExceededError
from prlib.experiments.revisions import get_method_revisions
from prlib.experiments.serialization import (
    convert_experiment,
    decode_experiment_file,
    encode_experiment,
    wrap_validation_errors,
)
from prlib.locales import Language
from prlib.report.document import Analysis, Document, Report, SourceFile, Table, TitleBlock

MAX_ITEM_COUNT = 30
MAX_BLOCK_COUNT = 200
MAX_TITLE_LENGTH = 200
MAX_ANALYSIS_LENGTH = 10_000
MAX_SOURCE_FILE_COUNT = 20
MAX_SOURCE_FILE_LENGTH = 200_000

type Cell = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | float | str | None
type Title = Annotated[str, Meta(max_length=MAX_TITLE_LENGTH)]


class SavedTable(msgspec.Struct, frozen=True, omit_defaults=True):
    """A `Table` of built-in values.

    Attributes:
        name: See `Table`. It becomes part of a file name.
        caption: See `Table`.
        header: The column names.
        rows: The cells, with None for a missing value.
        time_columns: See `Table`.
        is_reproducible: See `Table`.

    Raises:
        InputError: If a row and the header differ in length.
    """

    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,100}\Z")]
    caption: str
    header: Annotated[tuple[str, ...], Meta(min_length=1, max_length=1000)]
    rows: tuple[tuple[Cell, ...], ...]
    time_columns: tuple[str, ...] = ()
    is_reproducible: bool = True

    def __post_init__(self) -> None:
        if any(len(row) != len(self.header) for row in self.rows):
            raise InputError("outline.error.ragged_table", name=self.name)


class SavedResult(msgspec.Struct, frozen=True):
    """What a `Report` says without its figures, which may show faces.

    Attributes:
        title: Name of the lab or of the experiment.
        language: Language of the text.
        dataset_name: Name of the data set.
        topics: Keys of the methods used.
        settings: Formatted settings by label.
        credits: Citations of the data.
        blocks: The tables of the results, and the key of each `Analysis`, in reading order.
        appendix: The tables of the appendix.
        prlib_version: The release that computed the tables.
        method_revisions: The result of `get_method_revisions` in that release.

    Raises:
        InputError: If two tables have the same name, or two analyses the same key.
    """

    title: str
    language: Language
    dataset_name: str = ""
    topics: tuple[str, ...] = ()
    settings: dict[str, str] = {}
    credits: tuple[str, ...] = ()
    blocks: Annotated[tuple[SavedTable | str, ...], Meta(max_length=MAX_BLOCK_COUNT)] = ()
    appendix: Annotated[tuple[SavedTable, ...], Meta(max_length=MAX_BLOCK_COUNT)] = ()
    prlib_version: str = ""
    method_revisions: dict[str, int] = {}

    def __post_init__(self) -> None:
        analysis_keys = [block for block in self.blocks if isinstance(block, str)]
        for names in ([table.name for table in self.tables], analysis_keys):
            for name, count in Counter(names).items():
                if count > 1:
                    raise InputError("outline.error.duplicate_block", name=name[:MAX_TITLE_LENGTH])

    @property
    def tables(self) -> list[SavedTable]:
        """The tables of the results and of the appendix."""
        return [block for block in (*self.blocks, *self.appendix) if isinstance(block, SavedTable)]


class SavedItem(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One experiment of a report.

    Attributes:
        experiment: The settings and the data. In a file, the first item's is at the top level.
        title: The user's heading, or "" for the default.
        analyses: The user's text, by `Analysis.key`.
        result: None if the file holds only settings, as a version 1 file does.
    """

    experiment: Any = None
    title: Title = ""
    analyses: dict[str, Annotated[str, Meta(max_length=MAX_ANALYSIS_LENGTH)]] = {}
    result: SavedResult | None = None


class SavedReport(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A whole report.

    Attributes:
        title_block: The title and the author.
        is_assembled: Whether the user added the items, rather than exported a page's results.
        items: The experiments, in reading order.
        source_files: The user's programs.

    Raises:
        LimitExceededError: If a field of the title block or a source file is too long.
    """

    title_block: TitleBlock = TitleBlock()
    is_assembled: bool = False
    items: Annotated[tuple[SavedItem, ...], Meta(max_length=MAX_ITEM_COUNT)] = ()
    source_files: Annotated[tuple[SourceFile, ...], Meta(max_length=MAX_SOURCE_FILE_COUNT)] = ()

    def __post_init__(self) -> None:
        names = [*astuple(self.title_block), *(file.name for file in self.source_files)]
        if max(map(len, names)) > MAX_TITLE_LENGTH:
            raise LimitExceededError("outline.error.long_title", limit=MAX_TITLE_LENGTH)
        for file in self.source_files:
            if len(file.text) > MAX_SOURCE_FILE_LENGTH:
                raise LimitExceededError(
                    "outline.error.long_source_file", name=file.name, limit=MAX_SOURCE_FILE_LENGTH
                )

    @property
    def has_user_content(self) -> bool:
        """Whether the report is more than the results of one page."""
        has_front_or_back_matter = self.title_block != TitleBlock() or bool(self.source_files)
        return self.is_assembled or len(self.items) > 1 or has_front_or_back_matter


def save_table(table: Table) -> SavedTable:
    """Convert the cells of `table` to built-in values, without its `personal_columns`."""
    rows = table.rows.drop(columns=list(table.personal_columns), errors="ignore")
    cells = rows.to_numpy(dtype=object, na_value=None)
    return SavedTable(
        table.name,
        str(table.caption),
        tuple(map(str, rows.columns)),
        tuple(tuple(map(_convert_cell, row)) for row in cells),
        tuple(map(str, table.time_columns)),
        table.is_reproducible,
    )


def restore_table(table: SavedTable) -> Table:
    """Invert `save_table`. A column of integers stays integral despite missing values."""
    import pandas as pd

    columns = {}
    for index in range(len(table.header)):
        cells = [row[index] for row in table.rows]
        is_integral = {type(cell) for cell in cells} == {int, type(None)}
        columns[index] = pd.Series(cells, dtype="Int64" if is_integral else None)
    return Table(
        table.name,
        table.caption,
        pd.DataFrame(columns).set_axis(list(table.header), axis=1),
        time_columns=table.time_columns,
        is_reproducible=table.is_reproducible,
    )


def save_result(report: Report, experiment: msgspec.Struct) -> SavedResult:
    """Extract what the experiment file stores of the report of `experiment`."""
    return SavedResult(
        title=str(report.title),
        language=report.language,
        dataset_name=str(report.dataset_name),
        topics=tuple(report.topics),
        settings={str(label): str(value) for label, value in report.settings.items()},
        credits=tuple(map(str, report.credits)),
        blocks=tuple(
            save_table(block) if isinstance(block, Table) else block.key
            for block in report.blocks
            if isinstance(block, Table | Analysis)
        ),
        appendix=tuple(map(save_table, _select_tables(report.appendix))),
        prlib_version=prlib.__version__,
        method_revisions=get_method_revisions(experiment),
    )


def get_tables(report: Report) -> list[Table]:
    """Return the tables of the results and of the appendix of `report`."""
    return _select_tables([*report.blocks, *report.appendix])


def encode_report_file(report: Report | Document, experiment: msgspec.Struct) -> bytes:
    """Encode the experiment file that accompanies an exported report.

    Args:
        report: What is exported.
        experiment: For a `Report`, the experiment that produced it. For a `Document`, its
            `SavedReport`.
    """
    if isinstance(experiment, SavedReport):
        return encode_report(experiment)
    assert isinstance(report, Report)
    item = SavedItem(experiment, result=save_result(report, experiment))
    return encode_report(SavedReport(items=(item,)))


def encode_report(report: SavedReport) -> bytes:
    """Encode a report with at least one item as an experiment file."""
    first_item, *other_items = report.items
    items = (replace(first_item, experiment=None), *other_items)
    return encode_experiment(first_item.experiment, replace(report, items=items))


def decode_report(data: bytes) -> SavedReport:
    """Decode an experiment file of any version. One with only settings gives one item.

    Raises:
        InputError: As for `prlib.experiments.serialization.decode_experiment_file`.
    """
    file = decode_experiment_file(data)
    with wrap_validation_errors():
        report = msgspec.convert(file.report or {}, SavedReport)
        first_item, *other_items = report.items or [SavedItem()]
        items = (replace(first_item, experiment=file.experiment), *convert_items(other_items))
    return replace(report, items=items)


def convert_items(items: Iterable[SavedItem]) -> list[SavedItem]:
    """Validate the experiments of decoded items, whose type depends on their lab.

    Raises:
        msgspec.ValidationError: An experiment is invalid.
    """
    return [replace(item, experiment=convert_experiment(item.experiment)) for item in items]


def _select_tables(blocks: Iterable[object]) -> list[Table]:
    return [block for block in blocks if isinstance(block, Table)]


def _convert_cell(value: object) -> Cell:
    if value is None:
        return None
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        return float(value)
    return str(value)
