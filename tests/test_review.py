import threading
from importlib.util import find_spec
from itertools import pairwise

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import eyeline
from eyeline.geometry.planar import Box
from eyeline.pipelines import review
from eyeline.pipelines.review_frames import Footage
from eyeline.reviews import brows, exam, swap
from eyeline.reviews.moments import stretches
from eyeline.reviews.questions import read_questions
from tests.clips import person, scene, write_video

needs_identity = pytest.mark.skipif(not find_spec("face_recognition_models"), reason="needs the identity extra")
needs_learn = pytest.mark.skipif(not find_spec("sklearn"), reason="needs the learn extra")
TIMES_S = np.arange(300) / 5


def film(path, images, **options):
    return write_video(path, images, [200 * index for index in range(len(images))], **options)


def spans(moments, kind):
    return moments.loc[moments["kind"] == kind, ["start_s", "end_s"]].to_numpy()


def face_rows(times_s=TIMES_S, face_id=0, box=(200, 100, 400, 300), **values):
    usual = dict.fromkeys(exam.FIELDS, 0.0) | {"change": 0.05, "brow_height": 20.0}
    return pd.DataFrame(usual | {"time_s": times_s, "face_id": face_id, **Box(*box)._asdict()} | values)


def found(*faces, times_s=TIMES_S):
    readings = pd.concat([*faces, pd.DataFrame({"time_s": times_s})], ignore_index=True)
    moments = exam.Sitting(readings, 60, exam.Rules()).moments()
    return [(moment.kind, round(moment.start_s, 1), round(moment.end_s, 1)) for moment in moments]


def during(start_s, end_s):
    return (start_s <= TIMES_S) & (end_s > TIMES_S)


@settings(max_examples=12)
@given(st.floats(-30, 30), st.floats(-25, 10), st.sampled_from([(30, 0), (-30, 0), (0, -25)]))
def test_a_look_away_is_measured_from_the_persons_own_direction(yaw_deg, pitch_deg, away_deg):
    is_away, reading_deg = during(20, 25) | during(40, 41.5), 10 * np.sin(TIMES_S * 2)
    rows = face_rows(
        gaze_yaw_deg=yaw_deg + np.where(is_away, away_deg[0], reading_deg),
        gaze_pitch_deg=pitch_deg + is_away * away_deg[1],
    )
    assert found(rows) == [("look_away", 20, 25)]


def test_a_wide_screen_widens_the_range():
    assert found(face_rows(gaze_yaw_deg=np.arcsin(np.sin(TIMES_S / 4)) * 16)) == []


def test_a_look_goes_on_while_the_eyes_or_the_face_are_lost():
    rows = face_rows(head_yaw_deg=during(10, 15) * 70.0, gaze_yaw_deg=np.where(during(10, 15), np.nan, 0))
    assert found(rows[~during(12, 13.5)]) == [("look_away", 10, 15)]


def test_lowered_eyes_count_but_blinks_and_narrow_eyes_do_not():
    blinks = np.arange(300) % 4 == 1
    assert found(face_rows(is_shut=1.0 * blinks)) == []
    assert found(face_rows(is_shut=1.0 * during(30, 35))) == [("look_away", 30, 35)]
    assert found(face_rows(is_shut=1.0 * ~blinks)) == []


@pytest.mark.parametrize("box", [(10, 10, 70, 70), (450, 0, 750, 300)])
def test_a_poster_of_any_size_is_nobody(box):
    poster = face_rows(face_id=1, box=box, change=0.001)
    assert found(face_rows()[~during(10, 20)], poster) == [("absent", 10, 20)]


def test_a_poster_does_not_take_the_seat_of_someone_who_is_mostly_away():
    poster = face_rows(face_id=1, box=(10, 10, 70, 70), change=0.001)
    assert found(face_rows()[during(0, 10)], poster) == [("absent", 10, 60)]


@pytest.mark.parametrize(("change", "side_px"), [(0.05, 300), (0.001, 100)])
def test_neither_a_large_visitor_nor_sitting_very_still_loses_the_seat(change, side_px):
    visitor = face_rows(face_id=1, box=(450, 0, 450 + side_px, side_px), gaze_yaw_deg=40.0)[during(5, 11)]
    assert found(face_rows(change=change), visitor) == [("second_face", 5, 11)]


