"""The controls of the integer fields of `ExplanationSettings`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pages._ui.common.bound_controls import render_bound_control
from pages._ui.faces.session import FaceSession


def render_integer_setting(
    session: FaceSession,
    widget: Callable[..., int],
    field_name: str,
    *,
    minimum: int,
    maximum: int,
    **widget_options: Any,
) -> int:
    """Render the control of an integer setting whose range may depend on the face set.

    Args:
        session: The lab's session.
        widget: `st.slider` or `st.number_input`.
        field_name: A field of `ExplanationSettings`.
        minimum: The smallest valid value.
        maximum: The largest valid value.
        **widget_options: Passed to `widget`.

    Returns:
        The session's value, clipped to `maximum` as in the report.
    """
    value = min(getattr(session.settings.selected.explanation, field_name), maximum)
    render_bound_control(
        widget,
        f"recognition.{field_name}",
        value,
        partial(session.edit_explanation, field_name),
        min_value=minimum,
        max_value=maximum,
        **widget_options,
    )
    return value
