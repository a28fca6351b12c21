"""Extraction of enrolment samples from images, some of which may be unusable."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from prlib.datasets.io.images import read_image
from prlib.errors import InputError
from prlib.locales import Message
from prlib.vision.gallery.core import Gallery


class SkippedImage(NamedTuple):
    """The file name of an image that gave no sample, and the reason."""

    file_name: str
    reason: Message


class EnrolmentSamples(NamedTuple):
    """The result of `extract_samples`.

    Attributes:
        chips: The face chips for `Gallery.add_chips`, in the order of the images.
        skipped_images: The images that are undecodable, too large or without a face.
    """

    chips: list[np.ndarray]
    skipped_images: list[SkippedImage]


def extract_samples(
    images: Sequence[tuple[str, bytes | np.ndarray]],
    progress: Callable[[float], object] = lambda fraction: None,
) -> EnrolmentSamples:
    """Extract the chip that `Gallery.enrol` would store from each image.

    Args:
        images: Pairs of a file name and either the file's contents or a grey or BGR `uint8` image.
        progress: Called after each image with the completed fraction, in (0, 1].

    Returns:
        The chips, and the images that were skipped.
    """
    samples = EnrolmentSamples([], [])
    for image_count, (file_name, image) in enumerate(images, 1):
        gallery = Gallery()
        try:
            gallery.enrol("sample", [read_image(image) if isinstance(image, bytes) else image])
        except InputError as error:
            samples.skipped_images.append(SkippedImage(file_name, error.message))
        else:
            samples.chips.extend(gallery.people[0].chips)
        progress(image_count / len(images))
    return samples
