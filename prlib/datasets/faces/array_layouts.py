"""Choose how to interpret one array as a stack of face images."""

import math
from collections.abc import Collection, Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np

from prlib.datasets.faces.load_options import ImageShape
from prlib.datasets.faces.readings import MAX_CANDIDATE_COUNT, PREVIEW_COLUMN_COUNT
from prlib.datasets.faces.shape_inference import (
    MAX_ASPECT_RATIO,
    MIN_SIDE_PIXELS,
    compute_roughness,
    is_transposed,
    list_candidate_shapes,
    sample_images,
)
from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.io.array_files import Variables, is_numeric_array
from prlib.imaging import convert_to_grey, rescale_to_uint8
from prlib.locales import Message

_NOISE_ROUGHNESS = 0.8  # At this roughness or more, the pixels do not look like images.
# A layout is clear if its roughness is below this fraction of every other layout's.
_MAX_ROUGHNESS_RATIO = 0.85
# Adjacent images of one person are similar, so a matrix's wrong axis can give smooth images too.
_MAX_OTHER_AXIS_ROUGHNESS_RATIO = 0.6
_MIN_IMAGE_PIXELS = 64
_MIN_CHANNEL_CORRELATION = 0.9
_MAX_SHAPE_VARIABLES = 20
_MAX_STORED_SIDE_PIXELS = 10**5

type _Arrangement = tuple[np.ndarray, np.ndarray | None]
"""Images or flattened images along axis 0, and any labels that the array itself implies."""


class ArrayLayout(NamedTuple):
    """One interpretation of a variable as images.

    Attributes:
        name: The variable's name.
        images: Shape (n_images, height, width), in the variable's dtype.
        labels: The labels that the variable itself holds, shape (n_images,), or None.
        image_axis: The axis of the variable that indexes the images: 0 or -1.
        was_flattened: Whether the images were reshaped from vectors.
    """

    name: str
    images: np.ndarray
    labels: np.ndarray | None
    image_axis: int
    was_flattened: bool

    @property
    def image_shape(self) -> ImageShape:
        """(height, width) of each image."""
        return self.images.shape[1], self.images.shape[2]

    def sample_upright_images(self) -> np.ndarray:
        """Return the first few images as `uint8`, transposed if that makes them upright."""
        images = rescale_to_uint8(sample_images(self.images[:PREVIEW_COLUMN_COUNT]))
        return images.transpose(0, 2, 1) if is_transposed(images, self.was_flattened) else images


def is_face_array_candidate(array: np.ndarray) -> bool:
    """Return whether `array` is numeric and large enough to hold several face images."""
    lengths = sorted(array.squeeze().shape)
    if len(lengths) < 2 or not is_numeric_array(array):
        return False
    max_image_pixels = math.prod(lengths[1:])
    return max_image_pixels >= _MIN_IMAGE_PIXELS


def rank_layouts(
    name: str,
    variables: Variables,
    label_counts: Collection[int],
    shape: ImageShape | None,
    image_axis: int | None,
) -> list[ArrayLayout]:
    """List the interpretations of a variable as images that the evidence does not rule out.

    A layout is ruled out by one that resembles images where it does not, by one that has labels
    where it has none, by one with a face's proportions, and by one that is clearly smoother.

    Args:
        name: The variable to interpret.
        variables: All variables, which may include a stored height and width.
        label_counts: The lengths of the variables that could hold labels.
        shape: If given, flattened images must have this shape or its transpose.
        image_axis: If given, the axis that indexes the images.

    Returns:
        The remaining layouts, smoothest first.
    """
    known_shapes = [shape, shape[::-1]] if shape else _find_stored_shapes(variables)
    scored_layouts = []
    for layout in _iter_layouts(name, variables[name], known_shapes, allow_other_shapes=not shape):
        if image_axis not in (None, layout.image_axis):
            continue
        roughness = compute_roughness(sample_images(layout.images))
        is_noise = roughness >= _NOISE_ROUGHNESS
        height, width = layout.image_shape
        is_given = layout.image_shape in known_shapes or not layout.was_flattened
        # A shape that the pixels do not support needs other evidence.
        if not is_noise or is_given or height == width:
            has_labels = layout.labels is not None or len(layout.images) in label_counts
            is_elongated = max(height, width) > MAX_ASPECT_RATIO * min(height, width)
            scored_layouts.append(((is_noise, not has_labels, is_elongated), roughness, layout))
    if not scored_layouts:
        return []
    scored_layouts.sort(key=lambda scored_layout: scored_layout[:2])
    best_rank, best_roughness, best_layout = scored_layouts[0]
    # The options select an axis and a shape or its transpose, so only those identify a layout.
    layouts: dict[tuple[int, ...], ArrayLayout] = {}
    for rank, roughness, layout in scored_layouts:
        is_same_axis = layout.image_axis == best_layout.image_axis
        is_comparable = is_same_axis or not layout.was_flattened
        max_ratio = _MAX_ROUGHNESS_RATIO if is_comparable else _MAX_OTHER_AXIS_ROUGHNESS_RATIO
        if rank == best_rank and best_roughness >= max_ratio * roughness:
            layouts.setdefault((layout.image_axis, *sorted(layout.image_shape)), layout)
    return list(layouts.values())


