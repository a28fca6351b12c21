"""The status of a live stream, and its default caption."""

from dataclasses import dataclass

from prlib.locales import Language, translate
from prlib.vision.live.frame_rate import FrameRate


@dataclass(frozen=True)
class StreamStatus:
    """The state of a stream after one frame.

    Attributes:
        face_count: The number of confirmed faces.
        frame_rate: The latest measurement, or None before the first.
        enrolment_progress: From 0 to 1 during an enrolment, and None otherwise.
        recording_progress: Likewise, during a recording of training samples.
    """

    face_count: int
    frame_rate: FrameRate | None = None
    enrolment_progress: float | None = None
    recording_progress: float | None = None


def format_status_caption(status: StreamStatus, language: Language) -> str:
    """Format the caption of a frame.

    Args:
        status: The stream's state.
        language: The caption's language.

    Returns:
        The progress of a recording or an enrolment, otherwise the frame rate, or "" before its
        first measurement.
    """
    if status.recording_progress is not None:
        return translate(language, "camera.caption.recording", progress=status.recording_progress)
    if status.enrolment_progress is not None:
        if not status.face_count:
            return translate(language, "camera.caption.no_face")
        return translate(language, "camera.caption.enrolling", progress=status.enrolment_progress)
    if status.frame_rate is None:
        return ""
    return translate(
        language,
        "camera.caption.frame_rate",
        frames_per_second=status.frame_rate.frames_per_second,
        milliseconds=status.frame_rate.milliseconds_per_frame,
    )
