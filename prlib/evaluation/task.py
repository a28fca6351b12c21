"""The unit of parallel work: one fit on one split, followed by its predictions."""

import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from prlib.errors import InputError
from prlib.evaluation.blas import limit_blas_threads
from prlib.evaluation.corruption import Spoil
from prlib.evaluation.estimator_adapter import (
    Estimator,
    accepts_images,
    fit_group,
    get_decision_scores,
    predict_group,
)
from prlib.evaluation.predictions import StoredLabels
from prlib.evaluation.probe_cache import ProbeCache
from prlib.evaluation.ranking import ScoreSummary
from prlib.evaluation.splits import Split
from prlib.evaluation.trial import Trial
from prlib.jit import read_run_seconds
from prlib.locales import Message


@dataclass(frozen=True)
class NamedEstimator:
    """An estimator and the identity under which its results are reported.

    Attributes:
        name: Name of the method.
        estimator: The unfitted estimator.
        sweep_value: Value of the swept parameter. It distinguishes the estimators of a parameter
            sweep, which share one name.
        is_external: Whether the estimator is the user's code, named on the command line. Any
            exception that it raises is then a failure of its trials, and not only `ValueError`.
    """

    name: str
    estimator: Estimator
    sweep_value: float | str | None = None
    is_external: bool = False


class TaskInputs(NamedTuple):
    """The data of `EvaluationTask.run`.

    Attributes:
        samples: All images of the face set, shape (n_images, height, width), or their Gram
            coordinates, shape (n_images, n_dimensions).
        labels: All labels, shape (n_images,).
        bursts: The bursts that the splits keep together, shape (n_images,), or None.
        probe_cache: Shares corrupted test images among the tasks of a plan.
        preprocessing_seconds: One task's part of the time spent computing `samples`.
    """

    samples: np.ndarray
    labels: np.ndarray
    bursts: np.ndarray | None
    probe_cache: ProbeCache
    preprocessing_seconds: float = 0.0


@dataclass(frozen=True)
class EvaluationTask:
    """One fit, evaluated at each corruption level. It holds no images, so it is cheap to pickle.

    Attributes:
        group: The estimators that share the fit.
        split: The training and test indices.
        corruptions: The corruptions of the test images.
        seed: Seed of the corruptions.
        keep_scores: Whether to attach a `ScoreSummary` to each trial.
    """

    group: tuple[NamedEstimator, ...]
    split: Split
    corruptions: tuple[Spoil, ...]
    seed: int
    keep_scores: bool

    def run(self, inputs: TaskInputs) -> list[Trial]:
        """Fit the model and predict the test images.

        Args:
            inputs: The face set.

        Returns:
            One trial per corruption and estimator. If the estimator raises `ValueError`, every
            trial has a `Trial.failure` instead of predictions.
        """
        true_labels = inputs.labels[self.split.test_indices]
        empty_trials = [
            Trial(member.name, member.sweep_value, self.split, corruption, true_labels)
            for corruption in self.corruptions
            for member in self.group
        ]
        member = self.group[0]
        try:
            if isinstance(member.estimator, StoredLabels):
                labels = member.estimator.get_labels(self.split)
                return [replace(trial, predicted_labels=labels) for trial in empty_trials]
            with limit_blas_threads():
                return list(self._complete_trials(iter(empty_trials), inputs))
        except InputError as error:
            failure = error.message
        except ValueError as error:
            failure = Message("faces.error.method_failed", reason=str(error))
        except Exception as error:
            if not member.is_external:
                raise
            failure = Message("faces.error.method_failed", reason=describe_exception(error))
        return [replace(trial, failure=failure) for trial in empty_trials]

    def _complete_trials(
        self, empty_trials: Iterator[Trial], inputs: TaskInputs
    ) -> Iterator[Trial]:
        estimators = [member.estimator for member in self.group]
        start_time = read_run_seconds()
        model = fit_group(
            estimators,
            self._format_input(inputs.samples[self.split.train_indices]),
            inputs.labels[self.split.train_indices],
            None if inputs.bursts is None else inputs.bursts[self.split.train_indices],
        )
        fit_seconds = inputs.preprocessing_seconds + read_run_seconds() - start_time
        fit_seconds_per_estimator = fit_seconds / len(estimators)
        tuned_value = getattr(model, "best_value_", None)

        for corruption in self.corruptions:
            probes = self._format_input(self._get_probes(inputs, corruption))
            start_time = read_run_seconds()
            for predicted_labels, scores in predict_group(model, estimators, probes):
                predict_seconds = read_run_seconds() - start_time
                trial = next(empty_trials)
                yield replace(
                    trial,
                    predicted_labels=predicted_labels,
                    seconds=fit_seconds_per_estimator + predict_seconds,
                    score_summary=self._summarise_scores(model, probes, scores, trial.true_labels),
                    tuned_value=tuned_value,
                )
                start_time = read_run_seconds()

    def _get_probes(self, inputs: TaskInputs, corruption: Spoil) -> np.ndarray:
        probes = inputs.samples[self.split.test_indices]
        if not corruption.percent:
            return probes
        corrupt_probes = partial(corruption.apply, probes, self.seed, self.split.repeat)
        return inputs.probe_cache.get_or_compute((self.split, corruption), corrupt_probes)

    def _summarise_scores(
        self,
        model: Estimator,
        probes: np.ndarray,
        scores: np.ndarray | None,
        true_labels: np.ndarray,
    ) -> ScoreSummary | None:
        if not self.keep_scores:
            return None
        if scores is None:
            scores = get_decision_scores(model, probes)
        if scores is None:
            return None
        return ScoreSummary.from_scores(scores, model.classes_, true_labels)

    def _format_input(self, samples: np.ndarray) -> np.ndarray:
        """Flatten `samples` to `float64` rows, unless the estimator accepts images."""
        if accepts_images(self.group[0].estimator):
            return samples
        return samples.reshape(len(samples), -1).astype(float)


def describe_exception(error: BaseException) -> str:
    """Return the type and text of `error`, and the last line of the user's code that ran."""
    library_directories = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]), "<")
    locations = [
        f" ({Path(frame.filename).name}:{frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(library_directories)
    ]
    return f"{type(error).__name__}: {error}{locations[-1] if locations else ''}"
