"""The saved settings of the camera lab."""

import hashlib
from typing import Annotated, Self

import msgspec
import numpy as np

from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.effects import Effect
from prlib.vision.probes import FeatureProbe, WindowProbe
from prlib.vision.scoring.summary import SavedScore
from prlib.vision.training.records import TrainedCascade
from prlib.vision.training.settings import BackgroundSource, PositiveSource, TrainingRun

_MAX_BOX_COUNT = 2000

_Number = Annotated[int, msgspec.Meta(ge=1)]
_Coordinate = Annotated[int, msgspec.Meta(ge=-(10**6), le=10**6)]
_Length = Annotated[int, msgspec.Meta(ge=1, le=10**6)]
_Boxes = Annotated[
    tuple[tuple[_Coordinate, _Coordinate, _Length, _Length], ...],
    msgspec.Meta(max_length=_MAX_BOX_COUNT),
]


class CameraExperiment(
    msgspec.Struct, frozen=True, tag_field="lab", tag="camera", forbid_unknown_fields=True
):
    """Everything except the image that is needed to reproduce the camera lab's results.

    Attributes:
        settings: The detector's settings.
        effect: The effect applied to each face.
        boxes: Whether boxes and labels are drawn.
        digest: The `compute_image_digest` of the input image, or None for the sample image.
        feature: The Haar feature that the user placed in "How it works", or None for the default.
        window: Likewise, the window.
        cascade_xml: The trained or uploaded cascade, if any.
        training: How that cascade was trained, or None if it was uploaded.
        scores: The detectors' totals on annotated photos.
        boosting_round: The 1-based stage and round of the training that the report shows in detail.
        added_boxes: Regions that an anonymising effect covers besides the detected ones: the
            user's and the tracker's. See `Scene.edit_regions`.
        removed_boxes: Detected regions that the user has left visible.
    """

    settings: DetectorSettings = msgspec.field(default_factory=DetectorSettings)
    effect: Effect = "none"
    boxes: bool = True
    digest: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")] | None = None
    feature: FeatureProbe | None = None
    window: WindowProbe | None = None
    cascade_xml: str | None = None
    training: TrainingRun | None = None
    scores: Annotated[tuple[SavedScore, ...], msgspec.Meta(max_length=3)] = ()
    boosting_round: tuple[_Number, _Number] = (1, 1)
    added_boxes: _Boxes = ()
    removed_boxes: _Boxes = ()

    def with_cascade(
        self,
        cascade: HaarCascade | None,
        positive_source: PositiveSource = "generated",
        background_source: BackgroundSource = "generated",
    ) -> Self:
        """Return a copy with another cascade, or none, and without scores.

        Args:
            cascade: A trained or uploaded cascade, or None.
            positive_source: Where a trained cascade's positives came from.
            background_source: Where its backgrounds came from.
        """
        training = None
        if isinstance(cascade, TrainedCascade):
            training = TrainingRun(
                cascade.settings,
                positive_source,
                background_source,
                cascade.positive_count,
                cascade.background_count,
                cascade.sample_digest,
                cascade.stop_reason or "cancelled",
                tuple(record.summary for record in cascade.stage_records),
            )
        xml = cascade.to_xml() if cascade else None
        return msgspec.structs.replace(self, cascade_xml=xml, training=training, scores=())


def compute_image_digest(image: np.ndarray) -> str:
    """Hash an image's shape and pixels, so that every lossless encoding of it has the same digest.

    Args:
        image: A grey or BGR `uint8` image.

    Returns:
        The SHA-256 digest as 64 hexadecimal digits.
    """
    digest = hashlib.sha256(repr(image.shape).encode())
    digest.update(np.ascontiguousarray(image).data)
    return digest.hexdigest()
