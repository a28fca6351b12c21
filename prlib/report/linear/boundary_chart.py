"""The chart of the points with the decision regions of one set of weights."""

import altair as alt
import numpy as np

from prlib.linear.comparison import RuleComparison
from prlib.linear.decision_regions import (
    DecisionGrid,
    extract_region_above,
    find_misclassified_points,
)
from prlib.linear.features import PolynomialBasis
from prlib.linear.projection import Projection
from prlib.locales import Language, translate
from prlib.palette import COLOURS, SHAPES
from prlib.report.linear.chart_layers import (
    PlaneAxes,
    create_plane_axes,
    create_point_layer,
    create_polygon_layer,
)
from prlib.report.linear.style import ERROR_COLOUR, FOREGROUND_COLOUR

_WIDTH_PIXELS = 420
_HEIGHT_PIXELS = 300
_REGION_OPACITY = 0.11
# Vega sizes markers by their area, in square pixels.
_MIN_MARKER_AREA = 8
_MAX_MARKER_AREA = 55
_TOTAL_MARKER_AREA = 8000
_SUBSCRIPTS_TO_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")  # The bundled font lacks them.


def create_boundary_chart(
    comparison: RuleComparison,
    basis: PolynomialBasis,
    weights: np.ndarray,
    language: Language,
    support_indices: tuple[int, ...] = (),
) -> alt.TopLevelMixin:
    """Chart the decision regions, their boundaries and the points, with the errors circled.

    Test points are hollow. With more than two features, the regions are omitted and the boundary is
    dashed, because both hold only within the plane of the projection.

    Args:
        comparison: Provides the points and the names of the classes and axes.
        basis: The features that `weights` apply to.
        weights: Shape (n_discriminants, n_terms + 1).
        language: The language of the legend.
        support_indices: The training points to mark as support vectors.
    """
    training_set = comparison.training_set
    grid = DecisionGrid.from_comparison(comparison, _WIDTH_PIXELS, _HEIGHT_PIXELS)
    projection = grid.projection
    axis_names = projection.format_axis_names(comparison.experiment.axes, language)
    axis_titles = [name.translate(_SUBSCRIPTS_TO_DIGITS) for name in axis_names]
    axes = create_plane_axes(grid.x_values, grid.y_values, axis_titles)

    layers = []
    class_margins = grid.compute_class_margins(basis, weights)
    regions = zip(class_margins, training_set.class_indices, strict=True)
    for margins, class_index in regions if projection.is_identity else ():
        region = extract_region_above(grid.x_values, grid.y_values, margins, level=0)
        layers.append(create_polygon_layer(region, axes, COLOURS[class_index], _REGION_OPACITY))
    dashes = [] if projection.is_identity else [3, 6]
    for boundary in grid.extract_boundaries(class_margins):
        layers.append(
            create_point_layer(boundary, axes).mark_line(color=FOREGROUND_COLOUR, strokeDash=dashes)
        )

    area_per_point = _TOTAL_MARKER_AREA // len(training_set.X)
    marker_area = min(_MAX_MARKER_AREA, max(_MIN_MARKER_AREA, area_per_point))
    if support_indices:
        support_vectors = projection.project(training_set.X[list(support_indices)])
        layers.append(
            create_point_layer(support_vectors, axes).mark_square(
                color=FOREGROUND_COLOUR, size=4 * marker_area, opacity=0.2
            )
        )
    layers += _create_sample_layers(comparison, projection, axes, marker_area, language)
    misclassified_points = projection.project(
        find_misclassified_points(training_set, basis, weights)
    )
    layers.append(
        create_point_layer(misclassified_points, axes).mark_point(
            color=ERROR_COLOUR, size=3.2 * marker_area, strokeWidth=marker_area / 45, opacity=1
        )
    )
    return alt.layer(*layers).properties(width=_WIDTH_PIXELS, height=_HEIGHT_PIXELS)


def _create_sample_layers(
    comparison: RuleComparison,
    projection: Projection,
    axes: PlaneAxes,
    marker_area: int,
    language: Language,
) -> list[alt.Chart]:
    """Create a layer of filled training points, and one of hollow test points if there are any."""
    split = comparison.point_split
    class_names = np.array(comparison.experiment.classes)
    class_indices = sorted({int(point[-1]) for point in split.training + split.test})
    legend_names = class_names[class_indices].tolist()
    colours = [COLOURS[index] for index in class_indices]
    shapes = [SHAPES[index] for index in class_indices]
    legend_title = translate(language, "linear.column.class")
    colour = alt.Color("name:N", title=legend_title).scale(domain=legend_names, range=colours)
    shape = alt.Shape("name:N", title=legend_title).scale(domain=legend_names, range=shapes)
    layers = []
    for points, is_filled in ((split.training, True), (split.test, False)):
        if points:
            table = np.array(points, dtype=float)
            names = class_names[table[:, -1].astype(int)]
            layer = create_point_layer(projection.project(table[:, :-1]), axes, name=names)
            layer = layer.mark_point(filled=is_filled, size=marker_area, opacity=1, strokeWidth=1)
            layers.append(layer.encode(colour, shape))
    return layers
