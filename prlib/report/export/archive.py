"""In-memory zip archives, for the download and for the Word file."""

import io
import zipfile
from collections.abc import Mapping

_COMPRESSED_SUFFIXES = (".png", ".jpeg", ".docx")


def create_zip(files: Mapping[str, bytes]) -> bytes:
    """Archive `files`, keyed by POSIX path. Formats that are already compressed are stored."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compresslevel=1) as archive:
        for path, content in files.items():
            is_compressed = path.endswith(_COMPRESSED_SUFFIXES)
            compression = zipfile.ZIP_STORED if is_compressed else zipfile.ZIP_DEFLATED
            archive.writestr(path, content, compression)
    return buffer.getvalue()
