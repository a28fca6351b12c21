"""The camera page's view "Train", and its report, without a browser."""

from importlib.resources import files

import numpy as np
import pytest

from pages._ui.camera.explorer_state import ImageRequest
from pages._ui.camera.session import CameraSession
from pages._ui.camera.training.training_job import TrainingJob
from pages._ui.server.transfers import UploadedFile
from pages._ui.server.workspace import Workspace
from prlib.datasets import read_image
from prlib.errors import InputError
from prlib.experiments.camera import create_camera_results
from prlib.experiments.serialization import decode_experiment, encode_experiment
from prlib.imaging import encode_png
from prlib.report.camera import build_report, rerun
from prlib.report.camera.code_snippet import generate_image_code
from prlib.report.document import Figure, Formula, Table
from prlib.report.export import create_report_zip
from prlib.vision import TrainingSettings
from prlib.vision.explanation import explain
from prlib.vision.live import LiveStream
from prlib.vision.live.recording import encode_image_archive
from prlib.vision.probes import FeatureProbe, WindowProbe
from prlib.vision.sample import sample_photo
from prlib.vision.training import positives
from prlib.vision.training.backgrounds import generate_backgrounds
from prlib.vision.training.records import TrainedCascade
from tests.support.app_testing import (
    TIMEOUT_SECONDS,
    create_app_test,
    download_bytes,
    find_control,
    restore_workspace,
    upload_files,
)
from tests.support.video_builders import (
    SAMPLE_FACE_REGION,
    decode_video,
    encode_video,
    make_panning_frames,
    measure_sharpness,
)

pytestmark = pytest.mark.slow

SETTINGS = TrainingSettings("discrete", max_stage_count=3, feature_count=200, sample_count=150)
SAMPLE_IMAGE = sample_photo()
EYE_FILE = UploadedFile("eye.xml", (files("cv2") / "data" / "haarcascade_eye.xml").read_bytes())
ANNOTATED_PHOTO_FILES = {
    "ada.png": encode_png(SAMPLE_IMAGE),
    "boxes.csv": b"file,x,y,w,h\nada.png,175,69,92,92\nada.png,400,280,60,60\n",
}


@pytest.fixture(scope="module")
def sample_files():
    """Uploads of patches and of backgrounds."""
    patches, backgrounds = positives.generate_face_patches(60), generate_backgrounds(2)
    return encode_image_archive(patches), encode_image_archive(backgrounds)


@pytest.fixture
def workspace():
    workspace = Workspace()
    session = workspace.get_session(CameraSession)
    session.view_name, session.training.view.settings = "training", SETTINGS
    yield workspace
    workspace.close()


@pytest.fixture
def session(workspace):
    return workspace.get_session(CameraSession)


@pytest.fixture
def uploaded_state(session, sample_files):
    """The training state, while it reads uploaded patches and backgrounds."""
    state = session.training
    state.view.positive_source, state.view.background_source = "patches", "photos"
    state.samples.load_patches([UploadedFile("脸.zip", sample_files[0])])
    state.samples.load_photos([UploadedFile("rooms.zip", sample_files[1])])
    return state


def finish_training(state):
    """Process events, as the page's reruns do, until no training is pending or running."""
    for upload in (state.samples.patches, state.samples.photos):
        assert upload.job is None or upload.job.wait(TIMEOUT_SECONDS)
    state.process_events()
    assert state.job is None or state.job.job.wait(TIMEOUT_SECONDS)
    state.process_events()


def train_cascade(state):
    state.request_training(None)
    finish_training(state)
    return state.cascade


def score_detectors(session):
    scoring, inputs = session.training.scoring, (session.training.cascade, session.settings)
    scoring.load_photos([UploadedFile(*item) for item in ANNOTATED_PHOTO_FILES.items()])
    assert scoring.photos.job.wait(TIMEOUT_SECONDS)
    scoring.start_scoring(*inputs)
    assert scoring.get_job(*inputs).wait(TIMEOUT_SECONDS)
    return scoring.get_scores(*inputs)


