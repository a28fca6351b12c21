"""Local binary pattern histograms (LBPH)."""

import math

import numpy as np

from prlib.recognition._blocks import split_into_blocks
from prlib.recognition._jit import compile_once
from prlib.recognition._linalg.neighbours import compute_class_minima
from prlib.recognition._validation import validate_grid
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.evidence import Evidence, FeatureImages, Neighbours
from prlib.recognition.lighting import Lighting
from prlib.validation import validate_integer

_POINT_COUNT = 8
_CODE_COUNT = 2**_POINT_COUNT
# A sampling point within this fraction of the image's largest value of the centre equals it.
_TIE_RTOL = 1e-6


class LBPH(Recogniser):
    """Nearest-neighbour classification on histograms of local binary patterns.

    Each pixel's code has one bit for each of eight bilinearly interpolated points on a circle,
    which is set unless the point is darker than the pixel. The distance between two images is
    2 Σ (a − b)² / (a + b) over the normalised histograms of all cells, as in OpenCV.

    Args:
        radius: The radius of the circle in pixels. It is capped so that the circle fits the image.
        grid: The numbers of cell rows and columns.
        lighting: See `Recogniser`.

    Attributes:
        radius_: The radius in effect.
        gallery_: The training histograms as columns, shape (256 * n_cells, n_train).

    References:
        T. Ahonen, A. Hadid and M. Pietikäinen, "Face description with local binary patterns:
        application to face recognition", 2006.
    """

    needs_geometry = True

    def __init__(
        self, radius: int = 2, grid: tuple[int, int] = (4, 4), *, lighting: Lighting = "none"
    ) -> None:
        self.radius = radius
        self.grid = grid
        self.lighting = lighting

    def estimate_fit_bytes(
        self, train_count: int, image_shape: tuple[int, int], class_count: int
    ) -> int:
        """See `Recogniser.estimate_fit_bytes`."""
        return 2 * 4 * train_count * _CODE_COUNT * math.prod(self.grid)

    def _fit(self, samples: np.ndarray, class_indices: np.ndarray) -> None:
        validate_integer("radius", self.radius)
        validate_grid(self.grid)
        self.radius_ = min(self.radius, (min(samples.shape[1:]) - 1) // 2)
        self.gallery_ = np.stack([self._compute_histograms(image) for image in samples], axis=1)

    def _compute_histograms(self, image: np.ndarray) -> np.ndarray:
        """Return the concatenated histograms of the cells. Each sums to 1."""
        cells = split_into_blocks(compute_lbp_codes(image, self.radius_)[None], self.grid)
        cells = cells.reshape(cells.shape[1] * cells.shape[2], -1)
        bin_indices = cells + _CODE_COUNT * np.arange(len(cells))[:, None]
        counts = np.bincount(bin_indices.ravel(), minlength=_CODE_COUNT * len(cells))
        return (counts / cells.shape[1]).astype(np.float32)

    def _compute_distances(self, probe: np.ndarray) -> np.ndarray:
        histograms = self._compute_histograms(probe)
        overlaps = np.zeros(self.gallery_.shape[1])
        compile_once(_accumulate_overlaps)(histograms, self.gallery_, overlaps)
        # (a − b)² / (a + b) = a + b − 4ab / (a + b), and each side sums to the number of cells.
        return np.maximum(4 * (len(histograms) // _CODE_COUNT) - 8 * overlaps, 0)

    def _scores(self, probes: np.ndarray) -> np.ndarray:
        distances = np.stack([self._compute_distances(probe) for probe in probes])
        return -compute_class_minima(distances, self.class_indices_)

    def _explain(self, probe: np.ndarray) -> list[Evidence]:
        return [
            FeatureImages("lbp_codes", compute_lbp_codes(probe, self.radius_)[None]),
            Neighbours.from_distances(self._compute_distances(probe)),
        ]


def compute_lbp_codes(image: np.ndarray, radius: int) -> np.ndarray:
    """Compute circular local binary patterns.

    Args:
        image: A grey image, shape (h, w).
        radius: The radius in pixels. Bit 0 is the point on the right, and the others follow
            anticlockwise.

    Returns:
        `uint8` codes of the pixels whose circle is inside the image, shape (h − 2r, w − 2r).
    """
    levels = (image / (np.abs(image).max() or 1)).astype(np.float32)
    height, width = image.shape

    def get_shifted(row_offset: int, column_offset: int) -> np.ndarray:
        rows = slice(radius + row_offset, height - radius + row_offset)
        return levels[rows, radius + column_offset : width - radius + column_offset]

    thresholds = get_shifted(0, 0) - _TIE_RTOL
    codes = np.zeros(thresholds.shape, np.uint8)
    for bit in range(_POINT_COUNT):
        angle = 2 * math.pi * bit / _POINT_COUNT
        y, x = round(-radius * math.sin(angle), 9), round(radius * math.cos(angle), 9)
        points = sum(
            (1 - abs(y - row)) * (1 - abs(x - column)) * get_shifted(row, column)
            for row in range(math.floor(y), math.ceil(y) + 1)
            for column in range(math.floor(x), math.ceil(x) + 1)
        )
        codes += (points >= thresholds) * np.uint8(1 << bit)
    return codes


def _accumulate_overlaps(histograms: np.ndarray, gallery: np.ndarray, overlaps: np.ndarray) -> None:
    """Add Σ ab / (a + b) over the bins to `overlaps`, for each column of `gallery`."""
    for bin_index in range(len(histograms)):
        frequency = histograms[bin_index]
        if frequency > 0:
            row = gallery[bin_index]
            for index in range(len(row)):
                overlaps[index] += frequency * row[index] / (frequency + row[index])
