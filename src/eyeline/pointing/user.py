"""Whose face has the pointer."""

from collections.abc import Sequence
from math import dist, inf

from eyeline.records import Face

FACING_DEG, SETTLE_S = 35.0, 0.7
# For a while, only a face in the user's own seat can be the user under a new id.
SEAT_M, SEAT_KEPT_S = 0.25, 10.0


class User:
    """The nearest face that settles before the screen. Nobody who was seen beside it takes its place."""

    def __init__(self) -> None:
        self._last: Face | None = None
        self._seen_s = -inf
        self._bystanders_s: dict[int, float] = {}
        self._candidate: tuple[int, float] | None = None

    def among(self, faces: Sequence[Face], time_s: float) -> Face | None:
        face = next((each for each in faces if self._last and each.id == self._last.id), None)
        face = face or self._newcomer(faces, time_s)
        if face:
            self._last, self._seen_s, self._candidate = face, time_s, None
            lately = {i: seen_s for i, seen_s in self._bystanders_s.items() if time_s - seen_s < SEAT_KEPT_S}
            self._bystanders_s = lately | {each.id: time_s for each in faces if each is not face}
        return face

    def _newcomer(self, faces: Sequence[Face], time_s: float) -> Face | None:
        seat = self._last.head.position_m if self._last and time_s - self._seen_s < SEAT_KEPT_S else None
        allowed = [
            face
            for face in faces
            if face.id not in self._bystanders_s
            and face.head.turn_deg < FACING_DEG
            and (seat is None or dist(seat, face.head.position_m) < SEAT_M)
        ]
        if not allowed:
            self._candidate = None
            return None
        # Of two who are about as near, the one who already waits stays ahead.
        waiting = self._candidate[0] if self._candidate else None
        face = min(allowed, key=lambda each: each.head.position_m[2] * (0.9 if each.id == waiting else 1))
        if not self._candidate or face.id != waiting:
            self._candidate = face.id, time_s
        return face if time_s - self._candidate[1] >= SETTLE_S else None
