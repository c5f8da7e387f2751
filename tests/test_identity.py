"""The embedding, `identify`, `--identity` and `forget`."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from alembic import command
from PIL import Image
from sqlalchemy import select

import eyeline
from eyeline.identity import embedding
from eyeline.identity.matching import likeliest, threshold
from eyeline.looks import Passer
from eyeline.picture import ArrayPicture
from eyeline.pipelines import recognise
from eyeline.pipelines.logbook import event_record, source_record
from eyeline.store import migrations, schema
from eyeline.store.address import address_of
from eyeline.store.database import Database
from eyeline.store.spool import Spool
from tests.clips import RATE, person, scene, write_video
from tests.postgres import postgres  # noqa: F401
from tests.shop import fill, shoppers
from tests.test_log import db, rows, server, summed  # noqa: F401

pytestmark = pytest.mark.skipif(not find_spec("face_recognition_models"), reason="needs the identity extra")

SIZE_PX = (480, 272)
TIMES_MS = [100 * index for index in range(1000)]


def view(left=None, right=None, time_s=3.6):
    return scene(
        SIZE_PX, *((person(who, time_s, 0.6), x, 0) for who, x in [(left, 0), (right, 240)] if who is not None)
    )


def clip(path, *spans):
    """Each span is seconds, and who is on the left and on the right. Ten frames a second."""
    images = [image for length_s, *who in spans for image in [view(*who)] * round(10 * length_s)]
    return write_video(path, images, TIMES_MS)


@pytest.fixture(scope="module")
def returning(tmp_path_factory):
    """One comes, the other follows, and the first is back on the other side."""
    return clip(tmp_path_factory.mktemp("clips") / "back.mp4", (1.5, 0), (4.5,), (1.5, 1), (4.5,), (1.5, None, 0))


@pytest.fixture
def gallery(tmp_path):
    for who, name in enumerate(["=eileen", "grace"]):
        (tmp_path / "gallery" / name).mkdir(parents=True)
        Image.fromarray(person(who, 0.4)).save(tmp_path / "gallery" / name / "1.png")
    return tmp_path / "gallery"


def stored(db, table):
    with closing(Database(address_of(db))) as database, database.reading() as connection:
        return connection.execute(select(table)).all()


def test_the_network_gives_what_dlib_gives():
    dlib = pytest.importorskip("dlib")
    embedder, image = embedding.Embedder(), person(1)
    chip = embedding.cut_chip(ArrayPicture(image), eyeline.Tracker().update(image).faces[0].landmarks_px)
    theirs = dlib.face_recognition_model_v1(str(embedding.weights_path())).compute_face_descriptor(chip)
    assert embedder([chip])[0] == pytest.approx(np.array(theirs), abs=1e-5) and embedder([]).shape == (0, 128)


def test_the_chip_follows_a_turned_and_scaled_face():
    points = np.zeros(468, complex)
    points[embedding._ANCHORS] = embedding._PLACES * 80 * np.exp(0.4j) + (200 + 90j)
    assert embedding.chip_window(np.column_stack([points.real, points.imag])) == pytest.approx((200, 90, 80, 0.4))


def test_a_larger_crowd_needs_a_nearer_match_unless_the_person_is_expected():
    face, crowd = np.zeros(128), {number: np.ones(128) for number in range(2, 1000)}
    known = {1: np.eye(128)[0] * (threshold(1) + threshold(1000)) / 2}
    assert likeliest(known, face, set(), None) == likeliest(known | crowd, face, set(), 1) == 1
    assert likeliest(known | crowd, face, set(), None) is likeliest(known, face, {1}, 1) is None


def test_identify_names_photos_and_tracks_and_goes_past_bad_files(cli, gallery, returning, home):
    Path("probes").mkdir()
    shutil.copy(returning, "probes/a.mp4")
    Image.fromarray(view(1, 0)).save("probes/b.jpg")
    Image.fromarray(view()).save("probes/c.jpg")
    Path("probes/d.jpg").write_text("no photo")
    for name in "bc":
        shutil.copy(f"probes/{name}.jpg", gallery / "grace")
    result = cli("identify", "probes", "--gallery", "gallery", "-o", "w.csv")
    assert result.exit_code == 1 and "Named 5 of 5" in result.stderr
    assert all(words in result.stderr for words in ("shows 2 faces", "shows no face", "d.jpg"))
    table = pd.read_csv("w.csv").sort_values(["source", "start_s", "x0_px"])
    assert list(table.name.fillna("")) == ["'=eileen", "grace", "'=eileen", "grace", "'=eileen", ""]
    assert table.start_s.iloc[2] >= 12 and not any(home.iterdir())


def test_a_stranger_is_unknown_and_still_has_a_nearest(gallery, tmp_path):
    shutil.move(gallery / "grace", tmp_path)
    (found,) = eyeline.identify(tmp_path / "grace", gallery)
    assert (found.nearest, found.name, found.match) == ("=eileen", "unknown", False) and found.distance > 0.6


def test_bad_requests_are_refused(cli, gallery, monkeypatch):
    photo = gallery / "grace" / "1.png"
    for words, message in [
        (["identify", photo, "--gallery", photo], "a gallery is a folder"),
        (["identify", photo, "--gallery", photo.parent], "in no person's folder"),
        (["identify", photo, "--gallery", gallery, "-o", gallery / "=eileen" / "1.png"], "is also an input"),
        (["track", photo, "--db", "a.db"], "--identity"),
        (["watch", eyeline.SAMPLE, "--remember-days", "2"], "--identity"),
        (["track", photo, "--identity", "--db", "a.csv", "-o", "a.csv"], "is also an input"),
        (["forget"], "or a photo"),
        (["forget", "1"], "no such file"),
    ]:
        result = cli(*words)
        assert result.exit_code == 1 and message in result.stderr
    monkeypatch.setattr(embedding, "find_spec", lambda name: None)
    assert '".[identity]"' in cli("track", photo, "--identity").stderr


def test_orl_from_one_photo_a_person(data, tmp_path):
    for number in range(1, 9):
        for photo, folder in [(1, "gallery"), (7, "probes")]:
            (tmp_path / folder / f"s{number}").mkdir(parents=True)
            shutil.copy(data / f"orl/s{number}/{photo}.pgm", tmp_path / folder / f"s{number}")
    assert [each.name for each in eyeline.identify(tmp_path / "probes", tmp_path / "gallery")] == [
        f"s{number}" for number in range(1, 9)
    ]


def test_a_person_keeps_their_number_and_counts_once(cli, returning, home, monkeypatch):
    assert cli("track", returning, "--identity", "-o", "t.csv").exit_code == 0 and not any(home.iterdir())
    table = pd.read_csv("t.csv")
    faces = table.dropna(subset="face_id")
    assert faces.groupby("face_id").person.agg(set).tolist() == [{1}, {2}, {1}]
    counted = [eyeline.audience(each).summary.iloc[0] for each in (table, table.drop(columns="person"))]
    assert [each.passers_by for each in counted] == [2, 3]
    assert 0 < counted[0].attention_s == pytest.approx(counted[1].attention_s)
    assert counted[0].viewers == counted[1].viewers - 1
    twice = eyeline.audience(pd.concat([table, table.assign(source="later.mp4")])).summary.iloc[0]
    assert (twice.passers_by, twice.viewers, twice.looks) == (2, counted[0].viewers, 2 * counted[0].looks)
    assert cli("report", "t.csv", "-o", "r.html").exit_code == 0

    template = embedding.Embedder.template
    monkeypatch.setattr(embedding.Embedder, "template", lambda *both: time.sleep(0.3) or template(*both))
    assert eyeline.track_table(returning, identity=True).person.dropna().tolist() == faces.person.tolist()


def test_two_faces_in_a_frame_are_two_people_even_if_they_look_the_same(tmp_path):
    table = eyeline.track_table(clip(tmp_path / "a.mp4", (1, 0), (1.5, 0, 0)), identity=True)
    assert table.groupby("face_id").person.agg(set).tolist() == [{1}, {2}]


def test_whoever_takes_over_a_lost_track_is_checked_again():
    frames, tracker = [view(0)] * 10 + [view()] * 10 + [view(1)] * 10, eyeline.Tracker()
    with recognise.Recognition(60, None).started(print) as recogniser:
        labeller, seen = recognise.Labeller(recogniser), []
        for index, image in enumerate(frames):
            observation = tracker.update(image, index / 10)
            observation = replace(observation, faces=tuple(replace(face, id=0) for face in observation.faces))
            seen += labeller.update(recognise.Frame("", index, ArrayPicture(image)), observation)
        seen += labeller.close()
    people = [face.person for observation in seen for face in observation.faces]
    assert people == sorted(people) and set(people) == {1, 2} and len(seen) == 30
    table = pd.DataFrame({"time_s": np.arange(len(people)) / RATE, "face_id": 0, "person": people, "contact": True})
    for each in (table, table.assign(person=table.person.map({1: "a", 2: "b"}))):
        assert eyeline.audience(each).summary.passers_by[0] == 2


def test_two_devices_that_meet_a_new_person_at_once_agree(db, tmp_path):
    """Each has read the templates, or waits to, before either adds one. Without the lock both would."""
    script = (
        "import sys, time, eyeline; from eyeline.pipelines import recognise as r; choose = r.likeliest\n"
        "r.likeliest = lambda *a, **k: time.sleep(1) or choose(*a, **k)\n"
        "ask = r.Recogniser._person; r.Recogniser._person = lambda *a: (print(flush=True), input(), ask(*a))[2]\n"
        "print(*{e.person for e in eyeline.watch(sys.argv[1], db=sys.argv[2], computer=sys.argv[3], identity=True)})"
    )
    video, pipes = clip(tmp_path / "a.mp4", (1, 0)), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    computers = [subprocess.Popen([sys.executable, "-c", script, video, db, name], **pipes) for name in "ab"]
    assert [computer.stdout.readline() for computer in computers] == [b"\n"] * 2
    for computer in computers:
        computer.stdin.write(b"\n")
    assert [set(computer.communicate()[0].split()) for computer in computers] == [{b"None", b"1"}] * 2
    assert len(stored(db, schema.people)) == 1 and len(stored(db, schema.sightings)) == 2
    assert summed(db).totals["passers_by"] == 1


def test_forget_erases_a_person_their_rows_and_what_waits_in_a_spool(cli, db, returning, gallery, home, tmp_path):
    result = cli("watch", returning, "--identity", "--db", db)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    for kind in ("person", "pass"):
        assert [(each["face_id"], each["person"]) for each in events if each["kind"] == kind] == [
            (0, 1),
            (1, 2),
            (2, 1),
        ]
    before, template = rows(db), stored(db, schema.people)[0].template
    assert summed(db).totals["passers_by"] == 2
    theirs = before[before.face_id.isin([0, 2])]
    late = [{**record, "id": "late" + record["id"]} for record in json.loads(theirs.to_json(orient="records"))]
    with closing(Spool(address_of(db).spool)) as spool:
        spool.add(late[:1])
    # Another program has the file open, as the dashboard would, so closing ours does not clear the write-ahead file.
    with closing(Database(address_of(db))) as other:
        other.check()
        result = cli("forget", "--photo", gallery / "=eileen" / "1.png", "--db", db)
        assert result.exit_code == 0 and f"person 1, with {len(theirs) + 1} rows" in result.stderr
        disk = b"".join(path.read_bytes() for path in [*tmp_path.glob("a.db*"), *home.rglob("*.spool*")])
        assert template[:32] not in disk and not any(key.encode() in disk for key in theirs.id)
    fill(db, late)  # from a computer that was away
    assert set(rows(db).id) == set(before.id) - set(theirs.id) and summed(db).totals["passers_by"] == 1
    assert "holds no person 1" in cli("forget", 1, "--db", db).stderr
    assert cli("forget", 2, "--db", db).exit_code == 0 and set(rows(db).kind) == {"health"}
    assert eyeline.track_table(gallery / "grace", identity=True, db=db).person[0] == 3


def test_a_template_expires_and_leaves_the_file(db, gallery, tmp_path, monkeypatch):
    def met():
        return eyeline.track_table(gallery / "grace", identity=True, db=db).person[0]

    assert (met(), met()) == (1, 1)
    (row,), now_s = stored(db, schema.people), time.time()
    assert row.expires_at == pytest.approx(now_s + 86_400, abs=60)
    monkeypatch.setattr(time, "time", lambda: now_s + 86_401)
    eyeline.log(db)
    assert not stored(db, schema.people) and not any(
        row.template[:32] in p.read_bytes() for p in tmp_path.glob("a.db*")
    )
    assert met() == 2


def test_the_log_counts_those_who_return_as_if_they_had_stayed(tmp_path):
    source = source_record("till", "door", None)

    def digested(name, *passages):
        records = [
            event_record(event, 1e9, "till", source["id"], "run")
            for face_id, (who, start_s, seen_s) in enumerate(passages)
            for more in [{"views": int(seen_s > 0), "viewing_s": seen_s, "shares_s": {"": seen_s} if seen_s else {}}]
            for event in [Passer("pass", "door", face_id, start_s, start_s + 9, 9, person=who, facing="centre", **more)]
        ]
        fill(tmp_path / name, [source, *records])
        return summed(tmp_path / name)

    split = digested("a.db", (1, 0, 0), (2, 5, 1), (None, 8000, 0), (1, 8000, 2), (1, 8100, 3), (2, 9000, 0))
    whole = digested("b.db", (None, 0, 5), (None, 5, 1), (None, 8000, 0))
    assert split.totals == whole.totals and whole.totals["passers_by"] == 3
    pd.testing.assert_frame_equal(split.audience, whole.audience)
    pd.testing.assert_frame_equal(split.periods, whole.periods)


def test_a_log_of_the_first_version_opens_whole(db, tmp_path, monkeypatch):
    fill(new := tmp_path / "new.db", shoppers(20, 1e9, 600))
    stored_v2 = {table: stored(new, table) for table in (schema.sources, schema.events, schema.totals)}
    with monkeypatch.context() as old:
        upgrade = command.upgrade
        old.setattr(migrations, "REVISIONS", ["0001_log"])
        old.setattr(command, "upgrade", lambda settings, _: upgrade(settings, "0001_log"))
        with closing(Database(address_of(db), create=True)) as database, database.writing() as connection:
            assert migrations.revision(connection) == "0001_log"
            for table in stored_v2:
                records = [{k: v for k, v in row._asdict().items() if k != "person"} for row in stored_v2[table]]
                connection.execute(table.insert(), records)
    assert summed(db).totals == summed(new).totals and summed(db).totals["passers_by"] == 20
    assert sorted(stored(db, schema.events)) == sorted(stored_v2[schema.events])


def test_watching_goes_on_while_the_server_is_away(server, cli, tmp_path):
    url, video = server.new_url(), clip(tmp_path / "a.mp4", (1, 0))
    server.stop()
    try:
        result = cli("watch", video, "--identity", "--db", url)
    finally:
        server.start()
    assert result.exit_code == 1 and "nobody is recognised" in result.stderr and '"pass"' in result.stdout
