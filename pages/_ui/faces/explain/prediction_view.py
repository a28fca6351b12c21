"""The single-prediction view: one probe, each method's prediction, and one method's evidence."""

from functools import partial

import joblib
import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages._ui.common.cache import get_or_compute
from pages._ui.common.figures import render_figure_row
from pages._ui.common.i18n import escape_markdown, get_language, t
from pages._ui.faces.explain.models import get_explanation_models, render_fit_progress
from pages._ui.faces.explain.probe_selector import SelectedProbe, render_probe_selector
from pages._ui.faces.session import FaceSession
from prlib.errors import InputError
from prlib.evaluation.analysis import FittedRecogniser
from prlib.imaging import resize_to_max_side
from prlib.report.faces.evidence_figures import build_evidence_figures
from prlib.report.faces.labels import get_method_name
from prlib.report.faces.prediction_section import PROBE_SIDE_PIXELS, describe_prediction

_CARD_WIDTH_PIXELS = 112
_THUMBNAIL_SIDE_PIXELS = 84
_PLACEHOLDER_GREY_LEVEL = 160


def render_prediction_view(session: FaceSession) -> None:
    """Render the probe controls, a card for each method, and the selected method's evidence."""
    experiment = session.experiment
    explanation_models = get_explanation_models(session, session.get_explained_split())
    analysis = explanation_models.analysis
    bursts = experiment.splitter.get_bursts(analysis.faces)
    fit_functions = {}
    for method in experiment.methods:
        estimator = experiment.create_estimator(method, analysis.faces)
        fit_model = partial(FittedRecogniser, estimator, analysis.faces, analysis.split, bursts)
        fit_functions[method] = (joblib.hash(estimator), fit_model)

    selector_area = st.container()
    card_row = st.container(horizontal=True, gap="xsmall", key="prediction-cards")
    with st.container():
        models = render_fit_progress(session, explanation_models, fit_functions)
    with selector_area:
        probe = render_probe_selector(session, analysis, models)

    selected_method = session.view.explained_method
    if selected_method not in experiment.methods:
        selected_method = next(iter(experiment.methods), "")
    with card_row:
        _render_probe_card(probe)
        for method in experiment.methods:
            with _create_card(method):
                _render_prediction(models.get(method), probe)
                _render_method_button(session, method, is_selected=method == selected_method)
    if selected_method in models:
        _render_evidence(selected_method, models[selected_method], probe)


def _create_card(name: str) -> DeltaGenerator:
    return st.container(
        key=f"prediction-card-{name}",
        width=_CARD_WIDTH_PIXELS,
        horizontal_alignment="center",
        gap="xxsmall",
    )


def _render_probe_card(probe: SelectedProbe) -> None:
    if probe.true_label is None:
        caption = t("recognition.prediction.uploaded_image")
        tooltip = t("recognition.prediction.uploaded_image_help")
    else:
        label = escape_markdown(probe.true_label)
        caption = t("recognition.prediction.true_identity", person=label)
        tooltip = None
    with _create_card("probe"):
        thumbnail = resize_to_max_side(probe.image, PROBE_SIDE_PIXELS)
        st.image(thumbnail, output_format="PNG", alt=t("recognition.probe_number.label"))
        st.markdown(caption, help=tooltip, text_alignment="center")


def _render_prediction(model: FittedRecogniser | InputError | None, probe: SelectedProbe) -> None:
    """Render a training image of the predicted person, or a placeholder if there is no model."""
    if not isinstance(model, FittedRecogniser):
        image = np.full_like(probe.image, _PLACEHOLDER_GREY_LEVEL)
        caption = t(f"recognition.prediction.{'unfitted' if model is None else 'unavailable'}")
        alt_text = caption
    else:
        predicted_label = model.predict(probe.image[None])[0]
        image = model.get_reference_image(predicted_label)
        caption = _format_predicted_label(predicted_label, probe.true_label)
        alt_text = describe_prediction(predicted_label, probe.true_label, get_language())
    st.image(resize_to_max_side(image, _THUMBNAIL_SIDE_PIXELS), output_format="PNG", alt=alt_text)
    st.markdown(caption, text_alignment="center")


def _format_predicted_label(predicted_label: str, true_label: str | None) -> str:
    text = escape_markdown(predicted_label)
    if true_label is None:
        return text
    return f":green[✓ {text}]" if predicted_label == true_label else f":red[✗ {text}]"


def _render_method_button(session: FaceSession, method: str, *, is_selected: bool) -> None:
    st.button(
        get_method_name(method, get_language()),
        key=f"recognition:select_method:{method}",
        help=t("recognition.prediction.select_method"),
        on_click=session.edit_view,
        args=("explained_method", method),
        type="primary" if is_selected else "secondary",
        width="stretch",
        wrap=True,
    )


def _render_evidence(
    method: str, model: FittedRecogniser | InputError, probe: SelectedProbe
) -> None:
    language = get_language()
    with st.container(key="prediction-evidence", border=True, gap="xsmall"):
        description = t(f"methods.{method}.description")
        st.caption(f"**{get_method_name(method, language)}** · {description}")
        if isinstance(model, InputError):
            st.info(escape_markdown(model.message.to(language)))
            return
        figures = get_or_compute(
            "recognition.evidence_figures",
            (probe.image.tobytes(), probe.true_label, language),
            lambda: build_evidence_figures(model.explain(probe.image, probe.true_label), language),
            scope=model,
        )
        render_figure_row(figures)
