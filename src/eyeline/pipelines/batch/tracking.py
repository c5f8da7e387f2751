"""What `track` does with each file of a folder."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from eyeline.display.overlay import annotate
from eyeline.media.writer import rgb_writer
from eyeline.pipelines.batch.share import Clip, StoppedError
from eyeline.pipelines.settings import Settings
from eyeline.tables.track import rows


@dataclass(frozen=True)
class Tabulation:
    has_table: bool

    def start(self, settings: Settings) -> Callable[[Clip], bool]:
        return self._write

    def _write(self, clip: Clip) -> bool:
        add = None
        with ExitStack() as stack, suppress(StoppedError):  # half an overlay is kept, as half a table is
            for frame, observation in clip.frames:
                if self.has_table:
                    clip.add_rows([row[1:] for row in rows(observation)])  # the job knows the file's name as typed
                if clip.target:
                    add = add or stack.enter_context(rgb_writer(clip.target, frame, clip.renames))
                    add(annotate(frame.picture.rgb(), observation.faces), frame)
        return add is not None
