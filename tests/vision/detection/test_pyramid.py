import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid

PATCH_SIZE_PIXELS = 32


@given(
    angle=st.floats(-180, 180),
    size=st.floats(20, 150),
    dx=st.floats(-0.3, 0.3),
    dy=st.floats(-0.3, 0.3),
)
def test_patch_coordinates_match_pose_offsets(angle, size, dx, dy):
    pose = Pose(130, 120, size, angle)
    blob_pose = pose.apply_offset(dx, dy)
    y, x = np.indices((241, 263)) + 0.5
    distances = np.hypot(x - blob_pose.x, y - blob_pose.y)
    image = (255 * np.exp(-((distances / (size / 14)) ** 2))).astype(np.uint8)

    patch = ImagePyramid(image).extract_patch(pose, PATCH_SIZE_PIXELS, PATCH_SIZE_PIXELS)

    moments = cv2.moments(patch)
    centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    expected_centroid = (PATCH_SIZE_PIXELS - 1) / 2 + PATCH_SIZE_PIXELS * np.array([dx, dy])
    assert centroid == pytest.approx(expected_centroid, abs=0.3)
