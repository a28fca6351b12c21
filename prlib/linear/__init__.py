"""Linear discriminants: the perceptrons, least squares, LMS, Fisher's discriminant and others.

`estimators` is the scikit-learn interface, and `comparison.compare_rules` runs an experiment of the
linear lab. Both train the learning rules in `rules`, which `catalogue` lists.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from prlib.linear.experiment import LinearExperiment, LinearSettings
from prlib.linear.program_check.verdict import check_trace
from prlib.linear.separability_test import separability

if TYPE_CHECKING:
    from prlib.linear.estimators import (
        LMS,
        BatchPerceptron,
        FisherDiscriminant,
        HoKashyap,
        LeastSquares,
        LeastSquaresDescent,
        LinearSVM,
        LogisticDiscriminant,
        Perceptron,
        Relaxation,
    )

__all__ = [
    "LMS",
    "BatchPerceptron",
    "FisherDiscriminant",
    "HoKashyap",
    "LeastSquares",
    "LeastSquaresDescent",
    "LinearExperiment",
    "LinearSVM",
    "LinearSettings",
    "LogisticDiscriminant",
    "Perceptron",
    "Relaxation",
    "check_trace",
    "separability",
]


def __getattr__(name: str) -> object:
    """Import the estimators lazily: scikit-learn takes 1 s to load and the page does not use it."""
    if name in __all__:
        return getattr(import_module("prlib.linear.estimators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
