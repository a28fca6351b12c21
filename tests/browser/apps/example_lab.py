"""A minimal lab that uses every shared component."""

import hashlib
import threading
from dataclasses import dataclass, field
from functools import partial

import msgspec
import streamlit as st

from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.downloads import render_download_button
from pages._ui.common.i18n import t
from pages._ui.common.job_progress import render_job_progress
from pages._ui.common.layout import render_page_header
from pages._ui.common.missing_uploads import render_missing_uploads
from pages._ui.common.uploader import is_upload_pending, render_uploader
from pages._ui.common.workspace import get_session, register_socket_handler
from pages._ui.server.lab_session import LabSession
from prlib.errors import InputError

STEP_SECONDS = 0.05
BLOCKING_SECONDS = 2
UPLOAD_LIMIT_BYTES = 64 * 2**20


class Settings(msgspec.Struct, frozen=True):
    count: int = 1
    lab: str = "linear"
    labs: tuple[str, ...] = ()


class Snapshot(msgspec.Struct):
    settings: Settings
    file_names: list[str]


@dataclass
class ExampleSession(LabSession[Snapshot]):
    lab_name = "home"
    snapshot_type = Snapshot

    settings: Settings = field(default_factory=Settings)
    files: list = field(default_factory=list)
    missing_names: list[str] = field(default_factory=list)
    edit_count: int = 0
    pending_at_click: bool | None = None
    is_dialog_open: bool = False
    finish_event: threading.Event = field(default_factory=threading.Event)

    def create_snapshot(self):
        return Snapshot(self.settings, self.missing_names + [file.name for file in self.files])

    def restore_snapshot(self, snapshot):
        self.settings, self.missing_names = snapshot.settings, snapshot.file_names

    def get_byte_count(self):
        return sum(len(file.data) for file in self.files)

    def edit_setting(self, name, value):
        self.settings = msgspec.structs.replace(self.settings, **{name: value})
        self.edit_count += 1

    def add_files(self, files):
        if any(file.data == b"invalid" for file in files):
            raise InputError("report.error.not_an_experiment")
        self.files += files

    def run_until_finished(self, job):
        step_count = 0
        while not self.finish_event.wait(STEP_SECONDS):
            step_count += 1
            job.report_progress(1 - 1 / step_count, f"step {step_count}")
        return b"finished"


def render_controls(session):
    settings, edit = session.settings, session.edit_setting
    labs = ["linear", "camera", "faces"]
    options = {"label": "Lab", "format_func": lambda lab: t(f"app.{lab}.link")}
    render_bound_control(
        st.number_input, "count", settings.count, partial(edit, "count"), label="Count"
    )
    render_bound_choice(st.radio, "lab", labs, settings.lab, partial(edit, "lab"), **options)
    options["selection_mode"] = "multi"
    render_bound_choice(st.pills, "labs", labs, settings.labs, partial(edit, "labs"), **options)
    st.button("Load", on_click=setattr, args=(session, "settings", Settings(50, "faces")))


def render_transfers(session):
    options = {"locale_key": "report.file", "max_bytes": UPLOAD_LIMIT_BYTES}
    render_uploader("files", session.add_files, mode="files", **options)
    with st.popover("Popover"):
        render_uploader("directory", session.add_files, mode="directory", **options)
    set_dialog_open = partial(setattr, session, "is_dialog_open")
    st.button("Dialog", on_click=set_dialog_open, args=(True,))
    if session.is_dialog_open:
        dialog = st.dialog("Upload", on_dismiss=partial(set_dialog_open, False))
        dialog(render_dialog_uploader)(session, options)
    st.button(
        "Check", on_click=lambda: setattr(session, "pending_at_click", is_upload_pending("files"))
    )
    options = {"file_name": "结果.txt", "mime_type": "text/plain"}
    data = str(session.settings.count).encode()
    render_download_button("Download", lambda job: data, key="download", **options)
    render_download_button("Slow download", session.run_until_finished, key="slow", **options)


def render_dialog_uploader(session, options):
    render_uploader("file", session.add_files, **options)


def render_job(session):
    inputs = session.settings.lab
    st.button(
        "Start", on_click=session.jobs.start, args=("job", inputs, session.run_until_finished)
    )
    st.button("Finish", on_click=session.finish_event.set)
    job = session.jobs.get("job", inputs)
    if job:
        render_job_progress("example", job)
    return job.status if job else None


async def echo_frames(websocket):
    async for frame in websocket.iter_bytes():
        await websocket.send_bytes(frame)


def render_lab():
    render_page_header("home")
    session = get_session(ExampleSession)
    render_missing_uploads(session.missing_names)
    register_socket_handler("echo", echo_frames)
    controls_column, transfers_column, job_column = st.columns(3)
    with controls_column:
        render_controls(session)
    with transfers_column:
        render_transfers(session)
    with job_column:
        job_status = render_job(session)
    state = msgspec.structs.asdict(session.settings) | {
        "files": [[file.name, hashlib.md5(file.data).hexdigest()] for file in session.files],
        "edit_count": session.edit_count,
        "is_pending": is_upload_pending("files"),
        "pending_at_click": session.pending_at_click,
        "job_status": job_status,
    }
    st.container(key="state").text(msgspec.json.encode(state).decode())
    if "blocking" in st.query_params and session.settings.lab == "faces":
        session.finish_event.wait(BLOCKING_SECONDS)
    if "timer" in st.query_params:
        st.fragment(lambda: None, run_every=STEP_SECONDS)()
