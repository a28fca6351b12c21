"""A trained cascade in the experiment file, and the commands that train and run cascades."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from prlib.cli import main
from prlib.datasets import read_image
from prlib.errors import InputError
from prlib.experiments.camera import run_camera_experiment
from prlib.experiments.serialization import decode_experiment, encode_experiment
from prlib.imaging import encode_png
from prlib.vision import CameraExperiment, FaceDetector, train_cascade
from prlib.vision.detection.haar_cascade import load_cascade
from prlib.vision.sample import sample_photo
from prlib.vision.training.positives import generate_face_patches
from prlib.vision.training.records import TrainedCascade
from prlib.vision.video.codec import VideoFrame, VideoReader, encode_mp4
from tests.support.cascades import SMALL_SETTINGS, create_small_samples, train_small_cascade

SMALL_OPTIONS = ["--stages", 3, "--features", 200, "--samples", 300]


def invoke_command(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def test_cascade_from_files_is_restored_from_the_experiment():
    cascade = train_small_cascade()
    experiment = CameraExperiment().with_cascade(cascade, "patches", "photos")
    decoded = decode_experiment(encode_experiment(experiment))
    assert decoded == experiment
    assert decoded.training.stages == tuple(record.summary for record in cascade.stage_records)
    assert run_camera_experiment(decoded).cascade.to_xml() == cascade.to_xml()
    assert experiment.with_cascade(None) == CameraExperiment()
    with pytest.raises(InputError, match="cascade_xml is damaged"):
        run_camera_experiment(replace(experiment, cascade_xml=experiment.cascade_xml[:900]))


@pytest.mark.slow
def test_interrupted_run_on_generated_samples_is_repeated():
    published = []
    train_cascade(generate_face_patches(), None, SMALL_SETTINGS, on_stage=published.append)
    experiment = CameraExperiment().with_cascade(published[1])
    cascade = run_camera_experiment(experiment).cascade
    assert isinstance(cascade, TrainedCascade)
    assert CameraExperiment().with_cascade(cascade) == experiment


@pytest.mark.slow
def test_train_command_equals_library_and_repeats_its_experiment(tmp_path):
    for name, images in zip(("faces", "walls"), create_small_samples(), strict=True):
        (tmp_path / name).mkdir()
        for index, image in enumerate(images):
            (tmp_path / name / f"{index}.png").write_bytes(encode_png(image))
    samples = [tmp_path / "faces", "--backgrounds", tmp_path / "walls"]
    output = invoke_command("train", *samples, *SMALL_OPTIONS, "--out", tmp_path / "a")
    assert "limit on stages" in output
    assert (tmp_path / "a/cascade.xml").read_text() == train_small_cascade().to_xml()
    saved_path = tmp_path / "a/experiment.json"
    repeat = ["train", "--experiment", saved_path, "--out", tmp_path / "b"]
    assert "not the ones" not in invoke_command(*repeat, *samples)
    assert json.loads((tmp_path / "b/experiment.json").read_bytes()) == json.loads(
        saved_path.read_bytes()
    )
    assert "Give the same POSITIVES" in invoke_command(*repeat, exit_code=1)
    (tmp_path / "faces/0.png").unlink()
    assert "not the ones" in invoke_command(*repeat, *samples)


@pytest.fixture
def cascade_path(tmp_path):
    path = tmp_path / "级联.xml"
    path.write_text(load_cascade("alt").to_xml())
    return path


@pytest.mark.slow
def test_score_command_prints_totals_and_writes_errors(cascade_path, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.png").write_bytes(encode_png(sample_photo()))
    face = ",".join(map(str, FaceDetector().detect(sample_photo()).boxes[0]))
    (tmp_path / "photos/boxes.csv").write_text(f"file,x,y,w,h\na.png,{face}\na.png,0,300,40,40\n")
    output = invoke_command("score", cascade_path, tmp_path / "photos", "--out", tmp_path / "out")
    assert "级联.xml: found 1 of 2 (50.0%)" in output
    assert "OpenCV alt2: found 1 of 2" in output
    curve = np.loadtxt(
        tmp_path / "out/custom/precision_recall.csv", delimiter=",", skiprows=1, ndmin=2
    )
    assert curve[0, 1:].tolist() == [1, 0.5]
    assert read_image((tmp_path / "out/custom/misses.png").read_bytes()).shape[0] == 96


@pytest.mark.slow
def test_detect_command_draws_on_photo_and_video(cascade_path, tmp_path):
    photo = sample_photo()
    grey = np.dstack([photo[..., 1]] * 3)
    (tmp_path / "a.png").write_bytes(encode_png(grey))
    frames = [VideoFrame(grey, index / 10, 1) for index in range(3)]
    (tmp_path / "a.mp4").write_bytes(encode_mp4(frames, 10))
    for name in ("a.png", "a.mp4"):
        invoke_command("detect", cascade_path, tmp_path / name, "--out", tmp_path)
    images = [frame.image for frame in VideoReader((tmp_path / "detections.mp4").read_bytes())]
    assert len(images) == 3
    for image in (*images, read_image((tmp_path / "detections.png").read_bytes())):
        is_orange = image[..., 2].astype(int) - image[..., 0] > 80
        assert is_orange.sum() > 200


def test_command_errors_are_one_translated_line(tmp_path):
    path = tmp_path / "cascade.xml"
    path.write_text("<html>")
    output = invoke_command("score", path, tmp_path, "--language", "zh", exit_code=1)
    assert output.count("\n") == 1 and "不是 OpenCV 级联文件" in output
    assert "max_stage_count" in invoke_command(
        "train", "--stages", 0, "--out", tmp_path, exit_code=1
    )
