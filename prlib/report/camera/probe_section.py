"""The report's blocks on the feature and the window that the user has placed on the image."""

from functools import partial

import pandas as pd

from prlib.locales import Language, translate
from prlib.report.camera import cascade_figures
from prlib.report.camera.probe_text import describe_verdict
from prlib.report.document import Block, Figure, Heading, Paragraph, Table
from prlib.vision import CameraExperiment
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.explanation import CascadeExplanation
from prlib.vision.probes import evaluate_window, measure_feature


def build_probe_section(
    experiment: CameraExperiment,
    explanation: CascadeExplanation,
    custom_cascade: HaarCascade | None,
    language: Language,
) -> list[Block]:
    """Build the feature's sums, and each cascade's decision on the window.

    Args:
        experiment: Has the feature and the window. If it has only one, the other is the default.
        explanation: The result of `explain` on the experiment's image.
        custom_cascade: The user's cascade, if any.
        language: The report's language.

    Returns:
        The blocks, or none if the user has placed nothing or the image is smaller than a window.
    """
    t = partial(translate, language)
    image = explanation.displayed_image
    has_probe = experiment.feature or experiment.window
    if not has_probe or min(image.shape) < explanation.cascade.window_size:
        return []
    window = experiment.window or explanation.default_window
    cascades = {"opencv": explanation.cascade, "custom": custom_cascade}
    grey, scale_step = explanation.searched_image, explanation.settings.scale_step
    verdicts = {
        name: verdict
        for name, cascade in cascades.items()
        if cascade and (verdict := evaluate_window(cascade, grey, window, scale_step))
    }
    feature = (experiment.feature or explanation.default_feature).fit_to_image(image.shape)
    sums = measure_feature(image, feature)
    rows = pd.DataFrame(
        {
            t("detection.feature.rectangle_column"): t(
                "detection.feature.black" if index else "detection.feature.whole"
            ),
            **dict(zip("ABCD", term.corner_values, strict=True)),
            t("detection.feature.sum_column"): term.total,
            t("detection.feature.weight_column"): term.rectangle.weight,
        }
        for index, term in enumerate(sums)
    )
    image_caption = t(
        "detection.feature.image_caption",
        shape=t(f"detection.shape.{feature.shape}"),
        value=sum(term.rectangle.weight * term.total for term in sums),
    )
    window_box = [round(value * len(image) / len(grey)) for value in verdicts["opencv"].box]
    drawing = cascade_figures.draw_probes(image, feature.get_rectangles(), window_box)
    height, width = image.shape
    return [
        Heading(t("detection.feature.title")),
        Figure("probes", image_caption, drawing),
        Table(
            "feature-sums", t("detection.feature.table_caption", width=width, height=height), rows
        ),
        *(
            Paragraph(
                t(
                    "detection.window.verdict",
                    cascade=t(f"detection.cascade_choice.{name}"),
                    verdict=describe_verdict(verdict, language),
                )
            )
            for name, verdict in verdicts.items()
        ),
    ]
