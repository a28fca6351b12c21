"""Restoration and eviction of workspaces."""

import random
import threading

import pytest

from pages._ui.server.app import create_app_options
from pages._ui.server.transfers import Download, UploadedFile
from pages._ui.server.workspace import Workspace, WorkspaceRegistry
from prlib.jobs import Job
from tests.browser.apps.example_lab import ExampleSession, Settings

MEGABYTE = 2**20


class RecordingSession(ExampleSession):
    def __init__(self):
        super().__init__()
        self.byte_count = 0
        self.events = []

    def get_byte_count(self):
        return self.byte_count

    def on_page_enter(self):
        self.events.append("enter")

    def on_page_leave(self):
        self.events.append("leave")

    def close(self):
        self.events.append("close")


class RegistryFixture:
    """A registry with a timeout of 1000 s, a budget of 100 MB and a grace period of 10 s."""

    def __init__(self):
        self.seconds = 0
        self.registry = WorkspaceRegistry(1000, 100 * MEGABYTE, 10, lambda: self.seconds)

    def connect(self, token, megabytes=0):
        workspace = self.registry.acquire(token, {})
        workspace.get_session(RecordingSession).byte_count = megabytes * MEGABYTE
        return workspace

    def advance_clock(self, seconds):
        """Let time pass, evict, and return the remaining tokens."""
        self.seconds += seconds
        self.registry.evict_idle_workspaces()
        return set(self.registry.workspaces)


@pytest.fixture
def tabs():
    return RegistryFixture()


def test_snapshots_restore_settings_and_names_but_hold_no_contents():
    workspace = Workspace()
    workspace.language = "zh"
    session = workspace.get_session(ExampleSession)
    session.settings = Settings(count=7)
    session.add_files([UploadedFile("a.png", b"pixels")])
    snapshots = workspace.create_snapshots()
    assert "pixels" not in str(snapshots)

    restored_workspace = Workspace(snapshots)
    restored = restored_workspace.get_session(ExampleSession)
    assert (restored.settings.count, restored.missing_names, restored.files) == (7, ["a.png"], [])
    assert restored_workspace.create_snapshots() == snapshots


@pytest.mark.parametrize(
    "document",
    ["", "{", "[]", '{"settings": {"count": "7"}}', pytest.param('{"x":' + "[" * 10**6, id="deep")],
)
def test_invalid_snapshots_give_the_defaults(document):
    workspace = Workspace({"home": document, "language": document})
    assert workspace.get_session(ExampleSession).settings == Settings()
    assert workspace.language is None


def test_visit_changes_on_navigation_and_reload_but_not_on_rerun():
    workspace = Workspace()
    for document_id, page_name in [(1, "home"), (1, "home"), (2, "home"), (2, "linear")]:
        workspace.document_id = document_id
        workspace.begin_page_run(page_name)
        session = workspace.get_session(RecordingSession)
    assert session.events == ["enter", "leave", "enter", "leave"]


def test_timeout_counts_from_the_last_disconnection(tabs):
    tabs.connect("connected", megabytes=500)
    workspace = tabs.connect("absent")
    tabs.registry.release("absent")
    tabs.advance_clock(999)
    assert tabs.connect("absent") is workspace
    tabs.registry.release("absent")
    assert tabs.advance_clock(999) == {"connected", "absent"}
    assert tabs.advance_clock(1) == {"connected"}


def test_budget_keeps_the_most_recent_workspaces_that_fit(tabs):
    for token, megabytes in [("small", 1), ("old", 60), ("recent", 60), ("huge", 500)]:
        tabs.connect(token, megabytes)
        tabs.registry.release(token)
    assert tabs.advance_clock(9) == {"small", "old", "recent", "huge"}
    assert tabs.advance_clock(1) == {"small", "recent"}


@pytest.mark.parametrize("seed", range(5))
def test_idle_workspaces_never_exceed_the_budget(tabs, seed):
    generator = random.Random(seed)
    connected_tokens = set()
    for _ in range(300):
        token = str(generator.randrange(80))
        tabs.connect(token, generator.choice([0, 0, 5, 70]))
        connected_tokens.add(token)
        if generator.random() < 0.9:
            tabs.registry.release(token)
            connected_tokens.remove(token)
        tokens = tabs.advance_clock(10)
        assert connected_tokens <= tokens
        idle_workspaces = [tabs.registry.workspaces[token] for token in tokens - connected_tokens]
        assert sum(workspace.get_byte_count() for workspace in idle_workspaces) <= 100 * MEGABYTE


def test_eviction_cancels_jobs_and_closes_sessions(tabs):
    workspace = tabs.connect("token")
    session = workspace.get_session(RecordingSession)
    release = threading.Event()
    jobs = [
        session.jobs.start("name", None, lambda _: release.wait()),
        Job(lambda _: release.wait()),
    ]
    workspace.downloads["id"] = Download("key", "name", "text/plain", jobs[1])
    tabs.registry.release("token")

    tabs.advance_clock(1000)

    release.set()
    assert [job.status for job in jobs] == ["cancelled", "cancelled"]
    assert session.events[-1] == "close"
    assert workspace.is_closed


@pytest.mark.parametrize("text", ["-1", "many", "nan"])
def test_invalid_limit_names_its_variable(monkeypatch, text):
    monkeypatch.setenv("PRLIB_IDLE_HOURS", text)
    with pytest.raises(ValueError, match=f"PRLIB_IDLE_HOURS .* got '{text}'"):
        create_app_options()
