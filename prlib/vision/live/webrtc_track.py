"""A WebRTC video track that processes another track's frames with bounded latency."""

import asyncio
import math
import time
import weakref
from collections import deque
from collections.abc import Callable

import av
import cv2
import numpy as np
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError
from av.video.reformatter import VideoReformatter

MAX_UNENCODED_FRAMES = 3
MAX_FRAME_AGE_SECONDS = 0.04
"""Frames arrive in bursts, so a frame is dropped for a newer one only when it is this old."""
RECEIVE_TIMEOUT_SECONDS = 2

_INPUT_QUEUE_LENGTH = 2

type FrameProcessor = Callable[[np.ndarray], np.ndarray]


class ProcessedVideoTrack(MediaStreamTrack):
    """Reads a source track and outputs its newest frames, processed on a worker thread.

    Frames are dropped when the processing or the encoder is slower than the source. No unprocessed
    frame is ever output.

    Args:
        process_frame: Maps a BGR `uint8` image to one with an even height and width.
        clock: Returns a monotonic time in seconds.

    Attributes:
        last_frame_time: The `clock` time at which the source delivered its last frame.
    """

    kind = "video"

    def __init__(
        self, process_frame: FrameProcessor, *, clock: Callable[[], float] = time.monotonic
    ) -> None:
        super().__init__()
        self.last_frame_time = -math.inf
        self._process_frame: FrameProcessor | None = process_frame
        self._clock = clock
        self._reader_task: asyncio.Task[None] | None = None
        self._input_queue: deque[tuple[float, av.VideoFrame]] = deque(maxlen=_INPUT_QUEUE_LENGTH)
        self._input_event = asyncio.Event()
        self._reformatter = VideoReformatter()
        # The encoder's queue is unbounded and not accessible. Its length is the number of output
        # buffers that are still referenced.
        self._unencoded_buffers: weakref.WeakValueDictionary[int, np.ndarray] = (
            weakref.WeakValueDictionary()
        )

    @property
    def is_receiving(self) -> bool:
        """Whether the track is live and a frame arrived within `RECEIVE_TIMEOUT_SECONDS`."""
        idle_seconds = self._clock() - self.last_frame_time
        return self.readyState == "live" and idle_seconds < RECEIVE_TIMEOUT_SECONDS

    def start_reading(self, source: MediaStreamTrack) -> None:
        """Start to read frames. Must be called on the event loop's thread.

        Args:
            source: The camera's track. When either track ends, the other is stopped.
        """
        self._reader_task = asyncio.create_task(self._read_source(source))
        self._reader_task.add_done_callback(lambda _: self._input_event.set())

    def stop(self) -> None:
        """End the track. May be called from any thread."""
        super().stop()
        # The server may keep a stopped track, so release the frames and the session's stream.
        self._process_frame = None
        self._input_queue = deque(maxlen=0)
        if self._reader_task and not self._reader_task.done():
            self._reader_task.get_loop().call_soon_threadsafe(self._reader_task.cancel)

    async def recv(self) -> av.VideoFrame:
        """Wait for the next output frame.

        Returns:
            A YUV 4:2:0 frame with the timestamp of its source frame.

        Raises:
            MediaStreamError: If the track has ended.
        """
        # `stop` may replace both attributes from another thread, so read each once per iteration.
        while process_frame := self._process_frame:
            queue = self._input_queue
            if queue and len(self._unencoded_buffers) < MAX_UNENCODED_FRAMES:
                arrival_time, frame = queue.popleft()
                if queue and self._clock() - arrival_time > MAX_FRAME_AGE_SECONDS:
                    continue
                return await asyncio.to_thread(self._create_output_frame, frame, process_frame)
            self._input_event.clear()
            await self._input_event.wait()
        raise MediaStreamError

    async def _read_source(self, source: MediaStreamTrack) -> None:
        try:
            while isinstance(frame := await source.recv(), av.VideoFrame):
                self.last_frame_time = self._clock()
                self._input_queue.append((self.last_frame_time, frame))
                self._input_event.set()
        except MediaStreamError:
            pass
        finally:
            source.stop()
            self.stop()

    def _create_output_frame(
        self, frame: av.VideoFrame, process_frame: FrameProcessor
    ) -> av.VideoFrame:
        image = self._reformatter.reformat(frame, format="bgr24").to_ndarray()
        yuv_buffer: np.ndarray = cv2.cvtColor(process_frame(image), cv2.COLOR_BGR2YUV_I420)
        self._unencoded_buffers[id(yuv_buffer)] = yuv_buffer
        output_frame = av.VideoFrame.from_numpy_buffer(yuv_buffer, "yuv420p")
        output_frame.pts = frame.pts
        output_frame.time_base = frame.time_base
        return output_frame
