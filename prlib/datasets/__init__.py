"""Load and generate face sets and point sets."""

from prlib.datasets.faces.face_set import FaceSet
from prlib.datasets.faces.loader import load_faces
from prlib.datasets.faces.orl import fetch_orl
from prlib.datasets.io.images import read_image
from prlib.datasets.points.loader import load_points
from prlib.datasets.points.point_set import PointSet

__all__ = ["FaceSet", "PointSet", "fetch_orl", "load_faces", "load_points", "read_image"]
