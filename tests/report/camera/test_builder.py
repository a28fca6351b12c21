import io
import zipfile

import cv2
import numpy as np
import pytest

from prlib.experiments.camera import create_camera_results
from prlib.report.camera import build_report, rerun
from prlib.report.camera.code_snippet import generate_image_code, generate_video_code
from prlib.report.document import Figure, Table
from prlib.report.experiment import read_experiment
from prlib.report.export import create_report_zip
from prlib.vision import CameraExperiment, DetectorSettings, FaceDetector
from prlib.vision.experiment import compute_image_digest
from prlib.vision.live import FrameRate
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Scene
from prlib.vision.video import annotate_video
from tests.support.video_builders import encode_video, make_panning_frames

IMAGE = np.ascontiguousarray(sample_photo()[:, ::-1])
SETTINGS = DetectorSettings(cascade="alt", neighbours=3)
EXPERIMENT = CameraExperiment(SETTINGS, "glasses", digest=compute_image_digest(IMAGE))
BASELINE_SAMPLE_EXPERIMENT = CameraExperiment(DetectorSettings(plain=True), boxes=False)


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def get_blocks_by_name(report, block_type):
    return {block.name: block for block in report.blocks if isinstance(block, block_type)}


def execute_code(code):
    namespace = {}
    exec(code, namespace)
    return namespace


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "image"),
    [(EXPERIMENT, IMAGE), (BASELINE_SAMPLE_EXPERIMENT, None)],
    ids=["image_file", "sample"],
)
def test_code_snippet_reproduces_boxes_and_figure(experiment, image, working_directory):
    file_name = '我的 "a".png'
    (working_directory / file_name).write_bytes(cv2.imencode(".png", IMAGE)[1])
    report = rerun(experiment, image, "en")

    namespace = execute_code(generate_image_code(experiment, file_name))

    boxes = get_blocks_by_name(report, Table)["faces"].rows[["x", "y", "Width", "Height"]]
    figure = get_blocks_by_name(report, Figure)["faces"]
    assert len(boxes)
    assert np.array_equal(namespace["faces"].boxes, boxes)
    assert np.array_equal(namespace["annotated_image"], figure.content)


@pytest.mark.slow
def test_full_report_includes_video_that_code_snippet_reproduces(working_directory):
    video_data = encode_video(make_panning_frames(IMAGE, 20))
    (working_directory / "clip.mp4").write_bytes(video_data)
    video = annotate_video(video_data, SETTINGS)
    namespace = execute_code(generate_video_code(EXPERIMENT, "clip.mp4"))
    assert namespace["video"].tracks.equals(video.tracks)

    scene = Scene(FaceDetector(SETTINGS).detect(IMAGE), ("=张三",))
    frame_rates = {SETTINGS: FrameRate(29.96, 4.04)}
    results = create_camera_results(EXPERIMENT, IMAGE, scene, frame_rates, video)
    report = build_report(EXPERIMENT, results, "zh")
    tables = get_blocks_by_name(report, Table)
    assert tables["frame-rates"].rows.iloc[0, -2:].tolist() == [30, 4]
    assert tables["tracks"].rows["帧数"].tolist() == [len(video.tracks)]

    report_zip = create_report_zip(report, EXPERIMENT)
    member_names = zipfile.ZipFile(io.BytesIO(report_zip)).namelist()
    assert read_experiment(report_zip) == EXPERIMENT
    assert any(name.endswith("tracks.svg") for name in member_names)


@pytest.mark.slow
def test_frame_rate_table_omits_settings_equal_to_report_settings():
    frame_rates = {
        DetectorSettings(cascade="alt", plain=use_baseline): FrameRate(30, 4)
        for use_baseline in (False, True)
    }
    scene = Scene(FaceDetector(SETTINGS).detect(IMAGE))
    results = create_camera_results(EXPERIMENT, IMAGE, scene, frame_rates)

    table = get_blocks_by_name(build_report(EXPERIMENT, results, "en"), Table)["frame-rates"]

    assert list(table.rows) == ["Viola-Jones baseline", "Min. neighbours", "Frames/s", "ms/frame"]


def test_anonymised_report_contains_only_anonymised_image():
    report = rerun(CameraExperiment(effect="blur"), None, "en")
    figures = get_blocks_by_name(report, Figure)
    image_names = [name for name in figures if isinstance(figures[name].content, np.ndarray)]
    assert image_names == ["faces"]


def test_image_without_faces_gives_empty_table():
    black_image = np.zeros((60, 80), np.uint8)
    report = rerun(CameraExperiment(digest=compute_image_digest(black_image)), black_image, "en")
    assert get_blocks_by_name(report, Table)["faces"].rows.empty
