"""The studio's Live, Calibrate and Files pages in Chromium, and what its server refuses."""

import http.client
import io
import json
import sys
import threading
import time
import zipfile
from contextlib import closing, contextmanager
from fractions import Fraction
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import eyeline
from eyeline.media.frame import Frame
from eyeline.picture import ArrayPicture
from eyeline.studio import engine, guard
from tests.clips import at, frame_times_s, person, sample_frames, twins, write_video
from tests.conftest import CHROMIUM
from tests.studio import page, running, studio  # noqa: F401
from training.render.portrait import Portrait, Pose

expect.set_options(timeout=40_000)


def call(url, method="GET", path="/", body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=20)
    if isinstance(body, dict):
        body, headers["content_type"] = json.dumps(body), "application/json"
    connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    response = connection.getresponse()
    return response.status, response.read()


def frames_socket(url, **options):
    return connect(f"{url.replace('http', 'ws')}api/live/frames", proxy=None, **options)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.press("Enter")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).first.click()
    return Path(download.value.path()).read_bytes()


def test_only_its_own_pages_may_call_it(studio):
    assert call(studio)[0] == call(studio, sec_fetch_site="cross-site")[0] == 200
    assert call(studio, path="/api/choices", origin=studio[:-1], sec_fetch_site="same-origin")[0] == 200
    for headers in (
        {"host": "shop.example"},
        {"host": "localhost.shop.example"},
        {"origin": "http://shop.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec_fetch_site": "same-site"},
    ):
        assert call(studio, path="/api/choices", **headers)[0] == 403
    with pytest.raises(InvalidStatus, match="403"), frames_socket(studio, origin="http://shop.example"):
        pass


def test_it_serves_nothing_outside_its_folder(studio, home):
    eyeline.Profile((1, 1)).save(home / "secret.json")
    key = json.loads(call(studio, "POST", "/api/jobs", {"kind": "track"})[1])
    for path in (
        "/../app.py",
        "/%2e%2e/app.py",
        "/api/profiles/..%2Fsecret",
        f"/api/jobs/{key}/results/..%2F..",
        "/docs",
    ):
        assert call(studio, path=path)[0] in (404, 422)
    assert call(studio, "PATCH", "/api/live", {"profile": "../secret"})[0] == 422
    assert call(studio, "PUT", f"/api/jobs/{key}/files?name=../../x.jpg", b"1")[0] == 200
    assert json.loads(call(studio, path="/api/jobs")[1])[0]["title"] == "__.._x.jpg"


