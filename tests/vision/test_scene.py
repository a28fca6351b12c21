import numpy as np

from prlib.vision import Detections
from prlib.vision.scene import Look, Scene


def test_label_at_image_corner_is_shifted_into_view():
    scene = Scene(Detections([(290, 220, 80, 80)]), ("Ada Lovelace",))
    output = scene.draw(np.zeros((240, 320), np.uint8), Look())
    is_text_pixel = output.min(axis=2) > 150
    assert is_text_pixel.any(axis=0).sum() > 25


def test_unknown_label_requires_enrolled_people():
    faces = Detections([(0, 0, 9, 9), (20, 0, 9, 9)])
    assert Scene(faces).get_name_labels("en") == ["", ""]
    assert Scene(faces, ("Ada", None)).get_name_labels("zh") == ["Ada", "未知"]
