"""Builders of an experiment's evaluation plans: the comparison and each accuracy curve."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import partial

import msgspec
import numpy as np

from prlib.datasets import FaceSet
from prlib.evaluation.catalogue import CATALOGUE, ParameterValue
from prlib.evaluation.corruption import CORRUPTION_KINDS, CorruptionKind, Spoil
from prlib.evaluation.estimator_adapter import Estimator
from prlib.evaluation.evaluation_plan import EvaluationPlan
from prlib.evaluation.experiment import (
    CLASSIC_IMAGE_SHAPE,
    REPORT_SECTIONS,
    FaceExperiment,
    get_median_images_per_person,
)
from prlib.evaluation.limits import DEFAULT_LIMITS
from prlib.evaluation.predictions import UnavailableMethod
from prlib.evaluation.splits import SIZED_PROTOCOLS, SplitProtocol, Splitter, TrainingSize
from prlib.evaluation.task import NamedEstimator
from prlib.locales import Message
from prlib.recognition.fisherfaces import FORMS, Fisherfaces
from prlib.validation import validate_choice

type ExternalEstimators = Mapping[str, Estimator]
"""The estimator of each name in `FaceExperiment.external_methods`."""

type PlanBuilder = Callable[[FaceExperiment, FaceSet, ExternalEstimators], EvaluationPlan]

COMPARISON = "comparison"
"""Name of the plan that compares the experiment's methods at its own settings."""

PAPER_TABLE = "paper_table"
"""Name and content key of the plan that compares the methods at a few training sizes."""

_DEFAULT_PAPER_SIZES = (2, 3, 5)
_CORRUPTION_PERCENTAGES = (0, 10, 20, 30, 40, 50)
_DENSE_TRAINING_SIZES = tuple(range(1, 10))
_SPARSE_TRAINING_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30)
_MAX_IMAGES_FOR_DENSE_SIZES = 12


def create_plan(
    name: str,
    experiment: FaceExperiment,
    faces: FaceSet,
    estimators: ExternalEstimators | None = None,
) -> EvaluationPlan:
    """Create one of an experiment's plans.

    Args:
        name: `COMPARISON`, `PAPER_TABLE`, or a key in `CURVES` or `CLASSIC_CURVES`.
        experiment: The settings.
        faces: The face set at its original resolution.
        estimators: The external methods. One that is missing fails with the reason, and is never
            imported.

    Returns:
        The plan, which has not been run.

    Raises:
        InputError: If `name` is unknown, or the plan is infeasible or exceeds the default limits.
    """
    validate_choice("name", name, tuple(_PLAN_BUILDERS))
    return _PLAN_BUILDERS[name](experiment, faces, estimators or {})


def get_required_plan_names(*content_keys: str) -> list[str]:
    """Return the names of the plans that parts of a report require.

    Args:
        *content_keys: `COMPARISON`, or elements of `CONTENT_KEYS`.

    Returns:
        Distinct plan names. The error analysis uses the comparison's plan.
    """
    plan_names = [key for key in content_keys if key not in REPORT_SECTIONS]
    if "errors" in content_keys:
        plan_names.insert(0, COMPARISON)
    if "classic" in content_keys:
        plan_names.extend(CLASSIC_CURVES)
    return list(dict.fromkeys(plan_names))


def get_report_plan_names(experiment: FaceExperiment) -> list[str]:
    """Return the names of the plans that the report of `experiment` requires."""
    comparison = [COMPARISON] if experiment.include_comparison else []
    return get_required_plan_names(*comparison, *experiment.contents)


def get_curve_training_sizes(faces: FaceSet) -> tuple[int, ...]:
    """Return the training sizes of a curve, each of which leaves a typical person a test image."""
    median_image_count = get_median_images_per_person(faces)
    is_dense = median_image_count <= _MAX_IMAGES_FOR_DENSE_SIZES
    candidate_sizes = _DENSE_TRAINING_SIZES if is_dense else _SPARSE_TRAINING_SIZES
    return tuple(size for size in candidate_sizes if size < max(median_image_count, 2))


def get_paper_training_sizes(
    experiment: FaceExperiment, faces: FaceSet
) -> tuple[TrainingSize, ...]:
    """Return the experiment's `training_sizes`, or else those of 2, 3 and 5 that `faces` allows."""
    curve_sizes = get_curve_training_sizes(faces)
    default_sizes = tuple(size for size in _DEFAULT_PAPER_SIZES if size in curve_sizes)
    return tuple(dict.fromkeys(experiment.training_sizes)) or default_sizes or curve_sizes


