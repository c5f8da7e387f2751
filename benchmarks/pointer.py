"""Target selection by a simulated user with a rendered head, through the real tracker; and accidents on real clips.

python -m benchmarks.pointer DATA
"""

from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd

import eyeline
from benchmarks.rendered import calibration, filmed, people
from benchmarks.report import data_argument, show
from eyeline.arrays import Floats, Pixels
from eyeline.geometry.camera import Camera
from eyeline.pointing.control import Control
from eyeline.pointing.monitors import Area, Monitors, Screen
from eyeline.pointing.steering import FINE_GAIN, MAIN_DEG, Mode
from training.render.portrait import Portrait, Pose

SCENE = eyeline.Scene.template("laptop")
SCREEN, AREA = SCENE.surface(), Area(0j, 1920 + 1080j)
PLATE, CAMERA = SCREEN.plate(SCENE.camera), Camera.from_fov((640, 480), SCENE.camera.fov_deg)
EYES_M, REST_DEG, RATE_HZ = (0, 0, 0.55), -6j, 15
# Round targets on a ring, taken across it in turn, as in ISO 9241-9.
RING_PX, TARGETS, WIDTHS_PX, GIVE_UP_S = 400, 5, (160, 48), 5.0
# The user sees the cursor late, moves the head in strokes that miss by a share of their length, and sways.
REACTION_S, STROKE_S, MISS, SWAY_DEG = 0.2, 0.3, 0.1, 0.1
CLIPS = ("webcam-720p.mp4", "blinks.mp4", "glasses-closeup.mp4", "glasses-portrait.mp4", "talking-a.mpg",
         "talking-b.mpg", "hand-over-face.mp4", "looking-around.avi")  # fmt: skip
CLIP_S = 20


def picture(person: Portrait, look: complex, head_deg: complex, rng: np.random.Generator) -> Pixels:
    target_m = PLATE.lift(np.array([look.real, look.imag]) / SCREEN.pixels * SCREEN.size_m)
    return filmed(CAMERA, [(person, Pose(EYES_M, target_m, (head_deg.real, head_deg.imag, 0)))], rng)


def calibrated(person: Portrait, rng: np.random.Generator) -> eyeline.Profile:
    def nodding(share: Floats, _: float, nod: complex) -> Pixels:
        return picture(person, complex(*share * SCREEN.pixels), REST_DEG + 10 * nod, rng)

    return calibration(SCENE, nodding)


class Sitting:
    """One simulated user at the pointer, who clicks by dwelling."""

    def __init__(self, person: Portrait, profile: eyeline.Profile, mode: Mode, rng: np.random.Generator) -> None:
        self._person, self._mode, self._rng = person, mode, rng
        self._tracker = eyeline.Tracker(scene=SCENE, profile=profile)
        screens = {SCREEN.name: Screen(SCREEN.pixels, AREA)}
        self._control = Control(Monitors([AREA]), screens, mode=mode, click="dwell")
        self._px_per_deg = AREA.size.real / MAIN_DEG * (FINE_GAIN if mode == "both" else 1)
        self._head_deg, self._stroke = REST_DEG, deque[complex]()
        self.cursor, self.look, self.time_s = AREA.middle, AREA.middle, 0.0

    def frame(self) -> bool:
        """Live through a frame, and say whether it clicked."""
        self.time_s += 1 / RATE_HZ
        self._head_deg += self._stroke.popleft() if self._stroke else 0
        sway_deg = SWAY_DEG * complex(np.sin(2.1 * self.time_s), np.sin(3.4 * self.time_s))
        frame = picture(self._person, self.look, self._head_deg + sway_deg, self._rng)
        faces = self._tracker.update(frame, self.time_s).faces
        action = self._control.update(faces, self.time_s, (self.cursor.real, self.cursor.imag))
        self.cursor = complex(*action.move_px) if action.move_px else self.cursor
        return "click" in action.events

    def rest(self, seconds: float) -> list[complex]:
        return [(self.frame(), self.cursor)[1] for _ in range(round(seconds * RATE_HZ))]

    def select(self, target: complex, width_px: float) -> bool:
        """Whether a click came in time."""
        start_s = self.time_s
        self.rest(REACTION_S)
        self.look = target
        if self._mode == "both":
            self.rest(0.6)  # for the cursor to arrive by gaze
        while self.time_s - start_s < GIVE_UP_S:
            if self._mode != "gaze" and not self._stroke and abs(target - self.cursor) > 0.35 * width_px:
                turn_deg = (self.cursor - target) / self._px_per_deg * (1 + MISS * complex(*self._rng.normal(size=2)))
                t = np.linspace(0, 1, round((STROKE_S + abs(turn_deg) / 60) * RATE_HZ) + 1)
                least_jerk = np.diff(10 * t**3 - 15 * t**4 + 6 * t**5)
                self._stroke.extend([*turn_deg * least_jerk, *[0j] * round(REACTION_S * RATE_HZ)])
            if self.frame():
                return True
        return False


