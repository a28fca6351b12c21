import numpy as np
import pytest

from prlib.imaging import encode_png
from prlib.vision import Gallery
from prlib.vision.image_enrolment import extract_samples
from prlib.vision.sample import sample_photo


@pytest.mark.slow
def test_samples_equal_enrolment_of_usable_images():
    first_image, second_image = sample_photo(), sample_photo()[:, ::-1].copy()
    images = [
        ("cut.png", encode_png(first_image)[:200]),
        ("first.png", encode_png(first_image)),
        ("wall.png", np.zeros((60, 60), np.uint8)),
        ("second.png", second_image),
    ]
    fractions = []
    expected_gallery = Gallery()
    expected_gallery.enrol("Ada", [first_image, second_image])

    samples = extract_samples(images, fractions.append)

    gallery = Gallery()
    gallery.add_chips("Ada", samples.chips)
    assert gallery.to_bytes() == expected_gallery.to_bytes()
    assert [image.file_name for image in samples.skipped_images] == ["cut.png", "wall.png"]
    assert fractions == [0.25, 0.5, 0.75, 1]
