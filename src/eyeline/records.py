"""What tracking finds. `docs/conventions.md` gives the axes, signs and units."""

from dataclasses import dataclass, field
from enum import StrEnum
from math import hypot
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from eyeline.arrays import Floats
from eyeline.geometry.angles import camera_from_view, rotation
from eyeline.geometry.camera import Camera
from eyeline.geometry.planar import Box

EYES_APART_M = 0.063
FACINGS = ("far_left", "left", "centre", "right", "far_right", "up", "down")
TURNED_DEG, PROFILE_DEG = 22.5, 60.0


Aim: TypeAlias = Literal["eyes", "head"]  # what gave a look its direction


class Status(StrEnum):
    OK = "ok"
    BLINK = "blink"
    HEAD_ONLY = "head_only"
    NO_FACE = "no_face"


@dataclass(frozen=True, slots=True)
class Head:
    """The head's rotation from facing the lens, and the point between its eyes in the camera's frame."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    position_m: tuple[float, float, float]
    lacks_depth: bool = False  # the source has depth, but not for this face: its position is from its size

    @property
    def view_from_head(self) -> Floats:
        return rotation(self.yaw_deg, self.pitch_deg, self.roll_deg)

    @property
    def camera_from_head(self) -> Floats:
        return camera_from_view(self.position_m) @ self.view_from_head

    @property
    def turn_deg(self) -> float:
        """About how far it is from facing the lens, in any direction."""
        return hypot(self.yaw_deg, self.pitch_deg)

    @property
    def facing(self) -> str:
        """One of `FACINGS`: coarse enough to count on in a crowd.

        >>> [Head(*angles, 0, (0, 0, 1)).facing for angles in ((5, 5), (5, -30), (-30, -30), (80, 0))]
        ['centre', 'down', 'left', 'far_right']
        """
        if abs(self.yaw_deg) >= TURNED_DEG:
            return "far_" * (abs(self.yaw_deg) >= PROFILE_DEG) + ("right" if self.yaw_deg > 0 else "left")
        return "centre" if abs(self.pitch_deg) < TURNED_DEG else "up" if self.pitch_deg > 0 else "down"


@dataclass(frozen=True, slots=True)
class Gaze:
    """Where the eyes point: as angles from the lens, and as a unit vector in the camera's frame."""

    yaw_deg: float
    pitch_deg: float
    sd_deg: float
    vector: tuple[float, float, float]


class Cues(NamedTuple):
    """What a calibration learns from: one frame's own readings, in the face once its eyes are levelled."""

    values: Floats  # the gaze's yaw and pitch, the head's, and then the gaze network's features
    turn_rad: float  # of the eyes' line, clockwise
    sd_deg: Floats  # of the gaze's yaw and pitch
    own_sd_deg: Floats  # the same, without what is the same in all of one person's frames


@dataclass(frozen=True, slots=True)
class Look:
    """Where a face looks in a scene. A look that misses every surface has only its `aim`, and maybe `screen_px`."""

    aim: Aim
    surface: str | None = None
    point_m: tuple[float, float] | None = None  # from the surface's top left, as the viewer sees it
    sd_m: float | None = None
    region: str | None = None
    region_probability: float | None = None
    screen_px: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Face:
    """One face in one frame. What was not measured is None."""

    id: int
    status: Status
    box: Box
    head: Head
    landmarks_px: Floats = field(repr=False, compare=False)  # the mesh's 468 points, as (x, y)
    each_eye_open: tuple[float | None, float | None] = (None, None)  # image left, then image right
    gaze: Gaze | None = None
    contact_score: float | None = None
    contact: bool | None = None
    look: Look | None = None  # with a scene or a calibrated profile
    cues: Cues | None = field(default=None, repr=False, compare=False)
    person: int | None = None  # with `identity`: from 1, and the same when they come back

    @property
    def eyes_m(self) -> Floats:
        """The eyes that are in view, or both if neither is, in the camera's frame."""
        sides = [side for side, seen in zip((-1, 1), self.each_eye_open, strict=True) if seen is not None]
        half_m = self.head.camera_from_head[:, 0] * EYES_APART_M / 2
        return np.array([self.head.position_m + side * half_m for side in sides or (-1, 1)])

    @property
    def eye_open(self) -> float | None:
        """From 0 for shut to 1 for wide open: the mean of the eyes that are in view."""
        seen = [each for each in self.each_eye_open if each is not None]
        return sum(seen) / len(seen) if seen else None


@dataclass(frozen=True, slots=True)
class Observation:
    """Everything found in one frame. A frame without a face has `faces == ()`."""

    source: str
    frame: int
    time_s: float
    faces: tuple[Face, ...]
    camera: Camera = field(repr=False)

    @property
    def main_face(self) -> Face | None:
        """The largest."""
        return max(self.faces, key=lambda face: face.box.side_px, default=None)
