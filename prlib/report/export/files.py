"""The set of files that make up an exported report, as a zip archive or a directory."""

from pathlib import Path

import msgspec

from prlib.experiments.serialization import EXPERIMENT_FILE_NAME
from prlib.report.document import Document, Item, Report
from prlib.report.export.archive import create_zip
from prlib.report.export.figures import ProgressCallback
from prlib.report.export.html import render_html
from prlib.report.export.numbering import NumberedFigure, NumberedTable, create_numbered_report
from prlib.report.export.word import render_word_document
from prlib.report.output_directory import write_files
from prlib.report.saving import encode_report_file
from prlib.report.tables import encode_csv, format_latex_table


def create_report_files(
    report: Report | Document,
    experiment: msgspec.Struct,
    on_progress: ProgressCallback | None = None,
) -> dict[str, bytes]:
    """Render a report in every format.

    Args:
        report: A document, or the report of one experiment.
        experiment: The experiment that produced it, which is saved as ``experiment.json``.
        on_progress: Called with the fraction of the charts rendered so far, which dominate the
            time. It may raise an exception to cancel the export.

    Returns:
        The contents of each file, by its relative POSIX path.
    """
    document = Document(report.language, [Item(report)]) if isinstance(report, Report) else report
    numbered_report = create_numbered_report(document, on_progress)
    files = {
        "report.html": render_html(numbered_report).encode(),
        "report.docx": render_word_document(numbered_report),
        EXPERIMENT_FILE_NAME: encode_report_file(report, experiment),
    }
    for block in numbered_report.blocks:
        if isinstance(block, NumberedFigure):
            files[f"figures/{block.file_stem}.png"] = block.figure.png
            files[f"figures/{block.file_stem}.svg"] = block.figure.svg.encode()
        elif isinstance(block, NumberedTable):
            files[f"tables/{block.file_stem}.csv"] = encode_csv(block.table.rows)
            files[f"tables/{block.file_stem}.tex"] = format_latex_table(block.table).encode()
    return files


def create_report_zip(
    report: Report | Document,
    experiment: msgspec.Struct,
    on_progress: ProgressCallback | None = None,
) -> bytes:
    """Return the files of `create_report_files` as a zip archive."""
    return create_zip(create_report_files(report, experiment, on_progress))


def write_report(
    report: Report | Document, experiment: msgspec.Struct, output_directory: Path
) -> None:
    """Write the files of a report to a directory.

    No file is overwritten, because the user may have edited it. A previous report is moved to
    the first unused subdirectory ``earlier-1``, ``earlier-2`` and so on.

    Args:
        report: A document, or the report of one experiment.
        experiment: The experiment that produced it, which is saved as ``experiment.json``.
        output_directory: Destination, which is created if necessary.

    Raises:
        OSError: A file cannot be moved or written.
    """
    write_files(create_report_files(report, experiment), output_directory)
