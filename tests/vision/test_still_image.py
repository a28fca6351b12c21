import cv2
import numpy as np

from prlib.vision import Detections, DetectorSettings, Gallery
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look, Scene
from prlib.vision.still_image import PREVIEW_MAX_SIDE_PIXELS, StillImage


def test_scene_is_cached_until_settings_or_gallery_change():
    still_image = StillImage(sample_photo(), "image_file")
    gallery = Gallery()
    scene = still_image.get_scene(DetectorSettings(), gallery)
    assert still_image.get_scene(DetectorSettings(), gallery) is scene
    assert still_image.get_scene(DetectorSettings(plain=True), gallery).faces is not scene.faces

    gallery.enrol("Ada", sample_photo())
    identified_scene = still_image.get_scene(DetectorSettings(), gallery)

    assert identified_scene.names == ("Ada",)
    assert identified_scene.faces is scene.faces


def test_preview_scales_scene_with_image():
    large_image = cv2.resize(sample_photo(), (2 * PREVIEW_MAX_SIDE_PIXELS, 2100))
    still_image = StillImage(large_image, "image_file")
    empty_preview = still_image.draw_preview(Scene(Detections()), Look())

    preview = still_image.draw_preview(Scene(Detections([(1000, 400, 600, 600)])), Look())

    assert preview.shape == (1050, PREVIEW_MAX_SIDE_PIXELS, 3)
    top, left = np.argwhere((preview != empty_preview).any(axis=2)).min(axis=0)
    assert abs(left - 500) < 6
    assert abs(top - 200) < 6
