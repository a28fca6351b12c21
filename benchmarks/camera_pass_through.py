"""A Streamlit app that returns camera frames unprocessed: the upper bound for streamlit-webrtc."""

from streamlit_webrtc import webrtc_streamer

webrtc_streamer(
    "pass-through",
    rtc_configuration={"iceServers": []},
    media_stream_constraints={"video": {"width": 640, "height": 480}, "audio": False},
    sendback_audio=False,
)
