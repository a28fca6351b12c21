import re

import numpy as np
import pytest

from prlib.errors import InputError
from prlib.vision import Detections

VALID_BOXES = [[0, 0, 5, 5]]


@pytest.mark.parametrize(
    ("arguments", "name", "value"),
    [
        ({"boxes": [1, 2, 3]}, "boxes", "shape (3,)"),
        ({"boxes": [[0, 0, 0, 5]]}, "boxes", "0.0"),
        ({"boxes": [[np.inf, 0, 5, 5]]}, "boxes", "inf"),
        ({"boxes": VALID_BOXES, "ids": [1, 2]}, "ids", "shape (2,)"),
        ({"boxes": VALID_BOXES, "angles": []}, "angles", "shape (0,)"),
        ({"boxes": VALID_BOXES, "angles": [np.nan]}, "angles", "nan"),
    ],
)
def test_invalid_argument_error_names_parameter_and_value(arguments, name, value):
    with pytest.raises(InputError, match=f"^{name} must .* got {re.escape(value)}"):
        Detections(**arguments)
