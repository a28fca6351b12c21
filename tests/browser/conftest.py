import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.harness import CHROMIUM_PATH, launch_browser, run_server, wait_for_script_idle
from tests.browser.network import NetworkProxy

TIMEOUT_MS = int(os.environ.get("PRLIB_TEST_TIMEOUT_MS", 60_000))
DEFAULT_CONTEXT_OPTIONS = {"locale": "en-GB", "viewport": {"width": 1366, "height": 768}}

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="session")
def playwright():
    if not CHROMIUM_PATH:
        pytest.skip("chromium is not on PATH, and PRLIB_CHROMIUM is not set")
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(playwright):
    return launch_browser(playwright)


@pytest.fixture(scope="session")
def server(playwright):
    with run_server() as app_server:
        yield app_server


@pytest.fixture
def network(server):
    """A `NetworkProxy` to the shared server. Open pages with ``base_url=network.url``."""
    with NetworkProxy(server.port) as proxy:
        yield proxy


@pytest.fixture
def restartable_server(playwright):
    """A server of the test's own. Open pages with ``base_url=restartable_server.url``."""
    with run_server() as app_server:
        yield app_server


@pytest.fixture
def page_factory(browser, server):
    """A function that opens a URL path in a new browser context.

    Its `base_url` selects another server than the shared one, or a `NetworkProxy`.

    At teardown, the test fails if a page shows a traceback or has requested an external URL.
    """
    pages = []
    request_urls = []
    local_prefixes = ["blob:", "data:"]

    def open_page(path="", base_url=server.url, **context_options):
        local_prefixes.append(base_url)
        page = browser.new_context(**DEFAULT_CONTEXT_OPTIONS | context_options).new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("request", lambda request: request_urls.append(request.url))
        pages.append(page)
        page.goto(f"{base_url}/{path}")
        wait_for_script_idle(page)
        return page

    yield open_page

    tracebacks = []
    for page in pages:
        tracebacks += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert tracebacks == []
    assert [url for url in request_urls if not url.startswith(tuple(local_prefixes))] == []
