"""A known set in any layout loads as that set, or raises a question whose candidates include it."""

import pickle
from contextlib import suppress
from itertools import batched

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from prlib.datasets import load_faces
from prlib.datasets.io.ambiguity import AmbiguousInputError
from prlib.datasets.io.load_log import LogTopic
from prlib.errors import InputError
from prlib.imaging import resize_image
from tests.support.file_builders import (
    LABELS,
    build_mat,
    build_npz,
    build_xlsx,
    build_zip,
    encode_image,
    make_face_images,
    make_image_files,
    make_split_image_files,
)
from tests.support.loader_checks import get_logged_names

PERSON_COUNT = 6
IMAGES_PER_PERSON = 6
IMAGES = np.stack(
    [
        resize_image(image, (28, 23), interpolation="antialiased")
        for image in make_face_images(PERSON_COUNT, IMAGES_PER_PERSON)
    ]
)
PEOPLE = np.repeat(np.arange(PERSON_COUNT), IMAGES_PER_PERSON)
ROWS = IMAGES.reshape(len(IMAGES), -1)
IS_TRAIN = np.arange(len(IMAGES)) % IMAGES_PER_PERSON < 4
FILE_CONTENTS = [encode_image(image) for image in IMAGES]

PERSON_NAMES = {
    "subject": ["s1", "s2", "s3", "s10", "s11", "s12"],
    "number": ["001", "002", "003", "004", "005", "006"],
    "word": ["anna", "bob", "carl", "dora", "emil", "fay"],
    "full": ["Li_Na", "Li_Wei", "Wang_Na", "Wang_Wei", "George_W_Bush", "Zico"],
    "chinese": ["张三", "李四", "王五", "张伟", "李娜", "欧阳明"],
    "student": [f"2023010{n}_{name}" for n, name in enumerate("甲乙丙丁戊己", 1)],
    "sex": ["m_001", "m_002", "m_003", "w_001", "w_002", "w_003"],
    "initials": ["KA", "KL", "KM", "MK", "NA", "TM"],
}
CONDITIONS = [
    ("happy", "sad", "wink"),
    ("s1", "s2"),
    ("park", "home"),
    ("正面", "微笑"),
    ("1", "2"),
]
GROUPS = [("male", "female"), ("1班", "2班"), ("staff", "students"), ("A", "B")]


def make_files(format_name):
    """Name each image by ``format_name(person_index, image_index, number)``."""
    return {
        f"{format_name(*divmod(index, IMAGES_PER_PERSON), index + 1)}.pgm": data
        for index, data in enumerate(FILE_CONTENTS)
    }


def get_indices(faces):
    index_by_pixels = {image.tobytes(): index for index, image in enumerate(IMAGES)}
    return np.array([index_by_pixels.get(image.tobytes(), -1) for image in faces.images])


def is_known_set(faces):
    indices = get_indices(faces)
    if sorted(indices) != list(range(len(IMAGES))):
        return False
    pairs = set(zip(PEOPLE[indices], faces.labels, strict=True))
    return len(pairs) == faces.person_count == PERSON_COUNT


def assert_known_set(faces, *, has_split=False):
    assert is_known_set(faces)
    if has_split:
        assert faces.is_train.tolist() == IS_TRAIN[get_indices(faces)].tolist()
    else:
        assert faces.is_train is None


def iter_outcomes(source, **options):
    """Yield the set that loads, or else the set of each candidate, following further questions."""
    try:
        yield load_faces(source, **options)
    except AmbiguousInputError as error:
        for candidate in error.candidates:
            yield from iter_outcomes(source, **options | candidate.options)


def get_candidate_options(source, **options):
    with pytest.raises(AmbiguousInputError) as caught:
        load_faces(source, **options)
    return [candidate.options for candidate in caught.value.candidates]


