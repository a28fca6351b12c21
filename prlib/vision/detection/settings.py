"""The user-configurable parameters of detection and tracking."""

from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from prlib.validation import validate_struct_fields

CascadeName = Literal["alt2", "alt", "default", "alt_tree"]
CASCADES: tuple[CascadeName, ...] = get_args(CascadeName)


class DetectorSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters of `FaceDetector` and `FaceTracker`.

    The field names are part of the experiment file format.

    Attributes:
        cascade: Suffix of the OpenCV ``haarcascade_frontalface_*`` file that searches the image.
        scale_step: Scale ratio between consecutive pyramid levels, from 1.05 to 1.5.
        neighbours: Vote count that a detection must exceed, from 0 to 10. It corresponds to
            OpenCV's ``minNeighbors``.
        smallest_face: Minimum face size in pixels, up to 300. With 0, the minimum is derived from
            the image size, or is 30 for the baseline.
        equalise: Whether to apply histogram equalisation: to the image in the baseline, and
            otherwise to each proposal.
        plain: Whether to run only the Viola-Jones baseline: the search of ``detectMultiScale``
            on each full image.

    Raises:
        InputError: If a field has the wrong type or is out of range.
    """

    cascade: CascadeName = "alt2"
    scale_step: Annotated[float, Meta(ge=1.05, le=1.5)] = 1.1
    neighbours: Annotated[int, Meta(ge=0, le=10)] = 2
    smallest_face: Annotated[int, Meta(ge=0, le=300)] = 0
    equalise: bool = True
    plain: bool = False

    def __post_init__(self) -> None:
        validate_struct_fields(self, "detection.error.invalid_setting")
