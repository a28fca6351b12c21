"""Invalid input raises an `InputError` that names the cause."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from prlib.errors import InputError
from prlib.recognition import BaggingLDA, DirectLDA, Fisherfaces
from tests.recognition.estimators import ALL_RECOGNISERS, IMAGE_RECOGNISERS, parametrize_recognisers
from tests.support.synthetic_faces import flatten_images, make_faces

IMAGES, LABELS = make_faces()
LDA_CLASSES = (Fisherfaces, DirectLDA, BaggingLDA)


def make_images_with_pixel(value):
    images = IMAGES.astype(float)
    images[3, 4, 5] = value
    return images


INVALID_IMAGES_BY_MESSAGE = {
    "NaN": make_images_with_pixel(np.nan),
    "infinity": make_images_with_pixel(np.inf),
    r"at most 1e\+15 in magnitude, got 1e\+200": make_images_with_pixel(1e200),
    r"same shape, got \(28, 24\) and \(27, 24\)": [*IMAGES[:-1], IMAGES[-1, 1:]],
    "0 sample": IMAGES[:0],
    "Complex": IMAGES.astype(complex),
    "string": np.full(IMAGES.shape, "a"),
    r"\(n, h, w\).*\(20, 28, 24, 4\)": np.stack([IMAGES] * 4, axis=-1),
}
INVALID_LABELS_BY_MESSAGE = {
    "inconsistent numbers": LABELS[1:],
    "continuous": LABELS + 0.5,
    "NaN": np.where(LABELS == 0, np.nan, LABELS),
    "requires y": None,
    "all numbers or all strings.*NoneType, int, str": np.array(["a", 1, None, "b"] * 5, object),
}


@parametrize_recognisers()
@pytest.mark.parametrize("message", INVALID_IMAGES_BY_MESSAGE)
def test_fit_and_predict_reject_invalid_images(recogniser, message):
    images = INVALID_IMAGES_BY_MESSAGE[message]
    with pytest.raises(InputError, match=message):
        clone(recogniser).fit(images, LABELS[: len(images)])
    model = clone(recogniser).fit(IMAGES, LABELS)
    with pytest.raises(InputError, match=message):
        model.predict(images)


@parametrize_recognisers()
@pytest.mark.parametrize("message", INVALID_LABELS_BY_MESSAGE)
def test_fit_rejects_invalid_labels(recogniser, message):
    with pytest.raises(InputError, match=message):
        clone(recogniser).fit(IMAGES, INVALID_LABELS_BY_MESSAGE[message])


@parametrize_recognisers()
def test_predict_rejects_other_image_size(recogniser):
    model = clone(recogniser).fit(IMAGES, LABELS)
    with pytest.raises(InputError, match=r"must be 24×28 pixels.*got 28×24"):
        model.predict(IMAGES.transpose(0, 2, 1))


@parametrize_recognisers()
def test_predict_rejects_unbatched_image(recogniser):
    model = clone(recogniser).fit(IMAGES, LABELS)
    with pytest.raises(InputError, match=r"image\[None\]"):
        model.predict(IMAGES[0])


@parametrize_recognisers()
def test_predict_before_fit_raises_not_fitted(recogniser):
    with pytest.raises(NotFittedError):
        clone(recogniser).predict(IMAGES)


@parametrize_recognisers(IMAGE_RECOGNISERS)
def test_geometric_methods_reject_rows(recogniser):
    with pytest.raises(InputError, match=r"array of images.*got shape \(20, 672\)"):
        clone(recogniser).fit(flatten_images(IMAGES), LABELS)


@parametrize_recognisers()
@pytest.mark.parametrize("value", [-1, np.nan, "many", [2.5, 1]], ids=repr)
def test_invalid_parameter_error_names_parameter(recogniser, value):
    for name in recogniser.get_params():
        with pytest.raises(InputError, match=name):
            clone(recogniser).set_params(**{name: value}).fit(IMAGES, LABELS)


@parametrize_recognisers([model for model in ALL_RECOGNISERS if isinstance(model, LDA_CLASSES)])
def test_lda_rejects_single_image_per_class(recogniser):
    with pytest.raises(InputError, match="two or more training images") as error_info:
        clone(recogniser).fit(*make_faces(counts=(1,) * 5))
    assert "两张" in error_info.value.message.to("zh")


@parametrize_recognisers([model for model in ALL_RECOGNISERS if not isinstance(model, LDA_CLASSES)])
def test_other_methods_accept_single_image_per_class(recogniser):
    model = clone(recogniser).fit(*make_faces(counts=(1,) * 5))
    assert model.score(IMAGES, LABELS) >= 0.9
