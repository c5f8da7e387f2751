"""Track every face in a video, a photo, a folder, a camera or a stream."""

from typing import TYPE_CHECKING, Unpack

from eyeline.files import AnyPath
from eyeline.media.source import locate
from eyeline.pipelines.run import Run, RunOptions
from eyeline.pipelines.save import save
from eyeline.tables.track import COLUMNS, rows
from eyeline.tables.writers import data_frame

if TYPE_CHECKING:
    import pandas


class Tracking(Run):
    """Iterate it for one `Observation` a frame, or save it."""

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
        save(self, table, format, overlay, show, lsl, opentrack)


def track(source: AnyPath | int, **options: Unpack[RunOptions]) -> Tracking:
    """Track a video, a photo, a folder, a camera number or a stream's URL.

    Nothing is read until the result is iterated or saved.
    """
    return Tracking(locate(source), **options)


def track_table(source: AnyPath | int, **options: Unpack[RunOptions]) -> "pandas.DataFrame":
    """The whole track table of a source, in pandas."""
    return data_frame((row for observation in track(source, **options) for row in rows(observation)), COLUMNS)
