"""Load a face set.

`load_faces` runs three steps: `read_face_files`, `build_image_batch` and `build_face_set`. The
upload dialog calls them separately, so that changing an option does not decode the files again.
"""

from copy import deepcopy

import msgspec
import numpy as np

from prlib.datasets.faces.bursts import find_bursts
from prlib.datasets.faces.citations import infer_citation
from prlib.datasets.faces.face_set import FaceSet
from prlib.datasets.faces.file_classification import FaceFiles, read_face_files
from prlib.datasets.faces.from_arrays import build_batch_from_arrays, build_batch_from_sheet
from prlib.datasets.faces.from_images import build_batch_from_images
from prlib.datasets.faces.image_batch import ImageBatch
from prlib.datasets.faces.load_options import CropFunction, FaceLoadOptions, ImageShape
from prlib.datasets.faces.origin import FaceSetOrigin, FunctionReference, ReaderChange
from prlib.datasets.io.file_sources import SourceLike, summarise_names
from prlib.datasets.io.load_log import LoadLog, LogTopic
from prlib.errors import InputError, MissingLabelsError
from prlib.locales import Message

_MIN_PERSON_COUNT = 2
_MIN_UNLABELLED_IMAGE_COUNT = 3
_MAX_RECORDED_SOURCE_NAMES = 4
_PLACEHOLDER_SOURCE_NAME = "faces"


def load_faces(
    source: SourceLike,
    *,
    per_person: int | None = None,
    person_field: int | str | None = None,
    labels_from: str | None = None,
    images_from: str | None = None,
    image_axis: int | None = None,
    use_split: bool | None = None,
    shape: ImageShape | None = None,
    turns: int = 0,
    crop: CropFunction | None = None,
) -> FaceSet:
    """Load a face set from directories, archives, images, tables, or MATLAB or NumPy files.

    Labels, image shape and orientation are inferred where the files determine them. The options
    supply what the files leave open, or override an inference.

    Args:
        source: A path, a list of paths, or a mapping from file names to contents.
        per_person: Label the images in order, with this many images per person.
        person_field: 1-based index of the path field that names the person. The fields are the
            directories followed by the parts of the file name: field 2 of ``95_10.jpg`` is ``10``.
            ``"1-2"`` joins a range of fields, and ``"2-"`` the words of a name from
            field 2 on. ``"text"`` is the file name up to its first digit,
            ``"number"`` up to the end of its first number, ``"prefix"`` up to its last word,
            and ``"subject"`` its part that resembles ``s1`` or ``subject01``.
        labels_from: The variable, or the column of a label list, that holds the labels. A column
            is named by its header or its 1-based number.
        images_from: The variable that holds the images. ``"A+B"`` joins several.
        image_axis: 0 if the images are the variable's rows or first axis, and -1 if they are its
            columns or last axis.
        use_split: True uses the files' train/test split even if that omits images. False ignores
            the split.
        shape: (height, width) of the faces in a matrix that stores each as one row or column, or
            of the tiles of a contact sheet.
        turns: Number of clockwise quarter turns to apply to every image.
        crop: Function that maps a grey image to its cropped face, or to None if it has no face,
            such as `prlib.vision.cropping.crop_face`. It applies to image files only.

    Returns:
        The face set. Its `notes` list what was skipped, repaired or inferred.

    Raises:
        AmbiguousInputError: If the files have several plausible readings. Its `candidates` give
            the options that select each.
        MissingLabelsError: If the files give no labels and `per_person` is None.
        CorruptFileError: If an archive or array file that the set depends on is corrupt.
        LimitExceededError: If the source exceeds a limit in `prlib.datasets.limits`.
        InputError: If the source contains no face set, or an option does not fit it.
    """
    arguments = {
        "per_person": per_person,
        "person_field": person_field,
        "labels_from": str(labels_from) if isinstance(labels_from, int) else labels_from,
        "images_from": images_from,
        "image_axis": image_axis,
        "use_split": use_split,
        "shape": shape,
        "turns": turns % 4,
        "crop": crop is not None,
    }
    try:
        # NumPy scalars and arrays become Python's.
        builtins = msgspec.to_builtins(arguments, enc_hook=lambda value: np.array(value).tolist())
        options = msgspec.convert(builtins, FaceLoadOptions)
    except msgspec.ValidationError as error:
        raise InputError("files.error.invalid_option", cause=str(error)) from error
    files = read_face_files(source)
    return build_face_set(build_image_batch(files, options, crop), files, options, crop)


