"""Give each track the number of its person, on a thread beside the frame loop."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Protocol

from eyeline.arrays import Floats
from eyeline.errors import EyelineError, InputError
from eyeline.faces.follower import MEMORY_S
from eyeline.identity.embedding import Embedder, weights_path
from eyeline.identity.matching import likeliest
from eyeline.identity.stays import Stay, Stays
from eyeline.media.frame import Frame
from eyeline.pipelines.period import DAY_S, days_s
from eyeline.records import Observation
from eyeline.store.address import Address

if TYPE_CHECKING:
    from eyeline.store.people import Choose

RETRY_S = 5.0  # how long a database that failed is left alone
HOLD_S, MOST_HELD = 10.0, 2000  # how long a row waits to learn its person, and how many wait for the thread


class Roster(Protocol):
    def meet(self, template: Floats, choose: "Choose", track: str | None) -> int: ...


class _OwnRoster:
    """One run's templates, in memory alone."""

    def __init__(self, keep_s: float) -> None:
        self._keep_s, self._ids = keep_s, count(1)
        self._people: dict[int, tuple[Floats, float]] = {}

    def meet(self, template: Floats, choose: "Choose", track: str | None) -> int:
        self._people = {person: kept for person, kept in self._people.items() if kept[1] > time.time()}
        known = {person: kept[0] for person, kept in self._people.items()}
        person = choose(known) or next(self._ids)
        self._people[person] = known.get(person, template), time.time() + self._keep_s
        return person


@dataclass(frozen=True)
class Recognition:
    """What the user asked for. With an `address`, templates are stored in that log."""

    keep_s: float
    address: Address | None

    @classmethod
    def asked(cls, identity: bool, remember_days: float | None, address: Address | None) -> "Recognition | None":
        if not identity:
            if remember_days is not None:
                raise EyelineError("the days to remember are for recognition; give --identity too")
            return None
        weights_path()  # an absent extra is told of before any work
        return cls(DAY_S if remember_days is None else days_s(remember_days) or 0, address)

    @contextmanager
    def started(self, on_problem: Callable[[InputError], object], may_be_away: bool = False) -> Iterator["Recogniser"]:
        with ExitStack() as stack:
            roster: Roster = _OwnRoster(self.keep_s)
            if self.address:
                from eyeline.store import database, people  # with SQLAlchemy, slow to import

                log = stack.enter_context(closing(database.Database(self.address, create=True)))
                if not may_be_away:
                    log.check()
                    people.expire_templates(log)
                roster = people.SharedRoster(log, self.keep_s)
            yield stack.enter_context(closing(Recogniser(roster, on_problem)))


class Recogniser:
    """One thread serves every camera, in the order of asking, so each answer can rest on those before it."""

    def __init__(self, roster: Roster, on_problem: Callable[[InputError], object]) -> None:
        self._roster, self._on_problem = roster, on_problem
        self._thread = ThreadPoolExecutor(1, "eyeline-identity")
        self._embedder = self._thread.submit(Embedder)
        self._retry_at_s: float | None = None

    def ask(self, stays: Iterable[Stay], run: str | None = None) -> None:
        """`run` is the first part of their tracks' keys in the log."""
        for stay in stays:
            stay.person = self._thread.submit(self._person, stay, run and f"{run}-{stay.face_id}")

    def close(self) -> None:
        self._thread.shutdown()

    def _person(self, stay: Stay, track: str | None) -> int | None:
        others = {person for other in stay.company if (person := other.answer)}
        expected, chips = stay.before.answer if stay.before else None, stay.shots.chips()
        stay.company, stay.before, stay.shots.best = [], None, []
        if not chips:
            stay.answer = None if expected in others else expected
        elif time.monotonic() >= (self._retry_at_s or 0):
            template = self._embedder.result().template(chips)
            choose = partial(likeliest, template=template, excluded=others, expected=expected)
            try:
                stay.answer, self._retry_at_s = self._roster.meet(template, choose, track), None
            except InputError as problem:
                if self._retry_at_s is None:
                    self._on_problem(InputError(problem.source, f"{problem.cause}; nobody is recognised meanwhile"))
                self._retry_at_s = time.monotonic() + RETRY_S
        return stay.answer


@dataclass
class Labeller:
    """Holds observations back until their faces' people are known, so that a track's first rows have them too."""

    _recogniser: Recogniser
    _stays: Stays = field(default_factory=lambda: Stays(MEMORY_S))
    _held: deque[tuple[Observation, list[Stay]]] = field(default_factory=deque)
    _source: str | None = None

    def update(self, frame: Frame, observation: Observation) -> list[Observation]:
        if frame.source != self._source:
            self._recogniser.ask(self._stays.close())
        self._source = frame.source
        self._recogniser.ask(self._stays.update(frame.picture, observation.faces, observation.time_s))
        self._held.append((observation, [self._stays.latest[face.id] for face in observation.faces]))
        released = []
        while self._held and self._is_due(*self._held[0], observation.time_s):
            released.append(_labelled(*self._held.popleft()))
        return released

    def close(self) -> list[Observation]:
        self._recogniser.ask(self._stays.close())
        return [_labelled(*self._held.popleft()) for _ in range(len(self._held))]

    def _is_due(self, observation: Observation, stays: list[Stay], now_s: float) -> bool:
        if now_s - observation.time_s > HOLD_S:
            return True
        return all(stay.person and (stay.person.done() or len(self._held) > MOST_HELD) for stay in stays)


def _labelled(observation: Observation, stays: list[Stay]) -> Observation:
    # An answer that came too late for this frame is left out even if it is at hand, or speed would change the table.
    people = [
        stay.person.result() if stay.person and (stay.ready_s or 0) - observation.time_s <= HOLD_S else None
        for stay in stays
    ]
    faces = tuple(replace(face, person=person) for face, person in zip(observation.faces, people, strict=True))
    return replace(observation, faces=faces)
