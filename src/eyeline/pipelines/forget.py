"""Erase a person from the log."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from eyeline.arrays import Floats
from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath
from eyeline.identity.matching import threshold, within
from eyeline.media.source import Files, locate
from eyeline.pipelines.log import opened
from eyeline.pipelines.run import Run
from eyeline.pipelines.sightings import only_face, sightings
from eyeline.store.people import erase_people, templates


class Erased(NamedTuple):
    name: str  # the log's, without its password
    people: list[int]  # a photo may match several, if someone was once taken for a new person
    events: int


def forget(person: int | None = None, *, photo: AnyPath | None = None, db: AnyPath | None = None) -> Erased:
    """Erase a person's template and all their events, by their number or by a photo of them alone.

    Events of theirs that wait in a spool, on any computer, are dropped as they arrive.
    """
    if (person is None) == (photo is None):
        raise EyelineError("give a person's number, or a photo of them, and not both")
    template = None if photo is None else _template(Path(photo))
    with opened(db) as database:
        ids = [] if person is None else [person]
        if template is not None:
            with database.reading() as connection:
                known = templates(connection)
            ids = within(known, template, threshold(len(known)))
        with database.writing() as connection:
            found, count = erase_people(connection, ids)
        name = database.address.name
        if not database.scrub(rewrite=True):
            raise InputError(name, "erased, but another program's reading keeps old pages in the file; run this again")
    if not found:
        absent = "holds no template that matches the photo" if person is None else f"holds no person {person}"
        raise InputError(name, f"{absent}, so nothing was erased")
    return Erased(name, found, count)


def _template(photo: Path) -> Floats:
    if not isinstance(source := locate(photo), Files) or source.is_folder:
        raise InputError(source.name, "is not a photo")
    with closing(sightings(Run(source))) as files:
        if isinstance(found := only_face(next(files)), str):
            raise InputError(source.name, found)
    return found