def test_missing_frames_are_a_gap_and_nothing_else():
    kept = ~during(20, 30)
    assert found(face_rows()[kept], times_s=TIMES_S[kept]) == [("gap", 20, 30)]


@given(st.lists(st.booleans(), max_size=40))
def test_stretches_are_long_apart_and_flagged(flags):
    times_s = np.arange(len(flags), dtype=float)
    runs = stretches(times_s, times_s + 1, flags, 3, 2)
    assert all(run[-1] - run[0] >= 2 and all(flags[index] for index in run) for run in runs)
    assert all(b[0] - a[-1] > 2 for a, b in pairwise(runs))


def test_a_nod_is_not_a_frown():
    pitch_deg, frown = 10 * np.sin(TIMES_S), 2.0 * during(30, 36)
    lowering = brows.lowering(pd.Series(20 + 0.3 * pitch_deg - frown), pd.DataFrame({"y": 0.0, "p": pitch_deg}))
    assert lowering.to_numpy() == pytest.approx(frown, abs=0.15)


@pytest.mark.parametrize(
    "text",
    [
        "question,shown,answered\n1,5,90.5\n2,95,3723\n",
        "Midterm\n\nQuestion;Start (s);End (s)\n2;1:35;1:02:03\n\n1;0:05;01:30,5\n",
        "Asked at\tAnswered at\n5 s\t90,5\n1m35s\t1 h 2 min 3 s\n",
        "start_time,end_time\n00:00:05,00:01:30.500\n95,62:03\n",
    ],
)
def test_question_times_as_people_type_them(tmp_path, text):
    (path := tmp_path / "q.csv").write_text(text)
    assert read_questions(path).iloc[:, :3].to_numpy().tolist() == [["1", 5, 90.5], ["2", 95, 3723]]


def test_without_answers_a_question_ends_at_the_next(tmp_path):
    (path := tmp_path / "q.csv").write_text("question,time\na,0:10\nb,1:00\n")
    assert read_questions(path)["answered_s"].tolist() == pytest.approx([60, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("shown,answered\n5,soon\n", "line 2.*'soon'.*mm:ss"),
        ("shown,answered\n1:75,200\n", "line 2.*'1:75'"),
        ("shown,answered\n1,2\n9,5\n", "line 3: the answer comes before"),
        ("shown,answered\n,5\n", "line 2: the question has no time"),
        ("shown,answered\n00:00:00,01:30:00\n01:30:00,02:10:00\n", "line 3.*past the video's end.*spreadsheet"),
        ("a,b\n1,2\n", "no column `shown`"),
        ("shown,answered\n", "0 questions"),
    ],
)
def test_bad_question_times_name_their_cause(tmp_path, text, cause):
    (path := tmp_path / "q.csv").write_text(text)
    with pytest.raises(eyeline.InputError, match=cause):
        read_questions(path, 600)


@pytest.fixture(scope="module")
def exam_video(tmp_path_factory):
    """A poster throughout, a look away from 4 to 8 s, nobody from 11 to 14 s, and a visitor from 17 to 20 s."""
    images = []
    for time_s in TIMES_S[:115].tolist():
        stir = 1 + 0.03 * np.sin(3 * time_s)
        seated = cv2.resize(person(0, 1.4 if 4 <= time_s < 8 else 3.6), None, fx=0.7 * stir, fy=0.7)
        visitor = cv2.resize(person(1), None, fx=0.45, fy=0.45 * stir**3)
        placed = [(person(1, scale=0.35), 0, 0), *[(seated, 160, 20)] * (not 11 <= time_s < 14)]
        images.append(scene((640, 336), *placed, *[(visitor, 460, 60)] * (17 <= time_s < 20)))
    return film(tmp_path_factory.mktemp("exam") / "&amp;exam.mp4", images)


