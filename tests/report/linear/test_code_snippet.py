"""The generated script, which must reproduce the results of the lab."""

import re

import numpy as np
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose

from prlib.experiments.serialization import EXPERIMENT_FILE_NAME, encode_experiment
from prlib.linear.catalogue import RULE_NAMES
from prlib.linear.comparison import compare_data_sets, compare_rules
from prlib.linear.data_sets import get_selected_data_set
from prlib.linear.experiment import DataSet
from prlib.report.linear.code_snippet import generate_code_snippet
from tests.support.linear_problems import get_weights, make_blobs, make_experiment


@pytest.mark.parametrize(
    ("points", "settings"),
    [
        pytest.param("duda", {}, id="defaults"),
        pytest.param(
            "overlapping",
            {"degree": 2, "max_updates": 300, "rescale": True, "step": 0.5, "margin": 1.0},
            id="non-default settings",
        ),
        pytest.param(
            "three_in_a_row",
            {"lms_step": 0.01, "lms_decay": False, "descent_step": 1e-4, "ho_kashyap_step": 0.5},
            id="explicit steps",
        ),
        pytest.param(
            [(0, 1, 3), (2, 2, 1), (3, 0, 3)], {"lms_decay": False}, id="non-consecutive classes"
        ),
        pytest.param(
            make_blobs(700, feature_count=2, class_count=2, std=3), {}, id="points from file"
        ),
    ],
)
def test_snippet_reproduces_results(points, settings, tmp_path, monkeypatch):
    experiment = make_experiment(points, rules=RULE_NAMES, **settings)
    (tmp_path / EXPERIMENT_FILE_NAME).write_bytes(encode_experiment(experiment))
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(generate_code_snippet(experiment), namespace)

    for model, run in zip(namespace["models"], compare_rules(experiment).runs, strict=True):
        margins = model.margins(namespace["X"], namespace["y"])
        assert_allclose(get_weights(model), run.weights)
        assert model.n_updates_ == run.result.update_count
        assert model.stop_reason_ == run.result.stop_reason
        assert np.sum(margins <= 0) == run.error_count


def test_snippet_prints_test_errors_of_each_data_set(tmp_path, monkeypatch, capsys):
    large = get_selected_data_set(make_experiment(make_blobs(300, 4, class_count=3, std=4)))
    experiment = replace(
        make_experiment(
            "overlapping", rules=("pocket", "fisher"), test_share=0.3, start_weights=(1.0,)
        ),
        test_points=((0.0, 0.0, 4),),
        other_data_sets=(replace(large, name='"); raise SystemExit #\n'), DataSet()),
    )
    (tmp_path / EXPERIMENT_FILE_NAME).write_bytes(encode_experiment(experiment))
    monkeypatch.chdir(tmp_path)
    exec(generate_code_snippet(experiment), {})

    comparisons = [result.comparison for result in compare_data_sets(experiment)[:2]]
    expected = [str(item.count_test_errors(run)) for item in comparisons for run in item.runs]
    assert re.findall(r"Test errors: (\d+)", capsys.readouterr().out) == expected
