"""A file uploader whose transfers are independent of script runs and of its own element."""

from collections.abc import Callable, Sequence
from typing import Literal

import streamlit as st

from pages._ui.common.components import create_component
from pages._ui.common.errors import render_input_error
from pages._ui.common.i18n import escape_markdown, t
from pages._ui.common.workspace import get_workspace
from pages._ui.server.internals import defer_interruptions
from pages._ui.server.routes import get_upload_limit
from pages._ui.server.transfers import UploadedFile
from prlib.errors import InputError

_TEXT_NAMES = ("cancel", "uploading", "waiting", "processing", "unreadable", "empty", "failed")

_render_drop_zone = create_component(
    "prlib_uploader", "common/frontend/uploader.js", isolate_styles=False
)


def render_uploader(
    key: str,
    on_upload: Callable[[list[UploadedFile]], None],
    *,
    mode: Literal["file", "files", "directory"] = "file",
    extensions: Sequence[str] = (),
    max_bytes: int | None = None,
    locale_key: str | None = None,
    show_label: bool = True,
    show_error: bool = True,
) -> None:
    """Render a drop zone with a file input. It keeps no files: `on_upload` takes them over.

    Args:
        key: Identifies the uploader, and names the locale table with its ``label`` and ``help``.
        on_upload: Called exactly once with the files of each selection, at the start of a run of
            this page, even if the uploader is no longer rendered. It may raise `InputError`.
        mode: What the file dialog selects. Except with ``"file"``, directories can be dropped.
        extensions: File name extensions, without the dot, that the file dialog offers. Other
            files can still be dropped, so `on_upload` must check the contents.
        max_bytes: Limit on the size of a selection, if lower than ``server.maxUploadSize``.
        locale_key: Name of the locale table, if it differs from `key`.
        show_label: Whether the label is visible. Screen readers always get it.
        show_error: Whether to call `render_upload_error` directly after the drop zone.
    """
    workspace = get_workspace()
    queue = workspace.uploads[key]
    queue.page_name, queue.on_upload, queue.max_bytes = workspace.page_name, on_upload, max_bytes
    if queue.batches:  # After a restart, a batch can arrive before its uploader is rendered.
        workspace.request_page_rerun()
    locale_key = locale_key or key
    limit = get_upload_limit(queue)
    texts = {name: t(f"app.uploader.{name}") for name in _TEXT_NAMES} | {
        "label": t(f"{locale_key}.label"),
        "choose": t(f"app.uploader.choose.{mode}"),
        "drop": t("app.uploader.drop"),
        "singleFile": t("app.uploader.single_file"),
        "tooLarge": t("app.uploader.too_large", megabytes=f"{limit / 2**20:g}"),
    }
    with st.container(gap="xxsmall", key=f"uploader-{key}"):
        if show_label:
            label = f":small[{escape_markdown(texts['label'])}]"
            st.markdown(label, help=t(f"{locale_key}.help"), width="content")
        _render_drop_zone(
            key=f"drop-zone-{key}",
            data={
                "key": key,
                "mode": mode,
                "accept": ",".join(f".{extension}" for extension in extensions),
                "maxBytes": limit,
                "texts": texts,
            },
        )
        if show_error:
            render_upload_error(key)


def render_upload_error(key: str) -> None:
    """Render the reason that the last selection of the uploader `key` was refused, if it was."""
    if error := get_workspace().uploads[key].error:
        render_input_error(error)


def clear_upload_error(key: str) -> None:
    """Remove the error of the uploader `key`. Its next upload does so too."""
    get_workspace().uploads[key].error = None


def is_upload_pending(key: str) -> bool:
    """Return whether the user has selected files that `on_upload` has not yet received.

    It is true in every callback of a click or key press that followed the selection. The page
    reruns whenever the value changes, also if the upload is cancelled or fails.
    """
    return get_workspace().uploads[key].is_pending


def deliver_uploads() -> None:
    """Pass the received batches of the current page to their uploaders' callbacks."""
    workspace = get_workspace()
    for queue in list(workspace.uploads.values()):
        if queue.on_upload is None or queue.page_name != workspace.page_name:
            continue
        for batch_id in list(queue.batches):
            with defer_interruptions():
                queue.finished_ids.append(batch_id)
                queue.error = None
                try:
                    queue.on_upload(queue.batches.pop(batch_id))
                except InputError as error:
                    queue.error = error.with_traceback(None)
                finally:
                    workspace.unacknowledged_batch_ids.append(batch_id)