def build_image_batch(
    files: FaceFiles, options: FaceLoadOptions, crop: CropFunction | None = None
) -> ImageBatch:
    """Assemble decoded files into a stack of upright, de-duplicated images.

    Args:
        files: The result of `read_face_files`. It is not modified.
        options: The load options.
        crop: Function that crops each image file to its face, or None.

    Returns:
        A batch of `uint8` images, which may be unlabelled.

    Raises:
        AmbiguousInputError: If the files have several plausible readings.
        LimitExceededError: If the batch has too many images or pixels.
        InputError: If the files contain no usable face, or an option does not fit them.
    """
    log = deepcopy(files.log)
    if files.sheet and options.shape:
        return build_batch_from_sheet(files, options)
    if any(file.image is not None for file in files.image_files):
        return build_batch_from_images(files, options, crop, log)
    batch = build_batch_from_arrays(files.variables, options, log)
    if batch is not None:
        return batch
    if files.image_files:
        raise InputError("files.error.no_usable_images", reason=log.format_notes()[0])
    raise InputError("files.error.no_face_set", name=summarise_names(files.source_names))


def build_face_set(
    batch: ImageBatch, files: FaceFiles, options: FaceLoadOptions, crop: CropFunction | None = None
) -> FaceSet:
    """Validate a batch and convert it to a face set.

    Args:
        batch: The result of `build_image_batch`. It is not modified.
        files: The files that the batch was built from, to record in the set's `origin`.
        options: The options that the batch was built with, to record likewise.
        crop: The crop function that the batch was built with, to record likewise.

    Returns:
        The face set.

    Raises:
        MissingLabelsError: If the batch has no labels.
        InputError: If the batch has too few images or people.
    """
    image_count = len(batch.images)
    if batch.labels is None:
        if files.sheet and not options.shape:
            raise InputError("files.error.single_image")
        if image_count < _MIN_UNLABELLED_IMAGE_COUNT:
            raise InputError("files.error.too_few_images", image_count=image_count)
        raise MissingLabelsError("files.error.no_face_labels", image_count=image_count)
    people, image_counts = np.unique(batch.labels, return_counts=True)
    if len(people) < _MIN_PERSON_COUNT:
        raise InputError("files.error.too_few_people", person_count=len(people))

    log = deepcopy(batch.log)
    log.add_names(LogTopic.SINGLE_IMAGE, *map(str, people[image_counts == 1]))
    train_count = 0 if batch.is_train is None else batch.is_train.sum()
    has_split = 0 < train_count < image_count
    if has_split:
        test_count = image_count - train_count
        log.add_message(Message("files.note.split", train_count=train_count, test_count=test_count))
    bursts = find_bursts(batch.images, batch.labels)
    if bursts is not None:
        _log_bursts(bursts, batch, log)
    changes = set(batch.changes)
    if LogTopic.EXCLUDED in log.names_by_topic:
        changes.add("excluded")
    citation = infer_citation(batch.images, len(people))
    return FaceSet(
        images=np.ascontiguousarray(batch.images),
        labels=batch.labels,
        notes=log.format_notes(),
        is_train=batch.is_train if has_split else None,
        origin=_build_origin(files.source_names, options, crop, citation, changes),
        bursts=bursts,
    )


def _log_bursts(bursts: np.ndarray, batch: ImageBatch, log: LoadLog) -> None:
    """List the bursts, and the people and test images that they exclude from testing."""
    assert batch.labels is not None
    first_indices, sizes = np.unique(bursts, return_counts=True)
    burst_indices = first_indices[sizes > 1]
    names = [
        f"{batch.names[i]} ×{size}" for i, size in zip(burst_indices, sizes[sizes > 1], strict=True)
    ]
    log.add_names(LogTopic.BURST, *names)
    people, group_counts = np.unique(batch.labels[first_indices], return_counts=True)
    untested_people = np.intersect1d(people[group_counts == 1], batch.labels[burst_indices])
    log.add_names(LogTopic.SINGLE_BURST, *map(str, untested_people))
    if batch.is_train is not None:
        is_leaked = ~batch.is_train & np.isin(bursts, bursts[batch.is_train])
        log.add_names(
            LogTopic.LEAKED, *(batch.names[i] for i in np.flatnonzero(is_leaked).tolist())
        )


def _build_origin(
    source_names: list[str],
    options: FaceLoadOptions,
    crop: CropFunction | None,
    citation: Message | None,
    changes: set[ReaderChange],
) -> FaceSetOrigin:
    """Record the `load_faces` call, without the options that have their default value."""
    source: str | list[str]
    if len(source_names) == 1:
        source = source_names[0]
    elif len(source_names) <= _MAX_RECORDED_SOURCE_NAMES:
        source = source_names
    else:
        source = _PLACEHOLDER_SOURCE_NAME
    kwargs = options.to_dict()
    if crop is not None:
        # The caller supplies this function, so only the function itself knows its import path.
        kwargs["crop"] = FunctionReference(crop.__module__, getattr(crop, "__name__", "crop"))
    return FaceSetOrigin(
        loader=FunctionReference("prlib.datasets", "load_faces"),
        args=(source,),
        kwargs=kwargs,
        citation=citation,
        options=options,
        changes=tuple(sorted(changes)),
    )
