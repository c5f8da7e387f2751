"""`watch --db`: its events, and that none is lost or doubled."""

import json
import random
import resource
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager
from datetime import datetime

import av
import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

import eyeline
from eyeline.looks import Looks, Tracks, Views
from eyeline.measures.log import digest
from eyeline.pipelines.log import log, opened
from eyeline.scene import TEMPLATES
from eyeline.store import changes, schema
from eyeline.store.address import address_of
from eyeline.store.courier import Courier
from eyeline.store.database import Database
from eyeline.store.migrations import VERSION_TABLE
from eyeline.store.spool import Spool
from tests.clips import RATE, person, write_video
from tests.conftest import COMMAND
from tests.postgres import PASSWORD, postgres  # noqa: F401
from tests.shop import fill, shoppers

DAY_S = 86_400


@pytest.fixture
def server(postgres):
    return postgres


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    return str(tmp_path / "a.db") if request.param == "sqlite" else request.getfixturevalue("server").new_url()


@pytest.fixture(scope="module")
def glances(tmp_path_factory):
    """A look every 1.6 s."""
    images = ([person(0, 3.6, 0.6)] * 15 + [person(0, 0.4, 0.6)] * 25) * 6
    return write_video(tmp_path_factory.mktemp("glances") / "glances.mp4", [each[:268, :240] for each in images])


def rows(db):
    """What is in the database itself, without delivering anything."""
    with closing(Database(address_of(db))) as database, database.reading() as connection:
        return pd.DataFrame(connection.execute(select(schema.events)).mappings())


def keys(events):
    return Counter((event["kind"], event["camera"], event["start_s"], event["end_s"] or 0) for event in events)


def stored_keys(db):
    return keys(rows(db).query("kind != 'heat'").fillna({"end_s": 0}).to_dict("records"))


def summed(db, since_s=0, until_s=4e9):
    with opened(db) as database, database.reading() as connection:
        return digest(connection, since_s, until_s)


def events_of(pattern):
    """At 20 frames/s, a letter is that region, `.` a look elsewhere, `-` a blink and a space no face."""
    tracks, events = Tracks(Looks(Views("a")), {"shelf": (1.0, 1.0)}, memory_s=4), []
    for index, mark in enumerate(pattern):
        on = eyeline.Look("eyes", "shelf", (0.5, 0.25), 0.1, mark)
        face = eyeline.Face(
            0,
            "ok",
            None,
            eyeline.Head(0, 0, 0, (0, 0, 1)),
            None,
            look={"-": None, ".": eyeline.Look("eyes")}.get(mark, on),
        )
        events += tracks.update(eyeline.Observation("", index, index / 20, () if mark == " " else (face,), None))
    return events, tracks


def test_a_blink_or_a_stray_frame_splits_no_visit_and_a_look_away_does():
    events, tracks = events_of("..AAAA--AABAAA" + "BBBB" + "...." + "BB" + "-" * 20 + "BBB")
    visits = [(each.region, each.start_s, each.end_s) for each in events + tracks.close() if each.kind == "visit"]
    assert visits == [("A", 0.1, 0.7), ("B", 0.7, 0.9), ("B", 1.1, 1.2), ("B", 2.2, 2.35)]


def test_a_passer_by_is_reported_once_when_they_have_gone():
    events, tracks = events_of("." + "A" * 21 + " " * 40 + "." + " " * 90)
    assert [each.kind for each in events] == ["view", "visit", "heat", "pass"] and not tracks.close()
    assert events[2].shares_s == {"16,8": 1.05}
    assert (events[3].duration_s, events[3].views, events[3].viewing_s) == (3.1, 1, 1.0)


def test_the_log_has_what_was_printed_and_agrees_with_the_track_table(cli, db, tmp_path):
    shelf = TEMPLATES["shelf"]
    result = cli(
        "watch", eyeline.SAMPLE, "--scene", shelf, "--db", db, "--computer", "till", "--start", "2026-03-14T09:30Z"
    )
    assert result.exit_code == 0
    assert keys(map(json.loads, result.stdout.splitlines())) == stored_keys(db)
    table = rows(db)
    assert set(table.kind) == {"start", "end", "view", "visit", "pass", "heat", "health"}
    assert table.track.notna().equals(table.face_id.notna()) and table.track.nunique() == 2
    assert table["at"].min() == datetime.fromisoformat("2026-03-14T09:30Z").timestamp()

    found, tracked = summed(db), eyeline.track_table(eyeline.SAMPLE, scene=shelf)
    assert found.heat[0].weights_s.sum() == pytest.approx(tracked.surface.count() / RATE, abs=0.1)
    assert found.regions.dwell_s[0] == pytest.approx((tracked.region == found.regions.region[0]).sum() / RATE, rel=0.15)
    assert found.totals["viewing_s"] == pytest.approx(eyeline.audience(tracked, scene=shelf).summary.attention_s[0])
    assert found.cameras[["computer", "state", "mean_frames_per_s"]].values.tolist() == [
        ["till", "stopped", pytest.approx(RATE)]
    ]
    assert cli("report", db, "-o", "r.html", "--until", "2026-03-15", "--tables", "t").exit_code == 0
    page = (tmp_path / "r.html").read_text()
    assert 'class="heat"' in page and "s3cr" not in page and pd.read_csv("t/log-audience.csv").viewers[0] == 2
    assert cli("report", db, "-o", "r.html", "--since", "2026-03-16").exit_code == 0
    assert "Nobody was seen" in (tmp_path / "r.html").read_text()


