import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from PIL import Image, ImageFile

import eyeline
from eyeline.pipelines import run
from eyeline.pipelines.batch import processes
from tests.clips import person, write_video
from tests.cluster import dask_cluster
from tests.conftest import COMMAND

posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
NAMES = ["1.jpg", "2.jpg", "3.jpg", "4.mp4", "5.mp4", "6.mp4", "7.jpg"]  # the second is bad
PARTNER_S = 4.6  # the sample's left person looks a little below the lens, and so is corrected
BAD = "Error: in/2.jpg: not a video or photo, or too damaged to open\n"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder, and what uninterrupted runs in one process make of it."""
    (folder := tmp_path_factory.mktemp("batch") / "in").mkdir()
    for index, name in enumerate(NAMES):
        if name.endswith("mp4"):
            write_video(folder / name, [person(0, PARTNER_S + (index + step) / 50, 0.5) for step in range(12)])
        else:
            Image.fromarray(person(0, PARTNER_S + index / 25, 0.8)).save(folder / name)
    (folder / "2.jpg").write_text("no")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder.parent)
        eyeline.track("in", on_problem=id).save("tracked/t.csv", jobs=1)
        eyeline.correct("in", "corrected", on_problem=id, jobs=1)
    return folder.parent


@pytest.fixture(autouse=True)
def folder(made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(made / "in", "in")


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that this process has opened."""
    names, open_file = [], run.open_file
    monkeypatch.setattr(run, "open_file", lambda path: names.append(path.name) or open_file(path))
    monkeypatch.setattr(processes, "cores", lambda: 2)
    return names


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


def stopping(files):
    """Options that stop a run in the midst of the file after so many."""
    stop = threading.Event()
    return {"stop": stop, "progress": lambda done, _: done >= files and stop.set(), "on_problem": id, "jobs": 1}


def track_some(files, **options):
    options |= stopping(files)
    del options["jobs"]
    eyeline.track("in", **options).save("out/t.csv", jobs=1)


def until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return found


def test_many_files_give_what_one_stream_does(cli, made):
    assert cli("track", "in", "--jobs", 1).stdout == (made / "tracked/t.csv").read_text()
    assert sorted(contents(made / "tracked")) == ["t.csv", "t.csv.json"]
    assert sorted(contents(made / "corrected")) == [name for name in NAMES if name != "2.jpg"]


def test_track_resumes_and_tries_a_bad_file_again(cli, made, opened):
    track_some(4)
    table = pd.read_csv("out/t.csv")
    assert list(table.source.unique()) == ["in/1.jpg", "in/3.jpg", "in/4.mp4", "in/5.mp4"] and len(table) == 15
    assert json.loads(Path("out/t.csv.json").read_text())["complete"] is False
    opened.clear()
    result = cli("track", "in", "-o", "out/t.csv")
    assert sorted(opened) == ["2.jpg", "5.mp4", "6.mp4", "7.jpg"]
    assert (result.exit_code, result.stderr.endswith(BAD)) == (1, True)
    assert contents("out") == contents(made / "tracked")


