import numpy as np
import pytest
from scipy import stats

from prlib.evaluation.significance import apply_holm_correction, compute_corrected_t_p_value


def test_corrected_t_test_controls_false_positive_rate_on_overlapping_splits():
    """Simulate two methods of 80% accuracy, on splits that draw 100 of the same 200 images."""
    rng = np.random.default_rng(0)
    corrected_p_values = []
    uncorrected_p_values = []
    for _ in range(300):
        is_first_correct, is_second_correct = rng.random((2, 200)) < 0.8
        image_differences = is_first_correct.astype(int) - is_second_correct
        differences = np.array([rng.permutation(image_differences)[:100].mean() for _ in range(10)])
        corrected_p_values.append(compute_corrected_t_p_value(differences, 100, 100))
        uncorrected_p_values.append(stats.ttest_1samp(differences, 0).pvalue)
    assert np.mean(np.array(corrected_p_values) < 0.05) < 0.08
    assert np.mean(np.array(uncorrected_p_values) < 0.05) > 0.3


def test_constant_difference_is_significant_only_if_large():
    image_counts = {"train_count": 200, "test_count": 200}
    assert compute_corrected_t_p_value(np.zeros(10), **image_counts) == 1
    assert compute_corrected_t_p_value(np.full(2, 0.005), **image_counts) > 0.05
    assert compute_corrected_t_p_value(np.full(10, 0.1), **image_counts) < 0.001


def test_holm_correction_matches_worked_example():
    adjusted_p_values = apply_holm_correction(np.array([0.04, 0.01, 0.03, 0.6]))
    assert adjusted_p_values == pytest.approx([0.09, 0.04, 0.09, 0.6])
