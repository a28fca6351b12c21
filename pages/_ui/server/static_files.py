"""The HTML document of every page, and the cacheable mount for ES modules and stylesheets."""

import hashlib
import json
from functools import cache
from pathlib import Path

from starlette.convertors import StringConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route

from pages._ui.server.internals import read_index_html

ROUTE_PREFIX = "_prlib"
"""First path component of the app's own routes, below the base URL path."""
UI_DIRECTORY = Path(__file__).parents[1]

# The Windows registry can map ".js" to "text/plain", so the types are not left to `mimetypes`.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_STARTUP_MODULES = ("common/frontend/connection.js", "common/frontend/replaced_controls.js")
_STYLESHEETS = ("common/layout.css", "common/contrast.css", "common/frontend/uploader.css")


class _PageNameConvertor(StringConvertor):
    regex = r"[^/.]*|index\.html"


def get_static_url(path: str) -> str:
    """Return the URL, relative to any page, of a ``.js`` or ``.css`` file below ``pages/_ui``."""
    return f"./{ROUTE_PREFIX}/static/{_compute_version()}/{path}"


def create_static_routes(base_path: str) -> list[BaseRoute]:
    """Return the routes of the document and of the static files, below the URL path `base_path`."""
    register_url_convertor("page_name", _PageNameConvertor())
    document = _create_document()

    async def send_document(_: Request) -> Response:
        return HTMLResponse(document, headers={"Cache-Control": "no-cache"})

    async def send_static_file(request: Request) -> Response:
        path = request.path_params["path"]
        if path not in _read_static_files():
            raise HTTPException(404)
        # A tab that stayed open through an upgrade still requests the previous version.
        is_current = request.path_params["version"] == _compute_version()
        return Response(
            _read_static_files()[path],
            media_type=_MEDIA_TYPES[Path(path).suffix],
            headers={"Cache-Control": "max-age=31536000, immutable" if is_current else "no-store"},
        )

    return [
        Route(f"{base_path}/{{page_name:page_name}}", send_document),
        Route(f"{base_path}/{ROUTE_PREFIX}/static/{{version}}/{{path:path}}", send_static_file),
    ]


@cache
def _read_static_files() -> dict[str, bytes]:
    return {
        path.relative_to(UI_DIRECTORY).as_posix(): path.read_bytes()
        for path in sorted(UI_DIRECTORY.rglob("*"))
        if path.suffix in _MEDIA_TYPES
    }


@cache
def _compute_version() -> str:
    return hashlib.sha256(repr(_read_static_files()).encode()).hexdigest()[:12]


def _create_document() -> str:
    """Add the import map, the startup modules and the stylesheets to Streamlit's document."""
    import_map = json.dumps({"imports": {"prlib/": get_static_url("")}})
    # Modules run in document order, so these run before Streamlit opens its WebSocket.
    scripts = f'<script type="importmap">{import_map}</script>' + "".join(
        f'<script type="module" src="{get_static_url(path)}"></script>' for path in _STARTUP_MODULES
    )
    # Streamlit appends its styles to the head, and these must follow them to take precedence.
    links = "".join(f'<link rel="stylesheet" href="{get_static_url(p)}">' for p in _STYLESHEETS)
    document = read_index_html()
    for marker, addition in (("<title>", scripts), ("</body>", links)):
        if document.count(marker) != 1:
            raise RuntimeError(f"Streamlit's index.html must contain {marker!r} exactly once.")
        document = document.replace(marker, addition + marker)
    return document
