"""What the log says of each camera: its state now, and how it ran in a period."""

import time
from collections import defaultdict
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from eyeline.looks.vitals import EVERY_S
from eyeline.store import totals

SILENT_S = 2.5 * EVERY_S  # a computer that was killed or cut off cannot say so


def camera_health(known: list[Any], active: set[str], sums: totals.Sums) -> pd.DataFrame:
    """The state is the latest, whatever the period. One that was stopped is listed only if it ran in the period."""
    by_camera, rows = defaultdict(list), []
    for source in known:
        by_camera[source["computer"], source["camera"]].append(source)
    for (computer, camera), own in by_camera.items():
        latest, state = own[-1], own[-1]["state"]
        if state in (None, "stopped") and not any(source["id"] in active for source in own):
            continue
        if state not in (None, "stopped") and time.time() - latest["reported_at"] > SILENT_S:
            state = "silent"
        (frames, watched_s, _), (reconnections, _, _) = (
            np.sum([sums.get((measure, source["id"], "", ""), (0, 0.0, 0.0)) for source in own], axis=0)
            for measure in ("frames", "reconnected")
        )
        seen_s = max((source["last_seen_at"] for source in own if source["last_seen_at"]), default=None)
        seen = seen_s and datetime.fromtimestamp(seen_s).astimezone().isoformat(" ", "seconds")
        now = latest["frames_per_s"] if state in ("ok", "reconnected") else None
        mean = frames / watched_s if watched_s else None
        rows.append((computer, camera, state, now, seen, watched_s, mean, int(reconnections)))
    names = "computer camera state frames_per_s last_seen watched_s mean_frames_per_s reconnections"
    return pd.DataFrame(rows, columns=names.split())
