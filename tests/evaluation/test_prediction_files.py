"""The exported splits, and files of predictions for them as people save them."""

import io
from dataclasses import replace as replace_fields

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from scipy.io import loadmat, savemat
from sklearn.neighbors import KNeighborsClassifier

from prlib.errors import InputError
from prlib.evaluation import FaceExperiment
from prlib.evaluation.plan_builders import COMPARISON, PAPER_TABLE, create_plan
from prlib.evaluation.prediction_files import read_predictions
from prlib.evaluation.split_export import encode_matlab_splits, get_person_numbers
from prlib.experiments.serialization import decode_experiment, encode_experiment
from tests.support.face_sets import make_face_set

NAMES = np.array(["s1", "s2", "s10", "Ada Lovelace", "张三", "s3"])
FACES = replace_fields(make_face_set(), labels=NAMES.repeat(6))
CLASSES = np.unique(FACES.labels)
EXPERIMENT = replace(FaceExperiment.default(FACES), methods=("nearest_neighbour",), repeats=2)
SPLITS = EXPERIMENT.splitter.split(FACES)
CLASS_INDICES = np.random.default_rng(0).integers(0, 6, (2, 18))
NUMBERS = get_person_numbers(CLASSES)[CLASS_INDICES]
LONG_FORM = pd.DataFrame(
    {
        "split": np.repeat([1, 2], 18),
        "image": np.concatenate([split.test_indices + 1 for split in SPLITS]),
        "person": CLASSES[CLASS_INDICES.ravel()],
    }
)


def encode_with(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def encode_csv(values, **options):
    return encode_with(pd.DataFrame(values).to_csv, **{"index": False, "header": False} | options)


def make_cell_array(values):
    return np.fromiter(values, object, len(values))


def run_with_predictions(experiment, name, data, plan_name=COMPARISON, faces=FACES, **changes):
    predictions = read_predictions(name, data, experiment, faces)
    experiment = replace(experiment, predictions=(predictions,), **changes)
    return create_plan(plan_name, decode_experiment(encode_experiment(experiment)), faces).run()


FILES = {
    "column.csv": encode_csv(NUMBERS.ravel()),
    "row.txt": encode_csv(NUMBERS.reshape(1, -1), sep=" "),
    "split_columns.csv": encode_csv(NUMBERS.T),
    "split_rows.tsv": encode_csv(NUMBERS, sep="\t"),
    "pandas_defaults.csv": encode_csv(NUMBERS.T, index=True, header=True),
    "pandas_series.csv": encode_csv(NUMBERS.ravel(), index=True, header=True),
    "savetxt.txt": encode_with(np.savetxt, NUMBERS.T),
    "title.csv": b"My results\r\n\r\nsplit 1;split 2\r\n" + encode_csv(NUMBERS.T, sep=";") + b";\n",
    "names_gbk.csv": encode_csv(CLASSES[CLASS_INDICES.ravel()], encoding="gbk"),
    "upper_case.csv": encode_csv(np.char.upper(CLASSES[CLASS_INDICES.T])),
    "long_shuffled.csv": encode_csv(LONG_FORM.sample(frac=1, random_state=0), header=True),
    "long_no_header.csv": encode_csv(LONG_FORM[["person", "image", "split"]]),
    "with_truth.csv": encode_csv({"truth": 1, "Predicted": NUMBERS.ravel()}, header=True),
    "swapped.csv": encode_csv(
        {"split2": NUMBERS[1], "split1": NUMBERS[0], "note": "ok"}, header=True
    ),
    "dated_title.csv": b"Results 2026\nfirst,second\n" + encode_csv(NUMBERS.T),
    "long_with_note.csv": encode_csv(LONG_FORM.assign(note="ok"), header=True),
    "sheet.xlsx": encode_with(LONG_FORM.to_excel, index=False),
    "matrix.mat": encode_with(savemat, {"result": NUMBERS.T.astype(float), "k": 3}),
    "workspace.mat": encode_with(savemat, {"truth": NUMBERS[::-1], "pred": NUMBERS}),
    "cells.mat": encode_with(savemat, {"result": make_cell_array(NUMBERS)}),
    "array.npy": encode_with(np.save, CLASSES[CLASS_INDICES]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_predictions(name):
    predictions = read_predictions(name, FILES[name], EXPERIMENT, FACES)
    assert predictions.class_indices == tuple(CLASS_INDICES.ravel())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"protocol": "kfold"},
        {"protocol": "leave_one_out"},
        {"protocol": "first", "resolution": "half"},
        {"corruption_percent": 50},
    ],
)
def test_outside_program_on_exported_splits_equals_the_built_in_method(settings):
    experiment = replace(EXPERIMENT, **settings)
    plan = create_plan(COMPARISON, experiment, FACES)
    variables = loadmat(io.BytesIO(encode_matlab_splits(plan)))
    fea, gnd = variables["fea"], variables["gnd"].ravel()
    first_image = fea[0].reshape(variables["image_size"][0].astype(int), order="F")
    np.testing.assert_array_equal(first_image, plan.faces.images[0])
    predictions = []
    for index in range(len(plan.splits)):
        train, test = (
            variables[name][index, 0].ravel().astype(int) - 1 for name in ("train_idx", "test_idx")
        )
        probes = variables["test_fea"][index, 0] if "test_fea" in variables else fea[test]
        predictions.append(KNeighborsClassifier(1).fit(fea[train], gnd[train]).predict(probes))

    data = encode_with(savemat, {"out": make_cell_array(predictions)})
    results = run_with_predictions(experiment, "mine.mat", data)
    trial_pairs = zip(
        results.get_trials("nearest_neighbour"), results.get_trials("file/mine"), strict=True
    )
    for expected, uploaded in trial_pairs:
        np.testing.assert_array_equal(uploaded.predicted_labels, expected.predicted_labels)
    assert results.differences["difference"].tolist() == [0]


