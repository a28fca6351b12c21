"""Drawing primitives in face coordinates.

In face coordinates the detection box spans -0.5 to 0.5 on both axes and rotates with the head. A
Haar cascade's box has the eyes near (±0.19, -0.11) and the mouth near (0, 0.28).
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike

from prlib.vision.detection.detections import Detections

type Colour = tuple[int, ...]
"""One value from 0 to 255 per channel, in BGR order."""
type FaceTransform = np.ndarray
"""The affine matrix, shape (2, 3), from face coordinates to pixels."""

OUTLINE_VERTEX_COUNT = 64

_SUBPIXEL_BITS = 4
_REGION_MARGIN_FACE_WIDTHS = 0.06


def create_superellipse(
    centre: tuple[float, float], radii: tuple[float, float], exponent: float = 2
) -> np.ndarray:
    """Create the polygon ``|x / a| ** exponent + |y / b| ** exponent = 1``.

    Args:
        centre: The centre (x, y).
        radii: The semi-axes (a, b).
        exponent: 2 gives an ellipse; larger values approach a rectangle.

    Returns:
        Vertices of shape (64, 2), clockwise on the screen from the rightmost point.
    """
    angles = np.linspace(0, 2 * np.pi, OUTLINE_VERTEX_COUNT, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return centre + radii * np.sign(circle) * np.abs(circle) ** (2 / exponent)


HEAD_OUTLINE = create_superellipse((0, -0.03), (0.72, 0.85), exponent=3)


def iter_face_transforms(faces: Detections) -> Iterator[FaceTransform]:
    """Yield the transform from face coordinates to image pixels for each of `faces`."""
    sizes = faces.boxes[:, 2:]
    for size, centre, angle in zip(sizes, faces.centres, np.radians(faces.angles), strict=True):
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        yield np.column_stack([rotation * size, centre])


def iter_face_regions(
    image: np.ndarray, faces: Detections, outline: np.ndarray
) -> Iterator[tuple[np.ndarray, FaceTransform]]:
    """Iterate over the regions that an effect modifies, skipping those outside the image.

    Args:
        image: The image, shape (height, width, 3).
        faces: The faces in `image`.
        outline: The effect's extent in face coordinates, shape (n_vertices, 2).

    Yields:
        A writable view of `image` around `outline`, and the transform to that view's pixels.
    """
    height, width = image.shape[:2]
    for transform in iter_face_transforms(faces):
        vertices = transform_points(transform, outline)
        margin = _REGION_MARGIN_FACE_WIDTHS * get_face_width(transform)
        bounds = [vertices.min(axis=0) - margin, vertices.max(axis=0) + margin + 1]
        (left, top), (right, bottom) = np.clip(bounds, 0, (width, height)).astype(int)
        if left < right and top < bottom:
            yield image[top:bottom, left:right], transform - [(0, 0, left), (0, 0, top)]


def transform_points(transform: FaceTransform, points: ArrayLike) -> np.ndarray:
    """Convert `points`, shape (n_points, 2), from face coordinates to pixels."""
    return np.asarray(points) @ transform[:, :2].T + transform[:, 2]


def get_face_width(transform: FaceTransform) -> float:
    """Return the width of the detection box in pixels."""
    return float(np.hypot(*transform[:, 0]))


def fill_polygon(
    image: np.ndarray, transform: FaceTransform, vertices: ArrayLike, colour: Colour
) -> None:
    """Draw a filled, antialiased polygon.

    Args:
        image: The image to modify.
        transform: The transform from face coordinates to the pixels of `image`.
        vertices: In face coordinates, shape (n_vertices, 2).
        colour: The fill colour.
    """
    points = _convert_to_fixed_point(transform_points(transform, vertices))
    cv2.fillPoly(image, [points], colour, cv2.LINE_AA, shift=_SUBPIXEL_BITS)


def draw_polyline(
    image: np.ndarray, transform: FaceTransform, vertices: ArrayLike, colour: Colour, width: float
) -> None:
    """Draw an open, antialiased polyline.

    Args:
        image: The image to modify.
        transform: The transform from face coordinates to the pixels of `image`.
        vertices: In face coordinates, shape (n_vertices, 2).
        colour: The line colour.
        width: The line width in face widths. At least one pixel is drawn.
    """
    points = _convert_to_fixed_point(transform_points(transform, vertices))
    thickness = max(1, round(width * get_face_width(transform)))
    cv2.polylines(image, [points], False, colour, thickness, cv2.LINE_AA, shift=_SUBPIXEL_BITS)


def create_feathered_mask(
    region: np.ndarray, transform: FaceTransform, outline: np.ndarray, feather_width: float
) -> np.ndarray:
    """Create an alpha mask with a soft edge.

    Args:
        region: The image whose height and width the mask takes.
        transform: The transform from face coordinates to the pixels of `region`.
        outline: In face coordinates, shape (n_vertices, 2).
        feather_width: The width of the edge in face widths.

    Returns:
        `float32` of shape (height, width): 1 inside `outline` and 0 outside.
    """
    mask = np.zeros(region.shape[:2], np.uint8)
    fill_polygon(mask, transform, outline, (255,))
    odd_kernel_size = int(feather_width * get_face_width(transform)) | 1
    return cv2.blur(mask, (odd_kernel_size, odd_kernel_size)) / np.float32(255)


def blend_overlay(region: np.ndarray, overlay: np.ndarray, alpha: np.ndarray) -> None:
    """Alpha-blend an overlay into a region.

    Args:
        region: The image to modify.
        overlay: An image of the same shape.
        alpha: The opacity of `overlay` from 0 to 1, `float32` of shape (height, width).
    """
    region[:] = cv2.blendLinear(overlay, region, alpha, 1 - alpha)


def _convert_to_fixed_point(points: np.ndarray) -> np.ndarray:
    return (2**_SUBPIXEL_BITS * points).astype(np.int32)
