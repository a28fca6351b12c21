"""The camera page with a fake camera, in a network namespace that has only loopback."""

import os
import time

import cv2
import pytest
from playwright.sync_api import expect

from prlib.imaging import encode_png
from prlib.vision.sample import sample_photo
from tests.browser.harness import (
    DELAYED_FLUSH_PRELUDE,
    expect_reconnection,
    reload_page,
    wait_for_script_idle,
)
from tests.browser.pages.camera import CameraPage, capture_frame
from tests.browser.pages.cascade_training import TrainingView
from tests.browser.pages.cascade_view import CascadeView
from tests.browser.webcam import (
    check_namespace_support,
    create_network_namespace,
    generate_oscillating_frames,
)
from tests.support.video_builders import encode_video, make_panning_frames, measure_sharpness

ACTION_TIMEOUT_MS = int(os.environ.get("PRLIB_TEST_TIMEOUT_MS", 120_000))
FRAME_POLL_SECONDS = 0.2
# Part of the input, not a synchronisation: a click must be able to interrupt the previous rerun.
RAPID_CLICK_INTERVAL_MS = 250

FAILING_CARTOON_PRELUDE = (
    "from prlib.vision.effects import EFFECTS; EFFECTS['cartoon'] = lambda *_: 1 / 0"
)
# Records the sockets, peer connections and camera tracks of all frames in the top-level window.
MEDIA_MONITOR_SCRIPT = """
  top.peerConnections ??= [];
  top.mediaTracks ??= [];
  top.webSockets ??= [];

  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (data) {
    if (!top.webSockets.includes(this)) top.webSockets.push(this);
    send.call(this, data);
  };

  window.RTCPeerConnection = new Proxy(RTCPeerConnection, {
    construct(target, args) {
      const connection = new target(...args);
      top.peerConnections.push(connection);
      return connection;
    },
  });

  function recordTracksFrom(prototype, methodName) {
    const method = prototype[methodName];
    prototype[methodName] = function (...args) {
      const result = method.apply(this, args);
      Promise.resolve(result).then((streamOrTrack) => {
        top.mediaTracks.push(...(streamOrTrack.getTracks?.() ?? [streamOrTrack]));
      });
      return result;
    };
  }
  recordTracksFrom(MediaDevices.prototype, "getUserMedia");
  recordTracksFrom(MediaStreamTrack.prototype, "clone");
"""
IS_CAMERA_RELEASED = "mediaTracks.length && mediaTracks.every((t) => t.readyState === 'ended')"
# Fails each peer connection as soon as it has an offer, as Firefox does without a network.
FAILING_WEBRTC_SCRIPT = """
  const { setLocalDescription } = RTCPeerConnection.prototype;
  RTCPeerConnection.prototype.setLocalDescription = async function (offer) {
    await setLocalDescription.call(this, offer);
    Object.defineProperty(this, "connectionState", { value: "failed" });
    this.dispatchEvent(new Event("connectionstatechange"));
  };
"""
WAIT_FOR_FRAMES_SCRIPT = """(frameCount) => new Promise((resolve) => {
  const socket = webSockets.findLast(({ url }) => url.endsWith("/camera"));
  socket.addEventListener("message", ({ data }) => {
    if (data.byteLength && --frameCount === 0) resolve();
  });
})"""


@pytest.fixture(scope="module")
def namespace(playwright):
    if reason := check_namespace_support():
        pytest.skip(reason)
    with create_network_namespace() as namespace:
        yield namespace


@pytest.fixture(scope="module")
def webrtc_server(namespace):
    with namespace.run_server(prelude=FAILING_CARTOON_PRELUDE) as server:
        yield server


@pytest.fixture(scope="module")
def fallback_server(namespace):
    with namespace.run_server(prelude=FAILING_CARTOON_PRELUDE, webrtc=False) as server:
        yield server


@pytest.fixture(scope="module")
def face_clip_path(namespace):
    return namespace.write_clip(generate_oscillating_frames(sample_photo()))


@pytest.fixture
def camera_page_factory(namespace, playwright, face_clip_path):
    """Opens the page in a new browser with a fake camera, and fails if it shows a traceback."""
    pages = []

    def open_camera_page(server, *, allow_camera=True, clip_path=face_clip_path, init_script=""):
        browser = namespace.launch_chromium(playwright, clip_path, allow_camera=allow_camera)
        page = browser.new_page(locale="en-GB")
        page.set_default_timeout(ACTION_TIMEOUT_MS)
        page.add_init_script(MEDIA_MONITOR_SCRIPT + init_script)
        page.goto(f"{server.url}/Camera")
        pages.append(page)
        return CameraPage(page)

    yield open_camera_page
    tracebacks = []
    for page in pages:
        tracebacks += page.get_by_test_id("stException").all_inner_texts()
        page.context.browser.close()
    assert not tracebacks


