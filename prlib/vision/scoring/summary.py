"""The numbers of a detector's score, which an experiment file stores."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

DetectorName = Literal["custom", "opencv", "prlib"]


class ScoreSummary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A detector's totals on a set of photos.

    Attributes:
        photo_count: Number of photos.
        object_count: Number of true boxes.
        found_count: Number of true boxes that a detection matches.
        false_box_count: Number of other detections.
        average_precision: The precision at each score, weighted by the recall that it adds.
    """

    photo_count: Annotated[int, Meta(ge=1)]
    object_count: Annotated[int, Meta(ge=1)]
    found_count: Annotated[int, Meta(ge=0)]
    false_box_count: Annotated[int, Meta(ge=0)]
    average_precision: Annotated[float, Meta(ge=0, le=1)]

    @property
    def recall(self) -> float:
        """The fraction of the objects that are found."""
        return self.found_count / self.object_count

    @property
    def precision(self) -> float:
        """The fraction of the detections that are correct, or 0 if there are none."""
        return self.found_count / max(self.found_count + self.false_box_count, 1)


class SavedScore(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One detector's score in an experiment.

    Attributes:
        detector: The experiment's cascade, OpenCV's cascade, or `FaceDetector`.
        summary: Its totals.
    """

    detector: DetectorName
    summary: ScoreSummary
