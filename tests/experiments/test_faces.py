"""Validation of a face experiment file against the face set and the catalogue."""

import dataclasses
import json

import numpy as np
import pytest
from msgspec.structs import replace

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import FaceExperiment
from prlib.evaluation.plan_builders import COMPARISON
from prlib.experiments.faces import create_experiment_plans, run_face_experiment
from prlib.experiments.serialization import decode_experiment, encode_experiment
from tests.support.face_sets import make_face_set

FACES = make_face_set()
EXPERIMENT = replace(FaceExperiment.default(FACES), repeats=2, contents=())


def add_predefined_split(training_size):
    indices_within_person = np.arange(len(FACES.images)) % FACES.images_per_person[0]
    return dataclasses.replace(FACES, is_train=indices_within_person < training_size)


def test_experiment_file_is_too_small_to_contain_images():
    assert len(encode_experiment(EXPERIMENT)) < 1_000


def test_face_set_with_one_changed_bit_is_rejected():
    images = FACES.images.copy()
    images[0, 0, 0] ^= 1
    experiment = decode_experiment(encode_experiment(EXPERIMENT))
    with pytest.raises(InputError, match="different face set"):
        run_face_experiment(experiment, FaceSet(images, FACES.labels))


def test_same_images_with_different_predefined_split_are_rejected():
    faces = add_predefined_split(training_size=3)
    experiment = FaceExperiment.default(faces)
    (split,) = create_experiment_plans(experiment, faces)[COMPARISON].splits
    assert len(split.train_indices) == 18
    with pytest.raises(InputError, match="different face set"):
        create_experiment_plans(experiment, add_predefined_split(training_size=4))


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"repeats": 10**6}, "repeats"),
        ({"methods": []}, "at least one method"),
        ({"methods": ["os.system"]}, r"methods\[0\] must be one of"),
        ({"contents": ["unknown"]}, r"contents\[0\] must be one of"),
        ({"contents": ["classic_pca"]}, r"contents\[0\] must be one of"),
        ({"contents": ["comparison"]}, r"contents\[0\] must be one of"),
        ({"train_per_person": 6}, "test set is empty"),
        (
            {"settings": [{"method": "tptsr", "parameter": "mu", "value": -1}]},
            r"tptsr\.mu must be one of",
        ),
    ],
)
def test_invalid_experiment_file_is_rejected_with_reason(changes, expected_message):
    document = json.loads(encode_experiment(EXPERIMENT))
    document["experiment"] |= changes
    with pytest.raises(InputError, match=expected_message):
        run_face_experiment(decode_experiment(json.dumps(document).encode()), FACES)