def format_sweep_value(value: ParameterValue) -> float | str | None:
    """Convert a parameter value to a scalar table cell: the grid ``(7, 4)`` becomes ``"7×4"``."""
    return "×".join(map(str, value)) if isinstance(value, tuple) else value


def create_classic_experiment(experiment: FaceExperiment, faces: FaceSet) -> FaceExperiment:
    """Create the fixed settings of the classic figures.

    Args:
        experiment: Supplies only `repeats`, `seed` and `group_bursts`.
        faces: The face set.

    Returns:
        The default experiment, trained on the first images of each person (1 to 5 for ORL).
    """
    return msgspec.structs.replace(
        FaceExperiment.default(faces),
        protocol="first",
        repeats=experiment.repeats,
        seed=experiment.seed,
        group_bursts=experiment.group_bursts,
    )


def _build_comparison_plan(
    experiment: FaceExperiment, faces: FaceSet, external: ExternalEstimators
) -> EvaluationPlan:
    return EvaluationPlan(
        experiment.resize_faces(faces),
        _create_selected_estimators(experiment, faces, external)
        + _create_prediction_estimators(experiment, faces),
        experiment.splitter,
        [experiment.corruption],
        keep_scores=True,
    )


def _build_paper_plan(
    experiment: FaceExperiment, faces: FaceSet, external: ExternalEstimators
) -> EvaluationPlan:
    """Repeat the comparison at several training sizes, if its protocol has that setting."""
    splitter = experiment.splitter
    if experiment.protocol in SIZED_PROTOCOLS:
        training_sizes = get_paper_training_sizes(experiment, faces)
        splitter = dataclasses.replace(splitter, train_per_person=training_sizes)
    return EvaluationPlan(
        experiment.resize_faces(faces),
        _create_selected_estimators(experiment, faces, external)
        + _create_prediction_estimators(experiment, faces),
        splitter,
        [experiment.corruption],
    )


def _build_training_size_plan(
    experiment: FaceExperiment, faces: FaceSet, external: ExternalEstimators
) -> EvaluationPlan:
    return EvaluationPlan(
        experiment.resize_faces(faces),
        _create_selected_estimators(experiment, faces, external),
        _create_training_size_splitter(experiment, faces),
        [experiment.corruption],
    )


def _build_corruption_plan(
    kind: CorruptionKind, experiment: FaceExperiment, faces: FaceSet, external: ExternalEstimators
) -> EvaluationPlan:
    estimators = _create_selected_estimators(experiment, faces, external)
    return _create_corruption_plan(kind, experiment, faces, estimators)


def _build_ablation_plan(
    experiment: FaceExperiment, faces: FaceSet, _external: ExternalEstimators
) -> EvaluationPlan:
    """Evaluate Bagging-LDA under occlusion, with and without blocks and bagging."""
    create_estimator = partial(experiment.create_estimator, "bagging_lda", faces)
    round_count = experiment.create_recogniser("bagging_lda").get_params()["n_rounds"] or 1
    estimators = [
        NamedEstimator("whole_face", create_estimator(grid=(1, 1), n_rounds=0)),
        NamedEstimator("blocks", create_estimator(n_rounds=0)),
        NamedEstimator("bagged_blocks", create_estimator(n_rounds=round_count)),
    ]
    return _create_corruption_plan("black", experiment, faces, estimators)


def _build_sweep_plan(
    method_key: str,
    parameter_name: str,
    experiment: FaceExperiment,
    faces: FaceSet,
    _external: ExternalEstimators,
) -> EvaluationPlan:
    train_labels = faces.labels[experiment.splitter.get_first_split(faces).train_indices]
    parameter = CATALOGUE[method_key].get_parameter(parameter_name)
    estimators = []
    for value in parameter.get_candidate_values(len(train_labels), len(np.unique(train_labels))):
        estimator = experiment.create_estimator(method_key, faces, **{parameter_name: value})
        estimators.append(NamedEstimator(method_key, estimator, format_sweep_value(value)))
    return EvaluationPlan(
        experiment.resize_faces(faces),
        estimators,
        experiment.splitter,
        [experiment.corruption],
        condition_columns=("value",),
    )


