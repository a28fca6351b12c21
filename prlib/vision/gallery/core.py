"""The gallery of enrolled people."""

import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from prlib.errors import InputError, LimitExceededError
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.detector import FaceDetector
from prlib.vision.gallery.face_chips import CHIP_SIZE_PIXELS, extract_chips, select_diverse_chips
from prlib.vision.gallery.matcher import DEFAULT_THRESHOLD, FaceTemplate, Probe, TemplateMatcher
from prlib.vision.gallery.names import normalise_name, remove_duplicate_names
from prlib.vision.gallery.serialization import (
    MAX_CHIPS_PER_PERSON,
    MAX_PEOPLE,
    decode_gallery,
    encode_gallery,
)

MAX_IMAGES_PER_ENROLMENT = 200


@dataclass(frozen=True, eq=False)
class Person:
    """An enrolled person.

    Attributes:
        name: The normalised name, unique within the gallery.
        chips: The read-only face chips, `uint8` of shape (n_chips, 96, 96).
        template: The descriptors computed from `chips`.
    """

    name: str
    chips: np.ndarray = field(repr=False)
    template: FaceTemplate = field(repr=False)

    @property
    def chip_count(self) -> int:
        """The number of stored chips."""
        return len(self.chips)

    @property
    def thumbnail(self) -> np.ndarray:
        """The first chip, shape (96, 96)."""
        return self.chips[0]


class Match(NamedTuple):
    """The result of matching one face against a gallery.

    Attributes:
        name: The identified person, or None if `score` is below the threshold or another face in
            the image is more similar to that person.
        nearest: The most similar person regardless of the threshold; None in an empty gallery.
        score: The calibrated similarity to `nearest`.
    """

    name: str | None
    nearest: str | None
    score: float


class _GalleryState(NamedTuple):
    """The people and their matcher, replaced together in one atomic assignment."""

    people: tuple[Person, ...] = ()
    matcher: TemplateMatcher | None = None


