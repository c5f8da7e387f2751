"""Turn eye contact, frame by frame, into looks with a start and an end, and count them."""

from dataclasses import dataclass, field

from eyeline.looks.events import Event
from eyeline.records import FACINGS, Observation
from eyeline.smoothing import settled

# A shorter glance is not a look; a blink or a shorter glance away does not end one.
MIN_LOOK_S = 0.3
MAX_GAP_S = 0.7
MAX_FRAME_S = 1.0  # a longer wait for a frame is an outage, which is credited to nobody
SCORE_SETTLE_S = 0.25


@dataclass(slots=True)
class Views:
    """One camera's totals. A person who leaves for some seconds and comes back is a new face."""

    camera: str
    faces: int = 0
    viewers: int = 0
    views: int = 0
    viewing_s: float = 0.0
    # Faces that have gone, by the way that their head faced for longest. It needs no eyes.
    facing: dict[str, int] = field(default_factory=lambda: dict.fromkeys(FACINGS, 0), repr=False, compare=False)


@dataclass(slots=True)
class _Look:
    start_s: float
    last_s: float
    score: float
    announced: bool = False


@dataclass
class Looks:
    """The looks at one camera."""

    totals: Views
    min_look_s: float = MIN_LOOK_S
    max_gap_s: float = MAX_GAP_S
    is_counted: bool = True  # in a scene, the totals are of its surfaces instead
    _open: dict[int, _Look] = field(default_factory=dict)
    _viewers: set[int] = field(default_factory=set)
    _last_s: float | None = None

    def update(self, observation: Observation) -> list[Event]:
        time_s, events = observation.time_s, []
        frame_s = 0 if self._last_s is None else time_s - self._last_s
        for face_id, look in list(self._open.items()):
            # With few frames a second, the wait for the next one is no gap; an outage is.
            if time_s - look.last_s - min(frame_s, MAX_FRAME_S) > self.max_gap_s or frame_s < 0:
                events += self._end(face_id)
        self._last_s = time_s
        for face in observation.faces:
            self.totals.faces = max(self.totals.faces, face.id + 1)
            score = face.contact_score or 0.0
            if face.contact:
                self._open.setdefault(face.id, _Look(time_s, time_s, score)).last_s = time_s
            if (current := self._open.get(face.id)) is None or face.contact is None:
                continue
            current.score += (score - current.score) * settled(max(frame_s, 0), SCORE_SETTLE_S)
            if not current.announced and current.last_s - current.start_s >= self.min_look_s:
                current.announced = True
                events.append(Event("start", self.totals.camera, face.id, current.start_s))
        return events

    def close(self) -> list[Event]:
        """End the looks that are still going on."""
        return [event for face_id in list(self._open) for event in self._end(face_id)]

    def count(self, face_id: int, duration_s: float) -> None:
        """Add a view to the totals."""
        self.totals.viewers += face_id not in self._viewers
        self._viewers.add(face_id)
        self.totals.views += 1
        self.totals.viewing_s = round(self.totals.viewing_s + duration_s, 6)

    def forget(self, face_id: int) -> None:
        """That face has gone for good, and weeks of faces should not pile up."""
        self._viewers.discard(face_id)

    def surest(self) -> tuple[float, int] | None:
        """The score and face of the surest look that is going on."""
        return max(((look.score, i) for i, look in self._open.items() if look.announced), default=None)

    def _end(self, face_id: int) -> list[Event]:
        look = self._open.pop(face_id)
        if not look.announced:
            return []
        duration_s = round(look.last_s - look.start_s, 6)
        if self.is_counted:
            self.count(face_id, duration_s)
        return [Event("end", self.totals.camera, face_id, look.start_s, look.last_s, duration_s)]


class Focus:
    """Which of several cameras is being looked at. Two that stand close may both see a look; one wins."""

    MARGIN = 0.1

    def __init__(self, cameras: list[Looks]) -> None:
        self._cameras = cameras
        self._holder: str | None = None

    def update(self, time_s: float) -> list[Event]:
        claims = [
            (surest[0] + self.MARGIN * (looks.totals.camera == self._holder), looks.totals.camera, surest[1])
            for looks in self._cameras
            if (surest := looks.surest())
        ]
        _, camera, face_id = max(claims, default=(0, None, None))
        if camera == self._holder or len(self._cameras) < 2:
            return []
        self._holder = camera
        return [Event("focus", camera, face_id, time_s)]
