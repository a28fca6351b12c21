"""Scripted scenarios for `render_video`. Each function maps a time in seconds to a layout."""

import numpy as np

from tests.support.synthetic_videos import FRAME_WIDTH_PIXELS, FrameLayout, Head, Scenario


def interpolate_keyframes(seconds, key_times, key_values):
    return float(np.interp(seconds, key_times, key_values))


def animate_roll(seconds):
    """The head rotates in the image plane, by 60° in both directions."""
    angle = interpolate_keyframes(seconds, [0.5, 2, 4], [0, 60, -60])
    return FrameLayout([Head(0, 320 + 30 * np.sin(seconds), angle=angle)])


def animate_yaw(seconds):
    """The head turns to both profiles."""
    yaw = interpolate_keyframes(seconds, [0.8, 1.3, 2.3, 3.1, 4], [0, 70, 70, -70, -70])
    return FrameLayout([Head(0, 320 + 40 * np.sin(2 * seconds), yaw=yaw)])


def animate_slow_occlusion(seconds):
    """An oscillating occluder slowly covers most of the face from the side, and then from below."""
    x = interpolate_keyframes(seconds, [1, 3, 6, 7, 8], [400, 305, 305, 400, 220])
    y = interpolate_keyframes(seconds, [7, 8, 9.5, 12, 13], [130, 340, 238, 238, 400])
    angle = interpolate_keyframes(seconds, [9, 11], [0, 25])
    return FrameLayout(
        [Head(0, 320 + 8 * np.sin(seconds), angle=angle)],
        occluder_position=(x + 6 * np.sin(3 * seconds), y + 4 * np.sin(2 * seconds)),
    )


def animate_long_occlusion(seconds):
    """An occluder covers the mouth and nose for longer than the verification timeout."""
    x = interpolate_keyframes(seconds, [7, 8], [220, 600])
    y = interpolate_keyframes(seconds, [1, 2], [400, 250])
    return FrameLayout([Head(0, 320 + 10 * np.sin(2 * seconds))], occluder_position=(x, y))


def animate_full_occlusion(seconds):
    """An occluder passes over the whole face."""
    x = interpolate_keyframes(seconds, [1, 3], [0, 460])
    return FrameLayout([Head(0, 320)], occluder_position=(x, 120))


def animate_sudden_occlusion(seconds):
    """An occluder appears abruptly over one side of a moving face, and then over its lower half."""
    x = 320 + 40 * np.sin(2 * seconds)
    positions_by_second = {1: (x + 8, 120), 2: (x - 100, 252)}
    return FrameLayout([Head(0, x)], occluder_position=positions_by_second.get(int(seconds)))


def animate_occluded_exit(seconds):
    """The person disappears while an occluder covers the face."""
    heads = [Head(0, 320)] if seconds < 2.5 else []
    y = interpolate_keyframes(seconds, [1, 2, 3, 4], [400, 120, 120, 480])
    return FrameLayout(heads, occluder_position=(220, y))


def animate_dimming(seconds):
    """The brightness falls to 8% while the head moves."""
    brightness = interpolate_keyframes(seconds, [1, 1.2, 3], [1, 0.3, 0.08])
    return FrameLayout([Head(0, 320 + 80 * np.sin(2 * seconds))], brightness=brightness)


def animate_fast_motion(seconds):
    """The head moves quickly in position and scale."""
    x = 320 + 150 * np.sin(5 * seconds)
    y = 240 + 60 * np.sin(7 * seconds)
    return FrameLayout([Head(0, x, y, size=140 + 50 * np.sin(2 * seconds))])


def animate_stationary(seconds):
    """Only the sensor noise changes."""
    return FrameLayout([Head(0, 320)])


def animate_crossing(seconds):
    """Two people pass each other in opposite directions."""
    x = interpolate_keyframes(seconds, [0.5, 3.5], [120, 520])
    return FrameLayout([Head(0, x, 235, size=120), Head(1, FRAME_WIDTH_PIXELS - x, 245, size=135)])


def animate_occluded_reversal(seconds):
    """One person moves behind another, waits, and reappears on the same side."""
    x = interpolate_keyframes(seconds, [0.5, 1.5, 2.5, 3.5], [150, 350, 350, 150])
    return FrameLayout([Head(0, x), Head(1, 350)])


def animate_exit_and_entry(seconds):
    """One person leaves the frame, and another enters at the same position."""
    leaving_x = interpolate_keyframes(seconds, [0.5, 2], [400, 800])
    entering_x = interpolate_keyframes(seconds, [2, 3.5], [800, 400])
    return FrameLayout([Head(0, leaving_x), Head(1, entering_x)])


def animate_simultaneous_entry(seconds):
    """After one second, a small, a large and a rotated face appear beside the first."""
    heads = [Head(0, 220, 320)]
    if seconds >= 1:
        heads += [
            Head(1, 520, 120, size=56),
            Head(2, 500, 340, size=170),
            Head(3, 110, 110, size=110, angle=25),
        ]
    return FrameLayout(heads)


def animate_scene_cut(seconds):
    """A cut replaces the person by another at the same position, and a second cut by nobody."""
    person = int(seconds // 1.5)
    return FrameLayout([Head(person, 320)] if seconds < 3 else [])


SCENARIOS = {
    "roll": Scenario(animate_roll),
    "yaw": Scenario(animate_yaw),
    "slow_occlusion": Scenario(animate_slow_occlusion, duration_seconds=13),
    "long_occlusion": Scenario(animate_long_occlusion, duration_seconds=8.5),
    "full_occlusion": Scenario(animate_full_occlusion),
    "sudden_occlusion": Scenario(animate_sudden_occlusion),
    "occluded_exit": Scenario(animate_occluded_exit),
    "dimming": Scenario(animate_dimming),
    "fast_motion": Scenario(animate_fast_motion),
    "stationary": Scenario(animate_stationary, duration_seconds=2),
    "crossing": Scenario(animate_crossing),
    "occluded_reversal": Scenario(animate_occluded_reversal),
    "exit_and_entry": Scenario(animate_exit_and_entry),
    "simultaneous_entry": Scenario(animate_simultaneous_entry, duration_seconds=2),
    "scene_cut": Scenario(animate_scene_cut),
}
