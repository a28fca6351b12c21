from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from prlib.vision.effects.labels import Label, compute_font_size, place_labels, render_label_mask

IMAGE_SHAPE = (480, 640)


def is_intersecting(first, second):
    return all(np.minimum(first[2:], second[2:]) > np.maximum(first[:2], second[:2]))


def test_font_size_scales_with_face_and_stays_readable():
    sizes = [compute_font_size(width, IMAGE_SHAPE) for width in (5, 30, 70, 120, 600)]
    assert sizes == [10, 10, 14, 25, 25]
    assert compute_font_size(30, (3000, 4000)) >= 36


def test_label_is_reduced_before_it_is_truncated():
    mask = render_label_mask("Ada Lovelace", 25, (112, 92))
    full_width = render_label_mask("Ada Lovelace", round(len(mask) / 1.5), IMAGE_SHAPE).shape[1]
    assert mask.shape[1] == full_width <= 92


def test_labels_in_crowd_do_not_overlap_and_names_are_kept():
    corners = np.indices((12, 6)).reshape(2, -1).T * (36, 50) + 20
    face_bounds = np.hstack([corners, corners + 28])
    labels = [Label(f"#{index} unknown", str(index)) for index in range(len(corners))]
    labels[40] = Label("#40 Ada Lovelace", "Ada Lovelace", is_required=True)

    placed_labels = place_labels(labels, face_bounds, [10] * len(labels), IMAGE_SHAPE)

    assert placed_labels[0].face_index == 40
    assert len(placed_labels) > len(labels) / 2
    for first, second in combinations(placed_labels, 2):
        assert not is_intersecting(first.bounds, second.bounds)


@given(st.text("Wi 张", min_size=1, max_size=44), st.integers(1, 200), st.integers(1, 200))
def test_required_label_lies_inside_any_image(text, height, width):
    labels = [Label(text, text, is_required=True)]
    (label,) = place_labels(labels, np.array([[-20, 50, 300, 90]]), [17], (height, width))
    left, top, right, bottom = label.bounds
    assert 0 <= left < right <= width
    assert 0 <= top < bottom <= height
