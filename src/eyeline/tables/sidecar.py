"""The JSON file beside a track table, which records how the table was made."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from eyeline.errors import InputError
from eyeline.files import drafted
from eyeline.geometry.camera import Camera
from eyeline.tables.track import FORMAT_VERSION
from eyeline.version import __version__


def sidecar_path(table: Path) -> Path:
    return table.with_name(f"{table.name}.json")


def write_sidecar(
    table: Path,
    settings: Mapping[str, object],
    cameras: Mapping[str, Camera],
    problems: list[InputError],
    stopped: bool,
    started_at: datetime | None = None,
) -> None:
    sources: dict[Camera, list[str]] = {}
    for source, camera in cameras.items():
        sources.setdefault(camera, []).append(source)
    record = {
        "format": "eyeline-track",
        "format_version": FORMAT_VERSION,
        "eyeline_version": __version__,
        "complete": not (stopped or problems),
        "started_at": started_at and started_at.isoformat(timespec="milliseconds"),
        "settings": settings,
        "cameras": [{**asdict(camera), "sources": names} for camera, names in sources.items()],
        "problems": [{"source": problem.source, "cause": problem.cause} for problem in problems],
    }
    with drafted(sidecar_path(table)) as draft:
        draft.write_text(json.dumps(record, indent=2) + "\n")