def trials(person: Portrait, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    profile = calibrated(person, rng)
    for mode in ("head", "gaze", "both"):
        sitting = Sitting(person, profile, mode, rng)
        resting = np.array(sitting.rest(3.0)[-round(1.5 * RATE_HZ) :])
        for number in range(TARGETS - 1):
            target = AREA.middle + RING_PX * np.exp(2j * np.pi * 2 * number / TARGETS)
            width_px, start, start_s = WIDTHS_PX[number % 2], sitting.cursor, sitting.time_s
            has_clicked = sitting.select(target, width_px)
            error = (sitting.cursor - target) / (target - start) * abs(target - start)
            yield {
                "case": f"{mode}, {width_px} px",
                "hit": has_clicked and abs(error) <= width_px / 2,
                "time_s": sitting.time_s - start_s,
                "distance_px": abs(target - start),
                "along_px": error.real,
                "error_px": abs(error),
                "jitter_px": resting.std(),
            }


def selection(table: pd.DataFrame) -> dict[str, float]:
    effective_width_px = 4.133 * np.sqrt((table.along_px**2).mean())
    return {
        "trials": len(table),
        "hit %": 100 * table.hit.mean(),
        "time s": table.time_s.mean(),
        "median error px": table.error_px.median(),
        "bit/s": np.log2(table.distance_px.mean() / effective_width_px + 1) / table.time_s.mean(),
        "jitter at rest px": table.jitter_px.mean(),
    }


def accidents(clip: Path) -> dict[str, float]:
    """Nobody in these clips means to point, so each click is false. Jitter is taken in the stillest second."""
    seen, row = list(eyeline.track(clip, duration_s=CLIP_S)), {}
    for kind in ("blink", "dwell"):
        control, cursor, events, path = Control(Monitors([AREA]), click=kind), (960, 540), Counter(), []
        for each in seen:
            action = control.update(each.faces, each.time_s, cursor)
            cursor = action.move_px or cursor
            events.update(action.events)
            if events["found"] > events["lost"]:
                path.append((*cursor, *(AREA.size.real / MAIN_DEG * np.array(_angles_deg(each)))))
        row[f"{kind} clicks"] = events["click"]
    seconds = seen[-1].time_s - seen[0].time_s
    variances = pd.DataFrame(path).rolling(round(len(seen) / seconds)).var()
    cursor_px, raw_px = np.sqrt(variances[0] + variances[1]), np.sqrt(variances[2] + variances[3])
    row["pauses, recentres"] = events["paused"] + events["recentred"]
    return {"seconds": seconds, **row, "head's jitter px": raw_px.min(), "cursor's px": cursor_px[raw_px.idxmin()]}


def _angles_deg(seen: eyeline.Observation) -> tuple[float, float]:
    return (seen.faces[0].head.yaw_deg, seen.faces[0].head.pitch_deg) if seen.faces else (np.nan, np.nan)


@click.command()
@data_argument
@click.option("--people", "count", default=3, show_default=True, help="How many of the six rendered people take part.")
def main(data: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    show("Real clips, by head", {name: accidents(data / "video" / name) for name in CLIPS}, 1)
    table = pd.DataFrame([row for person in people(data)[:count] for row in trials(person, rng)])
    show("A simulated user", {case: selection(rows) for case, rows in table.groupby("case", sort=False)})


if __name__ == "__main__":
    main()
