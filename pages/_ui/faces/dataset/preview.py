"""Text summaries and thumbnails of a face data set."""

from collections.abc import Mapping, Sequence
from itertools import batched, islice

import numpy as np
import streamlit as st

from pages._ui.common.i18n import escape_markdown, get_language, t
from prlib.datasets import FaceSet
from prlib.imaging import make_thumbnail_row, rescale_to_uint8, resize_image
from prlib.locales import Message

_MAX_ROW_COUNT = 5
_IMAGES_PER_ROW = 12
_ROW_HEIGHT_PIXELS = 44
_MAX_ROW_LABEL_LENGTH = 10
_MAX_LISTED_PEOPLE = 200
_STRIP_PERSON_COUNT = 5
_STRIP_HEIGHT_PIXELS = 36
_PIXEL_RATIO = 2
"""Image pixels per CSS pixel, for high-density displays."""
_MAX_UNSCROLLED_NOTES_LENGTH = 500
_SCROLLED_NOTES_HEIGHT_PIXELS = 110


def format_name(name: str) -> str:
    """Translate a data set's name if it is a `Message`, and escape it for Markdown."""
    return escape_markdown(name.to(get_language()) if isinstance(name, Message) else name)


def format_size_summary(faces: FaceSet) -> str:
    """Format the number of people, the number of images and the image size."""
    image_count, height, width = faces.images.shape
    return t(
        "upload.preview.size",
        person_count=faces.person_count,
        image_count=image_count,
        width=width,
        height=height,
    )


def format_images_per_person(faces: FaceSet) -> str:
    """Format the number of images per person, as a range if it varies."""
    counts = faces.images_per_person
    if counts.min() == counts.max():
        return t("upload.preview.per_person", count=counts[0])
    return t("upload.preview.per_person_range", min_count=counts.min(), max_count=counts.max())


def render_thumbnail_strip(faces: FaceSet) -> None:
    """Render the first image of each of the first few people."""
    index_groups = islice(_group_indices_by_person(faces.labels).values(), _STRIP_PERSON_COUNT)
    first_indices = [indices[0] for indices in index_groups]
    strip = make_thumbnail_row(faces.images[first_indices], _STRIP_HEIGHT_PIXELS * _PIXEL_RATIO)
    st.image(strip, width=strip.width // _PIXEL_RATIO, alt=t("upload.preview.strip_alt"))


def render_people(faces: FaceSet) -> None:
    """Render a row of images for each of the first few people, and everyone's image count."""
    indices_by_person = _group_indices_by_person(faces.labels)
    _render_image_rows(faces.images, indices_by_person)
    entries = [
        f"{name} ({len(indices)})"
        for name, indices in islice(indices_by_person.items(), _MAX_LISTED_PEOPLE)
    ]
    if len(indices_by_person) > _MAX_LISTED_PEOPLE:
        entries.append("…")
    st.caption(escape_markdown(", ".join(entries)), wrap=False)


def render_unlabelled_images(images: np.ndarray) -> None:
    """Render the first images in file order, so that the user can count each person's images.

    Args:
        images: Grey images, shape (n_images, height, width).
    """
    shown_indices = range(min(len(images), _MAX_ROW_COUNT * _IMAGES_PER_ROW))
    rows = batched(shown_indices, _IMAGES_PER_ROW, strict=False)
    _render_image_rows(images, {f"{indices[0] + 1}…": list(indices) for indices in rows})
    st.caption(t("upload.preview.unlabelled"), wrap=False)


def render_candidate_images(rows: Mapping[str, Sequence[np.ndarray]]) -> None:
    """Render a candidate reading's preview, whose images may differ in size and dtype."""
    images: list[np.ndarray] = []
    indices_by_label = {}
    for label, row in rows.items():
        if row:
            indices_by_label[label] = list(range(len(images), len(images) + len(row)))
            images += [rescale_to_uint8(np.nan_to_num(image)) for image in row]
    if images:
        height, width = images[0].shape
        resized = [resize_image(i, (height, width), interpolation="antialiased") for i in images]
        _render_image_rows(np.stack(resized), indices_by_label)


def render_notes(notes: Sequence[Message]) -> None:
    """Render the loader's messages as a list, which scrolls if it is long."""
    if not notes:
        return
    text = "\n".join(f"- {escape_markdown(note.to(get_language()))}" for note in notes)
    is_long = len(text) > _MAX_UNSCROLLED_NOTES_LENGTH
    with st.container(height=_SCROLLED_NOTES_HEIGHT_PIXELS if is_long else "content", border=False):
        st.caption(text)


def _group_indices_by_person(labels: np.ndarray) -> dict[str, list[int]]:
    """Return each person's image indices, with the people in order of first appearance."""
    indices_by_person: dict[str, list[int]] = {}
    for index, label in enumerate(labels.tolist()):
        indices_by_person.setdefault(str(label), []).append(index)
    return indices_by_person


def _render_image_rows(images: np.ndarray, indices_by_label: dict[str, list[int]]) -> None:
    with st.container(gap="xxsmall"):
        for label, indices in islice(indices_by_label.items(), _MAX_ROW_COUNT):
            row = make_thumbnail_row(
                images[indices[:_IMAGES_PER_ROW]],
                _ROW_HEIGHT_PIXELS * _PIXEL_RATIO,
                min_column_count=_IMAGES_PER_ROW,
            )
            with st.container(
                horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False
            ):
                st.text(_truncate_label(label), width=76)
                st.image(row, width=row.width // _PIXEL_RATIO, alt=t("upload.preview.row_alt"))


def _truncate_label(label: str) -> str:
    if len(label) <= _MAX_ROW_LABEL_LENGTH:
        return label
    return f"{label[: _MAX_ROW_LABEL_LENGTH - 1]}…"