def wait_until_frame_matches(display, predicate):
    deadline = time.monotonic() + ACTION_TIMEOUT_MS / 1000
    while not predicate(capture_frame(display)):
        assert time.monotonic() < deadline, f"No frame satisfied {predicate.__name__}"
        time.sleep(FRAME_POLL_SECONDS)


def compute_annotation_mask(frame):
    """Return the pixels around the face that have the blue of the first track."""
    hsv_region = cv2.cvtColor(frame[:300, 150:480], cv2.COLOR_BGR2HSV)
    return cv2.inRange(hsv_region, (97, 110, 150), (115, 255, 255))


def has_box(frame):
    mask = compute_annotation_mask(frame)
    _, _, width, height = cv2.boundingRect(mask)
    return width > 100 and height > 100 and cv2.countNonZero(mask) > 600


def has_long_label(frame):
    return cv2.countNonZero(compute_annotation_mask(frame)) > 5000


def is_face_blurred(frame):
    return measure_sharpness(frame[125:175, 255:305]) < 1


def is_unprocessed(frame):
    return not is_face_blurred(frame) and not has_box(frame)


@pytest.mark.parametrize("transport", ["webrtc", "fallback"])
def test_stream_continues_through_effect_changes_and_errors(
    camera_page_factory, transport, request
):
    camera = camera_page_factory(request.getfixturevalue(f"{transport}_server"))
    page = camera.page
    display = camera.start_camera(webrtc=transport == "webrtc")
    wait_until_frame_matches(display, has_box)

    camera.select_effect("Cartoon")
    expect(page.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    wait_until_frame_matches(display, is_unprocessed)

    camera.select_effect("Blur")
    wait_until_frame_matches(display, is_face_blurred)
    expect(page.get_by_role("alert")).to_be_hidden()
    assert is_face_blurred(camera.download_snapshot())

    page.wait_for_function("peerConnections.length")
    assert page.evaluate("peerConnections.flatMap((c) => c.getConfiguration().iceServers)") == []
    if transport == "webrtc":
        assert page.evaluate("peerConnections.map((c) => c.connectionState)") == ["connected"]
        assert page.evaluate("mediaTracks.length") == 2  # The camera's track and its clone.

    camera.click_button("Stop")
    expect(page.get_by_text("A frozen frame from the camera")).to_be_visible()
    page.wait_for_function(IS_CAMERA_RELEASED)


@pytest.mark.parametrize("webrtc", [True, False], ids=["webrtc", "fallback"])
def test_delayed_server_restarts_neither_camera_nor_connection(
    camera_page_factory, namespace, webrtc
):
    with namespace.run_server(prelude=DELAYED_FLUSH_PRELUDE, webrtc=webrtc) as server:
        camera = camera_page_factory(server)
        display = camera.start_camera(webrtc)
        for effect in ["Hat", "Glasses"] * 6 + ["Blur"]:
            camera.select_effect(effect)
            camera.page.wait_for_timeout(RAPID_CLICK_INTERVAL_MS)
        wait_until_frame_matches(display, is_face_blurred)
        assert camera.page.evaluate("peerConnections.length") == 1
        assert camera.page.evaluate("mediaTracks.length") == 2


def test_live_enrolment_uses_camera_and_not_uploaded_image(camera_page_factory, webrtc_server):
    camera = camera_page_factory(webrtc_server)
    page = camera.page
    camera.select_enrolment_source("From files")
    camera.upload_file("other.png", encode_png(sample_photo()[:, ::-1]), "enrolment_images")
    expect(page.get_by_text("Source: other.png")).to_be_visible()
    display = camera.start_camera()
    expect(page.get_by_text("Source: the live camera")).to_be_visible()
    wait_until_frame_matches(display, has_box)
    assert not has_long_label(capture_frame(display))

    camera.enrol_person("艾琳·柯林斯 Collins")

    expect(page.get_by_text("Collecting samples of")).to_be_visible()
    expect(camera.locate_person("艾琳")).to_be_visible(timeout=ACTION_TIMEOUT_MS)
    wait_until_frame_matches(display, has_long_label)
    expect(camera.name_input).to_have_value("")
    camera.select_enrolment_source("From files")
    expect(page.get_by_text("Source: other.png")).to_be_visible()


def test_annotated_video_persists_after_camera_start_and_stop(camera_page_factory, fallback_server):
    camera = camera_page_factory(fallback_server)
    camera.upload_file("clip.mp4", encode_video(make_panning_frames(sample_photo(), 10)))
    camera.click_button("Annotate the video")
    annotated_video = camera.download_file("Download video")

    wait_until_frame_matches(camera.start_camera(webrtc=False), has_box)
    CascadeView(camera.page).open()
    expect(camera.page.get_by_text("here at 512×384 pixels")).to_be_visible()
    camera.click_button("Stop")

    expect(camera.page.get_by_text("Frames: 10. Tracks: 1.")).to_be_visible()
    assert camera.download_file("Download video") == annotated_video


def test_stream_recovers_from_webrtc_failure(camera_page_factory, webrtc_server):
    camera = camera_page_factory(webrtc_server)
    page = camera.page
    camera.start_camera()

    page.evaluate("peerConnections[0].close()")
    camera.select_effect("Blur")
    expect(camera.fallback_canvas).to_be_visible()
    wait_until_frame_matches(camera.fallback_canvas, is_face_blurred)

    page.wait_for_function("peerConnections[1]?.connectionState === 'connected'")
    expect(page.get_by_text("Live over WebRTC")).to_be_visible()
    expect(camera.fallback_canvas).to_be_hidden()
    wait_until_frame_matches(camera.webrtc_video, is_face_blurred)


def test_device_selection_switches_camera(camera_page_factory, webrtc_server):
    camera = camera_page_factory(webrtc_server, clip_path=None)
    camera.start_camera()

    camera.select_device("fake_device_2")

    camera.page.wait_for_function("peerConnections[1]?.connectionState === 'connected'")
    live_track_labels = camera.page.evaluate(
        "mediaTracks.filter((track) => track.readyState === 'live').map((track) => track.label)"
    )
    assert set(live_track_labels) == {"fake_device_2"}


def test_back_and_reload_do_not_restart_camera(camera_page_factory, fallback_server):
    camera = camera_page_factory(fallback_server)
    page = camera.page
    start_button = page.get_by_role("button", name="Start camera").filter(visible=True)
    camera.start_camera(webrtc=False)

    page.get_by_role("link", name="Home").click()
    page.wait_for_function(IS_CAMERA_RELEASED)
    page.go_back()
    expect(page.get_by_text("A frozen frame from the camera")).to_be_visible()
    expect(start_button).to_be_visible()
    assert page.evaluate(IS_CAMERA_RELEASED)

    camera.start_camera(webrtc=False)
    page.evaluate(
        "addEventListener('popstate', () => history.back(), { once: true }); history.forward()"
    )
    expect(start_button).to_be_visible()
    page.wait_for_function(IS_CAMERA_RELEASED)

    camera.start_camera(webrtc=False)
    reload_page(page)
    expect(start_button).to_be_visible()
    assert page.evaluate("mediaTracks.length") == 0


def test_stream_resumes_after_sockets_close(camera_page_factory, fallback_server):
    camera = camera_page_factory(fallback_server)
    display = camera.start_camera(webrtc=False)

    with expect_reconnection(camera.page):
        camera.page.evaluate("for (const socket of webSockets) socket.close()")
    camera.select_effect("Blur")

    wait_until_frame_matches(display, is_face_blurred)


def test_immediate_webrtc_failure_is_not_retried(camera_page_factory, webrtc_server):
    camera = camera_page_factory(webrtc_server, init_script=FAILING_WEBRTC_SCRIPT)
    page = camera.page
    display = camera.start_camera(webrtc=False)
    page.wait_for_function("peerConnections[0]?.signalingState === 'closed'")
    page.evaluate(WAIT_FOR_FRAMES_SCRIPT, 30)
    wait_for_script_idle(page)
    request_count = page.evaluate("scriptRunMonitor.requestCount")

    page.evaluate(WAIT_FOR_FRAMES_SCRIPT, 60)

    assert page.evaluate("scriptRunMonitor.requestCount") - request_count <= 1
    assert page.evaluate("peerConnections.length") == 1
    wait_for_script_idle(page)
    wait_until_frame_matches(display, has_box)


def test_camera_permission_denied_shows_error(camera_page_factory, fallback_server):
    camera = camera_page_factory(fallback_server, allow_camera=False)
    camera.click_button("Start camera")
    alert = camera.page.get_by_role("alert")
    expect(alert).to_contain_text("Allow it with the icon in the address bar")
    expect(camera.page.get_by_text("Faces detected: 1.")).to_be_visible()


def test_camera_stays_open_across_views_and_records_object(camera_page_factory, webrtc_server):
    camera = camera_page_factory(webrtc_server)
    page, training = camera.page, TrainingView(camera.page)
    display = camera.start_camera()
    track_count = page.evaluate("mediaTracks.length")

    CascadeView(page).open()
    expect(page.get_by_text("here at 640×480 pixels")).to_be_visible()
    training.open()
    training.select_option("positive_source", "Webcam")
    training.recording_box.press("ArrowUp")
    training.click_button("record_object")
    expect(page.get_by_text("Patches recorded")).to_be_visible()
    expect(page.get_by_text("Frames without the object")).to_be_visible()
    camera.select_view("Live")
    expect(camera.name_input).to_be_visible()

    wait_until_frame_matches(display, has_box)
    assert page.evaluate("mediaTracks.length") == track_count
    assert page.evaluate("mediaTracks.every((track) => track.readyState === 'live')")
