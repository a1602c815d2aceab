import os
import shutil
import socket

import pytest
from playwright.sync_api import sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def chromium():
    names = (os.environ.get("COCOGEN_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on PATH or in COCOGEN_CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """Fails the test if the page asks for anything but itself, or if its script fails."""
    opened, faults = chromium.new_context(offline=True).new_page(), []
    opened.set_default_timeout(10_000)
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
    opened.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
    yield opened
    for context in chromium.contexts:
        context.close()
    assert not faults


class InChromium:
    def __init__(self, page):
        self._page = page

    def open(self, file, width):
        self._page.set_viewport_size({"width": width, "height": 900})
        self._page.goto(file.as_uri())

    def run(self, script):
        return self._page.evaluate(f"() => {{ {script} }}")

    def screenshot(self):
        return self._page.screenshot()


class InFirefox:
    """Its window can't be as narrow as a phone, so a page stands in a frame."""

    def __init__(self, driver):
        self._driver = driver

    def open(self, file, width):
        frame = f'<iframe src="{file.name}" style="border: 0; width: {width}px; height: 900px"></iframe>'
        (outer := file.with_name(f"frame-{file.name}")).write_text(frame)
        self._driver.switch_to_frame()
        self._driver.navigate(outer.as_uri())
        self._driver.switch_to_frame(0)

    def run(self, script):
        return self._driver.execute_script(script, sandbox=None)

    def screenshot(self):
        return self._driver.screenshot(format="binary", full=False)


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    names = (os.environ.get("COCOGEN_FIREFOX", "firefox-esr"), "firefox")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Firefox is not on PATH or in COCOGEN_FIREFOX")
    from marionette_driver.marionette import Marionette

    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    # With a proxy that is not there, Firefox reaches nothing.
    offline = {"network.proxy.type": 1, "network.proxy.socks": "127.0.0.1", "network.proxy.socks_port": 9}
    offline |= {"network.proxy.socks5_remote_dns": True, "network.proxy.failover_direct": False}
    driver = Marionette(
        port=port,
        bin=os.path.realpath(program),
        headless=True,
        prefs=offline,
        workspace=str(folder),
        gecko_log=str(folder),
    )
    driver.start_session()
    driver.set_window_rect(width=1320, height=1000)
    yield driver
    driver.cleanup()


@pytest.fixture(params=["page", "firefox"], ids=["chromium", "firefox"])
def browser(request):
    """For what must work in both. It opens a file, and runs a script in it."""
    return {"page": InChromium, "firefox": InFirefox}[request.param](request.getfixturevalue(request.param))
