"""Every name that the user docs or a report's code listing show, used as they show it.

Released programs depend on these names and import paths. This module imports nothing else from
the project, so that it keeps its meaning when internal names change.
"""

import importlib
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import av
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedShuffleSplit
from streamlit.testing.v1 import AppTest

from prlib import linear, recognition
from prlib.datasets import fetch_orl, limits, load_faces, load_points, read_image
from prlib.datasets.practice import practice_faces
from prlib.datasets.presets import duda, rings
from prlib.errors import InputError
from prlib.evaluation import FaceExperiment, Spoil, Tuned, compare
from prlib.evaluation.catalogue import CATALOGUE
from prlib.recognition import Eigenfaces, Recogniser, evidence
from prlib.report.experiment import read_experiment
from prlib.report.export import write_report
from prlib.report.faces import rerun
from prlib.vision import (
    CameraExperiment,
    Detections,
    DetectorSettings,
    FaceDetector,
    FaceTracker,
    Gallery,
    HaarAdaBoost,
)
from prlib.vision.cropping import crop_face
from prlib.vision.effects import EFFECTS, Effect
from prlib.vision.explanation import explain
from prlib.vision.live import LiveStream
from prlib.vision.sample import sample_photo
from prlib.vision.scene import Look, Scene
from prlib.vision.video import annotate_video

ROOT = Path(__file__).parents[1]
DUDA_LABELS = np.repeat([1, -1], 10)
BENCHMARK_SUITES = [
    *("camera", "classroom", "command", "detection", "evaluation", "explanations", "files"),
    *("linear", "linear_page", "recognition", "robust", "startup"),
    *("anonymisation", "cascade", "check", "gallery", "training"),
]


def encode_png(image):
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PNG")
    return buffer.getvalue()


def run_python(*arguments, environment=None):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | (environment or {}),
        capture_output=True,
        encoding="utf-8",
    )


@pytest.fixture(scope="module")
def faces():
    return practice_faces(seed=1, people=4, per_person=6)


@pytest.fixture(scope="module")
def split_files(faces):
    """PNG files by name, with four training and two test images of each person."""
    return {
        f"{'train' if index % 6 < 4 else 'test'}/s{index // 6}/{index % 6}.png": encode_png(image)
        for index, image in enumerate(faces.images)
    }


@pytest.fixture(scope="module")
def face_archive(split_files, tmp_path_factory):
    path = tmp_path_factory.mktemp("public_api") / "faces.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in split_files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture(scope="module")
def photo():
    return sample_photo()


@pytest.fixture
def gallery(photo):
    gallery = Gallery(threshold=Gallery().threshold)
    gallery.enrol("Eileen", [photo])
    return gallery


def test_input_error_is_translatable():
    with pytest.raises(InputError, match="JPEG") as raised:
        read_image(b"not an image")
    assert isinstance(raised.value, ValueError)
    assert "损坏" in raised.value.message.to("zh")


def test_linear_fitted_attributes():
    X = duda((1, 2)).X
    model = linear.BatchPerceptron().fit(X, DUDA_LABELS, trace=True)
    np.testing.assert_allclose(model.coef_, [[-30.4, 34.1]])
    np.testing.assert_allclose(model.intercept_, [34])
    assert model.classes_.tolist() == [-1, 1]
    assert (model.n_updates_, model.n_epochs_, len(model.trace_.weights)) == (23, 24, 24)
    assert (model.margins(X, DUDA_LABELS) > 0).all()


@pytest.mark.parametrize(
    ("model", "expected_reason"),
    [
        (linear.Perceptron(step=1, margin=0.5, pocket=True, max_updates=50), "limit"),
        (linear.LeastSquares(), "converged"),
        (linear.LeastSquaresDescent(rescale=True), "converged"),
        (linear.LMS(step=100, decay=False), "diverged"),
        (linear.HoKashyap(), "not_separable"),
        (linear.HoKashyap(degree=2), "converged"),
    ],
    ids=str,
)
def test_linear_stop_reasons(model, expected_reason):
    points = rings()
    assert not linear.separability(points.X, points.y).separable
    assert model.fit(points.X, points.y).stop_reason_ == expected_reason


