"""The camera page with uploaded images and videos."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from prlib.imaging import encode_png
from prlib.vision.sample import sample_photo
from tests.browser.harness import (
    expect_script_run,
    locate_control,
    reload_page,
    wait_for_script_idle,
)
from tests.browser.pages.camera import CameraPage
from tests.browser.pages.uploader import make_file_payload, open_experiment
from tests.support.video_builders import (
    SAMPLE_FACE_REGION,
    decode_video,
    encode_video,
    make_panning_frames,
    measure_sharpness,
)

SAMPLE_IMAGE = sample_photo()
FACE_CENTRE = [225, 120]
CONTAINS_POINT_SCRIPT = """(rectangles, point) =>
  rectangles.some((rectangle) => rectangle.isPointInFill(new DOMPoint(...point)))"""
TWO_FACES_PNG = encode_png(np.hstack([SAMPLE_IMAGE[:, 100:350], SAMPLE_IMAGE[:, 350:100:-1]]))


@pytest.fixture
def camera(page_factory):
    return CameraPage(page_factory("Camera"))


def read_csv_members(report_zip):
    with zipfile.ZipFile(io.BytesIO(report_zip)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.endswith(".csv")}


def test_image_persists_after_failed_upload_and_language_change(camera):
    page = camera.page
    expect(page.get_by_text("Faces detected: 1. Sample image")).to_be_visible()
    camera.upload_file("*two*.png", TWO_FACES_PNG)
    expect(page.get_by_text("Faces detected: 2. Image: *two*.png")).to_be_visible()

    long_video = encode_video([SAMPLE_IMAGE[:16, :16].copy()] * 310, frame_rate=1)
    camera.upload_file("long.mp4", long_video)
    expect(page.get_by_text("longer than 5 minutes")).to_be_visible()
    camera.upload_file("notes.mp4", b"not a video")
    expect(page.get_by_text("not a video")).to_be_visible()

    page.get_by_text("中文").click()
    expect(page.get_by_text("检测到 2 张人脸")).to_be_visible()


def test_annotated_video_and_tracks_are_downloadable(camera):
    camera.select_effect("Pixelate")
    camera.upload_file("clip.mp4", encode_video(make_panning_frames(SAMPLE_IMAGE, 30, step=1)))
    camera.click_button("Annotate the video")
    expect(camera.page.get_by_text("Frames: 30. Tracks: 1.")).to_be_visible()

    _, frames = decode_video(camera.download_file("Download video"))
    assert len(frames) == 30
    original_sharpness = measure_sharpness(SAMPLE_IMAGE[SAMPLE_FACE_REGION])
    assert measure_sharpness(frames[0][SAMPLE_FACE_REGION]) < 0.6 * original_sharpness

    tracks = pd.read_csv(io.BytesIO(camera.download_file("Download tracks")))
    assert tracks["frame"].max() == 29
    assert set(tracks["track"]) == {1}
    assert "annotate_video(Path('clip.mp4')" in camera.read_code_snippet()

    camera.select_effect("Hat")
    expect(camera.page.get_by_role("button", name="Download video")).to_have_count(0)
    camera.click_button("Restore settings")
    expect(camera.page.get_by_text("Frames: 30. Tracks: 1.")).to_be_visible()


def test_video_snapshot_is_frame_on_screen(camera):
    grey_levels = np.arange(20, 240, 20)
    frames = [np.full((96, 128, 3), level, np.uint8) for level in grey_levels]
    camera.upload_file("clip.mp4", encode_video(frames, frame_rate=10))
    camera.click_button("Annotate the video")
    player = camera.page.locator(".st-key-still_view video")
    expect(player).to_have_js_property("readyState", 4)

    for frame_index in (7, 3):
        seconds = (frame_index + 0.5) / 10
        player.evaluate("(video, time) => { video.pause(); video.currentTime = time; }", seconds)
        snapshot = camera.download_snapshot()
        assert snapshot.shape == frames[0].shape
        assert snapshot.mean() == pytest.approx(grey_levels[frame_index], abs=8)


def test_report_restored_in_new_session_reproduces_tables(camera, page_factory):
    camera.upload_file("two.png", TWO_FACES_PNG)
    camera.click_toggle("baseline")
    camera.open_detector_settings()
    with expect_script_run(camera.page):
        camera.click_toggle("equalise")
    camera.page.keyboard.press("Escape")
    camera.select_effect("Swap")
    expect(camera.page.get_by_text("Image: two.png")).to_be_visible()
    code = camera.read_code_snippet()
    assert "equalise=False, plain=True" in code
    report_zip = camera.download_file("Download report")

    other_page = page_factory("Camera")
    other_camera = CameraPage(other_page)
    uploader = open_experiment(other_page, "camera", make_file_payload("report.zip", report_zip))
    expect(uploader.error).to_contain_text("used a different image")
    with expect_script_run(other_page):
        other_page.keyboard.press("Escape")

    other_camera.upload_file("two.png", TWO_FACES_PNG)
    expect(other_page.get_by_text("Image: two.png")).to_be_visible()
    assert other_camera.read_code_snippet() == code
    wait_for_script_idle(other_page)
    expected_tables = read_csv_members(report_zip)
    assert expected_tables
    assert read_csv_members(other_camera.download_file("Download report")) == expected_tables


@pytest.mark.parametrize("is_video", [False, True], ids=["image", "video"])
def test_reviewed_regions_apply_to_download(camera, is_video):
    page = camera.page
    regions = page.get_by_role("button", name="Uncover this region")
    badge_region = np.s_[325:365, 145:185]

    def get_relative_sharpness(region):
        if is_video:
            image = decode_video(camera.download_file("Download video"))[1][0]
        else:
            image = camera.download_snapshot()
        return measure_sharpness(image[region]) / measure_sharpness(SAMPLE_IMAGE[region])

    camera.select_effect("Blur")
    if is_video:
        camera.upload_file("clip.mp4", encode_video(make_panning_frames(SAMPLE_IMAGE, 4, step=1)))
        camera.click_button("Annotate the video")
        expect(page.get_by_text("Frames: 4.")).to_be_visible()
    camera.click_button("Review regions")
    expect(regions.first).to_be_visible()
    if is_video:
        with expect_script_run(page):
            locate_control(page, "camera.review_frame").get_by_role("slider").press("End")
    region_count = regions.count()

    camera.drag_region((135, 315), (195, 375))
    expect(regions).to_have_count(region_count + 1)
    reload_page(page)
    expect(regions).to_have_count(region_count + 1)
    assert get_relative_sharpness(badge_region) < 0.3
    assert get_relative_sharpness(SAMPLE_FACE_REGION) < 0.3

    # Weak candidates can overlap the face, and each needs its own click.
    while regions.evaluate_all(CONTAINS_POINT_SCRIPT, FACE_CENTRE):
        previous_count = regions.count()
        with expect_script_run(page):
            camera.drag_region(FACE_CENTRE, FACE_CENTRE)
        expect(page.get_by_role("button", name="Snapshot").filter(visible=True)).to_be_enabled()
        assert regions.count() < previous_count
    assert get_relative_sharpness(SAMPLE_FACE_REGION) > 0.7
    with expect_script_run(page):
        camera.click_button("Undo edit")
    assert get_relative_sharpness(SAMPLE_FACE_REGION) < 0.3
