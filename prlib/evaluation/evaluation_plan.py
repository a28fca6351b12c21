"""Decomposition of an evaluation into tasks, and their synchronous execution with joblib."""

import hashlib
import math
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from time import perf_counter

import joblib
import numpy as np

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation.blas import limit_blas_threads
from prlib.evaluation.corruption import NO_CORRUPTION, Spoil
from prlib.evaluation.estimator_adapter import group_by_shared_fit, is_rotation_invariant
from prlib.evaluation.limits import DEFAULT_LIMITS, EvaluationLimits, estimate_fit_megabytes
from prlib.evaluation.probe_cache import ProbeCache
from prlib.evaluation.results import EvaluationResults
from prlib.evaluation.splits import Splitter
from prlib.evaluation.task import EvaluationTask, NamedEstimator, TaskInputs
from prlib.evaluation.trial import Trial
from prlib.evaluation.trial_cache import TrialCache
from prlib.recognition import GramBasis

type ProgressCallback = Callable[[int, int], object]
"""Called with ``(completed_count, total_count)`` after each fit."""

# Memory budget of the fits of one plan that run concurrently.
_MAX_CONCURRENT_MEGABYTES = 1_500
# Above this image count, factorising the Gram matrix of all images costs more than it saves.
_MAX_GRAM_BASIS_IMAGES = 1_500


@cache
def get_cpu_count() -> int:
    """Return the number of CPU cores available to this process."""
    return joblib.cpu_count()