def test_face_loading_options(faces, split_files):
    loaded = load_faces(split_files)
    assert (loaded.images.shape, loaded.is_train.sum()) == (faces.images.shape, 16)
    assert len(loaded.digest) == 64
    assert all(note.to("zh") != note for note in loaded.notes)

    flat_files = {f"{n}_{n // 6}.png": encode_png(image) for n, image in enumerate(faces.images)}
    assert len(set(load_faces(flat_files, person_field=2).labels)) == 4
    assert len(set(load_faces(flat_files, per_person=3).labels)) == 8
    assert load_faces(split_files, turns=1).images.shape == (24, 92, 112)
    assert load_faces(split_files, crop=lambda image: image[:80]).images.shape == (24, 80, 92)

    buffer = io.BytesIO()
    np.savez(buffer, x=faces.images.reshape(24, -1), y=faces.labels)
    unfolded = load_faces({"faces.npz": buffer.getvalue()}, shape=(112, 92))
    np.testing.assert_array_equal(unfolded.images, faces.images)
    np.testing.assert_array_equal(read_image(encode_png(faces.images[0])), faces.images[0])
    assert any(name.isupper() for name in vars(limits))


def test_point_loading():
    points = load_points({"points.csv": b"a,b,c,class\n1.5,2,3.5,x\n4,5.5,6,y\n0.5,1,9,y\n"})
    assert (list(points.features), len(points.y)) == (["a", "b", "c"], 3)
    assert all(isinstance(note, str) for note in points.notes)
    assert points.pair(0, 2).X.tolist() == [[1.5, 3.5], [4, 6], [0.5, 9]]


