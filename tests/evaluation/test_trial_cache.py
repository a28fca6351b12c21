"""A change of settings reruns only the tasks that it affects."""

import pytest
from msgspec.structs import replace

from prlib.evaluation import FaceExperiment, ParameterSetting
from prlib.evaluation.job_queue import Evaluation, EvaluationQueue
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from prlib.evaluation.trial_cache import TrialCache
from prlib.jobs import JobGroup
from tests.support.face_sets import make_face_set

FACES = make_face_set()
EXPERIMENT = FaceExperiment(methods=("eigenfaces", "tptsr"), train_per_person=3, repeats=3)
TASK_COUNT = 6
TIMEOUT_SECONDS = 120


def run_comparison(experiment, cache):
    evaluation = Evaluation(create_plan(COMPARISON, experiment, FACES), cache)
    assert (
        EvaluationQueue(JobGroup()).start_job(COMPARISON, None, [evaluation]).wait(TIMEOUT_SECONDS)
    )
    assert evaluation.is_complete
    return evaluation.results


def count_pending_tasks(experiment, cache, faces=FACES):
    evaluation = Evaluation(create_plan(COMPARISON, experiment, faces), cache)
    return len(evaluation.get_pending_task_indices())


@pytest.fixture(scope="module")
def warm_cache():
    cache = TrialCache(max_megabytes=5)
    run_comparison(EXPERIMENT, cache)
    return cache


@pytest.mark.parametrize(
    ("changes", "expected_task_count"),
    [
        ({}, 0),
        ({"folds": 7, "corruption_kind": "noise", "methods": ("tptsr",)}, 0),
        ({"repeats": 4}, 2),
        ({"methods": ("eigenfaces", "tptsr", "crc")}, 3),
        ({"settings": (ParameterSetting("tptsr", "mu", 0.1),)}, 3),
        ({"seed": 9}, TASK_COUNT),
        ({"corruption_percent": 5}, TASK_COUNT),
        ({"resolution": "half"}, TASK_COUNT),
        ({"tune": True}, TASK_COUNT),
    ],
)
def test_changed_settings_rerun_only_affected_tasks(warm_cache, changes, expected_task_count):
    assert count_pending_tasks(replace(EXPERIMENT, **changes), warm_cache) == expected_task_count


def test_different_face_set_reruns_all_tasks(warm_cache):
    assert count_pending_tasks(EXPERIMENT, warm_cache, make_face_set(seed=1)) == TASK_COUNT


def test_different_corruption_seed_reruns_same_split():
    experiment = replace(EXPERIMENT, protocol="first", corruption_percent=20)
    cache = TrialCache(max_megabytes=5)
    run_comparison(experiment, cache)
    assert count_pending_tasks(experiment, cache) == 0
    assert count_pending_tasks(replace(experiment, seed=1), cache) == 2


def test_cache_eviction_keeps_job_results():
    cache = TrialCache(max_megabytes=0.006)
    assert len(run_comparison(EXPERIMENT, cache).trials) == TASK_COUNT
    assert 0 < count_pending_tasks(EXPERIMENT, cache) < TASK_COUNT
