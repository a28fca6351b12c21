"""The accuracy curves. The classic figures are checked on ORL."""

import pytest
from msgspec.structs import replace

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import CURVES, FaceExperiment, ParameterSetting, compare
from prlib.evaluation.plan_builders import create_plan
from prlib.recognition import TPTSR, BaggingLDA, Eigenfaces
from tests.support.face_sets import make_face_set

FACES = make_face_set()
EXPERIMENT = replace(FaceExperiment.default(FACES), repeats=2)


def compute_curve(curve_name, experiment=EXPERIMENT, faces=FACES):
    """Return the mean accuracies of a curve, indexed by (method, x value)."""
    results = create_plan(curve_name, experiment, faces).run()
    return results.summary.set_index(["method", results.condition_columns[-1]])["mean"]


def compute_mean_accuracy(estimator, train_per_person=3, **options):
    results = compare(FACES, {"method": estimator}, train_per_person, repeats=2, **options)
    return results.summary["mean"].item()


@pytest.mark.parametrize("curve_name", CURVES)
def test_curve_has_at_least_three_distinct_points(curve_name):
    curve = compute_curve(curve_name).dropna()
    assert curve.index.get_level_values(1).nunique() >= 3
    assert curve.index.is_unique


def test_sweep_keeps_other_experiment_settings():
    experiment = replace(EXPERIMENT, settings=(ParameterSetting("tptsr", "mu", 1.0),), seed=4)
    curve = compute_curve("tptsr.n_neighbors", experiment)
    assert curve["tptsr", 5] == compute_mean_accuracy(TPTSR(5, mu=1.0), seed=4)


@pytest.mark.parametrize(
    ("curve_name", "point", "estimator", "options"),
    [
        ("bagging_lda.grid", ("bagging_lda", "4×2"), BaggingLDA((4, 2)), {}),
        ("training_size", ("eigenfaces", 5), Eigenfaces(), {"train_per_person": 5}),
        ("noise", ("tptsr", 40), TPTSR(), {"spoil": "noise", "percent": 40}),
        ("ablation", ("whole_face", 30), BaggingLDA((1, 1), n_rounds=0), {"percent": 30}),
        ("ablation", ("blocks", 30), BaggingLDA(n_rounds=0), {"percent": 30}),
        ("ablation", ("bagged_blocks", 30), BaggingLDA(), {"percent": 30}),
    ],
)
def test_curve_point_matches_equivalent_comparison(curve_name, point, estimator, options):
    assert compute_curve(curve_name)[point] == compute_mean_accuracy(estimator, **options)


def test_sweep_ends_at_maximum_effective_value():
    assert compute_curve("eigenfaces.n_components").index[-1] == ("eigenfaces", 17)
    assert compute_curve("fisherfaces.n_components").index[-1] == ("fisherfaces", 5)


def test_classic_curves_ignore_settings_and_give_published_accuracies(orl):
    faces = FaceSet(*orl)
    experiment = FaceExperiment(
        protocol="kfold", resolution="quarter", corruption_percent=50, repeats=1
    )
    pca_curve = compute_curve("classic_pca", experiment, faces)
    assert pca_curve["eigenfaces", 40] == 0.885
    assert pca_curve["eigenfaces", 80] == 0.895
    assert compute_curve("classic_tptsr", experiment, faces)["tptsr", 50] == 0.925

    lda_plan = create_plan("classic_lda", experiment, faces)
    assert lda_plan.faces.images.shape == (400, 19, 15)
    assert lda_plan.splitter.protocol == "random"
    assert lda_plan.splitter.train_per_person == tuple(range(1, 10))


def test_unknown_plan_name_is_rejected():
    with pytest.raises(InputError, match=r"name must be one of .* got 'unknown'"):
        create_plan("unknown", EXPERIMENT, FACES)
