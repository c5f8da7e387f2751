"""Split one camera's tracks into unbroken stays, and say when each is ready to be recognised.

A face that was lost gets its id back by its place and rough looks, so whoever returns is checked again. Only the
frames' own times count here, so a file's result does not depend on the computer's speed.
"""

from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from eyeline.identity.shots import GOOD, Shots
from eyeline.picture import Picture
from eyeline.records import Face

SHOTS = 3
BREAK_S = 0.48  # a longer loss ends a stay
ENOUGH_S = 2.0  # after this long, one good frame will do


@dataclass(eq=False)
class Stay:
    face_id: int
    first_s: float
    last_s: float
    before: "Stay | None"  # of the same track
    shots: Shots = field(default_factory=lambda: Shots(SHOTS, GOOD))
    company: list["Stay"] = field(default_factory=list)  # those in view at the same time, who are other people
    ready_s: float | None = None
    person: Future[int | None] | None = None  # once it has been asked for
    answer: int | None = None  # the same, for the thread that gives it


class Stays:
    def __init__(self, memory_s: float) -> None:
        """`memory_s` is how long a lost face can get its id back."""
        self._memory_s = memory_s
        self.latest: dict[int, Stay] = {}  # by face id
        self._now_s = 0.0

    def update(self, picture: Picture, faces: Iterable[Face], time_s: float) -> list[Stay]:
        """The stays that are ready from this frame on."""
        # With few frames a second, the wait for the next one is no break. An outage is.
        seen_s = max(self._now_s, time_s - self._memory_s)
        ready = self.close() if time_s < self._now_s else []
        ended = [stay for stay in self.latest.values() if seen_s - stay.last_s > BREAK_S]
        ready += self._readied(ended, time_s)
        self.latest = {key: stay for key, stay in self.latest.items() if seen_s - stay.last_s <= self._memory_s}
        self._now_s = time_s
        for face in faces:
            stay = self.latest.get(face.id)
            if stay is None or stay in ended:
                stay = self._begun(face.id, time_s, ended)
            stay.last_s = time_s
            if stay.ready_s is None:
                stay.shots.offer(picture, face, time_s)
        return ready + self._readied(filter(self._has_enough, self.latest.values()), time_s)

    def close(self) -> list[Stay]:
        """The source has ended, so the rest are as ready as they will be."""
        ready, self.latest = self._readied(self.latest.values(), self._now_s), {}
        return ready

    def _begun(self, face_id: int, time_s: float, ended: list[Stay]) -> Stay:
        stay = Stay(face_id, time_s, time_s, self.latest.pop(face_id, None))
        stay.company = [other for other in self.latest.values() if other not in ended]
        for other in stay.company:
            if other.ready_s is None:
                other.company.append(stay)
        self.latest[face_id] = stay
        return stay

    def _has_enough(self, stay: Stay) -> bool:
        # By then, each face that was lost as this one came has either returned or ended its stay.
        age_s = self._now_s - stay.first_s
        return age_s > BREAK_S and (stay.shots.is_full or (age_s >= ENOUGH_S and bool(stay.shots.best)))

    def _readied(self, stays: Iterable[Stay], time_s: float) -> list[Stay]:
        ready = [stay for stay in stays if stay.ready_s is None]
        for stay in ready:
            stay.ready_s = time_s
            stay.company = [o for o in stay.company if o.last_s >= stay.first_s and o.first_s <= stay.last_s]
        return ready