@pytest.mark.parametrize("change", ["input", "option", "boxes", "version", "part"])
def test_nothing_stale_is_kept(cli, opened, monkeypatch, change):
    for name in NAMES[3:6]:
        Path("in", name).unlink()
    track_some(2)
    words = {"option": ["--fov", 50], "boxes": ["--boxes", "b.csv"]}.get(change, [])
    Path("b.csv").write_text("source,x0_px,y0_px,x1_px,y1_px\n7.jpg,60,60,180,200\n")
    if change == "input":  # with the same size and time
        before = Path("in/1.jpg").stat()
        Path("in/1.jpg").write_bytes(Path("in/1.jpg").read_bytes().replace(b"JFIF\0\1\1", b"JFIF\0\1\2"))
        os.utime("in/1.jpg", ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "version":
        monkeypatch.setattr("eyeline.pipelines.batch.job.__version__", "9")
    elif change == "part":
        (part,) = Path("out").glob(".*/*.jsonl")
        part.write_bytes(part.read_bytes().replace(b'"ok"', b'"ko"', 1)[:-9])
    opened.clear()
    assert cli("track", "in", "-o", "out/t.csv", *words).stderr.endswith(BAD)
    assert "1.jpg" in opened
    assert Path("out/t.csv").read_text() == cli("track", "in", *words).stdout


def test_correct_keeps_only_the_copies_that_it_wrote(cli, made, opened):
    eyeline.correct("in", "out", **stopping(5))
    assert not Path("out/6.mp4").exists()
    Path("out/1.jpg").write_text("edited")
    Path("out/4.mp4").unlink()
    Path("in/3.jpg").write_text("now bad")
    opened.clear()
    assert cli("correct", "in", "-o", "out").exit_code == 1
    assert set(NAMES) - set(opened) == {"5.mp4"}
    assert contents("out") == {name: data for name, data in contents(made / "corrected").items() if name != "3.jpg"}


@posix
def test_a_disk_that_fills_costs_none_of_the_finished_work(cli, made, opened):
    import resource

    Image.fromarray(person(0, PARTNER_S, 2)).save("in/8.bmp")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        eyeline.correct("in", "out", on_problem=(problems := []).append)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "out/8.bmp: cannot be written" in problems[-1].cause
    opened.clear()
    cli("correct", "in", "-o", "out")
    assert sorted(opened) == ["2.jpg", "8.bmp"] and set(contents("out")) == {*contents(made / "corrected"), "8.bmp"}


def test_workers_get_the_options_boxes_and_names_of_the_whole_folder(cli):
    for name in NAMES[3:6]:
        Path("in", name).unlink()
    shutil.copy("in/1.jpg", "in/1.pgm")  # whose overlay would be called 1.pgm.jpg
    write_video("in/1.mp4", [person(0)] * 2)
    shutil.copy("in/1.jpg", "in/1.pgm.jpg")
    Path("b.csv").write_text("source,x0_px,y0_px,x1_px,y1_px\nelsewhere/in/7.jpg,80,80,240,270\n")
    shared, alone = (cli("track", "in", "--boxes", "b.csv", "--fov", 40, "-q", "--jobs", jobs) for jobs in (2, 1))
    assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr)
    assert shared.stdout.count(",ok,") == 1 and "b.csv: needs a `frame` column for the video in/1.mp4" in shared.stderr
    assert "1.pgm.jpg: is also another output" in cli("track", "in", "--overlay", "seen", "--jobs", 2).stderr


def test_ctrl_c_in_a_program_is_raised_after_the_table_is_written():
    def interrupt(done, _):
        if done == 1 and not tracking.stop.is_set():
            signal.raise_signal(signal.SIGINT)

    tracking = eyeline.track("in", progress=interrupt, on_problem=id)
    with pytest.raises(KeyboardInterrupt):
        tracking.save("t.csv", jobs=1)
    assert pd.read_csv("t.csv").source[0] == "in/1.jpg"


@posix
def test_a_second_run_is_refused_and_a_killed_one_is_cleared_up(cli, made, opened):
    with subprocess.Popen([*COMMAND, "correct", "in", "-o", "out", "-q", "--jobs", "1"]) as first:
        until(lambda: list(Path("out").glob("5.partial-*")))
        first.send_signal(signal.SIGSTOP)
        second = cli("correct", "in", "-o", "out")
        first.kill()
    assert second.exit_code == 1 and "another run is writing it" in second.stderr
    Path("out/notes.partial-1.txt").write_text("not ours")
    cli("correct", "in", "-o", "out")
    assert "4.mp4" not in opened
    assert contents("out") == contents(made / "corrected") | {"notes.partial-1.txt": b"not ours"}


