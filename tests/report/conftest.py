import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    """Fails the test if the page asks for anything but itself, or if its script fails."""
    names = (os.environ.get("COCOGEN_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on PATH or in COCOGEN_CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        opened, faults = browser.new_context(offline=True).new_page(), []
        opened.set_default_timeout(10_000)
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
        opened.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        yield opened
        browser.close()
    assert not faults
