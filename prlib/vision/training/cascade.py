"""The training of a cascade, stage by stage.

References:
    P. Viola and M. Jones, "Rapid object detection using a boosted cascade of simple features",
    CVPR 2001.
"""

import hashlib
import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any

import msgspec
import numpy as np

from prlib.errors import InputError
from prlib.imaging import clip_to_uint8, downscale_image
from prlib.jobs import JobCancelledError
from prlib.locales import Message
from prlib.vision.detection.engine.evaluator import OPENCV_MIN_STD
from prlib.vision.training.backgrounds import MAX_BACKGROUND_SIDE_PIXELS, generate_backgrounds
from prlib.vision.training.mining import NegativeMiner, select_accepted
from prlib.vision.training.patches import (
    convert_to_grey_images,
    create_distorted_windows,
    create_windows,
    infer_patch_shape,
    resize_patches,
)
from prlib.vision.training.records import StageRecord, TrainedCascade
from prlib.vision.training.settings import StageSummary, StopReason, TrainingRun, TrainingSettings
from prlib.vision.training.stage import LabelledPatches, train_stage

MIN_POSITIVE_COUNT = 10
HELD_OUT_FRACTION = 0.1
_MIN_NEGATIVE_FRACTION = 0.25
"""Training ends when a stage would have less than this fraction of ``sample_count`` negatives."""
_RECORDED_NEGATIVE_COUNT = 32
_TARGET_TOLERANCE = 1.3
"""A false-positive rate within this factor of the target has reached it."""
_RARE_RATE = 5e-5
"""If negatives run out below this false-positive rate, the backgrounds are not the cause."""

type ProgressCallback = Callable[[float, Message], object]


def train_cascade(
    positives: Iterable[np.ndarray],
    backgrounds: Iterable[np.ndarray] | None = None,
    settings: TrainingSettings | None = None,
    *,
    negatives: Iterable[np.ndarray] | None = None,
    random_state: int | None = None,
    progress: ProgressCallback | None = None,
    on_stage: Callable[[TrainedCascade], object] | None = None,
) -> TrainedCascade:
    """Train a Viola-Jones detector.

    Each stage is boosted on randomly distorted positives and on background windows, both of which
    pass all earlier stages. A tenth of each class is held out, and only measured.

    Args:
        positives: Grey or BGR ``uint8`` images that the object fills. The window has their median
            aspect ratio. It is 16 pixels on the longer side, plus a margin of 2 on each edge.
        backgrounds: Grey or BGR ``uint8`` images without the object. Generated ones add to
            their variety, and are the default.
        settings: The parameters. Defaults to ``TrainingSettings()``.
        negatives: Patches without the object, which are used before any background window.
        random_state: If given, it replaces ``settings.seed``.
        progress: Called often with the estimated completed fraction and the current step. It may
            raise `JobCancelledError`, which, like `KeyboardInterrupt`, ends training.
        on_stage: Called with the cascade so far after each stage.

    Returns:
        The finished stages, with their records and the reason why training ended. Without
        `progress`, a warning is issued if the samples did not allow further stages.

    Raises:
        InputError: If the samples are invalid, or do not suffice for one stage.
        JobCancelledError: If training is cancelled before the first stage is finished.
    """
    settings = settings or TrainingSettings()
    if random_state is not None:
        seed = int(random_state) if isinstance(random_state, Integral) else random_state
        settings = msgspec.structs.replace(settings, seed=seed)
    patches = _prepare_positives(positives)
    window_shape = create_windows(patches[:1]).shape[1:]
    images = (
        _get_generated_backgrounds()
        if backgrounds is None
        else _prepare_backgrounds(backgrounds, window_shape)
    )
    negative_images = convert_to_grey_images("negatives", () if negatives is None else negatives)
    supplement = [] if backgrounds is None else _get_generated_backgrounds()
    trainer = _CascadeTrainer(
        patches,
        images,
        supplement,
        resize_patches(negative_images, window_shape),
        settings,
        progress,
    )
    try:
        while not (stop_reason := trainer.add_stage()):
            if on_stage:
                on_stage(trainer.cascade)
    except JobCancelledError, KeyboardInterrupt:
        if not trainer.cascade.stages:
            raise
        stop_reason = "cancelled"
    if not trainer.cascade.stages:
        if stop_reason == "not_separable":
            raise InputError("training.error.no_stage", rounds=settings.max_round_count)
        raise InputError("training.error.too_few_negatives", minimum=trainer.min_negative_count)
    cascade = replace(trainer.cascade, stop_reason=stop_reason)
    # A caller that shows progress also shows why training ended.
    if stop_reason in ("backgrounds_exhausted", "not_separable") and not progress:
        warnings.warn(cascade.describe_stop(), stacklevel=2)
    return cascade