@posix
def test_processes_give_the_same_though_one_is_killed(made):
    words = ["correct", "in", "-o", "out", "-q", "--jobs", "2"]
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as process:
        draft = until(lambda: next(Path("out").glob("*.partial-*.mp4"), None))
        (worker,) = (child for child in psutil.Process(process.pid).children() if f"-{child.pid}." in draft.name)
        worker.kill()
        assert process.communicate()[1] == BAD
    assert contents("out") == contents(made / "corrected")


def test_a_larger_machine_gets_more_processes(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: processes.cores())
    for cores, gigabytes, videos, photos, jobs in [
        (3, 64, 99, 0, 1), (4, 64, 99, 0, 2), (32, 64, 99, 0, 16), (32, 8, 99, 0, 4), (32, 64, 3, 50, 3),
    ]:  # fmt: skip
        monkeypatch.setattr(processes, "cores", lambda cores=cores: cores)
        monkeypatch.setattr(processes, "_memory_bytes", lambda gigabytes=gigabytes: gigabytes * 1e9)
        assert processes.suited_jobs(videos, photos) == jobs


def test_a_changed_photo_is_decoded_once(monkeypatch):
    decodes, prepare = [], ImageFile.ImageFile.load_prepare
    monkeypatch.setattr(ImageFile.ImageFile, "load_prepare", lambda image: decodes.append(1) or prepare(image))
    eyeline.correct("in/1.jpg", "out.jpg")
    assert Path("out.jpg").read_bytes() != Path("in/1.jpg").read_bytes() and len(decodes) == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in -o t.csv --jobs 2 --identity", "one memory of people"),
        ("in -o t.csv --jobs 2 --show", "from one process"),
        ("in -o t.csv --jobs 2 --cluster 127.0.0.1:1", "not both"),
        ("in/1.jpg -o t.csv --cluster 127.0.0.1:1", "files of a folder"),
        ("in --cluster 127.0.0.1:1", "give -o"),
        ("in -o new/t.xlsx", "should end in"),
        ("in -o in/1.jpg/t.csv", "cannot be written"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, words, cause):
    result = cli("track", *words.split())
    assert result.exit_code == 1 and cause in result.stderr and list(contents(".")) == ["in"]


def test_a_scheduler_that_is_not_there(cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("eyeline.pipelines.batch.cluster.CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = cli("track", "in", "-o", "t.csv", "--cluster", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert result.exit_code == 1 and "no Dask scheduler answers" in result.stderr and list(contents(".")) == ["in"]


@posix
@pytest.mark.filterwarnings("ignore")
def test_a_cluster_gives_the_same_though_a_worker_is_killed(cli, made, tmp_path_factory):
    pytest.importorskip("distributed")
    with dask_cluster(2, tmp_path_factory.mktemp("elsewhere")) as (client, workers):
        address = client.scheduler.address

        def kill_a_busy_one():
            draft = until(lambda: next(Path("seen").glob("*.partial-*.mp4"), None))
            next(worker for worker in workers if f"-{worker.pid}-" in draft.name).kill()

        (killer := threading.Thread(target=kill_a_busy_one)).start()
        result = cli("track", "in", "-o", "out/t.csv", "--overlay", "seen", "--cluster", address, "-q")
        killer.join()
        assert [worker.poll() for worker in workers].count(-signal.SIGKILL) == 1
        assert result.stderr == BAD and contents("out") == contents(made / "tracked")
        assert contents("seen").keys() == contents(made / "corrected").keys()

        assert cli("correct", "in", "-o", "fixed", "--cluster", address, "-q").stderr == BAD
        assert contents("fixed") == contents(made / "corrected")

        # A path that means another folder to each process stands in for a disk that is not shared.
        if Path("/proc/self/cwd").exists():
            result = cli("track", "/proc/self/cwd/in", "-o", "t.csv", "--cluster", address)
            assert result.exit_code == 1 and "workers need the same paths" in result.stderr
        client.run(exec, "import eyeline.version; eyeline.version.__version__ = '0.0.1'")
        result = cli("track", "in", "-o", "t.csv", "--cluster", address)
        assert result.exit_code == 1 and "has eyeline 0.0.1" in result.stderr and not Path("t.csv").exists()
