"""For each frame: whose eyes to turn, and the warps that do it."""

from collections.abc import Collection
from dataclasses import dataclass
from math import hypot
from typing import Literal, NamedTuple

from eyeline.correction.flow import Redirector, Warp
from eyeline.correction.gate import READING_RANGE, Gate, Range
from eyeline.errors import EyelineError
from eyeline.geometry.landmarks import eye_centres
from eyeline.inference import CPU
from eyeline.picture import Picture
from eyeline.records import Face, Observation
from eyeline.smoothing import Smoother

Faces = Literal["main", "all"] | Collection[int]

# A smaller turn moves no pixel that anyone could see.
LEAST_TURN_DEG = 0.2
# The main face keeps its place until another is this much larger.
TAKEOVER = 1.3


class _Person(NamedTuple):
    gate: Gate
    eyes: Smoother


@dataclass
class Planner:
    strength: float = 1.0
    reading: bool = False
    faces: Faces = "main"
    partner_deg: tuple[float, float] | None = None
    device: str = CPU

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= 1.5:
            raise EyelineError(f"the strength lies between 0 and 1.5, not {self.strength:g}")
        if isinstance(self.faces, str) and self.faces not in ("main", "all"):
            raise EyelineError(f'the faces to correct are "main", "all" or a list of ids, not {self.faces!r}')
        self._limits = READING_RANGE if self.reading else Range()
        if self.partner_deg:
            self._limits = self._limits.including(self.partner_deg)
        self._redirect = Redirector(self.device)
        self.restart()

    def restart(self) -> None:
        """Begin another video or photo."""
        self._people: dict[int, _Person] = {}
        self._main_id: int | None = None
        self._has_begun = False

    def __call__(self, picture: Picture, observation: Observation) -> list[Warp]:
        chosen, warps = self._chosen(observation.faces), []
        self._people = {face.id: self._people.get(face.id) or self._newcomer() for face in chosen}
        self._has_begun = True
        for face in chosen:
            gate, steady = self._people[face.id]
            turn_deg = self.strength * gate(face, observation.time_s)
            eyes_px = steady(eye_centres(face.landmarks_px), observation.time_s, jitter=0.004 * face.box.side_px)
            if hypot(*turn_deg) > LEAST_TURN_DEG:
                warps += self._redirect(picture, eyes_px, turn_deg)
        return warps

    def _newcomer(self) -> _Person:
        return _Person(Gate(self._limits, self.reading, fade_in=self._has_begun), Smoother(0.15))

    def _chosen(self, faces: tuple[Face, ...]) -> list[Face]:
        if self.faces != "main" or not faces:
            return [face for face in faces if self.faces == "all" or face.id in self.faces]
        main = max(faces, key=lambda face: face.box.side_px * (TAKEOVER if face.id == self._main_id else 1))
        self._main_id = main.id
        return [main]
