import dataclasses

import msgspec
import numpy as np
import pytest

from prlib.errors import InputError
from prlib.evaluation import CATALOGUE, FaceExperiment, ParameterSetting
from tests.support.face_sets import make_face_set

FACES = make_face_set()


@pytest.mark.parametrize(
    ("image_counts", "expected_training_size"),
    [((10, 10), 5), ((64, 60), 5), ((2, 2), 1), ((1, 1, 3), 2)],
)
def test_default_training_size_is_half_of_median_up_to_five(image_counts, expected_training_size):
    experiment = FaceExperiment.default(make_face_set(image_counts))
    assert experiment.train_per_person == expected_training_size


@pytest.mark.slow
@pytest.mark.parametrize("method_key", CATALOGUE)
def test_every_parameter_choice_round_trips_and_fits(method_key):
    method = CATALOGUE[method_key]
    for parameter in method.parameters:
        assert method.get_default_value(parameter) in parameter.choices
        for value in parameter.choices:
            settings = (ParameterSetting(method_key, parameter.name, value),)
            encoded = msgspec.json.encode(FaceExperiment(methods=(method_key,), settings=settings))
            experiment = msgspec.json.decode(encoded, type=FaceExperiment)
            model = experiment.create_recogniser(method_key).fit(FACES.images, FACES.labels)
            assert getattr(model, parameter.name) == value


@pytest.mark.parametrize(
    ("parameter", "value", "expected_message"),
    [
        ("n_neighbors", 10**9, r"tptsr\.n_neighbors must be one of .* got 1000000000"),
        ("__class__", 1, "adjustable parameter of tptsr, got '__class__'"),
    ],
)
def test_setting_outside_catalogue_is_rejected(parameter, value, expected_message):
    with pytest.raises(InputError, match=expected_message):
        ParameterSetting("tptsr", parameter, value)


@pytest.mark.parametrize(
    ("methods", "expected_message"),
    [
        (("svm",), r"methods\[0\] must be one of .* got 'svm'"),
        (("src", "src"), "methods must not contain duplicates, got 'src'"),
    ],
)
def test_unknown_or_duplicate_method_is_rejected(methods, expected_message):
    with pytest.raises(InputError, match=expected_message):
        FaceExperiment(methods=methods)


def test_set_with_predefined_split_matches_its_plain_digest_but_not_another_split():
    faces = dataclasses.replace(FACES, is_train=np.arange(36) % 6 < 3)
    assert FaceExperiment(faces.digest).matches_faces(faces)
    experiment = FaceExperiment.default(faces)
    assert experiment.matches_faces(faces)
    assert not experiment.matches_faces(dataclasses.replace(faces, is_train=~faces.is_train))
