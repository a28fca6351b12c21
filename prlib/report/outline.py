"""The report that a user assembles from the results of any labs."""

import dataclasses
import secrets
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from prlib.errors import InputError, LimitExceededError
from prlib.experiments.serialization import get_lab_name
from prlib.locales import LANGUAGES, Language, load_templates, translate
from prlib.report.document import (
    Analysis,
    Block,
    Document,
    Item,
    Paragraph,
    Report,
    SourceFile,
    Table,
    TitleBlock,
)
from prlib.report.experiment import ExperimentData, rerun_on_data, select_data
from prlib.report.saving import (
    MAX_ITEM_COUNT,
    MAX_SOURCE_FILE_COUNT,
    MAX_SOURCE_FILE_LENGTH,
    MAX_TITLE_LENGTH,
    SavedItem,
    SavedReport,
    SavedResult,
    SavedTable,
    encode_report,
    get_tables,
    restore_table,
    save_result,
)

MAX_OUTLINE_BYTES = 4_000_000
"""Below `MAX_EXPERIMENT_BYTES`, so that the file opens in either language, and the browser's
storage of about five million characters has room for the labs' snapshots."""

_MAX_BYTES_PER_CHARACTER = 4


@dataclass(eq=False)
class Entry:
    """An item of an outline, with what only memory holds.

    Attributes:
        item: What the experiment file and the browser store.
        reports: The complete report in each language. An item from a file starts with none.
        data: The images with which to rebuild `reports`, once they are known.
        id: Identifies the entry while others are moved or removed.
    """

    item: SavedItem
    reports: dict[Language, Report] = field(default_factory=dict)
    data: ExperimentData = None
    id: str = field(default_factory=lambda: secrets.token_hex(4))

    def get_title(self, language: Language) -> str:
        """Return the user's heading, or else the report's title and its data set."""
        if self.item.title:
            return self.item.title
        source = self.reports.get(language) or self.item.result
        if source is None:
            return translate(language, f"app.{get_lab_name(self.item.experiment)}.title")
        return " · ".join(filter(None, [source.title, source.dataset_name]))

    def restore_report(
        self, language: Language, progress: Callable[[int, int], None] | None = None
    ) -> Report:
        """Return the report, and rerun the experiment if it is not in memory.

        Args:
            language: Language of the report.
            progress: See `rerun_experiment`.

        Raises:
            InputError: If the experiment cannot be rerun; `MissingDataError` without its images.
        """
        if language not in self.reports:
            data = select_data(self.item.experiment, [self.data])
            report = rerun_on_data(self.item.experiment, data, language, progress)
            self.reports[language] = _merge_saved_content(report, self.item)
        return self.reports[language]


