"""``prlib compare`` with its options, and with the user's own method."""

import sys

import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from prlib.evaluation import compare
from prlib.recognition import Eigenfaces
from prlib.report.document import Code
from prlib.report.experiment import read_experiment
from prlib.report.faces import rerun
from tests.support.face_sets import encode_face_set, make_face_set
from tests.test_cli import run_cli

FACES = make_face_set()
MODULE_SOURCE = """
from sklearn.neighbors import KNeighborsClassifier

class OnImages:
    accepts_images = True

    def fit(self, X, y):
        assert X.ndim == 3 and X.dtype == "uint8"
        self.model = KNeighborsClassifier(1).fit(X.reshape(len(X), -1), y)
        self.unpicklable = lambda: None

    def predict(self, X):
        labels = self.model.predict(X.reshape(len(X), -1))
        X[:] = 0
        return labels

class Broken(OnImages):
    def fit(self, X, y):
        return {}["missing"]

def create_on_rows():
    return KNeighborsClassifier(1)
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    (tmp_path / "own_method.py").write_text(MODULE_SOURCE, encoding="utf-8")
    (tmp_path / "faces.npz").write_bytes(encode_face_set(FACES))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    sys.modules.pop("own_method", None)


def run_compare(options):
    return run_cli("compare", "faces.npz", "--out", "report", *options.split())


def read_table(directory, table_id):
    return pd.read_csv(next(directory.glob(f"report/tables/??-{table_id}.csv")), index_col=0)


@pytest.mark.slow
def test_own_method_gets_table_tests_and_curve_and_is_not_imported_from_the_file(working_directory):
    result = run_compare(
        "--method own_method:OnImages --method own_method:create_on_rows --method Eigenfaces "
        "--set eigenfaces.n_components=2 --train-per-person 1 --train-per-person 0.5 --repeats 3 "
        "--seed 4 --resolution 10x8 --corruption noise --percent 70 --curve black"
    )
    assert result.exit_code == 0, result.output
    methods = {"pca": Eigenfaces(2), "knn": KNeighborsClassifier(1)}
    summary = compare(
        FACES, methods, [1, 0.5], 3, 4, size=(10, 8), spoil="noise", percent=70
    ).summary
    expected_cells = [
        f"{100 * row.mean:.2f} ± {100 * row.spread:.2f}" for row in summary.itertuples()
    ]
    cells = read_table(working_directory, "paper").to_numpy().ravel().tolist()
    assert cells == expected_cells + expected_cells[2:]
    assert expected_cells[0] in result.stdout
    assert len(read_table(working_directory, "paper-differences")) == 6
    curve = read_table(working_directory, "curve-black-mean")
    assert curve["own_method:OnImages"].equals(curve["own_method:create_on_rows"])

    del sys.modules["own_method"]
    experiment = read_experiment((working_directory / "report/experiment.json").read_bytes())
    report = rerun(experiment, FACES, "en")
    assert "own_method" not in sys.modules
    (snippet,) = [block.python for block in report.appendix if isinstance(block, Code)]
    assert 'import_estimator("own_method:OnImages")' in snippet


@pytest.mark.slow
def test_several_face_sets_give_one_report_despite_a_failing_method(working_directory):
    other_faces = make_face_set((4,) * 5, seed=1)
    (working_directory / "other.npz").write_bytes(encode_face_set(other_faces))
    result = run_compare("other.npz --method own_method:Broken --method eigenfaces --folds 2")
    assert result.exit_code == 1
    assert "KeyError: 'missing' (own_method.py:19)" in result.stderr
    for table_id, faces in [("comparison", FACES), ("item2-comparison", other_faces)]:
        summary = compare(faces, {"pca": Eigenfaces()}, protocol="kfold", folds=2).summary
        accuracy = read_table(working_directory, table_id).loc["Eigenfaces", "Accuracy (%)"]
        assert float(accuracy) == pytest.approx(100 * summary["mean"].item(), abs=0.005)


@pytest.mark.parametrize(
    ("options", "expected_exit_code", "expected_message"),
    [
        ("--method eigenface", 1, "--method must be one of 'eigenfaces'"),
        ("--method absent_module:Method", 1, "No module named 'absent_module'"),
        ("--method own_method:Absent", 1, "has no attribute 'Absent'"),
        ("--method own_method.py:OnImages", 1, "my_method:MyClassifier for my_method.py"),
        ("--method builtins:dict", 1, "must be a classifier with fit and predict"),
        ("--set eigenfaces.n_components=7", 1, "must be one of '1', '2'"),
        ("--set crc.mu=0.1", 1, "--set must be one of"),
        ("--set n_components", 1, "METHOD.PARAMETER=VALUE"),
        ("--train-per-person 6", 1, "The test set is empty"),
        ("--train-per-person 1.5", 1, "got 1.5"),
        ("--train-per-person many", 2, "many"),
        ("--repeats 1000", 1, "--repeats must be"),
        ("--resolution 9999x9", 1, "--resolution must be"),
        ("--curve blue", 1, "--curve must be one of"),
        ("--protocol kfold --train-per-person 2", 2, "does not apply to the protocol kfold"),
        ("--tune --set eigenfaces.n_components=5", 2, "--tune selects"),
        ("faces.npz --export-splits splits.mat", 2, "single PATH"),
    ],
)
def test_invalid_option_is_refused_before_any_output(
    working_directory, options, expected_exit_code, expected_message
):
    result = run_compare(options)
    assert result.exit_code == expected_exit_code
    assert expected_message in result.stderr
    assert not (working_directory / "report").exists()
