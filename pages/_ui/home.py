"""The home page, with one card per lab."""

import streamlit as st

from pages._ui.common.i18n import t
from pages._ui.common.layout import IMAGE_DIRECTORY, create_page, render_page_header

LAB_NAMES = ("linear", "camera", "faces")

render_page_header("home")
st.markdown(t("app.home.introduction"))

for lab_name, column in zip(LAB_NAMES, st.columns(len(LAB_NAMES)), strict=True):
    with column.container(border=True, height="stretch", key=f"card-{lab_name}"):
        st.image(IMAGE_DIRECTORY / f"{lab_name}.svg", width="stretch", alt="")
        st.subheader(t(f"app.{lab_name}.title"), anchor=False)
        st.markdown(t(f"app.{lab_name}.description"))
        st.page_link(
            create_page(lab_name),
            label=t("app.home.open_lab"),
            icon=":material/arrow_forward:",
            icon_position="right",
        )

st.caption(t("app.home.privacy"))
