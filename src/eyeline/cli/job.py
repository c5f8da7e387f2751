"""What the commands share: their tracking options, Ctrl-C, and how trouble is reported."""

import math
import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from eyeline.errors import EyelineError, InputError

Command = Callable[..., None]


class Number(click.FloatRange):
    """Click's own range lets "nan" through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("nan is not a number.", param, ctx) if math.isnan(number) else number


SECONDS: dict[str, Any] = {"type": Number(min=0), "metavar": "S"}

camera_option = click.option("--camera", metavar="FILE", help="The camera's OpenCV calibration file.")
fov_option = click.option(
    "--fov",
    "fov_deg",
    type=Number(0, 180, min_open=True, max_open=True),
    metavar="DEG",
    help="The field of view across the longer side.  [default: from EXIF, or 65]",
)
_model = click.option("--model", metavar="FILE", help="A fine-tuned gaze network (ONNX).")
device_option = click.option(
    "--device", metavar="NAME", help="What runs the networks; see `eyeline doctor`.  [default: cpu]"
)
profile_option = click.option(
    "--profile", metavar="FILE", help="A profile's file or name, from `calibrate` or `enrol`."
)
duration_option = click.option(
    "--duration",
    "duration_s",
    type=Number(min=0, min_open=True),
    metavar="S",
    help="Stop after this many seconds of video.",
)
show_option = click.option("--show", is_flag=True, help="Show the frames in a window; Q closes it.")


def _size_px(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    if match := re.fullmatch(r"\s*([1-9][0-9]{0,4})\s*[xX×*,]\s*([1-9][0-9]{0,4})\s*", value):
        return int(match[1]), int(match[2])
    raise click.BadParameter("give a width and a height in pixels, such as 1920x1080")


screen_option = click.option("--screen", "screen_px", metavar="WxH", callback=_size_px, help="The screen's pixels.")
scene_option = click.option("--scene", metavar="FILE", help="A scene file: the camera, surfaces and regions.")


def model_option(command: Command) -> Command:
    return _model(device_option(command))


def tracking_options(command: Command) -> Command:
    return fov_option(camera_option(scene_option(screen_option(profile_option(model_option(command))))))


def depth_options(command: Command) -> Command:
    positive = Number(0, math.inf, min_open=True, max_open=True)
    options = (
        click.option("--depth", metavar="DIR", help="Depth maps for INPUT's frames.  [default: its depth/]"),
        click.option("--stereo", metavar="FILE", help="An OpenCV stereo calibration."),
        click.option("--right", metavar="INPUT", help="The right camera's video or folder.  [default: side by side]"),
        click.option("--depth-scale", type=positive, metavar="N", help="Depth units in a metre.  [default: 1000]"),
        click.option("--fps", type=positive, metavar="N", help="The rate of a folder's frames.  [default: 30]"),
    )
    for option in reversed(options):
        command = option(command)
    return command


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set, so that the rest keep the library's defaults."""
    return {name: value for name, value in values.items() if value is not None}


class _Stop(threading.Event):
    """Knows whether the command has looked at it. Until then it has no work to keep, and may never look."""

    is_heeded = False

    def is_set(self) -> bool:
        self.is_heeded = True
        return super().is_set()

    def wait(self, timeout: float | None = None) -> bool:
        self.is_heeded = True
        return super().wait(timeout)


def _one_line(problem: object) -> str:
    """A file's name may hold line breaks, or a terminal's control codes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(problem))


def _arguments() -> str:
    context = click.get_current_context()
    values = [context.params[each.name or ""] for each in context.command.params if isinstance(each, click.Argument)]
    return ", ".join(", ".join(value) if isinstance(value, tuple) else str(value) for value in values if value)


def _end_output() -> None:
    """If what is left for standard output cannot be written, Python would complain again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def job(command: Command, is_live: bool = False, keeps_part: bool = True) -> Command:
    """Pass a command `progress`, `stop` and `on_problem`, and turn what goes wrong into an exit status."""

    @click.option("-q", "--quiet", is_flag=True, help="Show no progress bar, and list no written files.")
    @wraps(command)
    def run(quiet: bool, **options: Any) -> None:
        stop, problems, signals = _Stop(), list[InputError](), list[int]()

        def finish_up(number: int, _: object) -> None:
            signals.append(number)
            stop.set()
            signal.signal(number, signal.SIG_DFL)  # a second one does not wait
            if not (keeps_part and stop.is_heeded):
                raise KeyboardInterrupt

        def note(problem: InputError) -> None:
            # A batch lists its bad files at the end, where they are seen. A live command has no end.
            if is_live:
                click.echo(f"Error: {_one_line(problem)}", err=True)
                problems.clear()
            problems.append(problem)

        handlers = {number: signal.signal(number, finish_up) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            command(**given(**options), progress=not quiet, stop=stop, on_problem=note)
        except BrokenPipeError:
            pass  # the reader has had enough, as `head` does
        except KeyboardInterrupt:
            signals.append(signal.SIGINT)
        except MemoryError as error:
            raise click.ClickException(_one_line(f"{_arguments() or 'input'}: not enough memory")) from error
        except EyelineError as error:
            if not signals:
                raise click.ClickException(_one_line(error)) from error
            click.echo(f"Error: {_one_line(error)}", err=True)  # and the status is the signal's
        except OSError as error:
            raise click.ClickException(_one_line(f"{error.filename or 'output'}: {error.strerror or error}")) from error
        finally:
            _end_output()
            for number, handler in handlers.items():
                signal.signal(number, handler)
            for problem in () if is_live else problems:
                click.echo(f"Error: {_one_line(problem)}", err=True)
        if signals:
            click.echo("Stopped.", err=True)
            sys.exit(128 + signals[0])
        if problems:
            sys.exit(1)

    return run


def live_job(command: Command) -> Command:
    """A `job` that may run for ever, and so reports each problem as it happens."""
    return job(command, is_live=True)


def whole_job(command: Command) -> Command:
    """A `job` whose outputs are of no use in part, so Ctrl-C does not wait for it."""
    return job(command, keeps_part=False)
