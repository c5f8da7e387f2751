"""Read gaze tables with what their sidecars say, and measure regions and audiences."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Unpack

import pandas as pd
from pydantic import TypeAdapter

from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, printable, read_text, resolved
from eyeline.measures.audience import Audience, measure_audience
from eyeline.measures.canvas import SCREEN_PX, SURFACE_M
from eyeline.measures.recording import OPTIONAL, REQUIRED, Recording
from eyeline.measures.regions import Regions, measure_regions
from eyeline.pipelines.period import moment
from eyeline.scene import Scene
from eyeline.scene.parts import PixelCount
from eyeline.tables.reader import given_table
from eyeline.tables.sidecar import sidecar_path
from eyeline.tables.writers import FORMATS

Table: TypeAlias = AnyPath | pd.DataFrame
Tables: TypeAlias = Table | Sequence[Table] | Mapping[str, Table]
Start: TypeAlias = datetime | str
MAX_SIDECAR_MEGABYTES = 200
_SCREEN_PX = TypeAdapter(tuple[PixelCount, PixelCount])
_GAZES = (SCREEN_PX, ["surface", *SURFACE_M], ["contact"], ["gaze_yaw_deg", "gaze_pitch_deg"])


class Options(TypedDict, total=False):
    """The keywords of `regions`, `audience` and `report`."""

    scene: Scene | AnyPath | None  # its regions replace those that were recorded
    screen_px: tuple[int, int] | None  # the screen that the table's pixels are on
    start: Start | Sequence[Start] | None  # the time of day of the first frame: one for all tables, or one each


def regions(tables: Tables, **options: Unpack[Options]) -> Regions:
    """Dwell, visits, fixations and transitions for each region.

    `tables` is a file, a folder or a DataFrame, a list of them, or a dict that names them.
    """
    recordings = read_recordings(tables, **options)
    if not any(len(recording.regions) for recording in recordings):
        raise EyelineError("there are no regions to measure; give a scene that has a grid or named regions")
    return measure_regions(recordings)


def audience(tables: Tables, **options: Unpack[Options]) -> Audience:
    """Passers-by, viewers and attention time for each advert: a table, or each surface if there are several."""
    return measure_audience(read_recordings(tables, **options))


def named(tables: Tables) -> dict[str, Table]:
    """A file goes by as much of its path as tells it from the others."""
    if isinstance(tables, Mapping):
        return {str(name): table for name, table in tables.items()}
    listed = list(tables) if isinstance(tables, Sequence) and not isinstance(tables, str) else [tables]
    listed = [table for each in listed for table in _within(each)]
    paths = [Path(f"table {n}" if isinstance(each, pd.DataFrame) else each) for n, each in enumerate(listed, 1)]
    if twice := [path for path, count in Counter(map(resolved, paths)).items() if count > 1]:
        raise InputError(printable(twice[0]), "is given twice, so its people would count double")
    spellings = [(path.stem, path.name, f"{path.absolute().parent.name}/{path.stem}", path) for path in paths]
    names = next((names for names in zip(*spellings, strict=True) if len(set(names)) == len(names)), ())
    return {printable(name): table for name, table in zip(names, listed, strict=True)}


def _within(table: Table) -> list[Table]:
    """A folder stands for its finished tables."""
    if isinstance(table, pd.DataFrame) or not Path(table).is_dir():
        return [table]
    paths = [path for path in Path(table).glob("[!.]*") if path.suffix.lower() in FORMATS]
    if not (paths := [path for path in paths if ".partial-" not in path.name]):
        raise InputError(printable(table), "holds no tables")
    return [*sorted(paths, key=lambda path: (len(path.name), path.name))]  # p2 before p10


def read_recordings(
    tables: Tables, fallback_px: tuple[int, int] | None = None, **options: Unpack[Options]
) -> list[Recording]:
    """`fallback_px` is the screen's size where nothing else states it."""
    if unknown := options.keys() - Options.__annotations__:
        raise TypeError(f"unknown option {unknown.pop()!r}")
    if not (by_name := named(tables)):
        raise EyelineError("give at least one table")
    given = options.get("scene")
    scene = given if given is None or isinstance(given, Scene) else Scene.load(given)
    recordings = []
    for (name, table), start in zip(by_name.items(), _starts(options.get("start"), len(by_name)), strict=True):
        source, rows = given_table(table, REQUIRED, OPTIONAL, name)
        sidecar = _Sidecar() if isinstance(table, pd.DataFrame) else _Sidecar.beside(Path(table))
        if not any(set(rows) >= set(columns) for columns in _GAZES):
            raise InputError(source, "holds no gaze; it needs screen_x_px and screen_y_px, or a track table's columns")
        screen_px = options.get("screen_px") or sidecar.screen_px or (None if scene or sidecar.scene else fallback_px)
        try:
            recording = Recording.of(rows, name, scene or sidecar.scene, screen_px, is_redrawn=scene is not None)
        except InputError as error:
            raise InputError(source, error.cause) from error
        recording.problems, recording.started_at = sidecar.problems, sidecar.started_at
        if start:
            if (recording.clips["frames"] > 1).sum() > 1:
                raise InputError(
                    source, "holds several videos, which one start cannot date; track each to its own table"
                )
            recording.started_at, recording.clock_s = start, recording.clips["start_s"].min()
        recordings.append(recording)
    _tell_apart(recordings)
    return recordings


@dataclass(frozen=True)
class _Sidecar:
    scene: Scene | None = None
    screen_px: tuple[int, int] | None = None
    started_at: datetime | None = None
    problems: list[str] = field(default_factory=list)

    @classmethod
    def beside(cls, table: Path) -> "_Sidecar":
        if not (path := sidecar_path(table)).is_file():
            return cls()
        try:
            record: Any = json.loads(read_text(path, MAX_SIDECAR_MEGABYTES, "sidecar"))
            settings, started_at = record.get("settings") or {}, record.get("started_at")
            scene, size = settings.get("scene"), settings.get("screen_px")
            problems = [f"{problem['source']}: {problem['cause']}" for problem in record.get("problems", [])]
            return cls(
                Scene.from_record(scene, printable(path)) if scene else None,
                _SCREEN_PX.validate_python(size) if size else None,
                datetime.fromisoformat(started_at) if started_at else None,
                problems or ([] if record.get("complete", True) else ["Tracking was stopped before the end."]),
            )
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise InputError(printable(path), "is damaged; mend it, or remove it to go on without it") from error


def _starts(start: Start | Sequence[Start] | None, count: int) -> list[datetime | None]:
    listed = [start] if isinstance(start, str | datetime) else list(start or ())
    if len(listed) not in (0, 1, count):
        raise EyelineError("give one start for all the tables, or one for each")
    times: list[datetime | None] = [moment(each) for each in listed]
    return times if len(times) == count else (times or [None]) * count


def _tell_apart(recordings: list[Recording]) -> None:
    """Surfaces of one name are pooled. If they differ, as two cameras' posters do, each takes its recording's name."""
    kinds = {(canvas.name, canvas.likeness) for recording in recordings for canvas in recording.canvases}
    count = Counter(name for name, _ in kinds)
    for recording in recordings:
        recording.canvases = [
            replace(each, name=f"{each.name} ({recording.name})") if count[each.name] > 1 else each
            for each in recording.canvases
        ]
