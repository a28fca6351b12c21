"""The camera lab's report."""

from prlib.report.camera.builder import build_report, rerun

__all__ = ["build_report", "rerun"]
