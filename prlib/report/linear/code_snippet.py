"""Generation of the Python script that reproduces an experiment's results."""

import textwrap
from dataclasses import asdict

import numpy as np

from prlib.experiments.serialization import EXPERIMENT_FILE_NAME, compute_experiment_id
from prlib.linear.comparison import MAX_WEIGHT_COUNT
from prlib.linear.data_sets import PointSplit, list_experiments, split_points
from prlib.linear.experiment import LinearExperiment, LinearSettings, Point
from prlib.linear.features import count_weights
from prlib.linear.rules.base import LearningRule

MAX_LISTED_POINTS = 200
"""Above this, the script reads the points from the experiment file and the report omits them."""
MAX_LISTED_FEATURES = 6
_MAX_LINE_LENGTH = 90

_TRAINING_LOOP_LINES = (
    "for model in models:",
    "    errors = np.sum(model.fit(X, y).margins(X, y) <= 0)",
    "    print(model, model.stop_reason_, model.n_updates_, model.n_epochs_, errors)",
    "    print(model.coef_, model.intercept_)",
)
_TEST_LINES = (
    "    test_errors = len(test_points) - np.sum(model.margins(X_test, y_test) > 0)",
    '    print("Test errors:", test_errors)',
)


def is_listed(experiment: LinearExperiment) -> bool:
    """Return whether the selected data set is small enough to be listed in full."""
    point_count = len(experiment.points) + len(experiment.test_points)
    return point_count <= MAX_LISTED_POINTS and experiment.feature_count <= MAX_LISTED_FEATURES


def generate_code_snippet(experiment: LinearExperiment) -> str:
    """Return a script that trains the rules on each data set through the public estimators."""
    experiments = list_experiments(experiment)
    lines = ["import numpy as np"]
    if rules := experiment.settings.get_rules():
        names = ", ".join(sorted({rule.estimator_name for rule in rules}))
        line = f"from prlib.linear import {names}"
        is_short = len(line) <= _MAX_LINE_LENGTH
        lines += [line] if is_short else ["from prlib.linear import (", *_wrap_items(names), ")"]
    if not all(map(is_listed, experiments)):
        lines += [
            "from prlib.linear.data_sets import list_experiments, split_points",
            "from prlib.report.experiment import read_experiment",
            "",
            f'with open("{EXPERIMENT_FILE_NAME}", "rb") as file:  # It is in the report\'s zip.',
            f'    experiment = read_experiment(file.read(), "{compute_experiment_id(experiment)}")',
        ]
    for index, single_experiment in enumerate(experiments):
        if len(experiments) > 1:
            if len({point[-1] for point in single_experiment.points}) < 2:
                continue
            lines += ["", f"print({single_experiment.name or f'Data set {index + 1}'!r})"]
        lines += ["", *_format_data_set(single_experiment, index)]
    return "\n".join(lines) + "\n"


def _format_data_set(experiment: LinearExperiment, index: int) -> list[str]:
    """Format the code that trains and tests on the only data set of `experiment`."""
    split = split_points(experiment)
    class_indices = {int(point[-1]) for point in split.training}
    is_trained = [point[-1] in class_indices for point in split.test]
    lines = _format_points(experiment, split, index)
    lines.append(f"X, y = {_format_samples('points', class_indices)}")
    if any(is_trained):
        name = "test_points"
        if not all(is_trained):  # The points of other classes count as errors.
            name = "known"
            lines.append("known = test_points[np.isin(test_points[:, -1], points[:, -1])]")
        lines.append(f"X_test, y_test = {_format_samples(name, class_indices)}")

    settings = experiment.settings
    is_trainable = count_weights(experiment.feature_count, settings.degree) <= MAX_WEIGHT_COUNT
    table = np.array(split.training if is_trainable else (), dtype=float)
    X = table.reshape(-1, experiment.feature_count + 1)[:, :-1].copy()
    return [
        *lines,
        "models = [",
        *(f"    {_format_estimator_call(rule, settings, X)}," for rule in settings.get_rules()),
        "]",
        *_TRAINING_LOOP_LINES,
        *(_TEST_LINES if any(is_trained) else ()),
    ]


def _format_points(experiment: LinearExperiment, split: PointSplit, index: int) -> list[str]:
    if not is_listed(experiment):
        return [
            f"split = split_points(list_experiments(experiment)[{index}])",
            "points, test_points = np.array(split.training), np.array(split.test)",
        ]
    lines = _format_point_array("points", split.training)
    return lines + (_format_point_array("test_points", split.test) if split.test else [])


def _format_point_array(name: str, points: tuple[Point, ...]) -> list[str]:
    # Lines must break between points, so the spaces within a point are added afterwards.
    items = " ".join(f"{point},".replace(" ", "_") for point in points)
    lines = [line.replace("_", " ") for line in _wrap_items(items)]
    return [f"{name} = np.array([  # The features, then the class", *lines, "])"]


def _wrap_items(text: str) -> list[str]:
    return textwrap.wrap(
        text,
        _MAX_LINE_LENGTH,
        initial_indent="    ",
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _format_samples(name: str, class_indices: set[int]) -> str:
    if len(class_indices) == 2:
        # The lab's positive class is the first, and an estimator's is the larger label.
        return f"{name}[:, :-1], np.where({name}[:, -1] == {min(class_indices)}, 1, -1)"
    return f"{name}[:, :-1], {name}[:, -1]"


def _format_estimator_call(rule: LearningRule, settings: LinearSettings, X: np.ndarray) -> str:
    """Format the constructor call, without the arguments that have their default value."""
    defaults = asdict(rule.estimator_defaults)
    config_arguments = [
        f"{name}={value!r}"
        for name, value in asdict(rule.create_config(settings, X)).items()
        if value != defaults[name]
    ]
    return f"{rule.estimator_name}({', '.join([*rule.estimator_arguments, *config_arguments])})"
