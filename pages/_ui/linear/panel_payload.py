"""The part of the canvas payload that describes each panel's run.

The modules in frontend/ read these fields by their camelCase names.
"""

from functools import partial
from typing import Self

import msgspec
import numpy as np

from pages._ui.linear.state import LinearState
from prlib.linear.comparison import RuleComparison
from prlib.linear.decision_regions import extract_weight_space_regions
from prlib.linear.diagnosis import diagnose_run
from prlib.linear.playback import Playback, export_history_playback, export_playback
from prlib.linear.sensitivity import compute_criterion_surface
from prlib.linear.training_run import TrainingRun
from prlib.linear.user_weights import UserWeights
from prlib.linear.viewport import Viewport
from prlib.locales import Language, join_sentences, translate


class SeriesPayload(msgspec.Struct, rename="camel"):
    """A matrix, usually with one row per frame.

    Attributes:
        data: Little-endian float64 values in row-major order. JSON holds them as base64.
        column_count: The number of values per row.
    """

    data: bytes
    column_count: int


class ProjectionPayload(msgspec.Struct, rename="camel"):
    """The fields of a `Projection`, and its translated axis names and caption."""

    origin: list[float]
    matrix: list[list[float]]
    lift_matrix: list[list[float]]
    axis_names: list[str]
    caption: str


class ViewBoundsPayload(msgspec.Struct, rename="camel"):
    """The fields of a `Viewport`, and the projection onto its plane if it is not the identity."""

    centre: tuple[float, float]
    half_extent: tuple[float, float]
    has_equal_aspect: bool
    projection: ProjectionPayload | None = None

    @classmethod
    def from_viewport(cls, viewport: Viewport, projection: ProjectionPayload | None = None) -> Self:
        """Copy the fields of `viewport`."""
        return cls(viewport.centre, viewport.half_extent, viewport.has_equal_aspect, projection)


class WeightSpacePayload(msgspec.Struct, rename="camel"):
    """The plane of the first two weights of the last discriminant.

    Attributes:
        view_bounds: The extent of the criterion's grid.
        regions: The vertices of nested polygons of decreasing criterion.
        solution_region: The vertices of the polygon in which no point violates the margin.
        trajectory: The two weights in each frame.
    """

    view_bounds: ViewBoundsPayload
    regions: list[SeriesPayload]
    solution_region: SeriesPayload
    trajectory: SeriesPayload


class TrainingPayload(msgspec.Struct, kw_only=True, rename="camel"):
    """How a run was produced, and how it ended.

    The fields copy those of `LearningRule` and `RunDiagnosis`. `rule_description` and
    `outcome_label` are translated text, and `automatic_step` is None if the user sets the step.
    """

    rule_description: str
    update_formula: str = ""
    update_template: str = "a = {weights_after}"
    update_notes: tuple[str, ...] = ()
    highlights_all_violations: bool = False
    updates_competing_class: bool = False
    outcome: str = ""
    outcome_label: str = ""
    suggested_fix: str | None = None
    automatic_step: float | None = None


class RunPayload(msgspec.Struct, kw_only=True, rename="camel"):
    """The frames of one run.

    Attributes:
        series: The columns of `Playback`, which also documents the next five fields.
        diagnosis: The translated description of the result.
        training: The rule and the outcome.
        witness_indices: The indices of a subset of the training points that is not separable.
        support_indices: The indices of the training points that are support vectors.
        mismatch_update: The first update at which the user's program differs from its rule.
        weight_space: Present while the weight space view is open.
    """

    series: dict[str, SeriesPayload]
    centre: tuple[float, ...]
    scale: tuple[float, ...]
    displayed_indices: tuple[int, ...]
    margin: float
    is_whitened: bool
    diagnosis: str
    training: TrainingPayload
    witness_indices: tuple[int, ...] = ()
    support_indices: tuple[int, ...] = ()
    mismatch_update: int | None = None
    weight_space: WeightSpacePayload | None = None


class PanelPayload(msgspec.Struct):
    """One panel. `run` is None while the experiment cannot be run."""

    name: str
    title: str
    run: RunPayload | None = None


