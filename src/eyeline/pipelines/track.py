"""Track every face in a video, a photo, a folder, a camera or a stream."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from eyeline.errors import EyelineError
from eyeline.files import AnyPath
from eyeline.media.source import Device, Files
from eyeline.pipelines.recognise import Labeller, Recognition
from eyeline.pipelines.run import RangedOptions, Run, RunOptions, located
from eyeline.pipelines.save import save
from eyeline.records import Observation
from eyeline.store.address import address_of
from eyeline.tables.track import layout
from eyeline.tables.writers import data_frame

if TYPE_CHECKING:
    import pandas


class Tracking(Run):
    """Iterate it for one `Observation` a frame, or save it."""

    def __init__(
        self, source: Files | Device, recognition: Recognition | None = None, **options: Unpack[RunOptions]
    ) -> None:
        super().__init__(source, **options)
        self._recognition = recognition

    @property
    def inputs(self) -> list[Path]:
        log = self._recognition and self._recognition.address and self._recognition.address.path
        return super().inputs + ([log] if log else [])

    def __iter__(self) -> Iterator[Observation]:
        if not self._recognition:
            yield from super().__iter__()
            return
        with self._recognition.started(self.report) as recogniser, closing(self.frames()) as frames:
            labeller = Labeller(recogniser)
            for frame, observation in frames:
                yield from labeller.update(frame, observation)
            yield from labeller.close()

    def save(
        self,
        table: AnyPath | None = None,
        *,
        format: str | None = None,
        overlay: AnyPath | None = None,
        show: bool = False,
        lsl: str | bool = False,
        opentrack: str | bool = False,
    ) -> None:
        """Stream the table to a file, or to standard output ("-"), and draw or show the frames.

        `lsl` (a stream's name) and `opentrack` ("HOST:PORT") send the results live. True gives each its default.
        """
        save(self, table, format, overlay, show, lsl, opentrack, self._recognition)


def track(
    source: AnyPath | int,
    *,
    identity: bool = False,
    db: AnyPath | bool | None = None,
    remember_days: float | None = None,
    **options: Unpack[RangedOptions],
) -> Tracking:
    """Track a video, a photo, a folder, a camera number, a stream's URL, or an RGB-D or stereo recording.

    Nothing is read until the result is iterated or saved. With `identity`, each face has a `person`, and observations
    come a little late. Their templates are then stored only with `db`: a log's URL or file, or True for the default.
    """
    if db and not identity:
        raise EyelineError("tracking uses a log only to share whom it recognises; give --identity too")
    address = address_of(None if db is True else db) if db else None
    found, run_options = located(source, options)
    return Tracking(found, Recognition.asked(identity, remember_days, address), **run_options)


def track_table(
    source: AnyPath | int,
    *,
    identity: bool = False,
    db: AnyPath | bool | None = None,
    remember_days: float | None = None,
    **options: Unpack[RangedOptions],
) -> "pandas.DataFrame":
    """The whole track table of a source, in pandas."""
    tracking = track(source, identity=identity, db=db, remember_days=remember_days, **options)
    columns, rows = layout(identity)
    return data_frame((row for observation in tracking for row in rows(observation)), columns)
