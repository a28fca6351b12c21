"""The questions that prompt the student's analysis."""

from prlib.locales import translate
from prlib.report.document import Analysis, Report


def get_questions(report: Report) -> dict[str, str]:
    """Return the questions of each `Analysis` block of `report` by its key, in reading order."""
    return {
        block.key: translate(report.language, f"course.question.{block.key}")
        for block in report.blocks
        if isinstance(block, Analysis)
    }
