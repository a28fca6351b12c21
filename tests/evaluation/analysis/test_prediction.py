"""`FittedRecogniser`, and the explanation of a single prediction."""

import pytest
from numpy.testing import assert_array_equal

from prlib.errors import InputError
from prlib.evaluation import Splitter
from prlib.evaluation.analysis import FittedRecogniser
from prlib.recognition import Eigenfaces, Fisherfaces
from tests.support.explanation_cases import FACES, SPLIT, TRAIN_IMAGES, TRAIN_LABELS

PROBES = FACES.images[SPLIT.test_indices]


@pytest.fixture(scope="module")
def model():
    return FittedRecogniser(Eigenfaces(), FACES, SPLIT)


def test_predictions_match_estimator_as_strings(model):
    expected = Eigenfaces().fit(TRAIN_IMAGES, TRAIN_LABELS).predict(PROBES)
    assert_array_equal(model.predict(PROBES), expected.astype(str))


def test_estimator_argument_stays_unfitted():
    estimator = Eigenfaces()
    FittedRecogniser(estimator, FACES, SPLIT)
    assert not hasattr(estimator, "classes_")


def test_evidence_indices_refer_to_training_set(model):
    probe = TRAIN_IMAGES[10]

    explanation = model.explain(probe)

    (neighbours,) = explanation.evidence
    nearest_index = neighbours.indices[0]
    assert_array_equal(explanation.get_training_images(nearest_index), probe)
    assert explanation.predicted_label == str(TRAIN_LABELS[10])
    nearest_class = explanation.class_indices[nearest_index]
    assert explanation.class_labels[nearest_class] == explanation.predicted_label
    assert explanation.true_label is None


def test_reference_image_is_first_training_image_of_person(model):
    assert_array_equal(model.get_reference_image("2"), TRAIN_IMAGES[TRAIN_LABELS == 2][0])


def test_fit_error_is_raised_by_constructor():
    split = Splitter(train_per_person=(1,)).get_explanation_split(FACES)
    with pytest.raises(InputError, match="two or more training images"):
        FittedRecogniser(Fisherfaces(), FACES, split)
