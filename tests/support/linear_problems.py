"""Samples, experiments and runs for the tests of the linear lab."""

import msgspec
import numpy as np
from hypothesis import strategies as st

from prlib.datasets.presets import PRESETS, duda
from prlib.linear import LinearExperiment, LinearSettings
from prlib.linear.comparison import compare_rules
from prlib.linear.point_conversion import create_experiment_from_points

DEGENERATE_POINTS = {
    "duplicates": [(1, 1, 0), (1, 1, 0), (2, 3, 1), (2, 3, 1)],
    "one point in both classes": [(1, 1, 0), (1, 1, 1)],
    "all at the origin": [(0, 0, 0), (0, 0, 1), (0, 0, 2)],
    "collinear": [(0, 0, 0), (1, 2, 1), (2, 4, 0), (3, 6, 1)],
    "constant feature": [(5, 1, 0), (5, 2, 0), (5, 7, 1)],
    "large magnitude": [(1e50, -1e50, 0), (-1e50, 3e49, 1), (2e49, 1e50, 1), (1, 1, 0)],
    "small magnitude": [(1e-300, 0, 0), (-1e-300, 5e-324, 1), (0, 2e-300, 1)],
    "large offset": [(1e15, 1e15, 0), (1e15 + 1, 1e15, 1), (1e15, 1e15 + 2, 1)],
}
"""Numerically difficult lists of (x1, x2, class index), by description."""

DUDA_BATCH_WEIGHTS = (-30.4, 34.1, 34)
"""The batch perceptron's solution for classes 1 and 2 of Duda's table, with the bias last."""


def get_duda_pair(positive_class, negative_class):
    """Return two classes of Duda's table as `X` and `y`, with the labels 1 and −1."""
    return duda((positive_class, negative_class)).X, np.repeat([1, -1], 10)


def make_blobs(sample_count, feature_count, class_count, std=1.0, seed=0):
    """Return `X` and `y` for Gaussian classes around random centres. The labels alternate."""
    rng = np.random.default_rng(seed)
    y = np.arange(sample_count) % class_count
    centres = rng.normal(0, 3, (class_count, feature_count))
    return centres[y] + rng.normal(0, std, (sample_count, feature_count)), y


def make_outlier_problem():
    """Return separable `X` and `y` in which two outliers make least squares misclassify."""
    positive_samples = [(1, 0), (1, 1), (20, 0), (20, 1)]
    negative_samples = [(0, 0), (0, 1), (-1, 0), (-1, 1)]
    return np.array(positive_samples + negative_samples, dtype=float), np.repeat([1, 0], 4)


@st.composite
def generate_integer_problems(draw, class_count=2):
    """Generate small `X` and `y` on an integer grid, where ties and collinear points are common."""
    coordinates = st.integers(-4, 4)
    samples = draw(st.lists(st.tuples(coordinates, coordinates), min_size=class_count, max_size=9))
    extra_count = len(samples) - class_count
    labels = st.integers(0, class_count - 1)
    extra_labels = draw(st.lists(labels, min_size=extra_count, max_size=extra_count))
    return np.array(samples, dtype=float), np.array([*range(class_count), *extra_labels])


def build_signed_matrix(X, y):
    """Return the textbook's Y: the augmented samples, negated unless they have the larger label."""
    signs = np.where(y == y.max(), 1, -1)
    return np.column_stack([X, np.ones(len(X))]) * signs[:, None]


def get_weights(model):
    """Return the weights of a fitted estimator, one row per discriminant, with the bias last."""
    return np.column_stack([model.coef_, model.intercept_])


def make_experiment(points, **settings):
    """Create an experiment.

    Args:
        points: The name of a preset, a tuple ``(X, y)``, or a list of (x1, x2, class index).
        **settings: Fields of `LinearSettings`.
    """
    if isinstance(points, list):
        experiment = LinearExperiment(tuple(points))
    elif isinstance(points, str):
        preset = PRESETS[points]()
        experiment = create_experiment_from_points(preset.X, preset.y)
    else:
        experiment = create_experiment_from_points(*points)
    return msgspec.structs.replace(experiment, settings=LinearSettings(**settings))


def make_comparison(points, **settings):
    """Run the experiment that `make_experiment` creates from the same arguments."""
    return compare_rules(make_experiment(points, **settings))


def make_run(points, rule_name, **settings):
    """Return the run of a single rule. The other arguments are those of `make_experiment`."""
    (run,) = make_comparison(points, rules=(rule_name,), **settings).runs
    return run
