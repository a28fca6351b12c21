"""A synthetic face set, for use when no real set is available."""

import numpy as np

from prlib.datasets.faces.face_set import FaceSet
from prlib.datasets.faces.origin import FaceSetOrigin, FunctionReference
from prlib.datasets.practice.face_parameters import CaptureConditions, FaceIdentity
from prlib.datasets.practice.face_renderer import render_face
from prlib.locales import Message


def practice_faces(seed: int = 0, people: int = 20, per_person: int = 10) -> FaceSet:
    """Generate synthetic people, each in a range of poses, lighting and expressions.

    The same arguments give the same pixels on every platform, so a saved experiment can identify
    the set by its digest.

    Args:
        seed: Seed of the random generator.
        people: Number of people.
        per_person: Number of images per person.

    Returns:
        Images of shape (people * per_person, 112, 92), the size of ORL's, labelled "p1", "p2", ...
    """
    rng = np.random.default_rng(seed)
    identities = [FaceIdentity.from_rng(rng) for _ in range(people)]
    images = [
        render_face(identity, CaptureConditions.from_rng(rng))
        for identity in identities
        for _ in range(per_person)
    ]
    labels = np.repeat([f"p{index + 1}" for index in range(people)], per_person)
    origin = FaceSetOrigin(
        loader=FunctionReference("prlib.datasets.practice", "practice_faces"),
        kwargs={"seed": seed, "people": people, "per_person": per_person},
        citation=Message("files.citation.practice"),
    )
    return FaceSet(np.stack(images), labels, origin=origin)
