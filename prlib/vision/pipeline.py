"""The per-frame tracking and identification of a live stream."""

from typing import TYPE_CHECKING

import numpy as np

from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.gallery.identity_voting import TrackIdentifier
from prlib.vision.scene import Scene
from prlib.vision.tracking.tracker import FaceTracker

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Gallery


class FramePipeline:
    """Track and identify the faces of one stream. Instances are not thread-safe."""

    def __init__(self) -> None:
        self._tracker = FaceTracker()
        self._identifier = TrackIdentifier()

    def process_frame(
        self, frame: np.ndarray, seconds: float, settings: DetectorSettings, gallery: Gallery | None
    ) -> Scene:
        """Process the next frame. `settings` and `gallery` may change between calls.

        Args:
            frame: ``uint8`` array, greyscale (height, width) or BGR (height, width, 3).
            seconds: The frame's timestamp on any clock.
            settings: Detector parameters.
            gallery: The enrolled people. If None or empty, faces are not identified.

        Returns:
            The confirmed faces, their names, and the tracker's tentative and lost faces. The
            scene is marked as complete, because a stream has no time for the high-recall search.

        Raises:
            InputError: If `frame` is empty, or has another type or shape.
        """
        self._tracker.settings = settings
        faces = self._tracker.update(frame, seconds)
        names = None
        if gallery:
            names = self._identifier.identify_tracks(frame, faces, gallery, seconds)
        return Scene(faces, names, self._tracker.unsure, is_complete=True)
