"""Evaluation jobs. Most tests use manual executors and a fake clock, so they are deterministic."""

from functools import partial

import pytest

from prlib.evaluation import EvaluationPlan, FaceExperiment, Splitter
from prlib.evaluation.job_queue import LONG_TASK_SECONDS, Evaluation, EvaluationQueue
from prlib.evaluation.plan_builders import create_plan
from prlib.evaluation.scheduler import JobScheduler
from prlib.evaluation.task import NamedEstimator
from prlib.evaluation.trial_cache import TrialCache
from prlib.jobs import JobGroup
from tests.support.evaluation import ManualExecutor, get_predictions, make_spy_classifier
from tests.support.face_sets import make_face_set
from tests.support.fake_clock import FakeClock

FACES = make_face_set()
TASK_COUNT = 10
WORKER_COUNT = 2
TIMEOUT_SECONDS = 120


@pytest.fixture
def short_task_pool():
    return ManualExecutor()


@pytest.fixture
def long_task_pool():
    return ManualExecutor()


@pytest.fixture
def scheduler(short_task_pool, long_task_pool):
    return JobScheduler(short_task_pool, long_task_pool, cpu_clock=FakeClock())


@pytest.fixture
def queue(scheduler):
    return EvaluationQueue(JobGroup(), scheduler)


def create_evaluation(on_fit=None, *, worker_count=WORKER_COUNT, faces=FACES):
    """Return an evaluation of `TASK_COUNT` fits, and the calls of its classifier."""
    classifier, calls = make_spy_classifier(on_fit)
    plan = EvaluationPlan(faces, [NamedEstimator("spy", classifier)], Splitter(repeats=TASK_COUNT))
    plan.worker_count = worker_count
    return Evaluation(plan, TrialCache(max_megabytes=5)), calls


def start_user_job(scheduler, on_fit=None, **options):
    """Start a job in a new user's queue, and return its evaluation."""
    evaluation, _ = create_evaluation(on_fit, **options)
    EvaluationQueue(JobGroup(), scheduler).start_job("job", None, [evaluation])
    return evaluation


def test_job_on_default_scheduler_matches_synchronous_run():
    experiment = FaceExperiment(methods=("eigenfaces", "tptsr"), repeats=2)
    plans = [create_plan(name, experiment, FACES) for name in ("training_size", "noise")]
    evaluations = [Evaluation(plan, TrialCache(max_megabytes=5)) for plan in plans]
    job = EvaluationQueue(JobGroup()).start_job("curves", None, evaluations)
    assert job.wait(TIMEOUT_SECONDS)
    assert job.status == "completed"
    for plan, evaluation in zip(plans, evaluations, strict=True):
        assert get_predictions(evaluation.results) == get_predictions(plan.run())


def test_job_reports_progress_and_completes_without_polling(queue, short_task_pool):
    evaluation, _ = create_evaluation()
    job = queue.start_job("job", None, [evaluation])
    assert evaluation.results.trials == []
    short_task_pool.run_next()
    assert job.progress == (0.1, "1 of 10 fits completed")
    assert len(evaluation.results.trials) == 1

    short_task_pool.run_until_idle()
    assert evaluation.is_complete
    assert job.wait(TIMEOUT_SECONDS)
    assert queue.running_jobs == []


def test_cancelled_job_keeps_results_and_resumes_without_refitting(queue, short_task_pool):
    evaluation, calls = create_evaluation()
    job = queue.start_job("job", None, [evaluation])
    short_task_pool.run_next()
    job.cancel()
    short_task_pool.run_until_idle()
    assert len(evaluation.results.trials) == 1

    queue.start_job("job", None, [evaluation])
    short_task_pool.run_until_idle()
    assert [trial.repeat for trial in evaluation.results.trials] == list(range(TASK_COUNT))
    assert len(calls.fit_inputs) == TASK_COUNT


def test_task_running_at_cancellation_keeps_its_result(queue, short_task_pool):
    evaluation, _ = create_evaluation(on_fit=lambda: job.cancel())
    job = queue.start_job("job", None, [evaluation])
    short_task_pool.run_until_idle()
    assert job.status == "cancelled"
    assert evaluation.completed_task_count == 1


def test_newest_or_prioritised_job_runs_first_and_others_follow(queue, short_task_pool):
    old_evaluation, _ = create_evaluation(worker_count=1)
    new_evaluation, _ = create_evaluation(worker_count=1)
    old_job = queue.start_job("old", None, [old_evaluation])
    new_job = queue.start_job("new", None, [new_evaluation])
    assert queue.running_jobs == [new_job, old_job]
    for _ in range(4):
        short_task_pool.run_next()
    assert (old_evaluation.completed_task_count, new_evaluation.completed_task_count) == (1, 3)

    queue.prioritise_job(old_job)
    while not old_evaluation.is_complete:
        short_task_pool.run_next()
    assert new_evaluation.completed_task_count == 4
    short_task_pool.run_until_idle()
    assert new_evaluation.is_complete


def test_more_jobs_do_not_increase_share_of_one_user(scheduler, queue, short_task_pool):
    evaluations = [create_evaluation()[0] for _ in range(5)]
    for index, evaluation in enumerate(evaluations):
        queue.start_job(f"job-{index}", None, [evaluation])
    other_evaluation = start_user_job(scheduler)
    while not other_evaluation.is_complete:
        short_task_pool.run_next()
    assert sum(evaluation.completed_task_count for evaluation in evaluations) == TASK_COUNT


def test_job_with_least_cpu_time_runs_first(scheduler, short_task_pool):
    advance_clock = scheduler.cpu_clock.advance
    expensive_evaluation = start_user_job(scheduler, partial(advance_clock, 0.5), worker_count=1)
    cheap_evaluation = start_user_job(scheduler, partial(advance_clock, 0.01), worker_count=1)
    while not cheap_evaluation.is_complete:
        short_task_pool.run_next()
    assert expensive_evaluation.completed_task_count == 1


def test_job_with_long_tasks_moves_to_long_task_pool(scheduler, short_task_pool, long_task_pool):
    advance_clock = partial(scheduler.cpu_clock.advance, 2 * LONG_TASK_SECONDS)
    slow_evaluation = start_user_job(scheduler, advance_clock)
    fast_evaluation = start_user_job(scheduler)
    short_task_pool.run_until_idle()
    assert fast_evaluation.is_complete
    assert slow_evaluation.completed_task_count == WORKER_COUNT

    long_task_pool.run_until_idle()
    assert slow_evaluation.is_complete


def test_job_on_large_face_set_starts_in_long_task_pool(scheduler, short_task_pool, long_task_pool):
    start_user_job(scheduler, faces=make_face_set((501, 500), shape=(2, 2)))
    assert not short_task_pool.pending_calls
    assert len(long_task_pool.pending_calls) == WORKER_COUNT


def test_task_exception_fails_its_job_and_no_other(queue, short_task_pool):
    def raise_key_error():
        raise KeyError("missing")

    other_evaluation, _ = create_evaluation()
    queue.start_job("other", None, [other_evaluation])
    job = queue.start_job("failing", None, [create_evaluation(raise_key_error)[0]])
    short_task_pool.run_until_idle()
    assert job.wait(TIMEOUT_SECONDS)
    assert isinstance(job.error, KeyError)
    assert other_evaluation.is_complete
