"""Tracking, identification and rendering of the faces in a video file."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.gallery.identity_voting import TrackIdentifier
from prlib.vision.scene import Look, Scene
from prlib.vision.video.codec import VideoFrame, VideoReader, encode_mp4
from prlib.vision.video.review import VideoRegion, convert_video_regions, validate_frame_index
from prlib.vision.video.search import FrameDetections, VideoSearch
from prlib.vision.video.timeline import Timeline
from prlib.vision.video.track_table import TRACK_COLUMNS, TrackRow, generate_track_rows

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Gallery

# The completed fraction at the end of the first two of the three passes.
_PASS_PROGRESS = (0.8, 0.9)
_PASS_PROGRESS_WITH_CASCADE = (0.45, 0.5)


class _SearchCache(NamedTuple):
    """Each frame's detections, and the file digest and the parameters that determine them."""

    key: tuple[object, ...] = ()
    detections: Sequence[FrameDetections] = ()


@dataclass(frozen=True)
class AnnotatedVideo:
    """The result of `annotate_video`.

    Attributes:
        mp4: The rendered video as an H.264 MP4 file, without audio.
        tracks: One row of `TRACK_COLUMNS` per face and frame, in the pixels of the original file.
        frame_count: The number of rendered frames.
        is_damaged: Whether the input was truncated or had undecodable packets.
        hidden_regions: Each region that an anonymising effect covers, in the form of `tracks`.
            A region that was never detected as a face has track 0.
        scale: The factor that converts coordinates in `mp4` to the pixels of the original file.
    """

    mp4: bytes
    tracks: pd.DataFrame
    frame_count: int
    is_damaged: bool
    hidden_regions: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=TRACK_COLUMNS)
    )
    scale: float = 1.0
    _search_cache: _SearchCache = field(default_factory=_SearchCache, repr=False)


def annotate_video(
    data: bytes,
    settings: DetectorSettings | None = None,
    look: Look | None = None,
    gallery: Gallery | None = None,
    progress: Callable[[float], object] = lambda fraction: None,
    *,
    added_regions: Iterable[VideoRegion] = (),
    removed_regions: Iterable[VideoRegion] = (),
    previous: AnnotatedVideo | None = None,
    cascade: HaarCascade | None = None,
) -> AnnotatedVideo:
    """Track, identify and draw the faces in a video file.

    Args:
        data: The contents of the file.
        settings: Detector parameters. Defaults to ``DetectorSettings()``.
        look: The effect, boxes and language to render. Defaults to ``Look()``.
        gallery: The enrolled people. If None or empty, or if `look` is anonymising, faces are not
            identified.
        progress: Called for each frame of three passes with the completed fraction, in (0, 1].
        added_regions: Faces that the search missed. Each is tracked, and treated as a face.
        removed_regions: Detected regions or tracks to ignore. They do not affect `added_regions`.
        previous: An earlier result. If it has the same `data` and `settings`, its search is reused.
        cascade: A trained or loaded cascade. If given, its boxes and those of OpenCV's cascade are
            drawn in place of the tracks' boxes. The tracks and the effect do not depend on it.

    Returns:
        The rendered video, downscaled to at most 1280 pixels per side, and the table of tracks.

    Raises:
        InputError: If a region is malformed, or outside the video.
        CorruptFileError: If no frame of `data` can be decoded.
        LimitExceededError: If the duration, the frame count or the frame size exceeds its limit.
    """
    settings = settings or DetectorSettings()
    look = look or Look()
    reader = VideoReader(data)
    first_frame = next(iter(reader))
    added_seeds = convert_video_regions(added_regions, first_frame, reader.frame_count)
    removed_seeds = convert_video_regions(removed_regions, first_frame, reader.frame_count)
    timeline = Timeline(added_seeds, removed_seeds, extend_tracks=not settings.plain)

    forward_progress, backward_progress = _PASS_PROGRESS_WITH_CASCADE if cascade else _PASS_PROGRESS
    is_thorough = look.is_anonymising or not settings.plain
    search = VideoSearch(settings, is_thorough=is_thorough)
    cache_key = (hashlib.sha256(data).digest(), settings, is_thorough)
    cache = previous._search_cache if previous else _SearchCache()
    for index, frame in enumerate(reader):
        if cache.key == cache_key:
            detections = cache.detections[index]
        else:
            detections = search.process_frame(frame, is_last=index == reader.frame_count - 1)
        timeline.append(frame, detections)
        progress(forward_progress * min(1, (index + 1) / reader.frame_count))

    # A damaged file has fewer frames than packets.
    frame_count = len(timeline.detections)
    validate_frame_index(max([0, *added_seeds, *removed_seeds]), frame_count)
    for count, _ in enumerate(timeline.track_backwards(), 1):
        progress(_interpolate_value(forward_progress, backward_progress, count / frame_count))

    frames: Iterable[tuple[VideoFrame, Scene]] = zip(reader, timeline.iter_scenes(), strict=True)
    if gallery and not look.is_anonymising:
        frames = _identify_faces(frames, gallery)
    track_rows: list[TrackRow] = []
    hidden_rows: list[TrackRow] = []

    def render_frames() -> Iterator[VideoFrame]:
        for index, (frame, scene) in enumerate(frames):
            track_rows.extend(generate_track_rows(index, frame, scene))
            if look.is_anonymising:
                hidden_rows.extend(generate_track_rows(index, frame, Scene(scene.all_faces)))
            progress(_interpolate_value(backward_progress, 1, (index + 1) / frame_count))
            drawn_scene = scene.compare_cascade(frame.image, cascade, settings)
            yield replace(frame, image=drawn_scene.draw(frame.image, look))

    mp4 = encode_mp4(render_frames(), reader.frame_rate)
    return AnnotatedVideo(
        mp4,
        pd.DataFrame(track_rows, columns=TRACK_COLUMNS),
        frame_count,
        reader.is_damaged,
        pd.DataFrame(hidden_rows, columns=TRACK_COLUMNS),
        first_frame.scale,
        _SearchCache(cache_key, timeline.detections),
    )


def _identify_faces(
    frames: Iterable[tuple[VideoFrame, Scene]], gallery: Gallery
) -> Iterator[tuple[VideoFrame, Scene]]:
    identifier = TrackIdentifier(max_matches_per_frame=None)
    for frame, scene in frames:
        names = identifier.identify_tracks(frame.image, scene.faces, gallery, frame.seconds)
        yield frame, replace(scene, names=names)


def _interpolate_value(start: float, end: float, fraction: float) -> float:
    return (1 - fraction) * start + fraction * end
