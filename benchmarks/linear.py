"""The linear estimators against scikit-learn's, and the linear lab's outputs, on one thread."""

import warnings
from functools import partial

import msgspec
import numpy as np
from sklearn import linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from benchmarks.measure import (
    BenchmarkResult,
    measure_peak_megabytes,
    measure_seconds,
    print_results,
)
from prlib import linear
from prlib.linear.catalogue import RULE_NAMES
from prlib.linear.comparison import compare_rules
from prlib.linear.point_conversion import create_experiment_from_points
from prlib.report.export import create_report_zip
from prlib.report.linear import rerun
from prlib.report.linear.animation import render_gif

EPOCH_COUNT = 10
LMS_STEP = 1e-3
CLASS_MEAN_NORM = 0.8
"""The distance of each class mean from the origin, in standard deviations."""
LARGE_SAMPLE_COUNT = 10_000
"""Fits of at least this many samples are timed with fewer repeats."""


def run_benchmarks():
    """Yield the results of the suite."""
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        yield from benchmark_estimators(100, feature_count=2, target_ratio=2)
        yield from benchmark_estimators(1_000, feature_count=20, target_ratio=1)
        yield from benchmark_estimators(100_000, feature_count=20, target_ratio=1)
        yield from benchmark_program_check()
        yield from benchmark_lab(point_count=200)
        yield from benchmark_lab(point_count=2_000)


def make_overlapping_classes(sample_count, feature_count):
    """Generate two non-separable Gaussian classes, on which the perceptrons run every epoch.

    Args:
        sample_count: The number of samples, which is also the random seed.
        feature_count: The number of features.

    Returns:
        Samples, shape (sample_count, feature_count), and labels of ±1, shape (sample_count,).
    """
    rng = np.random.default_rng(sample_count)
    y = rng.choice([-1, 1], sample_count)
    noise = rng.normal(size=(sample_count, feature_count))
    return noise + y[:, None] * CLASS_MEAN_NORM / feature_count**0.5, y


def create_estimator_pairs():
    """Return each estimator with its scikit-learn equivalent, or with None if there is none."""
    fixed_epochs = {"max_iter": EPOCH_COUNT, "tol": None, "shuffle": False}
    constant_step_sgd = linear_model.SGDRegressor(
        penalty=None, learning_rate="constant", eta0=LMS_STEP, **fixed_epochs
    )
    # Like LMS with an automatic step, this peer reorders the samples and decays its step.
    shuffling_sgd = linear_model.SGDRegressor(penalty=None, tol=None)
    return [
        (linear.Perceptron(max_epochs=EPOCH_COUNT), linear_model.Perceptron(**fixed_epochs)),
        (linear.LMS(LMS_STEP, max_epochs=EPOCH_COUNT), constant_step_sgd),
        (linear.LMS(max_epochs=EPOCH_COUNT), constant_step_sgd),
        (linear.LMS(max_epochs=EPOCH_COUNT), shuffling_sgd),
        (linear.LeastSquares(), linear_model.LinearRegression()),
        (linear.FisherDiscriminant(), LinearDiscriminantAnalysis(solver="lsqr")),
        (linear.BatchPerceptron(max_epochs=EPOCH_COUNT), None),
        (linear.Perceptron(pocket=True, max_updates=100), None),
        (linear.LeastSquaresDescent(), None),
        (linear.HoKashyap(max_updates=100), None),
    ]


def benchmark_estimators(sample_count, feature_count, target_ratio):
    """Yield the time and the peak memory of each estimator's `fit`.

    Args:
        sample_count: The number of training samples.
        feature_count: The number of features.
        target_ratio: The minimum acceptable speed-up over scikit-learn.
    """
    X, y = make_overlapping_classes(sample_count, feature_count)
    repeats = 51 if sample_count < LARGE_SAMPLE_COUNT else 5
    for estimator, peer in create_estimator_pairs():
        fit_estimator = partial(estimator.fit, X, y)
        seconds = measure_seconds(fit_estimator, repeats)
        peer_fields = {}
        if peer is not None:
            if hasattr(peer, "max_iter"):  # LMS can converge in fewer than EPOCH_COUNT epochs.
                peer.max_iter = estimator.n_epochs_
            peer_fields = {
                "peer_value": measure_seconds(partial(peer.fit, X, y), repeats),
                "peer_name": format_peer_name(peer),
                "target_ratio": target_ratio,
            }
        yield BenchmarkResult(
            f"{estimator!r}.fit, {sample_count:,} × {feature_count}",
            seconds,
            peak_megabytes=measure_peak_megabytes(fit_estimator),
            **peer_fields,
        )


def format_peer_name(peer):
    """Return the class name of a scikit-learn estimator, with a prefix if it shuffles."""
    class_name = type(peer).__name__
    return f"shuffling {class_name}" if getattr(peer, "shuffle", False) else class_name


def benchmark_program_check():
    """Yield the time of `check_trace` on 10,000 updates of 200 points, printed to 4 decimals."""
    X, y = make_overlapping_classes(200, feature_count=2)
    models = {
        "perceptron": linear.Perceptron(),
        "batch": linear.BatchPerceptron(),
        "lms": linear.LMS(LMS_STEP),
    }
    for rule, model in models.items():
        correct = model.fit(X, y, trace=True).trace_.weights.round(4)
        wrong = np.concatenate([correct[:-1], correct[-1:] + 0.1])
        cases = {"correct": correct, "last row wrong": wrong, "wrong final weights": wrong[-1]}
        for name, weights in cases.items():
            seconds = measure_seconds(partial(linear.check_trace, X, y, weights, rule), repeats=1)
            yield BenchmarkResult(f"check_trace, {rule}, {name}", seconds)


def benchmark_lab(point_count):
    """Yield the time and the peak memory of each output of the lab, for `point_count` points."""
    X, y = make_overlapping_classes(point_count, feature_count=2)
    experiment = create_experiment_from_points(X, y)
    all_rules_experiment = msgspec.structs.replace(
        experiment, settings=linear.LinearSettings(rules=RULE_NAMES)
    )
    tasks = {
        "separability test": partial(linear.separability, X, y),
        "comparison of the default rules": partial(compute_learning_curves, experiment),
        "comparison of all rules": partial(compute_learning_curves, all_rules_experiment),
        "report": lambda: create_report_zip(rerun(experiment, "en"), experiment),
        "GIF": lambda: render_gif(compare_rules(experiment), "en"),
    }
    for name, task in tasks.items():
        yield BenchmarkResult(
            f"{name}, {point_count:,} points",
            measure_seconds(task, repeats=1),
            peak_megabytes=measure_peak_megabytes(task),
        )


def compute_learning_curves(experiment):
    """Train the rules of `experiment` and return their learning curves, as the page does."""
    return [run.learning_curves for run in compare_rules(experiment).runs]


if __name__ == "__main__":
    print_results(run_benchmarks())