def build_session_report(session, language="en"):
    cascade, experiment = session.training.cascade, session.experiment
    scores = session.training.scoring.get_scores(cascade, session.settings)
    scene = session.create_still_renderer().get_scene()
    results = create_camera_results(experiment, SAMPLE_IMAGE, scene, cascade=cascade, scores=scores)
    return build_report(experiment, results, language)


def get_blocks_by_name(report, block_type):
    return {block.name: block for block in report.blocks if isinstance(block, block_type)}


def get_page_text(app):
    assert not app.exception
    texts = [element.value for element in (*app.markdown, *app.caption, *app.error, *app.warning)]
    return "\n".join(texts).replace("\\", "")


def test_page_trains_steps_through_rounds_and_scores(workspace, session, sample_files):
    state = session.training
    app = create_app_test("camera", workspace).run()
    find_control(app, "camera.positive_source").set_value("patches").run()
    app.button(key="camera.train").click().run()
    assert "There are no positives yet" in get_page_text(app)

    upload_files(app, "camera.patch_files", {"faces.zip": sample_files[0]})
    app.button(key="camera.train").click().run()
    finish_training(state)
    rounds = state.cascade.stage_records[0].rounds
    assert f"= {rounds[0].alpha:.3f}$" in get_page_text(app.run())
    assert download_bytes(app, "camera.save_cascade").decode() == state.cascade.to_xml()
    state.select_round(len(rounds))
    app.button(key="camera.next_round").click().run()
    assert "Round 1 of stage 2 " in get_page_text(app)
    app.button(key="camera.play").click().run()
    state.next_round_time = 1e-9  # The next round is due.
    app.run().button(key="camera.pause").click().run()
    assert (state.view.stage_number, state.view.round_number) > (2, 1)
    assert state.next_round_time is None
    state.select_stage(2)
    find_control(app, "camera.section").set_value("stages").run()
    assert "hard negatives of stage 2" in get_page_text(app)

    find_control(app, "camera.section").set_value("score").run()
    upload_files(app, "camera.annotated_photos", ANNOTATED_PHOTO_FILES)
    assert state.scoring.photos.job.wait(TIMEOUT_SECONDS)
    app.run()
    assert state.scoring.get_job(state.cascade, session.settings).wait(TIMEOUT_SECONDS)
    app.run()
    find_control(app, "camera.gallery_detector").set_value("opencv").run()
    assert "OpenCV's cascade: 1 of the 1 true boxes that were missed" in get_page_text(app)

    restarted_app = create_app_test("camera", restore_workspace(workspace)).run()
    assert "your cascade" in get_page_text(restarted_app)


def test_training_waits_for_upload_in_transit(uploaded_state, sample_files):
    uploaded_state.request_training(None)
    assert uploaded_state.samples.patches.job.wait(TIMEOUT_SECONDS)
    uploaded_state.process_events({"camera.patch_files"})
    assert (uploaded_state.job, uploaded_state.is_training) == (None, True)
    uploaded_state.samples.load_patches([UploadedFile("new.zip", sample_files[0])])
    finish_training(uploaded_state)
    assert uploaded_state.cascade.positive_count == 60


@pytest.mark.parametrize("is_delivered", [True, False])
def test_failed_upload_does_not_start_training_on_previous_upload(uploaded_state, is_delivered):
    finish_training(uploaded_state)
    uploaded_state.request_training(None)
    uploaded_state.process_events({"camera.patch_files"})
    if is_delivered:
        uploaded_state.samples.load_patches([UploadedFile("damaged.zip", b"PK")])
    finish_training(uploaded_state)
    assert (uploaded_state.cascade, uploaded_state.is_training) == (None, False)
    assert "new samples did not load" in uploaded_state.error.message
    uploaded_state.process_events()
    assert train_cascade(uploaded_state).positive_count == 60


