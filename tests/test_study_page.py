"""A study's experiments, in Chromium."""

import time
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect

import eyeline
from eyeline.media.frame import Frame
from eyeline.picture import ArrayPicture
from eyeline.studies.design import Sets, Study
from eyeline.studies.participants import Participant
from eyeline.studio import engine
from tests.clips import person
from tests.studio import page, running  # noqa: F401
from tests.test_study import faces, folder, made, right_keys  # noqa: F401
from training.render.portrait import Portrait, Pose

expect.set_options(timeout=40_000)


def shorten(folder, **changes):
    study = Study.load(folder).model_copy(update={"cross_s": 0.05, "target_s": 0.1, "pair_s": 0.1} | changes)
    (folder / "study.toml").write_text(study.toml(), "utf-8")


def at(page, text, *keys):
    expect(page.locator(".cover").get_by_text(text).first).to_be_visible()
    for key in keys:
        page.keyboard.press(str(key))


def start(page, name="New participant"):
    page.get_by_role("button", name=name).press("Enter")


def test_declining_stores_nothing(folder, page):
    shorten(folder, consent="<b>Do you agree?</b>")
    with running(study=folder) as url:
        page.goto(url)
        start(page)
        at(page, "<b>Do you agree?</b>", "n")
        expect(page.get_by_text("nothing was stored")).to_be_visible()
    assert not (folder / "participants").exists()


def test_both_experiments_beside_another_tracker_and_a_closed_tab(folder, page):
    study, told = Study.load(folder), []
    pairs, lineups = study.verification, study.identification
    shorten(
        folder,
        verification=Sets(practice=pairs.practice[:1], easy=pairs.easy[:1]),
        identification=Sets(easy=lineups.easy[:1], hard=lineups.hard[:1]),
    )
    page.add_init_script("const wait = setTimeout; setTimeout = (task, ms, ...rest) => wait(task, ms / 10, ...rest)")
    page.on("response", lambda response: "/api/" in response.url and told.append(response.text()))
    with running(study=folder) as url:
        page.goto(url)
        page.get_by_label("Gaze is recorded by").select_option("other")
        start(page)
        at(page, "I agree", "y")
        at(page, "What is your gender?", "m", "Tab", "Tab", "Enter")
        at(page, "Participant P001", "Enter")
        participant = Participant(folder, "P001")
        keys = [right_keys(step.trial) for step in participant.plan().steps]
        at(page, "for practice", "Enter")
        at(page, "Sure they are the same", 6, *keys[0])
        at(page, "These trials count", "Enter")
        at(page, "Sure they are the same", "w")
        at(page, "Withdraw?", "n")
        at(page, "Sure they are the same", 5 - keys[1][0])
        at(page, "Find them in the line-up", "Enter")
        at(page, "Press the 2 numbers", keys[2][1], keys[2][1])
        box = page.locator(".cover img").nth(4).bounding_box()
        at(page, "Press the 2 numbers", *keys[2])
        while participant.next_number() < 4:
            page.wait_for_timeout(20)
        at(page, "Press the 2 numbers")
        page.reload()
        expect(page.get_by_text("3 of 4 trials")).to_be_visible()
        start(page, "Continue P001")
        at(page, "Participant P001", "Enter")
        at(page, "These trials count", "Enter")
        at(page, "Press the 2 numbers", *keys[3])
        at(page, "Thank you", "Enter")
        expect(page.get_by_text("P001 has finished")).to_be_visible()
        assert told and not any("é" in text or ".png" in text for text in told)
    assert participant.plan().answers == {"gender": "male"} and len(participant.dots()) == 2
    left, top = box["x"], box["y"]
    shown = participant.outcome(3).showings[-1]
    assert shown.boxes_px[4] == pytest.approx((left, top, left + box["width"], top + box["height"]), abs=1)
    assert 0 < time.time() - shown.onset_s < 60
    assert eyeline.study.analyse(folder).trials.correct.tolist() == [True, False, True, True]


def test_a_webcam_follows_a_viewer_who_then_withdraws(folder, page, monkeypatch):
    portrait, camera = Portrait(person(0, scale=2)), eyeline.Camera.from_fov((640, 480), 65)
    shares = [(0.27, 0.35), (0.73, 0.65)]

    @cache
    def looking(share):
        frame = np.full((480, 640, 3), 120, np.uint8)
        portrait.draw(frame, camera, Pose((0, 0.02, 0.5), (0.155 - 0.31 * share[0], 0.01 + 0.194 * share[1], 0)))
        return ArrayPicture(frame)

    def frames(self, source, stop):
        """Their clock runs fast during the calibration. Then they look from one face to the other."""
        clock_ms, last_s = 0, time.time()
        while not stop.wait(0.005):
            state, now_s = self.activity_state, time.time()
            clock_ms += 200 if state.get("kind") == "calibrate" else round(1000 * (now_s - last_s))
            last_s = now_s
            yield Frame("", 0, looking(state.get("dot") or shares[int(now_s / 0.8) % 2]), clock_ms, Fraction(1, 1000))

    monkeypatch.setattr(engine.Engine, "_frames", frames)
    shorten(folder, questions=[], pair_s=3, verification=Sets(easy=Study.load(folder).verification.easy[:1]))
    with running(study=folder) as url:
        page.goto(url)
        start(page)
        at(page, "I agree", "y")
        at(page, "look at each dot", "Enter")
        at(page, "Median error", "Enter")
        at(page, "These trials count", "Enter")
        at(page, "Sure they are the same", 1)
        at(page, "Find them in the line-up")
        fixations = eyeline.study.analyse(folder).counted
        assert set(fixations.place) == {1, 2}
        boxes = np.array(Participant(folder, "P001").outcome(1).showings[0].boxes_px).reshape(2, 2, 2)
        for place, (corner, far), share in zip((1, 2), boxes, shares, strict=True):
            seen = fixations[fixations.place == place][["x_share", "y_share"]].median().to_numpy(float)
            assert corner + seen * (far - corner) == pytest.approx(np.multiply(share, (1280, 800)), abs=70)
        assert {path.suffix for path in folder.glob("participants/*/*")} == {".json"}
        page.keyboard.press("w")
        at(page, "Withdraw?", "y")
        expect(page.get_by_text("their records are erased")).to_be_visible()
    assert not [*folder.glob("participants/*/*"), *folder.glob("results/*")]
