"""Follow each face from when it comes until it goes: what it viewed, the regions that it visited, and its heat."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from eyeline.looks.events import Event, Heat, Passer, Visit
from eyeline.looks.lens import MAX_FRAME_S, Looks
from eyeline.records import Look, Observation

# A shorter stay is a saccade passing through, or noise at a border. It is no visit, and ends none.
MIN_VISIT_S = 0.1
HEAT_CELLS = 32  # along a surface's longer side; logs that exist depend on it
HEAT_EVERY_S = 10.0

_Place = tuple[str | None, str | None]  # surface and region


@dataclass(slots=True)
class _Stay:
    place: _Place
    start_s: float
    last_s: float


@dataclass(slots=True)
class _Track:
    face_id: int
    first_s: float
    last_s: float
    heat_since_s: float
    views: int = 0
    viewing_s: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    viewing: dict[str, _Stay] = field(default_factory=dict)
    facing: Counter[str] = field(default_factory=Counter)
    visit: _Stay | None = None
    newest: _Stay | None = None  # it becomes the visit if it lasts
    heat_s: dict[str, defaultdict[str, float]] = field(default_factory=dict)


class Tracks:
    """All the events of one camera's faces. `sizes_m` has the scene's surfaces, and is empty without a scene."""

    def __init__(self, lens: Looks, sizes_m: Mapping[str, tuple[float, float]], memory_s: float) -> None:
        self._lens, self._sizes_m, self._camera = lens, sizes_m, lens.totals.camera
        lens.is_counted = not sizes_m
        # A face has gone once it cannot get its id back, and all its looks have ended.
        self.gone_s = max(memory_s, lens.max_gap_s + MAX_FRAME_S)
        self._tracks: dict[int, _Track] = {}
        self._last_s: float | None = None

    def update(self, observation: Observation) -> list[Event]:
        time_s = observation.time_s
        frame_s = 0.0 if self._last_s is None else time_s - self._last_s
        events = self.close() if frame_s < 0 else self._counted(self._lens.update(observation))
        self._last_s, frame_s = time_s, min(max(frame_s, 0), MAX_FRAME_S)
        for track in self._tracks.values():
            events += self._lapsed(track, time_s - frame_s - self._lens.max_gap_s)
            if time_s - track.heat_since_s >= HEAT_EVERY_S:
                events += self._heat(track)
        for face in observation.faces:
            if face.id not in self._tracks:
                self._tracks[face.id] = _Track(face.id, time_s, time_s, time_s)
            self._tracks[face.id].last_s = time_s
            self._tracks[face.id].facing[face.head.facing] += 1
            if face.look and self._sizes_m:
                events += self._looked(self._tracks[face.id], face.look, time_s, frame_s)
        for track in [each for each in self._tracks.values() if time_s - each.last_s > self.gone_s]:
            events += self._gone(track)
            self._lens.forget(track.face_id)
        return events

    def close(self) -> list[Event]:
        """End all that is going on."""
        events = self._counted(self._lens.close())
        return events + [event for track in list(self._tracks.values()) for event in self._gone(track)]

    def _counted(self, at_lens: list[Event]) -> list[Event]:
        for event in () if self._sizes_m else at_lens:
            if event.face_id in self._tracks and event.duration_s is not None:
                self._tracks[event.face_id].views += 1
                self._tracks[event.face_id].viewing_s[""] += event.duration_s
        return at_lens

    def _looked(self, track: _Track, look: Look, time_s: float, frame_s: float) -> Iterator[Event]:
        if look.surface and look.surface in self._sizes_m and look.point_m:
            track.viewing.setdefault(look.surface, _Stay((look.surface, None), time_s, time_s)).last_s = time_s
            cell_m = max(self._sizes_m[look.surface]) / HEAT_CELLS
            cell = ",".join(str(int(along_m / cell_m)) for along_m in look.point_m)
            track.heat_s.setdefault(look.surface, defaultdict(float))[cell] += frame_s
        place = (look.surface, look.region) if look.region else (None, None)
        if not track.newest or track.newest.place != place:
            track.newest = _Stay(place, time_s, time_s)
        track.newest.last_s = time_s + frame_s  # a frame stands for the time until the next
        if track.newest.last_s - track.newest.start_s < MIN_VISIT_S - 1e-6:
            return
        if track.visit and track.visit.place == place:
            track.visit.last_s = track.newest.last_s
        else:
            yield from self._visited(track)
            track.visit = track.newest

    def _lapsed(self, track: _Track, before_s: float) -> Iterator[Event]:
        """End the visit and the views that were last seen before a time."""
        if track.newest and track.newest.last_s < before_s:
            track.newest = None
        if track.visit and track.visit.last_s < before_s:
            yield from self._visited(track)
        for surface, stay in list(track.viewing.items()):
            if stay.last_s >= before_s:
                continue
            del track.viewing[surface]
            if stay.last_s - stay.start_s >= self._lens.min_look_s:
                track.views += 1
                track.viewing_s[surface] += stay.last_s - stay.start_s
                self._lens.count(track.face_id, stay.last_s - stay.start_s)
                yield Visit("view", *self._span(track, stay.start_s, stay.last_s), surface=surface)

    def _visited(self, track: _Track) -> Iterator[Event]:
        stay, track.visit = track.visit, None
        if stay and (surface := stay.place[0]):
            yield Visit("visit", *self._span(track, stay.start_s, stay.last_s), surface=surface, region=stay.place[1])

    def _heat(self, track: _Track) -> Iterator[Event]:
        span = self._span(track, track.heat_since_s, track.last_s)
        for surface, cells_s in track.heat_s.items():
            yield Heat("heat", *span, surface=surface, shares_s=_rounded(cells_s))
        track.heat_s, track.heat_since_s = {}, track.last_s

    def _gone(self, track: _Track) -> Iterator[Event]:
        yield from self._lapsed(self._tracks.pop(track.face_id), float("inf"))
        yield from self._heat(track)
        ((facing, _),) = track.facing.most_common(1)
        self._lens.totals.facing[facing] += 1
        yield Passer(
            "pass",
            *self._span(track, track.first_s, track.last_s),
            views=track.views,
            viewing_s=round(sum(track.viewing_s.values(), 0.0), 6),
            facing=facing,
            shares_s=_rounded(track.viewing_s),
        )

    def _span(self, track: _Track, start_s: float, end_s: float) -> tuple[str, int, float, float, float]:
        return self._camera, track.face_id, start_s, round(end_s, 6), round(end_s - start_s, 6)


def _rounded(times_s: Mapping[str, float]) -> dict[str, float]:
    return {key: round(time_s, 4) for key, time_s in times_s.items()}