def test_an_exam_from_the_command_to_the_browser(cli, exam_video, tmp_path, browser):
    (tmp_path / "q.csv").write_text("question,shown,answered\na,0,1\nb,1,3\n<i>c,0:03,0:18\nd,18,20\ne,50,52\n")
    result = cli(
        "review", "exam", exam_video, "-o", "r.html", "--moments", "m.csv", "--questions", "q.csv", "--cues", "c.csv"
    )
    assert (result.exit_code, result.stdout) == (0, "Wrote r.html: 4 moments to look at\nWrote m.csv\nWrote c.csv\n")
    moments, cues = pd.read_csv("m.csv"), pd.read_csv("c.csv")
    for kind, span in {
        "look_away": (4, 8),
        "absent": (11, 14),
        "second_face": (17, 20),
        "slow_answer": (3, 18),
    }.items():
        assert spans(moments, kind) == pytest.approx(np.array([span]), abs=0.65)
    assert "left" in moments.set_index("kind").loc["look_away", "evidence"]
    assert cues["delay_s"].tolist() == [1, 2, 15, 2, 2]
    assert cues["away_s"].tolist() == pytest.approx([0, 0, 4, 0, np.nan], abs=0.3, nan_ok=True)

    page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    assert len(requests) == 1
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 4 * 3 + 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.inner_text("h1") == "&amp;exam.mp4"
    assert all(
        words in page.inner_text("main") for words in ("Question <i>c took 15 s", "never changes", "cannot know")
    )


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_stills_are_the_frames_that_were_measured(tmp_path, suffix):
    def keyed(stream):
        stream.cctx.gop_size = 20

    footage = Footage(
        film(tmp_path / f"v{suffix}", [np.full((48, 64, 3), i, np.uint8) for i in range(240)], prepare=keyed)
    )
    measured = {time_s: picture.rgb().mean() for time_s, picture, _ in footage.samples()}
    wanted_s = [list(measured)[index] for index in (239, 0, 100, 101, 170)]
    assert {time_s: picture.rgb().mean() for time_s, picture in footage.pictures(wanted_s)} == {
        time_s: measured[time_s] for time_s in wanted_s
    }


def test_a_video_without_a_face_is_one_absence(tmp_path):
    video = film(tmp_path / "v.mp4", [scene((64, 48))] * 20)
    assert spans(review.exam(video, tmp_path / "r.html").moments, "absent").tolist() == [[0, 4]]
    assert "could be read in under half" in (tmp_path / "r.html").read_text("utf-8")


def test_a_stopped_review_says_so(exam_video, tmp_path):
    stop = threading.Event()
    review.exam(exam_video, tmp_path / "r.html", stop=stop, progress=lambda done, _: done == 10 and stop.set())
    assert "covers only the first 2.00" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.mp4"], "no such file"),
        (["."], "one video file"),
        (["p.png"], "is a photo"),
        (["v.mp4", "-o", "v.mp4"], "is also an input"),
        (["v.mp4", "--questions", "q.csv", "--moments", "q.csv"], "is also an input"),
        (["v.mp4", "--moments", "m.xlsx"], "should end in .csv"),
        (["v.mp4", "--moments", "m.csv", "-o", "q.csv/r.html"], "cannot be written"),
        (["v.mp4", "--cues", "c.csv"], "need a table of questions"),
    ],
)
def test_bad_arguments_are_refused_and_leave_nothing(cli, tmp_path, words, cause):
    film(tmp_path / "v.mp4", [scene((64, 48))] * 3)
    Image.fromarray(scene((64, 48))).save("p.png")
    (tmp_path / "q.csv").write_text("shown\n0\n")
    result = cli("review", "exam", *words)
    assert result.exit_code == 1 and cause in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"v.mp4", "p.png", "q.csv"}


def cue_table(people, seed=0):
    rng = np.random.default_rng(seed)
    delay_s, turn_deg, lowering = np.exp(rng.normal(3, 0.5, 200)), rng.uniform(1, 9, 200), rng.normal(size=200)
    cues = {"delay_s": delay_s, "head_turn_deg": turn_deg, "brow_lowering": lowering}
    return pd.DataFrame({"person": [f"p{index % people}" for index in range(200)], **cues})


