"""A set of labelled face images."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from prlib.datasets.faces.origin import FaceSetOrigin
from prlib.imaging import resize_image
from prlib.locales import Message


@dataclass(frozen=True, eq=False)
class FaceSet:
    """Grey face images of one size, with the person that each shows.

    Attributes:
        images: `uint8` images, shape (n_images, height, width).
        labels: Integer or string labels, shape (n_images,).
        notes: What the loader skipped, repaired, resized or inferred.
        is_train: Training mask of the split that the files define, shape (n_images,). None if
            they define no split.
        origin: How the set was loaded. None for a set that was constructed from arrays.
        bursts: Group number of each image, shape (n_images,). The frames of one burst or video
            share a number, and stay on one side of a split. None if the set has no bursts.
    """

    images: NDArray[np.uint8]
    labels: np.ndarray
    notes: tuple[Message, ...] = ()
    is_train: NDArray[np.bool_] | None = None
    origin: FaceSetOrigin | None = None
    bursts: np.ndarray | None = None

    @cached_property
    def digest(self) -> str:
        """Hexadecimal SHA-256 of the shape, labels and pixels; the same on every platform."""
        sha256 = hashlib.sha256(repr((self.images.shape, self.labels.tolist())).encode())
        sha256.update(self.images.tobytes())
        return sha256.hexdigest()

    @property
    def person_count(self) -> int:
        """The number of distinct labels."""
        return len(np.unique(self.labels))

    @property
    def images_per_person(self) -> NDArray[np.intp]:
        """The number of images of each person, shape (person_count,), in sorted label order."""
        return np.unique(self.labels, return_counts=True)[1]

    def resize_images(self, height: int, width: int) -> Self:
        """Resample every image with an antialiased bilinear filter.

        Args:
            height: New height in pixels.
            width: New width in pixels.

        Returns:
            A copy of the set with the resized images, or the set itself if it has that size.
        """
        if self.images.shape[1:] == (height, width):
            return self
        images = [
            resize_image(image, (height, width), interpolation="antialiased")
            for image in self.images
        ]
        return replace(self, images=np.stack(images))
