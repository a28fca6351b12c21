"""Lighting normalisation of face images."""

from typing import Literal, Self, get_args

import cv2
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array

from prlib.errors import InputError
from prlib.recognition._validation import convert_value_errors, flatten_samples
from prlib.validation import validate_choice

type Lighting = Literal["none", "equalise", "tan_triggs"]
LIGHTING_METHODS: tuple[Lighting, ...] = get_args(Lighting.__value__)

# The defaults of Tan and Triggs.
_GAMMA = 0.2
_INNER_SIGMA_PIXELS = 1.0
_OUTER_SIGMA_PIXELS = 2.0
_CONTRAST_EXPONENT = 0.1
_CONTRAST_LIMIT = 10.0
# A smaller difference of Gaussians, on a scale of 0 to 1, is rounding error.
_MIN_RESPONSE = 1e-9
_MID_GREY = 127.5


def normalise_lighting(images: np.ndarray, method: Lighting) -> np.ndarray:
    """Normalise each image independently of the others.

    Args:
        images: Grey images in any units, shape (n, h, w).
        method: "equalise" is histogram equalisation. "tan_triggs" is gamma correction, a
            difference of Gaussians and contrast equalisation. "none" returns `images`.

    Returns:
        `uint8` images, shape (n, h, w). For "tan_triggs", mid-grey is zero.

    Raises:
        InputError: `method` is unknown.

    References:
        X. Tan and B. Triggs, "Enhanced local texture feature sets for face recognition under
        difficult lighting conditions", 2010.
    """
    validate_choice("lighting", method, LIGHTING_METHODS)
    if method == "none":
        return images
    normalise_image = _equalise_histogram if method == "equalise" else _apply_tan_triggs
    return np.stack([normalise_image(_scale_to_unit_interval(image)) for image in images])


class LightingNormaliser(TransformerMixin, BaseEstimator):
    """A pipeline step that gives lighting normalisation to any scikit-learn classifier.

    prlib's own recognisers have the parameter `lighting` instead.

    Args:
        method: As for `normalise_lighting`.

    Attributes:
        requires_images: True, so that `compare` passes images to a pipeline with this step.
    """

    requires_images = True

    def __init__(self, method: Lighting = "tan_triggs") -> None:
        self.method = method

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Return the step unchanged, because it learns nothing."""
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Normalise and flatten images.

        Args:
            X: Grey images (n, h, w) or BGR images (n, h, w, 3).

        Returns:
            `float64` rows, shape (n, h * w).

        Raises:
            InputError: `X` does not hold finite images, or `method` is unknown.
        """
        samples, image_shape = flatten_samples(X)
        if image_shape is None:
            raise InputError("recognition.error.images_required", shape=np.shape(samples))
        with convert_value_errors():
            rows = check_array(samples)
        images = normalise_lighting(rows.reshape(-1, *image_shape), self.method)
        return images.reshape(rows.shape).astype(float)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


def _scale_to_unit_interval(image: np.ndarray) -> np.ndarray:
    """Map black, which is 0 unless there are negative values, to 0 and the maximum to 1."""
    levels = np.ascontiguousarray(image, float) - float(image.min(initial=0))
    return levels / (levels.max() or 1)


def _equalise_histogram(image: np.ndarray) -> np.ndarray:
    return cv2.equalizeHist(np.rint(255 * image).astype(np.uint8))


def _apply_tan_triggs(image: np.ndarray) -> np.ndarray:
    levels = image**_GAMMA
    inner, outer = (
        cv2.GaussianBlur(levels, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)
        for sigma in (_INNER_SIGMA_PIXELS, _OUTER_SIGMA_PIXELS)
    )
    response = inner - outer
    response[np.abs(response) < _MIN_RESPONSE] = 0
    for limit in (np.inf, _CONTRAST_LIMIT):
        powers = np.minimum(np.abs(response), limit) ** _CONTRAST_EXPONENT
        response /= powers.mean() ** (1 / _CONTRAST_EXPONENT) or 1
    return np.rint(_MID_GREY * (1 + np.tanh(response / _CONTRAST_LIMIT))).astype(np.uint8)
