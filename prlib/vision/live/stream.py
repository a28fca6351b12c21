"""Tracking, identification and rendering for one camera's frames."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from prlib.datasets.io.images import read_image
from prlib.imaging import copy_as_bgr, encode_jpeg, resize_image
from prlib.locales import Language
from prlib.vision.detection.baseline import BASELINE_MIN_FACE_PIXELS
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.effects.anonymisation import blur_image
from prlib.vision.effects.boxes import draw_boxes, draw_caption
from prlib.vision.effects.labels import Label
from prlib.vision.live.frame_rate import FrameRate, FrameRateMeter
from prlib.vision.live.status import StreamStatus, format_status_caption
from prlib.vision.pipeline import FramePipeline
from prlib.vision.scene import Look, Scene

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Gallery
    from prlib.vision.gallery.enrolment import LiveEnrolment
    from prlib.vision.live.recording import Recording

FRAME_LONG_SIDE_PIXELS = 640
"""Every frame is resized to this, because browsers change the resolution during a stream."""
WARM_UP_SECONDS = 0.5
"""Anonymising effects cover the whole frame for this long, while exposure and tracking converge."""
RESTART_GAP_SECONDS = 5
"""A longer gap between two frames starts a new warm-up."""
ERROR_RETENTION_SECONDS = 5

_JPEG_QUALITY = 75
_WHOLE_FRAME_REGION = Detections([FRAME_LONG_SIDE_PIXELS * np.array([-0.25, -0.25, 1.5, 1.5])])

logger = logging.getLogger(__name__)


class AnalysedFrame(NamedTuple):
    """A frame without annotations, and the faces in it.

    Attributes:
        image: The resized BGR frame.
        scene: The faces, in the coordinates of `image`.
    """

    image: np.ndarray
    scene: Scene


class LiveStream:
    """Annotates the frames of one camera.

    `process` may run on any thread while another thread assigns an attribute. An assignment
    takes effect from the next frame.

    Args:
        frame_rates: A dictionary in which to record the median frame rate under each detector
            setting. Pass the same one to successive streams to accumulate their results.
        clock: Returns a monotonic time in seconds.
        format_caption: Returns the text for the corner of a frame, or "" for none.

    Attributes:
        settings: The detector's settings.
        look: The rendering options.
        gallery: The people to identify, if any.
        enrolment: The enrolment that receives each frame, if any.
        recording: The recording that receives each frame until it has ended, if any.
        cascade: A cascade whose boxes are drawn beside OpenCV's, in place of the tracker's, if any.
        latest_frame: The last frame that was analysed, or None before the first.
    """

    def __init__(
        self,
        frame_rates: dict[DetectorSettings, FrameRate] | None = None,
        *,
        clock: Callable[[], float] = time.perf_counter,
        format_caption: Callable[[StreamStatus, Language], str] = format_status_caption,
    ) -> None:
        self.settings = DetectorSettings()
        self.look = Look()
        self.gallery: Gallery | None = None
        self.enrolment: LiveEnrolment | None = None
        self.recording: Recording | None = None
        self.cascade: HaarCascade | None = None
        self.frame_rates = {} if frame_rates is None else frame_rates
        self.latest_frame: AnalysedFrame | None = None

        self._clock = clock
        self._format_caption = format_caption
        self._lock = threading.Lock()
        self._pipeline = FramePipeline()
        self._meter = FrameRateMeter()
        self._metered_inputs: object = (self.settings, None)
        self._warm_up_start_time = -math.inf
        self._previous_frame_time = -math.inf
        self._error_message = ""
        self._error_time = -math.inf

    @property
    def recent_error(self) -> str | None:
        """The last exception in `process` as text, for `ERROR_RETENTION_SECONDS` after it."""
        is_recent = self._clock() - self._error_time < ERROR_RETENTION_SECONDS
        return self._error_message if is_recent else None

    def process(self, frame: np.ndarray) -> np.ndarray:
        """Track, identify and draw the faces in the next frame.

        An exception is stored in `recent_error` and not raised, so that the stream continues. The
        frame is then returned without annotations, and fully blurred under an anonymising effect.

        Args:
            frame: A grey or BGR `uint8` image of any size.

        Returns:
            The annotated BGR frame, 640 pixels on its longer side.
        """
        with self._lock:
            try:
                frame = _normalise_frame(frame)
                return self._annotate_frame(frame, self.settings)
            except Exception as error:
                self._record_error(error)
                return blur_image(frame) if self.look.is_anonymising else frame

    def process_jpeg(self, jpeg: bytes) -> bytes:
        """Decode a JPEG frame, `process` it, and encode the result as JPEG.

        Raises:
            InputError: If `jpeg` cannot be decoded or exceeds the limit on an image's size.
        """
        return encode_jpeg(self.process(read_image(jpeg)), _JPEG_QUALITY)

    def draw_snapshot(self) -> np.ndarray | None:
        """Draw the latest frame with the current `look` and no caption; None before the first."""
        if self.latest_frame is None:
            return None
        image, scene = self.latest_frame
        # Unlike a live frame, a snapshot has time for the high-recall search.
        return replace(scene, is_complete=False).draw(image, self.look)

    def _annotate_frame(self, frame: np.ndarray, settings: DetectorSettings) -> np.ndarray:
        timestamp = self._clock()
        # Each attribute is read once, because another thread may replace it.
        cascade = self.cascade
        recording = self.recording if self.recording and not self.recording.has_ended else None
        scene = self._analyse_frame(frame, timestamp, settings)
        if cascade and not recording:
            min_size = settings.smallest_face or BASELINE_MIN_FACE_PIXELS
            search_settings = msgspec.structs.replace(settings, smallest_face=min_size)
            scene = scene.compare_cascade(frame, cascade, search_settings)
        self.latest_frame = AnalysedFrame(frame, scene)
        look = self.look  # Read after the analysis, during which the user may select Blur.
        output = scene.draw(frame, replace(look, boxes=False) if recording else look)
        self._record_timing(timestamp, settings, cascade)
        if recording:
            boxes = recording.add_frame(frame, timestamp)
            draw_boxes(output, boxes, [Label("+", "+")] * len(boxes))

        enrolment = self.enrolment
        if enrolment:
            enrolment.add_frame(frame, scene.faces, timestamp)
        status = StreamStatus(
            face_count=len(scene.faces),
            frame_rate=self._meter.current,
            enrolment_progress=enrolment.progress if enrolment else None,
            recording_progress=recording.progress if recording else None,
        )
        if caption := self._format_caption(status, look.language):
            draw_caption(output, caption)
        return output

    def _analyse_frame(
        self, frame: np.ndarray, timestamp: float, settings: DetectorSettings
    ) -> Scene:
        is_restart = timestamp - self._previous_frame_time > RESTART_GAP_SECONDS
        scene = self._pipeline.process_frame(frame, timestamp, settings, self.gallery)
        self._previous_frame_time = timestamp
        if is_restart:
            # The first frame may wait for the detector to load, which is not part of the warm-up.
            self._warm_up_start_time = self._clock()
        if timestamp - self._warm_up_start_time < WARM_UP_SECONDS:
            return scene.merge_tentative_faces(_WHOLE_FRAME_REGION)
        return scene

    def _record_timing(
        self, start_time: float, settings: DetectorSettings, cascade: HaarCascade | None
    ) -> None:
        if (settings, cascade) != self._metered_inputs:
            self._meter.reset()
            self._metered_inputs = (settings, cascade)
        self._meter.record_frame(start_time, duration=self._clock() - start_time)
        # With a cascade, the time includes two further searches, which `settings` do not explain.
        if self._meter.median and cascade is None:
            self.frame_rates[settings] = self._meter.median

    def _record_error(self, error: Exception) -> None:
        # Log only the first of a series, because a persistent fault recurs on every frame.
        if not self.recent_error:
            logger.error("Frame processing failed.", exc_info=error)
        self._error_message = f"{type(error).__name__}: {error}"
        self._error_time = self._clock()


def _normalise_frame(frame: np.ndarray) -> np.ndarray:
    """Convert to BGR at the standard size, with the even dimensions that video codecs require."""
    scale = FRAME_LONG_SIDE_PIXELS / max(frame.shape[:2])
    height, width = (max(2, 2 * round(side * scale / 2)) for side in frame.shape[:2])
    resized = resize_image(frame, (height, width), interpolation="area" if scale < 1 else "linear")
    return copy_as_bgr(resized)
