"""Subsampling of the updates for display."""

import pytest

from prlib.linear.trace import select_display_updates


@pytest.mark.parametrize("update_count", [0, 1, 199, 200, 201, 209, 10_000, 100_000])
def test_display_updates_include_first_200_and_last(update_count):
    updates = select_display_updates(update_count).tolist()
    assert updates[:201] == list(range(min(update_count, 200) + 1))
    assert updates == sorted(set(updates))
    assert updates[-1] == update_count
    assert len(updates) < 400
