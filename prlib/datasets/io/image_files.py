"""Decode all images of a source, whatever their sizes."""

from typing import NamedTuple

import numpy as np

from prlib.datasets.io.file_sources import InputSource, SourceFile, SourceLike, summarise_names
from prlib.datasets.io.images import IMAGE_EXTENSIONS, decode_image, has_image_signature
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.io.natural_sort import make_natural_key
from prlib.errors import InputError, LimitExceededError
from prlib.imaging import rescale_to_uint8

MAX_TOTAL_MEGAPIXELS = 500


class GreyImageFiles(NamedTuple):
    """The contents of a source.

    Attributes:
        source_name: The first few top-level names, for messages.
        images: Grey ``uint8`` images by path, in natural order.
        other_files: The files that are not images.
    """

    source_name: str
    images: dict[str, np.ndarray]
    other_files: list[SourceFile]


def read_grey_images(
    source: SourceLike, log: LoadLog, max_side: int | None = None
) -> GreyImageFiles:
    """Read a source's files, and decode its images.

    Args:
        source: A path, several paths, or a mapping from file names to contents.
        log: Receives the files that are skipped or repaired.
        max_side: If given, larger images are downscaled to this many pixels per side.

    Raises:
        LimitExceededError: If the source exceeds a limit on files, bytes or pixels.
        InputError: If the source cannot be opened, or has no readable image.
    """
    input_source = InputSource.from_argument(source)
    source_name = summarise_names(input_source.names)
    images = {}
    other_files = []
    pixel_count = 0
    for file in input_source.iter_files(log):
        if not (has_image_signature(file.data) or file.extension in IMAGE_EXTENSIONS):
            other_files.append(file)
            continue
        try:
            image = decode_image(file.data, as_grey=True, max_side=max_side)
        except InputError as error:
            is_too_large = isinstance(error, LimitExceededError)
            log.add_names(LogTopic.TOO_LARGE if is_too_large else LogTopic.CORRUPT, file.name)
            continue
        if image.is_repaired:
            log.add_names(LogTopic.REPAIRED, file.name)
        pixels = image.pixels
        images[file.name] = pixels if pixels.dtype == np.uint8 else rescale_to_uint8(pixels)
        pixel_count += pixels.size
        if pixel_count > MAX_TOTAL_MEGAPIXELS * 10**6:
            raise LimitExceededError("training.error.sample_limit", limit=MAX_TOTAL_MEGAPIXELS)
    if not images:
        raise InputError("training.error.no_images", name=source_name)
    names = sorted(images, key=lambda name: (make_natural_key(name), name))
    return GreyImageFiles(source_name, {name: images[name] for name in names}, other_files)
