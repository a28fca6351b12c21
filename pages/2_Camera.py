"""The camera lab: live face detection, how a cascade works, and the training of one."""

import streamlit as st

from pages._ui.camera.events import process_events
from pages._ui.camera.report_view import render_report_bar
from pages._ui.camera.session import CameraSession
from pages._ui.camera.source_controls import render_missing_files
from pages._ui.camera.views import render_current_view, render_view_selector
from pages._ui.common.layout import render_page_header
from pages._ui.common.workspace import get_session
from prlib.vision.detection.engine.warm_up import start_engine_warm_up

start_engine_warm_up()
render_page_header("camera")
session = get_session(CameraSession)
process_events(session)
with st.container(gap="xsmall"):
    render_view_selector(session)
    render_missing_files(session)
render_current_view(session)
render_report_bar(session)
