"""Rerunning a submission's experiments, and comparing the results with its tables."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import msgspec

import prlib
from prlib.errors import InputError
from prlib.experiments.serialization import EXPERIMENT_FILE_NAME, get_lab_name
from prlib.jobs import JobCancelledError
from prlib.locales import Language, Message
from prlib.report.check.exemptions import Exemption, find_exemptions
from prlib.report.check.submissions import Submission
from prlib.report.check.table_comparison import (
    CellDifference,
    TableComparison,
    compare_tables,
    normalise_text,
)
from prlib.report.check.table_files import ReportedTable, TableFile, get_csv_table_id
from prlib.report.document import get_table_bookmark, get_table_id
from prlib.report.experiment import ExperimentData, MissingDataError, rerun_on_data, select_data
from prlib.report.saving import SavedItem, SavedTable, get_tables, save_table

type Status = Literal["reproduced", "partly_verified", "unverified", "differs", "damaged"]
type DataFinder = Callable[[Any], Iterable[ExperimentData]]
"""Returns the face sets or photos that may be those of an experiment."""

# Tables without results: the settings, which the exporter adds, and the live stream's times.
_UNCHECKED_TABLE_NAMES = ("settings", "frame-rates")
_MIN_HEADER_OVERLAP = 0.5
_MAX_UNMARKED_CANDIDATES = 50
_CHINESE_CHARACTER = re.compile(r"[\u4e00-\u9fff]")

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Difference:
    """A reported number that is not the expected one.

    Attributes:
        table_id: The `get_table_id` of its table.
        cell: Its position and both values.
    """

    table_id: str
    cell: CellDifference


@dataclass
class Verdict:
    """The outcome of checking a submission.

    Attributes:
        submission: What was checked.
        match_count: The number of distinct cells whose numbers a rerun has reproduced.
        differences: The names of the files that have each difference.
        limitations: Sentences that say what could not be verified, and why.
        compared_names: The files that had tables to compare. All CSV files count as one.
        has_missing_data: Whether a face set or a photo was not available.
    """

    submission: Submission
    match_count: int = 0
    differences: dict[Difference, list[str]] = field(default_factory=dict)
    limitations: list[Message] = field(default_factory=list)
    compared_names: list[str] = field(default_factory=list)
    has_missing_data: bool = False

    @property
    def status(self) -> Status:
        """The summary. Only ``"differs"`` is evidence against the report."""
        if self.submission.report is None:
            return "damaged"
        if self.differences:
            return "differs"
        if not self.match_count:
            return "unverified"
        return "partly_verified" if self.limitations else "reproduced"

    def add_limitation(self, message: Message) -> None:
        """Record `message`, unless it is a repetition."""
        if message not in self.limitations:
            self.limitations.append(message)


@dataclass(frozen=True)
class _Reference:
    """A table to compare with: recomputed, or else as the experiment file has it."""

    table_id: str
    table: SavedTable
    is_recomputed: bool
    compare_words: bool
    # Only a difference needs the exemptions, which can take as long as the rerun.
    get_exemptions: Callable[[], list[Exemption]] = list

    @property
    def bookmark(self) -> str:
        return get_table_bookmark(self.table_id)


class Checker:
    """Checks submissions, and runs each distinct experiment once.

    Args:
        find_data: Supplies the images that are not built in.
        progress: See `prlib.report.experiment.rerun_experiment`.
    """

    def __init__(
        self,
        find_data: DataFinder = lambda _: (),
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self._find_data = find_data
        self._progress = progress
        self._tables_by_input: dict[tuple[bytes, Language], list[SavedTable]] = {}

    def check_submission(self, submission: Submission) -> Verdict:
        """Compare every table of `submission` with a rerun. Bad input raises no exception."""
        verdict = Verdict(submission)
        if submission.report is None:
            assert submission.error is not None
            verdict.add_limitation(submission.error.message)
            return verdict
        files = [_collect_saved_tables(submission.report.items), *submission.files]
        references: list[_Reference] = []
        for number, item in enumerate(submission.report.items, 1):
            references += self._create_references(number, item, verdict)
        _compare_files(_merge_csv_files(files), references, verdict)

        known_ids = {reference.table_id for reference in references}
        for file in submission.files:
            table_id = get_csv_table_id(file.name) if file.format == "csv" else None
            if file.error:
                verdict.add_limitation(file.error.message)
            elif references and table_id and not _is_accounted_for(table_id, known_ids):
                verdict.add_limitation(Message("check.reason.not_recomputed", table=table_id))
        if not (verdict.match_count or verdict.differences or verdict.limitations):
            verdict.add_limitation(Message("check.reason.no_tables"))
        return verdict

    def _create_references(
        self, item_number: int, item: SavedItem, verdict: Verdict
    ) -> Iterator[_Reference]:
        language = item.result.language if item.result else _infer_language(verdict.submission)
        recomputed_tables: list[SavedTable] | None = None
        try:
            data = select_data(item.experiment, self._find_data(item.experiment))
            recomputed_tables = self._compute_tables(item.experiment, data, language)
        except MissingDataError as error:
            verdict.add_limitation(error.message)
            verdict.has_missing_data = True
        except InputError as error:
            verdict.add_limitation(Message("check.reason.cannot_rerun", reason=error.message))
        except JobCancelledError:
            raise
        except Exception as error:  # One submission must not end the check of the others.
            _logger.exception("The rerun of %r failed.", verdict.submission.name)
            verdict.add_limitation(Message("check.reason.failed", name=type(error).__name__))

        is_same_release = bool(item.result and item.result.prlib_version == prlib.__version__)
        get_exemptions = cache(lambda: list(find_exemptions(item, data, language)))
        for table in recomputed_tables or ():
            table_id = get_table_id(item_number, table.name)
            yield _Reference(table_id, table, True, is_same_release, get_exemptions)
        recomputed_names = {table.name for table in recomputed_tables or ()}
        for table in item.result.tables if item.result else ():
            if table.name not in (*recomputed_names, *_UNCHECKED_TABLE_NAMES):
                table_id = get_table_id(item_number, table.name)
                yield _Reference(table_id, table, False, True)
                if recomputed_tables is not None:
                    verdict.add_limitation(Message("check.reason.not_recomputed", table=table_id))

    def _compute_tables(self, experiment: Any, data: Any, language: Language) -> list[SavedTable]:
        key = (msgspec.json.encode(experiment), language)
        if key not in self._tables_by_input:
            if get_lab_name(experiment) == "linear":
                from prlib.report.linear import rerun_tables

                tables = rerun_tables(experiment, language)
            else:
                tables = get_tables(rerun_on_data(experiment, data, language, self._progress))
            self._tables_by_input[key] = [save_table(t) for t in tables if t.is_reproducible]
        return self._tables_by_input[key]


def _is_accounted_for(table_id: str, known_ids: set[str]) -> bool:
    return table_id in known_ids or table_id.endswith(_UNCHECKED_TABLE_NAMES)


def _infer_language(submission: Submission) -> Language:
    """Infer the language of a version 1 report from the headers of its tables."""
    headers = ["".join(table.header) for file in submission.files for table in file.tables]
    chinese_count = sum(bool(_CHINESE_CHARACTER.search(header)) for header in headers)
    return "zh" if chinese_count > len(headers) / 2 else "en"


def _collect_saved_tables(items: Iterable[SavedItem]) -> TableFile:
    tables = tuple(
        ReportedTable(
            [["" if cell is None else str(cell) for cell in row] for row in (t.header, *t.rows)],
            get_table_bookmark(get_table_id(number, t.name)),
        )
        for number, item in enumerate(items, 1)
        for t in (item.result.tables if item.result else ())
    )
    return TableFile(EXPERIMENT_FILE_NAME, "json", tables)


def _merge_csv_files(files: list[TableFile]) -> list[TableFile]:
    csv_tables = tuple(table for file in files if file.format == "csv" for table in file.tables)
    return [*(f for f in files if f.format != "csv"), TableFile("CSV", "csv", csv_tables)]


def _compare_files(files: list[TableFile], references: list[_Reference], verdict: Verdict) -> None:
    exported_headers = {table.bookmark: table.header for table in files[-1].tables}
    match_counts: dict[str, int] = {}
    for file in files:
        for reference, comparison in _match_tables(file, references, exported_headers):
            if file.name not in verdict.compared_names:
                verdict.compared_names.append(file.name)
            if reference.is_recomputed:
                previous_count = match_counts.get(reference.table_id, 0)
                match_counts[reference.table_id] = max(previous_count, comparison.match_count)
            _record_comparison(comparison, reference, file.name, verdict)
    verdict.match_count = sum(match_counts.values())


def _record_comparison(
    comparison: TableComparison, reference: _Reference, file_name: str, verdict: Verdict
) -> None:
    def find_exemption(cell: CellDifference) -> Exemption | None:
        exemptions = reference.get_exemptions()
        return next((e for e in exemptions if e.covers(reference.table.name, cell)), None)

    for cell in comparison.differences:
        if exemption := find_exemption(cell):
            verdict.add_limitation(exemption.reason)
        else:
            file_names = verdict.differences.setdefault(Difference(reference.table_id, cell), [])
            file_names.append(file_name)
    for label in comparison.added_labels:
        exemption = find_exemption(CellDifference(label, "", "", ""))
        message = Message("check.reason.added", label=label, table=reference.table_id)
        verdict.add_limitation(exemption.reason if exemption else message)


def _match_tables(
    file: TableFile, references: list[_Reference], exported_headers: dict[str, list[str]]
) -> Iterator[tuple[_Reference, TableComparison]]:
    """Pair the tables of `file` with references, by bookmark or else by their contents.

    A version 1 report has no bookmarks, and editing a Word file can remove them. Of several
    tables with a reference's header, the most similar one is taken to be the exported one.
    """

    def compare(table: ReportedTable, reference: _Reference) -> TableComparison:
        is_editable = file.format == "word"
        return compare_tables(
            table, reference.table, is_editable=is_editable, compare_words=reference.compare_words
        )

    unmarked_headers = {
        table: set(map(normalise_text, table.header)) for table in file.tables if not table.bookmark
    }
    tables_by_bookmark = defaultdict(list)
    for table in file.tables:
        tables_by_bookmark[table.bookmark].append(table)
    candidates = []
    for reference in references:
        marked_tables = tables_by_bookmark[reference.bookmark]
        for table in marked_tables:
            yield reference, compare(table, reference)
        if marked_tables:
            continue
        header = exported_headers.get(reference.bookmark, reference.table.header)
        names = set(map(normalise_text, header))
        overlaps = {
            table: len(names & other_names) / max(len(names), len(other_names))
            for table, other_names in unmarked_headers.items()
        }
        similar_tables = [table for table in overlaps if overlaps[table] > _MIN_HEADER_OVERLAP]
        for table in similar_tables[:_MAX_UNMARKED_CANDIDATES]:
            comparison = compare(table, reference)
            # A student's own table may have some of the same columns.
            if names <= unmarked_headers[table] or (
                comparison.match_count > len(comparison.differences)
            ):
                rank = (len(comparison.differences) - comparison.match_count, -overlaps[table])
                candidates.append((rank, reference, table, comparison))

    used_ids, used_tables = set(), set()
    for _, reference, table, comparison in sorted(candidates, key=lambda entry: entry[0]):
        if reference.table_id not in used_ids and table not in used_tables:
            used_ids.add(reference.table_id)
            used_tables.add(table)
            yield reference, comparison
