"""Download the ORL faces, on request."""

import hashlib
import time
from http.client import HTTPException
from pathlib import Path
from threading import Lock
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np

from prlib.datasets.faces.face_set import FaceSet
from prlib.datasets.faces.origin import FaceSetOrigin, FunctionReference
from prlib.errors import CorruptFileError, InputError
from prlib.imaging import rescale_to_uint8
from prlib.locales import Message

IDLE_TIMEOUT_SECONDS = 20
TOTAL_TIMEOUT_SECONDS = 600
_MAX_DOWNLOAD_BYTES = 50_000_000
_CHUNK_BYTES = 2**16
_cache_lock = Lock()


def fetch_orl() -> FaceSet:
    """Load ORL at 64×64 from scikit-learn's data directory, downloading it on first use.

    Returns:
        400 images of 40 people, with labels from 1.

    Raises:
        CorruptFileError: If the download has the wrong checksum, or the cached copy is corrupt.
        InputError: If the host is unreachable, times out or refuses the request, or the data
            directory is not writable.
    """
    from sklearn.datasets import fetch_olivetti_faces, get_data_home

    try:
        directory = Path(get_data_home())
        # Two sessions must not read and write the cached copy at the same time.
        with _cache_lock:
            if not is_orl_cached():
                _download_source_file(directory)
            olivetti = fetch_olivetti_faces()
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(
                "files.error.orl_directory", path=error.filename or directory, cause=error.strerror
            ) from error
        raise CorruptFileError("files.error.orl_cache", path=directory) from error
    origin = FaceSetOrigin(
        loader=FunctionReference("prlib.datasets", "fetch_orl"),
        citation=Message("files.citation.olivetti"),
    )
    labels = np.asarray(olivetti.target) + 1
    return FaceSet(rescale_to_uint8(olivetti.images), labels, origin=origin)


def is_orl_cached() -> bool:
    """Return whether `fetch_orl` can load ORL without a download."""
    from sklearn.datasets import get_data_home

    return any(Path(get_data_home()).glob("olivetti*.pkz"))


def _download_source_file(directory: Path) -> None:
    """Save the file where scikit-learn looks for it, because its own download has no timeout."""
    from sklearn.datasets._olivetti_faces import FACES

    try:
        contents = _read_url(FACES.url)
    except HTTPError as error:
        raise InputError("files.error.orl_status", status=error.code) from error
    except (OSError, HTTPException) as error:
        if isinstance(getattr(error, "reason", error), TimeoutError):
            raise InputError("files.error.orl_timeout") from error
        raise InputError("files.error.orl_unreachable") from error
    if hashlib.sha256(contents).hexdigest() != FACES.checksum:
        raise CorruptFileError("files.error.orl_checksum")
    (directory / FACES.filename).write_bytes(contents)


def _read_url(url: str) -> bytes:
    deadline = time.monotonic() + TOTAL_TIMEOUT_SECONDS
    contents = bytearray()
    with urlopen(url, timeout=IDLE_TIMEOUT_SECONDS) as response:
        while len(contents) < _MAX_DOWNLOAD_BYTES and (chunk := response.read1(_CHUNK_BYTES)):
            if time.monotonic() > deadline:
                raise TimeoutError
            contents += chunk
    return bytes(contents)