@given(
    names=st.sampled_from(list(PERSON_NAMES.values())),
    conditions=st.none() | st.sampled_from(CONDITIONS),
    groups=st.none() | st.sampled_from(GROUPS),
    is_condition_first=st.booleans(),
    directory_count=st.integers(0, 3),
    separator=st.sampled_from("_- ."),
    is_numbered_globally=st.booleans(),
)
@example(
    names=PERSON_NAMES["full"],
    conditions=CONDITIONS[0],
    groups=None,
    is_condition_first=False,
    directory_count=0,
    separator="_",
    is_numbered_globally=False,
)
@example(
    names=PERSON_NAMES["full"],
    conditions=CONDITIONS[0],
    groups=GROUPS[1],
    is_condition_first=True,
    directory_count=0,
    separator="_",
    is_numbered_globally=False,
)
def test_random_path_layout_gives_the_set_or_a_question(
    names, conditions, groups, is_condition_first, directory_count, separator, is_numbered_globally
):
    def format_name(person, image, number):
        parts = [names[person]]
        if conditions:
            parts.insert(0 if is_condition_first else 1, conditions[image % len(conditions)])
        if groups:
            parts.insert(0, groups[person % 2])
        counter = str(number if is_numbered_globally else image)
        stem = separator.join([*parts[directory_count:], counter])
        return "/".join([*parts[:directory_count], stem])

    assert any(map(is_known_set, iter_outcomes(make_files(format_name))))


@given(
    names=st.sampled_from([("X", "y"), ("fea", "gnd"), ("A", "b"), ("data", "id")]),
    affixes=st.sampled_from(
        [None, ("{}tr", "{}te"), ("train_{}", "test_{}"), ("{}_trn", "{}_tst")]
    ),
    order=st.sampled_from("CF"),
    is_transposed=st.booleans(),
    distractor=st.sampled_from([None, "pose", "gender", "q"]),
    build_file=st.sampled_from([build_mat, build_npz]),
)
def test_random_array_layout_gives_the_set_or_a_question(
    names, affixes, order, is_transposed, distractor, build_file
):
    rows = IMAGES.reshape(len(IMAGES), -1, order=order)
    vectors = {names[1]: PEOPLE + 1} | (
        {distractor: np.arange(len(rows)) % 2} if distractor else {}
    )
    masks = dict(zip(affixes, (IS_TRAIN, ~IS_TRAIN), strict=True)) if affixes else {"{}": ...}
    variables = {}
    for affix, mask in masks.items():
        variables[affix.format(names[0])] = rows[mask].T if is_transposed else rows[mask]
        variables |= {affix.format(name): vector[mask] for name, vector in vectors.items()}
    assert any(map(is_known_set, iter_outcomes({"faces": build_file(**variables)})))


REAL_LAYOUTS = {
    "ar": lambda p, i, n: f"{'mw'[p % 2]}_{p // 2:03}_{i:02}",
    "feret": lambda p, i, n: f"{p:05}/{p:05}_9{3 + i // 3}0831_{['fa', 'fb', 'hl'][i % 3]}",
    "feret_grey": lambda p, i, n: f"{p:05}{['fa', 'fb', 'hl'][i % 3]}010_9{3 + i // 3}0831",
    "faces94": lambda p, i, n: f"{['female', 'male'][p % 2]}/x{'abcdef'[p]}/x{'abcdef'[p]}.{i}",
    "jaffe": lambda p, i, n: f"{PERSON_NAMES['initials'][p]}.{['AN', 'HA'][i // 3]}{i % 3}.{n}",
    "lfw": lambda p, i, n: f"{PERSON_NAMES['full'][p]}/{PERSON_NAMES['full'][p]}_{i:04}",
    "shared_surnames": lambda p, i, n: f"{PERSON_NAMES['full'][p]}_{i:04}",
    "class_directories": lambda p, i, n: f"{p % 2 + 1}班/{PERSON_NAMES['student'][p]}_{i}",
    "numbered_per_class": lambda p, i, n: f"{p % 2 + 1}班/{p // 2:02}/{i}",
    "joined_condition": lambda p, i, n: f"{PERSON_NAMES['chinese'][p]}{['正面', '微笑'][i % 2]}{i}",
    "expression_directories": lambda p, i, n: f"x{'abcdef'[p]}/{['sad', 'happy'][i % 2]}/{i}",
    "sessions": lambda p, i, n: f"p{p:02}_s{i // 3}_{i}",
    "phone": lambda p, i, n: f"{PERSON_NAMES['chinese'][p]}/IMG_2024010{1 + i // 3}_{n}",
}


@pytest.mark.parametrize("layout", REAL_LAYOUTS)
def test_real_layout_loads_without_a_question(layout):
    assert_known_set(load_faces(make_files(REAL_LAYOUTS[layout])))


