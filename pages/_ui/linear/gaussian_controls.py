"""The parameters of the Gaussian generator."""

from functools import partial

import streamlit as st
from msgspec.structs import replace

from pages._ui.common.bound_controls import render_bound_choice, render_bound_control
from pages._ui.common.i18n import t
from pages._ui.linear.session import LinearSession
from pages._ui.linear.state import INITIAL_GAUSSIAN_CLASSES, GaussianOptions
from prlib.linear.experiment import MAX_CLASSES, MAX_POINTS, MAX_SEED
from prlib.linear.gaussian import MAX_PARAMETER, GaussianClass

_COUNT_FIELDS = ("size", "test_size")


def render_gaussian_controls(session: LinearSession, options: GaussianOptions) -> None:
    """Render a row of inputs for each class. Every edit draws the points again."""

    def edit_options(field_name: str, value: object) -> None:
        session.load_gaussian(replace(session.state.gaussian, **{field_name: value}))

    def edit_class_count(class_count: int) -> None:
        classes = session.state.gaussian.classes
        edit_options("classes", (classes + INITIAL_GAUSSIAN_CLASSES[len(classes) :])[:class_count])

    def edit_class(class_index: int, field_name: str, value: float) -> None:
        classes = tuple(
            replace(item, **{field_name: value}) if index == class_index else item
            for index, item in enumerate(session.state.gaussian.classes)
        )
        edit_options("classes", classes)

    with st.container(width=660, gap="xsmall"):
        with st.container(horizontal=True):
            render_bound_choice(
                st.segmented_control,
                "linear_page.class_count",
                range(2, MAX_CLASSES + 1),
                len(options.classes),
                session.create_callback(edit_class_count),
                format_func=str,
                required=True,
            )
            render_bound_control(
                st.number_input,
                "linear_page.seed",
                options.seed,
                session.create_callback(edit_options, "seed"),
                min_value=0,
                max_value=MAX_SEED,
                width=150,
            )
        for class_index, distribution in enumerate(options.classes):
            st.markdown(f"**{t('linear_page.gaussian.class', number=class_index + 1)}**")
            with st.container(horizontal=True, gap="xsmall"):
                for field_name in GaussianClass.__struct_fields__:
                    _get_input(field_name)(
                        f"linear_page.gaussian.{field_name}.{class_index}",
                        getattr(distribution, field_name),
                        session.create_callback(edit_class, class_index, field_name),
                    )


def _get_input(field_name: str) -> partial[None]:
    label = t(f"linear_page.gaussian.{field_name}")
    render = partial(render_bound_control, st.number_input, label=label, width=85)
    if field_name in _COUNT_FIELDS:
        return partial(render, min_value=0, max_value=MAX_POINTS, step=10)
    return partial(render, min_value=-MAX_PARAMETER, max_value=MAX_PARAMETER, step=0.5, format="%g")
