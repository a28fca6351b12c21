"""Background execution of evaluation plans as cancellable jobs."""

import itertools
import threading
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from prlib.evaluation.evaluation_plan import EvaluationPlan
from prlib.evaluation.results import EvaluationResults
from prlib.evaluation.scheduler import JobScheduler, get_default_scheduler
from prlib.evaluation.trial_cache import TrialCache, estimate_trial_bytes
from prlib.jobs import Job, JobCancelledError, JobGroup
from prlib.locales import Message

LONG_TASK_SECONDS = 0.7
"""A job moves to the long-task pool once one of its tasks uses more CPU time than this."""

# A job on a larger face set starts in the long-task pool.
_LARGE_FACE_SET_IMAGES = 1_000


class Evaluation:
    """A plan and the trials of its completed tasks, which outlive a cancelled job.

    Args:
        plan: The plan.
        cache: Supplies the trials of tasks that have run before, and receives new ones.

    Attributes:
        plan: The plan.
        task_count: Total number of tasks, including cached ones.
    """

    def __init__(self, plan: EvaluationPlan, cache: TrialCache) -> None:
        self.plan = plan
        self.task_count = len(plan.tasks)
        self._cache = cache
        self._trials_by_task = {
            task_index: trials
            for task_index, task in enumerate(plan.tasks)
            if (trials := plan.get_cached_trials(task, cache)) is not None
        }
        self._results: EvaluationResults | None = None
        self._results_task_count = 0

    @property
    def completed_task_count(self) -> int:
        """Number of tasks whose trials are available."""
        return len(self._trials_by_task)

    @property
    def is_complete(self) -> bool:
        """Whether the trials of all tasks are available."""
        return self.completed_task_count == self.task_count

    @property
    def results(self) -> EvaluationResults:
        """The results so far. The same object is returned until another task completes."""
        trials_by_task = self._trials_by_task.copy()  # Workers insert concurrently.
        if self._results is None or self._results_task_count != len(trials_by_task):
            self._results = self.plan.collect_results(itertools.chain(*trials_by_task.values()))
            self._results_task_count = len(trials_by_task)
        return self._results

    def get_pending_task_indices(self) -> list[int]:
        """Return the indices in ``plan.tasks`` of the tasks that have not completed."""
        return [index for index in range(self.task_count) if index not in self._trials_by_task]

    def get_byte_count(self) -> int:
        """Estimate the memory of the trials."""
        return sum(map(estimate_trial_bytes, self._trials_by_task.copy().values()))

    def run_task(self, task_index: int) -> None:
        """Complete one task, from the cache if another job has run it meanwhile. Thread-safe."""
        task = self.plan.tasks[task_index]
        trials = self.plan.get_cached_trials(task, self._cache)
        if trials is None:
            trials = task.run(self.plan.get_task_inputs(task))
            self._cache.put(self.plan.get_cache_key(task), trials)
        self._trials_by_task[task_index] = trials
        if self.is_complete:
            self.plan.release_probes()


def count_tasks(evaluations: Sequence[Evaluation]) -> tuple[int, int]:
    """Return the completed and the total number of tasks of `evaluations`."""
    return (
        sum(evaluation.completed_task_count for evaluation in evaluations),
        sum(evaluation.task_count for evaluation in evaluations),
    )


class _QueueEntry:
    """The unsubmitted tasks and the CPU time of one job."""

    job: Job[None]

    def __init__(self, evaluations: Sequence[Evaluation]) -> None:
        self.evaluations = evaluations
        tasks = [
            (task_index / evaluation.task_count, evaluation, task_index)
            for evaluation in evaluations
            for task_index in evaluation.get_pending_task_indices()
        ]
        # Interleave the plans, so that each has a partial result early.
        tasks.sort(key=lambda task: task[0])
        self.pending_tasks = deque(task[1:] for task in tasks)
        self.worker_count = min(evaluation.plan.worker_count for evaluation in evaluations)
        self.has_long_tasks = any(
            len(evaluation.plan.faces.labels) > _LARGE_FACE_SET_IMAGES for evaluation in evaluations
        )
        self.cpu_seconds = 0.0
        self.error: Exception | None = None

    @property
    def is_active(self) -> bool:
        is_complete = all(evaluation.is_complete for evaluation in self.evaluations)
        return self.job.is_running and self.error is None and not is_complete

    def report_progress(self) -> None:
        completed_count, total_count = count_tasks(self.evaluations)
        message = Message("faces.job.running", completed=completed_count, total=total_count)
        with suppress(JobCancelledError):
            self.job.report_progress(completed_count / total_count, message)


