"""Runs a face recognition experiment."""

from collections.abc import Mapping
from dataclasses import dataclass

from prlib.datasets import FaceSet
from prlib.evaluation import EvaluationPlan, EvaluationResults, FaceExperiment
from prlib.evaluation.analysis import FittedRecogniser, PredictionExplanation
from prlib.evaluation.evaluation_plan import ProgressCallback
from prlib.evaluation.plan_builders import (
    CONTENT_KEYS,
    ExternalEstimators,
    create_classic_experiment,
    create_plan,
    get_report_plan_names,
)
from prlib.evaluation.trial_cache import TrialCache
from prlib.validation import validate_choice

# Holds the comparison's trials, which the paper table and the training size curve reuse.
_CACHE_MEGABYTES = 100


@dataclass(frozen=True)
class FaceExperimentResults:
    """The results of a face recognition experiment.

    Attributes:
        plans: The plans of the comparison and the curves, by name.
        evaluations: The results of each plan, under the same names.
        classic_explanation: The TPTSR prediction of the classic figures, or None if the
            experiment's contents omit them.
    """

    plans: Mapping[str, EvaluationPlan]
    evaluations: Mapping[str, EvaluationResults]
    classic_explanation: PredictionExplanation | None


def run_face_experiment(
    experiment: FaceExperiment,
    faces: FaceSet,
    progress: ProgressCallback | None = None,
    *,
    estimators: ExternalEstimators | None = None,
) -> FaceExperimentResults:
    """Run the comparison and every curve in the experiment's contents.

    Args:
        experiment: The settings.
        faces: The face set that the experiment was created with.
        progress: Called after each fit, with counts over all plans.
        estimators: See `create_plan`.

    Returns:
        The results.

    Raises:
        InputError: As for `create_experiment_plans`. Raised before any fit.
    """
    plans = create_experiment_plans(experiment, faces, estimators)
    total_count = sum(len(plan.tasks) for plan in plans.values())
    completed_count = 0

    def report_progress(_plan_completed_count: int, _plan_total_count: int) -> None:
        nonlocal completed_count
        completed_count += 1
        if progress:
            progress(completed_count, total_count)

    cache = TrialCache(_CACHE_MEGABYTES)
    evaluations = {name: plan.run(report_progress, cache=cache) for name, plan in plans.items()}
    return collect_experiment_results(experiment, faces, plans, evaluations)


def create_experiment_plans(
    experiment: FaceExperiment, faces: FaceSet, estimators: ExternalEstimators | None = None
) -> dict[str, EvaluationPlan]:
    """Validate an experiment and create the plans that its contents require.

    Args:
        experiment: The settings.
        faces: The face set that the experiment was created with.
        estimators: See `create_plan`.

    Returns:
        Plans by name, starting with the comparison if the report requires it.

    Raises:
        InputError: If `faces` does not match the digest, the contents have an unknown key, or a
            plan is infeasible or exceeds the default limits.
    """
    experiment.validate_faces(faces)
    for index, key in enumerate(experiment.contents):
        validate_choice(f"contents[{index}]", key, CONTENT_KEYS)
    plan_names = get_report_plan_names(experiment)
    return {name: create_plan(name, experiment, faces, estimators) for name in plan_names}


def collect_experiment_results(
    experiment: FaceExperiment,
    faces: FaceSet,
    plans: Mapping[str, EvaluationPlan],
    evaluations: Mapping[str, EvaluationResults],
) -> FaceExperimentResults:
    """Complete the results of plans that have already run, for example as background jobs.

    Args:
        experiment: The settings.
        faces: The face set at its original resolution.
        plans: The plans that `create_experiment_plans` specifies.
        evaluations: The results of each plan.

    Returns:
        The results, with the classic TPTSR explanation computed if the contents require it.
    """
    has_classic_figures = "classic" in experiment.contents
    explanation = explain_classic_tptsr(experiment, faces) if has_classic_figures else None
    return FaceExperimentResults(plans, evaluations, explanation)


def explain_classic_tptsr(experiment: FaceExperiment, faces: FaceSet) -> PredictionExplanation:
    """Fit TPTSR with the settings of the classic figures, and explain its first prediction.

    Args:
        experiment: Passed to `create_classic_experiment`.
        faces: The face set at its original resolution.

    Returns:
        The explanation of the first test image, which includes its per-class reconstructions.

    Raises:
        InputError: If `faces` cannot be split.
    """
    classic_experiment = create_classic_experiment(experiment, faces)
    split = classic_experiment.splitter.get_first_split(faces)
    recogniser = FittedRecogniser(classic_experiment.create_recogniser("tptsr"), faces, split)
    probe_index = split.test_indices[0]
    return recogniser.explain(faces.images[probe_index], str(faces.labels[probe_index]))