def test_extended_yale_b_omits_ambient_frames_and_bad_files():
    files = make_files(lambda p, i, n: f"yaleB0{p}/yaleB0{p}_P00A{'+-'[i % 2]}0{i}0E+00")
    excluded_names = ["yaleB01/yaleB01_P00_Ambient.pgm", "yaleB01/yaleB01_P00A+095E+00.pgm.bad"]
    faces = load_faces(files | dict.fromkeys(excluded_names, encode_image(IMAGES[0] // 9)))
    assert_known_set(faces)
    assert get_logged_names(faces, LogTopic.EXCLUDED) == excluded_names


def test_question_lists_options_in_both_languages_and_has_previews():
    with pytest.raises(AmbiguousInputError) as caught:
        load_faces(make_image_files("{image}_{person}.pgm"))
    error = pickle.loads(pickle.dumps(caught.value))
    assert "person_field=2: 4 people, 3 images each: 1, 2, 3, 4" in str(error)
    assert "person_field=2：4 人" in error.message.to("zh")
    np.testing.assert_array_equal(error.candidates[1].preview["1"], make_face_images()[:3])


def test_flat_test_directory_is_matched_to_the_training_directories():
    files = make_files(lambda p, i, n: f"train/{p}/{i}" if i < 4 else f"test/{p} ({i})")
    assert_known_set(load_faces(files), has_split=True)


def test_unlabelled_test_images_are_omitted_only_on_request():
    files = make_files(lambda p, i, n: f"train/{p}/{i}" if i < 4 else f"test/{n}")
    assert get_candidate_options(files)[0] == {"person_field": 1}
    faces = load_faces(files, person_field=1)
    assert len(get_logged_names(faces, LogTopic.UNASSIGNED)) == (~IS_TRAIN).sum()


def test_images_outside_the_split_are_omitted_only_on_request():
    files = make_files(lambda p, i, n: f"{['train', 'test', 'more'][i // 2]}/s{p}/{i}")
    assert get_candidate_options(files) == [{"use_split": True}, {"use_split": False}]
    assert_known_set(load_faces(files, use_split=False))
    assert len(load_faces(files, use_split=True).images) == 24


def test_report_archive_is_pointed_to_open_an_experiment():
    members = {"experiment.json": b"{}", "figures/1.png": encode_image(IMAGES[0], "PNG")}
    with pytest.raises(InputError, match="Open an experiment"):
        load_faces({"report.zip": build_zip(members)})


@pytest.mark.parametrize(
    "options", [{"per_person": 0}, {"image_axis": 2}, {"shape": (1, 2, 3)}, {"labels_from": "no"}]
)
def test_invalid_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        load_faces(make_split_image_files(), **options)


# Label lists

SERIAL_FILES = make_files(lambda p, i, n: f"images/img{n}")
LIST_ROWS = [(f"img{index + 1}.pgm", PERSON_NAMES["chinese"][p]) for index, p in enumerate(PEOPLE)]


@given(
    delimiter=st.sampled_from(",;\t "),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    header=st.sampled_from([None, ("file", "label"), ("文件名", "姓名"), ("image", "whom")]),
    directory=st.sampled_from(["", "images/", "C:\\data\\images\\"]),
    is_label_first=st.booleans(),
    row_order=st.permutations(range(len(LIST_ROWS))),
)
def test_label_list_in_any_dialect(
    delimiter, encoding, newline, header, directory, is_label_first, row_order
):
    rows = [(directory + LIST_ROWS[index][0], LIST_ROWS[index][1]) for index in row_order]
    rows = [header, *rows] if header else rows
    text = newline.join(delimiter.join(row[::-1] if is_label_first else row) for row in rows)
    faces = load_faces(SERIAL_FILES | {"list.csv": text.encode(encoding)})
    assert_known_set(faces)
    assert set(faces.labels) == set(PERSON_NAMES["chinese"])


def test_label_list_in_a_workbook():
    workbook = build_xlsx(Sheet1=[("file", "name"), *LIST_ROWS])
    assert_known_set(load_faces(SERIAL_FILES | {"labels.xlsx": workbook}))


def test_list_without_paths_labels_the_images_in_order():
    text = "\n".join(label for _, label in LIST_ROWS)
    assert_known_set(load_faces(SERIAL_FILES | {"labels.txt": text.encode()}))


def test_lists_give_the_split():
    lines = np.array([" ".join(row) for row in LIST_ROWS])
    lists = {"train.txt": "\n".join(lines[IS_TRAIN]), "test.txt": "\n".join(lines[~IS_TRAIN])}
    files = SERIAL_FILES | {name: text.encode() for name, text in lists.items()}
    assert_known_set(load_faces(files), has_split=True)


def test_list_with_two_plausible_columns_asks():
    lines = [f"{name},{index % 2},{label}" for index, (name, label) in enumerate(LIST_ROWS)]
    files = SERIAL_FILES | {"list.csv": "\n".join(lines).encode()}
    assert get_candidate_options(files) == [{"labels_from": "2"}, {"labels_from": "3"}]
    assert_known_set(load_faces(files, labels_from=3))


def test_list_of_attributes_does_not_override_the_directories():
    files = make_files(lambda p, i, n: f"s{p}/{n}")
    lines = [
        "file,gender,x,y",
        *(f"{name},{i % 2},{i % 3},{i % 4}" for i, name in enumerate(files)),
    ]
    assert_known_set(load_faces(files | {"meta.csv": "\n".join(lines).encode()}))


# Tables of pixels


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("label_position", [0, ROWS.shape[1]])
@pytest.mark.parametrize("labels", [PEOPLE, np.array(PERSON_NAMES["chinese"])[PEOPLE]])
@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "gbk"), ("\t", "utf-16"), (" ", "utf-8")]
)
def test_table_of_pixels(has_header, label_position, labels, delimiter, encoding):
    rows = [[f"pixel{index}" for index in range(ROWS.shape[1])], *ROWS.tolist()]
    for row, label in zip(rows, ["label", *labels], strict=True):
        row.insert(label_position, label)
    text = "\r\n".join(delimiter.join(map(str, row)) for row in rows[not has_header :])
    assert_known_set(load_faces({"faces.csv": text.encode(encoding)}))


