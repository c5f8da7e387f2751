"""Send a run's results to a table, an annotated copy, a window and other programs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import cast

from eyeline.arrays import Pixels
from eyeline.display.overlay import annotate
from eyeline.errors import InputError
from eyeline.files import AnyPath, Protection, protect
from eyeline.geometry.camera import Camera
from eyeline.media.frame import Frame
from eyeline.media.source import Files, locate
from eyeline.media.writer import rgb_writer
from eyeline.outlets.lsl import NAME, lsl_outlet
from eyeline.outlets.opentrack import opentrack_outlet
from eyeline.pipelines.clock import Clock
from eyeline.pipelines.recognise import Labeller, Recognition
from eyeline.pipelines.run import Run
from eyeline.tables.sidecar import sidecar_path, write_sidecar
from eyeline.tables.track import layout
from eyeline.tables.writers import STDOUT, table_writer


def save(
    run: Run,
    table: AnyPath | None,
    format: str | None,
    overlay: AnyPath | None,
    show: bool,
    lsl: str | bool,
    opentrack: str | bool,
    recognition: Recognition | None,
) -> None:
    if overlay and isinstance(run.source, Files) and run.source.is_folder:
        run.source = _without(run.source, Path(overlay))
    source = run.source
    table_file = Path(table) if table and table != STDOUT else None
    overlays = source.copies_in(Path(overlay)) if overlay else {}
    protection = protect(
        run.inputs, [*overlays.values(), *((table_file, sidecar_path(table_file)) if table_file else ())]
    )
    cameras: dict[str, Camera] = {}
    interrupt: BaseException | None = None
    with ExitStack() as stack:
        outlets = []
        if opentrack is not False:
            outlets.append(stack.enter_context(opentrack_outlet("" if opentrack is True else opentrack)))
        if lsl is not False:
            outlets.append(stack.enter_context(lsl_outlet(NAME if lsl is True else lsl)))
        clock = Clock(source, run.stop, paces=bool(outlets))
        columns, rows = layout(with_people=bool(recognition))
        write = table and stack.enter_context(table_writer(table, columns, format))
        labeller = recognition and Labeller(stack.enter_context(recognition.started(run.report)))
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
                age_s = clock.tick(frame)
                for send in outlets:
                    send(observation, age_s)
                for known in labeller.update(frame, observation) if labeller else [observation]:
                    if write:
                        write(rows(known))
                if views:
                    rgb = annotate(frame.picture.rgb(), observation.faces)
                    for view in views:
                        view(rgb, frame)
        except (KeyboardInterrupt, BrokenPipeError) as error:
            interrupt = error  # held back, so that the outputs are finished and kept
        if labeller and (last := labeller.close()) and write:
            write([row for known in last for row in rows(known)])
        if not cameras:
            raise interrupt or InputError(source.name, "no frame was read, so nothing was written")
        stopped = bool(interrupt) or run.stop.is_set()
    if table_file and table_file.is_file():
        settings = {**run.settings.describe(), **({"identity": True} if recognition else {})}
        write_sidecar(table_file, settings, cameras, run.problems, stopped, clock.started_at)
    if interrupt:
        raise interrupt


def _without(folder: Files, output: Path) -> Files:
    """Leave out the subfolder that the job writes to, so that a second run does not track the first one's copies."""
    return cast(Files, locate(folder.root, skip=output))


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
