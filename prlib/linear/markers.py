"""The shapes and sizes of the point markers, shared by the page's canvas and the GIF."""

import numpy as np

from prlib.palette import SHAPES

type Polygon = tuple[tuple[float, float], ...]

LARGE_CANVAS_HEIGHT_PIXELS = 380
"""A canvas that is higher than this has larger markers."""

_MIN_RADIUS_PIXELS = 1.8
_MAX_RADIUS_PIXELS = 4.2
_LARGE_CANVAS_MAX_RADIUS_PIXELS = 5.5
_TOTAL_AREA_RADIUS_PIXELS = 60
"""Between the limits, all markers together have the area of a circle of this radius."""

# The vertices are complex numbers, so that a multiplication rotates them.
_UNIT_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
_QUARTER_TURNS = _UNIT_CIRCLE[::6]
_CROSS_ARM = (1.15 - 0.42j, 1.15 + 0.42j, 0.42 + 0.42j)
_VERTICES_BY_SHAPE = {
    "circle": _UNIT_CIRCLE,
    "square": 1.25 * _UNIT_CIRCLE[3::6],
    "triangle-up": 1.3 * _UNIT_CIRCLE[2::8],
    "diamond": 1.25 * _QUARTER_TURNS,
    "cross": np.outer(_QUARTER_TURNS, _CROSS_ARM).ravel(),
}

MARKER_POLYGONS: tuple[Polygon, ...] = tuple(
    tuple((vertex.real, vertex.imag) for vertex in _VERTICES_BY_SHAPE[shape].tolist())
    for shape in SHAPES
)
"""For each class index, the (x, y) vertices of a marker of radius about 1. The y axis is down."""


def compute_marker_radius(point_count: int, *, is_large_canvas: bool = False) -> float:
    """Compute the marker radius, which decreases as the number of points grows.

    Args:
        point_count: The number of points on the canvas, possibly 0.
        is_large_canvas: Whether the canvas is higher than `LARGE_CANVAS_HEIGHT_PIXELS`.

    Returns:
        The radius in pixels.
    """
    max_radius = _LARGE_CANVAS_MAX_RADIUS_PIXELS if is_large_canvas else _MAX_RADIUS_PIXELS
    radius = _TOTAL_AREA_RADIUS_PIXELS / max(point_count, 1) ** 0.5
    return min(max_radius, max(_MIN_RADIUS_PIXELS, radius))