def create_layout_question(layouts: list[ArrayLayout]) -> AmbiguousInputError:
    """Return the error that asks which of one variable's `layouts` gives its images."""
    candidates = []
    for layout in layouts[:MAX_CANDIDATE_COUNT]:
        images = layout.sample_upright_images()
        _, height, width = images.shape
        options: dict[str, object] = {"image_axis": layout.image_axis}
        if layout.was_flattened:
            options["shape"] = (height, width)
        description = Message(
            "files.candidate.layout", count=len(layout.images), width=width, height=height
        )
        candidates.append(Candidate(options, description, {"": list(images)}))
    return AmbiguousInputError(Message("files.question.layout", name=layouts[0].name), candidates)


def _find_stored_shapes(variables: Variables) -> list[ImageShape]:
    """Return every ordered pair of values from the variables that have one or two elements."""
    small_arrays = [
        array for array in variables.values() if array.size <= 2 and array.dtype.kind in "iuf"
    ]
    sides = [
        int(value)
        for array in small_arrays[:_MAX_SHAPE_VARIABLES]
        for value in array.flat
        if 1 < value < _MAX_STORED_SIDE_PIXELS
    ]
    return list(permutations(sides, 2))


def _iter_layouts(
    name: str, array: np.ndarray, known_shapes: list[ImageShape], allow_other_shapes: bool
) -> Iterator[ArrayLayout]:
    """Yield the candidate layouts. Other shapes are tried only if no known shape fits."""
    for image_axis, (samples, labels) in _iter_arrangements(array.squeeze()):
        if samples.ndim == 3:
            if min(samples.shape[1:]) >= MIN_SIDE_PIXELS:
                yield ArrayLayout(name, samples, labels, image_axis, was_flattened=False)
            continue
        pixel_count = samples.shape[1]
        shapes = [
            shape for shape in known_shapes if math.prod(shape) == pixel_count and min(shape) > 1
        ]
        if not shapes and allow_other_shapes:
            shapes = list_candidate_shapes(pixel_count)
        for shape in shapes:
            images = samples.reshape(-1, *shape)
            yield ArrayLayout(name, images, labels, image_axis, was_flattened=True)


def _iter_arrangements(array: np.ndarray) -> Iterator[tuple[int, _Arrangement]]:
    """Try the image axis first, as is usual in NumPy, and last, as is usual in MATLAB."""
    if array.ndim not in (2, 3, 4):
        return
    reversed_axes = {2: (1, 0), 3: (2, 0, 1), 4: (3, 2, 0, 1)}[array.ndim]
    for image_axis, view in ((0, array), (-1, array.transpose(reversed_axes))):
        if array.ndim == 3:
            yield image_axis, (view, None)
        else:
            iter_arrangements = (
                _iter_matrix_arrangements if array.ndim == 2 else _iter_4d_arrangements
            )
            yield from ((image_axis, arrangement) for arrangement in iter_arrangements(view))


def _iter_matrix_arrangements(rows: np.ndarray) -> Iterator[_Arrangement]:
    """Yield the rows, and the rows without their first or last column if that holds labels."""
    yield rows, None
    for column, pixels in ((rows[:, 0], rows[:, 1:]), (rows[:, -1], rows[:, :-1])):
        values = np.unique(column)
        # Labels with gaps need a square remainder, because a column of pixels can have few values.
        is_square = math.isqrt(pixels.shape[1]) ** 2 == pixels.shape[1] and (values % 1 == 0).all()
        if 1 < len(values) <= len(rows) / 2 and (is_square or (np.diff(values) == 1).all()):
            yield pixels, column.astype(int)


def _iter_4d_arrangements(array: np.ndarray) -> Iterator[_Arrangement]:
    """Yield colour images as grey, or else read the axes as (person, image, height, width)."""
    if array.shape[-1] in (3, 4):
        yield convert_to_grey(array, channel_order="rgb", arithmetic="float32"), None
    elif array.shape[1] == 3 and _has_colour_channels(array):
        channels_last = np.moveaxis(array, 1, -1)
        yield convert_to_grey(channels_last, channel_order="rgb", arithmetic="float32"), None
    elif min(array.shape[2:]) >= MIN_SIDE_PIXELS:
        person_count, images_per_person, height, width = array.shape
        labels = np.repeat(np.arange(person_count) + 1, images_per_person)
        yield array.reshape(-1, height, width), labels


def _has_colour_channels(array: np.ndarray) -> bool:
    """Test axis 1. Colour channels have strongly correlated gradients; separate images do not."""
    gradients = np.diff(sample_images(array), axis=2)
    red = gradients[:, 0].ravel()
    green = gradients[:, 1].ravel()
    threshold = _MIN_CHANNEL_CORRELATION * np.linalg.norm(red) * np.linalg.norm(green)
    return bool(red @ green >= threshold)
