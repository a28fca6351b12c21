import numpy as np
import pytest

from prlib.errors import InputError
from prlib.vision import DetectorSettings


@pytest.mark.parametrize(
    ("name", "value"),
    [("cascade", "cat"), ("scale_step", 1), ("scale_step", np.nan), ("neighbours", -1)],
)
def test_invalid_setting_error_names_field_and_value(name, value):
    with pytest.raises(InputError, match=f"{name} is invalid, got {value!r}"):
        DetectorSettings(**{name: value})
