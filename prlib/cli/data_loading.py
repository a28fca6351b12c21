"""Loads the face set or photo that a command's path argument names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from cachetools import LRUCache

from prlib.cli.group import format_error
from prlib.errors import InputError
from prlib.locales import Language, translate

if TYPE_CHECKING:
    import numpy as np

    from prlib.datasets import FaceSet
    from prlib.evaluation import FaceExperiment

_MAX_CACHED_FACE_SETS = 8


@dataclass(frozen=True)
class PathDataLoader:
    """An `ExperimentDataLoader` that reads ``--data``, and defaults to the built-in data."""

    path: Path | None
    language: Language
    load_options: dict[str, Any]

    def load_photo(self) -> np.ndarray | None:
        """Return the photo at `path`, or None for the sample photo."""
        from prlib.datasets import read_image

        return read_image(self.path.read_bytes()) if self.path else None

    def load_faces(self, experiment: FaceExperiment) -> FaceSet:
        """Return the face set at `path`, or else the practice faces."""
        from prlib.datasets.practice import practice_faces

        if not self.path:
            faces = practice_faces()
            if not experiment.matches_faces(faces):
                raise InputError("cli.data_required")
            return faces
        given_options = {k: v for k, v in self.load_options.items() if v is not None}
        options = experiment.load_options.to_dict() | given_options
        faces = _load_matching_face_set(self.path, options, experiment)
        print_face_set(faces, self.language)
        for message in experiment.adapt_to_faces(faces).describe_changes():
            click.echo(message.to(self.language), err=True)
        return faces


class PathDataFinder:
    """Loads the ``--data`` paths for any number of experiments, each path as seldom as possible.

    Args:
        paths: Face sets, photos and directories of photos.
        language: Language of the warning about a path that is no face set.
        load_options: Values of `add_face_load_options`, which override an experiment's own.
    """

    def __init__(
        self, paths: Sequence[Path], language: Language, load_options: dict[str, Any]
    ) -> None:
        self._paths = paths
        self._language = language
        self._load_options = {k: v for k, v in load_options.items() if v is not None}
        self._face_sets: LRUCache[str, FaceSet | None] = LRUCache(_MAX_CACHED_FACE_SETS)

    def find_candidates(self, experiment: Any) -> Iterator[FaceSet | np.ndarray]:
        """Yield the face sets or the photo that may be those of a face or camera experiment."""
        from prlib.datasets import read_image
        from prlib.experiments.serialization import get_lab_name

        if get_lab_name(experiment) == "faces":
            for path in self._paths:
                if (faces := self._load_faces(path, experiment)) is not None:
                    yield faces
        elif photo_path := self._photo_paths.get(experiment.digest):
            yield read_image(photo_path.read_bytes())

    def _load_faces(self, path: Path, experiment: FaceExperiment) -> FaceSet | None:
        options = experiment.load_options.to_dict() | self._load_options
        key = repr((path, options, experiment.digest))
        if key not in self._face_sets:
            try:
                self._face_sets[key] = _load_matching_face_set(path, options, experiment)
            except InputError as error:
                self._face_sets[key] = None
                click.echo(f"{path}: {format_error(error, self._language)}", err=True)
        return self._face_sets[key]

    @cached_property
    def _photo_paths(self) -> dict[str, Path]:
        """The path of each photo, by its digest."""
        from prlib.datasets import read_image
        from prlib.vision.experiment import compute_image_digest

        photo_paths = {}
        for root in self._paths:
            for path in root.iterdir() if root.is_dir() else [root]:
                with suppress(InputError, OSError):
                    photo_paths[compute_image_digest(read_image(path.read_bytes()))] = path
        return photo_paths


def _load_matching_face_set(
    path: Path, options: dict[str, Any], experiment: FaceExperiment
) -> FaceSet:
    """Load a face set. If it is ambiguous, the experiment's digest may identify the reading."""
    from prlib.datasets.io.ambiguity import AmbiguousInputError

    try:
        return load_face_set(path, options)
    except AmbiguousInputError as error:
        for candidate in error.candidates:
            with suppress(InputError):
                faces = load_face_set(path, {**options, **candidate.options})
                if experiment.matches_faces(faces):
                    return faces
        raise


def load_face_set(path: Path, options: dict[str, Any]) -> FaceSet:
    """Load a face set with the values of `add_face_load_options`, of which None is unset."""
    from prlib.datasets import load_faces

    arguments = {name: value for name, value in options.items() if value is not None}
    if arguments.pop("crop", False):
        from prlib.vision.cropping import crop_face

        arguments["crop"] = crop_face
    return load_faces(path, **arguments)


def print_face_set(faces: FaceSet, language: Language) -> None:
    """Print the size of a face set and the loader's notes to standard error."""
    image_count, height, width = faces.images.shape
    summary = translate(
        language,
        "cli.faces_loaded",
        image_count=image_count,
        person_count=faces.person_count,
        width=width,
        height=height,
    )
    click.echo(summary, err=True)
    for note in faces.notes:
        click.echo(note.to(language), err=True)