def repeat_training(
    run: TrainingRun,
    positives: Iterable[np.ndarray],
    backgrounds: Iterable[np.ndarray] | None = None,
    **options: Any,
) -> TrainedCascade:
    """Train the stages of a saved run again, even if that run was cancelled.

    Args:
        run: The saved run.
        positives: See `train_cascade`.
        backgrounds: See `train_cascade`.
        **options: Keyword arguments of `train_cascade`.

    Returns:
        The cascade. Its ``sample_digest`` is the run's if the samples are the same.
    """
    settings = msgspec.structs.replace(run.settings, max_stage_count=len(run.stages))
    cascade = train_cascade(positives, backgrounds, settings, **options)
    stop_reason = run.stop_reason if cascade.stop_reason == "stage_limit" else cascade.stop_reason
    return replace(cascade, settings=run.settings, stop_reason=stop_reason)


class _CascadeTrainer:
    """The samples that remain between stages, and the cascade so far."""

    def __init__(
        self,
        positives: np.ndarray,
        backgrounds: list[np.ndarray],
        supplement: list[np.ndarray],
        negatives: np.ndarray,
        settings: TrainingSettings,
        progress: ProgressCallback | None,
    ) -> None:
        self._settings = settings
        self._progress = progress
        self._rng = np.random.default_rng(settings.seed)
        self._miner = NegativeMiner(backgrounds, supplement)
        self.min_negative_count = math.ceil(_MIN_NEGATIVE_FRACTION * settings.sample_count)
        # Adjacent patches often show one person or moment, so a contiguous block is held out.
        held_out_count = math.ceil(HELD_OUT_FRACTION * len(positives))
        rolled = np.roll(positives, self._rng.integers(len(positives)), axis=0)
        held_out, self._positives = np.split(rolled, [held_out_count])
        self._held_out_positives = create_windows(held_out)
        windows = create_windows(positives)
        self._unused_negatives = self._rng.permutation(negatives)
        self._negatives = self._held_out_negatives = negatives[:0]
        self._false_positive_rate = 1.0
        digest = hashlib.sha256()
        for array in (positives, negatives, *backgrounds):
            digest.update(repr(array.shape).encode() + array.tobytes())
        self.cascade = TrainedCascade(
            window_width=windows.shape[2],
            window_height=windows.shape[1],
            stages=(),
            settings=settings,
            stage_records=(),
            mean_positive=clip_to_uint8(windows.mean(axis=0)),
            positive_count=len(positives),
            held_out_count=held_out_count,
            background_count=len(backgrounds),
            sample_digest=digest.hexdigest(),
        )

    def add_stage(self) -> StopReason | None:
        """Append a stage to `cascade`, or return why that is not possible."""
        target_rate = self._settings.target_false_positive_rate
        if self._false_positive_rate <= _TARGET_TOLERANCE * target_rate:
            return "target_reached"
        if len(self.cascade.stages) == self._settings.max_stage_count:
            return "stage_limit"
        scanned_count = self._refill_negatives()
        if len(self._negatives) < self.min_negative_count:
            is_rare = bool(self.cascade.stages) and self._false_positive_rate <= _RARE_RATE
            return "target_reached" if is_rare else "backgrounds_exhausted"
        sources = self._rng.permutation(self._positives)
        sources = np.resize(sources, (self._settings.sample_count, *sources.shape[1:]))
        distorted = create_distorted_windows(sources, self._settings.mirror, self._rng)
        positives = select_accepted(self.cascade, distorted)
        if len(positives) < MIN_POSITIVE_COUNT:
            return "not_separable"
        # The last stage rejects only as many negatives as the target requires.
        remaining_rate = target_rate / self._false_positive_rate / _TARGET_TOLERANCE
        max_rate = max(self._settings.max_false_positive_rate, min(remaining_rate, 0.7))
        result = train_stage(
            LabelledPatches.from_classes(positives, self._negatives),
            LabelledPatches.from_classes(self._held_out_positives, self._held_out_negatives),
            msgspec.structs.replace(self._settings, max_false_positive_rate=max_rate),
            self._rng,
            lambda number: self._report_progress("training.progress.boosting", round=number),
        )
        if result is None:
            return "not_separable"
        cascade = replace(self.cascade, stages=(*self.cascade.stages, result.stage))
        self._held_out_positives = select_accepted(cascade, self._held_out_positives)
        # If no held-out negative passes, the rate is only known to be about 1 / n or less.
        resolution = 1 / max(len(self._held_out_negatives), 1)
        self._false_positive_rate *= max(result.held_out_rates[1], resolution)
        summary = StageSummary(
            len(result.rounds),
            result.stage.threshold,
            len(positives),
            len(self._negatives),
            scanned_count,
            *result.training_rates,
            *result.held_out_rates,
            len(self._held_out_positives) / cascade.held_out_count,
            self._false_positive_rate,
        )
        step = math.ceil(len(self._negatives) / _RECORDED_NEGATIVE_COUNT)
        record = StageRecord(summary, result.rounds, self._negatives[::step].copy())
        self.cascade = replace(cascade, stage_records=(*cascade.stage_records, record))
        return None

    def _refill_negatives(self) -> int:
        """Replace the negatives that are now rejected, and return the searched window count."""
        sample_count = self._settings.sample_count
        negatives = select_accepted(self.cascade, self._negatives)
        held_out = select_accepted(self.cascade, self._held_out_negatives)
        unused = select_accepted(self.cascade, self._unused_negatives)
        # At least half of the new negatives are mined, because given patches may lack variety.
        given, self._unused_negatives = np.split(unused, [(sample_count - len(negatives)) // 2])
        missing_count = sample_count - len(negatives) - len(given)
        missing_held_out_count = math.ceil(HELD_OUT_FRACTION * sample_count) - len(held_out)
        mined = self._miner.mine(
            self.cascade,
            missing_count + missing_held_out_count,
            self._rng,
            lambda: self._report_progress("training.progress.mining"),
        )
        share = missing_held_out_count / max(missing_count + missing_held_out_count, 1)
        new_held_out, new_negatives = np.split(mined.patches, [round(share * len(mined.patches))])
        self._negatives = np.concatenate([negatives, given, new_negatives])
        self._held_out_negatives = np.concatenate([held_out, new_held_out])
        if mined.scanned_count:
            self._false_positive_rate = max(mined.accepted_count, 1) / mined.scanned_count
        return mined.scanned_count

    def _report_progress(self, key: str, **values: int) -> None:
        if not self._progress:
            return
        summaries = [record.summary for record in self.cascade.stage_records]
        rate = min((summary.cumulative_false_positive_rate for summary in summaries), default=1)
        target_rate = self._settings.target_false_positive_rate
        rate_fraction = math.log(max(rate, target_rate), target_rate)
        # Later stages take longer, so the fraction of the orders of magnitude is squared.
        fraction = max(rate_fraction**2, len(summaries) / self._settings.max_stage_count)
        self._progress(fraction, Message(key, stage=len(summaries) + 1, **values))


@cache
def _get_generated_backgrounds() -> list[np.ndarray]:
    return generate_backgrounds()


def _prepare_positives(positives: Iterable[np.ndarray]) -> np.ndarray:
    """Return the positives that have any contrast, as patches of one size."""
    images = convert_to_grey_images("positives", positives)
    if len(images) < MIN_POSITIVE_COUNT:
        raise InputError(
            "training.error.too_few_positives", count=len(images), minimum=MIN_POSITIVE_COUNT
        )
    patches = resize_patches(images, infer_patch_shape(images))
    deviations = patches[:, 1:-1, 1:-1].std(axis=(1, 2))
    detectable_count = np.count_nonzero(deviations > OPENCV_MIN_STD)
    if detectable_count < MIN_POSITIVE_COUNT:
        raise InputError(
            "training.error.low_contrast",
            count=detectable_count,
            minimum=MIN_POSITIVE_COUNT,
            deviation=OPENCV_MIN_STD,
        )
    return patches[deviations > 0]


def _prepare_backgrounds(
    backgrounds: Iterable[np.ndarray], window_shape: tuple[int, ...]
) -> list[np.ndarray]:
    """Return the backgrounds in which the window fits, in grey and of a bounded size."""
    height, width = window_shape
    images = [
        downscale_image(image, MAX_BACKGROUND_SIDE_PIXELS, interpolation="area")
        for image in convert_to_grey_images("backgrounds", backgrounds)
        if image.shape[0] >= height and image.shape[1] >= width
    ]
    if not images:
        raise InputError("training.error.no_backgrounds", width=width, height=height)
    return images
