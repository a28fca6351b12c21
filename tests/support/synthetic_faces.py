"""Small sets of smooth random patterns that stand in for face images."""

import numpy as np
from scipy.ndimage import gaussian_filter

MEAN_GREY_LEVEL = 128
CLASS_PATTERN_STD = 30
SMOOTHING_SIGMA_PIXELS = 1.5


def make_faces(counts=(4,) * 5, shape=(28, 24), noise=12, seed=0, sample_seed=0):
    """Generate one smooth pattern per class, and add smooth noise to each of its images.

    Args:
        counts: The number of images of each class.
        shape: (height, width) of the images.
        noise: The standard deviation of the noise, in grey levels.
        seed: The seed of the class patterns.
        sample_seed: The seed of the noise. Another value gives new images of the same classes.

    Returns:
        `uint8` images, shape (sum(counts), *shape), and their labels, which start at 0.
    """
    labels = np.repeat(np.arange(len(counts)), counts)
    class_patterns = _draw_smooth_patterns(np.random.default_rng(seed), len(counts), shape)
    noise_rng = np.random.default_rng([seed, sample_seed, 1])
    noise_patterns = _draw_smooth_patterns(noise_rng, len(labels), shape)
    images = MEAN_GREY_LEVEL + CLASS_PATTERN_STD * class_patterns[labels] + noise * noise_patterns
    return images.clip(0, 255).astype(np.uint8), labels


def flatten_images(images, dtype=float):
    """Convert images (n, h, w) to rows (n, h * w) of `dtype`."""
    return images.reshape(len(images), -1).astype(dtype)


def _draw_smooth_patterns(rng, count, shape):
    sigmas = (0, SMOOTHING_SIGMA_PIXELS, SMOOTHING_SIGMA_PIXELS)
    patterns = gaussian_filter(rng.normal(size=(count, *shape)), sigmas)
    return patterns / patterns.std()
