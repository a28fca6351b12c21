"""Frame scheduling, with an in-memory source track and no network."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import pytest
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError

from prlib.vision.live.webrtc_track import (
    MAX_FRAME_AGE_SECONDS,
    MAX_UNENCODED_FRAMES,
    ProcessedVideoTrack,
)
from tests.support.fake_clock import FakeClock

TIMEOUT_SECONDS = 60


class FakeCameraTrack(MediaStreamTrack):
    kind = "video"

    def __init__(self):
        super().__init__()
        self._queue = asyncio.Queue()

    async def send_frames(self, *timestamps):
        """Send a black frame for each timestamp, and wait until all have been received."""
        for timestamp in timestamps:
            frame = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8), "bgr24")
            frame.pts = timestamp
            frame.time_base = Fraction(1, 30)
            self._queue.put_nowait(frame)
        await self._queue.join()

    async def recv(self):
        frame = await self._queue.get()
        self._queue.task_done()
        return frame


def run_coroutine(coroutine):
    """Run on a new thread, because Playwright's event loop may occupy the main thread."""
    with ThreadPoolExecutor(1) as executor:
        executor.submit(asyncio.run, asyncio.wait_for(coroutine, TIMEOUT_SECONDS)).result()


def connect_tracks(process_frame, clock):
    camera = FakeCameraTrack()
    track = ProcessedVideoTrack(process_frame, clock=clock)
    track.start_reading(camera)
    return camera, track


def test_only_newest_frame_is_processed_on_worker_thread():
    clock = FakeClock()
    thread_ids = []

    def invert_image(image):
        thread_ids.append(threading.get_ident())
        return ~image

    async def run_scenario():
        camera, track = connect_tracks(invert_image, clock)
        await camera.send_frames(1, 2, 3)
        clock.advance(2 * MAX_FRAME_AGE_SECONDS)

        output = await track.recv()

        assert output.pts == 3
        assert output.to_ndarray(format="bgr24").min() > 250
        assert len(thread_ids) == 1
        assert thread_ids[0] != threading.get_ident()
        track.stop()
        with pytest.raises(MediaStreamError):
            await track.recv()

    run_coroutine(run_scenario())


def test_recv_blocks_while_encoder_queue_is_full():
    clock = FakeClock()

    async def run_scenario():
        camera, track = connect_tracks(np.copy, clock)
        encoder_queue = []
        for timestamp in range(MAX_UNENCODED_FRAMES):
            await camera.send_frames(timestamp)
            encoder_queue.append(await track.recv())

        # The eager task runs up to its first suspension. Without backpressure it takes frame 10.
        await camera.send_frames(10)
        recv_task = asyncio.create_task(track.recv(), eager_start=True)
        assert not recv_task.done()
        clock.advance(2 * MAX_FRAME_AGE_SECONDS)
        encoder_queue.clear()
        await camera.send_frames(11)

        assert (await recv_task).pts == 11

    run_coroutine(run_scenario())
