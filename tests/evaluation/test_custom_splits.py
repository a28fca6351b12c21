"""Splitters, explicit indices and fractional training sizes, against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier

from prlib.errors import InputError, LimitExceededError
from prlib.evaluation import Splitter, compare
from prlib.recognition import NearestNeighbour
from tests.support.evaluation import flatten_images
from tests.support.face_sets import make_face_set

FACES = make_face_set()
BURST_FACES = replace(FACES, bursts=np.arange(36) // 2)
METHODS = {"nn": NearestNeighbour()}
EVEN, ODD = np.arange(0, 36, 2), np.arange(1, 36, 2)
SHUFFLE_SPLIT = model_selection.StratifiedShuffleSplit(4, train_size=1 / 3, random_state=0)


@pytest.mark.parametrize(
    "protocol",
    [
        SHUFFLE_SPLIT,
        model_selection.KFold(5, shuffle=True, random_state=1),
        model_selection.LeaveOneOut(),
        [(EVEN, ODD), (ODD, EVEN)],
        [(EVEN.tolist(), ODD.tolist())],
    ],
)
def test_accuracies_equal_cross_val_score(protocol):
    noise = np.random.default_rng(0).integers(0, 256, FACES.images.shape)
    faces = replace(FACES, images=(0.15 * FACES.images + 0.85 * noise).astype(np.uint8))
    expected_accuracies = model_selection.cross_val_score(
        KNeighborsClassifier(1), flatten_images(faces.images), faces.labels, cv=protocol
    )
    results = compare(faces, METHODS, protocol=protocol)
    assert results.table["accuracy"].tolist() == pytest.approx(expected_accuracies)
    assert results.summary["mean"].item() < 1


@pytest.mark.parametrize(
    "protocol",
    [
        (EVEN, ODD),
        (range(0, 36, 2), range(1, 36, 2)),
        (EVEN.astype(float), ODD.astype(float)),
        (np.arange(36) % 2 == 0, np.arange(36) % 2 == 1),
        np.array([[EVEN, ODD]]),
        (pair for pair in [(EVEN, ODD)]),
    ],
)
def test_forms_of_one_explicit_split_are_equivalent(protocol):
    (trial,) = compare(FACES, METHODS, protocol=protocol).trials
    assert trial.split.train_indices.tolist() == EVEN.tolist()
    assert trial.split.test_indices.tolist() == ODD.tolist()
    assert trial.split.train_per_person == 3


def test_unseeded_splitter_gives_all_methods_the_same_splits():
    methods = {"first": NearestNeighbour(), "second": KNeighborsClassifier(1)}
    results = compare(FACES, methods, protocol=model_selection.ShuffleSplit(3))
    pairs = zip(results.get_trials("first"), results.get_trials("second"), strict=True)
    assert all(first.split is second.split for first, second in pairs)


@pytest.mark.parametrize("protocol", [SHUFFLE_SPLIT, model_selection.GroupKFold(3)])
def test_no_burst_is_on_both_sides(protocol):
    for trial in compare(BURST_FACES, METHODS, protocol=protocol).trials:
        train_bursts = BURST_FACES.bursts[trial.split.train_indices]
        assert not np.isin(BURST_FACES.bursts[trial.split.test_indices], train_bursts).any()


@pytest.mark.parametrize(
    ("protocol", "expected_message"),
    [
        ((EVEN, EVEN), r"protocol\[0\] has the index 0 in both"),
        ((EVEN + 1, ODD + 1), r"protocol\[0\]\[1\] must contain integers from 0 to 35, got 36"),
        (([-1, 2], ODD), "got -1"),
        (([0.5], ODD), "got 0.5"),
        ((EVEN, []), "non-empty"),
        ([(EVEN, ODD, ODD)], "protocol must be a name"),
        ([], "protocol must be a name"),
        (5, "got 5"),
        (None, "got None"),
        (model_selection.KFold, "protocol must be a name"),
        (model_selection.StratifiedKFold(7), "cannot split this face set"),
    ],
)
def test_invalid_protocol_names_the_cause(protocol, expected_message):
    with pytest.raises(InputError, match=expected_message):
        compare(FACES, METHODS, protocol=protocol)


def test_splitter_with_too_many_splits_is_refused_before_it_runs():
    with pytest.raises(LimitExceededError):
        compare(FACES, METHODS, protocol=model_selection.LeavePOut(18))


@pytest.mark.parametrize(
    ("fraction", "expected_counts"),
    [(0.5, [1, 1, 3, 5, 10]), (0.35, [1, 1, 2, 4, 7]), (0.01, [1] * 5), (0.99, [1, 1, 4, 9, 19])],
)
def test_fraction_applies_to_each_person(fraction, expected_counts):
    faces = make_face_set((1, 2, 5, 10, 20))
    split = Splitter(train_per_person=(fraction,)).get_first_split(faces)
    train_labels = faces.labels[split.train_indices]
    assert np.unique(train_labels, return_counts=True)[1].tolist() == expected_counts
    assert sorted([*split.train_indices, *split.test_indices]) == list(range(38))


def test_fraction_gives_the_splits_of_the_equal_count():
    results = compare(FACES, METHODS, [0.5, 3], repeats=2)
    by_fraction, by_count = (results.where(train_per_person=size).trials for size in (0.5, 3))
    for first, second in zip(by_fraction, by_count, strict=True):
        assert first.split.train_indices.tolist() == second.split.train_indices.tolist()
    assert r"Method & 50\% per person & 3 per person \\" in results.to_latex()
