"""The report's section on each method's prediction for a single probe."""

from dataclasses import replace

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation import FaceExperiment
from prlib.evaluation.analysis import PredictionExplanation, analyse_selected_probe
from prlib.imaging import resize_to_max_side
from prlib.locales import Language, translate
from prlib.report.document import Block, Figure, Heading, Paragraph
from prlib.report.faces.evidence_figures import build_evidence_figures
from prlib.report.faces.labels import get_method_name

PROBE_SIDE_PIXELS = 112


def build_prediction_section(
    experiment: FaceExperiment, faces: FaceSet, language: Language
) -> list[Block]:
    """Build the explanation of each method's prediction for the selected probe.

    Args:
        experiment: The experiment. Its `explanation` settings select the probe and its occlusion.
        faces: The face set at its original resolution.
        language: The language of the text.

    Returns:
        The blocks of the section. A method that cannot be fitted gets a paragraph with the reason.
    """
    analysis = analyse_selected_probe(experiment, faces)
    caption = translate(language, "recognition.figure.probe", person=analysis.true_label)
    blocks: list[Block] = [
        Heading(translate(language, "recognition.prediction.title")),
        Paragraph(translate(language, "faces.report.split", number=analysis.split_index + 1)),
        Figure("test-face", caption, resize_to_max_side(analysis.probe, PROBE_SIDE_PIXELS)),
    ]
    for method, explanation in analysis.explanations.items():
        if isinstance(explanation, InputError):
            reason = explanation.message.to(language)
            blocks.append(Paragraph(_prefix_method_name(method, reason, language)))
        else:
            blocks += _build_method_blocks(method, explanation, language)
    return blocks


def describe_prediction(predicted_label: str, true_label: str | None, language: Language) -> str:
    """State a prediction and whether it is correct.

    Args:
        predicted_label: The predicted label.
        true_label: The true label, or None if it is unknown.
        language: The language of the sentence.

    Returns:
        One sentence.
    """
    if true_label is None:
        outcome = "unlabelled"
    elif predicted_label == true_label:
        outcome = "correct"
    else:
        outcome = "incorrect"
    return translate(language, f"recognition.prediction.outcome.{outcome}", person=predicted_label)


def _build_method_blocks(
    method: str, explanation: PredictionExplanation, language: Language
) -> list[Block]:
    outcome = describe_prediction(explanation.predicted_label, explanation.true_label, language)
    blocks: list[Block] = [Paragraph(_prefix_method_name(method, outcome, language))]
    for figure in build_evidence_figures(explanation, language):
        name = f"{method.replace('_', '-')}-{figure.name}"
        caption = _prefix_method_name(method, figure.caption, language)
        blocks.append(replace(figure, name=name, caption=caption))
    return blocks


def _prefix_method_name(method: str, text: str, language: Language) -> str:
    name = get_method_name(method, language)
    return translate(language, "recognition.prediction.method_prefix", method=name, text=text)