def _build_classic_sweep_plan(
    method_key: str,
    parameter_name: str,
    experiment: FaceExperiment,
    faces: FaceSet,
    external: ExternalEstimators,
) -> EvaluationPlan:
    classic_experiment = create_classic_experiment(experiment, faces)
    return _build_sweep_plan(method_key, parameter_name, classic_experiment, faces, external)


def _build_classic_lda_plan(
    experiment: FaceExperiment, faces: FaceSet, _external: ExternalEstimators
) -> EvaluationPlan:
    """Evaluate each form of Fisherfaces on downscaled images, against the training size."""
    estimators = [NamedEstimator(form, Fisherfaces(form=form)) for form in FORMS]
    splitter = _create_training_size_splitter(experiment, faces)
    splitter = dataclasses.replace(splitter, protocol="random")
    return EvaluationPlan(faces.resize_images(*CLASSIC_IMAGE_SHAPE), estimators, splitter)


def _create_corruption_plan(
    kind: CorruptionKind,
    experiment: FaceExperiment,
    faces: FaceSet,
    estimators: list[NamedEstimator],
) -> EvaluationPlan:
    return EvaluationPlan(
        experiment.resize_faces(faces),
        estimators,
        experiment.splitter,
        [Spoil(kind, percent) for percent in _CORRUPTION_PERCENTAGES],
        condition_columns=("percent",),
    )


def _create_selected_estimators(
    experiment: FaceExperiment, faces: FaceSet, external: ExternalEstimators
) -> list[NamedEstimator]:
    estimators = [
        NamedEstimator(key, experiment.create_estimator(key, faces)) for key in experiment.methods
    ]
    for name in experiment.external_methods:
        if name in external:
            estimators.append(NamedEstimator(name, external[name], is_external=True))
        else:
            reason = Message("faces.error.not_imported")
            estimators.append(NamedEstimator(name, UnavailableMethod(reason)))
    return estimators


def _create_prediction_estimators(
    experiment: FaceExperiment, faces: FaceSet
) -> list[NamedEstimator]:
    if not experiment.predictions:
        return []
    splitter = experiment.splitter
    DEFAULT_LIMITS.check_size(splitter.get_max_split_count(faces) * len(faces.labels))
    splits = splitter.split(faces)
    return [
        NamedEstimator(
            item.key, item.create_estimator(faces, splits, experiment.corruption, experiment.seed)
        )
        for item in experiment.predictions
    ]


def _create_training_size_splitter(experiment: FaceExperiment, faces: FaceSet) -> Splitter:
    training_sizes = get_curve_training_sizes(faces)
    protocol: SplitProtocol = "first" if experiment.protocol == "first" else "random"
    return dataclasses.replace(
        experiment.splitter, protocol=protocol, train_per_person=training_sizes
    )


CURVES: dict[str, PlanBuilder] = {
    "training_size": _build_training_size_plan,
    **{kind: partial(_build_corruption_plan, kind) for kind in CORRUPTION_KINDS},
    "ablation": _build_ablation_plan,
    **{
        f"{key}.{parameter.name}": partial(_build_sweep_plan, key, parameter.name)
        for key, method in CATALOGUE.items()
        for parameter in method.parameters
        if parameter.is_swept
    },
}
"""Curves that vary one setting and take the others from the comparison. Saved experiment files
contain the keys. A parameter sweep has the key ``"<method>.<parameter>"``."""

CLASSIC_CURVES: dict[str, PlanBuilder] = {
    "classic_pca": partial(_build_classic_sweep_plan, "eigenfaces", "n_components"),
    "classic_lda": _build_classic_lda_plan,
    "classic_tptsr": partial(_build_classic_sweep_plan, "tptsr", "n_neighbors"),
}
"""The standard PCA, LDA and TPTSR curves, which have fixed settings."""

CONTENT_KEYS = (PAPER_TABLE, *REPORT_SECTIONS, *CURVES)
"""The valid elements of `FaceExperiment.contents`."""

_PLAN_BUILDERS: dict[str, PlanBuilder] = {
    COMPARISON: _build_comparison_plan,
    PAPER_TABLE: _build_paper_plan,
    **CURVES,
    **CLASSIC_CURVES,
}
