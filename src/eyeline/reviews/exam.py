"""Looks away, absences and other faces in a recording of one seated person."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eyeline.arrays import Indices
from eyeline.records import Face, Status
from eyeline.reviews import brows
from eyeline.reviews.moments import BOX, Moment, Shot, shot, stretches

HEAD, GAZE = ["head_yaw_deg", "head_pitch_deg"], ["gaze_yaw_deg", "gaze_pitch_deg"]
FIELDS = ["time_s", "face_id", *BOX, *HEAD, *GAZE, "is_shut", "brow_height", "change"]

# A look is away once it is past the person's own range, and that range is never taken to be outside these.
LEAST_RANGE_DEG, MOST_RANGE_DEG = np.array([18.0, 14.0]), 35.0
BRIDGE_S = 0.7
OTHER_FACE_S = 1.0
GAP_S = 2.0  # without any frame
# A picture's pixels change less than this, and its gaze wavers less than this.
STILL_CHANGE, STILL_GAZE_DEG = 0.003, 15.0


@dataclass(frozen=True)
class Rules:
    away_s: float = 3.0
    away_deg: float | None = None  # in place of the person's own range
    absent_s: float = 2.0


def reading(time_s: float, face: Face | None = None, change: float = np.nan) -> list[float]:
    """One row of `FIELDS`."""
    if face is None:
        return [time_s, *[np.nan] * (len(FIELDS) - 1)]
    gaze_deg = (face.gaze.yaw_deg, face.gaze.pitch_deg) if face.gaze else (np.nan, np.nan)
    height = brows.brow_height(face.landmarks_px) if face.gaze else np.nan
    head_deg = face.head.yaw_deg, face.head.pitch_deg
    return [time_s, face.id, *face.box, *head_deg, *gaze_deg, face.status is Status.BLINK, height, change]


class Sitting:
    """`readings` has a row for each face in each sampled frame, and an empty one for a frame without any."""

    def __init__(self, readings: pd.DataFrame, length_s: float, rules: Rules) -> None:
        self.length_s, self.rules = length_s, rules
        faces = _placed(readings.dropna(subset="face_id"))
        self._pictures, people = faces[faces["is_picture"]], faces[~faces["is_picture"]]
        people = people.sort_values(["time_s", "from_seat"])
        self._others = people[people["time_s"].duplicated()].drop_duplicates("time_s")

        self._start_s = np.unique(readings["time_s"])
        self._next_s = np.append(self._start_s[1:], length_s)
        self._end_s = np.where(self._next_s - self._start_s < GAP_S, self._next_s, self._start_s + 0.2)
        seated = people.drop_duplicates("time_s").set_index("time_s")
        self.samples = seated.reindex(pd.Index(self._start_s, name="time_s")).reset_index()
        self.samples["duration_s"] = self._end_s - self._start_s
        self._measure()

    def _measure(self) -> None:
        samples = self.samples
        turns = samples[HEAD] - samples[HEAD].median()
        looks = (samples[GAZE] - samples[GAZE].median()).set_axis(HEAD, axis=1)
        # Someone who reads the whole screen evenly reaches twice their median distance from its middle.
        own_deg = np.nan_to_num(2.5 * looks.abs().median().to_numpy() + 4).clip(LEAST_RANGE_DEG, MOST_RANGE_DEG)
        self.range_deg = np.full(2, self.rules.away_deg) if self.rules.away_deg else own_deg
        samples[["right_deg", "up_deg"]] = looks.fillna(turns)
        samples["reach"] = (samples[["right_deg", "up_deg"]].abs() / self.range_deg).max(axis=1)
        # The lids follow a look into the lap. They say nothing about someone whose eyes often seem shut.
        samples["is_lowered"] = (samples["is_shut"] == 1) & (samples["is_shut"].mean() < 0.4)
        samples["turn_deg"] = np.hypot(turns[HEAD[0]], turns[HEAD[1]])
        samples["brow_lowering"] = brows.lowering(samples["brow_height"], turns)

    @property
    def usual(self) -> Shot | None:
        """The frame that best shows the baseline."""
        unusual = (self.samples["reach"] + self.samples["turn_deg"] / 20 + self.samples["is_shut"]).dropna()
        return shot(self.samples.loc[unusual.index].iloc[int(unusual.argmin())], "usual") if len(unusual) else None

    @property
    def pictures(self) -> list[Shot]:
        """One view of each face that was set aside because it never changes."""
        shots: list[Shot] = []
        for _, rows in self._pictures.groupby("face_id"):
            new = shot(rows.iloc[len(rows) // 2], "never changes")
            if not any(old.box and new.box and old.box.iou(new.box) > 0.3 for old in shots):
                shots.append(new)
        return shots

    def moments(self) -> list[Moment]:
        return [*self._looks_away(), *self._absences(), *self._other_faces(), *self._gaps()]

    def _runs(self, flags: pd.Series, least_s: float, bridge_s: float = BRIDGE_S) -> list[Indices]:
        return stretches(self._start_s, self._end_s, flags, least_s, bridge_s)

    def _moment(self, kind: str, run: Indices, value: float | None, evidence: str, key: Shot) -> Moment:
        start_s, end_s = float(self._start_s[run[0]]), float(self._end_s[run[-1]])
        before, after = np.searchsorted(self._start_s, [start_s - 0.8, end_s + 0.5])
        shots = [Shot(float(self._start_s[before]), "before")] if before < run[0] else []
        shots += [key, Shot(float(self._start_s[after]), "after")] if after < len(self._start_s) else [key]
        return Moment(kind, start_s, end_s, value, evidence, tuple(shots))

    def _looks_away(self) -> Iterator[Moment]:
        samples = self.samples
        is_lost = samples["face_id"].isna()
        is_away = ((samples["reach"] > 1) | samples["is_lowered"]).astype(float).mask(is_lost)
        # A head that turns far enough is lost to the tracker. Short of an absence, that is still the same look.
        is_away = is_away.ffill().fillna(0)
        for run in self._runs(is_lost, self.rules.absent_s):
            is_away.iloc[run] = 0
        for run in self._runs(is_away, self.rules.away_s):
            rows = samples.iloc[run].dropna(subset="face_id")
            if rows.empty:
                continue
            past = rows[rows["reach"] > 1]
            if len(past) < len(rows) / 2:
                evidence = "The eyes are lowered or shut."
                yield self._moment("look_away", run, None, evidence, shot(rows.iloc[len(rows) // 2], "during"))
                continue
            typical = past.sort_values("reach").iloc[len(past) // 2]
            right_deg, up_deg = typical["right_deg"], typical["up_deg"]
            sides = [(right_deg, "to the picture's right", "to the picture's left"), (up_deg, "up", "down")]
            where = " and ".join(
                f"{abs(deg):.0f}° {plus if deg > 0 else minus}" for deg, plus, minus in sides if abs(deg) >= 8
            )
            part = "gaze" if pd.notna(typical[GAZE[0]]) else "head (the eyes could not be read)"
            evidence = f"The {part} is about {where or 'as usual'}, from this person's usual direction."
            if (past["right_deg"] * right_deg + past["up_deg"] * up_deg < 0).mean() > 0.2:
                evidence += " For some of the time it is on the other side."
            yield self._moment("look_away", run, float(np.hypot(right_deg, up_deg)), evidence, shot(typical, "during"))

    def _absences(self) -> Iterator[Moment]:
        for run in self._runs(self.samples["face_id"].isna(), self.rules.absent_s):
            evidence = "No face is found. The person may have left, turned away, or been hidden or in the dark."
            yield self._moment("absent", run, None, evidence, Shot(float(self._start_s[run[len(run) // 2]]), "during"))

    def _other_faces(self) -> Iterator[Moment]:
        others = self._others.set_index("time_s", drop=False)
        for run in self._runs(self.samples["time_s"].isin(others.index), OTHER_FACE_S, bridge_s=2):
            key = shot(others.loc[self._start_s[run]].iloc[len(run) // 2], "during")
            yield self._moment("second_face", run, None, "Another face is in view, and it moves.", key)

    def _gaps(self) -> Iterator[Moment]:
        for index in np.flatnonzero(self._end_s[:-1] < self._next_s[:-1]):
            last_s, next_s = float(self._start_s[index]), float(self._next_s[index])
            shots = Shot(last_s, "before"), Shot(next_s, "after")
            yield Moment("gap", float(self._end_s[index]), next_s, None, "The recording has no frames here.", shots)


def _placed(faces: pd.DataFrame) -> pd.DataFrame:
    """Add how far each face is from the usual seat, in faces, and whether it is a picture."""
    x0, y0, x1, y1 = (faces[name] for name in BOX)
    faces = faces.assign(x=(x0 + x1) / 2, y=(y0 + y1) / 2, side=np.maximum(x1 - x0, y1 - y0))
    # The median forgives a picture for the times when someone passes in front of it.
    tracks = faces.groupby("face_id")
    roam_deg = tracks[GAZE[0]].transform("quantile", 0.85) - tracks[GAZE[0]].transform("quantile", 0.15)
    is_still = ~((tracks["change"].transform("median") > STILL_CHANGE) | (roam_deg > STILL_GAZE_DEG))
    # The seat is that of the largest moving face, unless that is small and seldom seen: people can sit very still.
    moving = faces[~is_still]
    is_seldom = moving["time_s"].nunique() < faces["time_s"].nunique() / 2
    is_visitor = is_seldom and not moving["side"].median() > faces["side"][is_still].median()
    largest = (faces if is_visitor else moving).sort_values("side").drop_duplicates("time_s", keep="last")
    x, y, side = largest[["x", "y", "side"]].median()
    from_seat = np.hypot(faces["x"] - x, faces["y"] - y) / side + 1.5 * np.abs(np.log(faces["side"] / side))
    faces = faces.assign(from_seat=from_seat)
    is_aside = faces.groupby("face_id")["from_seat"].transform("median") > 0.6
    is_judged = tracks["change"].transform("count") > 0
    # A face that was seen only once is neither a picture to show nor a person to count.
    return faces.assign(is_picture=is_still & is_aside)[is_judged | ~is_aside]
