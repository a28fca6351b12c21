import numpy as np

from prlib.vision import Detections
from prlib.vision.gallery.enrolment import ENROLMENT_TIMEOUT_SECONDS, LiveEnrolment
from prlib.vision.gallery.sample_collector import TARGET_CHIP_COUNT, SampleCollector
from prlib.vision.sample import sample_photo

SAMPLE_IMAGE = sample_photo()
SAMPLE_FACE_BOX = (175, 65, 100, 100)


def test_collector_accepts_only_distinct_chips_up_to_target(face_images, face_box):
    collector = SampleCollector()
    accepted_count = sum(collector.add_frame(face_images[0, 0], face_box) for _ in range(30))
    assert accepted_count == 1
    assert collector.progress == 1 / TARGET_CHIP_COUNT

    for image in np.repeat(np.concatenate(face_images), 3, axis=0):
        collector.add_frame(image, face_box)
    assert collector.is_complete
    unique_chips = {chip.tobytes() for chip in collector.chips}
    assert len(unique_chips) == len(collector.chips) == TARGET_CHIP_COUNT


def test_motionless_largest_face_is_enrolled_at_timeout():
    faces = Detections([(0, 0, 40, 40), SAMPLE_FACE_BOX])
    reference_enrolment = LiveEnrolment("Ada")
    reference_enrolment.add_frame(SAMPLE_IMAGE, faces[1:], 0)

    enrolment = LiveEnrolment("Ada")
    enrolment.add_frame(SAMPLE_IMAGE, faces, 0)
    assert not enrolment.is_complete
    enrolment.add_frame(SAMPLE_IMAGE, faces, ENROLMENT_TIMEOUT_SECONDS)

    assert enrolment.is_complete
    assert np.array_equal(enrolment.chips, reference_enrolment.chips)


def test_enrolment_restarts_when_its_track_is_lost():
    first_track = Detections([SAMPLE_FACE_BOX], ids=[1])
    second_track = Detections([(0, 0, 200, 200)], ids=[2])
    enrolment = LiveEnrolment("Ada")
    enrolment.add_frame(SAMPLE_IMAGE, first_track, 0)
    first_chip = enrolment.chips[0]

    for frame_index in range(1, 20):
        enrolment.add_frame(SAMPLE_IMAGE, second_track, frame_index / 25)
    assert np.array_equal(enrolment.chips, [first_chip])

    enrolment.add_frame(SAMPLE_IMAGE, second_track, 2)
    assert len(enrolment.chips) == 1
    assert not np.array_equal(enrolment.chips[0], first_chip)
