"""The serialisable settings of a face recognition experiment."""

import hashlib
import math
from typing import Annotated, Literal, Self, get_args

import msgspec
import numpy as np
from msgspec import Meta, field
from msgspec.structs import replace

from prlib.datasets import FaceSet
from prlib.datasets.faces.load_options import FaceLoadOptions
from prlib.datasets.faces.origin import ReaderChange
from prlib.datasets.limits import MAX_FACE_SIDE_PIXELS, check_face_set_size
from prlib.errors import InputError
from prlib.evaluation.catalogue import CATALOGUE, ParameterValue
from prlib.evaluation.corruption import NO_CORRUPTION, CorruptionKind, Spoil
from prlib.evaluation.estimator_adapter import Estimator
from prlib.evaluation.explanation_settings import ExplanationSettings
from prlib.evaluation.parameter_search import Tuned
from prlib.evaluation.predictions import MAX_PREDICTION_FILES, Predictions
from prlib.evaluation.splits import SplitProtocol, Splitter, has_predefined_split
from prlib.locales import Message
from prlib.recognition import Recogniser
from prlib.validation import validate_choice

type ResolutionName = Literal["full", "half", "quarter", "thesis"]
type _Side = Annotated[int, Meta(ge=1, le=MAX_FACE_SIDE_PIXELS)]
type Resolution = ResolutionName | tuple[_Side, _Side]
RESOLUTIONS: tuple[ResolutionName, ...] = get_args(ResolutionName.__value__)

type _TrainingSize = Annotated[int, Meta(ge=1, le=5_000)] | Annotated[float, Meta(gt=0, lt=1)]
type _ImportName = Annotated[str, Meta(max_length=200, pattern=r"\A[\w.]+:[\w.]+\Z")]

CLASSIC_IMAGE_SHAPE = (19, 15)
"""(height, width) of the classic LDA figure, and of the ``"thesis"`` resolution."""

REPORT_SECTIONS = ("overview", "classic", "errors", "insight", "decision")
"""Keys of the optional sections, as saved in experiment files: the eigenfaces and a reconstruction,
the classic figures, the error analysis, the subspace analysis and the single prediction."""

MAX_TRAINING_SIZE_COUNT = 12
MAX_REPEATS = 100
MAX_FOLDS = 20
MAX_CORRUPTION_PERCENT = 80
MAX_SEED = 999_999

_DOWNSCALE_FACTORS = {"full": 1, "half": 2, "quarter": 4}
_DEFAULT_METHODS = tuple(key for key, method in CATALOGUE.items() if method.is_default)
_DEFAULT_CONTENTS = ("overview", "errors")
_DEFAULT_TRAIN_PER_PERSON = 5
_MAX_NAME_LENGTH = 200
_DIGEST_PREFIX_LENGTH = 16
# For files that store no name.
_KNOWN_DATASET_NAMES = {
    "a87f8b4435fdf8ec": Message("upload.dataset.practice"),
    "ac8150977fb82715": "ORL 92×112",
}


