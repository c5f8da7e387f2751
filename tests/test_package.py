"""The package as users get it: built, offline, silent and quick to start."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from tests.clips import at, frame_times_s
from tests.conftest import COMMAND

ROOT = Path(__file__).parents[1]
TRACE = ["strace", "-f", "-qq", "-e", "trace=%network", "-e", "signal=none", "-o"]


def works(*command):
    return shutil.which(command[0]) and not subprocess.run(command, capture_output=True).returncode


def test_the_wheel_runs_the_demo_outside_the_checkout_without_a_network(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert {"py.typed", "NOTICE", "LICENSE"} <= {Path(name).name for name in wheel.namelist()}
    offline = ["unshare", "-n"] if works("unshare", "-n", "true") else []
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([*offline, *COMMAND, "demo", "-o", "out"], cwd=tmp_path, env=environment, check=True)
    table = pd.read_csv(tmp_path / "out/demo.csv")
    assert table.source[0].startswith(str(tmp_path / "site"))
    assert len(table) == 2 * len(frame_times_s(tmp_path / "out/demo.mp4")) == 250


@pytest.mark.skipif(not works(*TRACE, os.devnull, "true"), reason="needs strace")
def test_no_dependency_opens_a_network_socket_or_writes_home(tmp_path):
    def internet_calls(script):
        # Some libraries hold their telemetry back when they see CI, so they are not told.
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home")}
        subprocess.run([*TRACE, "calls", sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
        return [line for line in (tmp_path / "calls").read_text().splitlines() if "AF_INET" in line]

    (tmp_path / "home").mkdir()
    Image.fromarray(at(4.6)).save(tmp_path / "a.jpg")
    assert internet_calls("import socket; socket.socket()"), "the trace can see a socket"
    everything = (
        "import eyeline; eyeline.demo('out'); eyeline.correct('a.jpg', 'out/a.jpg');"
        "eyeline.track('out/a.jpg').save('t.parquet'); eyeline.track_table('out/a.jpg'); eyeline.photos('out')"
    )
    assert internet_calls(everything) == []
    assert not any((tmp_path / "home").iterdir())


def test_help_loads_no_heavy_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"numpy", "cv2", "av", "pandas", "PIL", "ai_edge_litert"}


def test_a_good_run_prints_nothing_but_its_table(tmp_path):
    result = subprocess.run([*COMMAND, "demo", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_doctor(cli):
    result = cli("doctor")
    assert result.exit_code == 0 and "ok  models" in result.stdout
    assert result.stdout.count("What to do") == result.stdout.count("\n--  ")
