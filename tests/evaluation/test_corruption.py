import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from prlib.errors import InputError
from prlib.evaluation import Spoil
from prlib.evaluation.corruption import CORRUPTION_KINDS

BACKGROUND_LEVEL = 3


@given(
    kind=st.sampled_from(CORRUPTION_KINDS),
    percent=st.integers(1, 100),
    shape=st.tuples(st.integers(40, 120), st.integers(40, 120)),
)
def test_corruption_changes_requested_percentage_deterministically(kind, percent, shape):
    images = np.full((2, *shape), BACKGROUND_LEVEL, np.uint8)
    corrupted = Spoil(kind, percent).apply(images, seed=5)
    changed_fractions = np.mean(corrupted != BACKGROUND_LEVEL, axis=(1, 2))
    assert changed_fractions == pytest.approx(percent / 100, abs=0.03)
    assert_array_equal(Spoil(kind, percent).apply(images, seed=5), corrupted)


def test_occlusion_is_square_and_differs_between_images_and_repeats():
    images = np.full((8, 50, 50), 255, np.uint8)
    corruption = Spoil("black", 16)
    masks = np.concatenate([corruption.apply(images, repeat=repeat) == 0 for repeat in range(2)])
    occlusion_shapes = {(mask.any(axis=1).sum(), mask.any(axis=0).sum()) for mask in masks}
    top_left_indices = {mask.argmax() for mask in masks}
    assert occlusion_shapes == {(20, 20)}
    assert len(top_left_indices) == len(masks)


@pytest.mark.parametrize(
    ("kind", "percent", "expected_message"),
    [
        ("blur", 10, "kind must be one of .* got 'blur'"),
        ("black", 0.3, "percent must be .* got 0.3"),
        ("black", 101, "percent must be .* got 101"),
        ("noise", -1, "percent must be .* got -1"),
    ],
)
def test_invalid_kind_or_percent_is_rejected(kind, percent, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Spoil(kind, percent)
