"""Fixtures that drive the system's Chromium. A test file imports both:

from browser import chromium, page  # noqa: F401
"""

import os
import shutil

import pytest

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def chromium():
    """One browser for each test file, since Playwright's event loop would upset asyncio tests."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it


@pytest.fixture
def page(chromium):
    """A fresh page. An uncaught script error on it fails the test."""
    errors = []
    with chromium.new_context() as context:
        opened = context.new_page()
        opened.set_default_timeout(15_000)
        opened.on("pageerror", lambda error: errors.append(str(error)))
        yield opened
    assert not errors
