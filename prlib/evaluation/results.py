"""Evaluation results, and the tables and metrics derived from them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from prlib.errors import InputError
from prlib.evaluation.paper_table import PaperTable
from prlib.evaluation.ranking import (
    ScoreSummary,
    compute_cumulative_match,
    compute_equal_error_rate,
    compute_roc,
)
from prlib.evaluation.significance import (
    apply_holm_correction,
    compute_corrected_t_p_value,
    compute_mcnemar_p_value,
)
from prlib.evaluation.trial import Trial
from prlib.validation import validate_choice

SIGNIFICANCE_LEVEL = 0.05

# The keys are public: they name the table columns and the keyword arguments of `where`.
_COLUMN_GETTERS: dict[str, Callable[[Trial], object]] = {
    "method": lambda trial: trial.method,
    "train_per_person": lambda trial: trial.split.train_per_person,
    "percent": lambda trial: trial.corruption.percent,
    "value": lambda trial: trial.sweep_value,
    "repeat": lambda trial: trial.repeat,
    "accuracy": lambda trial: trial.accuracy,
    "seconds": lambda trial: trial.seconds,
}


class _PairedTestResult(NamedTuple):
    mean_difference: float
    test_name: str
    p_value: float


@dataclass(frozen=True, eq=False)
class EvaluationResults:
    """The trials of an evaluation.

    Attributes:
        trials: The trials, ordered by method, training size, corruption level and repeat.
        condition_columns: The columns that distinguish experimental conditions: one or more of
            ``"train_per_person"``, ``"percent"`` and ``"value"`` (of a swept parameter).
    """

    trials: list[Trial]
    condition_columns: tuple[str, ...] = ("train_per_person",)

    def __repr__(self) -> str:
        return self.summary.dropna(axis="columns", how="all").to_string(index=False)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per trial: ``method``, the conditions, ``repeat``, ``accuracy`` and ``seconds``.

        Accuracy is from 0 to 1. Accuracy and time are NaN for a failed trial; `summary` gives the
        reason.
        """
        columns = ["method", *self.condition_columns, "repeat", "accuracy", "seconds"]
        return pd.DataFrame(
            {column: list(map(_COLUMN_GETTERS[column], self.trials)) for column in columns}
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row per method and condition, aggregated over splits.

        After ``method`` and the conditions, the columns are ``splits`` (their number), ``mean``
        (accuracy), ``spread`` (its sample standard deviation), ``seconds`` (mean time per split)
        and ``failure``. The standard deviation is NaN for one split, or one test image per split.
        The mean is NaN if any split failed, since it would not be comparable with the other means.
        """
        key_columns = ["method", *self.condition_columns]
        rows = []
        failures = []
        for key, trials in self._group_trials(key_columns).items():
            accuracies = np.array([trial.accuracy for trial in trials])
            has_std = len(trials) > 1 and len(trials[0].true_labels) > 1
            std = accuracies.std(ddof=1) if has_std else np.nan
            mean_seconds = np.mean([trial.seconds for trial in trials])
            rows.append((*key, len(trials), accuracies.mean(), std, mean_seconds))
            failures.append(next((trial.failure for trial in trials if trial.failure), None))
        summary = pd.DataFrame(rows, columns=[*key_columns, "splits", "mean", "spread", "seconds"])
        # The object dtype stops pandas from converting each `Message` to a plain string.
        return summary.assign(failure=pd.Series(failures, dtype=object))

    @cached_property
    def differences(self) -> pd.DataFrame:
        """One row per condition and pair of methods, with a paired significance test.

        After the conditions, the columns are ``first`` and ``second`` (the methods),
        ``difference`` (mean accuracy of the first minus that of the second), ``test``
        (``"corrected_t"`` for several splits, ``"mcnemar"`` for one), ``p``, ``p_holm`` (adjusted
        for the number of pairs) and ``differ`` (whether ``p_holm`` is below 0.05).
        """
        rows = []
        for condition, trials in self._group_trials(self.condition_columns).items():
            subset = replace(self, trials=trials)
            pairs = list(combinations(subset.successful_methods, 2))
            tests = [
                _run_paired_test(subset.get_trials(first), subset.get_trials(second))
                for first, second in pairs
            ]
            adjusted_p_values = apply_holm_correction(np.array([test.p_value for test in tests]))
            for pair, test, p_value in zip(pairs, tests, adjusted_p_values, strict=True):
                rows.append((*condition, *pair, *test, p_value, p_value < SIGNIFICANCE_LEVEL))
        test_columns = ["first", "second", "difference", "test", "p", "p_holm", "differ"]
        return pd.DataFrame(rows, columns=[*self.condition_columns, *test_columns])

    @property
    def successful_methods(self) -> list[str]:
        """Names of the methods that have no failed trial."""
        failed_methods = {trial.method for trial in self.trials if trial.failure}
        methods = dict.fromkeys(trial.method for trial in self.trials)
        return [method for method in methods if method not in failed_methods]

    @property
    def scored_methods(self) -> list[str]:
        """Names of the successful methods that have scores, and so a CMC and a ROC curve."""
        methods = {trial.method for trial in self.trials if trial.score_summary}
        return [method for method in self.successful_methods if method in methods]

    def where(self, **conditions: object) -> Self:
        """Select trials by column value.

        Args:
            **conditions: Required values by column name, such as ``train_per_person=5``.

        Returns:
            The results of the matching trials.

        Raises:
            InputError: If a keyword is not a column name, or no trial has its value. The message
                lists the values that were run.
        """
        trials = self.trials
        for column, value in conditions.items():
            validate_choice("column", column, tuple(_COLUMN_GETTERS))
            get_value = _COLUMN_GETTERS[column]
            validate_choice(column, value, dict.fromkeys(map(get_value, trials)))
            trials = [trial for trial in trials if get_value(trial) == value]
        return replace(self, trials=trials)

    def to_latex(
        self, caption: str | None = None, label: str = "tab:accuracy", decimals: int = 2
    ) -> str:
        r"""Format the table of a paper: methods × training sizes, mean ± SD, the best in bold.

        Methods that tie at the printed precision are all bold. A failed method has a dash.

        Args:
            caption: Plain text. The default describes the cells.
            label: Argument of ``\label``.
            decimals: Number of decimal places of the percentages.

        Returns:
            A ``table`` environment, which requires the package booktabs.

        Raises:
            InputError: If `decimals` is not an integer from 0 to 6.
        """
        table = PaperTable.from_summary(self.summary, self.condition_columns, decimals=decimals)
        return table.to_latex(caption, label)

    def get_trials(self, method: str) -> list[Trial]:
        """Return the trials of one method.

        Args:
            method: Name of the method.

        Returns:
            One trial per split.

        Raises:
            InputError: If the method is absent, failed, or ran under several conditions. Select
                one condition with `where` first.
        """
        trials = [trial for trial in self.trials if trial.method == method]
        if not trials:
            raise InputError("faces.error.no_results", method=method)
        for trial in trials:
            if trial.failure:
                raise InputError("faces.error.failed_results", method=method, reason=trial.failure)
        if len({trial.repeat for trial in trials}) < len(trials):
            raise InputError("faces.error.multiple_conditions", method=method)
        return trials

    def confusion(self, method: str) -> pd.DataFrame:
        """Compute a confusion matrix in long form, summed over splits.

        Args:
            method: Name of the method.

        Returns:
            The columns ``truth``, ``predicted`` and ``count``. Zero counts are omitted.

        Raises:
            InputError: As for `get_trials`.
        """
        trials = self.get_trials(method)
        labels = {
            "truth": np.concatenate([trial.true_labels for trial in trials]),
            "predicted": np.concatenate([np.asarray(trial.predicted_labels) for trial in trials]),
        }
        return pd.DataFrame(labels).value_counts(sort=False).reset_index()

    def cumulative_match(self, method: str, max_rank: int = 10) -> np.ndarray:
        """Compute the cumulative match characteristic (CMC), pooled over splits.

        Args:
            method: Name of the method.
            max_rank: Largest rank to evaluate.

        Returns:
            Shape (max_rank,). Element ``k - 1`` is the rank-``k`` identification rate.

        Raises:
            InputError: As for `get_trials`, or if no scores were kept.
        """
        return compute_cumulative_match(self._get_score_summaries(method), max_rank)

    def roc(self, method: str) -> tuple[np.ndarray, np.ndarray]:
        """Compute the verification ROC, matching every test image against every identity.

        Args:
            method: Name of the method.

        Returns:
            False and true acceptance rates, both of shape (n_thresholds,).

        Raises:
            InputError: As for `get_trials`, or if no scores were kept.
        """
        return compute_roc(self._get_score_summaries(method))

    def equal_error_rate(self, method: str) -> float:
        """Return the equal error rate, from 0 to 1, interpolated on the `roc` of `method`."""
        return compute_equal_error_rate(*self.roc(method))

    def _get_score_summaries(self, method: str) -> list[ScoreSummary]:
        trials = self.get_trials(method)
        summaries = [trial.score_summary for trial in trials if trial.score_summary]
        if not summaries:
            raise InputError("faces.error.no_scores", method=method)
        return summaries

    def _group_trials(self, columns: Sequence[str]) -> dict[tuple[object, ...], list[Trial]]:
        getters = [_COLUMN_GETTERS[column] for column in columns]
        groups = defaultdict(list)
        for trial in self.trials:
            groups[tuple(getter(trial) for getter in getters)].append(trial)
        return groups


def _run_paired_test(first_trials: list[Trial], second_trials: list[Trial]) -> _PairedTestResult:
    trial_pairs = zip(first_trials, second_trials, strict=True)
    differences = np.array([first.accuracy - second.accuracy for first, second in trial_pairs])
    if len(differences) == 1:
        p_value = compute_mcnemar_p_value(first_trials[0].is_correct, second_trials[0].is_correct)
        return _PairedTestResult(differences[0], "mcnemar", p_value)
    train_count = float(np.mean([len(trial.split.train_indices) for trial in first_trials]))
    test_count = float(np.mean([len(trial.split.test_indices) for trial in first_trials]))
    p_value = compute_corrected_t_p_value(differences, train_count, test_count)
    return _PairedTestResult(differences.mean(), "corrected_t", p_value)
