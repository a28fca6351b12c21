"""Captioned face thumbnails, and the charts that lay them out in a row or a grid."""

from collections.abc import Sequence
from typing import NamedTuple

import altair as alt
import numpy as np

from prlib.evaluation import EvaluationPlan, EvaluationResults
from prlib.evaluation.misclassifications import Misclassification, find_frequent_misclassifications
from prlib.imaging import compute_scaled_shape
from prlib.locales import Language, translate
from prlib.report.faces.chart_style import get_compact_chart_properties
from prlib.report.image_grid import create_image_grid_chart

_PROBE_THUMBNAIL_COUNT = 7

# Lengths in pixels.
_THUMBNAIL_HEIGHT = 88
_MIN_THUMBNAIL_WIDTH = _THUMBNAIL_HEIGHT // 2
_MAX_THUMBNAIL_WIDTH = 3 * _THUMBNAIL_HEIGHT
_CAPTION_HEIGHT = 26
_MAX_GRID_WIDTH = 640
_GRID_GAP = 12
_STRIP_GAP = 6
_MIN_STRIP_GAP = 4


class Thumbnail(NamedTuple):
    """An image with a caption.

    Attributes:
        image: `uint8` array of shape (height, width), at its original size.
        caption: Plain text.
    """

    image: np.ndarray
    caption: str

    @property
    def display_width(self) -> int:
        """Width in pixels at the common thumbnail height, clamped for extreme aspect ratios."""
        height, width = self.image.shape
        scaled_width = round(_THUMBNAIL_HEIGHT * width / height)
        return min(max(scaled_width, _MIN_THUMBNAIL_WIDTH), _MAX_THUMBNAIL_WIDTH)


def create_probe_thumbnails(plan: EvaluationPlan) -> list[Thumbnail]:
    """Return the first test images of `plan` after resizing and corruption, with their labels."""
    probes = plan.get_probe_images(plan.corruptions[0], _PROBE_THUMBNAIL_COUNT)
    labels = plan.faces.labels[plan.splits[0].test_indices[:_PROBE_THUMBNAIL_COUNT]].astype(str)
    return [Thumbnail(probe, label) for probe, label in zip(probes, labels, strict=True)]


def create_corruption_thumbnails(plan: EvaluationPlan) -> list[Thumbnail]:
    """Return the first test image of `plan` at each of its corruption levels."""
    return [
        Thumbnail(plan.get_probe_images(corruption, count=1)[0], f"{corruption.percent}%")
        for corruption in plan.corruptions
    ]


def create_misclassification_thumbnails(
    results: EvaluationResults, method_key: str, plan: EvaluationPlan, language: Language
) -> list[Thumbnail]:
    """Create a thumbnail for each of a method's most frequent errors.

    Args:
        results: Results of `plan`.
        method_key: A successful method.
        plan: The comparison's plan.
        language: Language of the captions.

    Returns:
        Thumbnails with the test image on the left, and the nearest training image of the
        predicted identity on the right. Empty if the method made no error.
    """
    errors = find_frequent_misclassifications(results, method_key, plan)
    return [create_misclassification_thumbnail(error, language) for error in errors]


def create_misclassification_thumbnail(error: Misclassification, language: Language) -> Thumbnail:
    """Place the test image of `error` to the left of the predicted person's nearest image."""
    caption = translate(
        language,
        "faces.misclassification",
        true_label=error.true_label,
        predicted_label=error.predicted_label,
        split_count=error.split_count,
    )
    return Thumbnail(np.hstack([error.probe, error.nearest_image]), caption)


def create_thumbnail_grid_chart(thumbnails: Sequence[Thumbnail]) -> alt.TopLevelMixin:
    """Lay out one or more `thumbnails` of equal size in rows that fit a printed page."""
    image_width = thumbnails[0].display_width
    cell_width = image_width + _GRID_GAP
    cell_height = _THUMBNAIL_HEIGHT + _CAPTION_HEIGHT
    column_count = min(_MAX_GRID_WIDTH // cell_width, len(thumbnails))
    row_indices, column_indices = np.divmod(np.arange(len(thumbnails)), column_count)
    row_count = int(row_indices[-1] + 1)

    images = create_image_grid_chart(
        [thumbnail.image for thumbnail in thumbnails],
        {
            "caption": [thumbnail.caption for thumbnail in thumbnails],
            "x": (column_indices + 0.5) * cell_width,
            "y": row_indices * cell_height + _THUMBNAIL_HEIGHT,
        },
        max_side=max(image_width, _THUMBNAIL_HEIGHT),
        mark={"width": image_width, "height": _THUMBNAIL_HEIGHT, "baseline": "bottom"},
    )
    captions = alt.Chart(images.data).mark_text(dy=11, limit=cell_width).encode(text="caption:N")
    position = (alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None))
    return alt.layer(
        images.encode(*position),
        captions.encode(*position),
        width=column_count * cell_width,
        height=row_count * cell_height,
    )


def create_image_strip_chart(
    images: Sequence[np.ndarray] | np.ndarray, captions: Sequence[Sequence[str]], max_side: int
) -> alt.Chart:
    """Lay out images in a single row that shrinks to fit its container.

    Args:
        images: Greyscale or RGB `uint8` images of equal shape.
        captions: The lines of text below each image.
        max_side: Longer side of each image in pixels, before any shrinking.

    Returns:
        The chart.
    """
    height, width = compute_scaled_shape(images[0].shape, max_side)
    min_caption_width = max_side * 2 // 3
    chart_width = (max(width, min_caption_width) + _STRIP_GAP) * len(images)
    cell_width_expression = f"width / {len(images)}"

    # The captions are the categories of the x axis. An index on the first line keeps equal
    # captions distinct, and `labelExpr` removes it.
    categories = ["\n".join([str(index), *lines]) for index, lines in enumerate(captions)]
    axis = alt.Axis(
        labelExpr=r"slice(split(datum.value, '\n'), 1)",
        labelAngle=0,
        labelLimit=alt.ExprRef(cell_width_expression),
        labelLineHeight=15,
        labelPadding=5,
        labelOverlap=False,
        labelFlush=False,
        domain=False,
        ticks=False,
    )
    chart = create_image_grid_chart(
        images,
        {"caption": categories},
        max_side=max_side,
        mark={
            "width": alt.ExprRef(f"{cell_width_expression} - {_MIN_STRIP_GAP}"),
            "height": height,
            "baseline": "bottom",
        },
        **get_compact_chart_properties(chart_width, height, "fit-x"),
    )
    return chart.encode(alt.X("caption:N", title=None, sort=None, axis=axis), y=alt.value(height))
