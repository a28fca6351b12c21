"""The evaluations of one experiment on one face set."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import Any
from weakref import WeakKeyDictionary

import altair as alt

from pages._ui.common.cache import MemoCache
from pages._ui.common.i18n import get_language
from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import EvaluationResults, FaceExperiment
from prlib.evaluation.job_queue import Evaluation
from prlib.evaluation.plan_builders import COMPARISON, create_plan, get_required_plan_names
from prlib.evaluation.trial_cache import TrialCache
from prlib.report.chart_specs import create_chart_spec


class ExperimentResults:
    """The complete and partial results of fixed settings and data.

    Args:
        experiment: The settings, without report contents and explanation settings.
        faces: The face set at its original resolution.
        trial_cache: Supplies the fits that these settings have in common with earlier ones.
    """

    def __init__(self, experiment: FaceExperiment, faces: FaceSet, trial_cache: TrialCache) -> None:
        self.experiment = experiment
        self.faces = faces
        self._trial_cache = trial_cache
        self._evaluations: dict[str, Evaluation] = {}
        self._errors: dict[str, InputError] = {}
        self._view_caches: WeakKeyDictionary[EvaluationResults, MemoCache] = WeakKeyDictionary()

    def get_evaluation(self, plan_name: str = COMPARISON) -> Evaluation:
        """Return the evaluation of a plan. The first call creates it, but starts no job.

        Args:
            plan_name: `COMPARISON`, or the name of a curve.

        Raises:
            InputError: If the plan is infeasible with these settings.
        """
        if plan_name in self._errors:
            raise copy(self._errors[plan_name])
        if plan_name not in self._evaluations:
            try:
                plan = create_plan(plan_name, self.experiment, self.faces)
            except InputError as error:
                self._errors[plan_name] = copy(error)  # Without the traceback and its splits.
                raise
            self._evaluations[plan_name] = Evaluation(plan, self._trial_cache)
        return self._evaluations[plan_name]

    def get_required_evaluations(self, content_key: str) -> list[Evaluation]:
        """Return the evaluations of a part of the report, or raise as `get_evaluation` does."""
        return [self.get_evaluation(name) for name in get_required_plan_names(content_key)]

    def get_error(self, content_key: str) -> InputError | None:
        """Return the reason that a part of the report is infeasible, or None if it is feasible."""
        try:
            self.get_required_evaluations(content_key)
        except InputError as error:
            return error
        return None

    def is_pending(self, content_key: str) -> bool:
        """Return whether a part of the report is feasible and has fits that have not completed."""
        return self.get_error(content_key) is None and not all(
            evaluation.is_complete for evaluation in self.get_required_evaluations(content_key)
        )

    def get_cached_view(
        self, create_view: Callable[..., Any], results: EvaluationResults, *arguments: Hashable
    ) -> Any:
        """Memoise a chart, table or text for as long as its results object is alive.

        Args:
            create_view: Called as ``create_view(results, *arguments, language)``.
            results: The results to present.
            *arguments: Further arguments, which are part of the cache key.

        Returns:
            The result of `create_view`. An Altair chart is converted to a Vega-Lite spec.
        """
        language = get_language()

        def compute_view() -> Any:
            view = create_view(results, *arguments, language)
            return create_chart_spec(view) if isinstance(view, alt.TopLevelMixin) else view

        cache = self._view_caches.setdefault(results, MemoCache(max_entries=None))
        return cache.get_or_compute((create_view, *arguments, language), compute_view)

    def get_byte_count(self) -> int:
        """Estimate the memory of the trials and of the resized copies of the face set."""
        evaluations = list(self._evaluations.values())
        resized_sets = {evaluation.plan.faces for evaluation in evaluations} - {self.faces}
        image_bytes = sum(faces.images.nbytes for faces in resized_sets)
        return image_bytes + sum(evaluation.get_byte_count() for evaluation in evaluations)
