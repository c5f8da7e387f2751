"""What the log says of a period: the audience, the regions, the heat and each camera's health."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from eyeline.arrays import Floats
from eyeline.looks.tracks import HEAT_CELLS
from eyeline.measures.audience import LENS
from eyeline.measures.canvas import Canvas
from eyeline.measures.health import camera_health
from eyeline.measures.intervals import columns, mean_of_sums, share_of_counts
from eyeline.measures.returns import Passages, returners, surplus_by_quarter, surplus_by_target
from eyeline.scene import Scene, Surface
from eyeline.store import totals
from eyeline.store.schema import sources

MAX_HOURS, MAX_DAYS = 72, 190  # a longer period goes by the day, and then by the month
_NONE = (0, 0.0, 0.0)


class HeatMap(NamedTuple):
    label: str
    surface: Surface
    points_m: Floats  # the cells' centres
    weights_s: Floats


class Digest(NamedTuple):
    totals: dict[str, float]
    audience: pd.DataFrame  # a row for each camera's surface, or its lens
    regions: pd.DataFrame
    periods: pd.DataFrame  # a row for each `unit`, on this computer's clock
    unit: str
    cameras: pd.DataFrame
    heat: list[HeatMap]
    facing: Counter[str]  # passages, by the way that the head faced for longest


@dataclass
class _Target:
    """What one camera's people could look at. It outlasts changes to the rest of the scene."""

    label: str
    surface: Surface | None
    passers_by: int = 0
    sums: defaultdict[str, dict[str, Floats]] = field(default_factory=lambda: defaultdict(dict))  # by measure and item

    def total(self, measure: str) -> tuple[int, float, float]:
        number, sum_s, squares_s2 = self.sums[measure].get("", _NONE)
        return int(number), sum_s, squares_s2


def digest(connection: Connection, since_s: float, until_s: float) -> Digest:
    sums = totals.between(connection, since_s, until_s)
    known = list(connection.execute(select(sources)).mappings())
    known.sort(key=lambda source: (source["computer"], source["camera"], source["reported_at"] or 0))
    active = {source for _, source, _, _ in sums}
    places = _targets([source for source in known if source["id"] in active], sums)
    for (measure, source, surface, item), values in sums.items():
        if target := places.get((source, surface)):
            target.sums[measure][item] = np.add(target.sums[measure].get(item, _NONE), values)
    returned = returners(connection, since_s, until_s)
    _count_once(places, returned)
    surplus = surplus_by_quarter(returned)
    targets = list({target.label: target for target in places.values()}.values())
    audience = pd.DataFrame([_audience(target) for target in targets])
    regions = pd.DataFrame(
        [
            (target.label, region, int(visits), dwell_s, dwell_s / visits)
            for target in targets
            for region, (visits, dwell_s, _) in target.sums["visit"].items()
        ],
        columns=["advert", "region", "visits", "dwell_s", "mean_visit_s"],
    ).sort_values("dwell_s", ascending=False, ignore_index=True)
    headline = {
        "passers_by": sum(values[0] for key, values in sums.items() if key[0] == "pass") - surplus["pass"].total(),
        "viewers": sum(values[0] for key, values in sums.items() if key[0] == "viewer") - surplus["viewer"].total(),
        "views": sum(target.total("view")[0] for target in targets),
        "viewing_s": sum(target.total("view")[1] for target in targets),
    }
    heat = [_heat(target, target.surface) for target in targets if target.surface and target.sums["heat"]]
    periods, unit = _periods(connection, since_s, until_s, surplus)
    facing = sum((Counter({key[3]: int(each[0])}) for key, each in sums.items() if key[0] == "facing"), Counter[str]())
    return Digest(headline, audience, regions, periods, unit, camera_health(known, active, sums), heat, facing)


def _targets(active: list[Any], sums: totals.Sums) -> dict[tuple[str, str], _Target]:
    """The target of each source's surfaces. A surface that was measured or divided anew is another one."""
    has_computers = len({source["computer"] for source in active}) > 1
    targets, places, labels = dict[object, _Target](), {}, Counter[str]()
    for source in active:
        camera = f"{source['computer']}, {source['camera']}" if has_computers else source["camera"]
        for surface in Scene.from_record(source["scene"], "the log").surfaces if source["scene"] else [None]:
            name = surface.name if surface else ""
            if (key := (camera, name, surface and Canvas.of(surface).likeness)) not in targets:
                labels[label := f"{camera}: {name or LENS}"] += 1
                targets[key] = _Target(label if labels[label] == 1 else f"{label} ({labels[label]})", surface)
            targets[key].passers_by += int(sums.get(("pass", source["id"], "", ""), _NONE)[0])
            places[source["id"], name] = targets[key]
    return places


def _count_once(places: dict[tuple[str, str], _Target], returned: list[Passages]) -> None:
    labels, by_label = defaultdict[str, dict[str, str]](dict), {target.label: target for target in places.values()}
    for (source, surface), target in places.items():
        labels[source][surface] = target.label
    for passages in returned:
        for label, passers_by, attention in surplus_by_target(passages, labels):
            target = by_label[label]
            target.passers_by -= passers_by
            target.sums["attention"][""] = np.subtract(target.total("attention"), attention)


def _audience(target: _Target) -> dict[str, object]:
    (viewers, *moments), (views, viewing_s, _) = target.total("attention"), target.total("view")
    counts = {"passers_by": target.passers_by, "viewers": viewers, "views": views, "viewing_s": viewing_s}
    estimates = columns(
        viewer_share=share_of_counts(target.passers_by, viewers),
        attention_per_passer_s=mean_of_sums(target.passers_by, viewers, *moments),
        attention_per_viewer_s=mean_of_sums(viewers, viewers, *moments),
    )
    return {"advert": target.label, **counts, **estimates}


def _heat(target: _Target, surface: Surface) -> HeatMap:
    cells = np.array([cell.split(",") for cell in target.sums["heat"]], float)
    points_m = np.minimum((cells + 0.5) * max(surface.size_m) / HEAT_CELLS, np.multiply(surface.size_m, 0.999))
    return HeatMap(target.label, surface, points_m, np.array(list(target.sums["heat"].values()))[:, 1])


def _periods(
    connection: Connection, since_s: float, until_s: float, surplus: dict[str, Counter[int]]
) -> tuple[pd.DataFrame, str]:
    """From the first period in which anyone came to the last. People count in the one in which they came."""
    counts = {
        name: Counter(totals.quarters(connection, since_s, until_s, name)) - surplus[name]
        for name in ("pass", "viewer")
    }
    if not counts["pass"]:
        return pd.DataFrame(columns=["period", "passers_by", "viewers"]), "hour"
    first, last = (datetime.fromtimestamp(end(counts["pass"])) for end in (min, max))
    if last - first < timedelta(hours=MAX_HOURS):
        unit, code, spelling = "hour", "h", "%Y-%m-%d %H:00"
    else:
        unit, code, spelling = ("day", "D", "%Y-%m-%d") if (last - first).days < MAX_DAYS else ("month", "M", "%Y-%m")
    starts = pd.period_range(first, last, freq=code).to_timestamp().to_pydatetime()
    edges_s = np.array([start.timestamp() for start in starts])
    passers_by, viewers = (
        np.bincount(np.searchsorted(edges_s[1:], list(each), "right"), list(each.values()), len(starts)).astype(int)
        for each in counts.values()
    )
    labels = [start.strftime(spelling) for start in starts]
    return pd.DataFrame({"period": labels, "passers_by": passers_by, "viewers": viewers}), unit