@pytest.mark.parametrize(
    ("labels", "expected_numbers"),
    [([0, 5, 7], [0, 5, 7]), (["10", "2"], [10, 2]), (["s1", "s10", "s2"], [1, 3, 2])],
)
def test_person_numbers_keep_numeric_labels(labels, expected_numbers):
    assert get_person_numbers(np.array(labels)).tolist() == expected_numbers


@pytest.mark.parametrize("changes", [{"seed": 1}, {"repeats": 3}, {"corruption_percent": 10}])
def test_predictions_are_not_scored_on_other_splits(changes):
    results = run_with_predictions(EXPERIMENT, "a.csv", FILES["column.csv"], **changes)
    assert results.summary["failure"].iloc[1].key == "faces.predictions.other_splits"


def test_paper_table_has_predictions_only_at_their_training_size():
    results = run_with_predictions(EXPERIMENT, "a.csv", FILES["column.csv"], PAPER_TABLE)
    means = results.where(method="file/a").summary.set_index("train_per_person")["mean"]
    true_labels = [FACES.labels[split.test_indices] for split in SPLITS]
    assert means.dropna().to_dict() == pytest.approx(
        {3: np.mean(CLASSES[CLASS_INDICES] == true_labels)}
    )


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (encode_csv(NUMBERS[0]), "has 18 rows and 1 columns.* need 18 rows and 2 columns"),
        (encode_csv(NUMBERS.ravel() - 1), "“0” is not a person"),
        (encode_csv([*NUMBERS.ravel()[:-1], "nobody"]), "row 36, column 1: “nobody”"),
        (encode_csv(LONG_FORM.assign(image=LONG_FORM["image"] - 1)), "36 rows and 3 columns"),
        (
            encode_csv(
                LONG_FORM.assign(split=0).rename(columns={"person": "predicted"}), header=True
            ),
            "are not those of the current splits",
        ),
        (encode_with(savemat, {"a": NUMBERS, "b": NUMBERS}), "several tables .*: a, b"),
        (encode_with(savemat, {"a": NUMBERS})[:200], "mine.csv"),
        (b"a,b\nNA,1\n" + encode_csv(NUMBERS.T[1:]), "row 2, column 1: “NA”"),
        (b"\0" * 100, "no table"),
        (b"", "0 rows"),
    ],
)
def test_invalid_file_names_the_cause(data, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_predictions("mine.csv", data, EXPERIMENT, FACES)


def test_square_table_is_refused_as_ambiguous():
    experiment = replace(EXPERIMENT, train_per_person=5, repeats=6)
    with pytest.raises(InputError, match="either could be the splits"):
        read_predictions("mine.csv", encode_csv(NUMBERS.reshape(6, 6)), experiment, FACES)
