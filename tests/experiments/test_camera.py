import pytest

from prlib.errors import InputError
from prlib.experiments.camera import run_camera_experiment
from prlib.vision import CameraExperiment
from prlib.vision.experiment import compute_image_digest
from prlib.vision.sample import sample_photo

MIRRORED_IMAGE = sample_photo()[:, ::-1]
MIRRORED_EXPERIMENT = CameraExperiment(digest=compute_image_digest(MIRRORED_IMAGE))


@pytest.mark.parametrize(
    ("experiment", "image", "expected_message"),
    [
        (MIRRORED_EXPERIMENT, None, "Provide the image"),
        (MIRRORED_EXPERIMENT, sample_photo(), f"expected digest {MIRRORED_EXPERIMENT.digest[:12]}"),
        (CameraExperiment(), MIRRORED_IMAGE, "used the sample image"),
    ],
    ids=["missing", "different", "not_sample"],
)
def test_wrong_image_raises(experiment, image, expected_message):
    with pytest.raises(InputError, match=expected_message):
        run_camera_experiment(experiment, image)
