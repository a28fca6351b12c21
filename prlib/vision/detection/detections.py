"""The result type of detection and tracking."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from prlib.errors import InputError
from prlib.vision.detection.pose import Pose


@dataclass(frozen=True, init=False, eq=False)
class Detections:
    """The faces in one image.

    Attributes:
        boxes: Rows of ``x, y, width, height``, rounded to whole pixels, shape (n_faces, 4). A box
            may extend beyond the image.
        ids: Integer identifiers, shape (n_faces,). A tracked face keeps its id across frames.
            Defaults to 1, 2, ...
        angles: Clockwise rotation of each face about its box centre, in degrees, shape (n_faces,).
            ``cv2.getRotationMatrix2D(centre, angle, 1)`` rotates the face upright. Defaults to 0.

    Raises:
        InputError: If an argument has the wrong shape, a box or angle is not finite, or a box is
            smaller than one pixel.
    """

    boxes: np.ndarray
    ids: np.ndarray
    angles: np.ndarray

    def __init__(
        self, boxes: ArrayLike = (), ids: ArrayLike | None = None, angles: ArrayLike | None = None
    ) -> None:
        boxes = _validate_boxes(boxes)
        face_count = len(boxes)
        ids = np.arange(1, face_count + 1) if ids is None else np.array(ids, int)
        angles = np.zeros(face_count) if angles is None else np.array(angles, float)
        _validate_length("ids", ids, face_count)
        _validate_length("angles", angles, face_count)
        _validate_finite("angles", angles)
        object.__setattr__(self, "boxes", boxes.round().astype(int))
        object.__setattr__(self, "ids", ids)
        object.__setattr__(self, "angles", angles)

    @classmethod
    def from_poses(cls, poses: Sequence[Pose], ids: ArrayLike | None = None) -> Self:
        """Create detections from poses.

        Args:
            poses: One pose per face.
            ids: One identifier per face. Defaults to 1, 2, ...

        Returns:
            Detections with square boxes, rounded to whole pixels.
        """
        return cls([pose.box for pose in poses], ids, [pose.angle for pose in poses])

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: slice | list[int] | np.ndarray) -> Self:
        """Select faces by a slice, a list of indices or a boolean mask."""
        return type(self)(self.boxes[index], self.ids[index], self.angles[index])

    @property
    def centres(self) -> np.ndarray:
        """The ``x, y`` centre of each box, shape (n_faces, 2)."""
        return self.boxes[:, :2] + self.boxes[:, 2:] / 2

    @property
    def poses(self) -> list[Pose]:
        """One pose per face, whose size is the mean of the box's width and height."""
        sizes = self.boxes[:, 2:].mean(axis=1)
        rows = np.column_stack([self.centres, sizes, self.angles])
        return [Pose(*row) for row in rows.tolist()]


def _validate_boxes(boxes: ArrayLike) -> np.ndarray:
    """Return `boxes` as a float array of shape (n_faces, 4), or raise `InputError`."""
    rows = np.asarray(boxes, float) if np.size(boxes) else np.empty((0, 4))
    if rows.shape[1:] != (4,):
        raise InputError("detection.error.boxes_shape", shape=rows.shape)
    _validate_finite("boxes", rows)
    if (rows[:, 2:] < 1).any():
        raise InputError("detection.error.box_size", value=float(rows[:, 2:].min()))
    return rows


def _validate_length(name: str, values: np.ndarray, face_count: int) -> None:
    if values.shape != (face_count,):
        raise InputError(
            "detection.error.length_mismatch", name=name, count=face_count, shape=values.shape
        )


def _validate_finite(name: str, values: np.ndarray) -> None:
    is_finite = np.isfinite(values)
    if not is_finite.all():
        raise InputError(
            "detection.error.not_finite", name=name, value=float(values[~is_finite][0])
        )