@needs_learn
def test_the_fit_finds_an_interaction_and_not_noise(cli):
    cues = cue_table(5)
    cues["cheated"] = (np.log(cues["delay_s"]) - 3) * cues["brow_lowering"] > 0
    fit = review.fit(cues)
    assert fit.accuracy > 0.88 and fit.people == 5
    assert fit.majority_rate == pytest.approx(max(cues["cheated"].mean(), 1 - cues["cheated"].mean()))
    assert review.fit(cues.assign(cheated=np.random.default_rng(1).random(200) < 0.3)).balanced_accuracy < 0.6
    cues[:90].to_csv("a.csv"), cues[90:].to_csv("b.csv", sep=";", decimal=",")
    assert cli("review", "fit", "a.csv", "b.csv").stdout == f"{fit}\n"
    cues[:6].to_csv("few.csv")
    assert "needs 5 measured questions" in cli("review", "fit", "few.csv").stderr


@needs_learn
def test_the_fit_gets_no_credit_for_knowing_people():
    number = np.arange(200) % 4
    cues = cue_table(4).assign(head_turn_deg=10.0 * number, delay_s=9.0, brow_lowering=0.0, cheated=number % 2 == 0)
    assert review.fit(cues.assign(person="one")).accuracy > 0.9
    assert review.fit(cues).accuracy <= 0.5


def trace(embeddings, yaw_deg=0.0, **options):
    samples = face_rows(TIMES_S[: len(embeddings)], subject=1, head_yaw_deg=yaw_deg)[swap.FIELDS]
    return swap.traces(samples, embeddings, 0.2, **options)[0]


@settings(max_examples=20)
@given(st.integers(0, 40), st.integers(3, 30))
def test_the_smaller_part_of_a_swap_stands_out_and_one_bad_frame_does_not(start, count):
    embeddings = np.random.default_rng(0).normal(0, 0.01, (80, 128))
    embeddings[start : start + count, 0] += 0.6
    embeddings[-1, 1] += 0.9
    (moment,) = trace(embeddings).moments(16)
    assert (moment.start_s, moment.end_s) == pytest.approx((start / 5, (start + count) / 5), abs=0.21)


def test_head_pose_explains_a_turn_away():
    yaw_deg = np.where(np.arange(60) % 30 < 10, 28.0, 0)
    embeddings = np.outer(yaw_deg / 28, 0.6 * np.eye(128)[0])
    assert [len(list(trace(embeddings, yaw_deg, head_pose=on).moments(12))) for on in (False, True)] == [2, 0]


@needs_identity
def test_another_face_is_found_across_a_gap_and_against_a_reference(cli, tmp_path):
    own, other = person(0, scale=0.6), person(1, scale=0.6)
    images = [own] * 8 + [np.zeros_like(own)] * 25 + [other] * 4
    video = film(tmp_path / "v.mp4", [scene((240, 268), (image, 0, 0)) for image in images])
    Image.fromarray(person(1, 0.2)).save("other.png")
    assert cli("review", "swap", video, "--reference", "other.png", "--moments", "m.csv").exit_code == 0
    moments = pd.read_csv("m.csv")
    assert spans(moments, "identity_change") == pytest.approx(np.array([[6.6, 7.4]]), abs=0.25)
    assert spans(moments, "unlike_reference") == pytest.approx(np.array([[0, 1.6]]), abs=0.25)
    assert (tmp_path / "review.html").read_text("utf-8").count("data:image/jpeg") == 6


@needs_identity
def test_swap_says_when_it_has_nothing_to_go_on(cli, tmp_path):
    video = film(tmp_path / "v.mp4", [scene((64, 48))] * 3)
    assert "no face could be read" in cli("review", "swap", video).stdout
    assert "Nothing was measured" in (tmp_path / "review.html").read_text("utf-8")
    Image.fromarray(scene((64, 48))).save("wall.png")
    Image.fromarray(np.hstack([person(0), person(1)])).save("two.png")
    assert "wall.png: no face" in cli("review", "swap", video, "--reference", "wall.png").stderr
    assert "two.png: shows several people" in cli("review", "swap", video, "--reference", "two.png").stderr