def test_table_of_pixels_from_pandas():
    import pandas as pd

    table = pd.DataFrame(ROWS / 255).assign(target=PEOPLE)
    assert_known_set(load_faces({"faces.csv": table.to_csv().encode()}))


def test_table_with_all_pixels_in_one_column():
    lines = [
        f"{person},{' '.join(map(str, row))},{'Training' if is_train else 'PublicTest'}"
        for person, row, is_train in zip(PEOPLE, ROWS, IS_TRAIN, strict=True)
    ]
    text = "\n".join(["person,pixels,Usage", *lines])
    assert_known_set(load_faces({"faces.csv": text.encode()}), has_split=True)


# Variables


@pytest.mark.parametrize(
    "names",
    [
        "Xtr ytr Xte yte",
        "trX trY teX teY",
        "x_trn y_trn x_tst y_tst",
        "tr_dat trls tt_dat ttls",
        "fea_Train gnd_Train fea_Test gnd_Test",
        "Xtrain Ytrain Xval Yval",
        "TrainData TrainLabel TestImages TestClass",
    ],
)
def test_abbreviated_training_and_test_variables(names):
    arrays = [ROWS[IS_TRAIN], PEOPLE[IS_TRAIN], ROWS[~IS_TRAIN], PEOPLE[~IS_TRAIN]]
    data = build_mat(**dict(zip(names.split(), arrays, strict=True)))
    assert_known_set(load_faces({"a.mat": data}), has_split=True)


@pytest.mark.parametrize(
    ("build_file", "variables"),
    [
        (
            build_mat,
            {"trainIdx": IS_TRAIN.nonzero()[0] + 1, "testIdx": (~IS_TRAIN).nonzero()[0] + 1},
        ),
        (build_mat, {"tr_ind": IS_TRAIN.nonzero()[0] + 1.0}),
        (build_npz, {"idx_te": (~IS_TRAIN).nonzero()[0]}),
        (build_npz, {"is_train": IS_TRAIN}),
    ],
)
def test_index_vectors_give_the_split(build_file, variables):
    faces = load_faces({"a": build_file(fea=ROWS, gnd=PEOPLE, **variables)})
    assert_known_set(faces, has_split=True)


def test_label_variable_is_taken_only_if_its_name_decides():
    poses = np.arange(len(ROWS)) % 3
    assert_known_set(load_faces({"a.mat": build_mat(fea=ROWS, id=PEOPLE, pose=poses)}))
    source = {"a.mat": build_mat(fea=ROWS, a=poses, b=PEOPLE)}
    assert get_candidate_options(source) == [{"labels_from": "a"}, {"labels_from": "b"}]
    source = {"a.mat": build_mat(fea=ROWS, pose=poses)}
    assert get_candidate_options(source) == [{"labels_from": "pose"}]


