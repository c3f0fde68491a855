"""One server and one browser for all these tests. Each gets an empty workspace and a page of its own."""

import threading
from contextlib import contextmanager

import httpx
import pytest

from benchmarks.console_browser import launched
from flywheel.console.server import ConsoleServer
from flywheel.workspace import Workspace


@contextmanager
def serving(folder, names=()):
    with Workspace(folder) as workspace:
        server = ConsoleServer(workspace, names=names)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("console")) as server:
        yield server


@pytest.fixture
def workspace(server):
    """The one that the server now shows."""
    with Workspace() as opened:
        server.app.state.folder, server.app.state.threads = opened.folder, threading.local()
        yield opened


@pytest.fixture
def client(server, workspace):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        yield client


# Playwright keeps an event loop running on this thread, which other files' tests must not find.
@pytest.fixture(scope="module")
def browser(chromium):
    with launched(chromium) as browser:
        yield browser


@pytest.fixture
def page(browser, server, workspace):
    """Fails its test if a script throws, or the page breaks its content security policy."""
    faults = []
    with browser.new_context(base_url=server.url, viewport={"width": 1366, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults
