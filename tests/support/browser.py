"""Chromium, as found on PATH."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


# Not for the whole session: Playwright keeps an event loop running on the test's thread.
@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is missing: no chromium on PATH")
    with sync_playwright() as playwright:
        # Names resolve to nothing, so the browser can reach loopback only.
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]
        chromium = playwright.chromium.launch(executable_path=path, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A fresh profile. A script error or a breach of the content security policy fails the test."""
    faults = []
    context = browser.new_context()
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield context.new_page()
    context.close()
    assert faults == []
