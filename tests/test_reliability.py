"""Every command under bad inputs, bad places to write, Ctrl-C and `kill -9`."""

import os
import re
import resource
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import eyeline
from eyeline import files
from eyeline.cli import main
from eyeline.errors import InputError
from eyeline.media.sequence import read_depth_m
from eyeline.tables import reader
from tests.commands import LINES, contents, places, stocked, words  # noqa: F401
from tests.conftest import COMMAND
from tests.test_input import huge_png

# These need a camera, a desktop or a browser, and have tests of their own.
ELSEWHERE = {"camera", "pointer", "studio", "study run", "doctor"}
# Each input gets a share of the bad kinds, in turn. A longer fuzzing run gives it all of them.
STRIDE = 1 if "EYELINE_FUZZ_ROUNDS" in os.environ else 4
each_line = pytest.mark.parametrize("line", LINES)


@pytest.fixture(autouse=True)
def _among_inputs(stocked, cli, tmp_path, monkeypatch):
    shutil.copytree(stocked, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(files, "PIPE_PATIENCE_S", 0.01)


def assert_refused(result, name, cause=""):
    *before, last = result.stderr.splitlines() or [""]
    assert result.exit_code == 1 and last.startswith("Error: ") and name in last and cause in last, result.stderr
    assert not any(line.startswith("Error") for line in before)


def huge(path):
    with path.open("wb") as file:
        file.truncate(5 * 10**9)  # sparse


def mistyped(path):
    shutil.copy("gaze.csv" if path.suffix in (".mp4", ".jpg", "") else "clip.mp4", path)


BAD_INPUTS = [
    Path.touch,
    Path.mkdir,
    os.mkfifo,
    huge,
    mistyped,
    lambda path: path.write_bytes(huge_png(60_000)),
    lambda path: path.symlink_to(path.name),
    lambda path: path.symlink_to("/dev/zero"),
]


def test_every_command_has_a_line():
    names = {f"{name} {sub}".strip() for name, each in main.commands.items() for sub in getattr(each, "commands", [""])}
    assert {name for name in names if not any(line.startswith(f"{name} ") for line in LINES)} == ELSEWHERE


@each_line
def test_a_bad_input_is_named_and_nothing_is_written(cli, line):
    before = contents(".")
    for index in places(line, "<"):
        for make in BAD_INPUTS[(LINES.index(line) + index) % STRIDE :: STRIDE]:
            make(bad := Path("bad").with_suffix(Path(words(line)[index]).suffix))
            assert_refused(cli(*words(line, index, bad)), "bad")
            bad.rmdir() if bad.is_dir() else bad.unlink()
    assert contents(".") == before


@each_line
def test_an_output_that_cannot_be_is_refused_before_the_work(cli, line):
    before = contents(".")
    for index in places(line, ">"):
        assert_refused(cli(*words(line, index, f"ada.jpg/{words(line)[index]}")), "ada.jpg")
        for taken in (words(line)[each] for each in places(line, "<")[:1]):
            assert_refused(cli(*words(line, index, taken)), taken)
    assert contents(".") == before


LEFT_OUT = "enrol|log.db|scan <[sr]|demo|swap|identify|rgbd|stereo"


@contextmanager
def no_room():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


# Left out: those that are slow to reach their first write, and those that stop at their log or their clip's end.
@pytest.mark.parametrize("line", [line for line in LINES if ">" in line and not re.search(LEFT_OUT, line)])
def test_a_full_disk_leaves_the_earlier_output(cli, line):
    outputs = [words(line)[index] for index in places(line, ">")]
    for name in outputs:
        if Path(name).suffix and name not in ("shot.jpg", "new.json"):  # which replace no such file
            Path(name).write_text("earlier")
    before = contents(".")
    with no_room():
        result = cli(*words(line))
    assert result.exit_code == 1 and "File too large" in result.stderr
    assert any(name in result.stderr for name in outputs), result.stderr
    assert contents(".") == before


def test_a_full_standard_output():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "fixations", "gaze.csv"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: standard output: cannot be written: No space left on device\n")


def test_an_output_pipe_needs_a_reader(cli):
    os.mkfifo("pipe.csv")
    assert_refused(cli("fixations", "gaze.csv", "-o", "pipe.csv"), "pipe.csv", "no program reads")


@pytest.mark.parametrize(("command", "name"), [("fixations", "gaze.csv"), ("track", "clip.mp4")])
def test_a_pipe_with_a_writer_is_read(cli, command, name, monkeypatch):
    monkeypatch.setattr(files, "PIPE_PATIENCE_S", 30)
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=[Path(name).read_bytes()], daemon=True).start()
    assert cli(command, "pipe").stdout.replace("pipe", name) == cli(command, name).stdout != ""


