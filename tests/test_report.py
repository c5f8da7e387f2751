import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pytest import approx

import eyeline
from eyeline.reports.charts import Lane, timeline
from eyeline.tables.writers import write_frame
from tests.studies import LEFT, LOST, RIGHT, passers, scene_of, screen_scene, shoppers, tracker

SCRIPT = [(LEFT, 1), ((800, 100), 3), (RIGHT, 0.5)]
NASTY = "</title></style><script>document.title='x'</script><img src=x>\"'{{7*7}}"


def sections(page):
    return re.findall(r'<section id="(\w+)"', Path(page).read_text())


def test_a_plain_track_table_reports_eye_contact(cli, sample_table):
    write_frame(sample_table, "t.csv")
    assert cli("report", "t.csv", "-o", "r.html", "--tables", "numbers").exit_code == 0
    assert sections("r.html") == ["timeline", "contact", "quality"]
    expected = sample_table.groupby("face_id")["contact"].mean()
    assert list(pd.read_csv("numbers/contact.csv")["contact_share"]) == approx(list(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("table", "expected", "words"),
    [
        (passers([], 3), ["quality"], "No face was found"),
        (tracker([(LOST, 1)]), ["timeline", "quality"], "No gaze was measured"),
        (tracker([(LEFT, 0.01)]), ["heat", "quality"], "as much as the gaze reached"),
        (tracker(SCRIPT), ["heat", "paths", "timeline", "quality"], "3 fixations"),
        (passers([(0, 1, 0.4)], 1).eval("source = frame.astype('str')\ntime_s = 0"), ["contact", "quality"], "Photos"),
        (passers([(n, 3, n % 2) for n in range(9)], 12), ["audience", "timeline", "contact", "quality"], "Passers-by"),
    ],
)
def test_each_section_appears_only_with_data(tmp_path, table, expected, words):
    page = eyeline.report(table, tmp_path / "r.html")
    assert sections(page) == expected and words in page.read_text()
    assert not re.search(r"\b(nan|NaN|None|inf|NA)\b", re.sub(r'"data:[^"]*"', "", page.read_text()))


def test_the_heat_lies_where_the_gaze_rested(tmp_path):
    page = eyeline.report(tracker(SCRIPT), tmp_path / "r.html", screen_px=(1000, 500)).read_text()
    heat = np.asarray(Image.open(io.BytesIO(base64.b64decode(re.search(r'png;base64,([^"]+)', page)[1]))))
    peak = np.argwhere(heat == heat.max()).mean(axis=0) + 0.5
    assert peak / heat.shape == approx((0.2, 0.8), abs=0.01)
    assert heat[heat.shape[0] // 2, heat.shape[1] // 5] / heat.max() == approx(1 / 3, abs=0.04)


def test_a_timeline_shows_each_slices_longest_state():
    lane = Lane("a", np.array([0, 100, 100.2, 400]), np.array([100, 0.2, 199.8, 200]), np.array([0, 1, 0, 1]))
    paths = re.findall(r'class="(\w+)" d="([^"]+)"', timeline([lane], [("one", "c1"), ("two", "c2")], 600))
    assert paths == [("c1", "M0 0H300V1H0z"), ("c2", "M400 0H600V1H400z")]


def test_the_sidecar_gives_the_scene_the_clock_and_the_problems(cli):
    scene = scene_of({"name": "shelf", "size_m": [1, 1.4], "grid": [3, 3], "picture": "moved.jpg"})
    write_frame(shoppers(scene, 20), "t.csv")
    problems = [{"source": "door.mp4", "cause": "truncated"}]
    record = {"settings": {"scene": scene.record()}, "started_at": "2026-03-14T09:59:50+01:00", "problems": problems}
    Path("t.csv.json").write_text(json.dumps(record))
    assert cli("report", "t.csv", "--tables", "numbers").exit_code == 0
    page = Path("report.html").read_text()
    assert "door.mp4: truncated" in page and "picture could not be drawn" in page
    assert len(pd.read_csv("numbers/regions-summary.csv")) == 9
    hours = pd.read_csv("numbers/audience-hours.csv")[["hour", "recorded_s", "passers_by"]]
    assert hours.round().to_numpy().tolist() == [["2026-03-14 09:00", 10, 4], ["2026-03-14 10:00", 10, 4]]


def test_different_posters_of_one_name_are_not_pooled(tmp_path):
    for name, width_m in (("a", 1), ("b", 2)):
        scene = scene_of({"name": "poster", "size_m": [width_m, 1], "grid": [1, 1]})
        write_frame(shoppers(scene, 10), tmp_path / f"{name}.csv")
        (tmp_path / f"{name}.csv.json").write_text(json.dumps({"settings": {"scene": scene.record()}}))
    summary = eyeline.regions(sorted(tmp_path.glob("*.csv"))).summary
    assert list(summary["surface"]) == ["poster (a)", "poster (b)"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["times.csv"], "times.csv: holds no gaze"),
        (["header.csv"], "header.csv: has no rows"),
        (["t.csv", "./t.csv"], "given twice"),
        (["t.csv", "-o", "t.csv"], "should end in .html"),
        (["t.csv", "--stimulus", "times.csv"], "times.csv: is not a photo"),
        (["t.csv", "--start", "half past nine"], "2026-03-14T09:30"),
        (["quality.csv", "--tables", "."], "is also an input"),
        (["damaged.csv"], "damaged.csv.json: is damaged"),
        (["plain.csv", "--scene", "s.toml"], "track the recording again"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, words, message):
    for name in ("t.csv", "quality.csv", "damaged.csv"):
        write_frame(tracker(SCRIPT), name)
    write_frame(passers([(0, 1, 1)], 1), "plain.csv")
    screen_scene().save("s.toml")
    for name, text in {"times.csv": "time_s\n1\n", "header.csv": "time_s,contact\n", "damaged.csv.json": "[1]"}.items():
        Path(name).write_text(text)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli("report", *words)
    assert result.exit_code == 1 and message in result.output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_page_stands_alone_fits_a_phone_and_keeps_names_as_text(tmp_path, browser):
    scene = screen_scene(NASTY, "=1+1", "W" * 200)
    Image.new("RGB", (50, 50), (0, 0, 0)).save(stimulus := tmp_path / "s.png")
    tables = {NASTY: shoppers(scene, 30), "X" * 150: shoppers(scene, 30, seed=1)}
    path = eyeline.report(tables, tmp_path / "r.html", scene=scene, stimulus=stimulus, title=NASTY, tables_to=tmp_path)
    assert sections(path) == ["audience", "heat", "regions", "paths", "timeline", "contact", "quality"]
    assert list(pd.read_csv(tmp_path / "regions-summary.csv")["region"]) == [NASTY, "'=1+1"]

    page, noise = browser.new_page(), []
    page.on("request", lambda request: request.url.startswith(("data:", path.as_uri())) or noise.append(request.url))
    page.on("console", lambda message: noise.append(message.text))
    page.goto(path.as_uri())
    assert page.inner_text("h1") == NASTY and page.title().startswith(NASTY) and NASTY in page.inner_text("#regions")
    assert page.locator("script, img").count() == 0 and not noise
    for width_px in (340, 1400):
        page.set_viewport_size({"width": width_px, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width_px
    # The square stimulus is centred on a screen of 2 by 1.
    drawn = Image.open(io.BytesIO(page.locator("#heat .map svg").first.screenshot())).convert("L")
    darkness = np.asarray(drawn)[drawn.height - 6] < 128
    assert np.flatnonzero(darkness)[[0, -1]] / drawn.width == approx((0.25, 0.75), abs=0.01)
