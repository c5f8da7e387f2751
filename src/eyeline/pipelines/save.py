"""Send a run's results to a table, an annotated copy and a window."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from eyeline.arrays import Pixels
from eyeline.display.overlay import annotate
from eyeline.errors import InputError
from eyeline.files import AnyPath, Protection, protect
from eyeline.geometry.camera import Camera
from eyeline.media.frame import Frame
from eyeline.media.writer import rgb_writer
from eyeline.pipelines.run import Run
from eyeline.tables.sidecar import sidecar_path, write_sidecar
from eyeline.tables.track import COLUMNS, rows
from eyeline.tables.writers import STDOUT, table_writer


def save(run: Run, table: AnyPath | None, format: str | None, overlay: AnyPath | None, show: bool) -> None:
    source = run.source
    table_file = Path(table) if table and table != STDOUT else None
    overlays = source.copies_in(Path(overlay)) if overlay else {}
    protection = protect(
        run.inputs, [*overlays.values(), *((table_file, sidecar_path(table_file)) if table_file else ())]
    )
    cameras: dict[str, Camera] = {}
    interrupt: BaseException | None = None
    with ExitStack() as stack:
        write = table and stack.enter_context(table_writer(table, COLUMNS, format))
        views = (
            [stack.enter_context(_overlay_writer(overlays, protection if source.is_folder else None))]
            if overlays
            else []
        )
        if show:
            views.append(stack.enter_context(_window(run)))
        try:
            for frame, observation in stack.enter_context(closing(run.frames())):
                cameras[observation.source] = observation.camera
                if write:
                    write(rows(observation))
                if views:
                    rgb = annotate(frame.picture.rgb(), observation.faces)
                    for view in views:
                        view(rgb, frame)
        except (KeyboardInterrupt, BrokenPipeError) as error:
            interrupt = error  # held back, so that the outputs are finished and kept
        if not cameras:
            raise interrupt or InputError(source.name, "no frame was read, so nothing was written")
        stopped = bool(interrupt) or run.stop.is_set()
    if table_file and table_file.is_file():
        write_sidecar(table_file, run.settings.describe(), cameras, run.problems, stopped)
    if interrupt:
        raise interrupt


@contextmanager
def _overlay_writer(paths: dict[str, Path], renames: Protection | None) -> Iterator[Callable[[Pixels, Frame], None]]:
    with ExitStack() as current:
        writers: dict[str, Callable[[Pixels, Frame], None]] = {}

        def add(rgb: Pixels, frame: Frame) -> None:
            if frame.source not in writers:
                current.close()
                writers.clear()
                writers[frame.source] = current.enter_context(rgb_writer(paths[frame.source], frame, renames))
            writers[frame.source](rgb, frame)

        yield add


@contextmanager
def _window(run: Run) -> Iterator[Callable[[Pixels, Frame], None]]:
    from eyeline.display.window import Preview  # with Pillow, slow to import

    with Preview("eyeline", run.stop.set) as preview:
        last: list[Frame] = []

        def show(rgb: Pixels, frame: Frame) -> None:
            last[:] = [frame]
            preview.show(rgb)

        yield show
        # A photo would otherwise vanish as it appeared.
        if last and not last[0].tick_s:
            preview.wait(run.stop.is_set)
