"""A rebuilt camera report anonymises the same regions as the page."""

import msgspec
import numpy as np
import pytest

from pages._ui.camera.media_source import MediaSource
from pages._ui.camera.session import CameraSession
from prlib.errors import InputError
from prlib.experiments.camera import run_camera_experiment
from prlib.experiments.serialization import decode_experiment, encode_experiment
from prlib.vision.detection.detections import Detections
from prlib.vision.region_review import Region, RegionEdits
from prlib.vision.sample import sample_photo
from prlib.vision.still_image import StillImage

pytestmark = pytest.mark.slow

UNDETECTED_BOX = (100, 350, 90, 90)


def draw_session(session):
    return session.create_still_renderer().get_scene().draw(sample_photo(), session.look)


def assert_rerun_matches_session(session):
    experiment = decode_experiment(encode_experiment(session.experiment))
    results = run_camera_experiment(experiment, sample_photo())
    np.testing.assert_array_equal(
        results.scene.draw(results.image, session.look), draw_session(session)
    )


@pytest.fixture
def edited_session():
    session = CameraSession(effect="blur")
    (face_box,) = session.create_still_renderer().get_scene().faces.boxes.tolist()
    edits = RegionEdits((Region(0, UNDETECTED_BOX),), (Region(0, tuple(face_box)),))
    session.source.review.history.append(edits)
    return session


def test_rerun_applies_added_and_removed_regions(edited_session):
    assert_rerun_matches_session(edited_session)


def test_rerun_anonymises_tracked_faces():
    tracked_faces = Detections([UNDETECTED_BOX, (-500, -500, 50, 50)])
    frame = StillImage(sample_photo(), "camera_frame", tracked_faces=tracked_faces)
    assert_rerun_matches_session(CameraSession(effect="blur", source=MediaSource(frame)))


def test_opened_experiment_restores_regions(edited_session):
    session = CameraSession()
    session.restore_experiment(edited_session.experiment)
    assert session.source.review.edits == edited_session.source.review.edits


def test_opened_box_outside_image_is_refused(edited_session):
    experiment = msgspec.structs.replace(edited_session.experiment, added_boxes=((9000, 0, 5, 5),))
    with pytest.raises(InputError, match="9000"):
        CameraSession().restore_experiment(experiment)
