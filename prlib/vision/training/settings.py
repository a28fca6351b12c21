"""The parameters of cascade training, and the numbers that an experiment file stores."""

from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from prlib.validation import validate_struct_fields

Variant = Literal["gentle", "discrete"]
VARIANTS: tuple[Variant, ...] = get_args(Variant)
StopReason = Literal[
    "target_reached", "stage_limit", "backgrounds_exhausted", "not_separable", "cancelled"
]
PositiveSource = Literal["generated", "face_set", "patches", "webcam"]
BackgroundSource = Literal["generated", "photos", "webcam"]

_Count = Annotated[int, Meta(ge=0)]
_Rate = Annotated[float, Meta(ge=0, le=1)]


class TrainingSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters of `train_cascade`. The field names are part of the experiment file format.

    Attributes:
        variant: ``"discrete"`` is the AdaBoost of Viola and Jones. ``"gentle"`` has real-valued
            votes, and needs fewer rounds.
        max_stage_count: Limit on the number of stages, from 1 to 40.
        feature_count: Number of random features from which a stage selects, from 100 to 20,000.
        sample_count: Number of training samples per class and stage, from 100 to 10,000.
        min_detection_rate: Fraction of its positives that each stage must accept, from 0.9 to 1.
        max_false_positive_rate: A stage is complete once it accepts at most this fraction of its
            negatives, from 0.05 to 0.9.
        target_false_positive_rate: Training ends once the cascade accepts about this fraction of
            all background windows, from 1e-7 to 0.1.
        max_round_count: Limit on the number of boosting rounds per stage, from 1 to 500.
        mirror: Whether positives are also mirrored horizontally.
        seed: Seed of all random choices.

    Raises:
        InputError: If a field has the wrong type or is out of range.
    """

    variant: Variant = "gentle"
    max_stage_count: Annotated[int, Meta(ge=1, le=40)] = 25
    feature_count: Annotated[int, Meta(ge=100, le=20_000)] = 3000
    sample_count: Annotated[int, Meta(ge=100, le=10_000)] = 6000
    min_detection_rate: Annotated[float, Meta(ge=0.9, le=1)] = 0.999
    max_false_positive_rate: Annotated[float, Meta(ge=0.05, le=0.9)] = 0.3
    target_false_positive_rate: Annotated[float, Meta(ge=1e-7, le=0.1)] = 8e-6
    max_round_count: Annotated[int, Meta(ge=1, le=500)] = 300
    mirror: bool = True
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = 0

    def __post_init__(self) -> None:
        validate_struct_fields(self, "training.error.invalid_setting")


class StageSummary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The result of training one stage.

    Attributes:
        round_count: Number of stumps.
        threshold: Minimum score of an accepted window.
        positive_count: Number of training positives.
        negative_count: Number of training negatives.
        scanned_window_count: Number of background windows that were searched for the negatives.
        detection_rate: Fraction of the training positives that the stage accepts.
        false_positive_rate: Fraction of the training negatives that it accepts.
        held_out_detection_rate: Fraction that it accepts of the held-out positives that reach it.
        held_out_false_positive_rate: The same for held-out negatives.
        cumulative_detection_rate: Fraction of the held-out positives that pass all stages so far.
        cumulative_false_positive_rate: Estimated fraction of background windows that do.
    """

    round_count: _Count
    threshold: float
    positive_count: _Count
    negative_count: _Count
    scanned_window_count: _Count
    detection_rate: _Rate
    false_positive_rate: _Rate
    held_out_detection_rate: _Rate
    held_out_false_positive_rate: _Rate
    cumulative_detection_rate: _Rate
    cumulative_false_positive_rate: _Rate


class TrainingRun(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a cascade was trained. It contains no image.

    Attributes:
        settings: The parameters.
        positive_source: Where the positives came from.
        background_source: Where the backgrounds came from.
        positive_count: Number of positive patches, including the held-out ones.
        background_count: Number of background images.
        sample_digest: SHA-256 of all samples, in hexadecimal.
        stop_reason: Why training ended.
        stages: The result of each stage.
    """

    settings: TrainingSettings
    positive_source: PositiveSource
    background_source: BackgroundSource
    positive_count: _Count
    background_count: _Count
    sample_digest: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    stop_reason: StopReason
    stages: Annotated[tuple[StageSummary, ...], Meta(min_length=1, max_length=40)]

    @property
    def uses_generated_samples(self) -> bool:
        """Whether the run can be repeated without any file."""
        return self.positive_source == self.background_source == "generated"
