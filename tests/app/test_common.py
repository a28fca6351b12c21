"""The caches that the pages share."""

import pytest
import streamlit as st

from pages._ui.common.cache import MemoCache, clear_cache, get_or_compute


@pytest.fixture
def session_state(monkeypatch):
    state = {}
    monkeypatch.setattr(st, "session_state", state)
    return state


def test_cache_evicts_least_recently_used_entry():
    cache = MemoCache(max_entries=2)
    for key in "abac":
        cache.get_or_compute(key, key.upper)
    assert [cache.get(key) for key in "abc"] == ["A", None, "C"]


def test_cache_stores_none():
    cache = MemoCache()
    cache.get_or_compute("key", lambda: None)
    assert cache.get_or_compute("key", lambda: "recomputed") is None


def test_retain_removes_entries_that_fail_predicate():
    cache = MemoCache(max_entries=None)
    for key in range(3):
        cache.put(key, str(key))
    cache.retain(lambda key: key != 1)
    assert [cache.get(key) for key in range(3)] == ["0", None, "2"]


def test_session_cache_is_invalidated_by_scope_identity_and_by_clearing(session_state):
    scope = []
    first_value = get_or_compute("name", "key", object, scope=scope)
    assert get_or_compute("name", "key", object, scope=scope) is first_value
    assert get_or_compute("name", "key", object, scope=scope.copy()) is not first_value
    clear_cache("name")
    assert session_state == {}
