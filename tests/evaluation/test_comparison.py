"""`compare`, against scikit-learn and the published accuracies on ORL."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import CATALOGUE, compare
from prlib.recognition import TPTSR, BaggingLDA, Eigenfaces, Fisherfaces
from tests.support.evaluation import flatten_images, get_predictions, make_spy_classifier
from tests.support.face_sets import make_face_set

FACES = make_face_set()
CATALOGUE_METHODS = {key: method.recogniser_class() for key, method in CATALOGUE.items()}


class ConstantEigenfaces(Eigenfaces):
    def predict(self, X):
        return np.full(len(X), "s1")


class DuckTypedClassifier:
    def fit(self, X, y):
        self.first_label = y[0]

    def predict(self, X):
        return [self.first_label] * len(X)


def test_table_matches_scikit_learn_reference():
    methods = {"pca": Eigenfaces(n_components=4), "svm": SVC()}
    table = compare(FACES, methods, train_per_person=[3, 2], repeats=3, seed=7).table
    assert list(table) == ["method", "train_per_person", "repeat", "accuracy", "seconds"]
    assert len(table) == 12
    assert table["accuracy"].nunique() > 4
    assert (table["seconds"] > 0).all()

    X = flatten_images(FACES.images)
    y = FACES.labels
    indices_by_person = np.arange(len(y)).reshape(FACES.person_count, -1)
    reference_models = {
        "pca": make_pipeline(PCA(4, svd_solver="full"), KNeighborsClassifier(1)),
        "svm": SVC(),
    }
    for row in table.itertuples():
        rng = np.random.default_rng(7 + row.repeat)
        train_indices = np.concatenate(
            [rng.permutation(indices)[: row.train_per_person] for indices in indices_by_person]
        )
        test_indices = np.setdiff1d(indices_by_person, train_indices)
        model = reference_models[row.method].fit(X[train_indices], y[train_indices])
        assert row.accuracy == model.score(X[test_indices], y[test_indices])


def test_first_images_of_orl_give_published_accuracies(orl):
    methods = {"pca40": Eigenfaces(40), "pca80": Eigenfaces(80), "tptsr": TPTSR(50, 0.01)}
    results = compare(FaceSet(*orl), methods, protocol="first")
    assert list(results.table["accuracy"]) == [0.885, 0.895, 0.925]


@pytest.mark.slow
def test_random_splits_of_orl_give_reference_accuracies(orl):
    methods = {"pca": Eigenfaces(80), "tptsr": TPTSR()}
    results = compare(FaceSet(*orl), methods, train_per_person=[1, 2, 3, 5])
    expected_percentages = [67.2, 80.3, 86.9, 93.8, 69.4, 83.2, 90.1, 95.6]
    assert list(100 * results.summary["mean"]) == pytest.approx(expected_percentages, abs=0.1)


@pytest.mark.parametrize("percent", [0, [0, 30]])
def test_shared_computation_preserves_predictions(percent):
    nested_methods = {
        f"{recogniser_class.__name__}{value}": recogniser_class(value)
        for recogniser_class in (Eigenfaces, Fisherfaces, TPTSR)
        for value in (2, 4)
    }
    methods = CATALOGUE_METHODS | nested_methods
    options = {"train_per_person": 3, "repeats": 2, "percent": percent}
    shared_results = compare(FACES, methods, share=True, **options)
    separate_results = compare(FACES, methods, share=False, **options)
    assert get_predictions(shared_results) == get_predictions(separate_results)


def test_external_classifier_is_cloned_and_receives_flattened_pixels():
    classifier, calls = make_spy_classifier()
    methods = {"spy": classifier, "pca": Eigenfaces()}
    (trial,) = compare(FACES, methods, train_per_person=2, repeats=1).get_trials("spy")
    ((X, y),) = calls.fit_inputs
    rows = flatten_images(FACES.images)
    assert_array_equal(X, rows[trial.split.train_indices], strict=True)
    assert_array_equal(y, FACES.labels[trial.split.train_indices])
    assert_array_equal(calls.predict_inputs[0], rows[trial.split.test_indices], strict=True)
    assert not hasattr(classifier, "classes_")


def test_size_resizes_images_before_fitting():
    classifier, calls = make_spy_classifier()
    compare(FACES, {"spy": classifier}, train_per_person=2, repeats=1, size=(5, 4))
    ((X, _),) = calls.fit_inputs
    assert X.shape == (12, 20)


def test_meta_estimators_subclasses_and_duck_typed_classifiers_run():
    methods = {
        "pipeline": make_pipeline(StandardScaler(), Eigenfaces()),
        "grid_search": GridSearchCV(BaggingLDA(), {"grid": [(1, 1), (2, 2)]}, cv=2),
        "subclass": ConstantEigenfaces(),
        "duck_typed": DuckTypedClassifier(),
    }
    results = compare(make_face_set(noise_std=5), methods, train_per_person=4, repeats=1)
    assert list(results.summary["mean"]) == [1, 1, 1 / 6, 1 / 6]


def test_failed_method_reports_reason_and_other_methods_run():
    methods = {"lda": Fisherfaces(), "knn": KNeighborsClassifier(9), "pca": Eigenfaces()}
    with pytest.warns(UserWarning, match="^(lda|knn): "):
        results = compare(FACES, methods, train_per_person=[1, 2], repeats=2)
    summary = results.summary.set_index(["method", "train_per_person"])
    assert list(summary["mean"].isna()) == [True, False, True, False, False, False]
    assert "two or more training images" in summary.loc[("lda", 1), "failure"]
    assert "n_neighbors" in summary.loc[("knn", 1), "failure"]
    assert results.where(train_per_person=1).successful_methods == ["pca"]
    assert "two or more training images" in str(results)


def test_every_method_runs_on_imbalanced_classes():
    faces = make_face_set(image_counts=(1, 2, 7, 4, 5))
    results = compare(faces, CATALOGUE_METHODS, train_per_person=3, repeats=1)
    assert results.successful_methods == list(CATALOGUE)


def test_progress_is_reported_after_each_fit():
    progress_calls = []
    compare(
        FACES,
        {"pca": Eigenfaces(), "lda": Fisherfaces()},
        train_per_person=2,
        repeats=3,
        progress=lambda *counts: progress_calls.append(counts),
    )
    assert progress_calls == [(completed_count, 6) for completed_count in range(1, 7)]


@pytest.mark.slow
def test_dask_backend_matches_serial_run():
    from dask.distributed import Client

    methods = {"pca": Eigenfaces(5), "bagging": BaggingLDA(), "svm": SVC()}
    options = {"train_per_person": [2, 3], "repeats": 3}
    with (
        Client(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as client,
        joblib.parallel_config(backend="dask"),
    ):
        distributed_results = compare(FACES, methods, **options)
        executed_counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed_counts.values()) > 0
    serial_results = compare(FACES, methods, n_jobs=1, **options)
    assert get_predictions(distributed_results) == get_predictions(serial_results)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"faces": "orl.zip"}, "faces must be a FaceSet .* got str"),
        ({"methods": [Eigenfaces()]}, "methods must be a dict .* got list"),
        ({"methods": {}}, "at least one method"),
        ({"methods": {"pca": Eigenfaces}}, "must be an instance, got the class Eigenfaces"),
        ({"methods": {"pca": PCA()}}, "must be a classifier .* got PCA"),
        ({"size": 8}, "size must be .* got 8"),
        ({"size": (8, 8, 3)}, r"size must be .* got \(8, 8, 3\)"),
        ({"size": (0, 8)}, r"size\[0\] must be an integer .* got 0"),
        ({"size": (8, 7.5)}, r"size\[1\] must be an integer .* got 7.5"),
        ({"percent": None}, "percent must be .* got None"),
        ({"percent": "30"}, "percent must be .* got '30'"),
    ],
)
def test_invalid_argument_error_names_parameter_and_value(arguments, expected_message):
    valid_arguments = {"faces": FACES, "methods": {"pca": Eigenfaces()}, "train_per_person": 2}
    with pytest.raises(InputError, match=expected_message):
        compare(**valid_arguments | arguments)
