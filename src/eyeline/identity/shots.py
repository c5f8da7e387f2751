"""Keep the few frames of a track that show best who it is."""

from typing import NamedTuple

import numpy as np

from eyeline.arrays import Pixels
from eyeline.geometry.planar import Box
from eyeline.identity.embedding import cut_chip
from eyeline.picture import Picture
from eyeline.records import Face, Status

# Strangers look alike to the network when they are small or turned away.
GOOD = 0.5
MIN_FACE_PX, AMPLE_FACE_PX = 48, 100
MAX_TURN_DEG = 35
APART_S = 0.24  # nearer frames would only repeat each other's faults


def quality(picture: Picture, face: Face) -> float:
    """From 0 to 1. It is `GOOD` for an open-eyed face that is large enough, nearly frontal and within the picture."""
    size = np.interp(face.box.side_px, (0, MIN_FACE_PX, AMPLE_FACE_PX), (0, GOOD, 1))
    turn = np.interp(face.head.turn_deg, (0, MAX_TURN_DEG, 90), (1, GOOD, 0))
    whole = np.interp(Box.around(face.landmarks_px).share_inside(picture.box), (0.5, 0.85, 0.95), (0, GOOD, 1))
    return float(min(size, turn, whole)) * (1 if face.status is Status.OK else 0.9 * GOOD)


class Shot(NamedTuple):
    quality: float
    time_s: float
    box: Box
    chip: Pixels


class Shots:
    def __init__(self, most: int, least_quality: float = 0.0) -> None:
        self._most, self._least_quality = most, least_quality
        self.best: list[Shot] = []  # the best first

    @property
    def is_full(self) -> bool:
        return len(self.best) == self._most

    def offer(self, picture: Picture, face: Face, time_s: float) -> None:
        rival = next((shot for shot in self.best if abs(time_s - shot.time_s) < APART_S - 1e-6), None)
        rival = rival or (self.best[-1] if self.is_full else None)
        # A slight gain is not worth a cut, and would let one shot creep along the whole track.
        if (score := quality(picture, face)) >= (rival.quality + 0.1 if rival else self._least_quality):
            shot = Shot(score, time_s, face.box, cut_chip(picture, face.landmarks_px))
            self.best = sorted([*(s for s in self.best if s is not rival), shot], key=lambda shot: -shot.quality)

    def chips(self) -> list[Pixels]:
        """Without those that are much worse than the best, which would only blur the mean."""
        return [shot.chip for shot in self.best if shot.quality >= min(GOOD, 0.8 * self.best[0].quality)]
