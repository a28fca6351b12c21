"""The report: arrange the added results, write their analysis, and download the document."""

import streamlit as st

from pages._ui.common.downloads import render_download_progress
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.layout import render_page_header
from pages._ui.common.workspace import get_session
from pages._ui.report.download import render_report_download
from pages._ui.report.item_view import render_item
from pages._ui.report.opening import render_open_popover, render_opened_report
from pages._ui.report.outline_view import render_item_list, render_source_files, render_title_block
from pages._ui.report.session import ReportSession

render_page_header("report")
session = get_session(ReportSession)
render_title_block(session)
with st.container(horizontal=True):
    download_key = render_report_download(session, "report")
    render_open_popover(session, "report")
# Containers keep the positions of later elements fixed. A moved input loses the text being typed.
with st.container():
    render_download_progress(download_key)
    if session.additions:
        render_job_progress("report.add", session.additions[-1])
    render_opened_report(session)

outline_column, item_column = st.columns([1, 2.4], gap="large")
with outline_column:
    render_item_list(session)
    render_source_files(session)
if entry := session.selected_entry:
    with item_column:
        render_item(session, entry)
