import numpy as np
import pytest

from prlib.evaluation import FaceExperiment
from prlib.evaluation.misclassifications import (
    find_frequent_misclassifications,
    find_next_error_position,
)
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from prlib.recognition import NearestNeighbour
from tests.support.face_sets import make_face_set

FACES = make_face_set()
METHOD_KEY = "nearest_neighbour"
EXPERIMENT = FaceExperiment(methods=(METHOD_KEY,), train_per_person=2, corruption_percent=20)
PLAN = create_plan(COMPARISON, EXPERIMENT, FACES)


@pytest.fixture(scope="module")
def results():
    return PLAN.run()


@pytest.fixture(scope="module")
def misclassifications(results):
    return find_frequent_misclassifications(results, METHOD_KEY, PLAN, max_count=1000)


def test_all_errors_are_counted_in_descending_frequency(results, misclassifications):
    split_counts = [error.split_count for error in misclassifications]
    error_count = sum(np.sum(~trial.is_correct) for trial in results.trials)
    assert sum(split_counts) == error_count > 0
    assert split_counts == sorted(split_counts, reverse=True)


def test_error_has_corrupted_probe_and_nearest_training_image(results, misclassifications):
    expected_matches = set()
    for trial in results.trials:
        train_indices = trial.split.train_indices
        test_images = FACES.images[trial.split.test_indices]
        probes = EXPERIMENT.corruption.apply(test_images, EXPERIMENT.seed, trial.repeat)
        # With image indices as labels, the prediction is the index of the nearest image.
        model = NearestNeighbour().fit(FACES.images[train_indices], train_indices)
        nearest_indices = model.predict(probes)
        expected_matches.update(
            (probe.tobytes(), label, FACES.images[index].tobytes(), FACES.labels[index])
            for probe, label, index in zip(probes, trial.true_labels, nearest_indices, strict=True)
        )

    for error in misclassifications:
        assert error.true_label != error.predicted_label
        assert (
            error.probe.tobytes(),
            error.true_label,
            error.nearest_image.tobytes(),
            error.predicted_label,
        ) in expected_matches


def test_next_error_visits_every_error_of_every_split_and_wraps_around(results):
    expected_positions = [
        (trial.repeat, index)
        for trial in results.trials
        for index, is_correct in enumerate(trial.is_correct)
        if not is_correct
    ]
    assert expected_positions[0][0] < expected_positions[-1][0]
    positions = [find_next_error_position(results, [METHOD_KEY], p) for p in expected_positions]
    assert positions == [*expected_positions[1:], expected_positions[0]]
    assert find_next_error_position(results, ["crc"], (0, 0)) is None
