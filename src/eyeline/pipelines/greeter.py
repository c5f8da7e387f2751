"""Put people's numbers on the events of one of `watch`'s cameras."""

from collections import deque
from dataclasses import replace
from math import inf

from eyeline.faces.follower import MEMORY_S
from eyeline.identity.stays import Stay, Stays
from eyeline.looks import Event
from eyeline.media.frame import Frame
from eyeline.pipelines.recognise import Recogniser
from eyeline.records import Observation

# A recording uses each answer this long after asking, on its own clock, so that its events do not depend on speed.
LAG_S = 1.0


class Greeter:
    """`see` and `end` run on the camera's own thread, and `labelled` on the watcher's."""

    def __init__(self, recogniser: Recogniser, camera: str, run: str) -> None:
        self._recogniser, self._camera, self._run = recogniser, camera, run
        self._stays, self._asked, self._people = Stays(MEMORY_S), deque[Stay](), dict[int, int]()

    def see(self, frame: Frame, observation: Observation) -> None:
        self._ask(self._stays.update(frame.picture, observation.faces, observation.time_s))

    def end(self) -> None:
        self._ask(self._stays.close())

    def labelled(self, events: list[Event], now_s: float, is_live: bool) -> list[Event]:
        """The events, after a `person` event for each new answer. Once the camera has ended, `now_s` is infinite."""
        news = []
        while self._asked and (answer := (stay := self._asked[0]).person):
            if not (answer.done() if is_live and now_s < inf else now_s >= (stay.ready_s or 0) + LAG_S):
                break
            self._asked.popleft()
            if (person := answer.result()) and person != self._people.get(stay.face_id):
                self._people[stay.face_id] = person
                news.append(Event("person", self._camera, stay.face_id, stay.first_s, person=person))
        return news + [self._named(event) for event in events]

    def _ask(self, stays: list[Stay]) -> None:
        self._recogniser.ask(stays, self._run)
        self._asked += stays

    def _named(self, event: Event) -> Event:
        if event.face_id not in self._people:
            return event
        person = self._people.pop(event.face_id) if event.kind == "pass" else self._people[event.face_id]
        return replace(event, person=person)
