"""The studio's dashboard, in Chromium."""

import socket
import time
from datetime import date, datetime, timedelta

from playwright.sync_api import expect

import eyeline
from eyeline.looks import Health
from eyeline.pipelines.logbook import event_record, source_record
from eyeline.scene import TEMPLATES
from tests.shop import fill, shoppers
from tests.studio import page, running, studio  # noqa: F401

expect.set_options(timeout=20_000)
HOSTILE = "<img src=x onerror=alert(1)>"


def tile(page, name):
    return page.locator(".tiles div").filter(has=page.get_by_text(name, exact=True)).locator("dd")


def test_it_makes_no_log_and_fills_when_watch_does(studio, page, home):
    page.goto(f"{studio}#dashboard")
    expect(page.get_by_text("Nothing has been logged yet")).to_be_visible()
    expect(page.get_by_text("Download the report")).to_be_hidden()
    assert not list(home.glob("log.db*"))
    list(eyeline.watch({HOSTILE: eyeline.SAMPLE}, scene=TEMPLATES["shelf"], db=True, duration_s=2))
    expect(tile(page, "Viewers")).to_have_text("2")
    expect(page.locator(".cameras li")).to_contain_text(f"{HOSTILE}Stopped")
    assert page.locator("image.heat").count() == 1 and not page.locator("main img").count()


def test_periods_are_chosen_by_keyboard_and_the_report_follows(page, home, studio):
    first = date.today() - timedelta(10)
    fill(home / "log.db", shoppers(240, datetime(*first.timetuple()[:3], 9).timestamp(), 3600))
    page.goto(f"{studio}#dashboard")
    expect(page.get_by_text("Nobody was seen in this period")).to_be_visible()
    page.get_by_label("Today").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(tile(page, "Passers-by")).to_have_text("240")
    expect(tile(page, "Viewers")).to_have_text("160")
    page.get_by_label("To", exact=True).fill(str(first))
    expect(page.locator(".tools .state")).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_text("Download the report").press("Enter")
    report = download.value.path().read_text()
    assert "<dd>240</dd>" in report and f"until {first + timedelta(1)} 00:00" in report
    page.get_by_label("From").fill(str(date.today()))
    expect(page.get_by_role("alert")).to_have_text("The period ends before it starts")
    expect(page.locator(".tiles")).to_have_count(0)


def test_a_camera_that_is_lost_or_has_fallen_silent_is_shown(page, home, studio):
    for camera, state, age_s in [("a", "ok", 0), ("b", "lost", 0), ("c", "ok", 600)]:
        health = Health("health", camera, None, 0, 60, 60, state=state, frames_per_s=29.5, last_seen_s=60)
        source = source_record("till", camera, None)
        record = event_record(health, time.time() - 60 - age_s, "till", source["id"], None)
        fill(home / "log.db", [source, record | {"logged_at": time.time() - age_s}])
    page.goto(f"{studio}#dashboard")
    expect(page.locator(".cameras .state")).to_have_text(["Watching", "Lost", "Silent"])


def test_an_absent_database_is_named_without_its_password(page):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with running(db=f"postgresql://me:s3cret@127.0.0.1:{unused.getsockname()[1]}/shop") as url:
            page.goto(f"{url}#dashboard")
            expect(page.get_by_role("alert")).to_contain_text("refused")
            assert "s3cret" not in page.content()
