"""Estimators opt in to shared computation through attributes, wherever they are defined."""

import numpy as np
import pytest
from sklearn.svm import SVC

from prlib.evaluation import Tuned, estimator_adapter
from prlib.evaluation.estimator_adapter import group_by_shared_fit, is_rotation_invariant
from prlib.recognition import TPTSR, BaggingLDA, Eigenfaces
from tests.support.face_sets import make_face_set


def test_estimators_that_differ_only_in_nested_parameter_share_a_fit():
    estimators = [
        Eigenfaces(2),
        TPTSR(2, mu=0.1),
        Eigenfaces(4),
        TPTSR(4, mu=1.0),
        TPTSR(6, mu=0.1),
        SVC(),
        SVC(),
    ]
    assert group_by_shared_fit(estimators) == [[0, 2], [1, 4], [3], [5], [6]]


def test_shared_computation_does_not_depend_on_defining_module(monkeypatch):
    monkeypatch.setattr(Eigenfaces, "__module__", "third_party")
    assert is_rotation_invariant(Eigenfaces())
    assert group_by_shared_fit([Eigenfaces(2), Eigenfaces(4)]) == [[0, 1]]


def test_tuned_estimator_has_rotation_invariance_of_wrapped_recogniser():
    assert is_rotation_invariant(Tuned(Eigenfaces(), "n_components", [1, 2]))
    assert not is_rotation_invariant(Tuned(BaggingLDA(), "n_rounds", [1, 2]))


@pytest.mark.parametrize("component_counts", [(4,), (2, 4, 8)])
def test_batches_of_probes_give_the_same_scores(component_counts, monkeypatch):
    faces = make_face_set()
    group = [Eigenfaces(count) for count in component_counts]
    model = estimator_adapter.fit_group(group, faces.images[::2], faces.labels[::2])
    expected_predictions = list(estimator_adapter.predict_group(model, group, faces.images[1::2]))
    monkeypatch.setattr(estimator_adapter, "MAX_BATCH_ELEMENTS", 5 * 18)
    predictions = estimator_adapter.predict_group(model, group, faces.images[1::2])
    for (labels, scores), expected in zip(predictions, expected_predictions, strict=True):
        np.testing.assert_array_equal(labels, expected[0])
        np.testing.assert_allclose(scores, expected[1], rtol=1e-4)
