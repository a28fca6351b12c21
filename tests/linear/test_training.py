"""Training of every rule: polynomial features, compilation and tracing."""

import pytest
from numpy.testing import assert_allclose

from prlib.datasets.presets import PRESETS
from prlib.linear import BatchPerceptron, HoKashyap, Perceptron
from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.problem import TrainingConfig
from prlib.linear.training import train_rule
from tests.support.linear_problems import make_blobs


@pytest.mark.parametrize("preset_name", ["xor", "rings"])
@pytest.mark.parametrize("estimator_class", [Perceptron, BatchPerceptron, HoKashyap])
def test_quadratic_features_separate_nonlinear_classes(estimator_class, preset_name):
    points = PRESETS[preset_name]()
    linear_model = estimator_class().fit(points.X, points.y)
    quadratic_model = estimator_class(degree=2).fit(points.X, points.y)
    assert linear_model.stop_reason_ != "converged"
    assert quadratic_model.score(points.X, points.y) == 1


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("rule_name", RULE_CATALOGUE)
def test_compilation_and_tracing_do_not_change_result(rule_name, class_count):
    rule = RULE_CATALOGUE[rule_name]
    config = TrainingConfig(degree=2, max_updates=80, margin=float(rule.requires_margin))
    X, labels = make_blobs(24, feature_count=2, class_count=class_count, std=4)
    compiled = train_rule(rule, config, X, labels, class_count)
    traced = train_rule(rule, config, X, labels, class_count, record_trace=True, interpreted=True)

    assert compiled.stop_reason == traced.stop_reason
    assert compiled.update_count == traced.update_count
    assert compiled.epoch_count == traced.epoch_count
    assert_allclose(compiled.weights, traced.weights, atol=1e-10)
    assert compiled.trace is None
    assert len(traced.trace.weights) == traced.update_count + 1
