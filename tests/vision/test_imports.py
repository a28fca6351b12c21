"""Slow dependencies must load only when they are used, to keep the camera page's start-up fast."""

import subprocess
import sys

import pytest

from tests.support.paths import PROJECT_ROOT


def run_in_new_interpreter(code):
    subprocess.run([sys.executable, "-c", code], cwd=PROJECT_ROOT, check=True)


@pytest.mark.slow
def test_vision_package_imports_scikit_learn_lazily():
    run_in_new_interpreter(
        "import sys, prlib.vision as vision\n"
        "assert not {'sklearn', 'scipy', 'pandas'} & set(sys.modules)\n"
        "assert all(hasattr(vision, name) for name in vision.__all__)\n"
        "assert not hasattr(vision, 'undefined_name')"
    )


@pytest.mark.slow
def test_video_package_imports_pyav_lazily():
    run_in_new_interpreter(
        "import sys, prlib.vision.video.media, prlib.vision.video as video\n"
        "assert not {'av', 'pandas', 'sklearn'} & set(sys.modules)\n"
        "assert all(hasattr(video, name) for name in video.__all__)\n"
        "assert not hasattr(video, 'undefined_name')"
    )
