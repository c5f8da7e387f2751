import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import eyeline
from eyeline.cli import main

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# A shell starts background jobs with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

COMMAND = [sys.executable, "-m", "eyeline"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="session")
def data():
    """The public recordings, which are not part of the project."""
    folder = Path(os.environ.get("EYELINE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set EYELINE_DATA to the folder of test recordings")
    return folder


@pytest.fixture(scope="session")
def sample_table():
    return eyeline.track_table(eyeline.SAMPLE)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep named profiles and the like out of the real user's folder."""
    monkeypatch.setenv("EYELINE_HOME", str(folder := tmp_path_factory.mktemp("home")))
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in an empty folder. An exception that would print a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, which reaches for nothing but the pages that it is given."""
    from playwright.sync_api import sync_playwright

    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="session")
def screen():
    """The environment of a process that has a virtual screen."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    pytest.importorskip("tkinter")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24"], stdout=subprocess.PIPE) as server:
        yield os.environ | {"DISPLAY": f":{int(server.stdout.readline())}"}
        server.terminate()
