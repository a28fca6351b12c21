import numpy as np
import pytest
from scipy import stats

from prlib.evaluation.ranking import ScoreSummary, compute_equal_error_rate, compute_roc


def test_equal_error_rate_of_subsampled_normal_scores_matches_theory():
    classes = np.arange(10)
    true_labels = np.arange(20_000) % len(classes)
    # Genuine scores are N(2, 1) and impostor scores N(0, 1), so the threshold is 1.
    is_genuine = true_labels[:, None] == classes
    scores = np.random.default_rng(0).normal(2.0 * is_genuine)

    summary = ScoreSummary.from_scores(scores, classes, true_labels)
    assert len(summary.impostor_scores) == 10_000
    equal_error_rate = compute_equal_error_rate(*compute_roc([summary]))
    assert equal_error_rate == pytest.approx(stats.norm.cdf(-1), abs=0.005)


def test_ranks_equal_a_stable_sort_despite_ties_and_nan():
    rng = np.random.default_rng(0)
    scores = rng.choice([0, 1, 2, np.nan], (200, 6))
    true_labels = rng.integers(6, size=200)
    expected_ranks = np.argsort(np.argsort(-scores, kind="stable"))[range(200), true_labels] + 1
    summary = ScoreSummary.from_scores(scores, np.arange(6), true_labels)
    np.testing.assert_array_equal(summary.ranks, expected_ranks)
