"""The import panel of the linear page: data sets, questions, column roles and classes."""

import pytest
from streamlit.testing.v1 import AppTest

from pages._ui.linear import point_upload_state
from pages._ui.linear.point_upload_preview import format_preview
from pages._ui.linear.point_upload_state import CLASS_FILES, PointImport
from prlib.errors import InputError, LimitExceededError
from tests.support.app_testing import TIMEOUT_SECONDS, find_control, upload_files
from tests.support.file_builders import build_npy, build_zip
from tests.support.point_files import INTEGER_LABELS, X

LABELLED_CSV = b"id,a,b,c,class\n1,0.5,1,7,p\n2,1.5,2,8,p\n3,2.5,3,9,q\n4,3.5,5,6,q\n"
AMBIGUOUS_CSV = b"a,b,sex,sick\n0.5,1.5,M,0\n1.5,2,F,0\n2.5,3,M,1\n3.5,5,F,1\n"


def make_class_file(number, width=2):
    rows = (" ".join(f"{number}.{row}{column}" for column in range(width)) for row in range(5))
    return "\n".join(rows).encode()


def get_labels(state):
    return state.selected.select_points().y.tolist()


def render_panel():
    import streamlit as st

    from pages._ui.common.uploader import deliver_uploads
    from pages._ui.linear.point_upload import render_point_upload
    from pages._ui.linear.point_upload_state import PointImport

    deliver_uploads()
    state = st.session_state.setdefault("point_import", PointImport())
    loaded_sets = st.session_state.setdefault("loaded_sets", [])
    render_point_upload(state, lambda points, _name: loaded_sets.append(points))


@pytest.fixture
def app():
    return AppTest.from_function(render_panel, default_timeout=TIMEOUT_SECONDS).run()


def get_canvas_points(app):
    assert not app.exception
    return app.session_state["loaded_sets"][-1]


def test_any_number_of_class_files_are_added_in_turn_and_removed():
    state = PointImport()
    for number in range(1, 8):
        state.add_files([(f"w{number}.txt", make_class_file(number))])
        assert state.selected.labels == tuple(f"w{index}" for index in range(1, number + 1))
        assert state.selected.classes == state.selected.labels[:5]
    state.add_files([("w1.txt", make_class_file(9))])
    state.remove_file("w2.txt")
    assert state.selected.labels == ("w1", "w3", "w4", "w5", "w6", "w7")
    assert state.selected.points.X[0].tolist() == [9.00, 9.01]


def test_labelled_files_of_one_class_join_unlabelled_files():
    state = PointImport()
    state.add_files([("a.csv", b"x,y,class\n1,2,cat\n3,4,cat\n")])
    state.add_files([("dog.csv", b"y,x\n5,6\n")])
    assert get_labels(state) == ["cat", "cat", "dog"]
    assert state.selected.points.X[-1].tolist() == [6, 5]


def test_wide_files_without_labels_are_classes_if_there_are_several():
    state = PointImport()
    state.add_files([(f"w{number}.txt", make_class_file(number, width=4)) for number in (1, 2)])
    state.add_files([("w3.txt", make_class_file(3, width=4))])
    assert list(state.data_sets) == [CLASS_FILES]
    assert state.selected.points.X.shape == (15, 4)


def test_points_and_labels_in_two_files_are_one_data_set():
    state = PointImport()
    state.add_files([("X.npy", build_npy(X)), ("y.npy", build_npy(INTEGER_LABELS))])
    assert get_labels(state) == INTEGER_LABELS


def test_unreadable_file_is_named_and_the_others_are_kept():
    state = PointImport(missing_names=("a.csv", "b.csv"))
    state.add_files([("w1.txt", make_class_file(1))])
    with pytest.raises(InputError, match=r"notes\.txt"):
        state.add_files([("notes.txt", b"hello"), ("w2.txt", make_class_file(2))])
    state.add_files([("a.csv", LABELLED_CSV)])
    assert state.file_names == ("b.csv", "w1.txt", "w2.txt", "a.csv")


