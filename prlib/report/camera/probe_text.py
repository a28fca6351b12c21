"""The sentences about a cascade's decision on one window, for the page and the report."""

from prlib.locales import Language, Message, join_sentences
from prlib.vision.detection.engine.evaluator import OPENCV_MIN_STD
from prlib.vision.probes import WindowVerdict


def describe_verdict(verdict: WindowVerdict, language: Language) -> str:
    """Say where the window is, which stage rejects it, and by how much."""
    x, y, width, height = verdict.box
    position = Message("detection.window.position", x=x, y=y, width=width, height=height)
    return join_sentences([position, _describe_outcome(verdict)], language)


def _describe_outcome(verdict: WindowVerdict) -> Message:
    if verdict.has_low_contrast:
        return Message(
            "detection.window.low_contrast", contrast=verdict.contrast, limit=OPENCV_MIN_STD
        )
    margins = verdict.scores - verdict.thresholds
    index = verdict.passed_stage_count
    if index == len(margins):
        return Message(
            "detection.window.accepted",
            stage_count=len(margins),
            stage_number=int(margins.argmin()) + 1,
            margin=max(margins.min(), 0),
        )
    return Message(
        "detection.window.rejected",
        stage_number=index + 1,
        stage_count=len(margins),
        score=verdict.scores[index],
        threshold=verdict.thresholds[index],
        shortfall=-margins[index],
    )
