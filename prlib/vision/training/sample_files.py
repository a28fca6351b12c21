"""Training samples from files, directories and archives."""

import re
from itertools import compress
from typing import NamedTuple

import numpy as np

from prlib.datasets.io.file_sources import SourceLike, summarise_names
from prlib.datasets.io.image_files import read_grey_images
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.errors import InputError
from prlib.locales import Message
from prlib.vision.training.backgrounds import MAX_BACKGROUND_SIDE_PIXELS
from prlib.vision.training.patches import PATCH_SIDE_PIXELS, infer_patch_shape, resize_patches

_NEGATIVE_NAME = re.compile(
    r"(?<![a-z])(non[-_ ]?[a-z]{3,}|not?[-_ ][a-z]+|not?faces?|negs?|negatives?|bg|backgrounds?)"
    r"(?![a-z])|负样本|负例|反例|背景|^非",
    re.IGNORECASE,
)


class PatchSet(NamedTuple):
    """Patches of one size.

    Attributes:
        positives: ``uint8`` patches of the object, shape (n_positives, height, width).
        negatives: Patches of anything else, shape (n_negatives, height, width). It may be empty.
        notes: What the loader skipped or inferred.
    """

    positives: np.ndarray
    negatives: np.ndarray
    notes: tuple[Message, ...] = ()


class BackgroundSet(NamedTuple):
    """Images without the object.

    Attributes:
        images: Grey ``uint8`` images.
        notes: What the loader skipped.
    """

    images: list[np.ndarray]
    notes: tuple[Message, ...] = ()


def load_patches(source: SourceLike) -> PatchSet:
    """Load images that the object fills, and any negatives beside them.

    An image is a negative if its directory or file has a name such as ``non-faces``, ``neg``,
    ``background`` or ``负样本``, or if the only directories are ``0`` and ``1`` and it is in ``0``.

    Args:
        source: A path, several paths, or a mapping from file names to contents.

    Returns:
        The patches, at the positives' median size, with at most 24 pixels per side.

    Raises:
        InputError: If the source cannot be read, or has no positives of a usable size.
    """
    log = LoadLog()
    files = read_grey_images(source, log, max_side=8 * PATCH_SIDE_PIXELS)
    log.add_names(LogTopic.UNRELATED, *(file.name for file in files.other_files))
    is_negative = _classify_paths(list(files.images))
    if is_negative.all():
        raise InputError("training.error.only_negatives", name=files.source_name)
    positives = list(compress(files.images.values(), ~is_negative))
    negatives = list(compress(files.images.values(), is_negative))
    directories = [name.rpartition("/")[0] for name in compress(files.images, ~is_negative)]
    if len(set(directories)) > 1:
        names = summarise_names(list(dict.fromkeys(directories)))
        suffix = ", …" if len(set(directories)) > names.count(", ") + 1 else ""
        log.add_message(Message("training.note.merged_directories", names=names + suffix))
    counts = {"positive_count": len(positives), "negative_count": len(negatives)}
    log.add_message(Message("training.note.patch_classes", **counts))
    shape = infer_patch_shape(positives)
    return PatchSet(
        resize_patches(positives, shape), resize_patches(negatives, shape), log.format_notes()
    )


def load_backgrounds(source: SourceLike) -> BackgroundSet:
    """Load photos that do not show the object.

    Args:
        source: A path, several paths, or a mapping from file names to contents.

    Returns:
        The photos in grey, with at most 1,024 pixels per side.

    Raises:
        InputError: If the source cannot be read, or has no readable image.
    """
    log = LoadLog()
    files = read_grey_images(source, log, MAX_BACKGROUND_SIDE_PIXELS)
    log.add_names(LogTopic.UNRELATED, *(file.name for file in files.other_files))
    return BackgroundSet(list(files.images.values()), log.format_notes())


def _classify_paths(paths: list[str]) -> np.ndarray:
    """Return whether each path names a negative."""
    parts = [path.split("/") for path in paths]
    parents = ["".join(components[-2:-1]) for components in parts]
    if set(parents) == {"0", "1"}:
        return np.array(parents) == "0"
    # A directory that holds everything, such as "faces_and_non-faces", names no class.
    shared = set.intersection(*(set(components[:-1]) for components in parts))
    is_negative = np.array(
        [any(map(_NEGATIVE_NAME.search, set(components) - shared)) for components in parts]
    )
    if not is_negative.any() and len(set(parents)) == 1 and _NEGATIVE_NAME.match(parents[0]):
        return ~is_negative
    return is_negative
