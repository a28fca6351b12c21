"""The class attributes by which a subclass of `Recogniser` opts in to shared fits."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone

from prlib.datasets import FaceSet
from prlib.evaluation import Splitter, Tuned, compare
from prlib.recognition import Eigenfaces, Recogniser
from tests.recognition.estimators import parametrize_recognisers
from tests.support.synthetic_faces import make_faces

FACES = FaceSet(*make_faces(counts=(6,) * 5, noise=90))
PIXEL_COUNT = FACES.images[0].size


class NearestMean(Recogniser):
    rotation_invariant = True

    def _fit(self, samples, class_indices):
        classes = np.unique(class_indices)
        self.means_ = np.array([samples[class_indices == index].mean(axis=0) for index in classes])

    def _scores(self, probes):
        return -cdist(probes, self.means_)

    def _explain(self, probe):
        return []


class BinarisedEigenfaces(Eigenfaces):
    """Thresholds the training pixels, so it is not rotation invariant."""

    def _fit(self, samples, class_indices):
        super()._fit(255.0 * (samples > 128), class_indices)


class CroppedEigenfaces(Eigenfaces):
    """Overrides the public `fit`, and depends on pixel positions."""

    def fit(self, X, y):
        images = np.array(X)
        images[:, :14] = 0
        return super().fit(images, y)


class ConstantEigenfaces(Eigenfaces):
    def predict(self, X):
        return np.full(len(X), self.classes_[-1])


def compute_predictions(recogniser, *, share):
    results = compare(FACES, {"method": recogniser}, train_per_person=3, repeats=2, share=share)
    return [trial.predicted_labels for trial in results.trials]


@parametrize_recognisers()
def test_builtin_recognisers_declare_shared_fits(recogniser):
    assert recogniser.predicts_from_class_scores
    assert recogniser.rotation_invariant == (not recogniser.needs_geometry)


def test_subclass_does_not_inherit_shared_fit_attributes():
    assert Eigenfaces.rotation_invariant
    assert Eigenfaces.nested_parameter == "n_components"
    assert not BinarisedEigenfaces.rotation_invariant
    assert BinarisedEigenfaces.nested_parameter is None


def test_rotation_invariant_subclass_is_fitted_on_gram_coordinates():
    feature_counts = []

    class RecordingNearestMean(NearestMean):
        rotation_invariant = True

        def _fit(self, samples, class_indices):
            feature_counts.append(samples.shape[1])
            super()._fit(samples, class_indices)

    compute_predictions(RecordingNearestMean(), share=True)
    assert feature_counts == [len(FACES.images)] * 2
    feature_counts.clear()
    compute_predictions(RecordingNearestMean(), share=False)
    assert feature_counts == [PIXEL_COUNT] * 2


@pytest.mark.parametrize(
    "recogniser",
    [
        NearestMean(),
        BinarisedEigenfaces(),
        CroppedEigenfaces(),
        Tuned(CroppedEigenfaces(), "n_components", (1, 3, 8), folds=3),
    ],
    ids=["rotation_invariant", "private_fit_override", "public_fit_override", "tuned_override"],
)
@pytest.mark.parametrize("share", [False, True])
def test_comparison_of_subclass_matches_direct_fit(recogniser, share):
    expected = []
    for split in Splitter(train_per_person=(3,), repeats=2).split(FACES):
        train_indices = split.train_indices
        model = clone(recogniser).fit(FACES.images[train_indices], FACES.labels[train_indices])
        expected.append(model.predict(FACES.images[split.test_indices]))
    assert_array_equal(compute_predictions(recogniser, share=share), expected)


def test_comparison_calls_overridden_predict():
    assert not ConstantEigenfaces.predicts_from_class_scores
    assert_array_equal(compute_predictions(ConstantEigenfaces(), share=True), FACES.labels.max())
