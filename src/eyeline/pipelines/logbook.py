"""Write `watch`'s events to the log, and let each be reported only once it is safe."""

import json
import secrets
import socket
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

from eyeline.errors import InputError
from eyeline.files import printable
from eyeline.looks import Event, Health
from eyeline.store.address import Address

if TYPE_CHECKING:
    from eyeline.scene import Scene

# An event is reported when the database has it. If that is away or takes this long, the spool has to do.
PATIENCE_S = 2.0

# Some events, and the UTC time at which their camera's clock read zero.
Batch = tuple[list[Event], float]


@dataclass(frozen=True)
class Logbook:
    address: Address
    computer: str | None = None
    keep_s: float | None = None

    def kept(
        self,
        batches: Iterable[Batch],
        scenes: Mapping[str, "Scene | None"],
        runs: Mapping[str, str],
        on_problem: Callable[[InputError], object],
    ) -> Generator[Event]:
        from eyeline.store.courier import Courier  # loads SQLAlchemy, which a plain `watch` should not wait for

        computer = _text(self.computer or socket.gethostname())
        sources = {camera: source_record(computer, camera, scene) for camera, scene in scenes.items()}
        courier, held = Courier(self.address, computer, self.keep_s), deque[tuple[int, float, list[Event]]]()
        try:
            courier.add(list(sources.values()))
            for events, zero_s in batches:
                if events:
                    records = [
                        event_record(event, zero_s, computer, sources.get(key, {}).get("id", ""), runs.get(key))
                        for event in events
                        for key in [event.camera or ""]
                    ]
                    held.append((courier.add(records), time.monotonic() + PATIENCE_S, events))
                courier.check()
                while held and not (courier.is_under_way(held[0][0]) and time.monotonic() < held[0][1]):
                    yield from held.popleft()[2]
        finally:
            if problem := courier.close():
                on_problem(problem)
        yield from (event for *_, events in held for event in events)


def source_record(computer: str, camera: str, scene: "Scene | None") -> dict[str, object]:
    record = {"computer": computer, "camera": _text(camera), "scene": scene and scene.record()}
    return {"id": sha256(json.dumps(record).encode()).hexdigest()[:16], **record}


def event_record(event: Event, zero_s: float, computer: str, source: object, run: str | None) -> dict[str, object]:
    record = {key: _text(value) if isinstance(value, str) else value for key, value in asdict(event).items()}
    if (seen_s := record.pop("last_seen_s", None)) is not None:
        record["last_seen_at"] = zero_s + float(seen_s)
    if shares_s := record.get("shares_s"):
        record["shares_s"] = {_text(key): time_s for key, time_s in shares_s.items()}  # type: ignore[union-attr]
    time_s = (event.end_s or 0) if isinstance(event, Health) else event.start_s
    return record | {
        "id": f"{time.time_ns():016x}{secrets.token_hex(8)}",  # in order, which keeps the index compact
        "at": round(zero_s + time_s, 3),
        "logged_at": time.time(),
        "computer": computer,
        "source": source,
        "track": None if event.face_id is None else f"{run}-{event.face_id}",
    }


def _text(name: str) -> str:
    """One name that a database refuses would hold up every event behind it."""
    return printable(name.replace("\0", " "))
