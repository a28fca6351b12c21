"""The parts of a report that the lab course asks for: aims, principles, questions, references."""

from prlib.report.course.questions import get_questions
from prlib.report.course.topics import TOPICS

__all__ = ["TOPICS", "get_questions"]
