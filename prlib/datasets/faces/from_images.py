"""Build a batch of equally sized faces from separate image files."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from prlib.datasets import limits
from prlib.datasets.faces.appearance import Appearance
from prlib.datasets.faces.duplicates import find_copies
from prlib.datasets.faces.file_classification import FaceFiles, ImageFile
from prlib.datasets.faces.image_batch import ImageBatch
from prlib.datasets.faces.image_paths import ImagePath, build_train_mask, parse_image_paths
from prlib.datasets.faces.label_lists import ListReading, match_lists
from prlib.datasets.faces.load_options import CropFunction, FaceLoadOptions, ImageShape
from prlib.datasets.faces.origin import ReaderChange
from prlib.datasets.faces.path_labels import is_stray_count, select_reading
from prlib.datasets.faces.path_readings import PathTable
from prlib.datasets.faces.readings import Labels, Reading, create_split_question
from prlib.datasets.faces.sequential_labels import label_paths_sequentially
from prlib.datasets.io.images import DecodedImage
from prlib.datasets.io.labels import parse_labels
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.datasets.io.natural_sort import make_natural_key
from prlib.errors import InputError
from prlib.imaging import rescale_to_uint8, resize_image
from prlib.locales import Message

# An image whose aspect ratio differs from the set's by this factor is cropped, not stretched.
_MAX_ASPECT_DISTORTION = 1.35


class _ImageRecord(NamedTuple):
    """A decoded image that belongs to the set. `label` is None if the whole set is unlabelled."""

    name: str
    path: ImagePath
    image: DecodedImage
    label: str | None


def build_batch_from_images(
    files: FaceFiles, options: FaceLoadOptions, crop: CropFunction | None, log: LoadLog
) -> ImageBatch:
    """Label the images, drop unassigned images and duplicates, and crop or resize the rest.

    Args:
        files: The image files, including those that could not be decoded, and the tables.
        options: The load options. Those for arrays do not apply.
        crop: Function that crops each image to its face, or None.
        log: Receives what is skipped or inferred, and becomes the batch's log.

    Returns:
        A batch of `uint8` images, in natural order of label and then of path.

    Raises:
        AmbiguousInputError: If the files do not determine the people or the split.
        LimitExceededError: If the batch has too many images or pixels.
        InputError: If no image is usable, or an option does not fit the files.
    """
    changes: set[ReaderChange] = set()
    records = _build_records(files, options, log, changes)
    paths = [record.path for record in records]
    labels = [record.label for record in records if record.label is not None]
    images = _normalise_bit_depth([record.image.pixels for record in records])
    if options.turns:
        images = [np.rot90(image, -options.turns) for image in images]
    batch = ImageBatch(
        images=_stack_images(images),
        names=[record.name for record in records],
        labels=parse_labels(labels) if labels else None,
        is_train=build_train_mask(paths),
        log=log,
        path_fields=paths[-1].fields,
        changes=changes,
    )

    sources = [
        record.image._replace(pixels=image) for record, image in zip(records, images, strict=True)
    ]
    duplicates, has_similar_images = find_copies(batch.images, sources, paths)
    if has_similar_images:
        changes.add("similar_images")
    if any(source.is_downscaled and source.is_lossy for source in sources):
        changes.add("large_jpegs")
    unique_indices = batch.resolve_duplicates(duplicates)
    unique_batch = batch.select_images(unique_indices)
    if crop:
        return _crop_faces(unique_batch, [images[index] for index in unique_indices], crop)
    shape = batch.images.shape[1:]
    resized_names = [batch.names[index] for index in unique_indices if images[index].shape != shape]
    log.add_names(LogTopic.RESIZED, *resized_names)
    return unique_batch


def _build_records(
    source: FaceFiles, options: FaceLoadOptions, log: LoadLog, changes: set[ReaderChange]
) -> list[_ImageRecord]:
    """Return the decoded images that have a person and a subset, if the set has these."""
    files, paths = _sort_files(source.image_files)
    tables = {name: rows for name, rows in source.tables.items() if rows}
    lists = match_lists(tables, [file.name for file in files])
    log.add_names(LogTopic.UNRELATED, *(n for n in source.tables if n not in lists.file_names))
    if lists.subsets and not any(path.subset for path in paths):
        changes.add("labels")
        paths = [
            path._replace(subset=lists.subsets.get(file.name))
            for file, path in zip(files, paths, strict=True)
        ]
    indices = _select_split_images(files, paths, options.use_split, log)
    files, paths = [files[index] for index in indices], [paths[index] for index in indices]
    list_readings = [
        replace(reading, labels=[reading.labels[index] for index in indices])
        for reading in lists.readings
    ]
    labels = _assign_labels(files, paths, list_readings, options, log, changes)

    records = []
    for index, (file, path) in enumerate(zip(files, paths, strict=True)):
        label = None if labels is None else labels[index]
        if labels is not None and label is None:
            log.add_names(LogTopic.UNASSIGNED, file.name)
        elif file.image is not None:
            path = path._replace(subset=None) if options.use_split is False else path
            records.append(_ImageRecord(file.name, path, file.image, label))
    if not records:
        raise InputError("files.error.no_usable_images", reason=log.format_notes()[0])
    if labels is not None:
        make_cached_key = cache(make_natural_key)
        records.sort(key=lambda record: make_cached_key(record.label))
    return records


def _select_split_images(
    files: list[ImageFile], paths: list[ImagePath], use_split: bool | None, log: LoadLog
) -> list[int]:
    """Return the indices of the images in a subset, or of all if no split is used."""
    inside_indices = [index for index, path in enumerate(paths) if path.subset]
    if use_split is False or len(inside_indices) in (0, len(paths)):
        return list(range(len(paths)))

    def hash_pixels(file: ImageFile) -> int | None:
        return file.image and hash(file.image.pixels.tobytes())

    outside_files = [file for file, path in zip(files, paths, strict=True) if not path.subset]
    inside_hashes = {hash_pixels(files[index]) for index in inside_indices}
    lost_count = sum(hash_pixels(file) not in inside_hashes for file in outside_files)
    if use_split is None and not is_stray_count(lost_count, len(files)):
        raise create_split_question(len(files), len(outside_files))
    log.add_names(LogTopic.UNASSIGNED, *(file.name for file in outside_files))
    return inside_indices


def _sort_files(files: list[ImageFile]) -> tuple[list[ImageFile], list[ImagePath]]:
    """Sort by directory, then training before test, then stem. Also return the parsed paths."""
    paths = parse_image_paths([file.name for file in files])
    make_cached_key = cache(make_natural_key)

    def make_sort_key(index: int) -> tuple[Any, ...]:
        path = paths[index]
        directory_keys = list(map(make_cached_key, path.directories))
        return directory_keys, path.subset == "test", make_cached_key(path.stem), files[index].name

    order = sorted(range(len(files)), key=make_sort_key)
    return [files[index] for index in order], [paths[index] for index in order]


def _assign_labels(
    files: list[ImageFile],
    paths: list[ImagePath],
    list_readings: list[ListReading],
    options: FaceLoadOptions,
    log: LoadLog,
    changes: set[ReaderChange],
) -> Labels | None:
    """Label the paths. Unless the labels are directories, log where they come from."""
    if options.per_person is not None:
        return label_paths_sequentially(paths, options.per_person)
    # An image that is stored in two formats counts once, so that its name is not a repeated label.
    index_by_path = {path: index for index, path in enumerate(paths)}
    indices = list(index_by_path.values())
    columns = [
        replace(reading, labels=[reading.labels[index] for index in indices])
        for reading in list_readings
    ]
    table = PathTable(list(index_by_path))
    reading: Reading | None
    if options.labels_from is not None:
        reading = _get_column(columns, options.labels_from)
    elif options.person_field is not None:
        reading = table.get_reading(options.person_field)
        changes.add("labels")
    else:
        images = [image.pixels if (image := files[index].image) else None for index in indices]
        reading, is_only_reading = select_reading(table, columns, Appearance(images))
        if reading is None:
            return None
        if not is_only_reading or any(path.subset and not path.directories for path in paths):
            changes.add("labels")

    label_by_path = {
        path: reading.spellings[label]
        for path, label in zip(index_by_path, reading.labels, strict=True)
        if label
    }
    if isinstance(reading, ListReading):
        changes.add("labels")
        log.add_message(Message("files.note.list_labels", name=reading.options["labels_from"]))
    else:
        path, label = next(reversed(label_by_path.items()))
        if label not in path.directories:
            log.add_message(Message("files.note.file_name_labels", name=path.stem, label=label))
    if not all(map(str.isascii, reading.people)):
        changes.add("labels")
    return [label_by_path.get(path) for path in paths]


def _get_column(columns: list[ListReading], labels_from: str) -> ListReading:
    columns_by_name = {column.options["labels_from"]: column for column in columns}
    if labels_from not in columns_by_name:
        raise InputError(
            "files.error.unknown_name",
            option="labels_from",
            names=list(columns_by_name),
            value=repr(labels_from),
        )
    return columns_by_name[labels_from]


def _crop_faces(batch: ImageBatch, images: list[np.ndarray], crop: CropFunction) -> ImageBatch:
    """Replace the batch's images with faces cropped from `images`, the unresized originals."""
    crops = [crop(image) for image in images]
    face_by_index = {index: face for index, face in enumerate(crops) if face is not None}
    if not face_by_index:
        raise InputError("files.error.no_face_detected")
    batch.log.add_message(Message("files.note.cropped"))
    skipped_names = [name for index, name in enumerate(batch.names) if index not in face_by_index]
    batch.log.add_names(LogTopic.NO_FACE, *skipped_names)
    faces = _stack_images(list(face_by_index.values()))
    return replace(batch.select_images(list(face_by_index)), images=faces)


