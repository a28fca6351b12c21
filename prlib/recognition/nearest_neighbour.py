"""The nearest-neighbour baseline."""

import math

import numpy as np

from prlib.recognition._linalg.neighbours import compute_class_distances, compute_probe_distances
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import Evidence, Neighbours
from prlib.recognition.lighting import Lighting


class NearestNeighbour(Recogniser):
    """Nearest-neighbour classification by Euclidean distance in pixel space.

    The score of a class is the negative distance to its nearest training sample.

    Args:
        lighting: See `Recogniser`.

    Attributes:
        gallery_: The training samples, shape (n_train, d).
    """

    rotation_invariant = True

    def __init__(self, *, lighting: Lighting = "none") -> None:
        self.lighting = lighting

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        return train_count * math.prod(image_shape)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        self.gallery_ = samples.copy()

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        return -compute_class_distances(probes, self.gallery_, self.class_indices_)

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        return [Neighbours.from_distances(compute_probe_distances(probe, self.gallery_))]
