"""One experiment per lab, with values that a lossy serializer would change."""

from prlib.evaluation import FaceExperiment
from prlib.linear import LinearExperiment
from prlib.vision import CameraExperiment

EXAMPLE_EXPERIMENTS = {
    "linear": LinearExperiment(
        ((0.1 + 0.2, -1e-9, 0), (3, 4, 1)), classes=("甲", "=B1", "", "4", "5")
    ),
    "camera": CameraExperiment(effect="blur"),
    "faces": FaceExperiment("ab" * 32, seed=7),
}
