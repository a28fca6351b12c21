"""Fit the linear models of `prlib.vision.gallery.calibration`, and print their weights.

The training data are the first half of each set's people, and eight group photos.
"""

import numpy as np
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.gallery import (
    CHIP_COUNTS,
    compare_chips,
    count_tuning_people,
    load_face_sets,
    simulate_cases,
)
from benchmarks.measure import get_data_directory
from prlib.vision.gallery.calibration import build_size_predictors
from prlib.vision.gallery.matcher import DEFAULT_THRESHOLD
from tests.support.gallery_datasets import load_group_photo_chips

TUNING_PHOTOS = ("Argentina", "Brazil", "Ecuador", "Germany", "USA", "newsradio", "voyager", "er")
TUNING_CHIP_COUNTS = CHIP_COUNTS | {"ORL": (1, 3, 5), "PIE": (1, 5, 12), "Yale B": (1, 5, 12)}
GALLERY_SIZES = {"SINGLE_PERSON_WEIGHTS": (1,), "COHORT_WEIGHTS": (2, 5, 10, 15)}
GALLERY_COUNT = 40
FALSE_ACCEPT_RATE = 0.004

# The total weight of each kind of trial in one case of the logistic regression.
STRANGER_WEIGHT = 60
GENUINE_WEIGHT = 1
LFW_GENUINE_WEIGHT = 8
MAX_STRANGER_TRIALS = 1500
REGULARISATION = 0.05
REWEIGHTING_COUNT = 6


def compare_tuning_people(directory):
    """Return the `Comparisons` of the tuning people, by set name and chip count."""
    cases = {("photos", 1): compare_chips(load_group_photo_chips(directory, TUNING_PHOTOS), 1)}
    for name, chip_set in load_face_sets(directory).items():
        tuning_set = chip_set.select(chip_set.labels < count_tuning_people(chip_set))
        chip_counts = TUNING_CHIP_COUNTS.get(name, (1, 5))
        cases |= {(name, count): compare_chips(tuning_set, count) for count in chip_counts}
    return cases


def fit_weights(cases):
    """Fit to `Trials` by (name, chip count, size). Each refit stresses the worst cases."""
    stranger_weights = np.full(len(cases), STRANGER_WEIGHT, float)
    for _ in range(REWEIGHTING_COUNT):
        weights, log_odds_scale = _fit_regression(cases, stranger_weights)
        thresholds = log_odds_scale * _measure_thresholds(cases, weights)
        stranger_weights *= np.exp((thresholds - np.quantile(thresholds, 0.75)) / 2).clip(0.6, 2)

    # The smallest offsets, by gallery size and chip count, with which every case meets the rate.
    sizes = np.array([build_size_predictors(np.array(count), size) for _, count, size in cases])
    excesses = _measure_thresholds(cases, weights) - DEFAULT_THRESHOLD
    offsets = linprog(sizes.sum(axis=0), -sizes, -excesses, bounds=(None, None)).x
    weights[: len(offsets)] += offsets
    return weights


def _fit_regression(cases, stranger_weights):
    """Return the weights for which a score of 0 means even odds, and the log odds per unit."""
    inputs, targets, sample_weights = [], [], []
    for ((name, chip_count, _), trials), stranger_weight in zip(
        cases.items(), stranger_weights, strict=True
    ):
        rows = np.dstack([trials.similarities, trials.predictors[..., 1:]])
        strangers = rows[trials.is_stranger, 0]
        genuine_weight = LFW_GENUINE_WEIGHT if "LFW" in name and chip_count > 1 else GENUINE_WEIGHT
        for target, selected, total_weight in (
            (0, strangers[:: len(strangers) // MAX_STRANGER_TRIALS + 1], stranger_weight),
            (1, rows[trials.is_correct], genuine_weight),
        ):
            inputs.append(selected)
            targets += [target] * len(selected)
            sample_weights += [total_weight / max(len(selected), 1)] * len(selected)
    scaler = StandardScaler()
    model = LogisticRegression(alpha=REGULARISATION, solver="newton-cholesky")
    model.fit(scaler.fit_transform(np.vstack(inputs, dtype=float)), targets, sample_weights)
    coefficients = model.coef_[0] / scaler.scale_
    intercept = model.intercept_[0] - coefficients @ scaler.mean_
    return -np.r_[intercept, coefficients[1:]] / coefficients[0], coefficients[0]


def _measure_thresholds(cases, weights):
    """Return each case's threshold at `FALSE_ACCEPT_RATE`, without the model's lower bound."""
    stranger_scores = (
        (trials.similarities - trials.predictors @ weights)[trials.is_stranger].max(axis=1)
        for trials in cases.values()
    )
    return np.array([np.quantile(scores, 1 - FALSE_ACCEPT_RATE) for scores in stranger_scores])


if __name__ == "__main__":
    with threadpool_limits(1):
        comparisons = compare_tuning_people(get_data_directory())
        for constant_name, gallery_sizes in GALLERY_SIZES.items():
            tuning_cases = dict(simulate_cases(comparisons, gallery_sizes, GALLERY_COUNT))
            print(f"{constant_name} = {fit_weights(tuning_cases).round(3).tolist()}")