def test_cancel_keeps_finished_stages_and_previous_cascade(uploaded_state, monkeypatch):
    def cancel_after_second_stage(job, name, value):
        object.__setattr__(job, name, value)
        if name == "partial_cascade" and value and len(value.stages) == 2:
            job.job.cancel()

    monkeypatch.setattr(TrainingJob, "__setattr__", cancel_after_second_stage)
    uploaded_state.load_cascade([EYE_FILE])
    eye_cascade = uploaded_state.cascade

    cascade = train_cascade(uploaded_state)

    assert (len(cascade.stages), cascade.stop_reason) == (2, "cancelled")
    uploaded_state.undo_replacement()
    assert uploaded_state.cascade is eye_cascade


def test_refused_uploads_lose_nothing(uploaded_state):
    cascade, patches = train_cascade(uploaded_state), uploaded_state.samples.patches
    with pytest.raises(InputError):
        uploaded_state.load_cascade([EYE_FILE._replace(data=EYE_FILE.data[:5000])])
    uploaded_state.samples.load_patches([UploadedFile("notes.txt", b"no image")])
    assert patches.job.wait(TIMEOUT_SECONDS)
    assert isinstance(patches.job.error, InputError)
    assert (uploaded_state.cascade, patches.loaded.name) == (cascade, "脸.zip")


def test_report_code_and_reopened_experiment_agree(
    session, uploaded_state, sample_files, tmp_path, monkeypatch, capsys
):
    cascade = train_cascade(uploaded_state)
    scores = score_detectors(session)
    uploaded_state.select_stage(2)
    session.explanation.place_probe(FeatureProbe("line_x", 200, 90, 30, 12), None)
    session.explanation.place_probe(WindowProbe(190, 69, 92), None)
    experiment, report = session.experiment, build_session_report(session)

    tables, figures = get_blocks_by_name(report, Table), get_blocks_by_name(report, Figure)
    record = cascade.stage_records[1].rounds[0]
    error = float(tables["boosting-rounds"].rows["ε"][0])
    assert record.alpha == pytest.approx(np.log((1 - error) / error), abs=2e-3)
    assert Formula(rf"\alpha = \ln(1 / \beta) = {record.alpha:.3f}") in report.blocks
    assert tables["scores"].rows["Found"].tolist()[1:] == [1, 1]
    assert {"round-roc", "negatives-2", "comparison", "precision-recall", "misses"} <= set(figures)
    assert create_report_zip(build_session_report(session, "zh"), experiment)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    contents = {f"photos/{name}": data for name, data in ANNOTATED_PHOTO_FILES.items()}
    for name, data in (
        contents | {"脸.zip": sample_files[0], "rooms.zip": sample_files[1]}
    ).items():
        (tmp_path / name).write_bytes(data)
    variables, names = {}, uploaded_state.get_file_names()._replace(annotated_photos="photos")
    exec(generate_image_code(experiment, training_files=names), variables)
    assert (tmp_path / "cascade.xml").read_text(encoding="utf-8") == experiment.cascade_xml
    assert np.array_equal(variables["compared_image"], figures["comparison"].content)
    assert [term.total for term in variables["terms"]] == tables["feature-sums"].rows[
        "Sum"
    ].tolist()
    assert str(scores["custom"].summary) in capsys.readouterr().out

    reopened = CameraSession()
    reopened.restore_experiment(decode_experiment(encode_experiment(experiment)))
    assert reopened.experiment == experiment
    rerun_tables = get_blocks_by_name(rerun(experiment, None, "en"), Table)
    for name in ("feature-sums", "training-stages", "compared-boxes", "scores"):
        assert rerun_tables[name].rows.equals(tables[name].rows)
    assert not rerun_tables["training-stages"].is_reproducible
    reopened.edit_setting("neighbours", 5)
    assert reopened.experiment.scores == ()


