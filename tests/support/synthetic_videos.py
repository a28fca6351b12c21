"""Rendering of videos with known ground truth: face images over clutter, with sensor noise."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

FRAME_WIDTH_PIXELS = 640
FRAME_HEIGHT_PIXELS = 480

# The geometry of an ORL face image, in pixels.
_FACE_IMAGE_SHAPE = (112, 92)
_FACE_CENTRE_X = 46
_FACE_CENTRE_Y = 62
_HEAD_WIDTH = 88
_HEAD_ELLIPSE = ((46, 56), (_HEAD_WIDTH, 110), 0)
_HAIR_REGION = np.s_[4:22, 26:66]
_MAX_FACE_LONGITUDE_RADIANS = 1.3

_HEAD_MASK = cv2.blur(
    cv2.ellipse(np.zeros(_FACE_IMAGE_SHAPE, np.float32), _HEAD_ELLIPSE, 1, cv2.FILLED), (3, 3)
)

# Each frame uses a different vertical crop of one noise image, which is faster than new noise.
_NOISE_MEAN = 128
_NOISE_OFFSET_COUNT = 64
_NOISE_SHAPE = (FRAME_HEIGHT_PIXELS + _NOISE_OFFSET_COUNT, FRAME_WIDTH_PIXELS)
_NOISE = np.random.default_rng(0).normal(_NOISE_MEAN, 2, _NOISE_SHAPE).round().astype(np.uint8)


@dataclass(frozen=True)
class Head:
    """One head in a frame.

    Attributes:
        person: Index of the face image.
        x: Horizontal position of the centre, in pixels.
        y: Vertical position of the centre, in pixels.
        size: Width, in pixels.
        angle: Clockwise in-plane rotation, in degrees.
        yaw: Rotation about the vertical axis, in degrees.
    """

    person: int
    x: float
    y: float = 240
    size: float = 130
    angle: float = 0
    yaw: float = 0

    @property
    def box(self):
        """The ground-truth box, which shifts with the face as the head turns."""
        centre_x = self.x + 0.3 * self.size * np.sin(np.radians(self.yaw))
        return centre_x - self.size / 2, self.y - self.size / 2, self.size, self.size

    @property
    def is_in_frame(self):
        """Whether the centre is within the frame's width, even if the head is occluded."""
        return 0 < self.x < FRAME_WIDTH_PIXELS


@dataclass(frozen=True)
class FrameLayout:
    """The contents of one frame.

    Attributes:
        heads: The heads from back to front.
        occluder_position: Top left corner of a textured 200×240 rectangle in front, if any.
        brightness: Factor applied to the intensities before noise is added.
    """

    heads: list[Head] = field(default_factory=list)
    occluder_position: tuple[float, float] | None = None
    brightness: float = 1


@dataclass(frozen=True)
class Scenario:
    """A video, defined by a function from the time in seconds to the frame's layout."""

    compute_layout: Callable[[float], FrameLayout]
    duration_seconds: float = 4


def render_video(scenario, face_images, fps=25, seed=0):
    """Yield the timestamp, the greyscale image and the `FrameLayout` of each frame.

    Args:
        scenario: The `Scenario` to render.
        face_images: Images of shape (112, 92), framed as in ORL and indexed by `Head.person`.
        fps: Frames per second.
        seed: Seed of the background and of the occluder's texture.
    """
    background = make_clutter(seed)
    for frame_index in range(round(scenario.duration_seconds * fps)):
        seconds = frame_index / fps
        layout = scenario.compute_layout(seconds)
        yield seconds, _render_frame(layout, face_images, background, seed, frame_index), layout


def make_clutter(seed, width=FRAME_WIDTH_PIXELS, height=FRAME_HEIGHT_PIXELS):
    """Return a greyscale image of random, slightly blurred rectangles."""
    rng = np.random.default_rng(seed)
    image = np.full((height, width), 120, np.uint8)
    for _ in range(150):
        corner = rng.integers(-40, (width, height)).tolist()
        size = rng.integers(4, 120, 2).tolist()
        grey_level = int(rng.integers(40, 220))
        cv2.rectangle(image, (*corner, *size), grey_level, cv2.FILLED)
    return cv2.GaussianBlur(image, (0, 0), 1.2)


def _render_frame(layout, face_images, background, seed, frame_index):
    frame = background.copy()
    for head in layout.heads:
        transform = cv2.getRotationMatrix2D(
            (_FACE_CENTRE_X, _FACE_CENTRE_Y), -head.angle, head.size / _HEAD_WIDTH
        )
        transform[:, 2] += (head.x - _FACE_CENTRE_X, head.y - _FACE_CENTRE_Y)
        face_image = _simulate_yaw(face_images[head.person], head.yaw)
        _composite_image(frame, face_image, _HEAD_MASK, transform)
    if layout.occluder_position:
        occluder = _make_occluder(seed)
        translation = np.column_stack([np.eye(2), layout.occluder_position])
        _composite_image(frame, occluder, np.ones(occluder.shape, np.float32), translation)
    noise_offset = frame_index * 7 % _NOISE_OFFSET_COUNT
    noise = _NOISE[noise_offset : noise_offset + FRAME_HEIGHT_PIXELS]
    return cv2.addWeighted(frame, layout.brightness, noise, 1, -_NOISE_MEAN)


@cache
def _make_occluder(seed):
    return np.ascontiguousarray(make_clutter(seed + 1, 400, 480)[::2, ::2])


def _simulate_yaw(face_image, yaw):
    """Map the face onto a cylinder and rotate it. The exposed side is filled with its hair."""
    if not yaw:
        return face_image
    height, width = face_image.shape
    centre_x = (width - 1) / 2
    radius = width / 2
    y, x = np.indices((height, width), np.float32)
    longitude = np.arcsin((x - centre_x) / radius) - np.float32(np.radians(yaw))
    rotated = cv2.remap(face_image, centre_x + radius * np.sin(longitude), y, cv2.INTER_LINEAR)
    hair = cv2.resize(face_image[_HAIR_REGION], (width, height))
    return np.where(abs(longitude) < _MAX_FACE_LONGITUDE_RADIANS, rotated, hair)


def _composite_image(frame, image, alpha, transform):
    """Warp `image` and its `alpha` by an affine `transform`, and blend them into `frame`."""
    height, width = image.shape
    corners = np.array([(x, y, 1) for x in (0, width) for y in (0, height)])
    frame_corners = (corners @ transform.T).clip(0, frame.shape[::-1]).astype(int)
    left, top = frame_corners.min(axis=0)
    right, bottom = frame_corners.max(axis=0)
    region = frame[top:bottom, left:right]
    if region.size:
        region_transform = transform - [[0, 0, left], [0, 0, top]]
        warped_image = cv2.warpAffine(image, region_transform, region.shape[::-1])
        warped_alpha = cv2.warpAffine(alpha, region_transform, region.shape[::-1])
        region[:] = cv2.blendLinear(warped_image, region, warped_alpha, 1 - warped_alpha)
