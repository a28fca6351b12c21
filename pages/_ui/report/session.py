"""The state of the report that the user assembles, and of the last opened one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, override

import msgspec
from msgspec.structs import replace

from pages._ui.server.lab_session import LabSession
from prlib.errors import InputError
from prlib.experiments.serialization import get_lab_name
from prlib.jobs import Job
from prlib.locales import Language, Message
from prlib.report.document import Report
from prlib.report.experiment import ExperimentData
from prlib.report.outline import Entry, Outline, create_entry
from prlib.report.saving import SavedReport, convert_items

if TYPE_CHECKING:
    from prlib.report.check.submissions import Submission
    from prlib.report.check.verification import Verdict

_ENTRY_BYTE_COUNT = 4 * 2**20
"""An estimate for the charts of one report in both languages."""


class ReportSession(LabSession[SavedReport]):
    """The outline of one tab.

    Attributes:
        outline: The report being assembled.
        selected_entry_id: The item that the Report page shows.
        additions: The jobs of "Add to report" that are running, and the latest one.
        removal: The index and the entry that were last removed, until that is undone.
        submission: The opened file whose check is displayed, or None.
        offered_report: An opened report that would replace the user's own, until they decide.
        error: Why the last edit was refused, or None.
    """

    lab_name = "report"
    snapshot_type = SavedReport

    def __init__(self) -> None:
        self.outline = Outline()
        self.selected_entry_id: str | None = None
        self.additions: list[Job[None]] = []
        self.removal: tuple[int, Entry] | None = None
        self.submission: Submission | None = None
        self.offered_report: SavedReport | None = None
        self.error: InputError | None = None
        # The outline as it is in a file, so that replacing it loses nothing.
        self._unedited_report = self.outline.save()
        self._data_by_lab: dict[str, tuple[str | None, ExperimentData]] = {}
        self._check_inputs: object = None

    @override
    def create_snapshot(self) -> SavedReport:
        return self.outline.save()

    @override
    def restore_snapshot(self, snapshot: SavedReport) -> None:
        self.outline = Outline(replace(snapshot, items=tuple(convert_items(snapshot.items))))

    @override
    def get_byte_count(self) -> int:
        entries = self.outline.entries
        arrays = {id(e.data): getattr(e.data, "images", e.data) for e in entries}
        image_bytes = sum(getattr(array, "nbytes", 0) for array in arrays.values())
        return _ENTRY_BYTE_COUNT * len(entries) + image_bytes

    @override
    def close(self) -> None:
        for job in self.additions:
            job.cancel()

    @property
    def has_items(self) -> bool:
        """Whether the user has added a result, even if it is still being built."""
        return bool(self.outline.entries) or any(job.is_running for job in self.additions)

    @property
    def selected_entry(self) -> Entry | None:
        """The selected item, or else the first one. None if there is no item."""
        entries = self.outline.entries
        selected_entries = (entry for entry in entries if entry.id == self.selected_entry_id)
        return next(selected_entries, entries[0] if entries else None)

    def add_result(
        self,
        experiment: msgspec.Struct,
        build_report: Callable[[Language], Report],
        on_added: Callable[[], None],
    ) -> None:
        """Start a job that builds a result and appends it, in the order of the calls.

        Args:
            experiment: The settings and the data of the result.
            build_report: Builds its report. It must not read a session.
            on_added: Called on the job's thread after the outline has changed.
        """
        earlier_jobs = [job for job in self.additions if job.is_running]
        if any(job.inputs == experiment for job in earlier_jobs):
            return

        def add_entry(job: Job[None]) -> None:
            job.report_progress(0, Message("outline.add.progress"))
            entry = create_entry(experiment, build_report)
            for earlier_job in earlier_jobs:
                earlier_job.wait()
            job.report_progress(1, Message("outline.add.progress"))
            self.outline.add_entries([entry])
            on_added()

        self.additions = [*earlier_jobs, Job(add_entry, experiment)]

    def remove_entry(self, entry: Entry) -> None:
        """Remove an item, and keep it for `undo_removal`."""
        if entry in self.outline.entries:
            self.removal = self.outline.entries.index(entry), entry
            self.outline.remove_entry(entry)

    def undo_removal(self) -> None:
        """Insert the last removed item at its former index."""
        if self.removal is None:
            return
        index, entry = self.removal
        if self._try_adding([entry]):
            self.outline.move_entry(entry, index + 1 - len(self.outline.entries))
            self.selected_entry_id, self.removal = entry.id, None

    def provide_data(self, experiment: Any, data: ExperimentData) -> None:
        """Record a lab's current images, and give them to the items that were made with them."""
        if data is not None:
            self._data_by_lab[get_lab_name(experiment)] = experiment.digest, data
            self._bind_data()

    def open_submission(self, submission: Submission, *, add_results: bool) -> None:
        """Check an opened file, and load the report in it unless that would lose the user's edits.

        Args:
            submission: A valid submission.
            add_results: Whether to load a report that is only the export of one page, too.

        Raises:
            LimitExceededError: If its results do not fit in the outline.
        """
        report = submission.report
        assert report is not None
        has_tables = bool(submission.files) or any(item.result for item in report.items)
        if has_tables:
            self.submission, self._check_inputs = submission, None
        if not report.has_user_content:
            if add_results:
                self.outline.add_entries([Entry(item) for item in report.items])
                self._bind_data()
            return
        keeps_items = add_results or report.is_assembled or len(report.items) > 1
        self.offered_report = report if keeps_items else replace(report, items=())
        if self.outline.save() in (self._unedited_report, Outline().save()):
            self.accept_offer()

    def accept_offer(self) -> None:
        """Replace the outline with `offered_report`."""
        if self.offered_report is not None:
            self.outline = Outline(self.offered_report)
            self._unedited_report = self.outline.save()
            self.offered_report = self.removal = None
            self._bind_data()

    def merge_offer(self) -> None:
        """Append the items of `offered_report` to the outline."""
        if self.offered_report and self._try_adding(list(map(Entry, self.offered_report.items))):
            self.offered_report = None
            self._bind_data()

    def dismiss_submission(self) -> None:
        """Stop checking and offering the opened file."""
        self.submission = self.offered_report = self.error = None
        self.jobs.discard("check")

    def get_check_job(self) -> Job[Verdict] | None:
        """Return the check of `submission`. It starts again when missing data may have arrived."""
        submission = self.submission
        if submission is None:
            return None
        job = self.jobs.get("check", self._check_inputs) if self._check_inputs else None
        if job and not (job.result and job.result.has_missing_data):
            return job
        digests = [digest for digest, _ in self._data_by_lab.values()]
        candidates = [entry.data for entry in self.outline.entries]
        candidates += [data for _, data in self._data_by_lab.values()]
        if job is None:
            self.jobs.discard("check")

        def check_submission(job: Job[Verdict]) -> Verdict:
            from prlib.report.check.verification import Checker

            message = Message("check.checking")
            job.report_progress(0, message)
            checker = Checker(lambda _: candidates, partial(report_job_progress, job, message))
            return checker.check_submission(submission)

        self._check_inputs = ("digests", *digests)
        return self.jobs.get_or_start("check", self._check_inputs, check_submission)

    def get_restore_job(self, entry: Entry, language: Language) -> Job[Report]:
        """Return the job that rebuilds the figures of an item from a file or a snapshot."""
        message = Message("outline.restoring")

        def restore_report(job: Job[Report]) -> Report:
            job.report_progress(0, message)
            return entry.restore_report(language, partial(report_job_progress, job, message))

        inputs = (entry.id, language, entry.data is None)
        return self.jobs.get_or_start("restore", inputs, restore_report)

    def _try_adding(self, entries: list[Entry]) -> bool:
        self.error = None
        try:
            self.outline.add_entries(entries)
        except InputError as error:
            self.error = error.with_traceback(None)
        return self.error is None

    def _bind_data(self) -> None:
        for entry in self.outline.entries:
            experiment = entry.item.experiment
            digest, data = self._data_by_lab.get(get_lab_name(experiment), (None, None))
            if digest and digest == experiment.digest and not entry.reports:
                entry.data = data


def report_job_progress(job: Job[Any], message: Message, completed: float, total: float) -> None:
    """Pass the progress of a rerun to `job`, which makes the rerun cancellable."""
    job.report_progress(completed / max(total, 1), message)
