"""The camera page's session and views, without a browser."""

import threading

import numpy as np
import pytest

from pages._ui.camera import enrolment_state
from pages._ui.camera.review_state import EditMessage
from pages._ui.camera.session import CameraSession
from pages._ui.server.transfers import UploadedFile
from pages._ui.server.workspace import Workspace
from prlib.datasets import read_image
from prlib.errors import LimitExceededError
from prlib.imaging import encode_png
from prlib.report.camera.code_snippet import generate_image_code, generate_video_code
from prlib.vision import DetectorSettings, FaceDetector
from prlib.vision.region_review import RegionEdits, get_hidden_boxes, read_rendered_frame
from prlib.vision.sample import sample_photo
from tests.support.app_testing import (
    TIMEOUT_SECONDS,
    create_app_test,
    find_control,
    get_app_workspace,
)
from tests.support.video_builders import (
    SAMPLE_FACE_REGION,
    decode_video,
    encode_video,
    make_panning_frames,
    measure_sharpness,
)

pytestmark = pytest.mark.slow

SAMPLE_IMAGE = sample_photo()
IMAGE_FILE = UploadedFile("ada.png", encode_png(SAMPLE_IMAGE[:, ::-1]))
BADGE_BOX = (135, 315, 60, 60)
VIDEO_FILE = UploadedFile("clip.mp4", encode_video(make_panning_frames(SAMPLE_IMAGE, 4)))


@pytest.fixture
def session():
    camera_session = CameraSession()
    yield camera_session
    camera_session.close()


def enrol_person(session, name):
    """Submit `name`, and process events until the enrolment has ended."""
    session.enrolment.submit_name(name, is_upload_pending=False)
    session.process_events("en", set())
    if request := session.enrolment.request:
        assert request.job.wait(TIMEOUT_SECONDS)
        session.process_events("en", set())


def annotate_source(session):
    session.update_annotation()
    assert session.source.annotation_job.wait(TIMEOUT_SECONDS)
    return session.annotated_video


def is_badge_hidden(image):
    region = np.s_[325:365, 145:185]
    return measure_sharpness(image[region]) < 0.3 * measure_sharpness(SAMPLE_IMAGE[region])


def get_names(session):
    return [person.name for person in session.gallery_editor.people]


def test_page_renders_before_detection_ends(monkeypatch):
    may_detect = threading.Event()
    detect_faces = FaceDetector.detect
    monkeypatch.setattr(
        FaceDetector, "detect", lambda *args: may_detect.wait() and detect_faces(*args)
    )
    workspace = Workspace()
    workspace.get_session(CameraSession).load_file([IMAGE_FILE])
    try:
        app = create_app_test("camera", workspace).run()
        assert not app.exception
        assert app.caption[0].value == r"Detecting faces… Image: ada\.png"
        find_control(app, "camera.effect").set_value("blur").run()
    finally:
        may_detect.set()

    session = get_app_workspace(app).sessions["camera"]
    assert session.get_preview_job().wait(TIMEOUT_SECONDS)
    assert app.run().caption[0].value.startswith("Faces detected: 1.")


@pytest.mark.parametrize("effect", ["blur", "pixelate"])
def test_placeholder_hides_face_under_anonymising_effect(session, effect):
    assert np.array_equal(session.still_image.draw_placeholder(session.look), SAMPLE_IMAGE)
    session.effect = effect
    face = session.still_image.draw_placeholder(session.look)[SAMPLE_FACE_REGION]
    assert measure_sharpness(face) < 0.05 * measure_sharpness(SAMPLE_IMAGE[SAMPLE_FACE_REGION])


def test_preview_belongs_to_its_source_and_settings(session):
    sample_job = session.get_preview_job()
    assert session.get_preview_job() is sample_job
    session.load_file([UploadedFile("blank.png", encode_png(np.zeros((40, 50), np.uint8)))])
    job = session.get_preview_job()
    assert job.wait(TIMEOUT_SECONDS)
    assert (job.result.face_count, read_image(job.result.jpeg).shape) == (0, (40, 50, 3))
    session.edit_setting("neighbours", 5)
    assert session.get_preview_job() is not job


def test_annotation_is_shown_only_with_its_inputs_and_survives_undo(session):
    session.load_file([VIDEO_FILE])
    session.update_annotation()
    job = session.source.annotation_job
    session.update_annotation()
    session.effect = "blur"
    assert job.wait(TIMEOUT_SECONDS)
    assert job.status == "completed"
    assert session.annotated_video is None

    session.restore_settings(job.inputs)
    session.load_sample()
    session.start_camera()
    session.camera.stream.process(SAMPLE_IMAGE)
    session.freeze_frame()
    session.freeze_frame()
    session.stop_camera()
    assert session.annotated_video is None
    session.undo_source_change()
    assert session.annotated_video is job.result
    assert session.get_byte_count() > len(VIDEO_FILE.data) + len(job.result.mp4)

    enrol_person(session, "Ada")
    assert session.annotated_video is None


