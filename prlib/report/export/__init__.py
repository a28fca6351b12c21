"""Export of a report as HTML, Word, figure and table files."""

from prlib.report.export.files import create_report_files, create_report_zip, write_report

__all__ = ["create_report_files", "create_report_zip", "write_report"]
