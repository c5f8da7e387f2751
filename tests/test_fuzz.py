"""Our parsers, on good files that were spoilt at random. Each gives a result, or one line that names the file."""

import json
import os
import re
import shutil
import warnings
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eyeline
from eyeline.errors import EyelineError
from eyeline.media.calibration import read_calibration, read_intrinsics, read_rig
from eyeline.media.sequence import read_depth_m, still_frames, stills
from eyeline.pipelines.lights import Lights
from eyeline.pipelines.measures import read_recordings
from eyeline.pipelines.period import FIRST_S, LAST_S, moment_s
from eyeline.profile import Profile
from eyeline.reviews.questions import read_questions
from eyeline.scene import TEMPLATES
from eyeline.studies.analysis import rows_of
from eyeline.studies.design import Study
from eyeline.studies.participants import Participant
from eyeline.tables.boxes import Boxes
from tests import test_convert
from tests.commands import stocked  # noqa: F401

ROUNDS = int(os.environ.get("EYELINE_FUZZ_ROUNDS", "10"))
NUMBERS = "nan inf -inf .nan .inf NaN Infinity 1e308 -1e308 1e999 1e-320 1e18 1e9 0 -1 0.5 true null".split()
NUMBERS += ["9" * 30, "9" * 400, "9" * 5000]
JUNK = [*"\"',;\t\n\r\0[]{}=#.-é²٣", "", "[]", "{}", '""', "[" * 3000, "x" * 3000]


