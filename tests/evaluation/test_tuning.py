"""Tuning applies to every result that says so, and its inner folds respect bursts."""

from dataclasses import replace as replace_fields

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.exceptions import NotFittedError

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import FaceExperiment, ParameterSetting, Tuned, compare
from prlib.evaluation.analysis import SubspaceAnalysis
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from prlib.evaluation.trial_cache import TrialCache
from prlib.recognition import Eigenfaces
from prlib.report.faces.labels import describe_curve
from tests.support.evaluation import get_predictions
from tests.support.face_sets import make_face_set

FACES = make_face_set()
EXPERIMENT = replace(FaceExperiment.default(FACES), tune=True, repeats=1)


def make_burst_faces():
    """Return pairs of near-duplicates whose labels are independent of their pixels."""
    rng = np.random.default_rng(0)
    bursts = np.arange(96) // 2
    images = rng.integers(0, 250, (48, 6, 6))[bursts] + rng.integers(0, 3, (96, 6, 6))
    return FaceSet(images.astype(np.uint8), bursts // 6, bursts=bursts)


@pytest.mark.parametrize("method_name", ["predict", "class_scores"])
def test_unfitted_search_raises_not_fitted_error(method_name):
    with pytest.raises(NotFittedError):
        getattr(Tuned(Eigenfaces(), "n_components", [1]), method_name)(FACES.images)


def test_selected_count_is_the_count_in_effect():
    model = Tuned(Eigenfaces(), "n_components", [200]).fit(FACES.images, FACES.labels)
    assert model.best_value_ == len(FACES.images) - 1


def test_inner_folds_hold_out_whole_bursts():
    faces = make_burst_faces()
    model = Tuned(Eigenfaces(), "n_components", [30])
    assert model.fit(faces.images, faces.labels).accuracies_[0] > 0.7
    assert model.fit(faces.images, faces.labels, faces.bursts).accuracies_[0] < 0.3


@pytest.mark.parametrize("group_bursts", [True, False])
def test_comparison_passes_the_training_bursts_to_the_search(group_bursts, monkeypatch):
    faces = make_burst_faces()
    received_groups = []
    fit = Tuned.fit

    def record_fit(self, X, y, groups=None):
        received_groups.append(groups)
        return fit(self, X, y, groups)

    monkeypatch.setattr(Tuned, "fit", record_fit)
    methods = {"pca": Tuned(Eigenfaces(), "n_components", [5, 30])}
    (trial,) = compare(faces, methods, 6, repeats=1, group_bursts=group_bursts).trials
    expected_groups = faces.bursts[trial.split.train_indices] if group_bursts else None
    np.testing.assert_array_equal(received_groups[0], expected_groups)


def test_single_training_burst_per_person_names_the_cause():
    faces = make_burst_faces()
    with pytest.raises(InputError, match="training images of every person are one burst"):
        Tuned(Eigenfaces(), "n_components", [5]).fit(faces.images, faces.labels, faces.labels)


def test_cache_distinguishes_grouped_bursts_on_equal_splits():
    faces = replace_fields(make_burst_faces(), is_train=np.arange(96) % 12 < 6)
    experiment = replace(FaceExperiment.default(faces), tune=True, methods=("eigenfaces",))
    cache = TrialCache(1)
    create_plan(COMPARISON, experiment, faces).run(cache=cache)
    plan = create_plan(COMPARISON, replace(experiment, group_bursts=False), faces)
    assert plan.get_cached_trials(plan.tasks[0], cache) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curve_name", "method", "parameter", "conditions"),
    [
        ("tptsr.mu", "tptsr", ("n_neighbors", 1), {"value": 0.01}),
        (
            "ablation",
            "bagging_lda",
            ("regularisation", 0.01),
            {"method": "bagged_blocks", "percent": 0},
        ),
    ],
)
def test_curve_at_the_current_settings_equals_the_tuned_comparison(
    curve_name, method, parameter, conditions
):
    overridden_setting = ParameterSetting(method, *parameter)
    experiment = replace(EXPERIMENT, methods=(method,), settings=(overridden_setting,))
    plan = create_plan(curve_name, experiment, FACES)
    curve = plan.run()
    (trial,) = curve.where(**conditions).trials
    comparison = create_plan(COMPARISON, experiment, FACES).run()
    assert trial.tuned_value == comparison.trials[0].tuned_value
    assert list(trial.predicted_labels) == get_predictions(comparison)[0][-1]
    assert "tuned by cross-validation on" in describe_curve(curve_name, plan, curve, "en")


def test_sweep_of_the_tuned_parameter_is_not_tuned():
    plan = create_plan("eigenfaces.n_components", EXPERIMENT, FACES)
    assert all(named.estimator.n_components == named.sweep_value for named in plan.estimators)


def test_fisherfaces_figure_uses_the_tuned_value():
    setting = ParameterSetting("fisherfaces", "regularisation", 0.01)
    experiment = replace(EXPERIMENT, methods=("fisherfaces",), settings=(setting,))
    estimator = experiment.create_estimator("fisherfaces", FACES)
    lda = SubspaceAnalysis.from_experiment(experiment, FACES).fit_lda(estimator)
    (trial,) = create_plan(COMPARISON, experiment, FACES).run().trials
    assert lda.regularisation == trial.tuned_value != 0.01
