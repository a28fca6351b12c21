"""The camera page's state and jobs under unrelated clicks, reloads, network cuts and restarts."""

import re
from string import Template

import numpy as np
import pytest
from playwright.sync_api import expect

from prlib.imaging import encode_png
from prlib.vision import DetectorSettings, FaceDetector, Gallery
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look, Scene
from tests.browser.harness import (
    build_streamlit_command,
    expect_reconnection,
    locate_control,
    reload_page,
    run_server,
    select_language,
)
from tests.browser.network import NetworkProxy
from tests.browser.pages.camera import CameraPage
from tests.browser.pages.cascade_view import CascadeView
from tests.browser.random_actions import run_random_actions
from tests.support.video_builders import encode_video, make_panning_frames

SAMPLE_IMAGE = sample_photo()
IMAGES = {
    "two.png": np.hstack([SAMPLE_IMAGE[:, 100:350], SAMPLE_IMAGE[:, 350:100:-1]]),
    "mirrored.png": SAMPLE_IMAGE[:300, :100:-1].copy(),
    "blank.png": np.full((90, 120, 3), 90, np.uint8),
}
VIDEO = encode_video(make_panning_frames(SAMPLE_IMAGE, 12, step=1))
# Holds each annotation at 50% until a file exists, and appends a character to another at its start.
GATED_ANNOTATION_PRELUDE = Template("""
import pathlib, time
import prlib.vision.video.annotator as annotator
annotate_video = annotator.annotate_video
def annotate_after_gate(data, settings, look, gallery, progress, **options):
    with open($log_path, "a") as log:
        log.write("+")
    while not pathlib.Path($gate_path).exists():
        progress(0.5)
        time.sleep(0.05)
    return annotate_video(data, settings, look, gallery, progress, **options)
annotator.annotate_video = annotate_after_gate
""")


def read_effect(page):
    selected = ':is([aria-checked="true"], [aria-pressed="true"])'
    return locate_control(page, "camera.effect").locator(selected).inner_text().lower()


def is_toggle_on(page, key):
    return locate_control(page, f"camera.{key}").locator("input").is_checked()


def test_session_survives_clicks_reload_and_network_cut_and_settings_survive_restart(
    page_factory, tmp_path
):
    log_path, gate_path = tmp_path / "log", tmp_path / "gate"
    prelude = GATED_ANNOTATION_PRELUDE.substitute(
        log_path=ascii(str(log_path)), gate_path=ascii(str(gate_path))
    )
    with (
        run_server(build_streamlit_command(prelude)) as server,
        NetworkProxy(server.port) as network,
    ):
        page = page_factory("Camera", base_url=network.url)
        camera = CameraPage(page)
        camera.enrol_person("Ada")
        expect(camera.person_inputs).to_have_value("Ada")
        camera.select_effect("Hat")
        camera.click_toggle("boxes")
        camera.upload_file("clip.mp4", VIDEO)
        camera.click_button("Annotate the video")
        expect(camera.annotation_progress).to_contain_text("50%")
        camera.annotation_progress.get_by_role("button", name="Cancel").click()
        expect(camera.annotation_progress).to_have_count(0)
        camera.click_button("Annotate the video")
        expect(camera.annotation_progress).to_contain_text("50%")

        CascadeView(page).open()
        expect(page.get_by_text("here at 512×384 pixels")).to_be_visible()
        select_language(page, "中文")
        select_language(page, "English")
        reload_page(page)
        expect(camera.annotation_progress).to_contain_text("50%")
        with expect_reconnection(page):
            network.disconnect()
            gate_path.touch()
            network.reconnect()
        expect(page.get_by_text("Frames: 12. Tracks: 1.")).to_be_visible()
        assert log_path.read_text() == "++"

        camera.select_view("Live")
        expect(camera.person_inputs).to_have_value("Ada")
        reload_page(page)
        expect(page.get_by_text("Frames: 12. Tracks: 1.")).to_be_visible()
        expect(camera.person_inputs).to_have_value("Ada")
        assert "Ada" not in page.evaluate("JSON.stringify(sessionStorage)")

        with expect_reconnection(page):
            server.restart()
        notice = page.get_by_role("alert").filter(has_text="clip.mp4, the gallery file")
        expect(notice).to_be_visible()
        expect(page.get_by_text("Faces detected: 1. Sample image")).to_be_visible()
        expect(page.get_by_text("Frames: 12.")).to_have_count(0)
        expect(camera.person_inputs).to_have_count(0)
        assert (read_effect(page), is_toggle_on(page, "boxes")) == ("hat", False)
        reload_page(page)
        expect(notice).to_be_visible()
        camera.upload_file("clip.mp4", VIDEO)
        expect(page.get_by_role("alert")).not_to_contain_text("clip.mp4")


@pytest.mark.parametrize("seed", [0, 1])
def test_random_actions_show_library_results(page_factory, seed):
    page = page_factory("Camera")
    camera = CameraPage(page)
    camera.enrol_person("Ada")
    expect(camera.person_inputs).to_have_value("Ada")

    def select_effect(generator):
        camera.select_effect(generator.choice(["None", "Glasses", "Hat", "Cartoon"]))

    def click_toggle(generator):
        camera.click_toggle(generator.choice(["boxes", "baseline"]))

    def edit_neighbours(generator):
        camera.open_detector_settings()
        slider = locate_control(page, "camera.neighbours").get_by_role("slider")
        for _ in range(generator.randint(1, 3)):
            slider.press(generator.choice(["ArrowLeft", "ArrowRight"]))
        page.keyboard.press("Escape")
        expect(slider).to_be_hidden()

    def upload_image(generator):
        file_name = generator.choice(sorted(IMAGES))
        camera.upload_file(file_name, encode_png(IMAGES[file_name]))

    def rename_person(generator):
        camera.person_inputs.fill(generator.choice(["Ada", "Grace", "张三"]))
        camera.person_inputs.press("Enter")

    def visit_view(generator):
        camera.select_view(generator.choice(["How it works", "Train"]))
        expect(camera.name_input).to_be_hidden()
        camera.select_view("Live")
        expect(camera.name_input).to_be_visible()

    def check_page():
        camera.wait_for_results()
        camera.open_detector_settings()
        slider = locate_control(page, "camera.neighbours").get_by_role("slider")
        neighbours = int(slider.input_value())
        page.keyboard.press("Escape")
        expect(slider).to_be_hidden()
        snapshot = camera.download_snapshot()
        camera.wait_for_results()

        settings = DetectorSettings(neighbours=neighbours, plain=is_toggle_on(page, "baseline"))
        look = Look(read_effect(page), is_toggle_on(page, "boxes"))
        name = camera.person_inputs.input_value()
        caption = page.locator(".st-key-viewer").get_by_test_id("stCaptionContainer").inner_text()
        file_match = re.search(r"Image: (\S+)", caption)
        image = IMAGES[file_match[1]] if file_match else SAMPLE_IMAGE
        gallery = Gallery()
        gallery.enrol(name, [SAMPLE_IMAGE])
        scene = Scene(FaceDetector(settings).detect(image)).named(image, gallery)

        face_count = len(scene.faces)
        assert caption.startswith(f"Faces detected: {face_count}." if face_count else "No face")
        assert np.array_equal(snapshot, scene.draw(image, look))
        return settings, look, name, caption

    actions = [
        select_effect,
        click_toggle,
        edit_neighbours,
        upload_image,
        rename_person,
        visit_view,
    ]
    run_random_actions(page, actions, check_page, seed=seed, burst_count=5)
