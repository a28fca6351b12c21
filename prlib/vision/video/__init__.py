"""Decoding, annotation and encoding of video files."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prlib.vision.video.annotator import AnnotatedVideo, annotate_video
    from prlib.vision.video.review import VideoRegion

__all__ = ["AnnotatedVideo", "VideoRegion", "annotate_video"]


def __getattr__(name: str) -> Any:
    """Import the annotator on first access, so that importing `media` loads no PyAV or pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from prlib.vision.video import annotator

    return getattr(annotator, name)
