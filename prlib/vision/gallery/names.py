"""Validation, normalisation and assignment of people's names."""

import unicodedata
from collections.abc import Sequence

from prlib.errors import InputError

MAX_NAME_LENGTH = 40

# Unicode general categories: controls and surrogates; format characters and spaces.
_FORBIDDEN_CATEGORIES = {"Cc", "Cs"}
_INVISIBLE_CATEGORIES = {"Cf", "Zs"}


def normalise_name(name: str) -> str:
    """Convert a name to the form that a gallery stores.

    Args:
        name: The name as entered.

    Returns:
        The name in Unicode NFC, stripped, with each run of whitespace replaced by one space.

    Raises:
        InputError: If `name` is not a string, is blank, is longer than `MAX_NAME_LENGTH`, contains
            control characters or has no visible character.
    """
    if not isinstance(name, str):
        raise InputError("gallery.error.name_not_string", type_name=type(name).__name__)
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name:
        raise InputError("gallery.error.empty_name")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError("gallery.error.name_too_long", limit=MAX_NAME_LENGTH, length=len(name))
    categories = {unicodedata.category(character) for character in name}
    if categories & _FORBIDDEN_CATEGORIES or categories <= _INVISIBLE_CATEGORIES:
        raise InputError("gallery.error.unprintable_name", name=repr(name))
    return name


def remove_duplicate_names(
    names: Sequence[str | None], scores: Sequence[float]
) -> list[str | None]:
    """Keep each name only for the face with the highest score, because a person appears once.

    Args:
        names: A name or None for each face of one image.
        scores: The score of each face. The first of equal scores wins.

    Returns:
        `names`, with None for each other face.
    """
    best_indices: dict[str | None, int] = {}
    for index in sorted(range(len(names)), key=scores.__getitem__, reverse=True):
        best_indices.setdefault(names[index], index)
    return [name if best_indices[name] == index else None for index, name in enumerate(names)]
