"""Evaluation of face recognisers: splits, image corruption, accuracy curves and paired tests."""

from prlib.evaluation.catalogue import CATALOGUE
from prlib.evaluation.comparison import compare
from prlib.evaluation.corruption import Spoil
from prlib.evaluation.evaluation_plan import EvaluationPlan
from prlib.evaluation.experiment import FaceExperiment, ParameterSetting
from prlib.evaluation.explanation_settings import ExplanationSettings
from prlib.evaluation.external_methods import import_estimator
from prlib.evaluation.limits import EvaluationLimits
from prlib.evaluation.parameter_search import Tuned
from prlib.evaluation.plan_builders import CURVES
from prlib.evaluation.results import EvaluationResults
from prlib.evaluation.splits import Split, Splitter
from prlib.evaluation.trial import Trial

__all__ = [
    "CATALOGUE",
    "CURVES",
    "EvaluationLimits",
    "EvaluationPlan",
    "EvaluationResults",
    "ExplanationSettings",
    "FaceExperiment",
    "ParameterSetting",
    "Split",
    "Splitter",
    "Spoil",
    "Trial",
    "Tuned",
    "compare",
    "import_estimator",
]
