"""The charts of boosting, of a cascade's stages and of detectors' scores."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import altair as alt
import numpy as np
import pandas as pd

from prlib.locales import Language, translate
from prlib.palette import COLOURS
from prlib.vision.cascade_comparison import CUSTOM_COLOUR, OPENCV_COLOUR

if TYPE_CHECKING:
    from prlib.vision.scoring.detector_score import DetectorScore
    from prlib.vision.training.records import RoundRecord, StageSummary

BLUE, ORANGE = COLOURS[:2]
GUIDE_COLOUR = COLOURS[-1]
DETECTOR_COLOURS = {"custom": CUSTOM_COLOUR, "opencv": OPENCV_COLOUR, "prlib": GUIDE_COLOUR}
CHART_HEIGHT_PIXELS = 190
SCORE_CHART_HEIGHT_PIXELS = 280
_MAX_TICK_COUNT = 10
_PADDING_PIXELS = {"left": 2, "top": 2, "right": 8, "bottom": 2}
_UNIT_SCALE = alt.Scale(domain=[0, 1])


def create_value_chart(record: RoundRecord, language: Language) -> alt.LayerChart:
    """Chart both classes' weight over the chosen feature's value, with the threshold."""
    t = partial(translate, language)
    histograms = {
        t("boosting.label.positives"): record.positive_histogram,
        t("boosting.label.negatives"): record.negative_histogram,
    }
    # The last bin's weight is repeated to complete its step.
    rows = pd.concat(
        pd.DataFrame({"series": label, "x": record.bin_edges, "y": np.append(weights, weights[-1])})
        for label, weights in histograms.items()
    )
    areas = (
        alt.Chart(rows)
        .mark_area(interpolate="step-after", fillOpacity=0.5)
        .encode(
            alt.X("x:Q", title=t("boosting.axis.feature_value")).scale(nice=False),
            alt.Y("y:Q", title=t("boosting.axis.weight")).stack(None).axis(format="%"),
            _encode_series(histograms),
        )
    )
    return _stack_layers(areas, _create_rule(record.threshold))


def create_error_chart(
    rounds: Sequence[RoundRecord], round_number: int, language: Language
) -> alt.LayerChart:
    """Chart the training and held-out error after each round, and mark `round_number`."""
    t = partial(translate, language)
    errors = {
        t("boosting.label.training"): [record.training_error for record in rounds],
        t("boosting.label.held_out"): [record.held_out_error for record in rounds],
    }
    lines = _create_line_chart(
        errors,
        t("boosting.axis.round"),
        alt.Y("y:Q", title=t("boosting.axis.error")).axis(format="%"),
    )
    return _stack_layers(lines, _create_rule(round_number))


def create_roc_chart(record: RoundRecord, language: Language) -> alt.LayerChart:
    """Chart the ROC curve of the rounds up to `record` on the held-out samples."""
    t = partial(translate, language)
    rows = pd.DataFrame(record.roc, columns=["x", "y"]).reset_index()
    return _stack_layers(
        alt.Chart(rows)
        .mark_line(color=ORANGE)
        .encode(
            alt.X("x:Q", title=t("boosting.axis.false_positive_rate"), scale=_UNIT_SCALE),
            alt.Y("y:Q", title=t("boosting.axis.detection_rate"), scale=_UNIT_SCALE),
            alt.Order("index:Q"),
        )
    )


def create_stage_chart(stages: Sequence[StageSummary], language: Language) -> alt.LayerChart:
    """Chart the cascade's false-positive rate after each stage, on a logarithmic scale."""
    t = partial(translate, language)
    # A rate of 0 has no logarithm, so its point is left out.
    rates = [stage.cumulative_false_positive_rate or None for stage in stages]
    y = alt.Y("y:Q", title=t("boosting.axis.false_positive_rate"))
    chart = _create_line_chart(
        {"": rates}, t("detection.axis.stage"), y.scale(type="log").axis(format=".0e", tickCount=5)
    )
    return _stack_layers(chart)


def create_precision_recall_chart(
    scores: Mapping[str, DetectorScore], language: Language
) -> alt.LayerChart:
    """Chart each detector's curve, with a dot where it operates under the current settings."""
    t = partial(translate, language)
    labels = {name: t(f"boosting.detector.{name}") for name in scores}
    curves = pd.concat(
        pd.DataFrame({"series": labels[name], "x": score.recalls, "y": score.precisions})
        for name, score in scores.items()
    ).reset_index()
    points = pd.DataFrame(
        {"series": labels[name], "x": score.summary.recall, "y": score.summary.precision}
        for name, score in scores.items()
    )
    colours = alt.Scale(domain=list(labels.values()), range=[DETECTOR_COLOURS[n] for n in scores])
    channels = (
        alt.X("x:Q", title=t("boosting.axis.recall"), scale=_UNIT_SCALE),
        alt.Y("y:Q", title=t("boosting.axis.precision"), scale=_UNIT_SCALE),
        alt.Color("series:N", title=None, scale=colours).legend(orient="top"),
    )
    return _stack_layers(
        alt.Chart(curves).mark_line().encode(*channels, alt.Order("index:Q")),
        alt.Chart(points).mark_circle(size=90, opacity=1).encode(*channels),
        height=SCORE_CHART_HEIGHT_PIXELS,
    )


def _create_line_chart(
    series: Mapping[str, Sequence[float | None]], x_title: str, y: alt.Y
) -> alt.Chart:
    """Chart values against their 1-based position. A single series gets no legend."""
    rows = pd.concat(
        pd.DataFrame({"series": label, "x": range(1, len(values) + 1), "y": values})
        for label, values in series.items()
    )
    count = int(rows["x"].max())
    ticks = list(range(1, count + 1, -(-count // _MAX_TICK_COUNT)))
    x = alt.X("x:Q", title=x_title).scale(domain=[0.5, count + 0.5], nice=False)
    colour = _encode_series(series) if len(series) > 1 else alt.ColorValue(BLUE)
    return (
        alt.Chart(rows)
        .mark_line(point=alt.OverlayMarkDef(size=20))
        .encode(x=x.axis(values=ticks, format="d"), y=y, color=colour)
    )


def _encode_series(series: Mapping[str, object]) -> alt.Color:
    scale = alt.Scale(domain=list(series), range=[BLUE, ORANGE])
    return alt.Color("series:N", title=None, scale=scale).legend(orient="top", offset=4)


def _create_rule(position: float) -> alt.Chart:
    rule = alt.Chart(pd.DataFrame({"x": [position]}))
    return rule.mark_rule(color=GUIDE_COLOUR, strokeWidth=2, strokeDash=[4, 3]).encode(x="x:Q")


def _stack_layers(*layers: alt.Chart, height: int = CHART_HEIGHT_PIXELS) -> alt.LayerChart:
    return alt.LayerChart(
        layer=list(layers), width="container", height=height, padding=_PADDING_PIXELS
    )
