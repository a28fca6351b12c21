"""Test doubles and result accessors for the evaluation tests."""

from collections import deque
from concurrent.futures import Executor
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


@dataclass
class ClassifierCalls:
    """The arguments that a spy classifier and its clones have received.

    Attributes:
        fit_inputs: ``(X, y)`` of each call of `fit`.
        predict_inputs: ``X`` of each call of `predict`.
    """

    fit_inputs: list = field(default_factory=list)
    predict_inputs: list = field(default_factory=list)


class ManualExecutor(Executor):
    """An executor that runs submitted callables only on request, in the calling thread."""

    def __init__(self):
        self.pending_calls = deque()

    def submit(self, function):
        self.pending_calls.append(function)

    def run_next(self):
        self.pending_calls.popleft()()

    def run_until(self, predicate):
        while not predicate():
            self.run_next()

    def run_until_idle(self):
        while self.pending_calls:
            self.run_next()


def make_spy_classifier(on_fit=None):
    """Create a classifier that records its inputs and always predicts the first class.

    Args:
        on_fit: Called without arguments during each fit.

    Returns:
        The classifier, and the `ClassifierCalls` that it shares with its clones.
    """
    calls = ClassifierCalls()

    class SpyClassifier(ClassifierMixin, BaseEstimator):
        def __reduce__(self):
            # Cache keys are hashes of pickles, and a local class cannot be pickled.
            return int, (id(calls),)

        def fit(self, X, y):
            calls.fit_inputs.append((X, y))
            if on_fit:
                on_fit()
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            calls.predict_inputs.append(X)
            return np.full(len(X), self.classes_[0])

    return SpyClassifier(), calls


def get_predictions(results):
    """Return the identity and the predicted labels of each trial, as comparable tuples."""
    return [
        (
            trial.method,
            trial.sweep_value,
            trial.corruption.percent,
            trial.repeat,
            list(trial.predicted_labels),
        )
        for trial in results.trials
    ]


def flatten_images(images):
    """Return `images` as the `float64` rows that a scikit-learn classifier receives."""
    return images.reshape(len(images), -1).astype(float)