class Outline:
    """The title block, the items and the source files of one report. Edits are thread-safe.

    Args:
        saved_report: The initial content.

    Attributes:
        entries: The items in reading order.
        title_block: The title and the author.
        source_files: The user's programs.
    """

    def __init__(self, saved_report: SavedReport | None = None) -> None:
        saved_report = saved_report or SavedReport()
        self.entries = tuple(map(Entry, saved_report.items))
        self.title_block = saved_report.title_block
        self.source_files = saved_report.source_files
        self._lock = threading.Lock()

    def save(self) -> SavedReport:
        """Return everything but the figures."""
        items = tuple(entry.item for entry in self.entries)
        return SavedReport(self.title_block, True, items, self.source_files)

    def add_entries(self, entries: Sequence[Entry]) -> None:
        """Append those of `entries` whose experiment and results the outline does not have.

        Raises:
            LimitExceededError: If the report would have too many items or bytes.
        """
        with self._lock:
            new_entries = [entry for entry in entries if self.find_duplicate(entry) is None]
            if len(self.entries) + len(new_entries) > MAX_ITEM_COUNT:
                raise LimitExceededError("outline.error.item_count", limit=MAX_ITEM_COUNT)
            items = tuple(entry.item for entry in (*self.entries, *new_entries))
            _check_size(replace(self.save(), items=items))
            self.entries += tuple(new_entries)

    def find_duplicate(self, entry: Entry) -> Entry | None:
        """Return an entry that already has everything that `entry` holds, if there is one."""
        for other in self.entries:
            results = [other.item.result]
            results += [save_result(r, other.item.experiment) for r in other.reports.values()]
            if (
                other.item.experiment == entry.item.experiment
                and entry.item.result in results
                and entry.item.analyses.items() <= other.item.analyses.items()
                and _list_personal_cells(entry) in ([], _list_personal_cells(other))
            ):
                return other
        return None

    def move_entry(self, entry: Entry, offset: int) -> None:
        """Move `entry` by `offset` positions, but not past either end."""
        with self._lock:
            if entry in self.entries:
                entries = [other for other in self.entries if other is not entry]
                entries.insert(max(self.entries.index(entry) + offset, 0), entry)
                self.entries = tuple(entries)

    def remove_entry(self, entry: Entry) -> None:
        """Remove `entry`, if the outline has it."""
        with self._lock:
            self.entries = tuple(other for other in self.entries if other is not entry)

    def rename_entry(self, entry: Entry, title: str) -> None:
        """Set the heading of `entry`. A blank one selects the default."""
        entry.item = replace(entry.item, title=title.strip()[:MAX_TITLE_LENGTH])

    def set_analysis(self, entry: Entry, key: str, text: str) -> None:
        """Set the text of the `Analysis` block `key`."""
        analyses = entry.item.analyses | {key: text}
        entry.item = replace(entry.item, analyses={k: v for k, v in analyses.items() if v})

    def attach_source_files(self, files: Iterable[SourceFile]) -> None:
        """Attach all of `files` or none. A file replaces an earlier one of the same name.

        Raises:
            LimitExceededError: If the report would have too many files or bytes.
        """
        with self._lock:
            source_files = tuple({f.name: f for f in (*self.source_files, *files)}.values())
            if len(source_files) > MAX_SOURCE_FILE_COUNT:
                raise LimitExceededError("outline.error.file_count", limit=MAX_SOURCE_FILE_COUNT)
            _check_size(replace(self.save(), source_files=source_files))
            self.source_files = source_files

    def remove_source_file(self, name: str) -> None:
        """Remove the source file `name`, if the outline has it."""
        self.source_files = tuple(file for file in self.source_files if file.name != name)


def create_entry(experiment: Any, build_report: Callable[[Language], Report]) -> Entry:
    """Build a result's report in every language, so that no later change can affect it."""
    reports = {language: build_report(language) for language in LANGUAGES}
    return Entry(SavedItem(experiment, result=save_result(reports["en"], experiment)), reports)


def read_source_file(name: str, data: bytes) -> SourceFile:
    """Decode a program as text with LF line endings. It is never executed.

    Raises:
        InputError: If the file is empty, binary or too long.
    """
    from prlib.datasets.io.text_encoding import decode_text

    name = name[-MAX_TITLE_LENGTH:]
    text = decode_text(data[: _MAX_BYTES_PER_CHARACTER * (MAX_SOURCE_FILE_LENGTH + 2)])
    if "\0" in text:
        raise InputError("outline.error.binary_file", name=name)
    if len(text) > MAX_SOURCE_FILE_LENGTH:
        raise LimitExceededError(
            "outline.error.long_source_file", name=name, limit=MAX_SOURCE_FILE_LENGTH
        )
    if not text.strip():
        raise InputError("files.error.empty_file", name=name)
    return SourceFile(name, text.replace("\r\n", "\n").replace("\r", "\n"))


