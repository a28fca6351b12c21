"""Probe selection, and its consistency with the comparison."""

import numpy as np
import pytest
from msgspec.structs import replace

from prlib.evaluation.analysis import FittedRecogniser, create_probes, find_next_misclassification
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from prlib.recognition import NearestNeighbour
from tests.support.explanation_cases import EXPERIMENT, FACES, SPLIT, TRAIN_IMAGES, TRAIN_LABELS

# Repeated to span several search batches.
PROBES = np.tile(TRAIN_IMAGES, (6, 1, 1))
PROBE_LABELS = np.tile(TRAIN_LABELS.astype(str), 6)


@pytest.fixture(scope="module")
def model():
    return FittedRecogniser(NearestNeighbour(), FACES, SPLIT)


@pytest.mark.parametrize("tune", [False, True])
def test_predictions_match_first_split_of_comparison(tune):
    methods = ("eigenfaces", "tptsr")
    experiment = replace(EXPERIMENT, methods=methods, repeats=1, corruption_percent=30, tune=tune)
    results = create_plan(COMPARISON, experiment, FACES).run()
    probes = create_probes(experiment, FACES, SPLIT)
    true_labels = FACES.labels[SPLIT.test_indices].astype(str)
    for method in methods:
        model = FittedRecogniser(experiment.create_estimator(method, FACES), FACES, SPLIT)
        (trial,) = results.get_trials(method)
        assert trial.accuracy < 1
        assert np.mean(model.predict(probes) == true_labels) == trial.accuracy


@pytest.mark.parametrize("model_count", [0, 1])
def test_search_without_misclassification_returns_none(model, model_count):
    next_index = find_next_misclassification(
        [model] * model_count, PROBES, PROBE_LABELS, occlusion_percent=0, current_index=0
    )
    assert next_index is None


@pytest.mark.parametrize(("current_index", "expected"), [(0, 4), (4, 110), (110, 4)])
def test_search_starts_after_current_probe_and_wraps(model, current_index, expected):
    labels = PROBE_LABELS.copy()
    labels[[4, 110]] = "x"
    next_index = find_next_misclassification(
        [model], PROBES, labels, occlusion_percent=0, current_index=current_index
    )
    assert next_index == expected