def test_a_plain_watch_is_as_it_was_and_starts_light(glances, home):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "watch", glances, "--duration", "1"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [list(json.loads(line)) for line in result.stdout.splitlines()] == 2 * [
        ["kind", "camera", "face_id", "start_s", "end_s", "duration_s"]
    ]
    assert not any(f"| {name}" in " ".join(result.stderr.split()) for name in ("pandas", "sqlalchemy", "alembic"))
    assert not any(home.iterdir())


def test_db_alone_is_the_default_file(cli, glances, home):
    assert "no such file" in cli("log").stderr and not any(home.iterdir())
    assert cli("watch", glances, "--duration", "1", "--db").exit_code == 0
    assert "is also an input" in cli("watch", glances, "--db", "-o", home / "log.db").stderr
    assert cli("log", "-o", "all.csv").exit_code == 0
    assert sorted(pd.read_csv("all.csv").kind) == ["end", "health", "health", "pass", "start"]


def test_after_a_kill_each_printed_event_is_there_once(db, glances):
    with subprocess.Popen([*COMMAND, "watch", glances, "--db", db], stdout=subprocess.PIPE) as process:
        lines = [process.stdout.readline() for _ in range(4)]
        process.kill()
        printed = keys(map(json.loads, lines + process.stdout.readlines()))
    assert process.returncode == -9 and printed <= stored_keys(db)
    log(db)
    assert printed <= stored_keys(db) and set(stored_keys(db).values()) == {1}


def test_what_is_delivered_twice_counts_once(db):
    records = list(shoppers(30, 1e9, 600))
    fill(db, records[:50])
    with closing(Spool(address_of(db).spool)) as spool:  # as if killed between the commit and the spool's clearing
        spool.add(records)
    assert summed(db).totals["passers_by"] == 30 and len(rows(db)) == len(records) - 2