def build_panels(
    state: LinearState,
    comparison: RuleComparison | None,
    user_weights: UserWeights | None,
    language: Language,
) -> list[PanelPayload]:
    """Build a panel for each rule, or for the user's program and its reference while it is checked.

    The rules have the same panels without a comparison, so an edit does not change the layout.
    """
    t = partial(translate, language)
    settings = state.experiment.settings
    if comparison and user_weights and is_replaying_program(state, user_weights):
        return _build_program_panels(comparison, user_weights, language)
    panels = [PanelPayload(name, t(f"linear.name.{name}")) for name in settings.rules]
    if not panels:
        panels.append(PanelPayload(name="", title=""))  # The points remain editable with no rule.
    if comparison:
        for panel, run in zip(panels, comparison.runs, strict=True):
            panel.run = _build_trained_run(comparison, run, language)
            if state.view_name == "weight_space":
                panel.run.weight_space = _build_weight_space(run)
    if comparison and user_weights:
        panels.append(_build_program_panels(comparison, user_weights, language)[-1])
    elif settings.user_weights.strip():
        panels.append(PanelPayload("user_weights", t("linear.name.user_weights")))
    return panels


def is_replaying_program(state: LinearState, user_weights: UserWeights | None) -> bool:
    """Return whether the canvas shows only the user's run and the correct run."""
    return (
        state.view_name == "user_weights"
        and user_weights is not None
        and user_weights.reference_history is not None
        and len(user_weights.history) > 1
    )


def _build_trained_run(
    comparison: RuleComparison, run: TrainingRun, language: Language
) -> RunPayload:
    t = partial(translate, language)
    rule = run.rule
    diagnosis = diagnose_run(comparison, run)
    training = TrainingPayload(
        rule_description=t(f"linear.method.{rule.name}"),
        update_formula=rule.update_formula,
        update_template=rule.update_template,
        update_notes=rule.update_notes,
        highlights_all_violations=rule.highlights_all_violations,
        updates_competing_class=rule.updates_competing_class,
        outcome=diagnosis.outcome,
        outcome_label=t(f"linear.outcome.{diagnosis.outcome}"),
        suggested_fix=diagnosis.suggested_fix,
        automatic_step=run.result.step if rule.has_automatic_step else None,
    )
    payload = _build_run(
        export_playback(run), join_sentences(diagnosis.messages, language), training
    )
    payload.witness_indices = diagnosis.witnesses
    payload.support_indices = run.support_indices
    return payload


def _build_program_panels(
    comparison: RuleComparison, user_weights: UserWeights, language: Language
) -> list[PanelPayload]:
    """Build the panel of the correct run, if it is known, followed by that of the user's run."""
    t = partial(translate, language)
    check = user_weights.check
    mismatch_update = check.first_mismatch_update
    degree = comparison.experiment.settings.degree

    def build_run(history: np.ndarray, description: str, outcome: str = "") -> RunPayload:
        playback = export_history_playback(
            history, comparison.training_set, degree, mismatch_update
        )
        label = t(f"linear_page.check.{outcome}") if outcome else ""
        training = TrainingPayload(
            rule_description=description, outcome=outcome, outcome_label=label
        )
        return _build_run(playback, description, training)

    panels = []
    if user_weights.reference_history is not None:
        title = t(f"linear.name.{check.rule_name}")
        run = build_run(user_weights.reference_history, t("linear_page.check.reference"))
        panels.append(PanelPayload("reference", title, run))
    is_judged = check.matches or mismatch_update is not None
    outcome = ("matches" if check.matches else "differs") if is_judged else ""
    run = build_run(user_weights.history, join_sentences(user_weights.messages, language), outcome)
    run.mismatch_update = mismatch_update if len(user_weights.history) > 1 else None
    return [*panels, PanelPayload("user_weights", t("linear.name.user_weights"), run)]


def _build_run(playback: Playback, diagnosis: str, training: TrainingPayload) -> RunPayload:
    return RunPayload(
        series={name: _encode_series(values) for name, values in playback.columns.items()},
        centre=playback.centre,
        scale=playback.scale,
        displayed_indices=playback.displayed_indices,
        margin=playback.margin,
        is_whitened=playback.is_whitened,
        diagnosis=diagnosis,
        training=training,
    )


def _build_weight_space(run: TrainingRun) -> WeightSpacePayload:
    surface = compute_criterion_surface(run)
    regions, solution_region = extract_weight_space_regions(surface, run.config.margin)
    lower, upper = np.array([surface.x_values, surface.y_values]).T[[0, -1]]
    centre, half_extent = ((upper + lower) / 2).tolist(), ((upper - lower) / 2).tolist()
    return WeightSpacePayload(
        ViewBoundsPayload(tuple(centre), tuple(half_extent), has_equal_aspect=False),
        [_encode_series(region) for region in regions],
        _encode_series(solution_region),
        _encode_series(surface.trajectory),
    )


def _encode_series(values: np.ndarray) -> SeriesPayload:
    """Use binary, because JSON numbers cannot represent the inf and NaN of a diverged run."""
    return SeriesPayload(values.astype("<f8").tobytes(), int(np.prod(values.shape[1:])))
