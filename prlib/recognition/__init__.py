"""Face recognisers with the scikit-learn classifier interface, one method per module.

`Recogniser` is their base class. `GramBasis`, `ClassScatter` and `compute_squared_distances` are
the numerical routines that `prlib.evaluation` shares with them.
"""

from prlib.recognition._linalg.gram_basis import GramBasis
from prlib.recognition._linalg.products import compute_squared_distances
from prlib.recognition._linalg.scatter import ClassScatter
from prlib.recognition.bagging_lda import BaggingLDA
from prlib.recognition.base.recogniser import Recogniser
from prlib.recognition.crc import CRC
from prlib.recognition.direct_lda import DirectLDA
from prlib.recognition.eigenfaces import Eigenfaces
from prlib.recognition.fisherfaces import Fisherfaces
from prlib.recognition.lbph import LBPH
from prlib.recognition.lighting import LightingNormaliser
from prlib.recognition.modular_pca import ModularPCA
from prlib.recognition.nearest_neighbour import NearestNeighbour
from prlib.recognition.nearest_subspace import NearestSubspace
from prlib.recognition.pcanet import PCANet
from prlib.recognition.robust_lda import RobustLDA
from prlib.recognition.src import SRC
from prlib.recognition.svm import RBFSVM, LinearSVM
from prlib.recognition.tptsr import TPTSR
from prlib.recognition.two_d_pca import TwoDPCA

__all__ = [
    "CRC",
    "LBPH",
    "RBFSVM",
    "SRC",
    "TPTSR",
    "BaggingLDA",
    "ClassScatter",
    "DirectLDA",
    "Eigenfaces",
    "Fisherfaces",
    "GramBasis",
    "LightingNormaliser",
    "LinearSVM",
    "ModularPCA",
    "NearestNeighbour",
    "NearestSubspace",
    "PCANet",
    "Recogniser",
    "RobustLDA",
    "TwoDPCA",
    "compute_squared_distances",
]
