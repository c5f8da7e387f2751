"""What tracking finds. `docs/conventions.md` gives the axes, signs and units."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from eyeline.arrays import Floats
from eyeline.geometry.camera import Camera
from eyeline.geometry.planar import Box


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


@dataclass(frozen=True, slots=True)
class Gaze:
    """Where the eyes point: as angles from the lens, and as a unit vector in the camera's frame."""

    yaw_deg: float
    pitch_deg: float
    sd_deg: float
    vector: tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class Look:
    """Where a face looks in a scene. A look that misses every surface has only its `aim`, and maybe `screen_px`."""

    aim: Literal["eyes", "head"]  # what gave the direction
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
