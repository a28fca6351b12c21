"""Face detection, tracking and identification in images and video, and detector training."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prlib.vision.anonymisation import anonymise_image
from prlib.vision.detection.cascade_detector import CascadeDetector
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.detector import FaceDetector
from prlib.vision.detection.settings import CASCADES, DetectorSettings
from prlib.vision.experiment import CameraExperiment
from prlib.vision.tracking.tracker import FaceTracker
from prlib.vision.training.settings import TrainingSettings

if TYPE_CHECKING:
    from prlib.vision.detection.cascade_files import read_cascade
    from prlib.vision.gallery.core import Gallery
    from prlib.vision.scoring.annotated_photos import load_annotated_photos
    from prlib.vision.scoring.detector_score import score_detector
    from prlib.vision.training.cascade import train_cascade
    from prlib.vision.training.classifier import HaarAdaBoost
    from prlib.vision.training.sample_files import load_backgrounds, load_patches

__all__ = [
    "CASCADES",
    "CameraExperiment",
    "CascadeDetector",
    "Detections",
    "DetectorSettings",
    "FaceDetector",
    "FaceTracker",
    "Gallery",
    "HaarAdaBoost",
    "TrainingSettings",
    "anonymise_image",
    "load_annotated_photos",
    "load_backgrounds",
    "load_patches",
    "read_cascade",
    "score_detector",
    "train_cascade",
]
_LAZY_MODULES = {
    "Gallery": "gallery.core",
    "HaarAdaBoost": "training.classifier",
    "load_annotated_photos": "scoring.annotated_photos",
    "load_backgrounds": "training.sample_files",
    "load_patches": "training.sample_files",
    "read_cascade": "detection.cascade_files",
    "score_detector": "scoring.detector_score",
    "train_cascade": "training.cascade",
}


def __getattr__(name: str) -> Any:
    """Import a name on first access if it depends on a library that loads slowly."""
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
