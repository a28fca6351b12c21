import dataclasses

import pytest
from msgspec.structs import replace
from pandas.testing import assert_series_equal

from prlib.datasets.faces.origin import FaceSetOrigin, FunctionReference
from prlib.evaluation import CATALOGUE, FaceExperiment, ParameterSetting
from prlib.evaluation.plan_builders import COMPARISON
from prlib.experiments.faces import create_experiment_plans
from prlib.report.faces import generate_code_snippet
from tests.support.face_sets import make_face_set

ORIGIN = FaceSetOrigin(FunctionReference("tests.support.face_sets", "make_face_set"))
FACES = dataclasses.replace(make_face_set(), origin=ORIGIN)
EXPERIMENT = replace(FaceExperiment.default(FACES), repeats=2, contents=())


@pytest.mark.filterwarnings("ignore:.*two or more training images")
@pytest.mark.parametrize(
    "changes",
    [
        pytest.param(
            {"contents": ("classic", "texture", "ablation", "bagging_lda.grid", "training_size")},
            marks=pytest.mark.slow,
        ),
        {"methods": tuple(CATALOGUE), "protocol": "first", "corruption_percent": 20, "seed": 3},
        pytest.param(
            {"protocol": "kfold", "folds": 3, "seed": 5, "tune": True, "resolution": "half"},
            marks=pytest.mark.slow,
        ),
        {
            "protocol": "leave_one_out",
            "methods": ("crc",),
            "settings": (ParameterSetting("crc", "mu", 1.0),),
        },
    ],
    ids=["curves", "corruption", "tuning", "parameter_setting"],
)
def test_snippet_reproduces_accuracies(changes, capsys):
    experiment = replace(EXPERIMENT, **changes)
    namespace = {}
    exec(generate_code_snippet(experiment, FACES), namespace)
    assert "mean" in capsys.readouterr().out

    for plan_name, plan in create_experiment_plans(experiment, FACES).items():
        variable_name = "results" if plan_name == COMPARISON else plan_name.replace(".", "_")
        accuracies = namespace[variable_name].table["accuracy"]
        assert_series_equal(accuracies, plan.run().table["accuracy"], check_exact=True)
