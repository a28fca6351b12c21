"""Execution of statements in a subprocess with a limited address space."""

import json
import subprocess
import sys

import pytest

from tests.support.paths import PROJECT_ROOT

MEMORY_HEADROOM_BYTES = 300 * 2**20

_SUBPROCESS_SCRIPT = """
import json, resource, sys
from pathlib import Path

setup_code, statements, headroom_bytes = json.load(sys.stdin)
exec(setup_code)
used_page_count = int(Path("/proc/self/statm").read_text().split()[0])
limit_bytes = used_page_count * resource.getpagesize() + headroom_bytes
resource.setrlimit(resource.RLIMIT_AS, (limit_bytes, limit_bytes))
for statement in statements:
    try:
        exec(statement)
        print("accepted")
    except ValueError as error:
        print(error.message.key)
"""


def run_with_memory_limit(setup_code, statements):
    """Execute statements with at most `MEMORY_HEADROOM_BYTES` more memory than the setup used.

    The test is skipped on platforms other than Linux.

    Args:
        setup_code: Python source that runs before the limit is set.
        statements: Python statements, which share the namespace of `setup_code`.

    Returns:
        For each statement, the locale key of the `InputError` that it raised, or ``"accepted"``.
    """
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces RLIMIT_AS")
    statements = list(statements)
    output = subprocess.check_output(
        [sys.executable, "-c", _SUBPROCESS_SCRIPT],
        input=json.dumps([setup_code, statements, MEMORY_HEADROOM_BYTES]),
        text=True,
        cwd=PROJECT_ROOT,
    )
    return dict(zip(statements, output.split(), strict=True))
