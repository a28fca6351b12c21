"""The numbers that a rerun is not expected to reproduce, although the report is honest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from prlib.errors import InputError
from prlib.experiments.revisions import DETECTOR_KEY, find_changed_methods
from prlib.experiments.serialization import get_lab_name
from prlib.locales import Language, Message, translate
from prlib.report.check.table_comparison import CellDifference
from prlib.report.saving import SavedItem

if TYPE_CHECKING:
    from prlib.linear.training_run import TrainingRun

# Holm's adjustment makes each paired test depend on all methods.
_PAIRED_TESTS = "differences"
_NO_TABLE = "(?!)"
_TIE_RTOL = 1e-12
_EXACT_DENOMINATOR = 2**10
"""Sums and products of small multiples of its reciprocal have no rounding error."""


@dataclass(frozen=True)
class Exemption:
    """A set of cells that cannot be verified.

    Attributes:
        reason: A sentence that says why.
        table_pattern: A regular expression for the start of the names of whole tables.
        label: The label of rows and columns in any table, or None.
    """

    reason: Message
    table_pattern: str
    label: str | None = None

    def covers(self, table_name: str, difference: CellDifference) -> bool:
        """Return whether `difference`, of the table `table_name`, is in the set."""
        is_in_row = self.label is not None and f", {self.label}, " in f", {difference.row}, "
        is_in_table = re.match(self.table_pattern, table_name) is not None
        return is_in_table or is_in_row or self.label == difference.column


def find_exemptions(item: SavedItem, data: Any, language: Language) -> Iterator[Exemption]:
    """List the exemptions of one experiment.

    Args:
        item: The experiment. Without a result, it is taken to be from the first release.
        data: Its `ExperimentData`.
        language: The language of its tables.
    """
    saved_revisions = item.result.method_revisions if item.result else {}
    for key in find_changed_methods(item.experiment, saved_revisions):
        if key == DETECTOR_KEY:
            yield Exemption(_describe_change(Message("check.method.detector")), "")
        else:
            name = Message(f"methods.{key}.name")
            tables = [f"curve-{key.replace('_', '-')}"]
            tables += [_PAIRED_TESTS] if key in item.experiment.methods else []
            tables += ["curve-ablation"] if key == "robust_lda" else []
            yield Exemption(_describe_change(name), "|".join(tables), name.to(language))
    if get_lab_name(item.experiment) == "faces":
        yield from _find_face_exemptions(item, data, language)
    if get_lab_name(item.experiment) == "linear" and item.result is None:
        yield from _find_linear_exemptions(item.experiment, language)


def _find_linear_exemptions(experiment: Any, language: Language) -> Iterator[Exemption]:
    """The first release let rounding error decide ties, and did not convert a user's weights."""
    from prlib.linear.comparison import compare_rules

    try:
        comparison = compare_rules(experiment)
    except InputError:  # The tables are of another data set, which the first release did not have.
        return
    X = comparison.training_set.X
    ranges = np.ptp(X, axis=0)
    has_noise_feature = ((ranges > 0) & (ranges <= _TIE_RTOL * abs(X).max(0, initial=1))).any()
    for run in comparison.runs:
        if has_noise_feature or _has_inexact_tie(run):
            name = Message(f"linear.name.{run.rule.name}")
            yield Exemption(
                Message("check.reason.rounding", name=name), _NO_TABLE, name.to(language)
            )
    name = Message("linear.name.user_weights")
    yield Exemption(
        _describe_change(Message("check.method.user_weights")), _NO_TABLE, name.to(language)
    )


def _has_inexact_tie(run: TrainingRun) -> bool:
    """Return whether a sample lies on a boundary that decides an update or an error."""
    is_perceptron = run.rule.criterion == "perceptron"
    weights = run.trace.weights[1:] if is_perceptron else run.result.weights[None]
    Z = np.column_stack([run.features, np.ones(len(run.features))])
    if not any((values * _EXACT_DENOMINATOR % 1).any() for values in (weights, Z)):
        return False
    thresholds = np.array([0, run.config.margin, -run.config.margin])[:, None, None]
    tolerances = _TIE_RTOL * abs(weights).max(initial=0) * abs(Z).sum(axis=1)
    for matrix in weights:
        scores = matrix @ Z.T
        if len(matrix) > 1:
            own_scores = np.take_along_axis(scores, run.training_set.labels[None], axis=0)
            is_own_class = np.arange(len(matrix))[:, None] == run.training_set.labels
            rival_scores = np.sort(np.where(is_own_class, -np.inf, scores), axis=0)[-2:]
            scores = np.vstack([own_scores, rival_scores[:1]]) - rival_scores[1]
        if (abs(scores - thresholds) <= tolerances).any():
            return True
    return False


def _find_face_exemptions(item: SavedItem, faces: Any, language: Language) -> Iterator[Exemption]:
    from prlib.evaluation import CATALOGUE
    from prlib.report.faces.labels import get_method_name

    experiment = item.experiment
    for name in experiment.external_methods:
        reason = Message("check.reason.external_method", name=name)
        yield Exemption(reason, _PAIRED_TESTS, get_method_name(name, language))
    if experiment.reader_version > 1:
        return
    if not experiment.matches_faces(faces) or faces.bursts is not None:
        yield Exemption(Message("check.reason.reader_changed"), "")
    if experiment.tune:
        curves = "|".join(key.replace("_", "-") for key in ("ablation", *CATALOGUE))
        column = translate(language, "faces.column.tuned_value")
        reason = _describe_change(Message("check.method.tuning"))
        yield Exemption(reason, f"curve-({curves})", column)


def _describe_change(method_name: Message) -> Message:
    return Message("check.reason.method_changed", name=method_name)