class EvaluationPlan:
    """The tasks that evaluate every estimator on every split at every corruption level.

    Constructing a plan validates it and generates the splits, but fits nothing.

    Args:
        faces: The face set, already at the resolution to evaluate.
        estimators: The estimators to evaluate.
        splitter: Generates the splits. Its seed also seeds the corruptions.
        corruptions: The corruptions of the test images.
        condition_columns: See `EvaluationResults`.
        keep_scores: Whether to keep the scores that the CMC and ROC curves require.
        share_computation: Whether estimators may share Gram coordinates and fits. The predictions
            are the same either way.
        limits: Size and memory limits, or None to disable them.

    Attributes:
        splits: The splits, in the order of `Splitter.split`.
        tasks: The tasks, ordered by repeat.
        worker_count: Maximum number of tasks to run concurrently, given their memory.

    Raises:
        InputError: If `estimators` is empty, or `faces` cannot be split.
        LimitExceededError: If the plan exceeds `limits`.
    """

    def __init__(
        self,
        faces: FaceSet,
        estimators: Sequence[NamedEstimator],
        splitter: Splitter,
        corruptions: Sequence[Spoil] = (NO_CORRUPTION,),
        *,
        condition_columns: tuple[str, ...] = ("train_per_person",),
        keep_scores: bool = False,
        share_computation: bool = True,
        limits: EvaluationLimits | None = DEFAULT_LIMITS,
    ) -> None:
        if not estimators:
            raise InputError("faces.error.no_methods")
        self.faces = faces
        self.estimators = estimators
        self.splitter = splitter
        self.corruptions = tuple(corruptions)
        self.condition_columns = condition_columns

        image_count = len(faces.images)
        pixel_count = math.prod(faces.images.shape[1:])
        if limits:
            # Check before splitting, since the splits themselves can exhaust the memory.
            trial_count = splitter.get_max_split_count(faces) * len(estimators) * len(corruptions)
            limits.check_size(trial_count * image_count)
        self.splits = splitter.split(faces)

        fit_megabytes = self._estimate_fit_megabytes()
        if limits:
            limits.check_memory(fit_megabytes)
        self.worker_count = min(max(_MAX_CONCURRENT_MEGABYTES // fit_megabytes, 1), get_cpu_count())
        self.tasks = self._create_tasks(keep_scores, share_computation)

        # Corrupted images lie outside the span of the face set. Gram coordinates also save time
        # only if they have far fewer dimensions than the images have pixels.
        self._has_corruption = any(corruption.percent for corruption in corruptions)
        self._can_use_gram_basis = (
            share_computation
            and not self._has_corruption
            and image_count <= min(pixel_count / 2, _MAX_GRAM_BASIS_IMAGES)
        )
        self._gram_inputs: TaskInputs | None = None
        self._gram_lock = threading.Lock()
        self._pixel_inputs = TaskInputs(
            faces.images, faces.labels, splitter.get_bursts(faces), ProbeCache()
        )

    def run(
        self,
        progress: ProgressCallback | None = None,
        n_jobs: int | None = None,
        cache: TrialCache | None = None,
    ) -> EvaluationResults:
        """Run all tasks, on threads unless `joblib.parallel_config` selects another backend.

        Args:
            progress: Called after each task.
            n_jobs: Number of concurrent tasks. Defaults to joblib's configuration, or else to
                `worker_count`.
            cache: Supplies the trials of tasks that other plans have run, and receives new ones.

        Returns:
            The results of all tasks.
        """
        _, configured_n_jobs = joblib.parallel.get_active_backend()
        n_jobs = n_jobs or configured_n_jobs or self.worker_count
        parallel = joblib.Parallel(n_jobs, prefer="threads", return_as="generator")
        cached_trials = [
            self.get_cached_trials(task, cache) if cache else None for task in self.tasks
        ]
        trials: list[Trial] = []
        with limit_blas_threads():
            calls = [
                joblib.delayed(task.run)(self.get_task_inputs(task))
                for task, task_trials in zip(self.tasks, cached_trials, strict=True)
                if task_trials is None
            ]
            new_trials = parallel(calls)
            for index, (task, cached) in enumerate(zip(self.tasks, cached_trials, strict=True)):
                task_trials = cached or next(new_trials)
                if cache and not cached:
                    cache.put(self.get_cache_key(task), task_trials)
                trials += task_trials
                if progress:
                    progress(index + 1, len(self.tasks))
            next(new_trials, None)  # joblib warns about a generator that is not exhausted.
        self.release_probes()
        return self.collect_results(trials)

    def release_probes(self) -> None:
        """Free the corrupted test images that the tasks have shared."""
        self._pixel_inputs.probe_cache.clear()

    def get_task_inputs(self, task: EvaluationTask) -> TaskInputs:
        """Return the argument of ``task.run``, computing the Gram coordinates on first use."""
        if not self._uses_gram_basis(task):
            return self._pixel_inputs
        with self._gram_lock:
            if self._gram_inputs is None:
                self._gram_inputs = self._compute_gram_inputs()
            return self._gram_inputs

    def get_cache_key(self, task: EvaluationTask) -> Hashable:
        """Return a key that is equal, across plans, for tasks that produce the same trials."""
        split = task.split
        index_bytes = split.train_indices.tobytes() + b"|" + split.test_indices.tobytes()
        split_key = (hashlib.sha256(index_bytes).digest(), split.train_per_person, split.repeat)
        corruption_key = (task.corruptions, task.seed) if self._has_corruption else None
        group_key = self._group_hashes[id(task.group)]
        bursts = self._pixel_inputs.bursts
        data_key = (self.faces.digest, None if bursts is None else self._burst_hash)
        return data_key, split_key, group_key, corruption_key, task.keep_scores

    def get_cached_trials(self, task: EvaluationTask, cache: TrialCache) -> list[Trial] | None:
        """Return the trials of `task` from `cache`, where they may have scores, or None."""
        trials = cache.get(self.get_cache_key(task))
        if trials is None and not task.keep_scores:
            return cache.get(self.get_cache_key(replace(task, keep_scores=True)))
        return trials

    def collect_results(self, trials: Iterable[Trial]) -> EvaluationResults:
        """Assemble results from trials.

        Args:
            trials: Some or all of the plan's trials, in any order.

        Returns:
            Results ordered by estimator, training size, corruption level and repeat.
        """
        estimator_indices = {
            (estimator.name, estimator.sweep_value): index
            for index, estimator in enumerate(self.estimators)
        }
        training_sizes = list(dict.fromkeys(split.train_per_person for split in self.splits))

        def get_sort_key(trial: Trial) -> tuple[int, ...]:
            return (
                estimator_indices[trial.method, trial.sweep_value],
                training_sizes.index(trial.split.train_per_person),
                trial.corruption.percent,
                trial.repeat,
            )

        return EvaluationResults(sorted(trials, key=get_sort_key), self.condition_columns)

    def get_probe_images(self, corruption: Spoil, count: int) -> np.ndarray:
        """Return test images of the first split, exactly as the estimators receive them.

        Args:
            corruption: The corruption to apply.
            count: Maximum number of images.

        Returns:
            `uint8` array of shape (n_images, height, width).
        """
        images = self.faces.images[self.splits[0].test_indices[:count]]
        return corruption.apply(images, self.splitter.seed)

    def _estimate_fit_megabytes(self) -> int:
        split = max(self.splits, key=lambda split: len(split.train_indices))
        test_count = max(len(split.test_indices) for split in self.splits)
        class_count = self.faces.person_count
        return max(
            estimate_fit_megabytes(
                named.estimator,
                self.faces.images.shape[1:],
                train_count=len(split.train_indices),
                test_count=test_count,
                class_count=class_count,
            )
            for named in self.estimators
        )

    def _create_tasks(self, keep_scores: bool, share_fits: bool) -> list[EvaluationTask]:
        if share_fits:
            index_groups = group_by_shared_fit([named.estimator for named in self.estimators])
        else:
            index_groups = [[index] for index in range(len(self.estimators))]
        groups = [tuple(self.estimators[index] for index in indices) for indices in index_groups]
        # Order by repeat, so that every point of a curve has a partial result early.
        return [
            EvaluationTask(group, split, self.corruptions, self.splitter.seed, keep_scores)
            for split in sorted(self.splits, key=lambda split: split.repeat)
            for group in groups
        ]

    @cached_property
    def _group_hashes(self) -> dict[int, str]:
        """Content hash of each estimator group by `id`. The tasks of all splits share a group."""
        groups = {id(task.group): task.group for task in self.tasks}
        return {group_id: _hash_group(group) for group_id, group in groups.items()}

    @cached_property
    def _burst_hash(self) -> str:
        return joblib.hash(self.faces.bursts)

    def _uses_gram_basis(self, task: EvaluationTask) -> bool:
        return self._can_use_gram_basis and is_rotation_invariant(task.group[0].estimator)

    def _compute_gram_inputs(self) -> TaskInputs:
        start_time = perf_counter()
        with limit_blas_threads():
            basis = GramBasis(self.faces.images.reshape(len(self.faces.images), -1))
        task_count = sum(map(self._uses_gram_basis, self.tasks))
        seconds_per_task = (perf_counter() - start_time) / task_count
        return self._pixel_inputs._replace(
            samples=basis.coordinates, preprocessing_seconds=seconds_per_task
        )


def _hash_group(group: tuple[NamedEstimator, ...]) -> str:
    # The user's estimator need not be picklable. Its name identifies it within one command.
    return joblib.hash([named.name if named.is_external else named for named in group])
