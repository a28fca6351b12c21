"""The session's gallery, with an ID for each person that a rename does not change."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pages._ui.camera.error_state import ErrorState
from prlib.vision.gallery.names import normalise_name

if TYPE_CHECKING:
    import numpy as np

    from prlib.vision.gallery.core import Gallery, Person

_BYTES_PER_CHIP = 50_000
"""An estimate that includes the chip's descriptors."""


class GalleryEditor:
    """Applies the user's edits to a gallery.

    Attributes:
        gallery: The enrolled people. It is None before the first, because it loads scikit-learn.
        is_missing: Whether a server restart or an eviction has discarded the session's gallery.
        error: The error of the last rename or deletion.
    """

    def __init__(self) -> None:
        self.gallery: Gallery | None = None
        self.is_missing = False
        self.error = ErrorState()
        self._ids_by_name: defaultdict[str, int] = defaultdict(itertools.count(1).__next__)

    @property
    def people(self) -> tuple[Person, ...]:
        """The people in order of enrolment. They compare by identity, so every edit is visible."""
        return self.gallery.people if self.gallery else ()

    def get_people_by_id(self) -> dict[int, Person]:
        """Return the people in order of enrolment. An ID is never reused."""
        return {self._ids_by_name[person.name]: person for person in self.people}

    def copy_gallery(self) -> Gallery | None:
        """Return a gallery that later edits do not affect, for use in a job."""
        return copy.copy(self.gallery)  # A gallery's state is copy-on-write.

    def add_chips(self, name: str, chips: Iterable[np.ndarray]) -> None:
        """Enrol `chips` under `name`. See `Gallery.add_chips`."""
        self._get_or_create_gallery().add_chips(name, chips)
        self.is_missing = False

    def import_file(self, data: bytes) -> None:
        """Add the people of a gallery file. See `Gallery.from_bytes` and `Gallery.merge`."""
        gallery = self._get_or_create_gallery()
        gallery.merge(gallery.from_bytes(data))
        self.is_missing = False

    def rename_person(self, person_id: int, new_name: str) -> None:
        """Rename a person, unless the same run has deleted them. A refusal is kept in `error`."""
        if person := self.get_people_by_id().get(person_id):
            with self.error.capture_errors():
                new_name = normalise_name(new_name)
                if new_name != person.name:
                    self._get_or_create_gallery().rename(person.name, new_name)
                    self._ids_by_name[new_name] = self._ids_by_name.pop(person.name)

    def delete_person(self, person_id: int) -> None:
        """Delete a person, unless an earlier click has done so."""
        if person := self.get_people_by_id().get(person_id):
            with self.error.capture_errors():
                self._get_or_create_gallery().delete(person.name)
                del self._ids_by_name[person.name]

    def get_byte_count(self) -> int:
        """Estimate the gallery's memory."""
        return _BYTES_PER_CHIP * sum(person.chip_count for person in self.people)

    def _get_or_create_gallery(self) -> Gallery:
        from prlib.vision import Gallery

        if self.gallery is None:
            self.gallery = Gallery()
        return self.gallery