def test_image_edits_apply_once_and_match_generated_code(session):
    session.effect = "blur"
    review, shape = session.source.review, (1, *SAMPLE_IMAGE.shape[:2])
    face_box = session.create_still_renderer().create_preview().hidden_boxes[0]
    messages = [
        EditMessage("first", "add", 0, BADGE_BOX),
        EditMessage("second", "remove", 0, face_box),
        EditMessage("outside", "add", 0, (512, 0, 9, 9)),
        EditMessage("too late", "add", 1, BADGE_BOX),
    ]
    for message in messages * 2:
        review.apply_message(message, shape)
    assert len(review.history) == 2

    variables = {}
    exec(generate_image_code(session.experiment, edits=review.edits), variables)
    snapshot = read_image(session.create_still_renderer().encode_snapshot())
    assert np.array_equal(snapshot, variables["annotated_image"])
    assert np.array_equal(snapshot[SAMPLE_FACE_REGION], SAMPLE_IMAGE[SAMPLE_FACE_REGION])
    assert is_badge_hidden(snapshot)


def test_video_addition_is_tracked_and_removable_from_another_frame(session, tmp_path):
    session.load_file([VIDEO_FILE])
    session.effect = "blur"
    review, shape = session.source.review, (4, *SAMPLE_IMAGE.shape[:2])
    first_video = annotate_source(session)

    review.apply_message(EditMessage("first", "add", 2, BADGE_BOX), shape)
    assert (session.annotated_video, session.reviewable_video) == (None, first_video)
    video = annotate_source(session)

    _, frames = decode_video(video.mp4)
    for frame_index, frame in enumerate(frames):
        assert np.array_equal(read_rendered_frame(video.mp4, frame_index), frame)
        assert is_badge_hidden(frame)
    assert is_badge_hidden(read_image(session.create_still_renderer().encode_snapshot()))
    path, variables = tmp_path / "clip.mp4", {}
    path.write_bytes(VIDEO_FILE.data)
    exec(generate_video_code(session.experiment, str(path), review.edits), variables)
    assert variables["video"].hidden_regions.equals(video.hidden_regions)

    tracked_box = get_hidden_boxes(video.tracks.query("y > 300"), 0)[0]
    message = EditMessage("second", "remove", 0, tracked_box)
    review.apply_message(message, shape, video.hidden_regions)
    assert review.edits == RegionEdits()


def test_enrolment_from_files_does_not_fall_back_to_viewer(session):
    state = session.enrolment
    state.select_source("images")
    enrol_person(session, "Ada")
    assert state.error.message.key == "camera.error.no_enrolment_images"

    state.add_files([UploadedFile("cut.png", IMAGE_FILE.data[:99])])
    enrol_person(session, "Ada")
    assert [image.file_name for image in state.skipped_images] == ["cut.png"]
    assert (get_names(session), state.initial_name) == ([], "Ada")


def test_second_name_is_kept_while_enrolment_waits(session):
    state = session.enrolment
    state.submit_name("Ada", is_upload_pending=True)
    session.process_events("en", {"viewer"})
    state.submit_name("Grace", is_upload_pending=True)
    assert (state.request.name, state.request.is_waiting) == ("Ada", True)
    assert state.initial_name == "Grace"


def test_stop_during_live_enrolment_enrols_nobody(session):
    session.start_camera()
    session.enrolment.submit_name("Ada", is_upload_pending=False)
    session.process_events("en", set())
    session.camera.stream.process(SAMPLE_IMAGE)
    session.stop_camera()
    session.process_events("en", set())
    assert session.enrolment.error.message.key == "camera.error.enrolment_interrupted"
    assert (get_names(session), session.enrolment.request) == ([], None)


def test_enrolment_files_are_limited_in_number_and_size(session, monkeypatch):
    monkeypatch.setattr(enrolment_state, "MAX_IMAGE_MEGABYTES", 1)
    session.enrolment.add_files([UploadedFile("first.png", bytes(2**20))])
    with pytest.raises(LimitExceededError, match="200 images"):
        session.enrolment.add_files([UploadedFile("empty.png", b"")] * 200)
    with pytest.raises(LimitExceededError, match="1 MB"):
        session.enrolment.add_files([UploadedFile("second.png", b"0")])
    assert len(session.enrolment.files) == 1


def test_person_ids_follow_renames_and_are_not_reused(session):
    editor = session.gallery_editor
    enrol_person(session, "Ada")
    enrol_person(session, "Grace")
    first_id, second_id = editor.get_people_by_id()
    gallery_copy = editor.copy_gallery()

    editor.rename_person(first_id, "Grace")
    assert editor.error.message.key == "gallery.error.duplicate_name"
    editor.rename_person(first_id, " Lin ")
    editor.rename_person(second_id, "Ada")
    editor.delete_person(first_id)
    enrol_person(session, "Lin")
    editor.delete_person(first_id)
    editor.rename_person(first_id, "Mary")

    assert get_names(session) == ["Ada", "Lin"]
    assert [person.name for person in gallery_copy.people] == ["Ada", "Grace"]


@pytest.mark.parametrize(
    ("valid_text", "invalid_text"),
    [('"neighbours":5', '"neighbours":99'), ('"none"', '"fire"'), ('"grey"', '"last"')],
)
def test_invalid_snapshot_gives_default_session(valid_text, invalid_text):
    workspace = Workspace()
    workspace.get_session(CameraSession).edit_setting("neighbours", 5)
    snapshot = workspace.create_snapshots()["camera"]
    assert Workspace({"camera": snapshot}).get_session(CameraSession).settings.neighbours == 5

    restored = Workspace({"camera": snapshot.replace(valid_text, invalid_text)})
    assert restored.get_session(CameraSession).settings == DetectorSettings()
