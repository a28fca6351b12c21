import io
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.errors import InputError, LimitExceededError
from prlib.experiments.serialization import MAX_EXPERIMENT_BYTES, encode_experiment
from prlib.report.experiment import read_experiment
from tests.support.experiments import EXAMPLE_EXPERIMENTS


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


FILE_TRANSFORMS = {
    "unchanged": lambda data: data,
    "notepad_utf8_bom": lambda data: data.decode().replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell_utf16": lambda data: data.decode().encode("utf-16"),
    "report_zip": lambda data: create_zip({"experiment.json": data, "report.html": ""}),
    "macos_zipped_directory": lambda data: create_zip(
        {"作业/experiment.json": data, "__MACOSX/作业/._experiment.json": "x"}
    ),
}


@pytest.mark.parametrize("lab_name", EXAMPLE_EXPERIMENTS)
@pytest.mark.parametrize("transform_name", FILE_TRANSFORMS)
def test_experiment_round_trips_exactly(lab_name, transform_name):
    experiment = EXAMPLE_EXPERIMENTS[lab_name]
    data = FILE_TRANSFORMS[transform_name](encode_experiment(experiment))
    assert read_experiment(data) == experiment


def test_zip_without_experiment_is_rejected():
    with pytest.raises(InputError, match="no experiment"):
        read_experiment(create_zip({"report.html": ""}))


def test_oversized_zip_member_is_rejected():
    with pytest.raises(LimitExceededError, match="exceeds 5 MB"):
        read_experiment(create_zip({"experiment.json": " " * (MAX_EXPERIMENT_BYTES + 1)}))


@given(
    experiment=st.sampled_from(list(EXAMPLE_EXPERIMENTS.values())),
    is_zipped=st.booleans(),
    relative_offset=st.floats(0, 1),
    replacement=st.binary(max_size=4),
)
def test_corrupted_file_decodes_or_raises_input_error(
    experiment, is_zipped, relative_offset, replacement
):
    data = encode_experiment(experiment)
    if is_zipped:
        data = create_zip({"experiment.json": data})
    offset = int(relative_offset * len(data))
    corrupted_data = data[:offset] + replacement + data[offset + 2 :]

    with suppress(InputError):
        assert type(read_experiment(corrupted_data)) is type(experiment)