def test_fetch_orl_reads_the_scikit_learn_cache(faces, tmp_path, monkeypatch):
    (tmp_path / "olivetti_py3.pkz").touch()
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    olivetti = SimpleNamespace(images=faces.images / 255, target=np.arange(24) // 6)
    monkeypatch.setattr("sklearn.datasets.fetch_olivetti_faces", lambda **_: olivetti)
    np.testing.assert_array_equal(fetch_orl().images, faces.images)


@pytest.mark.parametrize(
    "model",
    [
        recognition.NearestNeighbour(),
        recognition.Eigenfaces(n_components=10),
        recognition.Fisherfaces(n_components=3, form="regularised", regularisation=0.1),
        recognition.Fisherfaces(form="textbook"),
        recognition.Fisherfaces(form="pseudo_inverse"),
        recognition.DirectLDA(),
        recognition.NearestSubspace(),
        recognition.CRC(mu=0.01),
        recognition.SRC(alpha=0.01),
        recognition.TPTSR(n_neighbors=8, mu=0.01),
        recognition.BaggingLDA(grid=(2, 2), n_rounds=2, random_state=0),
        recognition.RobustLDA(),
    ],
    ids=str,
)
def test_recognisers(model, faces):
    model.fit(faces.images, faces.labels)
    scores = model.class_scores(faces.images[:3])
    assert scores.shape == (3, 4)
    assert model.predict(faces.images[:3]).tolist() == model.classes_[scores.argmax(1)].tolist()
    assert {type(item) for item in model.explain(faces.images[0])} <= {
        value for value in vars(evidence).values() if isinstance(value, type)
    }


def test_evidence_fields(faces):
    probe = faces.images[0]
    (code,) = recognition.TPTSR(8).fit(faces.images, faces.labels).explain(probe)
    assert (code.coefficients.shape, code.residuals.shape) == ((24,), (4,))
    assert code.reconstructions.shape == (4, *probe.shape)
    occlusion, _ = recognition.RobustLDA().fit(faces.images, faces.labels).explain(probe)
    assert occlusion.mask.shape == occlusion.restored.shape == probe.shape


class NearestMean(Recogniser):
    rotation_invariant = True

    def _fit(self, samples, codes):
        self.means_ = np.array([samples[codes == code].mean(axis=0) for code in np.unique(codes)])

    def _scores(self, probes):
        return -cdist(probes, self.means_)

    def _explain(self, probe):
        return []


def test_recogniser_subclass_contract(faces):
    is_train = np.arange(24) % 6 < 3
    model = NearestMean().fit(faces.images[is_train], faces.labels[is_train])
    expected_accuracy = model.score(faces.images[~is_train], faces.labels[~is_train])
    results = compare(faces, {"mean": NearestMean()}, protocol="first", train_per_person=3)
    assert results.table["accuracy"].tolist() == [expected_accuracy]
    assert model.explain(faces.images[0]) == []


def test_compare_arguments_and_results(faces):
    progress_calls = []
    results = compare(
        faces,
        {"pca": Eigenfaces(5), "tuned": Tuned(Eigenfaces(), "n_components", [2, 4])},
        protocol="random",
        train_per_person=[3, 4],
        repeats=2,
        seed=1,
        size=(19, 15),
        spoil="noise",
        percent=10,
        scores=True,
        share=False,
        n_jobs=1,
        progress=lambda done, total: progress_calls.append(done == total),
        limits=None,
    )
    assert progress_calls[-1]
    assert list(results.table) == ["method", "train_per_person", "repeat", "accuracy", "seconds"]
    assert {"mean", "spread", "seconds", "failure"} <= set(results.summary)
    assert len(results.differences) == 2
    subset = results.where(train_per_person=3)
    assert subset.confusion("pca").iloc[:, -1].sum() == 2 * 12
    assert subset.cumulative_match("pca")[-1] == 1
    assert len(subset.roc("pca")) == 2
    assert 0 <= subset.equal_error_rate("pca") <= 1


@pytest.mark.parametrize(
    ("protocol", "expected_trial_count"),
    [("random", 2), ("first", 1), ("kfold", 3), ("leave_one_out", 24), ("folders", 1)],
)
def test_protocols(split_files, protocol, expected_trial_count):
    faces = load_faces(split_files)
    results = compare(faces, {"pca": Eigenfaces(5)}, 3, 2, protocol=protocol, folds=3)
    assert len(results.table) == expected_trial_count


@pytest.mark.parametrize("kind", ["black", "texture", "noise"])
def test_corruption_kinds(faces, kind):
    changed_fraction = np.mean(Spoil(kind, 30).apply(faces.images) != faces.images)
    assert changed_fraction == pytest.approx(0.3, abs=0.03)


def test_face_experiment_report_round_trip(faces, tmp_path):
    assert {"eigenfaces", "src"} <= set(CATALOGUE)
    experiment = FaceExperiment(faces.digest, methods=("eigenfaces", "src"), repeats=2, contents=())
    write_report(rerun(experiment, faces, "zh"), experiment, tmp_path)
    file_names = {path.name for path in tmp_path.iterdir()}
    assert file_names == {"report.html", "report.docx", "experiment.json", "figures", "tables"}
    assert read_experiment((tmp_path / "experiment.json").read_bytes()) == experiment


@pytest.mark.parametrize(
    ("fields", "expected_type"),
    [
        ({"lab": "linear", "points": [[0, 0, 0], [1, 1, 1]]}, linear.LinearExperiment),
        ({"lab": "camera"}, CameraExperiment),
        ({"lab": "faces"}, FaceExperiment),
    ],
)
def test_experiment_types(fields, expected_type):
    content = json.dumps({"prlib_experiment": 1, "experiment": fields}).encode()
    experiment = read_experiment(content)
    assert type(experiment) is expected_type
    if "points" in fields:
        assert np.array(experiment.points).tolist() == fields["points"]


def test_detector_and_tracker(photo):
    settings = DetectorSettings(
        cascade="alt2", scale_step=1.1, neighbours=2, smallest_face=30, equalise=True, plain=False
    )
    detections = FaceDetector(settings).detect(photo)
    assert isinstance(detections, Detections)
    assert (detections.boxes.shape, len(detections.angles)) == ((1, 4), 1)

    tracker = FaceTracker()
    tracker.settings = settings
    for index in range(5):
        tracked = tracker.update(photo, seconds=index / 30)
    assert (len(tracked.ids), len(tracker.unsure.boxes)) == (1, 0)
    assert crop_face(photo).shape == (112, 92)


def test_cascade_explanation(photo):
    explanation = explain(photo)
    assert (np.diff(explanation.survivor_counts) <= 0).all()
    boxes, window_counts = explanation.groups()
    assert len(boxes) == len(window_counts) > 0


def test_gallery(gallery, photo):
    (match,) = gallery.match(photo, FaceDetector().detect(photo).boxes)
    assert (match.name, match.nearest) == ("Eileen", "Eileen")
    assert match.score >= gallery.threshold
    gallery.rename("Eileen", "Collins")
    merged = Gallery()
    merged.merge(Gallery.from_bytes(gallery.to_bytes()))
    assert merged.identify(photo) == ["Collins"]
    merged.delete("Collins")
    assert merged.identify(photo) == [None]


def test_scene_and_effects(gallery, photo):
    scene = Scene(FaceDetector().detect(photo)).named(photo, gallery)
    assert scene.names == ("Eileen",)
    assert set(get_args(Effect)) == set(EFFECTS)
    assert set(EFFECTS) >= {"none", "blur", "pixelate", "glasses", "hat", "cartoon", "swap"}
    np.testing.assert_array_equal(scene.draw(photo, Look("none", boxes=False)), photo)
    assert (scene.draw(photo, Look("hat", boxes=False)) != photo).any()


def test_live_stream(gallery, photo):
    stream = LiveStream()
    stream.look = Look("blur")
    stream.gallery = gallery
    output = stream.process(photo)
    assert output.shape == (480, 640, 3)
    assert (output != LiveStream().process(photo)).any()


def test_video_annotation(photo):
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as container:
        stream = container.add_stream("mpeg4", 10, bit_rate=4_000_000)
        stream.cctx.height, stream.cctx.width = photo.shape[:2]
        for _ in range(6):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(photo, "bgr24")))
        container.mux(stream.encode())
    video = annotate_video(buffer.getvalue(), DetectorSettings(), Look("none", boxes=True))
    assert len(video.tracks) == 6
    assert video.mp4[4:8] == b"ftyp"


