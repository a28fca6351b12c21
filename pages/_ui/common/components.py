"""Custom components whose code is an ES module on the static mount."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from pages._ui.server.static_files import UI_DIRECTORY


def create_component(
    name: str,
    module_path: str,
    *,
    html_path: str | None = None,
    css_paths: Sequence[str] = (),
    isolate_styles: bool = True,
) -> Callable[..., Any]:
    """Define a component. All paths are relative to ``pages/_ui``.

    Args:
        name: Name of the component.
        module_path: The module whose default export renders the component. It may import other
            modules by relative path.
        html_path: The component's initial markup.
        css_paths: Stylesheets. They are sent with the markup, so it never appears unstyled.
        isolate_styles: Whether to mount the component in a shadow root.

    Returns:
        The function that renders the component, as from `st.components.v2.component`.
    """

    def read_text(path: str) -> str:
        return (UI_DIRECTORY / path).read_text(encoding="utf-8")

    definition: dict[str, Any] = {
        "js": f'export {{ default }}\nfrom "prlib/{module_path}";',
        "html": read_text(html_path) if html_path else None,
        "css": "\n".join(map(read_text, css_paths)) or None,
        "isolate_styles": isolate_styles,
    }

    def render_component(**options: Any) -> Any:
        # The registry belongs to the runtime, which need not exist when this module is imported.
        return st.components.v2.component(name, **definition)(**options)

    return render_component
