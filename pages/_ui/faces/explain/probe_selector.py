"""The controls that select and occlude the probe of the single-prediction view."""

from functools import partial
from typing import NamedTuple

import numpy as np
import streamlit as st

from pages._ui.common.bound_controls import render_bound_control
from pages._ui.common.cache import get_or_compute
from pages._ui.common.errors import catch_input_errors
from pages._ui.common.i18n import t
from pages._ui.common.uploader import render_upload_error
from pages._ui.faces.explain.next_error import select_next_error
from pages._ui.faces.explain.probe_upload import (
    UPLOADER_KEY,
    get_uploaded_probe,
    render_upload_button,
)
from pages._ui.faces.explain.settings import render_integer_setting
from pages._ui.faces.session import FaceSession
from prlib.errors import InputError
from prlib.evaluation.analysis import (
    FittedRecogniser,
    SubspaceAnalysis,
    create_probes,
    occlude_probe,
)
from prlib.evaluation.explanation_settings import MAX_OCCLUSION_PERCENT

_OCCLUSION_STEP_PERCENT = 5


class SelectedProbe(NamedTuple):
    """An occluded image, shape (h, w), and its true label, which is None for an upload."""

    image: np.ndarray
    true_label: str | None


def render_probe_selector(
    session: FaceSession,
    analysis: SubspaceAnalysis,
    models: dict[str, FittedRecogniser | InputError],
) -> SelectedProbe:
    """Render the row of probe controls.

    Args:
        session: The lab's session.
        analysis: Supplies the resized faces and the split.
        models: The outcome of each method's fit, as far as the fits have completed.

    Returns:
        The uploaded image if there is a valid one, and otherwise the selected test image.
    """
    experiment = session.experiment
    probes = get_or_compute(
        "recognition.probes",
        (experiment.corruption, experiment.seed),
        partial(create_probes, experiment, analysis.faces, analysis.split),
        scope=analysis,
    )
    true_labels = analysis.labels[analysis.split.test_indices]
    recognisers = {
        key: model for key, model in models.items() if isinstance(model, FittedRecogniser)
    }
    can_search = bool(recognisers) and len(models) == len(experiment.methods)

    probe_column, occlusion_column, upload_column = st.columns(
        [2.7, 1.1, 1.1], gap="medium", vertical_alignment="bottom"
    )
    render_upload_error(UPLOADER_KEY)
    uploaded_probe = None
    with catch_input_errors():
        uploaded_probe = get_uploaded_probe(session, analysis)
    with upload_column:
        render_upload_button(session)
    with occlusion_column:
        occlusion_percent = render_integer_setting(
            session,
            st.slider,
            "occlusion_percent",
            minimum=0,
            maximum=MAX_OCCLUSION_PERCENT,
            step=_OCCLUSION_STEP_PERCENT,
        )
    with probe_column, st.container(horizontal=True, vertical_alignment="bottom"):
        split_count = experiment.splitter.get_max_split_count(analysis.faces)
        if split_count > 1:
            render_bound_control(
                st.number_input,
                "faces.split_number",
                analysis.split.repeat + 1,
                partial(session.edit_explanation, "split_number"),
                min_value=1,
                max_value=split_count,
                width=125,
            )
        probe_number = render_integer_setting(
            session,
            st.number_input,
            "probe_number",
            minimum=1,
            maximum=len(probes),
            width=130,
            disabled=uploaded_probe is not None,
        )
        probe_index = probe_number - 1
        st.button(
            t("recognition.prediction.next_error.label"),
            help=t("recognition.prediction.next_error.help"),
            on_click=select_next_error,
            args=(session, analysis, recognisers, probes),
            icon=":material/skip_next:",
            key="recognition.next_error",
            disabled=uploaded_probe is not None or not can_search,
        )

    if uploaded_probe is not None:
        if uploaded_probe.has_face:
            st.caption(t("faces.probe.closed_set"))
        else:
            st.warning(t("faces.probe.no_face"), icon=":material/no_accounts:")
        image = occlude_probe(uploaded_probe.image, occlusion_percent, probe_index=0)
        return SelectedProbe(image, None)
    image = occlude_probe(probes[probe_index], occlusion_percent, probe_index)
    return SelectedProbe(image, true_labels[probe_index])
