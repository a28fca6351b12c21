"""Rendering of a rule comparison as an animated GIF, with one panel per rule."""

import io
from collections.abc import Callable
from math import ceil

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from prlib.assets import FONT_PATH
from prlib.linear.comparison import RuleComparison
from prlib.linear.decision_regions import DecisionGrid, find_misclassified_points
from prlib.linear.diagnosis import diagnose_run
from prlib.linear.markers import MARKER_POLYGONS, compute_marker_radius
from prlib.linear.training_run import TrainingRun
from prlib.locales import Language, translate
from prlib.palette import COLOURS
from prlib.report.linear.style import ERROR_COLOUR, FOREGROUND_COLOUR

MAX_FRAME_COUNT = 60
_FRAME_MILLISECONDS = 250
_LAST_FRAME_MILLISECONDS = 3000
_MAX_PANELS_PER_ROW = 4

# Dimensions in pixels. A panel is a plot with a line of text above it and another below.
_PLOT_WIDTH = 380
_PLOT_HEIGHT = 285
_SIDE_MARGIN = 10
_TEXT_LINE_HEIGHT = 30
_PANEL_WIDTH = _PLOT_WIDTH + 2 * _SIDE_MARGIN
_PANEL_HEIGHT = _PLOT_HEIGHT + 2 * _TEXT_LINE_HEIGHT
_FONT_SIZE = 15
_HIGHLIGHT_WIDTH = 8

_SUPERSAMPLING = 2
"""Pillow does not antialias lines, so plots are drawn this many times larger and then reduced."""
_SUPERSAMPLED_SIZE = (_PLOT_WIDTH * _SUPERSAMPLING, _PLOT_HEIGHT * _SUPERSAMPLING)

_HIGHLIGHT_COLOUR = "#f8d868"
_STATUS_COLOUR = "#5b6573"
_REGION_ALPHA = 30
"""The opacity of a decision region over white, from 0 to 255."""


def render_gif(
    comparison: RuleComparison,
    language: Language,
    on_progress: Callable[[float], None] | None = None,
) -> bytes:
    """Render the training of all rules side by side.

    Args:
        comparison: The results.
        language: The language of the panels' text.
        on_progress: Called before each frame, with the fraction of the frames that are rendered.

    Returns:
        A looping GIF of at most `MAX_FRAME_COUNT` frames.
    """
    renderer = _PanelRenderer(comparison, language)
    row_count = ceil(len(comparison.runs) / _MAX_PANELS_PER_ROW)
    column_count = ceil(len(comparison.runs) / row_count)
    image = Image.new("RGB", (column_count * _PANEL_WIDTH, row_count * _PANEL_HEIGHT), "white")

    updates = _select_frame_updates(comparison)
    frames = []
    rendered_indices: dict[TrainingRun, int] = {}
    for frame_index, update in enumerate(updates):
        if on_progress:
            on_progress(frame_index / len(updates))
        for panel_index, run in enumerate(comparison.runs):
            display_index = int(run.display_updates.searchsorted(update, "right")) - 1
            if rendered_indices.get(run) == display_index:
                continue
            rendered_indices[run] = display_index
            row, column = divmod(panel_index, column_count)
            panel = renderer.render_panel(run, display_index)
            image.paste(panel, (column * _PANEL_WIDTH, row * _PANEL_HEIGHT))
        frames.append(image.quantize(method=Image.Quantize.FASTOCTREE))

    durations = [_FRAME_MILLISECONDS] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
    buffer = io.BytesIO()
    frames[0].save(
        buffer,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        loop=0,
        optimize=False,
    )
    return buffer.getvalue()


def _select_frame_updates(comparison: RuleComparison) -> np.ndarray:
    """Merge the displayed updates of all runs, and subsample them geometrically if necessary."""
    updates = np.unique(np.concatenate([run.display_updates for run in comparison.runs]))
    if len(updates) <= MAX_FRAME_COUNT:
        return updates
    indices = np.geomspace(1, len(updates), MAX_FRAME_COUNT).round().astype(int) - 1
    return updates[np.unique(indices)]


