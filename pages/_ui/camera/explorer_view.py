"""The feature and the window that the user drags over the image in "How it works"."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import msgspec
import streamlit as st

from pages._ui.camera.explorer_state import CascadeChoice
from pages._ui.camera.session import CameraSession
from pages._ui.common.bound_controls import render_bound_choice
from pages._ui.common.components import create_component
from pages._ui.common.i18n import get_language, t
from pages._ui.common.workspace import get_workspace, register_socket_handler
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.explanation import CascadeExplanation
from prlib.vision.probes import (
    FEATURE_TEMPLATES,
    MIN_FEATURE_IMAGE_PIXELS,
    FeatureProbe,
    FeatureShape,
    WindowProbe,
)

_SOCKET_NAME = "camera-explorer"

_render_feature_component, _render_window_component = (
    create_component(
        f"prlib_{name}",
        f"camera/frontend/{name}.js",
        html_path=f"camera/frontend/{name}.html",
        css_paths=["camera/frontend/explorer.css", "camera/frontend/box_editor.css"],
    )
    for name in ("feature_explorer", "window_explorer")
)


def render_feature_explorer(session: CameraSession, explanation: CascadeExplanation) -> None:
    """Render the selector of the feature's shape, and the feature with its arithmetic."""
    height, width = explanation.displayed_image.shape
    if min(height, width) < MIN_FEATURE_IMAGE_PIXELS:
        return
    view, digest = session.explanation, session.still_image.digest

    def get_feature() -> FeatureProbe:
        feature = view.get_probes(digest)[0] or explanation.default_feature
        return feature.fit_to_image((height, width))

    def set_shape(shape: FeatureShape) -> None:
        view.place_probe(msgspec.structs.replace(get_feature(), shape=shape), digest)
        session.explorer.reset_boxes()
        get_workspace().request_page_rerun()

    feature = get_feature()
    render_bound_choice(
        st.pills,
        "detection.shape",
        FEATURE_TEMPLATES,
        feature.shape,
        set_shape,
        required=True,
        wrap=True,
        label_visibility="collapsed",
    )
    texts = {name: t(f"detection.feature.{name}") for name in ("whole", "black", "value", "box")}
    texts["image"] = t("detection.feature.instructions")
    texts["integral"] = t("detection.feature.integral", width=width, height=height)
    data = {
        "shape": feature.shape,
        "template": FEATURE_TEMPLATES[feature.shape],
        "box": {name: getattr(feature, name) for name in ("x", "y", "width", "height")},
        "texts": texts,
    }
    _render_explorer(_render_feature_component, FeatureProbe, session, explanation, data)


def render_window_explorer(session: CameraSession, explanation: CascadeExplanation) -> None:
    """Render the window with the decision of OpenCV's cascade, or of the user's."""
    view, cascade = session.explanation, explanation.cascade
    if custom_cascade := session.training.cascade:
        render_bound_choice(
            st.pills,
            "detection.cascade_choice",
            get_args(CascadeChoice),
            view.cascade_choice,
            partial(setattr, view, "cascade_choice"),
            required=True,
            label_visibility="collapsed",
        )
        if view.cascade_choice == "custom":
            cascade = custom_cascade
    height, width = explanation.grey.shape
    if height < cascade.window_height or width < cascade.window_width:
        return
    window = view.get_probes(session.still_image.digest)[1] or explanation.default_window
    data = {
        "box": msgspec.structs.asdict(window),
        "constraints": {
            "imageWidth": width,
            "imageHeight": height,
            "aspectRatio": cascade.window_width / cascade.window_height,
            "minWidth": cascade.window_width,
        },
        "texts": {
            "image": t("detection.window.instructions"),
            "margins": t("detection.window.margins"),
            "box": t("detection.window.box"),
        },
    }
    _render_explorer(_render_window_component, WindowProbe, session, explanation, data, cascade)


def _render_explorer(
    render_component: Callable[..., Any],
    probe_type: type[FeatureProbe | WindowProbe],
    session: CameraSession,
    explanation: CascadeExplanation,
    data: dict[str, Any],
    cascade: HaarCascade | None = None,
) -> None:
    """Serve the image to a component, and store the probe that it sends at the end of a drag."""
    server, digest = session.explorer, session.still_image.digest
    server.set_subject(explanation, cascade or explanation.cascade, get_language())
    register_socket_handler(_SOCKET_NAME, server.serve_socket)
    key = f"camera.{probe_type.__name__}"

    def store_probe() -> None:
        try:
            probe = msgspec.convert(st.session_state[key].probe, probe_type)
        except msgspec.ValidationError:
            return
        session.explanation.place_probe(probe, digest)
        get_workspace().request_page_rerun()  # The code snippet is outside the fragment.

    height, width = explanation.displayed_image.shape
    image_data = {
        "socketName": _SOCKET_NAME,
        "imageId": server.image_id,
        "cascadeId": server.cascade_id,
        "revision": server.revision,
        "imageWidth": width,
        "imageHeight": height,
    }
    render_component(key=key, data=data | image_data, on_probe_change=store_probe)
