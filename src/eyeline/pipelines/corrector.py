"""Correction for people who have their own frames."""

from typing import Unpack

import numpy as np

from eyeline.arrays import Pixels
from eyeline.correction.apply import apply
from eyeline.correction.plan import Faces, Planner
from eyeline.picture import ArrayPicture, Picture, array_plane
from eyeline.pipelines.settings import Options, Settings
from eyeline.pipelines.tracker import Tracker
from eyeline.records import Observation


def planner_for(settings: Settings, strength: float, reading: bool, faces: Faces) -> Planner:
    return Planner(
        strength, reading, faces, settings.profile.partner_deg if settings.profile else None, settings.device
    )


class Corrector:
    """Corrects the eye contact of one video, a frame at a time. Use it from one thread at a time."""

    def __init__(
        self, *, strength: float = 1.0, reading: bool = False, faces: Faces = "main", **options: Unpack[Options]
    ) -> None:
        self._tracker = Tracker(**options)
        self._plan = planner_for(self._tracker.settings, strength, reading, faces)
        self.observation: Observation | None = None  # of the last frame, before it was corrected

    @property
    def strength(self) -> float:
        """It may be changed between frames."""
        return self._plan.strength

    @strength.setter
    def strength(self, strength: float) -> None:
        self._plan.strength = strength

    def update(self, image: Pixels | Picture, time_s: float | None = None) -> Pixels:
        """A corrected copy of the next frame, which is as for `Tracker.update`. Without a time it is a photo."""
        picture = image if isinstance(image, Picture) else ArrayPicture(image)
        if time_s is None:
            self._plan.restart()
        self.observation = self._tracker.update(picture, time_s)
        warps = self._plan(picture, self.observation)
        pixels = image.rgb() if isinstance(image, Picture) else np.array(image)
        apply(warps, [array_plane(pixels)])
        return pixels
