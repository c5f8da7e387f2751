"""What `watch` reports. Times are on each camera's own clock."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias

State: TypeAlias = Literal["ok", "lost", "reconnected", "stopped"]


@dataclass(frozen=True, slots=True)
class Event:
    """A look at the lens that starts or ends, a change in which camera has the focus (None for none), or a face that
    has been recognised.

    The other kinds are subclasses.
    """

    kind: Literal["start", "end", "focus", "view", "visit", "pass", "health", "heat", "person"]
    camera: str | None
    face_id: int | None
    start_s: float
    end_s: float | None = None
    duration_s: float | None = None
    person: int | None = field(default=None, kw_only=True)  # with `identity`, once the face is recognised

    def values(self) -> dict[str, Any]:
        """The fields that are printed and hooked. The bulky ones are for the log alone."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return {name: value for name, value in values.items() if name != "person" or value}


@dataclass(frozen=True, slots=True, kw_only=True)
class Visit(Event):
    """A `view` of a surface, or a `visit` to one of its regions, that has ended."""

    surface: str
    region: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Passer(Event):
    """A face that has gone, and its views: of the scene's surfaces, or without a scene of the lens."""

    views: int
    viewing_s: float
    facing: str  # the way that its head faced for longest
    shares_s: dict[str, float] = field(repr=False, compare=False)  # by surface; "" is the lens


@dataclass(frozen=True, slots=True, kw_only=True)
class Heat(Event):
    """Some seconds of one face's gaze on a surface."""

    surface: str
    shares_s: dict[str, float] = field(repr=False, compare=False)  # by cell, as "column,row"


@dataclass(frozen=True, slots=True, kw_only=True)
class Health(Event):
    """A camera's state, and the frames that were tracked since its last report."""

    state: State
    frames_per_s: float | None
    last_seen_s: float | None
