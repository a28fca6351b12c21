"""Candidate assignments of images to people, and the error that offers them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.io.natural_sort import make_natural_key
from prlib.locales import Message

type Labels = list[str | None]
"""The person in each image, or None for an image that is assigned to no person."""

MAX_CANDIDATE_COUNT = 8
PREVIEW_ROW_COUNT = 3
PREVIEW_COLUMN_COUNT = 8
_MAX_LISTED_LABELS = 4


@dataclass(frozen=True, eq=False)
class Reading:
    """One assignment of images to people.

    Attributes:
        options: The options of `load_faces` that select it.
        labels: The label of each image.
    """

    options: Mapping[str, Any]
    labels: Labels

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Maps each label to the first that differs from it only in case or leading zeros."""
        first_spellings: dict[tuple[Any, ...], str] = {}
        return {
            label: first_spellings.setdefault(make_natural_key(label), label)
            for label in dict.fromkeys(self.labels)
            if label
        }

    @cached_property
    def people(self) -> list[str]:
        """The distinct labels, in order of first appearance."""
        return list(dict.fromkeys(self.spellings.values()))

    @cached_property
    def grouping(self) -> np.ndarray:
        """Group numbers in order of first appearance. An unlabelled image is its own group."""
        numbers: dict[object, int] = {}
        keys = (self.spellings[label] if label else i for i, label in enumerate(self.labels))
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])

    @cached_property
    def unlabelled_count(self) -> int:
        """The number of images without a label."""
        return self.labels.count(None)

    def has_repeated_labels(self, min_fraction: float = 0.5) -> bool:
        """Return whether several labels repeat, and cover over `min_fraction` of the images."""
        sizes = np.bincount(self.grouping)
        repeated_sizes = sizes[sizes > 1]
        return len(repeated_sizes) > 1 and int(repeated_sizes.sum()) > min_fraction * len(
            self.labels
        )

    def refines(self, other: Reading) -> bool:
        """Return whether all images that share a label here also share one in `other`."""
        first_indices = np.unique(self.grouping, return_index=True)[1]
        return bool((other.grouping[first_indices][self.grouping] == other.grouping).all())

    def create_candidate(self, images: Sequence[np.ndarray | None] | np.ndarray) -> Candidate:
        """Describe the reading, with the first `images` of its first people as the preview."""
        rows: dict[str, list[np.ndarray]] = {person: [] for person in self.people}
        for label, image in zip(self.labels, images, strict=True):
            if label and image is not None:
                rows[self.spellings[label]].append(image)
        counts = sorted(map(len, rows.values()))
        names = [*self.people[:_MAX_LISTED_LABELS], "…"][: len(self.people)]
        description = Message(
            "files.candidate.people",
            person_count=len(rows),
            image_counts="–".join(map(str, dict.fromkeys([counts[0], counts[-1]]))),
            names=", ".join(names),
        )
        if self.unlabelled_count:
            description = Message(
                "files.candidate.incomplete", description=description, count=self.unlabelled_count
            )
        preview = {
            person: row[:PREVIEW_COLUMN_COUNT]
            for person, row in islice(rows.items(), PREVIEW_ROW_COUNT)
        }
        return Candidate(self.options, description, preview)


def remove_equivalent_readings[R: Reading](readings: Iterable[R]) -> list[R]:
    """Keep the first of the readings that group the images identically."""
    first_readings: dict[bytes, R] = {}
    for reading in readings:
        first_readings.setdefault(reading.grouping.tobytes(), reading)
    return list(first_readings.values())


def create_label_question(
    readings: Sequence[Reading], images: Sequence[np.ndarray | None] | np.ndarray
) -> AmbiguousInputError:
    """Return the error that asks which of `readings` gives the people in `images`."""
    listed_readings = remove_equivalent_readings(readings)[:MAX_CANDIDATE_COUNT]
    candidates = [reading.create_candidate(images) for reading in listed_readings]
    return AmbiguousInputError(Message("files.question.labels"), candidates)


def create_split_question(image_count: int, outside_count: int) -> AmbiguousInputError:
    """Return the error that asks what to do if `outside_count` images are in neither subset."""
    split_description = Message("files.candidate.split", count=image_count - outside_count)
    return AmbiguousInputError(
        Message("files.question.split", count=outside_count),
        [
            Candidate({"use_split": True}, split_description),
            Candidate({"use_split": False}, Message("files.candidate.no_split", count=image_count)),
        ],
    )
