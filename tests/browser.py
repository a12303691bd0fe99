"""Fixtures that drive the system's Chromium. A test file imports both:

from browser import chromium, page  # noqa: F401
"""

import os
import shutil

import pytest

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    # The first three start hidden pages for every window, which doubles its cost. The flag
    # replaces Playwright's own, from which the others come.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch,"
    "HttpsUpgrades,PaintHolding,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
]


@pytest.fixture(scope="module")
def chromium():
    """One browser for each test file, since Playwright's event loop would upset asyncio tests."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    options = {"executable_path": program, "args": _FLAGS}
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as it:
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
