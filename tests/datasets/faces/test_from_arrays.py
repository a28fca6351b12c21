"""Face sets in MATLAB and NumPy files."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from prlib.datasets import load_faces
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError, MissingLabelsError
from tests.support.file_builders import (
    IMAGES_PER_PERSON,
    LABELS,
    build_mat,
    build_mat73,
    build_npy,
    build_npz,
    make_face_images,
)
from tests.support.loader_checks import assert_complete_face_set, get_logged_names

PERSON_NUMBERS = [1, 2, 3, 4]
IMAGES = make_face_images()
ROWS = IMAGES.reshape(12, -1)
COLUMN_MAJOR_ROWS = IMAGES.reshape(12, -1, order="F")
IMAGES_ON_LAST_AXIS = IMAGES.transpose(1, 2, 0)
IMAGES_BY_PERSON = IMAGES.reshape(4, 3, 112, 92)
NOISE_ROWS = np.random.default_rng(0).random((12, 600))

LAYOUTS = {
    "rows": {"a": ROWS, "b": LABELS},
    "columns": {"zz": COLUMN_MAJOR_ROWS.T, "q": LABELS[:, None].astype(float)},
    "images_on_first_axis": {"images": IMAGES, "target": LABELS, "index": np.arange(12)},
    "images_on_last_axis": {"face": IMAGES_ON_LAST_AXIS, "gnd": LABELS},
    "transposed": {"face": IMAGES.transpose(0, 2, 1), "gnd": LABELS},
    "one_channel": {"x": IMAGES[..., None], "y": LABELS},
    "channels_last": {"x": np.stack([IMAGES] * 3, axis=-1), "y": LABELS},
    "channels_first": {"x": np.stack([IMAGES] * 3, axis=1), "y": LABELS},
    "people_on_first_axis": {"x": IMAGES_BY_PERSON},
    "people_on_last_axis": {"x": IMAGES_BY_PERSON.transpose(2, 3, 1, 0)},
    "labels_in_last_column": {"data": np.column_stack([ROWS, LABELS])},
    "labels_in_first_row": {"data": np.column_stack([LABELS, ROWS]).T},
    "one_hot_labels": {"x": ROWS, "y": np.eye(4)[LABELS - 1]},
    "unit_range": {"x": ROWS / 255, "y": LABELS},
    "float32": {"x": ROWS.astype(np.float32), "y": LABELS},
    "signed_unit_range": {"x": ROWS / 127.5 - 1, "y": LABELS},
    "uint16": {"x": ROWS.astype(np.uint16) * 257, "y": LABELS},
    "two_resolutions": {"small": IMAGES[:, ::2, ::2], "large": IMAGES, "y": LABELS},
}


def make_cell_array(items):
    """Return an object array that SciPy saves as a 1×n MATLAB cell array."""
    return np.fromiter(items, object).reshape(1, -1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("build_file", [build_mat, build_mat73, build_npz])
def test_layout_is_inferred_whatever_the_variable_names(layout, build_file):
    faces = load_faces({"faces": build_file(**LAYOUTS[layout])})
    assert_complete_face_set(faces, PERSON_NUMBERS)


@pytest.mark.parametrize(
    "rows", [ROWS / 4000, ROWS * 1e6, (ROWS - 90.0) * 3], ids=["small", "large", "signed"]
)
def test_nonstandard_intensity_range_is_rescaled(rows):
    faces = load_faces({"a.npz": build_npz(x=rows, y=LABELS)})
    assert faces.images.max() == 255
    assert np.corrcoef(faces.images.ravel(), IMAGES.ravel())[0, 1] > 0.999
    assert any("scaled" in note for note in faces.notes)


def test_structures_and_cell_arrays_are_flattened():
    names = ["Anna", "Bo", "张三", "Dora"]
    structure = {
        "pictures": make_cell_array(IMAGES),
        "who": make_cell_array(np.repeat(names, IMAGES_PER_PERSON)),
    }
    data = build_mat(compress=True, set=structure, graph=scipy.sparse.eye(3))
    assert_complete_face_set(load_faces({"a.mat": data}), names)


def test_hdf5_cell_array_of_strings_gives_the_labels():
    names = ["aa", "ab", "ac", "ad"]

    def add_name_cells(file):
        references = []
        for name in names:
            dataset = file.create_dataset(f"#refs#/{name}", data=[[ord(char)] for char in name])
            dataset.attrs["MATLAB_class"] = np.bytes_("char")
            references.append(dataset.ref)
        file["who"] = [[references[label - 1] for label in LABELS]]

    data = build_mat73(add_datasets=add_name_cells, x=ROWS)
    assert_complete_face_set(load_faces({"a.mat": data}), names)


def test_hdf5_external_dataset_is_not_read(tmp_path):
    external_path = tmp_path / "external"
    ROWS.tofile(external_path)

    def add_external_dataset(file):
        file.create_dataset("x", ROWS.shape, np.uint8, external=[(external_path, 0, ROWS.size)])

    data = build_mat73(add_datasets=add_external_dataset, y=LABELS)
    with pytest.raises(InputError, match="contains no face set"):
        load_faces({"a.mat": data})


def test_each_unlabelled_cell_or_file_is_one_person():
    stacks = np.split(IMAGES_ON_LAST_AXIS, [3, 7], axis=2)
    cell_source = {"a.mat": build_mat(facedat=make_cell_array(stacks))}
    file_source = {f"s{index}.npy": build_npy(stack) for index, stack in enumerate(stacks)}
    for source in (cell_source, file_source):
        faces = load_faces(source)
        assert_array_equal(faces.images, IMAGES)
        assert faces.images_per_person.tolist() == [3, 4, 5]


def test_train_and_test_variables_or_files_define_the_split():
    train = slice(0, None, 2)
    test = slice(1, None, 2)
    variable_source = {
        "a.npz": build_npz(
            testX=ROWS[test], testY=LABELS[test], trainX=ROWS[train], trainY=LABELS[train]
        )
    }
    file_source = {
        "train.mat": build_mat(X=ROWS[train], Y=LABELS[train]),
        "test.mat": build_mat(X=ROWS[test], Y=LABELS[test]),
    }
    for source in (variable_source, file_source):
        faces = load_faces(source)
        assert_array_equal(faces.images, np.vstack([IMAGES[train], IMAGES[test]]))
        assert faces.labels.tolist() == [*LABELS[train], *LABELS[test]]
        assert faces.is_train.tolist() == [True] * 6 + [False] * 6


@pytest.mark.parametrize(
    "array",
    [ROWS, COLUMN_MAJOR_ROWS.T, IMAGES, IMAGES_ON_LAST_AXIS],
    ids=["rows", "columns", "first_axis", "last_axis"],
)
def test_unlabelled_array_requires_per_person(array):
    source = {"a.npy": build_npy(array)}
    with pytest.raises(MissingLabelsError, match="The 12 images have no labels"):
        load_faces(source)
    assert_complete_face_set(load_faces(source, per_person=IMAGES_PER_PERSON), PERSON_NUMBERS)


@pytest.mark.parametrize("rows", [ROWS, COLUMN_MAJOR_ROWS], ids=["row_major", "column_major"])
def test_shape_option_must_match_the_row_length(rows):
    source = {"a.npz": build_npz(x=rows, y=LABELS)}
    assert_array_equal(load_faces(source, shape=(112, 92)).images, IMAGES)
    with pytest.raises(InputError, match=r"shape must match .* got \(32, 32\)"):
        load_faces(source, shape=(32, 32))


def test_noise_rows_are_rejected():
    with pytest.raises(InputError, match="do not resemble images"):
        load_faces({"a.npz": build_npz(x=NOISE_ROWS, y=LABELS)})


def test_stored_height_and_width_are_used():
    faces = load_faces({"a.npz": build_npz(x=NOISE_ROWS, y=LABELS, h=30, w=20)})
    assert sorted(faces.images.shape) == [12, 20, 30]


def test_rows_with_nan_and_duplicate_rows_are_skipped():
    rows = ROWS.astype(float)
    rows[1, 7] = np.nan
    rows[5] = rows[4]

    faces = load_faces({"a.npz": build_npz(x=rows)}, per_person=IMAGES_PER_PERSON)

    assert_array_equal(faces.images, np.delete(IMAGES, [1, 5], axis=0))
    assert faces.labels.tolist() == np.delete(LABELS, [1, 5]).tolist()
    assert get_logged_names(faces, LogTopic.CORRUPT) == ["x #2"]
    assert get_logged_names(faces, LogTopic.DUPLICATE) == ["x #6 = x #5"]


def test_pickled_array_is_rejected():
    with pytest.raises(InputError, match="pickled"):
        load_faces({"a.npz": build_npz(x=ROWS, y=LABELS.astype(object))})
