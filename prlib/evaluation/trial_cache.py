"""Cache of completed tasks, so that a change of settings reruns only the affected fits."""

import threading
from collections.abc import Hashable

from cachetools import LRUCache

from prlib.evaluation.trial import Trial

_BYTES_PER_MEGABYTE = 1_000_000
_TRIAL_OVERHEAD_BYTES = 1_000


class TrialCache:
    """A thread-safe LRU cache of each task's trials. Trials contain no images.

    Args:
        max_megabytes: Capacity, measured by the estimated size of the trials.
    """

    def __init__(self, max_megabytes: float) -> None:
        self._entries: LRUCache[Hashable, list[Trial]] = LRUCache(
            max_megabytes * _BYTES_PER_MEGABYTE, getsizeof=estimate_trial_bytes
        )
        self._lock = threading.Lock()

    def get_byte_count(self) -> int:
        """Estimate the memory of the stored trials."""
        return int(self._entries.currsize)

    def get(self, key: Hashable) -> list[Trial] | None:
        """Return the trials stored under `key`, or None on a cache miss."""
        with self._lock:
            return self._entries.get(key)

    def put(self, key: Hashable, trials: list[Trial]) -> None:
        """Store the trials of one task, unless they alone exceed the capacity.

        Args:
            key: Result of `EvaluationPlan.get_cache_key`.
            trials: Result of `EvaluationTask.run`.
        """
        with self._lock:
            if estimate_trial_bytes(trials) <= self._entries.maxsize:
                self._entries[key] = trials


def estimate_trial_bytes(trials: list[Trial]) -> int:
    """Estimate the memory of the trials of one task."""
    # The trials of a task share one split and one array of true labels.
    split = trials[0].split
    label_bytes = trials[0].true_labels.nbytes
    shared_bytes = split.train_indices.nbytes + split.test_indices.nbytes + label_bytes
    score_bytes = sum(trial.score_summary.nbytes for trial in trials if trial.score_summary)
    return shared_bytes + score_bytes + len(trials) * (label_bytes + _TRIAL_OVERHEAD_BYTES)
