"""Send a run's results to a table, an annotated copy, a window and other programs."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import cast

from eyeline.arrays import Pixels
from eyeline.display.overlay import annotate
from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, Protection, protect
from eyeline.geometry.camera import Camera
from eyeline.media.frame import Frame
from eyeline.media.source import Files, locate
from eyeline.media.writer import rgb_writer
from eyeline.outlets.lsl import NAME, lsl_outlet
from eyeline.outlets.opentrack import opentrack_outlet
from eyeline.pipelines.batch.job import Job, interrupt_held
from eyeline.pipelines.batch.spread import Spread
from eyeline.pipelines.batch.tracking import Tabulation
from eyeline.pipelines.batch.workspace import Workspace, workspace
from eyeline.pipelines.clock import Clock
from eyeline.pipelines.recognise import Labeller, Recognition
from eyeline.pipelines.run import Run, RunOptions, Tracked
from eyeline.tables.sidecar import sidecar_path, write_sidecar
from eyeline.tables.track import COLUMNS, layout
from eyeline.tables.writers import STDOUT, table_writer

ONE_MEMORY = "--identity needs one memory of people, and so one process"


@dataclass(frozen=True)
class Outputs:
    table: AnyPath | None
    format: str | None
    overlay: AnyPath | None
    show: bool
    lsl: str | bool
    opentrack: str | bool
    stimulus: AnyPath | None = None

    @property
    def table_file(self) -> Path | None:
        return Path(self.table) if self.table and self.table != STDOUT else None

    @property
    def is_live(self) -> bool:
        return self.show or self.lsl is not False or self.opentrack is not False


def save(run: Run, options: RunOptions, to: Outputs, spread: Spread, recognition: Recognition | None) -> None:
    if to.overlay and isinstance(run.source, Files) and run.source.is_folder:
        run.source = _without(run.source, Path(to.overlay))
    source, table = run.source, to.table_file
    overlays = source.copies_in(Path(to.overlay)) if to.overlay else {}
    outputs = [*overlays.values(), *((table, sidecar_path(table)) if table else ())]
    protection = protect([*run.inputs, *([to.stimulus] if to.stimulus else [])], outputs)
    if to.stimulus and (to.show or isinstance(source, Files)):
        raise EyelineError("a stimulus fills the screen while a camera or a stream is tracked, without --show")
    if not isinstance(source, Files) or not source.is_folder:
        Spread(cluster=spread.cluster).refuse("a cluster shares out the files of a folder")
        _stream(run, to, overlays, None, recognition)
        return
    if recognition:
        spread.refuse(ONE_MEMORY)
    if to.is_live:
        spread.refuse("a window or a live output needs the frames in order, from one process")
    table = table if table and (table.is_file() or not table.exists()) else None  # not a pipe
    copies = Path(to.overlay) if to.overlay else None
    if spread.cluster is not None and not (table or copies):
        raise EyelineError("a cluster's workers leave their rows beside the table; give -o a file that they can reach")
    is_piped = to.table and not table and spread.jobs_for(source.paths, options.get("device")) == 1
    with workspace(table, copies, outputs) as space:
        if recognition or to.is_live or (is_piped and spread.cluster is None):
            _stream(run, to, overlays, protection, recognition)
            space.is_finished = not run.stop.is_set()
        else:
            with interrupt_held(run.stop):
                _gather(Job(run, options, Tabulation(bool(to.table)), spread, overlays, protection), space, to)


def _gather(job: Job, space: Workspace, to: Outputs) -> None:
    """A file at a time, from whichever run or worker did it."""
    cameras: dict[str, Camera] = {}
    with ExitStack() as stack:
        write = to.table and stack.enter_context(table_writer(to.table, COLUMNS, to.format))
        for result in stack.enter_context(closing(job.results(space))):
            cameras[result.source] = result.camera
            if write:
                for rows in result.rows:
                    write(rows)
        if not cameras:
            space.is_finished = not job.run.stop.is_set()
            raise _nothing_read(job.run)
        stopped = job.run.stop.is_set()
    if to.table_file and to.table_file.is_file():
        write_sidecar(to.table_file, job.run.settings.describe(), cameras, job.run.problems, stopped)
    space.is_finished = not stopped


def _stream(
    run: Run, to: Outputs, overlays: dict[str, Path], renames: Protection | None, recognition: Recognition | None
) -> None:
    """A frame at a time, in this process."""
    cameras: dict[str, Camera] = {}
    interrupt: BaseException | None = None
    with ExitStack() as stack:
        outlets = []
        if to.opentrack is not False:
            outlets.append(stack.enter_context(opentrack_outlet("" if to.opentrack is True else to.opentrack)))
        if to.lsl is not False:
            outlets.append(stack.enter_context(lsl_outlet(NAME if to.lsl is True else to.lsl)))
        clock = Clock(run.source, run.stop, paces=bool(outlets))
        columns, rows = layout(with_people=bool(recognition))
        write = to.table and stack.enter_context(table_writer(to.table, columns, to.format))
        labeller = recognition and Labeller(stack.enter_context(recognition.started(run.report)))
        views = [stack.enter_context(_overlay_writer(overlays, renames))] if overlays else []
        if to.show:
            views.append(stack.enter_context(_window(run)))
        frames = _while_shown(Path(to.stimulus), run) if to.stimulus else run.frames()
        try:
            for frame, observation in stack.enter_context(closing(frames)):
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
            raise interrupt or _nothing_read(run)
        stopped = bool(interrupt) or run.stop.is_set()
    if to.table_file and to.table_file.is_file():
        settings = {**run.settings.describe(), **({"identity": True} if recognition else {})}
        write_sidecar(to.table_file, settings, cameras, run.problems, stopped, clock.started_at)
    if interrupt:
        raise interrupt


def _while_shown(stimulus: Path, run: Run) -> Generator[Tracked]:
    """The picture appears once the camera and the networks are ready. Its rows, and the duration, start then."""
    from eyeline.display.window import Targets  # with Pillow, slow to import
    from eyeline.photo import read_rgb

    rgb, shown_s, end_s = read_rgb(stimulus), run.duration_s, inf
    with Targets(run.stop.set) as window, ExitStack() as stack, closing(run.frames()) as frames:
        stack.callback(setattr, run, "duration_s", shown_s)
        run.duration_s = inf
        for index, (frame, observation) in enumerate(frames):
            window.present(rgb)
            if index:  # the first is from before the picture
                if frame.time_s >= (end_s := min(end_s, frame.time_s + shown_s)):
                    return
                yield frame, observation


def _nothing_read(run: Run) -> InputError:
    return InputError(run.source.name, "no frame was read, so nothing was written")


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