def test_opened_experiment_on_generated_samples_gets_its_rounds_back(session):
    session.training.edit_setting("max_stage_count", 1)
    train_cascade(session.training)
    score_detectors(session)
    reopened = CameraSession()
    reopened.restore_experiment(session.experiment)
    finish_training(reopened.training)
    assert isinstance(reopened.training.cascade, TrainedCascade)
    assert reopened.experiment == session.experiment


def test_face_set_of_faces_lab_is_trained_on_and_loaded_by_code(
    workspace, session, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    state = session.training
    state.edit_setting("max_stage_count", 1)
    state.view.positive_source = "face_set"
    create_app_test("camera", workspace).run().button(key="camera.train").click().run()
    finish_training(state)
    variables = {}
    exec(generate_image_code(session.experiment, training_files=state.get_file_names()), variables)
    assert variables["cascade"].to_xml() == state.cascade.to_xml()


def test_hiding_does_not_depend_on_cascade(session):
    def is_face_hidden(image):
        sharpness = measure_sharpness(image[SAMPLE_FACE_REGION])
        return sharpness < 0.05 * measure_sharpness(SAMPLE_IMAGE[SAMPLE_FACE_REGION])

    session.effect, session.boxes = "blur", False
    expected = session.create_still_renderer().encode_snapshot()
    session.training.load_cascade([EYE_FILE])
    assert session.create_still_renderer().encode_snapshot() == expected
    assert is_face_hidden(read_image(expected))

    session.load_file([UploadedFile("a.mp4", encode_video(make_panning_frames(SAMPLE_IMAGE, 2)))])
    videos = []
    session.boxes = True
    for is_compared in (False, True):
        session.training.view.is_compared = is_compared
        assert session.annotated_video is None
        session.update_annotation()
        assert session.source.annotation_job.wait(TIMEOUT_SECONDS)
        videos.append(session.annotated_video)
    assert videos[0].hidden_regions.equals(videos[1].hidden_regions)
    assert not np.array_equal(*(decode_video(video.mp4)[1][0] for video in videos))


def test_anonymising_effect_hides_samples_and_explorer_image(session, uploaded_state):
    train_cascade(uploaded_state)
    score_detectors(session)
    explanation = explain(SAMPLE_IMAGE)
    session.view_name = "explanation"
    session.explorer.set_subject(explanation, explanation.cascade, "en")
    request = ImageRequest(session.explorer.image_id)
    assert session.explorer.answer_request(request) == explanation.equalised.tobytes()

    session.effect = "pixelate"
    session.process_events("en", set())

    assert session.explorer.answer_request(request) == b""
    figures = get_blocks_by_name(build_session_report(session), Figure)
    image_names = [name for name in figures if isinstance(figures[name].content, np.ndarray)]
    assert image_names == ["faces", "comparison"]


def test_recorded_object_is_trained_on_and_found_in_stream(session):
    def feed_frames(frames):
        session.process_events("en", set())
        for frame in frames:
            session.camera.stream.process(frame)

    state, timestamps = session.training, iter(np.arange(0, 1000, 0.1))
    state.view.positive_source = "webcam"
    state.view.settings = TrainingSettings(max_stage_count=6, feature_count=300, sample_count=300)
    frames = [np.roll(SAMPLE_IMAGE, shift % 8, axis=1) for shift in range(32)]
    session.start_camera()
    session.camera.stream = stream = LiveStream(clock=lambda: next(timestamps))
    feed_frames(frames[:1])
    state.recording_box = (160, 385, 90, 90)  # The badge.
    state.start_recording(stream.latest_frame.image, has_object=True)
    feed_frames(frames)

    train_cascade(state)
    feed_frames(frames[:1])

    assert state.current.record.training.background_source == "webcam"
    best_centre = stream.latest_frame.scene.compared_boxes.custom.centres[0]
    assert best_centre == pytest.approx([205, 430], abs=12)

    patches = state.samples.recorded_patches
    state.start_recording(stream.latest_frame.image, has_object=True)
    session.stop_camera()
    assert state.error.message.key == "camera.recording.interrupted"
    assert state.samples.recorded_patches is patches
