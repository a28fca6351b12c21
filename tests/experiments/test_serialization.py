import json

import pytest

from prlib.errors import CorruptFileError, InputError, LimitExceededError
from prlib.experiments.serialization import (
    MAX_EXPERIMENT_BYTES,
    decode_experiment,
    encode_experiment,
    get_lab_name,
)
from tests.support.experiments import EXAMPLE_EXPERIMENTS


def encode_linear_experiment(**field_overrides):
    content = json.loads(encode_experiment(EXAMPLE_EXPERIMENTS["linear"]))
    content["experiment"] |= field_overrides
    return json.dumps(content).encode()


@pytest.mark.parametrize("lab_name", EXAMPLE_EXPERIMENTS)
def test_encoded_file_has_format_version_and_lab_name(lab_name):
    experiment = EXAMPLE_EXPERIMENTS[lab_name]
    content = json.loads(encode_experiment(experiment))
    assert content["prlib_experiment"] == 2
    assert content["experiment"]["lab"] == get_lab_name(experiment) == lab_name


@pytest.mark.parametrize(
    ("data", "error_class", "message_pattern"),
    [
        pytest.param(b"", InputError, "no experiment", id="empty"),
        pytest.param(b"x,y\n1,2", InputError, "no experiment", id="csv"),
        pytest.param(b"[" * 100_000, InputError, "experiment", id="deep_nesting"),
        pytest.param(
            b'{"prlib_experiment": 1,\n "experiment": {},}', CorruptFileError, "line 2", id="syntax"
        ),
        pytest.param(
            b" " * (MAX_EXPERIMENT_BYTES + 1), LimitExceededError, "exceeds 5 MB", id="too_large"
        ),
        pytest.param(
            b'{"prlib_experiment": 3, "experiment": 0}', InputError, "version 3", id="newer_version"
        ),
        pytest.param(
            encode_linear_experiment(lab="chemistry"), InputError, "got 'chemistry'", id="lab"
        ),
        pytest.param(
            encode_linear_experiment(points=[[0, 0, 9]]), InputError, r"points\[0\]", id="value"
        ),
        pytest.param(encode_linear_experiment(pionts=[]), InputError, "pionts", id="unknown_field"),
    ],
)
def test_invalid_file_error_names_cause(data, error_class, message_pattern):
    with pytest.raises(error_class, match=message_pattern):
        decode_experiment(data)
