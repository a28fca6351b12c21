"""A driver that applies a seeded random sequence of actions to a page, as an impatient user."""

import random

from tests.browser.harness import reload_page, wait_for_script_idle

_DELAYS_MS = (0, 0, 0, 20, 100, 300)
_MAX_BURST_LENGTH = 3


def run_random_actions(page, actions, check_page, *, seed, burst_count=8, reload_probability=0.25):
    """Apply bursts of actions with random delays and reloads, and check the page after each.

    Args:
        page: The Playwright page.
        actions: Functions of a `random.Random` that act on the page. They should not wait for the
            server, so that they overlap with script runs, and must be valid in every state.
        check_page: The oracle, without arguments. It waits for the lab's jobs, asserts that the
            page's numbers equal the library's for the page's settings, and returns what it read.
            A reload must not change that value.
        seed: Seed of the sequence.
        burst_count: Number of bursts, of one to three actions each.
        reload_probability: Probability of a reload during a burst, and again after its check.
    """
    generator = random.Random(seed)
    history = []
    try:
        for _ in range(burst_count):
            for _ in range(generator.randint(1, _MAX_BURST_LENGTH)):
                action = generator.choice(actions)
                delay_ms = generator.choice(_DELAYS_MS)
                history.append(f"{action.__name__} +{delay_ms} ms")
                action(generator)
                page.wait_for_timeout(delay_ms)
            if generator.random() < reload_probability:
                history.append("reload during the run")
                reload_page(page)
            wait_for_script_idle(page)
            history.append("check")
            state = check_page()
            if generator.random() < reload_probability:
                history.append("reload and check")
                reload_page(page)
                assert check_page() == state
    except Exception as error:
        error.add_note(f"seed={seed}: {'; '.join(history)}")
        raise
