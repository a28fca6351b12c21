"""Only a user's change of the current widget becomes an edit."""

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.i18n import get_language
from tests.support.app_testing import find_control, get_app_workspace

# Maps a name to the widget's options and three values.
CASES = {
    "slider": ({"min_value": 0, "max_value": 9}, [1, 2, 3]),
    "number_input": ({}, [0.5, 1.5, 2.5]),
    "text_input": ({}, ["a", "b", ""]),
    "toggle": ({}, [False, True, False]),
    "selectbox": ({"choices": "abc"}, ["b", "c", "a"]),
    "radio": ({"choices": "abc"}, ["b", "c", "a"]),
    "select_slider": ({"choices": "abc"}, ["b", "c", "a"]),
    "segmented_control": ({"choices": "abc"}, ["b", "c", None]),
    "multiselect": ({"choices": "abc"}, [("b",), ("c", "a"), ()]),
    "pills": ({"choices": "abc", "selection_mode": "multi"}, [("b",), ("c", "a"), ()]),
}


class Model:
    """The session of a page with one control."""

    def __init__(self, widget_name):
        self.widget_name = widget_name
        self.options, self.values = CASES[widget_name]
        self.value = self.values[0]
        self.edits = []
        self.is_visible = True
        self.accepts_edits = True

    def apply_edit(self, value):
        self.edits.append(value)
        if self.accepts_edits:
            self.value = value

    def render(self):
        language = get_language()
        if not self.is_visible:
            return
        options = self.options | {"value": self.value, "on_edit": self.apply_edit, "label": "Label"}
        widget = getattr(st, self.widget_name)
        if "choices" in options:
            render_bound_choice(widget, "key", format_func=lambda x: x + language, **options)
        else:
            render_bound_control(widget, "key", **options)


def render_model(model):
    model.render()


@pytest.fixture(params=CASES)
def model(request):
    return Model(request.param)


@pytest.fixture
def app(model):
    return AppTest.from_function(render_model, args=(model,), default_timeout=60).run()


def edit_control(app, value):
    find_control(app, "key").set_value(list(value) if isinstance(value, tuple) else value).run()


def read_control(app):
    assert not app.exception
    value = find_control(app, "key").value
    return tuple(value) if isinstance(value, list) else value


def test_edits_arrive_once_and_keep_the_widget(app, model):
    widget_key = find_control(app, "key").key
    for value in model.values[1:]:
        edit_control(app, value)
        app.run()
    assert model.edits == model.values[1:]
    assert find_control(app, "key").key == widget_key


@pytest.mark.parametrize("event", ["session_change", "language_change", "hidden", "new_session"])
def test_resent_values_are_not_edits(app, model, event):
    stale_states = app._tree.get_widget_states()
    if event == "language_change":
        get_app_workspace(app).language = "zh"
    elif event == "hidden":
        model.is_visible = False
        app.run()
    elif event == "new_session":
        app = AppTest.from_function(render_model, args=(model,), default_timeout=60)
    model.value = model.values[1]

    for _ in range(3):
        app._run(stale_states)  # `AppTest` has no public way to send an old request.
        model.is_visible = True

    assert model.edits == []
    assert read_control(app) == model.values[1]


def test_refused_edit_is_reverted(app, model):
    model.accepts_edits = False
    edit_control(app, model.values[1])
    assert read_control(app) == model.values[0]
    app.run()
    assert model.edits == [model.values[1]]
