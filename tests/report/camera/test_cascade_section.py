import numpy as np
import pytest

from prlib.report.camera.cascade_figures import (
    EXAMPLE_FEATURES,
    FEATURE_IMAGE_SIZE_PIXELS,
    draw_feature_on_window,
)
from prlib.report.camera.cascade_section import build_cascade_section
from prlib.report.document import Figure, Heading, Table
from prlib.vision.explanation import explain
from prlib.vision.sample import sample_photo

STEP_COUNT = 5


@pytest.fixture(scope="module")
def explanation():
    return explain(sample_photo()[20:220, 120:340])


def select_blocks(blocks, block_type):
    return [block for block in blocks if isinstance(block, block_type)]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_section_contains_all_steps_figures_and_stage_table(explanation, language):
    blocks = build_cascade_section(explanation, language)

    figure_names = [figure.name for figure in select_blocks(blocks, Figure)]
    assert len(set(figure_names)) == len(figure_names) == 7
    assert len(select_blocks(blocks, Heading)) == STEP_COUNT
    [table] = select_blocks(blocks, Table)
    assert list(table.rows.iloc[:, -1]) == list(explanation.survivor_counts[1:])


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (31, 31), (120, 90, 3)])
@pytest.mark.parametrize("grey_level_count", [1, 256])
def test_section_contains_all_steps_without_a_face(shape, grey_level_count):
    image = np.random.default_rng(0).integers(0, grey_level_count, shape, np.uint8)
    explanation = explain(image)

    faces, _ = explanation.groups()
    assert len(faces) == 0
    assert len(select_blocks(build_cascade_section(explanation, "en"), Heading)) == STEP_COUNT


def test_feature_is_drawn_at_its_window_coordinates(explanation):
    window_size = 20
    feature = explanation.cascade.stages[0].features[0]
    assert feature.outer == (2, 7, 16, 4, -1)
    assert feature.inner == ((2, 9, 16, 2, 2),)

    image = draw_feature_on_window(feature, explanation.best_window, window_size)

    magnification = FEATURE_IMAGE_SIZE_PIXELS // window_size
    centre_column = image[:, FEATURE_IMAGE_SIZE_PIXELS // 2]
    assert centre_column[8 * magnification].min() > 170  # Outer rectangle only: white.
    assert centre_column[10 * magnification].max() < 85  # Inner rectangle: black.


def test_example_features_cover_each_kind():
    kinds = [feature.kind for feature in EXAMPLE_FEATURES]
    assert kinds == ["edge", "line", "centre", "diagonal"]
