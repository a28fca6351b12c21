"""Altair charts for the evidence of a prediction."""

from dataclasses import dataclass

import altair as alt
import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale

from prlib.evaluation.analysis import PredictionExplanation
from prlib.imaging import compute_scaled_shape
from prlib.locales import Language, translate
from prlib.palette import COLOURS
from prlib.recognition.evidence import BlockVotes
from prlib.report.data_urls import encode_image_url
from prlib.report.faces.chart_style import get_compact_chart_properties
from prlib.report.faces.image_grid import create_image_strip_chart

TOP_RANK_COUNT = 5

_CATEGORY_COLOURS = {"predicted": COLOURS[0], "true": COLOURS[1], "other": COLOURS[9]}
_MAX_MARK_COUNT = 600
# Values whose maximum exceeds this multiple of their minimum get a logarithmic axis.
_LOG_SCALE_RATIO = 20
_LOG_SCALE_FIELDS = ("distance", "residual", "mean_distance")
_THUMBNAIL_SIDE_PIXELS = 92
_OVERLAY_SIDE_PIXELS = 230
_MIN_BLOCK_LABEL_WIDTH_PIXELS = 24
_ABSTENTION_LABEL = "–"


@dataclass(frozen=True)
class EvidenceChartBuilder:
    """Builds charts that highlight the predicted and the true class of one prediction.

    Attributes:
        explanation: The prediction, and the training data to which class indices refer.
        language: The language of the labels.
    """

    explanation: PredictionExplanation
    language: Language

    def create_ranking_chart(
        self, images: np.ndarray, class_indices: np.ndarray, values: np.ndarray
    ) -> alt.Chart:
        """Draw images in a row, each above its label and value. ✓ marks the true class.

        Args:
            images: `uint8` images, shape (n, h, w).
            class_indices: The class of each image, shape (n,).
            values: The distance or residual of each image, shape (n,).

        Returns:
            The chart.
        """
        labels = self.explanation.class_labels[class_indices]
        captions = [
            [f"✓ {label}" if label == self.explanation.true_label else label, _format_value(value)]
            for label, value in zip(labels, values, strict=True)
        ]
        return create_image_strip_chart(images, captions, _THUMBNAIL_SIDE_PIXELS)

    def create_class_dot_chart(
        self, class_indices: np.ndarray, values: np.ndarray, field: str
    ) -> alt.Chart:
        """Plot the best values as dots above their classes.

        Args:
            class_indices: The class of each value, shape (n,).
            values: Values, best first, shape (n,).
            field: The entry of ``recognition.chart`` that is the axis title.

        Returns:
            The chart.
        """
        class_indices = class_indices[:_MAX_MARK_COUNT]
        values = values[:_MAX_MARK_COUNT]
        order = self._argsort_by_class(class_indices)
        labels = self.explanation.class_labels[class_indices[order]]
        data = self._create_data(labels, **{field: values[order]})

        use_log_scale = (
            field in _LOG_SCALE_FIELDS
            and values.min() > 0
            and values.max() > _LOG_SCALE_RATIO * values.min()
        )
        class_axis = alt.Axis(
            labelAngle=0, labelOverlap="greedy", labelSeparation=8, labelLimit=70, ticks=False
        )
        is_other_class = alt.datum.category == self._get_category_title("other")
        return (
            alt.Chart(data, **get_compact_chart_properties(width=395, height=195))
            .mark_circle(size=45)
            .encode(
                alt.X("person:N", title=self._get_title("person"), sort=None, axis=class_axis),
                alt.Y(f"{field}:Q", title=self._get_title(field))
                .scale(type="log" if use_log_scale else "linear", zero=False)
                .axis(tickCount=4, format=",.3~r"),
                self._create_colour_encoding(),
                opacity=alt.condition(is_other_class, alt.value(0.45), alt.value(1)),
                tooltip=self._create_tooltip(field),
            )
        )

    def create_coefficient_chart(self, coefficients: np.ndarray) -> alt.Chart:
        """Draw a stem plot of the largest `coefficients` (n_train,), grouped by class."""
        class_indices = self.explanation.class_indices
        order = self._argsort_by_class(class_indices)
        data = self._create_data(
            self.explanation.class_labels[class_indices[order]],
            image=1 + np.arange(len(order)),
            coefficient=coefficients[order],
        )
        largest_rows = data["coefficient"].abs().nlargest(_MAX_MARK_COUNT).index.sort_values()
        return (
            alt.Chart(data.loc[largest_rows], **get_compact_chart_properties(width=820, height=160))
            .mark_rule(strokeWidth=2)
            .encode(
                alt.X("image:Q", title=self._get_title("training_image"))
                .axis(tickMinStep=1)
                .scale(domain=[0, len(order) + 1], nice=False),
                alt.Y("coefficient:Q", title=self._get_title("coefficient")),
                alt.Y2(datum=0),
                self._create_colour_encoding(),
                tooltip=self._create_tooltip("coefficient"),
            )
        )

    def create_total_vote_chart(self, evidence: BlockVotes) -> alt.Chart:
        """Draw a bar chart of the classes with the largest weighted votes."""
        percents = 100 * evidence.weights @ evidence.votes
        top_classes = np.argsort(-percents, kind="stable")[:TOP_RANK_COUNT]
        labels = self.explanation.class_labels[top_classes]
        data = self._create_data(labels, total_vote=percents[top_classes])
        return (
            alt.Chart(data, **get_compact_chart_properties(width=330, height=_OVERLAY_SIDE_PIXELS))
            .mark_bar()
            .encode(
                alt.X("total_vote:Q", title=self._get_title("total_vote")),
                alt.Y("person:N", title=None, sort=None).axis(labelLimit=90),
                self._create_colour_encoding(),
                tooltip=self._create_tooltip("total_vote"),
            )
        )

    def create_block_vote_chart(self, evidence: BlockVotes) -> alt.TopLevelMixin:
        """Overlay the probe with each block's prediction, tinted by its confidence."""
        data = self._create_block_data(evidence)
        confidences = evidence.votes.max(axis=1)
        data = data.assign(text=data["person"], intensity=confidences / confidences.max())
        colour = self._create_colour_encoding(show_legend=False)
        return self._create_block_overlay(data, colour, "block_vote")

    def create_block_weight_chart(self, evidence: BlockVotes) -> alt.TopLevelMixin:
        """Overlay the probe with each block's weight."""
        data = self._create_block_data(evidence)
        percents = data["weight"].to_numpy()
        data = data.assign(
            text=[f"{percent:.1f}" for percent in percents], intensity=minmax_scale(percents)
        )
        return self._create_block_overlay(data, alt.ColorValue(COLOURS[2]), "weight")

    def _create_block_data(self, evidence: BlockVotes) -> pd.DataFrame:
        left, top, width, height = evidence.boxes.T
        max_votes = evidence.votes.max(axis=1)
        is_uniform = max_votes == evidence.votes.min(axis=1)
        predicted_labels = self.explanation.class_labels[evidence.votes.argmax(axis=1)]
        return self._create_data(
            np.where(is_uniform, _ABSTENTION_LABEL, predicted_labels),
            x=left,
            y=top,
            x2=left + width,
            y2=top + height,
            block_vote=100 * max_votes,
            weight=100 * evidence.weights,
        )

    def _create_block_overlay(
        self, data: pd.DataFrame, colour: alt.Color | alt.ColorValue, tooltip_field: str
    ) -> alt.TopLevelMixin:
        """Draw a box over the probe for each row, tinted by `intensity` and labelled by `text`."""
        probe = self.explanation.probe
        probe_height, probe_width = probe.shape
        x = alt.X("x:Q", axis=None).scale(domain=[0, probe_width], nice=False)
        y = alt.Y("y:Q", axis=None).scale(domain=[probe_height, 0], nice=False)

        background = (
            alt.Chart(pd.DataFrame({"url": [encode_image_url(probe, _OVERLAY_SIDE_PIXELS)]}))
            .mark_image(aspect=False)
            .encode(
                url="url:N",
                x=alt.value(0),
                y=alt.value(0),
                x2=alt.value("width"),
                y2=alt.value("height"),
            )
        )
        tint = alt.FillOpacity("intensity:Q", legend=None).scale(domain=[0, 1], range=[0.08, 0.7])
        tooltip = self._create_tooltip(tooltip_field)
        boxes = (
            alt.Chart(data)
            .mark_rect(stroke="white", strokeWidth=0.6)
            .encode(x, y, colour, tint, x2="x2:Q", y2="y2:Q", tooltip=tooltip)
        )

        # A label is about twice as wide as it is high. Labels are omitted if they do not fit.
        display_scale = _OVERLAY_SIDE_PIXELS / max(probe.shape)
        min_block_width = (data["x2"] - data["x"]).min()
        min_block_height = (data["y2"] - data["y"]).min()
        label_width = display_scale * min(min_block_width, 2 * min_block_height)
        centres = data.assign(x=(data["x"] + data["x2"]) / 2, y=(data["y"] + data["y2"]) / 2)
        if label_width < _MIN_BLOCK_LABEL_WIDTH_PIXELS:
            centres = centres[:0]
        labels = alt.Chart(centres).encode(x, y, text="text:N")
        font = {"fontSize": 12, "fontWeight": "bold", "limit": label_width - 2}
        label_outlines = labels.mark_text(
            stroke="black", strokeWidth=2.5, strokeOpacity=0.55, **font
        )
        label_fills = labels.mark_text(color="white", **font)

        height, width = compute_scaled_shape(probe.shape, _OVERLAY_SIDE_PIXELS)
        properties = get_compact_chart_properties(width, height, "none")
        return alt.layer(background, boxes, label_outlines, label_fills, **properties)

    def _argsort_by_class(self, class_indices: np.ndarray) -> np.ndarray:
        """Sort by each class's first training image, so that s2 precedes s10 as in the face set."""
        _, first_image_indices = np.unique(self.explanation.class_indices, return_index=True)
        return np.argsort(first_image_indices[class_indices], kind="stable")

    def _create_data(self, labels: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        """Create chart data with a `category` column that marks the predicted and true labels."""
        categories = np.select(
            [labels == self.explanation.predicted_label, labels == self.explanation.true_label],
            [self._get_category_title("predicted"), self._get_category_title("true")],
            default=self._get_category_title("other"),
        )
        return pd.DataFrame({"person": labels, "category": categories, **columns})

    def _create_colour_encoding(self, *, show_legend: bool = True) -> alt.Color:
        colours = dict(_CATEGORY_COLOURS)
        if self.explanation.true_label in (None, self.explanation.predicted_label):
            del colours["true"]
        scale = alt.Scale(
            domain=[self._get_category_title(category) for category in colours],
            range=list(colours.values()),
        )
        legend = alt.Legend(symbolOpacity=1) if show_legend else None
        return alt.Color("category:N", title=None, scale=scale, legend=legend)

    def _create_tooltip(self, field: str) -> list[alt.Tooltip]:
        return [
            alt.Tooltip("person:N", title=self._get_title("person")),
            alt.Tooltip(f"{field}:Q", title=self._get_title(field), format=".3~r"),
        ]

    def _get_title(self, field: str) -> str:
        return translate(self.language, f"recognition.chart.{field}")

    def _get_category_title(self, category: str) -> str:
        return translate(self.language, f"recognition.category.{category}")


def _format_value(value: float) -> str:
    """Format with three significant digits, but without an exponent for large values."""
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"
