"""Face sets and figure helpers for the tests of the subspace and prediction explanations."""

import base64
import io

import numpy as np
import vl_convert
from PIL import Image

from prlib.datasets import FaceSet
from prlib.evaluation import FaceExperiment
from prlib.report.document import Figure
from tests.support.synthetic_faces import flatten_images, make_faces

FACES = FaceSet(*make_faces(counts=(6,) * 7, noise=25))
EXPERIMENT = FaceExperiment.default(FACES)
SPLIT = EXPERIMENT.splitter.get_explanation_split(FACES)
TRAIN_IMAGES = FACES.images[SPLIT.train_indices]
TRAIN_LABELS = FACES.labels[SPLIT.train_indices]
TRAIN_ROWS = flatten_images(TRAIN_IMAGES)

EDGE_CASE_FACE_SETS = {
    "two_people": FaceSet(*make_faces(counts=(2, 2))),
    "imbalanced": FaceSet(*make_faces(counts=(1, 14, 3, 1))),
    "identical_images": FaceSet(np.full((8, 9, 7), 90, np.uint8), np.repeat([1, 2], 4)),
    "single_pixel": FaceSet(*make_faces(counts=(4, 4, 4), shape=(1, 1))),
    "extreme_aspect_ratio": FaceSet(*make_faces(counts=(4, 4, 4), shape=(2, 300))),
    "special_labels": FaceSet(
        make_faces(counts=(4, 4, 4))[0], np.repeat(["张三", "<b>'a\"\\", "x" * 200], 4)
    ),
}


def decode_chart_images(chart):
    """Return the images that are embedded in the `url` column of a chart's data."""
    contents = (base64.b64decode(url.partition(",")[2]) for url in chart.data["url"])
    return [np.asarray(Image.open(io.BytesIO(content))) for content in contents]


def get_figure_contents(blocks):
    """Return the chart or image of each figure in `blocks`, by figure name."""
    return {block.name: block.content for block in blocks if isinstance(block, Figure)}


def assert_figures_render(blocks):
    """Assert that there are figures, and that each is a `uint8` image or renders without NaN."""
    contents = get_figure_contents(blocks)
    assert contents
    for content in contents.values():
        if isinstance(content, np.ndarray):
            assert content.dtype == np.uint8
        else:
            svg = vl_convert.vegalite_to_svg(content.to_dict(), allowed_base_urls=[])
            assert '"NaN' not in svg
            assert ",NaN" not in svg
