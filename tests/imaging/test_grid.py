import numpy as np

from prlib.imaging import make_image_grid, make_thumbnail_row


def make_uniform_image(value, height=1, width=1):
    return np.full((height, width), value, np.uint8)


def test_images_fill_rows_from_left_to_right():
    images = [make_uniform_image(value) for value in (1, 2, 3)]
    grid = make_image_grid(images, 2, gap=1, background=9)
    assert grid.tolist() == [[1, 9, 2], [9, 9, 9], [3, 9, 9]]


def test_images_of_different_heights_are_bottom_aligned_within_margin():
    images = [make_uniform_image(1, height=2), make_uniform_image(2)]
    grid = make_image_grid(images, 2, gap=0, margin=(1, 0, 0, 1), background=0)
    assert grid.tolist() == [[0, 0, 0], [0, 1, 0], [0, 1, 2]]


def test_missing_columns_are_reserved_unless_disabled():
    images = [make_uniform_image(1, width=4)]
    assert make_image_grid(images, 3, gap=2).shape == (1, 16)
    assert make_image_grid(images, 3, gap=2, reserve_columns=False).shape == (1, 4)


def test_thumbnail_row_is_transparent_outside_thumbnails():
    row = make_thumbnail_row(np.zeros((2, 8, 4), np.uint8), height=2, min_column_count=3)
    assert row.mode == "LA"
    assert np.asarray(row)[0, :, 1].tolist() == [255, 0, 0, 255, 0, 0, 0]
