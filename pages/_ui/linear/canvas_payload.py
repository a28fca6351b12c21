"""The JSON payload from which the browser renders and replays a comparison.

The modules in frontend/ read these fields by their camelCase names.
"""

from functools import cache

import msgspec

from pages._ui.linear.panel_payload import (
    PanelPayload,
    ProjectionPayload,
    ViewBoundsPayload,
    build_panels,
    is_replaying_program,
)
from pages._ui.linear.state import compute_digest
from pages._ui.linear.trainer import LinearResults
from prlib.errors import InputError
from prlib.linear import LinearExperiment, markers
from prlib.linear.data_sets import get_selected_data_set, split_points
from prlib.linear.experiment import MAX_COORDINATE, MAX_POINTS, PLANE_AXIS_NAMES, DataSet
from prlib.linear.features import format_term_names, get_polynomial_terms
from prlib.linear.trace import FULL_DISPLAY_UPDATE_COUNT
from prlib.linear.user_weights import get_valid_user_weights
from prlib.linear.viewport import fit_view
from prlib.locales import Language, Message, load_templates, translate
from prlib.palette import COLOURS

_MESSAGE_PREFIX = "canvas."


class MarkerPayload(msgspec.Struct, kw_only=True, rename="camel"):
    """The appearance of the points. Lengths are in CSS pixels.

    Attributes:
        radius: The marker radius on a canvas no higher than `large_canvas_height`.
        large_canvas_radius: The marker radius on a higher canvas.
        large_canvas_height: The threshold between the two.
        polygons: The vertices of each class's marker, in units of the radius.
        colours: The colour of each class.
    """

    radius: float
    large_canvas_radius: float
    large_canvas_height: int = markers.LARGE_CANVAS_HEIGHT_PIXELS
    polygons: tuple[tuple[tuple[float, float], ...], ...] = markers.MARKER_POLYGONS
    colours: tuple[str, ...] = COLOURS


class CanvasPayload(msgspec.Struct, kw_only=True, rename="camel"):
    """Everything that the canvas displays.

    Attributes:
        dataset_id: See `LinearState`.
        edit_number: See `LinearState`.
        history_id: See `LinearState`.
        is_presenting: See `LinearState`.
        experiment_id: The digest of the experiment, which the results below the canvas also carry.
        playback_id: The digest of the inputs of the runs. Playback restarts when it changes.
        is_training: Whether the runs are missing only because their job is still running.
        dataset: The selected data set, which the runs belong to.
        held_out_indices: The indices of its points that are test points.
        is_replaying_program: Whether the panels are the user's run and the correct run.
        shows_weight_space: Whether each rule's panel has a plot of weight space.
        shows_fisher_panel: Whether to add the panel in which the user turns a projection line.
        error_message: The translated reason that there are no runs, or "".
        class_indices: The class index of each label that the weights distinguish.
        terms: The axes that are multiplied in each polynomial term.
        weight_names: The name of each term, followed by that of the bias.
        messages: The translated templates of the canvas, by key.
    """

    dataset_id: str
    edit_number: int
    history_id: str
    is_presenting: bool
    experiment_id: str
    playback_id: str
    is_training: bool
    dataset: DataSet
    held_out_indices: tuple[int, ...]
    is_replaying_program: bool
    shows_weight_space: bool
    shows_fisher_panel: bool
    view_bounds: ViewBoundsPayload
    markers: MarkerPayload
    error_message: str
    panels: list[PanelPayload]
    class_indices: tuple[int, ...]
    terms: tuple[tuple[int, ...], ...]
    weight_names: list[str]
    messages: dict[str, str]
    plane_axis_names: tuple[str, str] = PLANE_AXIS_NAMES
    max_points: int = MAX_POINTS
    max_coordinate: float = MAX_COORDINATE
    full_display_update_count: int = FULL_DISPLAY_UPDATE_COUNT


def build_canvas_payload(results: LinearResults, language: Language) -> CanvasPayload:
    """Build the payload of one state and its results. This does not use Streamlit."""
    state, comparison = results.state, results.comparison
    experiment = state.experiment
    settings = experiment.settings
    split = split_points(experiment)
    runs = comparison.runs if comparison else ()
    user_weights = get_valid_user_weights(comparison) if comparison else None
    is_replaying = is_replaying_program(state, user_weights)
    playback_inputs = settings if is_replaying else [(run.rule.name, run.config) for run in runs]
    # Without a comparison, the degree may be one that has too many terms to list.
    degree = settings.degree if comparison else 1
    point_count = len(experiment.points)
    return CanvasPayload(
        dataset_id=state.dataset_id,
        edit_number=state.edit_number,
        history_id=state.history_id,
        is_presenting=state.is_presenting,
        experiment_id=compute_digest(experiment),
        playback_id=compute_digest([split.training, playback_inputs]),
        is_training=results.status == "running",
        dataset=get_selected_data_set(experiment),
        held_out_indices=split.held_out_indices,
        is_replaying_program=is_replaying,
        shows_weight_space=state.view_name == "weight_space",
        shows_fisher_panel="fisher" in settings.rules and not is_replaying,
        view_bounds=_build_view_bounds(experiment, language),
        markers=MarkerPayload(
            radius=markers.compute_marker_radius(point_count),
            large_canvas_radius=markers.compute_marker_radius(point_count, is_large_canvas=True),
        ),
        error_message="" if comparison else _describe_missing_runs(results).to(language),
        panels=build_panels(state, comparison, user_weights, language),
        class_indices=comparison.training_set.class_indices if comparison else (),
        terms=get_polynomial_terms(experiment.feature_count, degree),
        weight_names=[
            *format_term_names(degree, experiment.feature_count),
            translate(language, "linear.column.bias"),
        ],
        messages=_load_canvas_messages(language),
    )


def _describe_missing_runs(results: LinearResults) -> Message:
    if results.status != "failed":
        return Message(f"linear_page.training.{results.status}")
    error = results.job.error
    if isinstance(error, InputError):
        return error.message
    return Message("app.job.failed", reason=type(error).__name__)


def _build_view_bounds(experiment: LinearExperiment, language: Language) -> ViewBoundsPayload:
    projection, viewport = fit_view(experiment)
    if projection.is_identity:
        return ViewBoundsPayload.from_viewport(viewport)
    payload = ProjectionPayload(
        origin=projection.origin.tolist(),
        matrix=projection.matrix.tolist(),
        lift_matrix=projection.lift_matrix.tolist(),
        axis_names=projection.format_axis_names(experiment.axes, language),
        caption=projection.describe(language),
    )
    return ViewBoundsPayload.from_viewport(viewport, payload)


@cache
def _load_canvas_messages(language: Language) -> dict[str, str]:
    return {
        key.removeprefix(_MESSAGE_PREFIX): template
        for key, template in load_templates(language, "linear_page").items()
        if key.startswith(_MESSAGE_PREFIX)
    }
