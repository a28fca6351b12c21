"""The position, size and in-plane rotation of a face."""

import math
from typing import NamedTuple, Self

MAX_OVERLAP_DISTANCE = 0.5
"""Two poses overlap if their centres are closer than this fraction of the larger size."""


class Pose(NamedTuple):
    """A rotated square in image coordinates.

    Attributes:
        x: Horizontal position of the centre, in pixels.
        y: Vertical position of the centre, in pixels.
        size: Side length, in pixels.
        angle: Clockwise rotation about the centre, in degrees.
    """

    x: float
    y: float
    size: float
    angle: float = 0.0

    @property
    def x_axis(self) -> complex:
        """The top edge as the vector ``x + iy``, from left to right, in pixels."""
        radians = math.radians(self.angle)
        return self.size * complex(math.cos(radians), math.sin(radians))

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The unrotated square as ``x, y, width, height``, with ``x, y`` its top left corner."""
        return self.x - self.size / 2, self.y - self.size / 2, self.size, self.size

    def apply_offset(self, dx: float, dy: float, scale: float = 1.0, rotation: float = 0.0) -> Self:
        """Apply a similarity transform that is expressed in the pose's local coordinates.

        Args:
            dx: Translation to the right along the rotated x axis, in units of `size`.
            dy: Translation downwards along the rotated y axis, in units of `size`.
            scale: Factor by which `size` is multiplied.
            rotation: Degrees added to `angle`.

        Returns:
            The transformed pose.
        """
        shift = complex(dx, dy) * self.x_axis
        return type(self)(
            self.x + shift.real, self.y + shift.imag, self.size * scale, self.angle + rotation
        )

    def scale_coordinates(self, scale_x: float, scale_y: float) -> Self:
        """Map the pose into a resized image.

        Args:
            scale_x: New image width divided by the old width.
            scale_y: New image height divided by the old height.

        Returns:
            The pose in the resized image. `size` is multiplied by the smaller factor.
        """
        size = self.size * min(scale_x, scale_y)
        return type(self)(self.x * scale_x, self.y * scale_y, size, self.angle)

    def interpolate_to(self, target: Self, weight: float) -> Self:
        """Interpolate all four fields linearly.

        Args:
            target: The pose that is returned for a `weight` of 1.
            weight: Interpolation weight in [0, 1].

        Returns:
            The intermediate pose.
        """
        field_pairs = zip(self, target, strict=True)
        return type(self)(*(start + weight * (end - start) for start, end in field_pairs))

    def compute_distance(self, other: Self) -> float:
        """Return the distance between the two centres, in units of the larger size."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.size, other.size)

    def is_overlapping(self, other: Self) -> bool:
        """Return whether the smaller square's centre is in the larger one's inscribed circle."""
        return self.compute_distance(other) < MAX_OVERLAP_DISTANCE
