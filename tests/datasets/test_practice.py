"""The synthetic practice faces."""

import numpy as np
import pytest

from prlib.datasets.practice import practice_faces
from prlib.evaluation import compare
from prlib.recognition import Eigenfaces, Fisherfaces

# Saved experiments identify the default set by this digest, so it must never change.
DEFAULT_DIGEST = "a87f8b4435fdf8ecdb6dd7006733ce6a033c983fd67d4c4fd7fe374d13d4e7eb"


def test_default_digest_is_stable():
    assert practice_faces().digest == DEFAULT_DIGEST


def test_images_are_unique_and_determined_by_the_seed():
    faces = practice_faces(seed=3, people=4, per_person=6)
    assert faces.images.shape == (24, 112, 92)
    assert len(np.unique(faces.images, axis=0)) == 24
    assert faces.digest == practice_faces(seed=3, people=4, per_person=6).digest
    assert faces.digest != practice_faces(seed=4, people=4, per_person=6).digest


@pytest.mark.slow
def test_lda_outperforms_pca_and_neither_is_perfect():
    methods = {"pca": Eigenfaces(), "lda": Fisherfaces()}
    results = compare(practice_faces(), methods, train_per_person=[5], repeats=3)
    accuracy = results.table.groupby("method").accuracy.mean()
    assert 0.5 < accuracy["pca"] < accuracy["lda"] - 0.03 < 0.97