class ParameterSetting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A non-default parameter value of a catalogue method.

    Attributes:
        method: Key in `CATALOGUE`.
        parameter: Name of one of the method's adjustable parameters.
        value: One of that parameter's choices.

    Raises:
        InputError: If the catalogue does not offer the method, the parameter or the value.
    """

    method: str
    parameter: str
    value: ParameterValue

    def __post_init__(self) -> None:
        validate_choice("method", self.method, tuple(CATALOGUE))
        try:
            choices = CATALOGUE[self.method].get_parameter(self.parameter).choices
        except KeyError:
            raise InputError(
                "faces.error.unknown_parameter", method=self.method, parameter=repr(self.parameter)
            ) from None
        # Compare representations, because 1 == 1.0 == True but estimators check the type.
        choice_reprs = [repr(choice) for choice in choices]
        if repr(self.value) not in choice_reprs:
            raise InputError(
                "faces.error.invalid_parameter_value",
                name=f"{self.method}.{self.parameter}",
                choices=", ".join(choice_reprs),
                value=repr(self.value),
            )


class FaceExperiment(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="lab", tag="faces"
):
    """All settings that determine the results and the report of the face recognition lab.

    Attributes:
        digest: SHA-256 that identifies the face set: `FaceSet.digest`, or the stricter digest from
            `default`, which also covers a predefined split.
        methods: Keys in `CATALOGUE` of the methods to compare.
        settings: Parameter values that differ from the defaults.
        tune: Whether to select each method's main parameter by cross-validation.
        protocol: See `Splitter`.
        train_per_person: See `Splitter`.
        repeats: See `Splitter`.
        folds: See `Splitter`.
        seed: Seed of the splits and the corruption.
        resolution: Image size; see `get_resolution_shape`.
        corruption_kind: See `Spoil`. Saved as ``spoil_kind``.
        corruption_percent: See `Spoil`. Saved as ``spoil_percent``.
        contents: Keys of the `REPORT_SECTIONS` and `CURVES` that the report includes in addition
            to the comparison, and `PAPER_TABLE`.
        explanation: What the explanations display. Saved as ``focus``.
        group_bursts: See `Splitter`.
        dataset_name: Name of the face set's file or directory, if it was loaded from one.
        load_options: The options that the face set was loaded with.
        reader_version: 1 if `digest` comes from a version 1 file, whose reader differed.
        reader_changes: Why the face set differs from the one in the version 1 file that this
            experiment was adapted from.
        training_sizes: The columns of the paper table. If empty, they follow the face set.
        external_methods: Further methods, as ``module:Class``. They are only names: nothing that
            runs an experiment imports them, so the caller must supply the estimators.
        predictions: Uploaded predictions, which the comparison scores beside the methods.
        include_comparison: Whether the report has the comparison, or only the `contents`.

    Raises:
        InputError: If `methods` contains an unknown or a duplicate key.
    """

    digest: Annotated[str, Meta(max_length=64)] = ""
    methods: Annotated[tuple[str, ...], Meta(max_length=100)] = _DEFAULT_METHODS
    settings: Annotated[tuple[ParameterSetting, ...], Meta(max_length=100)] = ()
    tune: bool = False
    protocol: SplitProtocol = "random"
    train_per_person: _TrainingSize = _DEFAULT_TRAIN_PER_PERSON
    repeats: Annotated[int, Meta(ge=1, le=MAX_REPEATS)] = 10
    folds: Annotated[int, Meta(ge=2, le=MAX_FOLDS)] = 5
    seed: Annotated[int, Meta(ge=0, le=MAX_SEED)] = 0
    resolution: Resolution = "full"
    corruption_kind: CorruptionKind = field(default="black", name="spoil_kind")
    corruption_percent: Annotated[int, Meta(ge=0, le=MAX_CORRUPTION_PERCENT)] = field(
        default=0, name="spoil_percent"
    )
    contents: Annotated[tuple[str, ...], Meta(max_length=100)] = _DEFAULT_CONTENTS
    explanation: ExplanationSettings = field(default=ExplanationSettings(), name="focus")
    group_bursts: bool = True
    dataset_name: Annotated[str, Meta(max_length=_MAX_NAME_LENGTH)] = ""
    load_options: FaceLoadOptions = FaceLoadOptions()
    reader_version: Literal[1, 2] = 2
    reader_changes: Annotated[tuple[ReaderChange, ...], Meta(max_length=10)] = ()
    training_sizes: Annotated[
        tuple[_TrainingSize, ...], Meta(max_length=MAX_TRAINING_SIZE_COUNT)
    ] = ()
    external_methods: Annotated[tuple[_ImportName, ...], Meta(max_length=20)] = ()
    predictions: Annotated[tuple[Predictions, ...], Meta(max_length=MAX_PREDICTION_FILES)] = ()
    include_comparison: bool = True

    def __post_init__(self) -> None:
        for index, key in enumerate(self.methods):
            validate_choice(f"methods[{index}]", key, tuple(CATALOGUE))
        names = [*self.methods, *self.external_methods, *(item.key for item in self.predictions)]
        for index, key in enumerate(names):
            if key in names[:index]:
                raise InputError("faces.error.duplicate_method", method=repr(key))

    @classmethod
    def default(cls, faces: FaceSet) -> Self:
        """Create the default experiment for a face set.

        Args:
            faces: The face set that the experiment will run on.

        Returns:
            An experiment with the default methods. It uses the predefined split if there is one.
            Otherwise it trains on half of the median image count, rounded up and capped at 5.
        """
        half_image_count = math.ceil(get_median_images_per_person(faces) / 2)
        return cls(
            protocol="folders" if has_predefined_split(faces) else "random",
            train_per_person=min(half_image_count, _DEFAULT_TRAIN_PER_PERSON),
        ).bind_faces(faces)

    @property
    def splitter(self) -> Splitter:
        """The splitter of the comparison."""
        training_sizes = (self.train_per_person,)
        return Splitter(
            self.protocol, training_sizes, self.repeats, self.folds, self.seed, self.group_bursts
        )

    @property
    def corruption(self) -> Spoil:
        """The corruption of the test images. At 0% it does not depend on `corruption_kind`."""
        if not self.corruption_percent:
            return NO_CORRUPTION
        return Spoil(self.corruption_kind, self.corruption_percent)

    def matches_faces(self, faces: FaceSet) -> bool:
        """Return whether `faces` is the face set that `digest` identifies."""
        return self.digest in (faces.digest, _compute_digest(faces))

    def validate_faces(self, faces: FaceSet) -> None:
        """Raise an `InputError` that names the required face set, unless that is `faces`."""
        if self.matches_faces(faces):
            return
        name = self.dataset_name or _KNOWN_DATASET_NAMES.get(self.digest[:_DIGEST_PREFIX_LENGTH])
        if not name:
            raise InputError("files.mismatch.unnamed", digest=self.digest[:_DIGEST_PREFIX_LENGTH])
        options = ", ".join(f"{k}={v!r}" for k, v in self.load_options.to_dict().items())
        key = "files.mismatch.options" if options else "files.mismatch.named"
        raise InputError(key, name=name, options=options)

    def bind_faces(self, faces: FaceSet) -> Self:
        """Return the same settings with the digest, name and load options of `faces`."""
        origin = faces.origin
        source = origin.args[0] if origin and origin.args else ""
        name = ", ".join(source) if isinstance(source, list) else str(source)
        if origin and origin.loader.name == "fetch_orl":
            name = "ORL 64×64"
        return replace(
            self,
            digest=_compute_digest(faces),
            dataset_name=name[:_MAX_NAME_LENGTH],
            load_options=origin.options if origin else FaceLoadOptions(),
            reader_version=2,
            reader_changes=self.reader_changes if self.matches_faces(faces) else (),
        )

    def adapt_to_faces(self, faces: FaceSet) -> Self:
        """Check an opened experiment against a face set, allowing for changes of the reader.

        Args:
            faces: The face set to run the experiment on.

        Returns:
            The experiment itself, unless it comes from a version 1 file. If that file's digest
            matches, bursts are not grouped, so that its numbers are reproduced. If it does not,
            but `faces` is of a kind that now loads differently, `describe_changes` says why.

        Raises:
            InputError: If the experiment was created with a different face set.
        """
        changes = faces.origin.changes if faces.origin else ()
        if self.reader_version == 1 and self.matches_faces(faces):
            return replace(self.bind_faces(faces), group_bursts=faces.bursts is None)
        is_known_set = self.digest[:_DIGEST_PREFIX_LENGTH] in _KNOWN_DATASET_NAMES
        if self.reader_version == 1 and changes and not is_known_set:
            return replace(self.bind_faces(faces), reader_changes=changes)
        self.validate_faces(faces)
        return self

    def describe_changes(self) -> tuple[Message, ...]:
        """Explain why the results differ from those of a version 1 file; empty if they do not."""
        keys = ("summary", *self.reader_changes) if self.reader_changes else ()
        return tuple(Message(f"files.change.{key}") for key in keys)

    def resize_faces(self, faces: FaceSet) -> FaceSet:
        """Return `faces` at the experiment's resolution, or raise `LimitExceededError`."""
        height, width = get_resolution_shape(self.resolution, faces)
        if isinstance(self.resolution, tuple):
            check_face_set_size(pixel_count=len(faces.images) * height * width)
        return faces.resize_images(height, width)

    def create_recogniser(self, key: str) -> Recogniser:
        """Create an unfitted recogniser.

        Args:
            key: Key in `CATALOGUE`. The `settings` apply only if it is also in `methods`.

        Returns:
            The recogniser, without parameter search.
        """
        parameters = {
            setting.parameter: setting.value
            for setting in self.settings
            if setting.method == key and key in self.methods
        }
        return CATALOGUE[key].recogniser_class(**parameters)

    def create_estimator(self, key: str, faces: FaceSet, **overrides: ParameterValue) -> Estimator:
        """Create the estimator that the comparison evaluates.

        Args:
            key: Key in `CATALOGUE`.
            faces: The face set, whose size bounds the candidate values of the search.
            **overrides: Parameter values that a curve varies. They are never tuned.

        Returns:
            The result of `create_recogniser`, wrapped in `Tuned` if `tune` is set and the method
            has a tuned parameter.
        """
        recogniser = self.create_recogniser(key).set_params(**overrides)
        parameter = CATALOGUE[key].tuned_parameter
        if not self.tune or parameter is None or parameter.name in overrides:
            return recogniser
        values = parameter.get_candidate_values(len(faces.labels), faces.person_count)
        return Tuned(recogniser, parameter.name, values)


def get_resolution_shape(resolution: Resolution, faces: FaceSet) -> tuple[int, int]:
    """Return the image shape that a resolution denotes.

    Args:
        resolution: ``"full"``, ``"half"`` or ``"quarter"`` of the original side lengths, rounded
            up, ``"thesis"`` for `CLASSIC_IMAGE_SHAPE`, or (height, width).
        faces: The face set at its original size.

    Returns:
        (height, width) in pixels.
    """
    if isinstance(resolution, tuple):
        return resolution
    if resolution == "thesis":
        return CLASSIC_IMAGE_SHAPE
    height, width = faces.images.shape[1:]
    factor = _DOWNSCALE_FACTORS[resolution]
    return math.ceil(height / factor), math.ceil(width / factor)


def get_median_images_per_person(faces: FaceSet) -> int:
    """Return the median image count of the people with at least two images, or 1 if none has."""
    counts = faces.images_per_person
    return int(np.median(counts[counts > 1])) if counts.max() > 1 else 1


def _compute_digest(faces: FaceSet) -> str:
    """Hash the face set together with its predefined split, on which the results also depend."""
    if faces.is_train is None:
        return faces.digest
    return hashlib.sha256(faces.digest.encode() + faces.is_train.tobytes()).hexdigest()