def test_events_wait_while_the_server_is_away(server, cli, glances, home, caplog):
    url = server.new_url().replace("postgresql:", "postgres:")
    server.stop()
    try:
        result = cli("watch", glances, "--duration", "3", "--db", url)
        assert result.exit_code == 1 and "wait on this disk" in result.stderr
        assert "s3cr" not in result.output + caplog.text
        assert not any(b"s3cr" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    finally:
        server.start()
    reported = [json.loads(line) for line in result.stdout.splitlines()]
    for number, event in enumerate(eyeline.watch({"again": glances}, db=url)):
        reported.append(event.values())
        if number in (1, 8):
            (server.stop if number == 1 else server.start)()
    assert len(reported) > 18 and keys(reported) == stored_keys(url)


def test_devices_that_start_at_once_share_one_schema(db, tmp_path):
    script = (
        "import sys, alembic.command, psycopg; from tests.shop import *; print(flush=True); input()\n"
        "fill(sys.argv[1], shoppers(200, 1e9, 600, computer=sys.argv[2]))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    computers = [subprocess.Popen([sys.executable, "-c", script, db, name], **pipes) for name in "ab"]
    assert [computer.stdout.readline() for computer in computers] == [b"\n"] * 2
    for computer in computers:
        computer.stdin.write(b"\n")
    assert [(computer.communicate(), computer.returncode)[1] for computer in computers] == [0, 0]
    assert summed(db).totals["passers_by"] == 400
    with opened(db) as database, database.writing() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
        connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999_later'"))
    with pytest.raises(eyeline.InputError, match="newer eyeline"):
        list(eyeline.watch(eyeline.SAMPLE, db=db))


def test_totals_equal_the_events_over_any_period_and_after_expiry_and_erasure(db):
    start_s, rng = time.time() - 60 * DAY_S, random.Random(1)
    fill(db, [*shoppers(300, start_s, 59 * DAY_S), *shoppers(30, start_s, 600, computer="other")])

    def check(since_s=0, until_s=4e9):
        found, table = summed(db, since_s, until_s), rows(db).query("@since_s <= at < @until_s")
        assert found.totals["passers_by"] == found.periods.passers_by.sum() == (table.kind == "pass").sum()
        seconds = pytest.approx(table.duration_s[table.kind == "view"].sum())
        assert found.totals["viewing_s"] == seconds == sum(each.weights_s.sum() for each in found.heat)

    for _ in range(4):
        check(start_s + rng.uniform(0, 600), start_s + rng.uniform(1, 60) * DAY_S)
    Courier(address_of(db), "till", keep_s=40 * DAY_S).close()
    assert set(rows(db).query("at < @start_s + 20 * @DAY_S").computer) == {"other"}
    check()
    assert log(db, keep_days=20.5).expired and rows(db)["at"].min() > start_s + 39.5 * DAY_S
    with opened(db) as database, database.writing() as connection:
        assert changes.erase(connection, schema.events.c.track == "till-298") == 4
    check()
    log(db, keep_days=0)
    with opened(db) as database, database.reading() as connection:
        assert not connection.execute(select(schema.totals)).all()


def test_a_log_that_cannot_be_used_is_refused_without_its_password(server, cli, tmp_path):
    url = server.new_url()
    (tmp_path / "notes.db").write_text("not a database" * 20)
    for db, cause in {
        url.replace(PASSWORD, "s3cr-wrong"): "authentication failed",
        f"{url}_absent": "does not exist",
        f"{url}?password=a@s3cr": "%40",
        url.replace("postgresql", "mysql"): "cannot be read",
        url.replace("://", ":/"): "cannot be read",
        "notes.db": "not a database",
    }.items():
        for words in (["watch", eyeline.SAMPLE, "--db", db], ["report", db], ["log", db]):
            result = cli(*words)
            assert result.exit_code == 1 and cause in result.stderr and "s3cr" not in result.output


def test_a_disk_that_fills_gives_a_clear_error_and_loses_nothing_printed(tmp_path, glances):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    db = fill(tmp_path / "a.db", shoppers(1, 1e9, 1))
    result = subprocess.run([*COMMAND, "watch", glances, "--db", db], capture_output=True, text=True, preexec_fn=limit)
    assert result.returncode == 1 and "the disk may be full" in result.stderr and "Traceback" not in result.stderr
    log(db)
    assert result.stdout and keys(map(json.loads, result.stdout.splitlines())) <= stored_keys(db)


def test_a_spool_with_no_room_says_so(tmp_path):
    with closing(Spool(tmp_path / "a")) as spool, pytest.raises(eyeline.EyelineError, match="the disk is full"):
        spool._db.execute("PRAGMA max_page_count = 5")
        spool.add(list(shoppers(50, 1e9, 1)))
    with closing(sqlite3.connect(tmp_path / "a")) as file:
        assert file.execute("SELECT count(*) FROM waiting").fetchone() == (0,)


@contextmanager
def camera():
    """An HTTP stream on loopback that is there while its `on` is set."""

    def serve():
        while not done.is_set():
            try:
                with listener.accept()[0] as peer, peer.makefile("wb", 0) as file:
                    if on.is_set() and peer.recv(4096):
                        file.write(b"HTTP/1.0 200 OK\r\n\r\n")
                        play(file)
            except (OSError, av.FFmpegError):
                continue

    def play(file):
        with av.open(file, "w", "mpegts") as out:
            video = out.add_stream("libx264", RATE, {"preset": "ultrafast", "tune": "zerolatency", "g": "5"})
            video.cctx.height, video.cctx.width = image.shape[:2]
            while on.is_set() and not done.wait(1 / RATE):
                out.mux(video.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))

    on, done, image = threading.Event(), threading.Event(), person(0).copy()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0.2)
        (thread := threading.Thread(target=serve)).start()
        try:
            yield f"http://me:s3cret@127.0.0.1:{listener.getsockname()[1]}/live", on
        finally:
            done.set()
            thread.join()


def test_an_absent_or_lost_camera_comes_back_and_stops_no_other(tmp_path, home, monkeypatch):
    monkeypatch.setattr("eyeline.looks.vitals.LOST_S", 1.5)
    problems, seen = [], []
    with camera() as (late, late_on), camera() as (steady, steady_on):
        steady_on.set()
        watching = eyeline.watch([late, steady], db=tmp_path / "a.db", on_problem=problems.append)
        (timer := threading.Timer(60, watching.stop.set)).start()
        steps = [late_on.set, late_on.clear, late_on.set, watching.stop.set]
        for event in watching:
            if event.camera == watching.views[0].camera and event.kind == "health" and event.state != "ok":
                seen.append(event.state)
                steps.pop(0)() if steps else None
        timer.cancel()
    assert seen == ["lost", "reconnected", "lost", "reconnected", "stopped"]
    assert watching.views[1].viewing_s > 1 and len(problems) == 1 and "waiting for it" in str(problems[0])
    assert abs(rows(tmp_path / "a.db")["at"] - time.time()).max() < 70
    files = [path for folder in (tmp_path, home) for path in folder.rglob("*") if path.is_file()]
    assert "s3cret" not in str(problems[0]) and not any(b"s3cret" in path.read_bytes() for path in files)


def test_a_camera_that_never_comes_ends_with_the_duration(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"rtsp://me:s3cret@127.0.0.1:{unused.getsockname()[1]}/live"
        logged, plain = cli("watch", url, "--db", "a.db", "--duration", "0.5"), cli("watch", url)
    assert logged.exit_code == plain.exit_code == 1 and "s3cret" not in logged.output + plain.output
    assert logged.stderr.count("refused") == 1 and list(rows("a.db").state)[-1] == "stopped"