@pytest.mark.parametrize(
    "variables",
    [
        {
            "A": ROWS[IS_TRAIN],
            "ya": PEOPLE[IS_TRAIN],
            "B": ROWS[~IS_TRAIN],
            "yb": PEOPLE[~IS_TRAIN],
        },
        {"X1": ROWS[::2], "y1": PEOPLE[::2], "X2": ROWS[1::2], "y2": PEOPLE[1::2]},
        {"person": [{"faces": images} for images in np.split(IMAGES, 6)], "faces": IMAGES[-6:]},
    ],
    ids=["lettered", "numbered", "workspace"],
)
def test_no_variable_of_images_is_dropped_without_a_question(variables):
    source = {"a.mat": build_mat(**variables)}
    assert "images_from" in get_candidate_options(source)[0]
    assert any(map(is_known_set, iter_outcomes(source)))


def test_subsets_of_different_shapes_are_refused():
    source = {"a.mat": build_mat(Xtr=IMAGES[IS_TRAIN], Xte=IMAGES[~IS_TRAIN, 2:, 2:])}
    with pytest.raises(InputError, match="differ in shape"):
        load_faces(source, per_person=IMAGES_PER_PERSON)


def test_tiny_faces_in_columns():
    images = make_face_images(10, 10)
    tiny = np.stack([resize_image(image, (10, 6), interpolation="antialiased") for image in images])
    source = {"a.mat": build_mat(A=tiny.reshape(100, -1, order="F").T)}
    outcomes = iter_outcomes(source, per_person=10)
    assert any(np.array_equal(faces.images, tiny) for faces in outcomes)


# Contact sheets


@pytest.mark.parametrize(("gap", "margin"), [(0, 0), (2, 0), (3, 3), (4, 10)])
def test_contact_sheet_is_cut_row_by_row(gap, margin):
    images = make_face_images()
    sheet = np.full((2 * (112 + gap + margin) - gap, 7 * (92 + gap) - gap + 2 * margin), 255, "u1")
    for index, image in enumerate(images):
        top, left = np.array(divmod(index, 7)) * (112 + gap, 92 + gap) + margin
        sheet[top : top + 112, left : left + 92] = image
    source = {"sheet.png": encode_image(sheet, "PNG")}

    faces = load_faces(source, shape=(112, 92), per_person=3)

    np.testing.assert_array_equal(faces.images, images)
    assert faces.labels.tolist() == LABELS.tolist()
    with pytest.raises(InputError, match="shape must divide"):
        load_faces(source, shape=(100, 80), per_person=3)


# Arbitrary input

NAME_PARTS = st.sampled_from([*"ab12_-. /()", "s1", "²", "train/", "test/", "male", "happy", "张"])
TEXTS = st.lists(NAME_PARTS, max_size=5).map("".join)
ARRAYS = st.sampled_from(
    [ROWS, ROWS[:6].T, IMAGES[:6], PEOPLE, PEOPLE[:6], PEOPLE.astype(str), IS_TRAIN, np.arange(6)]
)
VARIABLE_NAMES = st.sampled_from(
    ["X", "X1", "X2", "Xtr", "Xte", "y", "ytr", "yte", "trainIdx", "q"]
)


def assert_loads_or_raises_input_error(source):
    """Check the result, and that each candidate of a question leads to a result too."""
    with suppress(InputError):
        for faces in iter_outcomes(source):
            assert len(faces.labels) == len(faces.images)
            assert faces.person_count > 1


@given(
    names=st.lists(TEXTS, min_size=1, max_size=12),
    cells=st.lists(st.lists(TEXTS | st.integers(0, 11), max_size=3), max_size=12),
    delimiter=st.sampled_from(', "'),
)
def test_arbitrary_paths_and_lists_raise_only_input_errors(names, cells, delimiter):
    files = {f"{name}.pgm": data for name, data in zip(names, FILE_CONTENTS, strict=False)}
    rows = [[names[c % len(names)] if isinstance(c, int) else c for c in row] for row in cells]
    text = "\n".join(map(delimiter.join, rows))
    assert_loads_or_raises_input_error(files | {"labels.csv": text.encode()})


@given(variables=st.dictionaries(VARIABLE_NAMES, ARRAYS, min_size=1, max_size=5))
def test_arbitrary_variables_raise_only_input_errors(variables):
    assert_loads_or_raises_input_error({"a.npz": build_npz(**variables)})


@given(
    edits=st.dictionaries(st.integers(0, 4 * 65), TEXTS, max_size=3), row_count=st.integers(2, 4)
)
def test_damaged_table_of_pixels_raises_only_input_errors(edits, row_count):
    cells = [edits.get(index, str(index % 7)) for index in range(row_count * 65)]
    text = "\n".join(",".join(row) for row in batched(cells, 65, strict=True))
    assert_loads_or_raises_input_error({"a.csv": text.encode()})
