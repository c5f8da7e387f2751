"""Track every face in a video, a photo, a folder, a camera or a stream."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from eyeline.errors import EyelineError
from eyeline.files import AnyPath, Protection
from eyeline.media.source import Device, Files
from eyeline.pipelines.batch.job import Job
from eyeline.pipelines.batch.spread import Spread
from eyeline.pipelines.batch.tracking import Tabulation
from eyeline.pipelines.batch.workspace import workspace
from eyeline.pipelines.recognise import Labeller, Recognition
from eyeline.pipelines.run import RangedOptions, Run, RunOptions, located
from eyeline.pipelines.save import ONE_MEMORY, Outputs, save
from eyeline.records import Observation
from eyeline.store.address import address_of
from eyeline.tables.track import layout
from eyeline.tables.writers import Row, data_frame

if TYPE_CHECKING:
    import pandas


class Tracking(Run):
    """Iterate it for one `Observation` a frame, or save it."""

    def __init__(
        self, source: Files | Device, recognition: Recognition | None = None, **options: Unpack[RunOptions]
    ) -> None:
        super().__init__(source, **options)
        self._recognition, self._options = recognition, options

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
        stimulus: AnyPath | None = None,
        lsl: str | bool = False,
        opentrack: str | bool = False,
        jobs: int | None = None,
        cluster: str | None = None,
    ) -> None:
        """Stream the table to a file, or to standard output ("-"), and draw or show the frames.

        `lsl` (a stream's name) and `opentrack` ("HOST:PORT") send the results live. True gives each its default.
        `stimulus` is a picture that fills the screen while a camera is tracked.
        A folder resumes where it stopped, and is shared among `jobs` processes, or the Dask scheduler at `cluster`.
        """
        outputs = Outputs(table, format, overlay, show, lsl, opentrack, stimulus)
        save(self, self._options, outputs, Spread(jobs, cluster), self._recognition)

    def _rows(self, spread: Spread) -> Iterator[Row]:
        if self._recognition:
            spread.refuse(ONE_MEMORY)
        elif isinstance(self.source, Files) and self.source.is_folder:
            job = Job(self, self._options, Tabulation(has_table=True), spread, {}, Protection(()))
            if spread.jobs_for(self.source.paths, self._options.get("device")) > 1:
                with workspace(None, None, ()) as space, closing(job.results(space)) as results:
                    yield from (row for result in results for rows in result.rows for row in rows)
                return
        _, rows_of = layout(bool(self._recognition))
        yield from (row for observation in self for row in rows_of(observation))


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
    jobs: int | None = None,
    **options: Unpack[RangedOptions],
) -> "pandas.DataFrame":
    """The whole track table of a source, in pandas. A folder is shared among `jobs` processes."""
    tracking = track(source, identity=identity, db=db, remember_days=remember_days, **options)
    return data_frame(tracking._rows(Spread(jobs)), layout(identity)[0])
