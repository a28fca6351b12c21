from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import Splitter
from tests.support.face_sets import make_face_set

# Imbalanced labels in any order. Two people always have at least three images.
LABEL_LISTS = st.lists(st.sampled_from(["s2", "s10", "张三", "a", "b"]), max_size=25).flatmap(
    lambda extra_labels: st.permutations(["s2", "s10"] * 3 + extra_labels)
)
FOLD_COUNTS = st.integers(2, 9)


def make_blank_faces(labels, is_train=None):
    images = np.zeros((len(labels), 2, 2), np.uint8)
    return FaceSet(images, np.array(list(labels)), is_train=is_train)


@given(labels=LABEL_LISTS, training_size=st.integers(1, 2), seed=st.integers(0, 1000))
def test_random_split_follows_documented_algorithm(labels, training_size, seed):
    faces = make_blank_faces(labels)
    indices_by_person = [np.flatnonzero(faces.labels == label) for label in dict.fromkeys(labels)]
    splitter = Splitter("random", (training_size,), repeats=3, seed=seed)
    for repeat, split in enumerate(splitter.split(faces)):
        rng = np.random.default_rng(seed + repeat)
        expected = [rng.permutation(indices)[:training_size] for indices in indices_by_person]
        assert_array_equal(split.train_indices, np.concatenate(expected))
        assert split.repeat == repeat


@given(
    labels=LABEL_LISTS,
    protocol=st.sampled_from(["random", "first", "kfold", "leave_one_out"]),
    fold_count=FOLD_COUNTS,
)
def test_split_partitions_images_and_trains_on_every_person(labels, protocol, fold_count):
    faces = make_blank_faces(labels)
    splitter = Splitter(protocol, train_per_person=(1, 2), repeats=2, folds=fold_count)
    splits = splitter.split(faces)
    assert 0 < len(splits) <= splitter.get_max_split_count(faces)
    assert_array_equal(splitter.get_first_split(faces).test_indices, splits[0].test_indices)
    for split in splits:
        assert sorted([*split.train_indices, *split.test_indices]) == list(range(len(labels)))
        assert set(faces.labels[split.train_indices]) == set(labels)
        assert len(split.test_indices) > 0


@given(
    labels=LABEL_LISTS, protocol=st.sampled_from(["kfold", "leave_one_out"]), fold_count=FOLD_COUNTS
)
def test_cross_validation_tests_each_image_once_except_singletons(labels, protocol, fold_count):
    splits = Splitter(protocol, folds=fold_count).split(make_blank_faces(labels))
    test_sets = [split.test_indices for split in splits]
    image_counts = Counter(labels)
    expected_indices = [index for index, label in enumerate(labels) if image_counts[label] > 1]
    assert sorted(np.concatenate(test_sets)) == expected_indices
    assert np.ptp([len(test_indices) for test_indices in test_sets]) <= 1


def test_first_protocol_trains_on_first_images_of_each_person():
    (split,) = Splitter("first", train_per_person=(2,)).split(make_blank_faces("babababb"))
    assert list(split.train_indices) == [0, 2, 1, 3]
    assert list(split.test_indices) == [4, 6, 7, 5]


def test_predefined_split_follows_training_mask():
    faces = make_blank_faces("aabbc", is_train=np.array([True, False, False, True, False]))
    (split,) = Splitter("folders").split(faces)
    assert list(split.train_indices) == [0, 3]
    assert list(split.test_indices) == [1, 2, 4]


def test_predefined_split_with_disjoint_people_is_rejected():
    faces = make_blank_faces("aabbc", is_train=np.array([True, True, True, True, False]))
    with pytest.raises(InputError, match="No person in the predefined test set"):
        Splitter("folders").split(faces)


@pytest.mark.parametrize(
    ("settings", "image_counts", "expected_message"),
    [
        ({}, (9,), "only one person"),
        ({}, (1, 1), "only one image"),
        ({"protocol": "kfold"}, (1, 1), "only one image"),
        ({"train_per_person": (2, 4)}, (4, 3), "no person has more than 4"),
        ({"protocol": "folders"}, (4, 4), "no predefined training and test split"),
    ],
)
def test_infeasible_split_raises_error_with_reason(settings, image_counts, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Splitter(**settings).split(make_face_set(image_counts))


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ({"protocol": "bootstrap"}, "protocol must be one of .* got 'bootstrap'"),
        ({"train_per_person": (0,)}, "train_per_person must be .* got 0"),
        ({"train_per_person": ()}, r"train_per_person must contain .* got \(\)"),
        ({"train_per_person": (1.5,)}, "train_per_person must be .* got 1.5"),
        ({"repeats": 0}, "repeats must be .* got 0"),
        ({"seed": -1}, "seed must be .* got -1"),
    ],
)
def test_invalid_setting_error_names_parameter_and_value(settings, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Splitter(**settings)