def spoilt(text, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        lines, at = text.splitlines(keepends=True) or [""], rng.randrange(len(text) + 1)
        numbers, words = (list(re.finditer(each, text)) for each in (r"-?[0-9][0-9.]*", r'"[^"\n]*"|\[[^][]*\]|\w+'))
        match rng.randrange(8):
            case 0 | 1 | 2 if numbers:
                found = rng.choice(numbers)
                text = text[: found.start()] + rng.choice(NUMBERS) + text[found.end() :]
            case 3 | 4 if words:
                found = rng.choice(words)
                text = text[: found.start()] + rng.choice([*JUNK, *NUMBERS, rng.choice(words)[0]]) + text[found.end() :]
            case 5:
                text = text[:at] + rng.choice(JUNK) + text[at + rng.randrange(3) :]
            case 6:
                lines[rng.randrange(len(lines))] = rng.choice(["", rng.choice(lines)])
                text = "".join(lines)
            case _:
                text = text[:at]
    return text


def finite(*values):
    assert np.isfinite(np.concatenate([np.ravel(value) for value in values]).astype(float)).all()


def sees(camera):
    finite(camera.matrix, camera.distortion, camera.project(np.array([[0.1, 0.1, 1.0]])))


def converts(path):
    eyeline.convert(path, "out.csv", screen_px=(1000, 500), on_problem=str)
    assert not re.search(r",-?inf\b", Path("out.csv").read_text())


def aims(path):
    calibration = Profile.load(path).calibration
    face = eyeline.Tracker(profile=path).update(eyeline.photo.read_rgb(Path("ada.jpg"))).faces[0]
    finite(face.look.screen_px or [] if calibration else [])


def head(name, lines=12):
    return "".join(Path(name).read_text().splitlines(keepends=True)[:lines])


def openface():
    eyeline.convert("track.csv", "openface.csv", to="openface")
    return head("openface.csv", 4)


def sidecar():
    eyeline.track("ada.jpg", scene="scene.toml").save("ada.csv")
    return json.dumps(json.loads(Path("ada.csv.json").read_text()) | {"started_at": "2026-03-14T09:30:00+01:00"})


def analysed():
    rows_of(Participant(Path("study"), "P001"), [], str)


def uncommented(template):
    return re.sub("#.*", "", TEMPLATES[template].read_text())


# A file's name; what reads it; and its good text, if it is not among the commands' inputs.
PARSERS = {
    "gaze.csv": (eyeline.fixations, lambda: head("gaze.csv", 30)),
    "gaze.jsonl": (eyeline.fixations, lambda: head("gaze.jsonl", 30)),
    "reported.csv": (lambda path: eyeline.audience(path), lambda: head("track.csv", 5)),
    "points.csv": (lambda path: eyeline.audience(path), lambda: head("gaze.csv", 20)),
    "heads.csv": (lambda path: eyeline.attend(path, "targets.csv"), lambda: head("track.csv", 4)),
    "exported.csv": (lambda path: eyeline.convert(path, "out.csv", to="openface"), lambda: head("track.csv", 3)),
    "targets.csv": (lambda path: finite(eyeline.attend("track.csv", path).target_probability), None),
    "boxes.csv": (
        lambda path: finite([], *(box.area_px2 for box in Boxes(path).of("clip.mp4", True).get(0, []))),
        None,
    ),
    "lights.csv": (lambda path: finite(Lights.read(path, Path("shoot")).lamps), None),
    "questions.csv": (lambda path: finite(read_questions(path).shown_s), lambda: "q,shown,end\na,0:01,9\nb,1m5s,70\n"),
    **{
        f"{name}.txt": (converts, lambda name=name: getattr(test_convert, name).replace("|", "\t"))
        for name in ("STUDIO_2", "PRO_LAB", "GAZEPOINT", "ASC")
    },
    "openface.csv": (converts, openface),
    "shelf.toml": (eyeline.draw_scene, lambda: uncommented("shelf")),
    "monitors.toml": (eyeline.draw_scene, lambda: uncommented("two-monitors")),
    "me.json": (aims, lambda: re.sub(r'"model_weights": \[.*?\]\]', '"model_weights": null', head("me.json"))),
    "study/study.toml": (lambda path: Study.load(path.parent), None),
    **{
        f"study/participants/P001/{name}.json": (lambda _: analysed(), None)
        for name in ("plan", "dots-001", "trial-001")
    },
    "ada.csv.json": (lambda _: read_recordings("ada.csv"), sidecar),
    "lens.yml": (lambda path: sees(read_calibration(path)), None),
    "rig.yml": (lambda path: sees(read_rig(path, (320, 360), None).right), None),
    "rgbd/intrinsics.txt": (lambda path: sees(read_intrinsics(path, (320, 360))), None),
    "rgbd/rgb.txt": (
        lambda _: list(still_frames("", stills(Path("rgbd/rgb")), 30)),
        lambda: "# colour\n1.00 rgb/0.png\n1.04 rgb/1.png\n",
    ),
}


@pytest.mark.parametrize("name", PARSERS)
def test_a_spoilt_file_is_read_or_refused_by_name(name, stocked, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stocked, tmp_path / "in"))
    (read, make), path, rng = PARSERS[name], Path(name), Random(name)
    good = make() if make else path.read_text()
    path.write_text(good)
    read(path)
    for text in (spoilt(good, rng) for _ in range(ROUNDS)):
        path.write_text(text)  # after a failure, the file that caused it is still there
        try:
            with warnings.catch_warnings(action="error"):
                read(path)
        except EyelineError as error:
            assert re.fullmatch(f".*{re.escape(name)}: .{{1,500}}", str(error))


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("gaze.parquet", eyeline.fixations),
        ("rgbd/depth/0.png", lambda path: read_depth_m(path, None)),
        ("depth.npy", lambda path: read_depth_m(path, None)),
    ],
)
def test_a_damaged_binary_file_is_read_or_refused(name, read, stocked, tmp_path):
    np.save(tmp_path / "depth.npy", np.ones((4, 4)))
    good = (tmp_path / name if name == "depth.npy" else stocked / name).read_bytes()
    path, rng = tmp_path / Path(name).name, Random(name)
    for _ in range(3 * ROUNDS):
        data = bytearray(good)
        data[rng.choice([rng.randrange(len(data)), rng.randrange(100)])] = rng.randrange(256)
        path.write_bytes(data)
        try:
            read(path)
        except EyelineError as error:
            assert str(path) in str(error)


@given(
    st.from_regex(r"[0-9]{1,5}(-?[0-9W]{1,3}){0,2}([T ][0-9:.]{1,12})?(Z|[+-][0-9:]{1,5})?", fullmatch=True) | st.text()
)
def test_a_time_is_in_range_or_refused(text):
    try:
        assert not text or FIRST_S <= moment_s(text, is_end=True) <= LAST_S
    except EyelineError as error:
        assert "a time is written as" in str(error)
