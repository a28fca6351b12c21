"""A single image with cached detection and identification results."""

import threading
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from cachetools import LRUCache

from prlib.imaging import downscale_image
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.detector import FaceDetector
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.effects.anonymisation import blur_image
from prlib.vision.experiment import compute_image_digest
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look, Scene

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Gallery

PREVIEW_MAX_SIDE_PIXELS = 1400
_DETECTION_CACHE_SIZE = 16

type ImageSource = Literal["sample", "image_file", "camera_frame", "video_file"]


@dataclass(eq=False)
class StillImage:
    """An image whose faces are detected and identified again only when the inputs change.

    Instances are thread-safe, and compare by identity.

    Attributes:
        pixels: The grey or BGR `uint8` image.
        source: Where the image came from. For a video file it is the first frame.
        file_name: The name of the image or video file, if any.
        tracked_faces: For a camera frame, the tracker's faces. Anonymising effects cover them too,
            because the detector may miss them in a single frame.
    """

    pixels: np.ndarray
    source: ImageSource
    file_name: str = ""
    tracked_faces: Detections = field(default_factory=Detections)

    def __post_init__(self) -> None:
        self._detection_cache: LRUCache[DetectorSettings, Detections] = LRUCache(
            _DETECTION_CACHE_SIZE
        )
        self._scene_cache: tuple[object, Scene] | None = None
        self._cache_lock = threading.Lock()

    @classmethod
    def from_sample(cls) -> Self:
        """Load the bundled sample image."""
        return cls(sample_photo(), "sample")

    @cached_property
    def digest(self) -> str | None:
        """The value for `CameraExperiment.digest`: None for the sample image."""
        return None if self.source == "sample" else compute_image_digest(self.pixels)

    def get_scene(self, settings: DetectorSettings, gallery: Gallery | None) -> Scene:
        """Detect and identify the faces, or return the cached result.

        Args:
            settings: The detector's settings.
            gallery: The enrolled people, if any.

        Returns:
            The scene in the coordinates of `pixels`.
        """
        cache_key = (settings, gallery.people if gallery else ())
        with self._cache_lock:
            if self._scene_cache is None or self._scene_cache[0] != cache_key:
                scene = Scene(self._detect_faces(settings), tentative_faces=self.tracked_faces)
                self._scene_cache = (cache_key, scene.named(self.pixels, gallery))
            return self._scene_cache[1]

    def draw_full_size(self, scene: Scene, look: Look) -> np.ndarray:
        """Draw `scene`, the result of `get_scene`, on a BGR copy of `pixels`."""
        return self._draw_scene(self.pixels, scene, look)

    def draw_preview(self, scene: Scene, look: Look) -> np.ndarray:
        """Draw a scene at screen resolution, so that the cost does not grow with the image.

        Args:
            scene: The result of `get_scene`.
            look: The rendering options.

        Returns:
            A BGR image with no side above `PREVIEW_MAX_SIDE_PIXELS`.
        """
        return self._draw_scene(self._preview_pixels, scene, look)

    def draw_placeholder(self, look: Look) -> np.ndarray:
        """Return the preview for the time before detection: all blurred if `look` anonymises."""
        return blur_image(self._preview_pixels) if look.is_anonymising else self._preview_pixels

    def _draw_scene(self, pixels: np.ndarray, scene: Scene, look: Look) -> np.ndarray:
        return scene.rescale(len(pixels) / len(self.pixels)).draw(pixels, look)

    @cached_property
    def _preview_pixels(self) -> np.ndarray:
        return downscale_image(self.pixels, PREVIEW_MAX_SIDE_PIXELS, interpolation="area")

    def _detect_faces(self, settings: DetectorSettings) -> Detections:
        if self.source == "sample":
            return _detect_sample_faces(settings)
        if settings not in self._detection_cache:
            self._detection_cache[settings] = FaceDetector(settings).detect(self.pixels)
        return self._detection_cache[settings]


@lru_cache(_DETECTION_CACHE_SIZE)
def _detect_sample_faces(settings: DetectorSettings) -> Detections:
    """Detect once per process, because every session starts with the sample image."""
    return FaceDetector(settings).detect(sample_photo())
