"""Real-time processing of a camera stream.

`webrtc_track` is not imported here, because aiortc and PyAV are slow to load.
"""

from prlib.vision.live.frame_rate import FrameRate
from prlib.vision.live.status import StreamStatus
from prlib.vision.live.stream import LiveStream

__all__ = ["FrameRate", "LiveStream", "StreamStatus"]
