"""The accuracy of RobustLDA and PCANet on real faces, on the splits of `compare` with seed 0."""

import numpy as np
import pytest

from prlib.datasets import FaceSet, load_faces
from prlib.evaluation import Splitter, Spoil
from prlib.evaluation.corruption import NO_CORRUPTION
from prlib.recognition import PCANet, RobustLDA

pytestmark = pytest.mark.slow


def compute_accuracy_percents(
    faces, train_per_person, repeats=10, corruptions=(NO_CORRUPTION,), recogniser_class=RobustLDA
):
    """Return the mean accuracy over the splits for each of `corruptions`."""
    accuracies = []
    for split in Splitter(train_per_person=(train_per_person,), repeats=repeats).split(faces):
        train_indices = split.train_indices
        model = recogniser_class().fit(faces.images[train_indices], faces.labels[train_indices])
        images = faces.images[split.test_indices]
        labels = faces.labels[split.test_indices]
        probe_sets = [corruption.apply(images, repeat=split.repeat) for corruption in corruptions]
        accuracies.append([model.score(probes, labels) for probes in probe_sets])
    return 100 * np.mean(accuracies, axis=0)


@pytest.mark.parametrize(("train_per_person", "min_percent"), [(1, 90), (2, 96.8), (3, 98.7)])
def test_orl_accuracy(orl, train_per_person, min_percent):
    (percent,) = compute_accuracy_percents(FaceSet(*orl), train_per_person)
    assert percent >= min_percent


@pytest.mark.parametrize(
    ("recogniser_class", "train_per_person", "min_percent"),
    [(RobustLDA, 2, 63), (RobustLDA, 5, 83), (PCANet, 2, 53.5), (PCANet, 5, 76.7)],
)
def test_lfw_accuracy(data_directory, recogniser_class, train_per_person, min_percent):
    faces = load_faces(data_directory / "faces/lfw_79x10.npz")
    (percent,) = compute_accuracy_percents(
        faces, train_per_person, repeats=3, recogniser_class=recogniser_class
    )
    assert percent >= min_percent


def test_orl_accuracy_under_occlusion_and_impulse_noise(orl):
    corruptions = [Spoil("black", 30), Spoil("texture", 30), Spoil("noise", 30)]
    black_percent, texture_percent, noise_percent = compute_accuracy_percents(
        FaceSet(*orl), train_per_person=5, corruptions=corruptions
    )
    assert black_percent >= 99.0
    assert texture_percent >= 98
    assert noise_percent >= 98


@pytest.mark.parametrize(("file_stem", "min_percent"), [("YaleB_32x32", 91), ("warpPIE10P", 98)])
def test_accuracy_under_varying_illumination(data_directory, file_stem, min_percent):
    faces = load_faces(data_directory / f"faces/{file_stem}.mat")
    (percent,) = compute_accuracy_percents(faces, train_per_person=3, repeats=3)
    assert percent >= min_percent
