"""Frames of a burst are kept and grouped, and a group stays on one side of every split."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from prlib.datasets import FaceSet, load_faces
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError
from prlib.evaluation.splits import SPLIT_PROTOCOLS, Splitter
from tests.support.file_builders import LABELS, encode_image, make_face_images
from tests.support.loader_checks import get_logged_names

SHOTS = make_face_images()


def make_burst_files(shot_indices, frame_count=4, max_shift=2.0):
    """Simulate a hand-held burst of each shot: a slight movement, flicker and sensor noise."""
    rng = np.random.default_rng(0)
    files = {}
    for index in shot_indices:
        padded_shot = Image.fromarray(np.pad(SHOTS[index], 8, "edge"))
        for frame in range(frame_count):
            angle, *shift = rng.uniform(-max_shift, max_shift, 3)
            moved = padded_shot.rotate(angle, Image.Resampling.BILINEAR, translate=tuple(shift))
            pixels = np.asarray(moved)[8:-8, 8:-8] * (1 + angle / 100)
            pixels = np.clip(pixels + rng.normal(0, 3, pixels.shape), 0, 255).astype(np.uint8)
            name = f"s{LABELS[index]}/{index * frame_count + frame}.jpg"
            files[name] = encode_image(pixels, "JPEG", quality=90)
    return files


@pytest.mark.parametrize("max_shift", [0, 2])
def test_frames_are_kept_and_grouped_by_shot(max_shift):
    faces = load_faces(make_burst_files(range(12), max_shift=max_shift))
    assert faces.bursts.tolist() == np.repeat(np.arange(0, 48, 4), 4).tolist()
    assert get_logged_names(faces, LogTopic.BURST)[0] == "s1/0.jpg ×4"


def test_fast_video_is_one_group():
    files = {
        f"s{person}/{frame}.png": encode_image(
            np.asarray(Image.fromarray(SHOTS[3 * person]).rotate(9 * frame)), "PNG"
        )
        for person in range(2)
        for frame in range(20)
    }
    assert load_faces(files).bursts.tolist() == [0] * 20 + [20] * 20


@pytest.mark.parametrize("protocol", SPLIT_PROTOCOLS[:4])
def test_one_burst_per_person_leaves_nothing_to_test(protocol):
    faces = load_faces(make_burst_files([0, 3]))
    assert get_logged_names(faces, LogTopic.SINGLE_BURST) == ["s1", "s2"]
    with pytest.raises(InputError, match=r"Nothing is left to test.*group_bursts=False"):
        Splitter(protocol, (2,)).split(faces)
    assert Splitter(protocol, (2,), group_bursts=False).split(faces)


def test_shared_background_does_not_make_a_burst_or_a_duplicate():
    background = np.random.default_rng(0).integers(0, 256, (12, 16), np.uint8)
    scene = np.array(Image.fromarray(background).resize((640, 480), Image.Resampling.BICUBIC))
    files = {}
    for index, shot in enumerate(SHOTS):
        scene[200:312, 280:372] = shot
        files[f"s{LABELS[index]}/{index}.jpg"] = encode_image(scene, "JPEG")
    faces = load_faces(files)
    assert faces.images_per_person.tolist() == [3, 3, 3, 3]
    assert faces.bursts is None


@pytest.mark.parametrize(
    "name", ["orl.zip", "YaleB_32x32.mat", "warpPIE10P.mat", "lfw_79x10.npz"], ids=str
)
def test_reference_sets_have_no_bursts(data_directory, name):
    assert load_faces(data_directory / "faces" / name).bursts is None


@given(
    sizes=st.lists(st.lists(st.integers(1, 4), min_size=2, max_size=4), min_size=2, max_size=4),
    protocol=st.sampled_from(SPLIT_PROTOCOLS[:4]),
    seed=st.integers(0, 100),
)
def test_no_split_separates_a_burst(sizes, protocol, seed):
    labels = np.repeat(np.arange(len(sizes)), [sum(own_sizes) for own_sizes in sizes])
    burst_sizes = np.concatenate(sizes)
    bursts = np.repeat(np.arange(len(burst_sizes)), burst_sizes)
    faces = FaceSet(np.zeros((len(labels), 2, 2), np.uint8), labels, bursts=bursts)
    for split in Splitter(protocol, (1,), repeats=3, seed=seed).split(faces):
        assert not set(bursts[split.train_indices]) & set(bursts[split.test_indices])
        assert set(labels[split.train_indices]) == set(labels)
        assert len(split.test_indices) > 0


def test_training_size_is_exact_and_leaves_the_separate_shot_for_testing():
    bursts = np.array([0, 1, 1, 1, 4, 4, 4, 7])
    faces = FaceSet(np.zeros((8, 2, 2), np.uint8), np.repeat([1, 2], 4), bursts=bursts)
    for split in Splitter("random", (2,)).split(faces):
        assert (len(split.train_indices), split.test_indices.tolist()) == (4, [0, 7])

    is_train = np.array([0, 1, 1, 0, 1, 1, 1, 0], bool)
    (split,) = Splitter("folders").split(replace(faces, is_train=is_train))
    assert (split.train_indices.tolist(), split.test_indices.tolist()) == ([1, 2, 4, 5, 6], [0, 7])
