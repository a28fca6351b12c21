"""One instance of every exported recogniser, for the tests that apply to all of them."""

import pytest

from prlib import recognition
from prlib.recognition import DirectLDA, Fisherfaces, Recogniser


def _discover_recogniser_classes():
    exports = [getattr(recognition, name) for name in recognition.__all__]
    return [
        export
        for export in exports
        if isinstance(export, type) and issubclass(export, Recogniser) and export is not Recogniser
    ]


ALL_RECOGNISERS = [
    *(recogniser_class() for recogniser_class in _discover_recogniser_classes()),
    Fisherfaces(form="textbook"),
    Fisherfaces(form="pseudo_inverse"),
    DirectLDA(regularisation=0),
]
ROW_RECOGNISERS = [recogniser for recogniser in ALL_RECOGNISERS if not recogniser.needs_geometry]
IMAGE_RECOGNISERS = [recogniser for recogniser in ALL_RECOGNISERS if recogniser.needs_geometry]


def parametrize_recognisers(recognisers=ALL_RECOGNISERS):
    """Parametrize a test over `recogniser`. The instances are shared: clone one to fit it."""
    return pytest.mark.parametrize("recogniser", recognisers, ids=repr)
