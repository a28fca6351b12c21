"""An evaluation that exceeds a limit is rejected before its memory is allocated."""

import tracemalloc

import numpy as np
import pytest

from prlib.datasets import FaceSet
from prlib.errors import LimitExceededError
from prlib.evaluation import EvaluationLimits, FaceExperiment, compare
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from prlib.recognition import RBFSVM
from tests.support.face_sets import make_face_set
from tests.support.memory_limit import run_with_memory_limit

METHODS = {"svm": RBFSVM()}  # It needs the Gram matrix of the training images.
MAX_PEAK_BYTES = 20_000_000
SIZE_ERROR_KEY = "faces.error.size_limit"
MEMORY_ERROR_KEY = "faces.error.memory_limit"

SETUP_CODE = """
import numpy as np
from prlib.datasets import FaceSet
from prlib.evaluation import FaceExperiment, compare
from prlib.recognition import Eigenfaces
from prlib.report.faces import rerun

large_set = FaceSet(np.zeros((20_000, 4, 4), np.uint8), np.arange(20_000) // 10)
small_set = FaceSet(large_set.images[:400], large_set.labels[:400])

def run_experiment(**settings):
    rerun(FaceExperiment(large_set.digest, **settings), large_set, "en")
"""


@pytest.mark.slow
def test_oversized_evaluations_are_rejected_under_memory_limit():
    expected_error_keys = {
        "run_experiment(protocol='leave_one_out')": SIZE_ERROR_KEY,
        "run_experiment(train_per_person=1, repeats=100, contents=('black',))": SIZE_ERROR_KEY,
        "run_experiment(methods=('rbf_svm',), train_per_person=9, repeats=1)": MEMORY_ERROR_KEY,
        "compare(small_set, {'pca': Eigenfaces()}, repeats=10**9)": SIZE_ERROR_KEY,
        "compare(small_set, {'pca': Eigenfaces()}, size=(3000, 3000))": MEMORY_ERROR_KEY,
    }
    assert run_with_memory_limit(SETUP_CODE, expected_error_keys) == expected_error_keys


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"repeats": 10**9}, "too large"),
        ({"protocol": "leave_one_out"}, "too large"),
        ({"train_per_person": 9, "repeats": 1}, "would require about"),
    ],
)
def test_rejection_states_limit_and_allocates_little_memory(options, expected_message):
    faces = FaceSet(np.zeros((20_000, 4, 4), np.uint8), np.arange(20_000) // 10)
    tracemalloc.start()
    try:
        with pytest.raises(LimitExceededError, match=expected_message):
            compare(faces, METHODS, **options)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < MAX_PEAK_BYTES


def test_limits_can_be_lowered_or_disabled():
    faces = make_face_set()
    options = {"train_per_person": 2, "repeats": 2}
    with pytest.raises(LimitExceededError, match="is 72, and the limit is 71"):
        compare(faces, METHODS, limits=EvaluationLimits(max_size=71), **options)
    assert len(compare(faces, METHODS, limits=None, **options).trials) == 2


@pytest.mark.parametrize("protocol", ["random", "kfold"])
def test_thirteen_thousand_small_faces_are_within_the_default_limits(protocol):
    faces = FaceSet(np.zeros((13_000, 19, 15), np.uint8), np.arange(13_000) // 13)
    experiment = FaceExperiment(protocol=protocol, external_methods=("absent:Method",))
    plan = create_plan(COMPARISON, experiment, faces)
    assert len(plan.tasks) == 5 * len(plan.splits)