class EvaluationQueue:
    """The evaluation jobs of one user. They run without being polled, the newest first.

    The queue submits the tasks of one job at a time, so starting more jobs does not increase a
    user's share of the scheduler.

    Args:
        jobs: The group that owns the jobs, and cancels them.
        scheduler: Runs the tasks. Defaults to the process-wide scheduler.

    Attributes:
        scheduler: The scheduler.
    """

    def __init__(self, jobs: JobGroup, scheduler: JobScheduler | None = None) -> None:
        self.scheduler = scheduler or get_default_scheduler()
        self._jobs = jobs
        self._entries: list[_QueueEntry] = []
        self._submitted_counts: Counter[bool] = Counter()  # Queued or running, by `is_long`.
        self._state_changed = threading.Condition()

    @property
    def running_jobs(self) -> list[Job[None]]:
        """The jobs that have incomplete tasks, in the order in which they are served."""
        with self._state_changed:
            return [entry.job for entry in self._entries if entry.is_active]

    def start_job(self, name: str, inputs: object, evaluations: Sequence[Evaluation]) -> Job[None]:
        """Start a job that completes evaluations, ahead of the queue's other jobs.

        Args:
            name: See `JobGroup.start`.
            inputs: See `JobGroup.start`.
            evaluations: At least one. They receive the trials, also of the tasks that are running
                when the job is cancelled.

        Returns:
            The job. It fails with any unexpected exception of a task.
        """
        entry = _QueueEntry(evaluations)
        with self._state_changed:
            entry.job = self._jobs.start(name, inputs, lambda _job: self._wait_for_entry(entry))
            entry.report_progress()
            self._entries.insert(0, entry)
            self._submit_tasks()
        return entry.job

    def prioritise_job(self, job: Job[None]) -> None:
        """Move `job` to the front of the queue, if it is in the queue."""
        with self._state_changed:
            self._entries.sort(key=lambda entry: entry.job is not job)
            self._submit_tasks()

    def _wait_for_entry(self, entry: _QueueEntry) -> None:
        # An active entry implies a submitted task, whose end wakes this thread after a `cancel`.
        with self._state_changed:
            self._state_changed.wait_for(lambda: not entry.is_active)
        if entry.error:
            raise entry.error

    def _submit_tasks(self) -> None:
        """Submit tasks up to the plan's concurrency. The caller must hold the lock."""
        self._entries = [entry for entry in self._entries if entry.is_active]
        for entry in self._entries:
            is_long = entry.has_long_tasks
            while entry.pending_tasks:
                if self._submitted_counts[is_long] >= entry.worker_count:
                    return
                self._submitted_counts[is_long] += 1
                run_task = partial(self._run_task, entry, *entry.pending_tasks.popleft(), is_long)
                self.scheduler.submit(run_task, priority=entry.cpu_seconds, is_long=is_long)

    def _run_task(
        self, entry: _QueueEntry, evaluation: Evaluation, task_index: int, is_long: bool
    ) -> None:
        start_time = self.scheduler.cpu_clock()
        try:
            if entry.is_active:
                evaluation.run_task(task_index)
        except Exception as error:  # Re-raised in the job's thread.
            entry.error = error
        task_seconds = self.scheduler.cpu_clock() - start_time

        with self._state_changed:
            entry.cpu_seconds += task_seconds
            entry.has_long_tasks |= task_seconds > LONG_TASK_SECONDS
            entry.report_progress()
            self._submitted_counts[is_long] -= 1
            self._submit_tasks()
            self._state_changed.notify_all()