@pytest.mark.parametrize(
    "name", ["a:b.mp4", "pipe:0", "%d.mp4", "-x.mp4", "a\nb.mp4", "\udcff.mp4", "é" * 120 + ".mp4"]
)
def test_odd_names(cli, name):
    shutil.copy("clip.mp4", name)
    assert cli("track", "-o", f"./{name[:-1]}.csv", "--duration", 0.07, "--", name).exit_code == 0
    assert list(pd.read_csv(f"{name[:-1]}.csv").frame) == [0, 1]


def test_an_error_is_one_line_whatever_the_name(cli):
    assert cli("fixations", "a\n\x1b[2Jb.csv").stderr == "Error: a\\n\\x1b[2Jb.csv: No such file or directory\n"


def test_a_table_that_was_cut_short(cli):
    Path("cut.csv").write_text(Path("gaze.csv").read_text()[:-10])
    assert_refused(cli("fixations", "cut.csv"), "cut.csv", "cut short")
    result = cli("convert", "cut.csv")
    assert_refused(result, "cut.csv", "left out")
    assert len(result.stdout.splitlines()) == 100


def test_bombs(monkeypatch):
    Image.fromarray(np.zeros((7000, 7000), bool)).save("bomb.png")
    with pytest.raises(InputError, match="40 megapixels"):
        read_depth_m(Path("bomb.png"), None)
    with Path("bomb.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)})
    with pytest.raises(InputError, match="damaged"):
        read_depth_m(Path("bomb.npy"), None)
    monkeypatch.setattr(reader, "MAX_ROWS", 99)
    with pytest.raises(InputError, match="limit of 99 rows"):
        eyeline.fixations("gaze.parquet")


@pytest.mark.parametrize(
    "line",
    [
        "track rgbd --fps 1e-308",
        "track rgbd --depth-scale 1e308",
        "track ada.jpg --fov nan",
        "report gaze.csv --start 9999-12-31T23:59:59.9",
    ],
)
def test_absurd_numbers(cli, line):
    assert cli(*line.split()).exit_code in (1, 2)


def test_too_little_memory(cli, monkeypatch):
    monkeypatch.setattr(files, "read_bytes", lambda *_, **__: bytes(2**60))
    assert_refused(cli("fixations", "gaze.csv"), "gaze.csv", "not enough memory")


@pytest.mark.parametrize(
    "line",
    [line for line in LINES if line.split()[0] in ("fixations", "attend", "report", "log", "scene", "convert")]
    + ["study analyse study", "scan ada.jpg -o head.glb"],
)
def test_ctrl_c_ends_what_has_no_part_to_keep(cli, line, monkeypatch):
    """It comes as the first output is about to get its name."""
    before = contents(".")
    monkeypatch.setattr(Path, "replace", lambda *_: signal.raise_signal(signal.SIGINT))
    result = cli(*words(line))
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (130, "Stopped.")
    assert contents(".") == before


def test_kill_leaves_the_earlier_outputs():
    for name in ("t.csv", "seen.mp4"):
        Path(name).write_text("earlier")
    with subprocess.Popen([*COMMAND, "track", eyeline.SAMPLE, "-o", "t.csv", "--overlay", "seen.mp4"]) as child:
        while child.poll() is None and not any(path.stat().st_size for path in Path().glob("t.partial-*")):
            time.sleep(0.01)
        child.kill()
    assert child.returncode == -signal.SIGKILL
    assert Path("t.csv").read_text() == Path("seen.mp4").read_text() == "earlier"


def test_a_target_without_a_place_is_not_quietly_dropped(cli):
    Path("targets.csv").write_text("name,x_m,y_m,z_m\ndoor,1,0,0\ntill,,0,1\n")
    assert_refused(cli("attend", "track.csv", "--targets", "targets.csv"), "targets.csv", "line 3")


def test_a_recording_is_logged_at_the_time_that_it_states(cli):
    with av.open("clip.mp4") as source, av.open("dated.mp4", "w") as copy:
        copy.metadata["creation_time"] = "2024-03-14T09:30:00Z"
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            copy.mux(packet)
    assert cli("watch", "dated.mp4", "--db", "new.db").exit_code == cli("log", "new.db", "-o", "e.csv").exit_code == 0
    assert pd.to_datetime(pd.read_csv("e.csv")["at"]).min() == datetime(2024, 3, 14, 9, 30, tzinfo=UTC)


def test_withdrawing_erases_what_a_killed_analysis_left(cli):
    (draft := Path("study/results/answers.partial-77.csv")).parent.mkdir()
    draft.write_text("P001")
    assert cli("study", "withdraw", "study", "P001").exit_code == 0 and not draft.exists()
