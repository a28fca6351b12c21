"""Build a batch of faces from the variables of array files, or from a contact sheet."""

import re
from dataclasses import replace

import numpy as np

from prlib.datasets import limits
from prlib.datasets.faces.array_labels import find_label_vectors, find_train_mask, select_labels
from prlib.datasets.faces.array_layouts import (
    ArrayLayout,
    create_layout_question,
    is_face_array_candidate,
    rank_layouts,
)
from prlib.datasets.faces.contact_sheet import cut_tiles
from prlib.datasets.faces.duplicates import find_exact_duplicates
from prlib.datasets.faces.file_classification import FaceFiles
from prlib.datasets.faces.image_batch import ImageBatch
from prlib.datasets.faces.load_options import FaceLoadOptions, ImageShape
from prlib.datasets.faces.readings import (
    MAX_CANDIDATE_COUNT,
    PREVIEW_ROW_COUNT,
    create_split_question,
)
from prlib.datasets.faces.sequential_labels import (
    assign_sequential_labels,
    compute_subset_indices,
)
from prlib.datasets.faces.shape_inference import (
    MAX_PIXEL_MAGNITUDE,
    is_transposed,
    list_candidate_shapes,
)
from prlib.datasets.faces.vocabulary import parse_variable_name
from prlib.datasets.io.ambiguity import AmbiguousInputError, Candidate
from prlib.datasets.io.array_files import Variables
from prlib.datasets.io.images import decode_image
from prlib.datasets.io.labels import parse_labels
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.io.natural_sort import make_natural_key
from prlib.errors import InputError
from prlib.imaging import infer_intensity_range, rescale_to_uint8
from prlib.locales import Message

_DIGITS = re.compile(r"\d+")
_MAX_IMAGES_PER_PERSON_VARIABLE = 70  # Extended Yale B has 64 per person.


def build_batch_from_arrays(
    variables: Variables, options: FaceLoadOptions, log: LoadLog
) -> ImageBatch | None:
    """Extract the set of faces, with its labels and its split.

    Args:
        variables: The arrays of the source's files.
        options: The load options. `person_field` and `crop` do not apply to arrays.
        log: Receives what is skipped or inferred, and becomes the batch's log.

    Returns:
        A batch of upright `uint8` images, or None if no variable is large enough to hold faces.

    Raises:
        AmbiguousInputError: If the variables, their layout or their labels are not determined.
        LimitExceededError: If the batch has too many images or pixels.
        InputError: If no variable has a plausible image shape, every image is corrupt, or an option
            does not fit the data.
    """
    vectors = find_label_vectors(variables)
    all_layouts = _find_layouts(variables, vectors, options)
    if not all_layouts:
        return None
    layouts = all_layouts if options.images_from else _select_layouts(all_layouts, vectors)
    batch, used_names = _join_layouts(layouts, variables, vectors, options, log)
    # A smaller variable may be a stored shape.
    unused_names = [n for n, array in variables.items() if n not in used_names and array.size > 2]
    log.add_names(LogTopic.UNUSED, *unused_names)
    if len(used_names) > 2 or unused_names or options.image_axis is not None:
        batch.changes.add("variables")

    batch = _normalise_intensities(_drop_corrupt_images(batch))
    batch = batch.select_images(batch.resolve_duplicates(find_exact_duplicates(batch.images)))
    upright_images = _correct_orientation(batch, options.shape)
    return replace(batch, images=np.rot90(upright_images, -options.turns, axes=(1, 2)))


def build_batch_from_sheet(files: FaceFiles, options: FaceLoadOptions) -> ImageBatch:
    """Cut the source's only image into tiles of `options.shape`, and label them in order.

    The labels come from `options.per_person`, or else from a list with one label per tile.

    Raises:
        InputError: If the image is corrupt, or an option does not fit it.
    """
    assert files.sheet and options.shape
    sheet = rescale_to_uint8(decode_image(files.sheet, as_grey=True).pixels)
    tiles = np.rot90(cut_tiles(sheet, options.shape), -options.turns, axes=(1, 2))
    label_lists = [rows for rows in files.tables.values() if len(rows) == len(tiles)]
    labels = None
    if options.per_person is not None:
        labels = assign_sequential_labels(np.arange(len(tiles)), None, options.per_person)
    elif len(label_lists) == 1 and all(len(row) == 1 for row in label_lists[0]):
        labels = parse_labels([cell for (cell,) in label_lists[0]])
    names = [f"{files.image_files[0].name} #{index + 1}" for index in range(len(tiles))]
    log = LoadLog([Message("files.note.sheet", count=len(tiles))])
    batch = ImageBatch(tiles, names, labels, None, log)
    return batch.select_images(batch.resolve_duplicates(find_exact_duplicates(tiles)))


def _find_layouts(
    variables: Variables, vectors: Variables, options: FaceLoadOptions
) -> list[ArrayLayout]:
    """Interpret the largest variable, and the others that hold images of the same shape."""
    names = [name for name, array in variables.items() if is_face_array_candidate(array)]
    if options.images_from is not None:
        names = _parse_variable_names(options.images_from, names)
    if not names:
        return []
    largest_name, *other_names = sorted(names, key=lambda name: -variables[name].size)
    largest_array = variables[largest_name]
    assumed_channel_count = 3 if largest_array.ndim > 3 else 1
    limits.check_face_set_size(pixel_count=largest_array.size // assumed_channel_count)

    label_counts = set(map(len, vectors.values()))
    rivals = rank_layouts(largest_name, variables, label_counts, options.shape, options.image_axis)
    if len(rivals) > 1:
        raise create_layout_question(rivals)
    if not rivals:
        if options.shape:
            raise InputError("files.error.shape_mismatch", name=largest_name, value=options.shape)
        raise InputError("files.error.unknown_shape", name=largest_name)
    layouts = rivals
    shape = layouts[0].image_shape
    for name in other_names:
        matches = rank_layouts(name, variables, label_counts, shape, None)
        matches = [layout for layout in matches if layout.image_shape == shape]
        layouts += matches[:1]
        subsets = {parse_variable_name(other)[0] for other in (name, largest_name)}
        is_other_half = subsets == {"train", "test"} and name not in vectors
        if (
            not matches
            and is_other_half
            and rank_layouts(name, variables, label_counts, None, None)
        ):
            raise InputError("files.error.subset_shape", name=name, other_name=largest_name)
    return sorted(layouts, key=lambda layout: make_natural_key(layout.name))


def _parse_variable_names(images_from: str, names: list[str]) -> list[str]:
    """Return the `names` that the option selects. In it, "#" stands for any number."""
    patterns = [images_from] if images_from in names else images_from.split("+")
    selected_names = []
    for pattern in patterns:
        matches = [name for name in names if pattern in (name, _DIGITS.sub("#", name))]
        if not matches:
            raise InputError(
                "files.error.unknown_name",
                option="images_from",
                names=names[:MAX_CANDIDATE_COUNT],
                value=repr(pattern),
            )
        selected_names += matches
    return list(dict.fromkeys(selected_names))


def _select_layouts(layouts: list[ArrayLayout], vectors: Variables) -> list[ArrayLayout]:
    """Return the variables that form the set, or ask if they could form several."""
    label_counts = set(map(len, vectors.values()))
    series: dict[str, list[ArrayLayout]] = {}
    for layout in layouts:
        series.setdefault(_DIGITS.sub("#", layout.name), []).append(layout)
    subsets = [parse_variable_name(layout.name)[0] for layout in layouts]
    split = [layout for layout, subset in zip(layouts, subsets, strict=True) if subset]
    is_labelled = [
        layout.labels is not None or len(layout.images) in label_counts for layout in layouts
    ]
    is_per_person = _is_one_variable_per_person(layouts, len(series))
    if {"train", "test"} <= set(subsets):
        # The other variables are the set before it was split, or are derived from it.
        split_count = sum(len(layout.images) for layout in split)
        others = [layout for layout, subset in zip(layouts, subsets, strict=True) if not subset]
        has_whole_set = all(len(layout.images) == split_count for layout in others)
        if has_whole_set and (all(is_labelled) or not any(is_labelled)):
            return split
        series = {"+".join(layout.name for layout in split): split} | series
    elif len(layouts) == 1 or (is_per_person and not any(is_labelled)):
        return layouts

    choices = {"+".join(series): layouts} if len(series) > 1 and not split else {}
    choices = dict(sorted(series.items(), key=lambda item: -len(item[1]))) | choices
    if len(series) == 1:
        choices |= {layout.name: [layout] for layout in layouts}
    candidates = [
        Candidate(
            {"images_from": name},
            Message(
                "files.candidate.variables", name=name, count=sum(len(m.images) for m in members)
            ),
            {m.name: list(m.sample_upright_images()) for m in members[:PREVIEW_ROW_COUNT]},
        )
        for name, members in list(choices.items())[:MAX_CANDIDATE_COUNT]
    ]
    raise AmbiguousInputError(Message("files.question.variables"), candidates)


def _is_one_variable_per_person(layouts: list[ArrayLayout], series_count: int) -> bool:
    """Return whether the variables are small, and form one numbered series or a list of names."""
    is_small = all(len(layout.images) <= _MAX_IMAGES_PER_PERSON_VARIABLE for layout in layouts)
    return is_small and (series_count == 1 or series_count == len(layouts) > 2)


def _join_layouts(
    layouts: list[ArrayLayout],
    variables: Variables,
    vectors: Variables,
    options: FaceLoadOptions,
    log: LoadLog,
) -> tuple[ImageBatch, set[str]]:
    """Return a batch whose images keep their stored dtype, and the variables that it uses."""
    layouts = sorted(layouts, key=lambda layout: parse_variable_name(layout.name)[0] == "test")
    image_counts = [len(layout.images) for layout in layouts]
    pixel_count = sum(layout.images.size for layout in layouts)
    limits.check_face_set_size(image_count=sum(image_counts), pixel_count=pixel_count)
    if len(layouts) == 1:
        images = layouts[0].images  # Avoids a copy.
    else:
        images = np.concatenate([layout.images for layout in layouts])
    names = [
        f"{layout.name} #{index + 1}" for layout in layouts for index in range(len(layout.images))
    ]
    used_names = {layout.name for layout in layouts}

    subsets = [parse_variable_name(layout.name)[0] for layout in layouts]
    is_train = None
    is_in_split = np.ones(len(images), bool)
    has_split_variables = set(subsets) == {"train", "test"}
    if has_split_variables:
        is_train = np.repeat([subset == "train" for subset in subsets], image_counts)
    elif options.use_split is not False and (split := find_train_mask(variables, len(images))):
        is_train, is_in_split, split_names = split
        used_names |= split_names
        if options.use_split is None and not is_in_split.all():
            raise create_split_question(len(images), int((~is_in_split).sum()))

    labels: np.ndarray | None
    if options.per_person is not None:
        # Index vectors select from images that are already in order of person.
        order_mask = is_train if has_split_variables else None
        indices = compute_subset_indices(order_mask, len(images))
        labels = assign_sequential_labels(indices, order_mask, options.per_person)
    else:
        unused_vectors = {name: vectors[name] for name in vectors if name not in used_names}
        labels, label_names = select_labels(layouts, unused_vectors, options.labels_from)
        used_names |= label_names
        if labels is None and len(layouts) > 1 and not has_split_variables:
            labels = np.repeat([layout.name for layout in layouts], image_counts)

    shapes = list_candidate_shapes(images[0].size) if layouts[0].was_flattened else []
    is_train = None if options.use_split is False else is_train
    batch = ImageBatch(images, names, labels, is_train, log, shapes)
    log.add_names(LogTopic.UNASSIGNED, *(names[index] for index in np.flatnonzero(~is_in_split)))
    return batch.select_images(np.flatnonzero(is_in_split).tolist()), used_names


def _drop_corrupt_images(batch: ImageBatch) -> ImageBatch:
    """Drop the images that contain NaN, infinite or extremely large values."""
    if batch.images.dtype.kind != "f":
        return batch
    extrema = np.array([batch.images.min(axis=(1, 2)), batch.images.max(axis=(1, 2))], float)
    is_valid = (np.abs(extrema) < MAX_PIXEL_MAGNITUDE).all(axis=0)
    corrupt_names = [batch.names[index] for index in np.flatnonzero(~is_valid).tolist()]
    batch.log.add_names(LogTopic.CORRUPT, *corrupt_names)
    if not is_valid.any():
        raise InputError("files.error.no_usable_images", reason=batch.log.format_notes()[0])
    return batch.select_images(np.flatnonzero(is_valid).tolist())


def _normalise_intensities(batch: ImageBatch) -> ImageBatch:
    """Convert the images to `uint8`, and log the stored range unless it is 0 to 255."""
    black, white = infer_intensity_range(batch.images)
    if (black, white) != (0, 255):
        batch.log.add_message(Message("files.note.intensity_range", black=black, white=white))
    return replace(batch, images=rescale_to_uint8(batch.images))


def _correct_orientation(batch: ImageBatch, shape: ImageShape | None) -> np.ndarray:
    """Return the images, transposed if they were stored in column-major order."""
    images = batch.images
    was_flattened = bool(batch.candidate_shapes)
    if was_flattened and shape and shape[0] != shape[1]:
        is_column_major = images.shape[1:] != shape
    else:
        is_column_major = is_transposed(images, was_flattened)
    if is_column_major:
        images = images.transpose(0, 2, 1)
        batch.log.add_message(Message("files.note.column_major"))
    if was_flattened and not shape:
        _, height, width = images.shape
        batch.log.add_message(Message("files.note.reshaped", height=height, width=width))
    return images