def test_uploads_have_a_limit_whether_or_not_they_state_a_length(studio, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD_MEGABYTES", 0.01)
    path = f"/api/jobs/{json.loads(call(studio, 'POST', '/api/jobs', {'kind': 'track'})[1])}/files?name=a.mp4"
    assert call(studio, "PUT", path, b"0" * 20_000)[0] == call(studio, "PUT", path, iter([b"0" * 6000] * 2))[0] == 413
    assert json.loads(call(studio, path="/api/jobs")[1])[0]["title"] == "0 files"


def test_a_taken_port_is_a_clear_error(studio, cli):
    result = cli("studio", "--no-browser", "--port", urlsplit(studio).port)
    assert result.exit_code == 1 and "--port" in result.stderr


def test_a_slow_tab_gets_the_newest_frame_and_the_camera_stops_after_it(monkeypatch):
    made = []

    def counting(self, source, stop):
        while not stop.wait(0.01):
            made.append(len(made))
            yield Frame("", 0, ArrayPicture(np.full((32, 32), len(made) % 250, np.uint8)), len(made), Fraction(1, 30))
        made.append(None)

    monkeypatch.setattr(engine.Engine, "_frames", counting)
    monkeypatch.setattr(engine, "LINGER_S", 0)
    with running() as url:
        with frames_socket(url) as socket:
            while len(made) < 40:
                time.sleep(0.02)
            socket.send("gaze")
            assert json.loads(socket.recv())["has_picture"] and np.mean(Image.open(io.BytesIO(socket.recv()))) > 36
            with pytest.raises(TimeoutError):
                socket.recv(0.2)
        for _ in range(300):
            if made[-1] is not None:
                time.sleep(0.02)
        assert made[-1] is None


def test_live(page, tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(engine, "virtual_camera", contextmanager(lambda: (yield sent.append)))
    with running(write_video(tmp_path / "v.mp4", [twins(3.6, 3.6)] * 25)) as url:
        page.goto(url)
        expect(page.get_by_text("The camera is off")).to_be_visible()
        press(page, "Start the camera")
        expect(page.get_by_text("2 of 2 looking at the lens")).to_be_visible()
        page.get_by_label("People").fill("2")
        press(page, "Shoot when all look")
        assert Image.open(io.BytesIO(downloaded(page, "Save the photo"))).size == (800, 448)
        page.get_by_label("Before and after").check()
        expect(page.get_by_text("After", exact=True)).to_be_visible()
        page.get_by_role("slider").press("ArrowLeft")
        press(page, "Start the virtual camera")
        expect(page.get_by_role("button", name="Stop the virtual camera")).to_be_visible()
        assert json.loads(call(url, path="/api/live")[1])["choices"]["strength"] == 0.95
        press(page, "Stop the camera")
        expect(page.get_by_text("The camera is off")).to_be_visible()
    assert sent[-1].shape == (448, 800, 3)


def test_live_from_the_browsers_own_camera_without_a_virtual_one(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "list_cameras", dict)
    monkeypatch.setitem(sys.modules, "pyvirtualcam", None)
    video = write_video(tmp_path / "v.y4m", [person(0)] * 3, codec="wrapped_avframe")
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    flags += [f"--use-file-for-fake-video-capture={video}", "--disable-gpu"]
    with running(None) as url, browser.browser_type.launch(executable_path=CHROMIUM, args=flags) as own:
        page = own.new_page()
        page.goto(url)
        press(page, "Start the camera")
        expect(page.get_by_text("1 of 1 looking at the lens")).to_be_visible()
        press(page, "Start the virtual camera")
        expect(page.get_by_role("alert")).to_contain_text("pip install")


@pytest.fixture
def obedient(monkeypatch):
    """A rendered person before a laptop, who looks where the studio says. Their clock runs fast."""
    portrait, camera = Portrait(person(0, scale=2)), eyeline.Camera.from_fov((640, 480), 65)

    @cache
    def looking(share):
        frame = np.full((480, 640, 3), 120, np.uint8)
        target_m = (0.155 - 0.31 * share[0], 0.01 + 0.194 * share[1], 0)
        portrait.draw(frame, camera, Pose((0, 0.02, 0.5), target_m))
        return ArrayPicture(frame)

    def frames(self, source, stop):
        for tick in range(10**6):
            if stop.wait(0.005):
                return
            state = self.activity_state
            share = state.get("dot") or ((0.5, -0.05) if "lens" in state.get("hint", "") else (0.5, 0.5))
            yield Frame("", tick, looking(share), tick, Fraction(1, 5))

    monkeypatch.setattr(engine.Engine, "_frames", frames)


def test_enrol_calibrate_check_and_delete(obedient, studio, page):
    page.goto(f"{studio}#calibrate")
    expect(page.get_by_text("No profiles yet")).to_be_visible()
    page.get_by_label("Name").fill("<b>")
    press(page, "Enrol")
    expect(page.get_by_role("alert")).to_contain_text("letters, digits")
    page.get_by_label("Name").fill("Zoë at home")
    press(page, "Enrol")
    expect(page.get_by_text("Zoë at home is enrolled")).to_be_visible()
    press(page, "Calibrate")
    expect(page.get_by_text("Median error")).to_be_visible()
    assert float(page.get_by_text("Median error").inner_text().split()[2]) < 70
    press(page, "Done")
    expect(page.get_by_text("on five new points")).to_be_visible()
    profile = eyeline.Profile.load("Zoë at home")
    assert profile.partner_deg[1] < -6 and profile.calibration.accuracy.targets >= 13
    assert json.loads(downloaded(page, "Download"))["format_version"] == 2
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete Zoë at home")
    expect(page.get_by_text("No profiles yet")).to_be_visible()


def news_when(socket, is_awaited):
    for _ in range(2000):
        socket.send("none")
        if is_awaited(news := json.loads(socket.recv(20))):
            return news
    raise AssertionError(news)


def test_an_activity_ends_when_the_camera_stalls_or_is_changed(monkeypatch):
    flowing = threading.Event()

    def frames(self, source, stop):
        while not stop.wait(0.01):
            if flowing.is_set():
                yield Frame("", 0, ArrayPicture(np.zeros((32, 32), np.uint8)), 0, Fraction(1, 30))

    monkeypatch.setattr(engine.Engine, "_frames", frames)
    monkeypatch.setattr(engine, "STALL_S", 0.5)
    with running() as url, frames_socket(url) as socket:
        for upset, cause in (
            (flowing.clear, "stopped sending"),
            (lambda: call(url, "PATCH", "/api/live", {"camera": engine.BROWSER}), "was changed"),
        ):
            flowing.set()
            news_when(socket, lambda news: news["is_running"] and not news["error"])
            call(url, "POST", "/api/profiles/me/enrol")
            upset()
            assert cause in news_when(socket, lambda news: news["activity"].get("done"))["activity"]["error"]


def test_a_tab_that_closes_during_an_upload_leaves_no_job(studio):
    key = json.loads(call(studio, "POST", "/api/jobs", {"kind": "track"})[1])
    with closing(http.client.HTTPConnection(urlsplit(studio).netloc)) as connection:
        connection.request("PUT", f"/api/jobs/{key}/files?name=a.mp4", b"half", {"content-length": "8"})
    for _ in range(500):
        if jobs := json.loads(call(studio, path="/api/jobs")[1]):
            time.sleep(0.02)
    assert not jobs


def test_a_calibration_is_not_left_running_for_or_waiting_on_another_tab(studio, page):
    with frames_socket(studio) as other:
        page.goto(f"{studio}#calibrate")
        page.get_by_label("Name").fill("me")
        press(page, "Calibrate")
        expect(page.locator(".dot")).to_be_visible()
        page.keyboard.press("Escape")
        assert not news_when(other, lambda news: news["activity"].get("done", True))["activity"]
        press(page, "Calibrate")
        expect(page.locator(".dot")).to_be_visible()
        call(studio, "POST", "/api/live/shutter", {"people": 9})
        expect(page.get_by_role("alert")).to_contain_text("nother tab")


def test_escape_ends_a_calibration_and_saves_nothing(studio, page, home):
    page.goto(f"{studio}#calibrate")
    page.get_by_label("Name").fill("me")
    press(page, "Calibrate")
    expect(page.locator(".dot")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".cover")).to_have_count(0)
    assert not list(home.glob("profiles/*")) and not page.get_by_role("alert").count()


def test_files(studio, page, tmp_path):
    page.goto(f"{studio}#files")
    expect(page.get_by_text("Nothing yet")).to_be_visible()
    page.get_by_label("Drop a video").set_input_files(write_video(tmp_path / "a <i> talk.mp4", sample_frames()[:20]))
    table = pd.read_csv(io.BytesIO(downloaded(page, "Download: table")))
    assert len(table) == 40 and set(table.source) == {"a _i_ talk.mp4"}
    page.wait_for_function("() => document.querySelector('video').duration > 0.7")
    with page.expect_popup() as report:
        page.get_by_role("link", name="Open the report").click()
    expect(report.value.get_by_role("heading", name="Eye contact")).to_be_visible()

    page.get_by_label("Correct eye contact").check()
    page.get_by_label("Drop a video").set_input_files(
        write_video(tmp_path / "b.avi", sample_frames()[:9], codec="mpeg4")
    )
    expect(page.locator(".job[data-state=done]")).to_have_count(2)
    assert len(frame_times_s(io.BytesIO(downloaded(page, "Download the video")))) == 9

    for name, time_s in (("c.jpg", 4.6), ("d.png", 3.6)):
        Image.fromarray(at(time_s)).save(tmp_path / name)
    (tmp_path / "e.jpg").write_text("not a photo")
    page.get_by_label("Drop a video").set_input_files([tmp_path / name for name in ("c.jpg", "d.png", "e.jpg")])
    assert zipfile.ZipFile(io.BytesIO(downloaded(page, "all pictures"))).namelist() == ["c.jpg", "d.png"]
    assert page.get_by_role("alert").inner_text().startswith("e.jpg: ")

    page.get_by_label("Rank photos").check()
    page.get_by_label("Drop a video").set_input_files([tmp_path / "c.jpg", tmp_path / "d.png"])
    assert pd.read_csv(io.BytesIO(downloaded(page, "ranking"))).source.tolist() == ["d.png", "c.jpg"]


def test_a_job_shows_progress_and_can_be_cancelled(studio, page, monkeypatch):
    def slowly(job, done, total, advance=eyeline.studio.jobs.Job._advance):
        advance(job, done, total)
        if done == 50:
            job.stop.wait(60)

    monkeypatch.setattr(eyeline.studio.jobs.Job, "_advance", slowly)
    page.goto(f"{studio}#files")
    page.get_by_label("Drop a video").set_input_files(eyeline.SAMPLE)
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.4)
    press(page, "Cancel")
    expect(page.get_by_role("status")).to_have_text("Cancelled")
    press(page, "Remove")
    expect(page.get_by_text("Nothing yet")).to_be_visible()
