"""The "Download report" button of the labs and of the Report page."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pages._ui.common.downloads import render_download_button
from pages._ui.common.i18n import get_language, t
from pages._ui.report.session import ReportSession, report_job_progress
from prlib.errors import InputError
from prlib.jobs import Job
from prlib.locales import Language, Message
from prlib.report.document import Report, TitleBlock
from prlib.report.outline import Entry, create_document
from prlib.report.saving import SavedItem

type Result = tuple[Any, Callable[[Language], Report]]
"""An experiment, and a function that builds its report without reading a session."""

_BUILD_FRACTION = 0.2
_RENDER_FRACTION = 0.75
_MAX_FILE_STEM_LENGTH = 60


def render_report_download(
    session: ReportSession, page_name: str, current_result: Result | None = None
) -> str:
    """Render the button that downloads the added results, or `current_result` if there are none.

    Returns:
        The key to pass to `render_download_progress`.
    """
    key = f"{page_name}.report"
    language = get_language()
    is_assembled = session.has_items
    additions = session.additions

    def create_archive(job: Job[bytes]) -> bytes:
        message = Message("report.download.building")
        job.report_progress(0, message)
        # The exporters are slow to import, so they load on the first download.
        from prlib.report.chart_workers import start_workers

        start_workers()
        from prlib.report.export import create_report_zip

        def report_rendering(fraction: float) -> None:
            total_fraction = _BUILD_FRACTION + _RENDER_FRACTION * fraction
            job.report_progress(total_fraction, Message("report.download.rendering"))

        for addition in additions:
            addition.wait()
        outline = session.outline
        entries = outline.entries
        if current_result and not is_assembled:
            experiment, build_report = current_result
            entries = (Entry(SavedItem(experiment), {language: build_report(language)}),)
        if not entries:
            raise InputError("outline.empty")
        document, saved_report = create_document(
            entries,
            outline.title_block,
            outline.source_files,
            language,
            is_assembled=is_assembled,
            progress=partial(report_job_progress, job, message),
        )
        report_rendering(0)
        return create_report_zip(document, saved_report, report_rendering)

    default_stem = "prlib" if is_assembled else f"prlib-{page_name}"
    render_download_button(
        t("report.download.label"),
        create_archive,
        key=key,
        file_name=f"{_format_author(session.outline.title_block) or default_stem}-report.zip",
        mime_type="application/zip",
        show_progress=False,
        help=t("report.download.help"),
        type="primary",
        disabled=current_result is None and not is_assembled,
    )
    return key


def _format_author(title_block: TitleBlock) -> str:
    """Join the student number and the name with characters that every file system allows."""
    words = re.findall(r"\w+", f"{title_block.student_number} {title_block.name}")
    return "-".join(words)[:_MAX_FILE_STEM_LENGTH]
