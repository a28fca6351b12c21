"""The primary transport: the streamlit-webrtc component and its server-side track."""

import warnings
from typing import Any

import streamlit as st
from aiortc import MediaStreamTrack
from streamlit_webrtc import webrtc_streamer
from streamlit_webrtc.webrtc import SignallingTimeoutError

from pages._ui.camera.transport.ice_servers import get_rtc_configuration
from pages._ui.camera.transport.webrtc_supervisor import WebRtcAttempt
from prlib.vision.live import LiveStream
from prlib.vision.live.webrtc_track import FrameProcessor, ProcessedVideoTrack

_START_BUTTON_TEXT = "start-webrtc"
"""`frontend/webrtc_frame.js` finds the component's hidden start button by this text."""
_ATTEMPT_KEY = "camera.webrtc_attempt"
_VIDEO_ATTRIBUTES = {"autoPlay": True, "muted": True, "playsInline": True}

warnings.filterwarnings("ignore", "The libvpx encoder did not use", module="aiortc")


class StreamerTrack(ProcessedVideoTrack):
    """A processed track that is both the sink and the source of `webrtc_streamer`.

    streamlit-webrtc's frame callbacks are unsuitable. The synchronous one blocks the event loop
    that all sessions share, and its latency grows without bound. The asynchronous one adds a frame
    of latency and passes the first frames through unprocessed.

    Args:
        process_frame: Maps a BGR frame to the image to send back.

    Attributes:
        relay_proxy: streamlit-webrtc's proxy of this track, once it exists.
    """

    def __init__(self, process_frame: FrameProcessor) -> None:
        super().__init__(process_frame)
        self.relay_proxy: Any = None
        self._source: MediaStreamTrack | None = None

    def addTrack(self, track: MediaStreamTrack) -> None:  # noqa: N802
        """Accept the camera's track. Part of streamlit-webrtc's sink protocol."""
        self._source = track

    def hasTrack(self) -> bool:  # noqa: N802
        """Return whether a track was added. Part of streamlit-webrtc's sink protocol."""
        return self._source is not None

    def start(self) -> None:
        """Start to read the camera's track. Part of streamlit-webrtc's sink protocol."""
        if self._source:
            self.start_reading(self._source)

    def stop(self) -> None:
        """End the track and its proxy. May be called from any thread."""
        super().stop()
        # streamlit-webrtc stops the proxy without an end-of-stream marker. The server's shared
        # relay would then wait on it indefinitely, and keep the last frame in memory.
        relay_proxy = self.relay_proxy
        self.relay_proxy = None
        if self._reader_task and relay_proxy:
            self._reader_task.get_loop().call_soon_threadsafe(relay_proxy._queue.put_nowait, None)


def render_webrtc_streamer(attempt: WebRtcAttempt, stream: LiveStream) -> None:
    """Render the WebRTC component, which `frontend/webrtc_frame.js` starts with the open camera.

    Args:
        attempt: Receives the track, and is marked if the signalling fails.
        stream: Processes the frames.

    Raises:
        InputError: If ``PRLIB_ICE_SERVERS`` is invalid.
    """
    rtc_configuration = get_rtc_configuration()
    if attempt.track is None:
        st.session_state[_ATTEMPT_KEY] = attempt.id
        attempt.track = StreamerTrack(stream.process)
    elif st.session_state.get(_ATTEMPT_KEY) != attempt.id:
        # A reconnection has replaced Streamlit's session, which held the peer connection.
        attempt.has_failed = True
        return
    track = attempt.track
    try:
        context = webrtc_streamer(
            f"camera.webrtc.{attempt.id}",
            rtc_configuration=rtc_configuration,
            media_stream_constraints={"video": True, "audio": False},
            sink_video_track=track,
            source_video_track=track,
            sendback_audio=False,
            media_toggle_controls=False,
            translations={"start": _START_BUTTON_TEXT},
            video_html_attrs=_VIDEO_ATTRIBUTES,
        )
        track.relay_proxy = context.output_video_track
    except SignallingTimeoutError, OSError:
        attempt.has_failed = True
