"""The report of the face recognition lab."""

from prlib.report.faces.builder import build_report, rerun
from prlib.report.faces.code_snippet import generate_code_snippet

__all__ = ["build_report", "generate_code_snippet", "rerun"]