def test_total_size_is_limited(monkeypatch):
    monkeypatch.setattr(point_upload_state, "MAX_STORED_MEGABYTES", 1.5 * len(LABELLED_CSV) / 1e6)
    state = PointImport()
    for _ in range(2):
        state.add_files([("a.csv", LABELLED_CSV)])
    with pytest.raises(LimitExceededError):
        state.add_files([("b.csv", LABELLED_CSV)])
    assert state.file_names == ("a.csv",)


def test_preview_shows_roles_and_escapes_text():
    state = PointImport()
    state.add_files([("<i>.csv", LABELLED_CSV.replace(b",p", b",<b>"))])
    (preview,) = state.selected.previews
    assert [column.role for column in preview.columns] == ["unused", *["feature"] * 3, "label"]
    html = format_preview(preview, "en")
    assert '<th data-role="feature">4. c</th>' in html
    assert "<b>" not in html
    assert "<i>" not in html


def test_two_labelled_files_are_two_data_sets(app):
    upload_files(app, "points.upload", {"a.csv": LABELLED_CSV, "b.csv": LABELLED_CSV[:-12]})
    assert len(get_canvas_points(app).y) == 3
    find_control(app, "points.data_set").set_value("a.csv").run()
    assert len(get_canvas_points(app).y) == 4


def test_archive_of_labelled_files_offers_each_but_no_merged_set(app):
    archive = build_zip({"a.csv": LABELLED_CSV, "b.csv": LABELLED_CSV[:-12]})
    upload_files(app, "points.upload", {"both.zip": archive})
    assert not any("merged" in button.label for button in app.button)
    app.button(key="points.candidate.1").click().run()
    assert len(get_canvas_points(app).y) == 3


def test_one_click_answers_a_question_and_reset_restores_it(app):
    upload_files(app, "points.upload", {"a.csv": AMBIGUOUS_CSV})
    assert app.session_state["loaded_sets"] == []
    app.button(key="points.candidate.1").click().run()
    assert get_canvas_points(app).y.tolist() == [0, 0, 1, 1]
    find_control(app, "points.label_source").set_value(("label_column", "sex")).run()
    assert get_canvas_points(app).y.tolist() == list("MFMF")
    app.button(key="points.reset").click().run()
    assert "does not determine" in app.info[0].value


def test_all_selected_features_reach_the_canvas(app):
    upload_files(app, "points.upload", {"a.csv": LABELLED_CSV})
    assert get_canvas_points(app).features == ("a", "b", "c")
    find_control(app, "points.features").select("id").run()
    assert get_canvas_points(app).X[1].tolist() == [2, 1.5, 2, 8]


def test_test_file_is_read_with_the_options_and_the_classes_of_the_training_file():
    state = PointImport()
    state.add_files([("train.csv", AMBIGUOUS_CSV + b"4.5,1,X,1\n")])
    state.set_label_source(("label_column", "sex"))
    state.selected.classes = ("M", "F")
    points = state.read_test_files([("test.csv", AMBIGUOUS_CSV + b"9.5,1,X,0\n")], ("M", "F"))
    assert points.y.tolist() == list("MFMF")
    assert state.file_names == ("train.csv",)


def test_deselecting_a_column_avoids_its_invalid_cell(app):
    upload_files(app, "points.upload", {"a.csv": LABELLED_CSV.replace(b"1.5", b"?")})
    assert "is not a number" in app.error[0].value
    find_control(app, "points.features").unselect("a").run()
    assert get_canvas_points(app).features == ("b", "c")


def test_classes_are_selected_up_to_the_limit_of_the_canvas(app):
    text = "x,y,class\n" + "".join(f"{index}.5,1,c{index}\n" for index in range(7))
    upload_files(app, "points.upload", {"a.csv": text.encode()})
    find_control(app, "points.classes").set_value(["c6", "c1"]).run()
    assert get_canvas_points(app).y.tolist() == ["c1", "c6"]
    find_control(app, "points.classes").set_value([f"c{index}" for index in range(6)]).run()
    assert get_canvas_points(app).y.tolist() == ["c1", "c6"]
