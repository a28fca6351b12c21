"""Parse image paths into the fields that can name a person, and the train/test subset."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from prlib.datasets.faces.vocabulary import (
    CHINESE_CONDITION_WORDS,
    CONDITION_WORDS,
    Subset,
    infer_subset,
)
from prlib.datasets.io.images import IMAGE_EXTENSIONS

type Directories = tuple[str, ...]
"""The directory names along a path, outermost first."""

# Punctuation, or the start of a condition that is joined to a name, as in "AnnaHappy".
_FIELD_SEPARATOR = re.compile(
    rf"[\s_.,()（）\[\]-]+|(?<=[a-z])(?=[A-Z])(?=(?i:{CONDITION_WORDS})(?![a-z]))"
    rf"|(?<=[^\W\d_]{{2}})(?<![左右不戴])(?={CHINESE_CONDITION_WORDS})"
)
# Directories that group images by capture session or by format, not by person.
_GENERIC_DIRECTORY = re.compile(
    rf"(session|batch|part)[ _-]?\d+|({'|'.join(IMAGE_EXTENSIONS)}|image|img|photo|picture)s?",
    re.I,
)


class ImagePath(NamedTuple):
    """The parts of an image's path that can identify a person.

    Attributes:
        directories: The directories, without those that all images share, the subset directory
            and generic names such as "images".
        stem: The file name without its image extension.
        subset: The subset that a directory names, or None.
    """

    directories: Directories
    stem: str
    subset: Subset | None

    @property
    def fields(self) -> list[str]:
        """The directories, followed by the parts of the stem."""
        return [*self.directories, *split_fields(self.stem)]


def split_fields(text: str) -> list[str]:
    """Split a stem or a label into its non-empty parts."""
    return list(filter(None, _FIELD_SEPARATOR.split(text)))


def parse_image_paths(names: Sequence[str]) -> list[ImagePath]:
    """Parse the paths of all images of a set.

    Directories define a split only if both subsets occur and together hold at least half of the
    images. Otherwise a directory such as "test" is an ordinary directory.

    Args:
        names: Paths inside the source, with forward slashes. Must not be empty.

    Returns:
        One parsed path per name.
    """
    partitioned_names = [unicodedata.normalize("NFC", name).rpartition("/") for name in names]
    # Many images share a parent, so each distinct parent is parsed once.
    image_counts = Counter(parent for parent, _, _ in partitioned_names)
    relative_directories = _remove_common_prefix(list(image_counts))
    parsed_parents = {
        parent: _extract_subset(directories) for parent, directories in relative_directories.items()
    }

    subset_sizes: Counter[Subset | None] = Counter()
    for parent, (_, subset) in parsed_parents.items():
        subset_sizes[subset] += image_counts[parent]
    has_both_subsets = subset_sizes["train"] > 0 and subset_sizes["test"] > 0
    if not has_both_subsets or subset_sizes[None] > len(names) / 2:
        parsed_parents = {
            parent: (directories, None) for parent, directories in relative_directories.items()
        }
    parsed_parents = {
        parent: (_remove_generic_directories(directories), subset)
        for parent, (directories, subset) in parsed_parents.items()
    }

    paths = []
    for parent, _, file_name in partitioned_names:
        directories, subset = parsed_parents[parent]
        paths.append(ImagePath(directories, remove_image_extension(file_name), subset))
    return paths


def build_train_mask(paths: Sequence[ImagePath]) -> np.ndarray | None:
    """Return whether each of `paths` is in the training subset, or None if none is."""
    is_train = np.array([path.subset == "train" for path in paths])
    return is_train if is_train.any() else None


def _remove_common_prefix(parents: list[str]) -> dict[str, Directories]:
    """Split each parent path into directories, without the leading ones that all share."""
    split_parents = {parent: tuple(parent.split("/")) if parent else () for parent in parents}
    levels = zip(*split_parents.values(), strict=False)
    common_depth = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return {parent: directories[common_depth:] for parent, directories in split_parents.items()}


def _extract_subset(directories: Directories) -> tuple[Directories, Subset | None]:
    """Remove the first directory that names a subset, and return the rest with that subset."""
    for index, directory in enumerate(directories):
        subset = infer_subset(directory)
        if subset is not None:
            return directories[:index] + directories[index + 1 :], subset
    return directories, None


def _remove_generic_directories(directories: Directories) -> Directories:
    return tuple(name for name in directories if not _GENERIC_DIRECTORY.fullmatch(name))


def remove_image_extension(file_name: str) -> str:
    """Remove an image extension. Any other suffix is kept, as in Yale's "subject01.happy"."""
    stem, _, extension = file_name.rpartition(".")
    return stem if extension.lower() in IMAGE_EXTENSIONS else file_name
