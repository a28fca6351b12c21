"""Small synthetic face sets."""

import io

import numpy as np

from prlib.datasets import FaceSet


def make_face_set(image_counts=(6,) * 6, seed=0, shape=(20, 16), noise_std=70):
    """Create a face set in which each person is a random template plus Gaussian noise.

    Args:
        image_counts: Number of images of each person. The labels are "s1", "s2" and so on.
        seed: Random seed.
        shape: (height, width) of the images.
        noise_std: Standard deviation of the noise in grey levels. The default is large enough for
            every method to misclassify some images.
    """
    rng = np.random.default_rng(seed)
    person_indices = np.repeat(np.arange(len(image_counts)), image_counts)
    templates = rng.normal(128, 14, (len(image_counts), *shape))
    images = rng.normal(templates[person_indices], noise_std).clip(0, 255).astype(np.uint8)
    return FaceSet(images, np.array([f"s{index + 1}" for index in person_indices]))


def encode_face_set(faces):
    """Return the content of an .npz file with the images and the labels of `faces`."""
    buffer = io.BytesIO()
    np.savez(buffer, images=faces.images, labels=faces.labels)
    return buffer.getvalue()