class Gallery:
    """Open-set face identifier: names enrolled people and rejects everyone else.

    The gallery is held in memory only. It is thread-safe by copy-on-write: an edit builds a new
    state and swaps it in, so matching never blocks and a failed edit changes nothing.

    Args:
        threshold: The minimum score at which a face is identified. Higher is stricter.

    Raises:
        InputError: If `threshold` is not a finite number.
    """

    def __init__(self, threshold: float = DEFAULT_THRESHOLD) -> None:
        if not isinstance(threshold, int | float | np.number) or not math.isfinite(threshold):
            raise InputError("gallery.error.invalid_threshold", value=repr(threshold))
        self.threshold = threshold
        self._state = _GalleryState()
        self._edit_lock = threading.Lock()

    @property
    def people(self) -> tuple[Person, ...]:
        """The people in order of enrolment. Every edit creates a new tuple."""
        return self._state.people

    def __len__(self) -> int:
        return len(self.people)

    def enrol(self, name: str, photos: Iterable[np.ndarray]) -> int:
        """Enrol the largest face of each image, adding to the person if `name` exists.

        Args:
            name: The person's name.
            photos: One grey or BGR `uint8` image, or an iterable of at most 200.

        Returns:
            The number of images in which a face was detected.

        Raises:
            InputError: If `name` or an image is invalid, or no image contains a face.
            LimitExceededError: If there are too many images, or the gallery is full.
        """
        name = normalise_name(name)
        is_single_image = isinstance(photos, np.ndarray) and photos.shape[2:] in ((), (3,))
        images = [np.asarray(photos)] if is_single_image else photos
        if not isinstance(images, Iterable):
            raise InputError("gallery.error.images_not_iterable", type_name=type(images).__name__)

        detector = FaceDetector()
        chips: list[np.ndarray] = []
        for image_count, image in enumerate(images, 1):
            if image_count > MAX_IMAGES_PER_ENROLMENT:
                raise LimitExceededError(
                    "gallery.error.too_many_images", limit=MAX_IMAGES_PER_ENROLMENT
                )
            largest_face = detector.detect(image)[:1]
            chips.extend(extract_chips(image, largest_face))
        self.add_chips(name, chips)
        return len(chips)

    def add_chips(self, name: str, chips: Iterable[np.ndarray]) -> None:
        """Enrol face chips that are already extracted. Each person keeps the 20 most diverse.

        Args:
            name: The person's name.
            chips: `uint8` arrays of shape (96, 96).

        Raises:
            InputError: If `name` is invalid, or `chips` is empty or has another dtype or shape.
            LimitExceededError: If the gallery is full.
        """
        chips = [np.asarray(chip) for chip in chips]
        if not chips:
            raise InputError("gallery.error.no_face")
        for chip in chips:
            if chip.dtype != np.uint8 or chip.shape != (CHIP_SIZE_PIXELS, CHIP_SIZE_PIXELS):
                raise InputError(
                    "gallery.error.invalid_chip",
                    size=CHIP_SIZE_PIXELS,
                    dtype=str(chip.dtype),
                    shape=chip.shape,
                )
        self._add_people([(name, np.stack(chips))])

    def merge(self, other: Self) -> None:
        """Add the people of another gallery.

        Args:
            other: The source gallery. People with equal names are combined.

        Raises:
            LimitExceededError: If the result would exceed 100 people.
        """
        self._add_people((person.name, person.chips) for person in other.people)

    def rename(self, old: str, new: str) -> None:
        """Change a person's name.

        Args:
            old: The current name.
            new: The new name.

        Raises:
            InputError: If `old` is not enrolled, or `new` is invalid or belongs to another person.
        """
        new = normalise_name(new)
        with self._edit_lock:
            target = self._get_person(old)
            if any(person.name == new for person in self.people if person is not target):
                raise InputError("gallery.error.duplicate_name", name=new)
            people = tuple(
                replace(person, name=new) if person is target else person for person in self.people
            )
            self._state = self._state._replace(people=people)

    def delete(self, name: str) -> None:
        """Remove a person and their chips.

        Args:
            name: The person's name.

        Raises:
            InputError: If `name` is not enrolled.
        """
        with self._edit_lock:
            target = self._get_person(name)
            self._set_people(tuple(person for person in self.people if person is not target))

    def identify(self, photo: np.ndarray) -> list[str | None]:
        """Detect and identify the faces in an image.

        Args:
            photo: A grey or BGR `uint8` image.

        Returns:
            A name, or None for an unknown person, for each face in order of decreasing size.

        Raises:
            InputError: If `photo` is not a valid image.
        """
        faces = FaceDetector().detect(photo)
        return [match.name for match in self.match(photo, faces.boxes, faces.angles)]

    def match(
        self, frame: np.ndarray, boxes: ArrayLike, angles: ArrayLike | None = None
    ) -> list[Match]:
        """Match faces that are already detected. Each name goes to at most one of them.

        Args:
            frame: A grey or BGR `uint8` image.
            boxes: Rows of ``x, y, width, height`` in pixels, shape (n_faces, 4).
            angles: Clockwise rotation of each face in degrees, shape (n_faces,). Defaults to 0.

        Returns:
            One `Match` per box.

        Raises:
            InputError: If `frame`, `boxes` or `angles` is invalid.
        """
        faces = Detections(boxes, angles=angles)
        # Read the state once, because another thread may replace it.
        people, matcher = self._state
        if matcher is None or not faces:
            return [Match(None, None, 0.0)] * len(faces)

        probes = map(Probe.from_chip, extract_chips(frame, faces))
        results = [matcher.find_best_match(probe) for probe in probes]
        nearest_names = [people[person_index].name for person_index, _ in results]
        scores = [score for _, score in results]
        unique_names = remove_duplicate_names(nearest_names, scores)
        return [
            Match(name if score >= self.threshold else None, nearest, score)
            for name, nearest, score in zip(unique_names, nearest_names, scores, strict=True)
        ]

    def to_bytes(self) -> bytes:
        """Serialise the names and chips as a gallery file, which `from_bytes` reads."""
        return encode_gallery((person.name, person.chips) for person in self.people)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Load a gallery file.

        Args:
            data: The contents of a file written by `to_bytes`.

        Returns:
            A gallery with the default threshold.

        Raises:
            InputError: If the file is corrupt, too large, or of another format or a newer version.
        """
        gallery = cls()
        gallery._add_people(decode_gallery(data))
        return gallery

    def _get_person(self, name: str) -> Person:
        name = normalise_name(name)
        for person in self.people:
            if person.name == name:
                return person
        raise InputError("gallery.error.unknown_name", name=name)

    def _add_people(self, entries: Iterable[tuple[str, np.ndarray]]) -> None:
        """Add (name, chips) pairs in one atomic edit."""
        entries = [(normalise_name(name), chips) for name, chips in entries]
        with self._edit_lock:
            people = {person.name: person for person in self.people}
            all_names = people.keys() | {name for name, _ in entries}
            if len(all_names) > MAX_PEOPLE:
                raise LimitExceededError("gallery.error.too_many_people", limit=MAX_PEOPLE)
            for name, new_chips in entries:
                existing_chips = people[name].chips if name in people else ()
                people[name] = _create_person(name, [*existing_chips, *new_chips])
            self._set_people(tuple(people.values()))

    def _set_people(self, people: tuple[Person, ...]) -> None:
        matcher = TemplateMatcher([person.template for person in people]) if people else None
        self._state = _GalleryState(people, matcher)


def _create_person(name: str, chips: list[np.ndarray]) -> Person:
    """Deduplicate `chips`, keep the most diverse, and compute their template."""
    unique_chips = {chip.tobytes(): chip for chip in chips}
    selected_chips = select_diverse_chips(np.stack([*unique_chips.values()]), MAX_CHIPS_PER_PERSON)
    selected_chips.flags.writeable = False
    return Person(name, selected_chips, FaceTemplate.from_chips(selected_chips))
