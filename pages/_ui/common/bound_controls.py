"""Translated widgets that display a session's value and report the user's edits.

The browser resends the values of all widgets with every rerun, so a value that arrives is not
necessarily an edit. Two rules tell them apart:

1. The server never changes the value of an existing widget. To display another value or other
   options, it replaces the widget with one that has a new, random key.
2. A value is an edit only if it comes from the current widget and differs from that widget's
   previous value, which by the first rule only the user can have changed.

A control's key is also the name of its table in `prlib.locales`. The table has the entries
``label`` and ``help`` and, for a selection widget, one entry per option.
"""

import inspect
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import streamlit as st

from pages._ui.common.i18n import t

KEY_SEPARATOR = "--"
"""Separates a control's key from the random suffix in its widget key."""

# A change of these options can make Streamlit reset the widget's value.
_DOMAIN_OPTION_NAMES = ("min_value", "max_value", "step", "max_chars", "selection_mode")


@dataclass
class _Widget:
    key: str
    value: Any
    domain: object


def render_bound_control(
    widget: Callable[..., Any],
    key: str,
    value: Any,
    on_edit: Callable[[Any], object],
    *,
    label: str | None = None,
    **widget_options: Any,
) -> None:
    """Render an input widget. It returns nothing, because the session holds the value.

    Args:
        widget: Streamlit widget function, such as `st.slider` or `st.toggle`.
        key: Identifies the control, and names its locale table.
        value: The session's current value.
        on_edit: Receives the new value, before the run, when the user changes it. A multiple
            selection is a tuple. If it stores another value or none, the widget shows that.
        label: Translated label, for a control without a locale table.
        **widget_options: Passed to `widget`.
    """
    state_key = f"{key}:widget"
    current = _get_or_replace_widget(key, state_key, value, _describe_domain(widget_options))

    def handle_change() -> None:
        if st.session_state.get(state_key) is not current:
            return
        new_value = st.session_state[current.key]
        if not _is_same_value(new_value, current.value):
            current.value = tuple(new_value) if isinstance(new_value, list) else new_value
            on_edit(current.value)

    if label is None:
        label = t(f"{key}.label")
        widget_options.setdefault("help", t(f"{key}.help"))
    widget(
        label,
        key=current.key,
        on_change=handle_change,
        **_get_value_argument(widget, value, widget_options.get("options", ())),
        **widget_options,
    )


def render_bound_choice(
    widget: Callable[..., Any],
    key: str,
    choices: Iterable[Any],
    value: Any,
    on_edit: Callable[[Any], object],
    **widget_options: Any,
) -> None:
    """Render a selection widget with translated options.

    Args:
        widget: `st.selectbox`, `st.radio`, `st.pills`, `st.segmented_control`, `st.multiselect`
            or `st.select_slider`.
        key: Identifies the control, and names its locale table.
        choices: Option values. Each is labelled by the locale entry ``<key>.<value>``, unless
            `widget_options` has a ``format_func``.
        value: The session's selection: one of `choices`, a tuple of them, or None.
        on_edit: See `render_bound_control`.
        **widget_options: Passed to `render_bound_control`.
    """
    options = list(choices)
    format_option = widget_options.pop("format_func", lambda option: t(f"{key}.{option}"))
    # The labels are fixed now, because Streamlit also formats options after a language change.
    labels = {option: format_option(option) for option in options}
    render_bound_control(
        widget,
        key,
        value,
        on_edit,
        options=options,
        format_func=lambda option: labels.get(option, str(option)),
        **widget_options,
    )


def _get_or_replace_widget(key: str, state_key: str, value: Any, domain: object) -> _Widget:
    """Return the control's widget if it still exists and shows `value`, or else a new one."""
    widget: _Widget | None = st.session_state.get(state_key)
    if (
        widget is None
        or widget.key not in st.session_state
        or widget.domain != domain
        or not _is_same_value(widget.value, value)
    ):
        widget = _Widget(f"{key}{KEY_SEPARATOR}{secrets.token_hex(4)}", value, domain)
        st.session_state[state_key] = widget
    return widget


def _describe_domain(widget_options: dict[str, Any]) -> object:
    """Return what gives a value its meaning. The browser stores a selection as its label."""
    format_option = widget_options.get("format_func", str)
    options = [(option, format_option(option)) for option in widget_options.get("options", ())]
    return options, [widget_options.get(name) for name in _DOMAIN_OPTION_NAMES]


def _is_same_value(first: object, second: object) -> bool:
    """Compare two values. The order of a multiple selection is ignored."""
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return set(first) == set(second)
    return first == second


def _get_value_argument(widget: Callable[..., Any], value: Any, options: Any) -> dict[str, Any]:
    parameter_names = _get_parameter_names(getattr(widget, "__func__", widget))
    if "index" in parameter_names:
        return {"index": None if value is None else options.index(value)}
    if "default" in parameter_names:
        is_multiple = isinstance(value, list | tuple) and value not in options
        return {"default": list(dict.fromkeys(value)) if is_multiple else value}
    return {"value": value}


@cache
def _get_parameter_names(function: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)
