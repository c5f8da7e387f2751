"""Name the faces in photos and videos from a gallery. Nothing about anyone is kept but the table."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.files import AnyPath, printable, protect
from eyeline.identity.matching import FALSE_MATCH_RATE, distances, threshold
from eyeline.media.source import PHOTO_SUFFIXES, Files, locate
from eyeline.pipelines.run import Run, RunOptions
from eyeline.pipelines.sightings import Sighting, only_face, sightings
from eyeline.tables.writers import STDOUT, Columns, Name, table_writer

UNKNOWN = "unknown"


class Match(NamedTuple):
    """A face of a photo, or a track of a video. A file without a face has only its `source`."""

    source: str
    face_id: int | None = None
    nearest: str | None = None  # however far
    name: str | None = None  # the same, or "unknown" past the threshold
    match: bool | None = None
    distance: float | None = None
    threshold: float | None = None
    start_s: float | None = None
    end_s: float | None = None
    time_s: float | None = None  # of the best frame, which has the box
    x0_px: float | None = None
    y0_px: float | None = None
    x1_px: float | None = None
    y1_px: float | None = None


COLUMNS: Columns = dict.fromkeys(Match._fields, float)
COLUMNS |= {"source": str, "face_id": int, "nearest": Name, "name": Name, "match": bool}


def identify(
    probes: AnyPath | int,
    gallery: AnyPath,
    output: AnyPath | None = None,
    *,
    false_match_rate: float = FALSE_MATCH_RATE,
    **options: Unpack[RunOptions],
) -> list[Match]:
    """Find the nearest person for each face in `probes`. `gallery` holds a folder of photos for each person.

    `false_match_rate` is how often a stranger may be given a name. `output` is a table's file, or "-".
    """
    threshold(1, false_match_rate)  # a bad rate is refused before any work
    run, known = Run(locate(probes), **options), _photos(Path(gallery))
    # The other options, such as a camera's calibration, describe the probes alone.
    enrolling = Run(known, stop=run.stop, progress=options.get("progress", False), on_problem=run.report)
    matches: list[Match] = []
    with ExitStack() as stack:
        protect([*run.inputs, *known.paths], [Path(output)] if output and output != STDOUT else [])
        write = output and stack.enter_context(table_writer(output, COLUMNS))
        names, templates = _enrolled(enrolling, known)
        limit = threshold(len(names), false_match_rate)
        for own in stack.enter_context(closing(sightings(run))):
            matches += (found := [_match(sighting, names, templates, limit) for sighting in own])
            if write:
                write(found)
        if not matches:
            raise InputError(run.source.name, "no frame was read, so nothing was written")
    return matches


def _photos(gallery: Path) -> Files:
    if not isinstance(photos := locate(gallery, PHOTO_SUFFIXES), Files) or not photos.is_folder:
        raise InputError(printable(gallery), "a gallery is a folder that holds a folder of photos for each person")
    return photos


def _enrolled(run: Run, photos: Files) -> tuple[list[str], Floats]:
    """A name and a template for each usable photo."""
    places = {printable(path): path.relative_to(photos.root).parts for path in photos.paths}
    names, templates = [], []
    for own in sightings(run):
        folder, *rest = places[own[0].source]
        if isinstance(found := only_face(own) if rest else "is in no person's folder", str):
            run.report(InputError(own[0].source, f"left out of the gallery: it {found}"))
        else:
            names.append(printable(folder))
            templates.append(found)
    if not names:
        raise InputError(photos.name, "has no folder with a photo of one face")
    return names, np.array(templates)


def _match(sighting: Sighting, names: list[str], templates: Floats, limit: float) -> Match:
    if sighting.template is None or sighting.box is None:
        return Match(sighting.source)
    apart = distances(templates, sighting.template)
    nearest, distance, limit = names[apart.argmin()], round(float(apart.min()), 4), round(limit, 4)
    times_s = [round(time_s or 0.0, 6) for time_s in (sighting.start_s, sighting.end_s, sighting.time_s)]
    return Match._make(
        [sighting.source, sighting.face_id, nearest, nearest if distance <= limit else UNKNOWN, distance <= limit]
        + [distance, limit, *times_s, *(round(edge_px, 1) for edge_px in sighting.box)]
    )
