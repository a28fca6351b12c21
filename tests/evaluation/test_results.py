"""The tables and metrics of `EvaluationResults`, against pandas, SciPy and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import confusion_matrix, roc_auc_score, top_k_accuracy_score
from sklearn.svm import SVC

from prlib.errors import InputError
from prlib.evaluation import compare
from prlib.recognition import Eigenfaces, Fisherfaces
from tests.support.evaluation import flatten_images, make_spy_classifier
from tests.support.face_sets import make_face_set

FACES = make_face_set()
METHODS = {"pca": Eigenfaces(1), "lda": Fisherfaces(), "svm": SVC(kernel="linear")}
SPLIT_COUNT = 8


@pytest.fixture(scope="module")
def results():
    return compare(FACES, METHODS, train_per_person=3, repeats=SPLIT_COUNT, scores=True)


def test_summary_has_mean_and_standard_deviation_of_table(results):
    expected = results.table.groupby("method", sort=False)["accuracy"].agg(["mean", "std"])
    assert results.summary[["mean", "spread"]].to_numpy() == pytest.approx(expected.to_numpy())


def test_leave_one_out_has_no_standard_deviation():
    summary = compare(FACES, {"pca": Eigenfaces()}, protocol="leave_one_out").summary
    assert list(summary["splits"]) == [len(FACES.images)]
    assert summary["spread"].isna().all()


def test_several_splits_use_paired_t_test_with_nadeau_bengio_correction():
    results = compare(FACES, METHODS, train_per_person=4, repeats=SPLIT_COUNT)
    accuracies = results.table.pivot(index="repeat", columns="method", values="accuracy")
    test_to_train_ratio = 12 / 24
    uncorrected_t = stats.ttest_rel(accuracies["pca"], accuracies["lda"]).statistic
    corrected_t = uncorrected_t / np.sqrt(1 + SPLIT_COUNT * test_to_train_ratio)

    pair = results.differences.iloc[0]
    assert list(pair[["first", "second", "test"]]) == ["pca", "lda", "corrected_t"]
    assert pair["difference"] == pytest.approx((accuracies["pca"] - accuracies["lda"]).mean())
    assert pair["p"] == pytest.approx(2 * stats.t.sf(abs(corrected_t), SPLIT_COUNT - 1))


def test_single_split_uses_mcnemar_exact_test():
    results = compare(FACES, METHODS, train_per_person=3, protocol="first")
    (pca_trial,) = results.get_trials("pca")
    (lda_trial,) = results.get_trials("lda")
    pca_only_count = int(np.sum(pca_trial.is_correct & ~lda_trial.is_correct))
    discordant_count = int(np.sum(pca_trial.is_correct != lda_trial.is_correct))

    pair = results.differences.iloc[0]
    assert pair["test"] == "mcnemar"
    assert pair["p"] == pytest.approx(stats.binomtest(pca_only_count, discordant_count).pvalue)


def test_significance_uses_holm_adjusted_p_values(results):
    pairs = results.differences
    assert pairs["p_holm"].min() == pytest.approx(3 * pairs["p"].min())
    assert list(pairs["differ"]) == list(pairs["p_holm"] < 0.05)


def test_confusion_matrix_matches_scikit_learn(results):
    trials = results.get_trials("lda")
    true_labels = np.concatenate([trial.true_labels for trial in trials])
    predicted_labels = np.concatenate([trial.predicted_labels for trial in trials])
    counts = results.confusion("lda").pivot(index="truth", columns="predicted", values="count")
    assert_array_equal(counts.fillna(0), confusion_matrix(true_labels, predicted_labels))


@pytest.mark.parametrize("method", ["lda", "svm"])
def test_cumulative_match_and_roc_match_scikit_learn(results, method):
    X = flatten_images(FACES.images)
    scores = []
    true_labels = []
    for trial in results.get_trials(method):
        train_indices = trial.split.train_indices
        model = clone(METHODS[method]).fit(X[train_indices], FACES.labels[train_indices])
        scores.extend(model.decision_function(X[trial.split.test_indices]))
        true_labels.extend(trial.true_labels)

    expected_rates = [top_k_accuracy_score(true_labels, scores, k=rank) for rank in (1, 2, 3)]
    assert results.cumulative_match(method, max_rank=3) == pytest.approx(expected_rates)

    is_genuine = np.array(true_labels)[:, None] == model.classes_
    expected_area = roc_auc_score(is_genuine.ravel(), np.ravel(scores))
    false_accept_rates, true_accept_rates = results.roc(method)
    area = np.trapezoid(true_accept_rates, false_accept_rates)
    assert area == pytest.approx(expected_area, abs=1e-3)


def test_unavailable_metric_raises_error_with_reason():
    classifier_without_scores, _ = make_spy_classifier()
    methods = {"spy": classifier_without_scores, "pca": Eigenfaces()}
    results = compare(FACES, methods, train_per_person=[2, 3], repeats=1, scores=True)
    with pytest.raises(InputError, match="several conditions"):
        results.confusion("pca")
    with pytest.raises(InputError, match="No scores"):
        results.where(train_per_person=2).roc("spy")
    with pytest.raises(InputError, match="no results"):
        results.get_trials("lda")
