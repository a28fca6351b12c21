"""The method selector, the paper table, uploaded predictions and the explanation of errors."""

import io

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.io import loadmat

from pages._ui.common.i18n import escape_markdown
from pages._ui.faces.dataset.state import NamedDataset
from prlib.datasets import FaceSet
from prlib.evaluation import CATALOGUE, compare
from prlib.evaluation.misclassifications import find_frequent_misclassifications
from prlib.recognition import Eigenfaces, Fisherfaces
from tests.app.test_faces_page import FacesApp, page  # noqa: F401
from tests.support.app_testing import download_bytes, find_control, restore_workspace, upload_files
from tests.support.file_builders import encode_image

pytestmark = pytest.mark.slow
# ruff: noqa: F811


def get_control_keys(page):
    keys = (getattr(node, "key", None) or "" for node in page.app.main)
    return {key.partition("--")[0] for key in keys if "--" in key}


def get_markdown_text(page):
    return " ".join(element.value for element in page.app.markdown)


def wait_for_models(page):
    """Complete the comparison and the job of the single-prediction view."""
    page.complete_jobs()
    while page.app.get("progress"):
        page.complete_jobs()


def select_noise_set(page, outlier_index=None):
    """Select separable classes. Only `outlier_index`, which shows another person, is an error."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(4), 6)
    images = rng.integers(0, 250, (4, 8, 8))[labels] + rng.integers(0, 5, (24, 8, 8))
    if outlier_index is not None:
        images[outlier_index] = (2 * images[-1] + images[outlier_index]) // 3
    faces = FaceSet(images.astype(np.uint8), labels)
    page.session.dataset.select(NamedDataset(faces, "upload", "noise.npz"))
    page.run_script()


def test_every_method_is_in_one_group_and_only_selected_ones_join_the_row(page):
    group_keys = [key for key in get_control_keys(page) if key.startswith("faces.method_group.")]
    option_counts = [len(find_control(page.app, key).options) for key in group_keys]
    assert sum(option_counts) == len(CATALOGUE)
    assert len(find_control(page.app, "faces.methods").options) == 4

    page.edit_controls(**{"method_group.pixels": ["nearest_neighbour"]})
    assert page.session.experiment.methods == ("eigenfaces", "fisherfaces", "nearest_neighbour")
    assert len(find_control(page.app, "faces.methods").options) == 5


def test_classic_view_has_only_the_controls_that_apply(page):
    page.edit_controls(protocol="kfold")
    page.edit_controls(view="classic")
    setting_keys = get_control_keys(page) - {"faces.view", "faces.contents", "language"}
    assert setting_keys == {"faces.repeats", "faces.seed"}


def test_curve_disables_the_setting_that_it_varies(page):
    page.edit_controls(view="curves")
    assert find_control(page.app, "faces.train_per_person").disabled
    page.edit_controls(curve="eigenfaces.n_components", panel="parameters")
    assert find_control(page.app, "methods.eigenfaces.n_components").disabled
    assert not find_control(page.app, "methods.eigenfaces.metric").disabled


def test_paper_table_equals_the_library_table(page):
    page.edit_controls(view="paper_table", training_sizes=[1, 3])
    page.complete_jobs()
    methods = {"Eigenfaces": Eigenfaces(), "Fisherfaces": Fisherfaces()}
    with pytest.warns(UserWarning, match="Fisherfaces"):
        expected_latex = compare(page.session.faces, methods, [1, 3], repeats=2).to_latex()
    assert download_bytes(page.app, "faces.latex").decode() == expected_latex
    assert page.app.table[0].value.iloc[1, 1] == "–"
    assert page.app.table[0].value.iloc[0, 1].startswith("**")


def test_uploaded_predictions_are_scored_until_the_splits_change(page):
    variables = loadmat(io.BytesIO(download_bytes(page.app, "faces.splits")), squeeze_me=True)
    predictions = variables["gnd"][np.concatenate(variables["test_idx"]).astype(int) - 1]
    predictions[0] = predictions[-1]
    text = "\n".join(f"{number:g}" for number in predictions)
    upload_files(page.app, "faces.predictions.upload", {"mine.csv": text.encode()})
    page.complete_jobs()
    expected_cells = [escape_markdown("mine (uploaded)"), escape_markdown("97.22")]
    row = page.app.table[0].value.iloc[2].tolist()
    assert [row[0], escape_markdown(row[1])] == expected_cells

    restarted_page = FacesApp(page.executor, restore_workspace(page.workspace))
    assert restarted_page.session.experiment.predictions == page.session.experiment.predictions
    for error_view in ("roc", "confusion", "misclassifications"):
        page.edit_controls(view="errors", error_view=error_view)
    page.edit_controls(view="comparison", seed=5)
    page.complete_jobs()
    assert page.app.table[0].value.iloc[2, 1].startswith("Not scored")
    page.click_button("faces.predictions.remove.0")
    assert page.session.experiment.predictions == ()


def test_opened_experiment_never_imports_its_external_method(page, tmp_path, monkeypatch):
    (tmp_path / "named_in_file.py").write_text("raise AssertionError", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    settings = {"train_per_person": 0.5, "resolution": (10, 8)}
    page.open_experiment(
        replace(page.session.experiment, external_methods=("named_in_file:Method",), **settings)
    )
    page.complete_jobs()
    assert page.app.table[0].value.iloc[2, 1].startswith("Not run")
    page.edit_controls(panel="images", methods=["eigenfaces"])
    assert page.session.experiment.external_methods == ()


def test_every_error_opens_with_the_models_of_its_split(page):
    page.edit_controls(repeats=4, train_per_person=2, panel="images", corruption_percent=40)
    page.edit_controls(view="errors")
    page.complete_jobs()
    evaluation = page.session.results.get_evaluation()
    errors = find_frequent_misclassifications(
        evaluation.results, "eigenfaces", evaluation.plan, 999
    )
    index, error = next(
        item for item in enumerate(errors) if item[1].split_index > 0 and item[0] >= 10
    )
    page.edit_controls(error_page=index - index % 10)
    page.click_button(f"faces.explain_error.{index % 10}")
    wait_for_models(page)
    assert find_control(page.app, "faces.split_number").value == error.split_index + 1
    card_texts = [
        element.value
        for element in page.app.markdown
        if "✗" in element.value or "✓" in element.value
    ]
    assert card_texts[0] == f":red[✗ {escape_markdown(error.predicted_label)}]"
    assert f"**{escape_markdown(error.true_label)}**" in get_markdown_text(page)


def test_next_error_reaches_a_later_split(page):
    select_noise_set(page)
    page.edit_controls(methods=["eigenfaces"], repeats=6, train_per_person=5)
    splits = page.session.results.get_evaluation().plan.splits
    image_index = next(
        split.test_indices[0]
        for split in splits
        if split.test_indices[0] != splits[0].test_indices[0]
    )
    expected_split = next(split for split in splits if image_index in split.test_indices)
    select_noise_set(page, outlier_index=image_index)
    page.edit_controls(view="decision")
    wait_for_models(page)
    page.click_button("recognition.next_error")
    explanation = page.session.experiment.explanation
    assert (explanation.split_number, explanation.probe_number) == (expected_split.repeat + 1, 1)
    assert not page.app.toast


def test_next_error_claims_no_error_only_for_methods_that_ran(page):
    select_noise_set(page)
    page.edit_controls(train_per_person=1, view="decision")
    wait_for_models(page)
    page.complete_jobs()
    page.click_button("recognition.next_error")
    assert page.app.toast[0].value.startswith("Eigenfaces: no error in any split")
    page.edit_controls(methods=["fisherfaces"])
    wait_for_models(page)
    assert page.app.button("recognition.next_error").disabled


def test_picture_without_face_gets_a_warning(page):
    page.edit_controls(view="decision")
    gradient = np.tile(np.arange(200, dtype=np.uint8), (150, 1))
    upload_files(page.app, "recognition.upload", {"wall.png": encode_image(gradient, "PNG")})
    assert page.app.warning[0].value.startswith("No face was detected")
