"""The selection, upload and replacement of the face data set. The ORL download is mocked."""

from unittest.mock import Mock

import pytest
from streamlit.testing.v1 import AppTest

from pages._ui.faces.dataset import state
from pages._ui.faces.dataset.state import DatasetState
from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.vision.sample import sample_photo
from tests.support.app_testing import TIMEOUT_SECONDS, upload_files
from tests.support.file_builders import (
    LABELS,
    build_zip,
    encode_image,
    make_face_images,
    make_image_files,
)

PRACTICE_IMAGE_COUNT = 200


def render_test_page():
    import streamlit as st

    from pages._ui.common.uploader import deliver_uploads
    from pages._ui.faces.dataset.selector import render_dataset_selector
    from pages._ui.faces.dataset.state import DatasetState

    if "dataset" not in st.session_state:
        st.session_state.dataset = DatasetState()
    deliver_uploads()
    render_dataset_selector(st.session_state.dataset)


@pytest.fixture
def app(monkeypatch):
    monkeypatch.delenv("PRLIB_FACES", raising=False)
    yield AppTest.from_function(render_test_page, default_timeout=TIMEOUT_SECONDS)
    state.load_orl_dataset.cache_clear()


def assert_shared_dataset(app, expected_image_count):
    assert len(app.session_state.dataset.faces.images) == expected_image_count
    assert app.session_state.dataset.is_shared


def wait_for_jobs(app):
    dataset = app.session_state.dataset
    for job in (dataset.orl_job, dataset.upload and dataset.upload.job):
        assert job is None or job.wait(TIMEOUT_SECONDS)
    assert not app.run().exception


def click_button(app, key):
    app.button(key).click().run()
    wait_for_jobs(app)


def upload_faces(app, files):
    click_button(app.run(), "upload.open_dialog")
    wait_for_jobs(upload_files(app, "upload.files", files))


def test_practice_faces_are_the_default_and_are_marked_synthetic(app):
    app.run()
    assert "synthetic, not real people" in app.markdown[0].value
    assert_shared_dataset(app, PRACTICE_IMAGE_COUNT)


def test_environment_variable_preloads_a_data_set(app, monkeypatch, tmp_path):
    path = tmp_path / "faces.zip"
    path.write_bytes(build_zip(make_image_files()))
    monkeypatch.setenv("PRLIB_FACES", str(path))
    app.run()
    assert "synthetic" not in app.markdown[0].value
    assert_shared_dataset(app, len(LABELS))


def test_unreadable_preloaded_path_shows_an_error_and_falls_back(app, monkeypatch, tmp_path):
    monkeypatch.setenv("PRLIB_FACES", str(tmp_path / "missing"))
    app.run()
    assert "could not be read" in app.error[0].value
    assert_shared_dataset(app, PRACTICE_IMAGE_COUNT)


def test_failed_download_shows_an_error_and_can_be_retried(app, monkeypatch):
    outcomes = [InputError("files.error.orl_unreachable"), FaceSet(make_face_images(), LABELS)]
    fetch_orl = Mock(side_effect=outcomes)
    monkeypatch.setattr(state, "fetch_orl", fetch_orl)
    app.run()
    fetch_orl.assert_not_called()

    click_button(app, "upload.download_orl")
    assert "ORL could not be downloaded" in app.error[0].value
    assert_shared_dataset(app, PRACTICE_IMAGE_COUNT)

    click_button(app, "upload.download_orl")
    assert not app.error
    assert_shared_dataset(app, len(LABELS))

    click_button(app, "upload.use_practice")
    assert_shared_dataset(app, PRACTICE_IMAGE_COUNT)


def test_candidate_is_selected_with_one_click_and_recorded(app):
    upload_faces(app, make_image_files("{image}_{person}.pgm"))
    assert app.button("upload.confirm").disabled
    assert app.button("upload.candidate.1").label.startswith("4 people")

    click_button(app, "upload.candidate.1")
    click_button(app, "upload.confirm")

    dataset = app.session_state.dataset
    assert dataset.faces.labels.tolist() == LABELS.tolist()
    assert dataset.faces.origin.options.person_field == 2
    assert not dataset.is_shared
    assert dataset.upload is None


def test_contact_sheet_is_cut_at_the_entered_size(app):
    sheet = make_face_images().reshape(4, 3, 112, 92).swapaxes(1, 2).reshape(448, 276)
    upload_faces(app, {"sheet.png": encode_image(sheet, "PNG")})
    assert "contact sheet" in app.error[0].value
    for key, value in {"upload.width": 92, "upload.height": 112, "upload.per_person": 3}.items():
        (control,) = (widget for widget in app.number_input if widget.key.startswith(key))
        wait_for_jobs(control.set_value(value).run())
    click_button(app, "upload.confirm")
    assert (app.session_state.dataset.faces.images == make_face_images()).all()


def test_replacing_an_upload_can_be_undone_and_redone(app):
    uploaded_sets = []
    for name in ("first.zip", "second.zip"):
        upload_faces(app, {name: build_zip(make_image_files())})
        click_button(app, "upload.confirm")
        uploaded_sets.append(app.session_state.dataset.faces)
    for expected_faces in uploaded_sets:
        click_button(app, "upload.undo")
        assert app.session_state.dataset.faces is expected_faces

    click_button(app, "upload.use_practice")
    click_button(app, "upload.undo")
    assert app.session_state.dataset.faces is uploaded_sets[1]


def test_restart_names_the_lost_upload_until_a_set_is_selected(app):
    upload_faces(app, {"class.zip": build_zip(make_image_files())})
    click_button(app, "upload.confirm")
    snapshot = app.session_state.dataset.create_snapshot()

    app.session_state.dataset = restored = DatasetState()
    restored.restore_snapshot(snapshot)
    assert "class" in app.run().warning[0].value
    assert restored.create_snapshot() == snapshot
    assert restored.get_byte_count() == 0

    click_button(app, "upload.use_practice")
    assert not app.warning


@pytest.mark.slow
def test_cropping_runs_in_the_job_and_is_recorded(app):
    photo = sample_photo()
    photos = {"a/1.jpg": photo, "b/1.jpg": photo[:, ::-1]}
    upload_faces(app, {name: encode_image(image, "JPEG") for name, image in photos.items()})
    wait_for_jobs(app.toggle[0].set_value(True).run())
    click_button(app, "upload.confirm")
    faces = app.session_state.dataset.faces
    assert faces.images.shape == (2, 112, 92)
    assert faces.origin.options.crop
    assert faces.origin.kwargs["crop"] == ("prlib.vision.cropping", "crop_face")
