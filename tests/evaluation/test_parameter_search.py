import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import cross_val_predict

from prlib.errors import InputError
from prlib.evaluation import Tuned
from prlib.evaluation.splits import create_kfold_splits
from prlib.recognition import TPTSR, Eigenfaces
from tests.support.face_sets import make_face_set

FACES = make_face_set()


@pytest.mark.parametrize("recogniser_class", [Eigenfaces, TPTSR])
def test_search_matches_scikit_learn_cross_validation(recogniser_class):
    X = FACES.images.reshape(len(FACES.images), -1)
    y = FACES.labels
    values = [1, 3, 20]
    search = Tuned(recogniser_class(), recogniser_class.nested_parameter, values).fit(X, y)

    splits = create_kfold_splits(y, fold_count=5, seed=0)
    folds = [(split.train_indices, split.test_indices) for split in splits]
    expected_accuracies = [
        np.mean(cross_val_predict(recogniser_class(value), X, y, cv=folds) == y) for value in values
    ]
    assert list(search.accuracies_) == expected_accuracies
    assert search.best_value_ == values[np.argmax(expected_accuracies)]

    probes = X // 2
    reference_model = recogniser_class(search.best_value_).fit(X, y)
    assert_array_equal(search.predict(probes), reference_model.predict(probes))


def test_one_image_per_person_is_rejected():
    faces = make_face_set(image_counts=(1,) * 6)
    with pytest.raises(InputError, match="held out"):
        Tuned(Eigenfaces(), "n_components", [1, 2]).fit(faces.images, faces.labels)


@pytest.mark.parametrize(
    ("values", "folds", "expected_message"),
    [
        ([1, 2], 0, "folds must be .* got 0"),
        ([1, 2], 1, "folds must be .* got 1"),
        ([], 5, r"values must contain .* got \[\]"),
    ],
)
def test_invalid_parameter_is_rejected(values, folds, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Tuned(Eigenfaces(), "n_components", values, folds).fit(FACES.images, FACES.labels)
