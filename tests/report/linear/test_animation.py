"""The animated GIF of a comparison."""

import io

from PIL import Image

from prlib.report.linear.animation import render_gif
from tests.support.linear_problems import make_comparison


def test_short_run_has_initial_frame_and_one_frame_per_update():
    comparison = make_comparison("duda", rules=("batch",))
    with Image.open(io.BytesIO(render_gif(comparison, "zh"))) as gif:
        assert gif.n_frames == 1 + 23
