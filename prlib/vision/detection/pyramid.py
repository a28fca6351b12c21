"""An image pyramid for sampling rotated patches at any scale."""

import math
from functools import cached_property

import cv2
import numpy as np

from prlib.vision.detection.pose import Pose

MIN_DOWNSAMPLED_SIDE_PIXELS = 32
"""An octave whose shorter side is below this is the last one."""
OCTAVE_ROUNDING_OFFSET = 0.4
"""Selects the next octave from a reduction of 1.5, above which bilinear sampling aliases."""


class ImagePyramid:
    """A greyscale image and its octaves, so that a patch's cost is independent of the image size.

    Args:
        grey: ``uint8`` image, shape (height, width).

    Attributes:
        width: Width of the full-resolution image, in pixels.
        height: Height of the full-resolution image, in pixels.
        mean_side: Geometric mean of `width` and `height`.
    """

    def __init__(self, grey: np.ndarray) -> None:
        self.height, self.width = grey.shape
        self.mean_side = math.sqrt(grey.size)
        self._octaves = [grey]
        while min(self._octaves[-1].shape) >= MIN_DOWNSAMPLED_SIDE_PIXELS:
            self._octaves.append(_halve_image(self._octaves[-1]))

    @cached_property
    def intensity_range(self) -> float:
        """The difference between the highest and the lowest grey level, without pixel noise."""
        lowest, highest, _, _ = cv2.minMaxLoc(self._octaves[min(2, len(self._octaves) - 1)])
        return highest - lowest

    def contains_centre(self, pose: Pose, margin: float = 0) -> bool:
        """Test whether the centre of a pose is inside the image.

        Args:
            pose: The pose to test.
            margin: Pixels by which the image bounds are extended. A negative value shrinks them.

        Returns:
            Whether the centre is strictly inside the extended bounds.
        """
        return -margin < pose.x < self.width + margin and -margin < pose.y < self.height + margin

    def extract_patch(
        self, pose: Pose, pose_size: float, width: int, height: int | None = None
    ) -> np.ndarray:
        """Sample a patch in which `pose` is centred and upright.

        Args:
            pose: The region to sample, in full-resolution coordinates.
            pose_size: Side length of `pose` in the patch, in pixels.
            width: Width of the patch, in pixels.
            height: Height of the patch, in pixels. Defaults to `width`.

        Returns:
            ``uint8`` patch, shape (height, width). Outside the image, the border is replicated.
        """
        height = height or width
        octave = int(math.log2(pose.size / pose_size) + OCTAVE_ROUNDING_OFFSET)
        octave = min(max(octave, 0), len(self._octaves) - 1)
        pixel_step = pose.x_axis / pose_size / 2**octave
        # Poses put the centre of a pixel at +0.5, and OpenCV puts it at the integer coordinate.
        centre = complex(pose.x, pose.y) / 2**octave - (0.5 + 0.5j)
        origin = centre - pixel_step * complex(width - 1, height - 1) / 2
        patch_to_octave = np.array(
            [
                [pixel_step.real, -pixel_step.imag, origin.real],
                [pixel_step.imag, pixel_step.real, origin.imag],
            ]
        )
        return cv2.warpAffine(
            self._octaves[octave],
            patch_to_octave,
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def _halve_image(grey: np.ndarray) -> np.ndarray:
    """Average 2×2 blocks. An odd last row or column is dropped, so that the scale is exactly 2."""
    height = grey.shape[0] // 2
    width = grey.shape[1] // 2
    cropped = grey[: 2 * height, : 2 * width]
    return cv2.resize(cropped, (width, height), interpolation=cv2.INTER_AREA)