@pytest.mark.slow
def test_command_line(face_archive, tmp_path):
    compared = run_python("-m", "prlib", "compare", face_archive, "--out", tmp_path, "--turns", 4)
    assert compared.returncode == 0, compared.stderr
    run_command = ("-m", "prlib", "run", tmp_path / "experiment.json")
    repeated = run_python(*run_command, "--data", face_archive, "--language", "zh")
    assert repeated.returncode == 0, repeated.stderr
    assert "准确率" in repeated.stdout or "识别率" in repeated.stdout
    assert run_python(*run_command).returncode == 1
    assert run_python("-m", "prlib", "compare").returncode == 2


@pytest.mark.parametrize("command", ["compare", "run"])
def test_command_line_options(command):
    help_words = run_python("-m", "prlib", command, "--help").stdout.split()
    options = {"--out", "--language", "--per-person", "--person-field", "--shape", "--turns"}
    assert options | {"--crop"} <= set(help_words)


@pytest.mark.slow
def test_program_check_and_further_rules():
    X, y = np.array([[2.0, 1], [1, 3], [-1, -1], [-2, 1]]), np.array([1, 1, -1, -1])
    assert linear.FisherDiscriminant().fit(X, y).score(X, y) == 1
    assert linear.Relaxation(margin=1.0).fit(X, y).stop_reason_
    check = linear.check_trace(X, y, [[6, 4, 0]], rule="batch")
    assert (check.matches, check.first_mismatch_update) == (True, None)
    assert str(check.diagnosis).endswith(".")


@pytest.mark.slow
def test_baselines_splitter_and_paper_table(faces):
    methods = {
        "pca": Eigenfaces(n_components=8, metric="cosine", whiten=True, skip_components=3),
        "lbph": recognition.LBPH(),
        "pcanet": recognition.PCANet(),
    }
    protocol = StratifiedShuffleSplit(2, train_size=0.5, random_state=0)
    table = compare(faces, methods, protocol=protocol).to_latex()
    assert all(name in table for name in methods)


@pytest.mark.slow
def test_boosting():
    patches = np.random.default_rng(0).integers(0, 128, (40, 12, 12), np.uint8)
    is_face = np.arange(40) % 2 == 0
    patches[is_face, :6] += 100
    model = HaarAdaBoost(n_estimators=3, feature_count=200, random_state=0).fit(patches, is_face)
    assert np.array_equal(model.decision_function(patches) > 0, is_face)


def test_entry_points():
    (entry_point,) = [
        line for line in (ROOT / "pyproject.toml").read_bytes().splitlines() if b"cli:" in line
    ]
    assert entry_point == b'prlib = "prlib.cli:main"'
    assert (ROOT / "run.py").is_file()
    home_page = AppTest.from_file(ROOT / "streamlit_app.py", default_timeout=60).run()
    assert not home_page.exception
    assert len(home_page.subheader) == 3


@pytest.mark.parametrize("suite", BENCHMARK_SUITES)
def test_benchmark_suites_import(suite):
    assert importlib.import_module(f"benchmarks.{suite}").__doc__


@pytest.mark.parametrize(
    ("variable", "directory"),
    [
        ("PRLIB_FACES", "pages"),
        ("PRLIB_ICE_SERVERS", "pages"),
        ("PRLIB_DATA", "tests"),
        ("PRLIB_CHROMIUM", "tests"),
        ("PRLIB_PEERS", "benchmarks"),
    ],
)
def test_environment_variables_keep_their_names(variable, directory):
    # The tests of each feature cover what its variable does.
    paths = set((ROOT / directory).rglob("*.py")) - {Path(__file__)}
    assert any(f'"{variable}"' in path.read_text(encoding="utf-8") for path in paths)


@pytest.mark.slow
def test_documented_url_shows_the_textbook_result():
    code = """
import sys
from sklearn.model_selection import StratifiedShuffleSplit
from streamlit.testing.v1 import AppTest

app = AppTest.from_file(sys.argv[1], default_timeout=120).switch_page("pages/1_Linear.py")
app.query_params.update(preset="duda", duda=["3", "2"], rules="batch")
app.run()
print(app.exception, *(node.proto for node in app.main if node.proto))
"""
    # Components register with the first runtime that imports them, so this needs its own process.
    result = run_python("-c", code, ROOT / "streamlit_app.py")
    assert "41.4" in result.stdout, result.stdout[:2000] + result.stderr
