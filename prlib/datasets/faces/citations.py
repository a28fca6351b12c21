"""Identify well-known face databases, so that a report can cite them."""

import numpy as np

from prlib.locales import Message

# (people, images, pixels per image) -> key in the table files.citation.
_KNOWN_DATABASES = {
    (40, 400, 112 * 92): "orl",
    (40, 400, 64 * 64): "orl",
    (40, 400, 32 * 32): "orl",
    (38, 2414, 32 * 32): "yale_b",
    (38, 2414, 192 * 168): "yale_b",
    (10, 210, 55 * 44): "pie",
}


def infer_citation(images: np.ndarray, person_count: int) -> Message | None:
    """Identify a database by its counts and image size.

    The pixels are not compared, because each database circulates in many encodings. The message
    therefore states what the identification is based on.

    Args:
        images: Shape (n_images, height, width).
        person_count: Number of distinct labels.

    Returns:
        The citation, or None if no known database matches.
    """
    database = _KNOWN_DATABASES.get((person_count, len(images), images[0].size))
    return Message(f"files.citation.{database}") if database else None