def create_document(
    entries: Sequence[Entry],
    title_block: TitleBlock,
    source_files: tuple[SourceFile, ...],
    language: Language,
    *,
    is_assembled: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Document, SavedReport]:
    """Prepare the arguments of the exporters.

    An item that cannot be rerun keeps its saved tables, with a sentence that says why.

    Args:
        entries: At least one item.
        title_block: The title and the author.
        source_files: The user's programs.
        language: Language of the document.
        is_assembled: See `SavedReport`.
        progress: See `rerun_experiment`.

    Raises:
        InputError: If an item has no saved tables, and cannot be rerun.
    """
    items, saved_items = [], []
    for entry in entries:
        saved_item = entry.item
        try:
            report = entry.restore_report(language, progress)
            saved_item = replace(saved_item, result=save_result(report, saved_item.experiment))
        except InputError as error:
            if saved_item.result is None:
                raise
            notice = translate(language, "outline.figures_omitted", reason=error.message)
            report = create_saved_report(saved_item.result, [Paragraph(notice)])
        items.append(Item(report, saved_item.title, saved_item.analyses))
        saved_items.append(saved_item)
    saved_report = SavedReport(title_block, is_assembled, tuple(saved_items), source_files)
    return Document(language, items, title_block, source_files), saved_report


def create_saved_report(result: SavedResult, first_blocks: Sequence[Block] = ()) -> Report:
    """Build a report of the saved tables and the places for their analysis."""
    return Report(
        result.title,
        result.language,
        [*first_blocks, *_restore_blocks(result.blocks)],
        result.settings,
        list(result.credits),
        topics=result.topics,
        dataset_name=result.dataset_name,
        appendix=_restore_blocks(result.appendix),
    )


def _list_personal_cells(entry: Entry) -> list[str]:
    """Return the enrolled names in the tables of `entry`, which its saved result omits."""
    return [
        cell
        for report in entry.reports.values()
        for table in get_tables(report)
        for column in table.personal_columns
        for cell in table.rows.get(column, ())
    ]


def _restore_blocks(saved_blocks: Iterable[SavedTable | str]) -> list[Block]:
    return [
        restore_table(block) if isinstance(block, SavedTable) else Analysis(block)
        for block in saved_blocks
        if isinstance(block, SavedTable) or _has_question(block)
    ]


def _has_question(analysis_key: str) -> bool:
    return f"question.{analysis_key}" in load_templates("en", "course")


def _merge_saved_content(report: Report, item: SavedItem) -> Report:
    """Keep what a rerun does not give: the measured times, and the tables of other uploads."""
    if item.result is None:
        return report
    saved_tables = {table.name: table for table in item.result.tables}
    blocks = [_restore_times(block, saved_tables) for block in report.blocks]
    present_keys = {table.name for table in get_tables(report)}
    present_keys |= {block.key for block in blocks if isinstance(block, Analysis)}
    blocks += _restore_blocks(
        block
        for block in item.result.blocks
        if (block.name if isinstance(block, SavedTable) else block) not in present_keys
    )
    topics = tuple(dict.fromkeys([*report.topics, *item.result.topics]))
    return dataclasses.replace(report, blocks=blocks, topics=topics)


def _restore_times(block: Block, saved_tables: dict[str, SavedTable]) -> Block:
    """Copy the saved times, which the user's analysis may quote, into a recomputed table."""
    if not isinstance(block, Table) or block.name not in saved_tables:
        return block
    saved_rows = restore_table(saved_tables[block.name]).rows
    if saved_rows.shape != block.rows.shape:
        return block
    rows = block.rows.copy()
    for index, column in enumerate(rows.columns):
        if column in block.time_columns:
            rows.isetitem(index, saved_rows.iloc[:, index].array)
    return dataclasses.replace(block, rows=rows)


def _check_size(report: SavedReport) -> None:
    data = encode_report(report) if report.items else msgspec.json.encode(report)
    if len(data) > MAX_OUTLINE_BYTES:
        raise LimitExceededError("outline.error.size", limit=MAX_OUTLINE_BYTES // 1_000_000)
