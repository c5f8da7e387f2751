"""Rank a folder's photos by how surely everyone looks at the lens with open eyes."""

from bisect import insort
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import NamedTuple, Unpack

from eyeline.arrays import Pixels
from eyeline.contact import photo_score, subjects
from eyeline.display.sheet import contact_sheet, thumbnail
from eyeline.errors import InputError
from eyeline.files import AnyPath, protect
from eyeline.media.source import PHOTO_SUFFIXES, Files, locate
from eyeline.media.writer import picture_writer
from eyeline.pipelines.run import Run, RunOptions
from eyeline.records import Status
from eyeline.tables.writers import STDOUT, Columns, table_writer

SHEET_PHOTOS = 60
COLUMNS: Columns = {
    "rank": int,
    "source": str,
    "score": float,
    "faces": int,
    "looking": int,
    "blinking": int,
    "unread": int,
}


class RankedPhoto(NamedTuple):
    source: str
    score: float | None  # that of its least sure face; None without a face
    faces: int
    looking: int
    blinking: int
    unread: int


def photos(
    folder: AnyPath, output: AnyPath | None = None, *, sheet: AnyPath | None = None, **options: Unpack[RunOptions]
) -> list[RankedPhoto]:
    """The folder's photos, best first. Writes a table and a contact sheet of the best, if named."""
    files = locate(Path(folder), PHOTO_SUFFIXES - {".gif"})
    if not isinstance(files, Files) or not files.is_folder:
        raise InputError(files.name, "is not a folder")
    run = Run(files, **options)
    protect(run.inputs, [Path(path) for path in (output, sheet) if path and path != STDOUT])
    ranked: list[RankedPhoto] = []
    best: list[tuple[RankedPhoto, Pixels]] = []
    with ExitStack() as stack:
        write_table = output and stack.enter_context(table_writer(output, COLUMNS))
        write_sheet = sheet and stack.enter_context(picture_writer(Path(sheet)))
        for frame, observation in run.frames():
            if frame.index:  # an animation is judged by its first frame
                continue
            faces = subjects(observation.faces)
            statuses = [face.status for face in faces]
            score, looking = (
                round(photo_score(faces), 6) if faces else None,
                sum(bool(face.contact) for face in faces),
            )
            counts = len(faces), looking, statuses.count(Status.BLINK), statuses.count(Status.HEAD_ONLY)
            ranked.append(RankedPhoto(observation.source, score, *counts))
            if write_sheet:
                insort(best, (ranked[-1], thumbnail(frame.picture, faces)), key=lambda entry: _order(entry[0]))
                del best[SHEET_PHOTOS:]
        ranked.sort(key=_order)
        if write_table:
            write_table([(rank, *photo) for rank, photo in enumerate(ranked, 1)])
        if write_sheet:
            write_sheet(contact_sheet([(cell, _caption(rank, photo)) for rank, (photo, cell) in enumerate(best, 1)]))
    return ranked


def _order(photo: RankedPhoto) -> tuple[float, float]:
    return (1, 0) if photo.score is None else (-photo.score, -photo.looking / photo.faces)


def _caption(rank: int, photo: RankedPhoto) -> str:
    verdict = "no face" if photo.score is None else f"{photo.score:.2f}  {photo.looking}/{photo.faces}"
    return f"#{rank}  {verdict}  {PurePath(photo.source).name}"
