"""Simulated camera degradations, and open-set evaluation of a gallery."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from prlib.vision import FaceDetector, Gallery
from prlib.vision.gallery.face_chips import extract_chips


def simulate_webcam(images):
    """Yield each image with random side lighting, gamma, exposure, scale, blur and noise."""
    rng = np.random.default_rng(1)
    for image in images:
        illumination = 1 + rng.choice([-0.5, 0.5]) * np.linspace(-1, 1, image.shape[1])
        gamma = rng.uniform(0.7, 1.6)
        white_level = rng.uniform(90, 230)
        scale = rng.uniform(0.7, 1.5)
        blur_sigma = rng.uniform(0.5, 1.3)
        noise_sigma = rng.uniform(1, 4)

        output = (image / 255 * illumination).clip(0, 1) ** gamma * white_level
        output = cv2.GaussianBlur(output, (0, 0), blur_sigma)
        output = cv2.resize(output, None, fx=scale, fy=scale)
        output = _add_noise(output, noise_sigma, rng)
        _, jpeg = cv2.imencode(".jpg", output, [cv2.IMWRITE_JPEG_QUALITY, 60])
        yield cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)


def simulate_low_light(images):
    return _add_noise(0.3 * images, sigma=3, rng=np.random.default_rng(1))


def simulate_defocus(images):
    return [cv2.GaussianBlur(image, (0, 0), 2) for image in images]


def _add_noise(images, sigma, rng):
    return rng.normal(images, sigma).clip(0, 255).astype(np.uint8)


CAMERA_SIMULATIONS = {
    "webcam": simulate_webcam,
    "dark": simulate_low_light,
    "blurred": simulate_defocus,
}


@dataclass(frozen=True)
class DetectedFaceSet:
    """Labelled images with the largest face of each, so that detection runs only once."""

    images: list
    faces: list
    names: list

    @classmethod
    def from_images(cls, images, labels):
        images = list(images)
        detector = FaceDetector()
        faces = [detector.detect(image)[:1] for image in images]
        return cls(images, faces, [str(label) for label in labels])

    def __add__(self, other):
        return DetectedFaceSet(
            self.images + other.images, self.faces + other.faces, self.names + other.names
        )

    def build_gallery(self, enrolled_indices):
        """Return the gallery that `Gallery.enrol` would build from the indexed images."""
        chips_by_name = defaultdict(list)
        for index in enrolled_indices:
            chips = extract_chips(self.images[index], self.faces[index])
            chips_by_name[self.names[index]].extend(chips)
        gallery = Gallery()
        for name, chips in chips_by_name.items():
            if chips:
                gallery.add_chips(name, chips)
        return gallery


def evaluate_open_set(gallery_set, probe_set, enrolled_indices):
    """Enrol some images and identify all the others. An undetected face counts as rejected.

    Args:
        gallery_set: The `DetectedFaceSet` to enrol from.
        probe_set: The same images in the same order, possibly degraded.
        enrolled_indices: The images to enrol, which are excluded from the probes.

    Returns:
        The percentage of genuine probes that are identified correctly, and the percentage of
        impostor probes that are accepted.
    """
    gallery = gallery_set.build_gallery(enrolled_indices)
    enrolled_names = {gallery_set.names[index] for index in enrolled_indices}
    is_identified = []
    is_falsely_accepted = []
    for index in np.setdiff1d(range(len(probe_set.names)), enrolled_indices):
        face = probe_set.faces[index]
        matches = gallery.match(probe_set.images[index], face.boxes, face.angles)
        predicted_name = matches[0].name if matches else None
        true_name = probe_set.names[index]
        if true_name in enrolled_names:
            is_identified.append(predicted_name == true_name)
        else:
            is_falsely_accepted.append(predicted_name is not None)
    return 100 * np.mean(is_identified), 100 * np.mean(is_falsely_accepted)
