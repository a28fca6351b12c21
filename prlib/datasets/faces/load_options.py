"""The options of `load_faces`."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta

type ImageShape = tuple[int, int]
"""(height, width) in pixels."""

type CropFunction = Callable[[np.ndarray], np.ndarray | None]
"""Maps a grey image to its cropped face, or to None if it contains no face."""

type _Positive = Annotated[int, Meta(ge=1, le=10**6)]


class FaceLoadOptions(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The keyword arguments of `load_faces`, in the form that an experiment file stores.

    `crop` records only whether the images are cropped. The other fields are as in `load_faces`.
    """

    per_person: _Positive | None = None
    person_field: _Positive | str | None = None
    labels_from: str | None = None
    images_from: str | None = None
    image_axis: Literal[0, -1] | None = None
    use_split: bool | None = None
    shape: tuple[_Positive, _Positive] | None = None
    turns: Literal[0, 1, 2, 3] = 0
    crop: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Return the options that differ from their defaults."""
        return msgspec.to_builtins(self)