class _PanelRenderer:
    """Renders the panels of one comparison, which share the grid and the marker layer."""

    def __init__(self, comparison: RuleComparison, language: Language) -> None:
        training_set = comparison.training_set
        self._comparison = comparison
        self._language = language
        self._grid = DecisionGrid.from_comparison(comparison, _PLOT_WIDTH, _PLOT_HEIGHT)
        self._font = ImageFont.truetype(FONT_PATH, _FONT_SIZE)
        self._marker_radius = _SUPERSAMPLING * compute_marker_radius(len(training_set.X))
        self._marker_layer = self._render_marker_layer()
        # One colour per label, and white at index −1 for nodes that belong to no class.
        colours = [COLOURS[index] for index in training_set.class_indices] + ["white"]
        rgb = np.array([ImageColor.getrgb(colour) for colour in colours])
        self._region_colours = (255 - _REGION_ALPHA + _REGION_ALPHA / 255 * rgb).astype(np.uint8)

    def render_panel(self, run: TrainingRun, display_index: int) -> Image.Image:
        """Render the state of `run` after the update ``run.display_updates[display_index]``."""
        update = run.display_updates[display_index]
        is_final = display_index == len(run.display_updates) - 1
        panel = Image.new("RGB", (_PANEL_WIDTH, _PANEL_HEIGHT), "white")
        plot = self._render_plot(run, update, highlight_sample=not is_final)
        panel.paste(plot.reduce(_SUPERSAMPLING), (_SIDE_MARGIN, _TEXT_LINE_HEIGHT))

        language = self._language
        title = translate(language, f"linear.name.{run.rule.name}")
        error_count = run.learning_curves.error_counts[display_index]
        status = translate(
            language, "linear.animation.status", update=update, error_count=error_count
        )
        if is_final:
            outcome = diagnose_run(self._comparison, run).outcome
            status += f" · {translate(language, f'linear.outcome.{outcome}')}"
        title_position = (_SIDE_MARGIN, _TEXT_LINE_HEIGHT / 2)
        status_position = (_SIDE_MARGIN, _PANEL_HEIGHT - _TEXT_LINE_HEIGHT / 2)
        draw = ImageDraw.Draw(panel)
        draw.text(title_position, title, FOREGROUND_COLOUR, self._font, anchor="lm")
        draw.text(status_position, status, _STATUS_COLOUR, self._font, anchor="lm")
        return panel

    def _render_plot(self, run: TrainingRun, update: int, highlight_sample: bool) -> Image.Image:
        basis = run.result.basis
        weights = run.get_weights_at(np.array([update]))[0]
        class_margins = self._grid.compute_class_margins(basis, weights)
        labels = np.where(class_margins.max(axis=0) > 0, class_margins.argmax(axis=0), -1)
        if not self._grid.projection.is_identity:  # The regions hold only within the plane.
            labels[:] = -1
        regions = Image.fromarray(self._region_colours[labels[::-1]])
        plot = regions.resize(_SUPERSAMPLED_SIZE, Image.Resampling.NEAREST)

        draw = ImageDraw.Draw(plot)
        sample_index = run.trace.sample_indices[update]
        if highlight_sample and sample_index >= 0:
            (centre,) = self._convert_samples_to_pixels(run.training_set.X[[sample_index]])
            radius = self._marker_radius + _HIGHLIGHT_WIDTH * _SUPERSAMPLING
            draw.circle(centre, radius, fill=_HIGHLIGHT_COLOUR)
        for boundary in self._grid.extract_boundaries(class_margins):
            draw.line(self._convert_to_pixels(boundary), FOREGROUND_COLOUR, 2 * _SUPERSAMPLING + 1)
        plot.paste(self._marker_layer, mask=self._marker_layer)

        if weights.any():  # At a = 0, every point would be circled.
            ring_radius = 1.8 * self._marker_radius
            ring_width = round(self._marker_radius / 3)
            misclassified_points = find_misclassified_points(run.training_set, basis, weights)
            for centre in self._convert_samples_to_pixels(misclassified_points):
                draw.circle(centre, ring_radius, outline=ERROR_COLOUR, width=ring_width)
        return plot

    def _render_marker_layer(self) -> Image.Image:
        training_set = self._comparison.training_set
        layer = Image.new("RGBA", _SUPERSAMPLED_SIZE)
        draw = ImageDraw.Draw(layer)
        polygons = [self._marker_radius * np.array(polygon) for polygon in MARKER_POLYGONS]
        centres = self._convert_samples_to_pixels(training_set.X)
        for centre, label in zip(centres, training_set.labels, strict=True):
            class_index = training_set.class_indices[label]
            vertices = centre + polygons[class_index]
            draw.polygon(vertices.ravel().tolist(), COLOURS[class_index])
        return layer

    def _convert_samples_to_pixels(self, X: np.ndarray) -> list[tuple[float, float]]:
        return self._convert_to_pixels(self._grid.projection.project(X))

    def _convert_to_pixels(self, points: np.ndarray) -> list[tuple[float, float]]:
        """Convert coordinates (n_points, 2) to (x, y) positions in the supersampled plot."""
        x_min, x_max = self._grid.x_values[[0, -1]]
        y_min, y_max = self._grid.y_values[[0, -1]]
        width, height = _SUPERSAMPLED_SIZE
        x_pixels = (points[:, 0] - x_min) / (x_max - x_min) * width
        y_pixels = (y_max - points[:, 1]) / (y_max - y_min) * height
        return list(zip(x_pixels.tolist(), y_pixels.tolist(), strict=True))
