"""A real studio on loopback, and a Chromium page on it. Import both fixtures."""

import threading
from contextlib import contextmanager
from queue import Queue

import pytest

import eyeline


@contextmanager
def running(source=eyeline.SAMPLE, **options):
    stop, urls = threading.Event(), Queue()
    options |= {"port": 0, "browser": False, "stop": stop, "on_ready": urls.put}
    server = threading.Thread(target=eyeline.serve, args=[source], kwargs=options)
    server.start()
    try:
        yield urls.get(timeout=60)
    finally:
        stop.set()
        server.join()


@pytest.fixture
def studio(home):
    """Its address, which ends in a slash. The sample clip is its camera."""
    with running() as url:
        yield url


@pytest.fixture
def page(browser):
    """A script's error, or a request to anywhere but loopback, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(30_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "blob:", "data:")) or faults.append(r.url))
        yield page
    assert not faults