def _normalise_bit_depth(images: list[np.ndarray]) -> list[np.ndarray]:
    """Convert to `uint8`. Images of one dtype share a scale, so a dark image stays dark."""
    images = list(images)
    for dtype in {image.dtype for image in images} - {np.dtype(np.uint8)}:
        indices = [index for index, image in enumerate(images) if image.dtype == dtype]
        extrema = np.array([(images[index].min(), images[index].max()) for index in indices])
        for index in indices:
            images[index] = rescale_to_uint8(images[index], reference=extrema)
    return images


def _find_modal_shape(images: list[np.ndarray]) -> ImageShape:
    """Return the most common shape. Of several, return the one with the median area."""
    shape_counts = Counter(image.shape for image in images)
    max_count = max(shape_counts.values())
    modal_shapes = [shape for shape, count in shape_counts.items() if count == max_count]
    modal_shapes.sort(key=np.prod)
    return modal_shapes[(len(modal_shapes) - 1) // 2]


def _stack_images(images: list[np.ndarray]) -> np.ndarray:
    """Stack `uint8` images at their most common shape, resizing or centre-cropping the others."""
    height, width = _find_modal_shape(images)
    limits.check_face_set_size(image_count=len(images), pixel_count=len(images) * height * width)
    stack = np.empty((len(images), height, width), np.uint8)
    for index, image in enumerate(images):
        if image.shape == (height, width):
            stack[index] = image
            continue
        distortion = image.shape[0] / image.shape[1] * width / height
        if 1 / _MAX_ASPECT_DISTORTION < distortion < _MAX_ASPECT_DISTORTION:
            stack[index] = resize_image(image, (height, width), interpolation="antialiased")
        else:
            stack[index] = np.asarray(ImageOps.fit(Image.fromarray(image), (width, height)))
    return stack
