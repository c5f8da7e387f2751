"""A made-up shop's events, stored the way that `watch` stores them."""

import random
from contextlib import closing
from itertools import islice

from eyeline.looks import Health, Heat, Passer, Visit
from eyeline.pipelines.logbook import event_record, source_record
from eyeline.scene import Scene
from eyeline.store.address import address_of
from eyeline.store.changes import insert
from eyeline.store.database import Database

SHELF = Scene.template("shelf")


def shoppers(count, start_s, span_s, cameras=("aisle", "door"), computer="till"):
    """The records of people who pass at even times. Two in three view the shelf, most of them around its C2."""
    rng, sources = random.Random(0), {camera: source_record(computer, camera, SHELF) for camera in cameras}
    yield from sources.values()
    for face in range(count):
        camera, time_s, stay_s = cameras[face % len(cameras)], span_s * face / count, round(rng.uniform(1, 6), 3)
        span, shares_s = (camera, face, time_s, time_s + stay_s, stay_s), {"shelf": stay_s} if face % 3 else {}
        events = [
            Passer(
                "pass", *span, views=len(shares_s), viewing_s=sum(shares_s.values()), shares_s=shares_s, facing="centre"
            )
        ]
        if shares_s:
            column, row = (min(max(round(rng.gauss(mean, 5)), 0), top) for mean, top in ((9, 21), (8, 29)))
            cells_s = {f"{column + x},{row + y}": stay_s / 6 for x in range(3) for y in range(2)}
            region = f"{'ABCDEF'[column // 4]}{row * 6 // 32 + 1}"
            events += [Visit("view", *span, surface="shelf"), Visit("visit", *span, surface="shelf", region=region)]
            events += [Heat("heat", *span, surface="shelf", shares_s=cells_s)]
        events += [Health("health", camera, None, *span[2:], state="ok", frames_per_s=30.0, last_seen_s=time_s)]
        yield from (event_record(event, start_s, computer, sources[camera]["id"], computer) for event in events)


def fill(db, records):
    records = iter(records)
    with closing(Database(address_of(db), create=True)) as database:
        while batch := list(islice(records, 10_000)):
            with database.writing() as connection:
                insert(connection, batch)
    return db
