"""`correct`, `camera` and `enrol`: the commands that give eye contact back."""

import os
import sys
import threading
from typing import Any

import click

import eyeline
from eyeline.cli.batch import batch_options
from eyeline.cli.job import Command, Number, duration_option, job, live_job, model_option, profile_option
from eyeline.cli.words import wrote


def _faces(_: click.Context, __: click.Parameter, value: str) -> str | list[int]:
    if value.lower() in ("main", "all"):
        return value.lower()
    try:
        return [int(word) for word in value.split(",")]
    except ValueError:
        raise click.BadParameter("give main, all, or ids from `eyeline track` such as 0,2") from None


def _correction_options(command: Command) -> Command:
    for option in (
        model_option,
        profile_option,
        click.option(
            "--faces",
            metavar="WHO",
            default="main",
            callback=_faces,
            help="main, all, or ids such as 0,2.  [default: main]",
        ),
        click.option("--reading", is_flag=True, help="Hold the gaze on the lens while a script is read."),
        click.option("--strength", type=Number(0, 1.5), metavar="X", help="Scale the correction.  [default: 1]"),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("source", metavar="INPUT")
@click.option("-o", "--output", metavar="OUT", required=True, help="The corrected video, photo or folder.")
@click.option("--compare", is_flag=True, help="Write before and after side by side; --duration cuts it short.")
@duration_option
@_correction_options
@batch_options
@job
def correct(source: str, output: str, **options: Any) -> None:
    """Give a video, a photo or a folder its eye contact back."""
    eyeline.correct(source, output, **options)
    wrote(output, stop=options["stop"])


@click.command()
@click.argument("source", metavar="[INPUT]", default="0")
@click.option("--virtual-camera", metavar="NAME", help="Which virtual camera to use, such as /dev/video4.")
@click.option("--show", is_flag=True, help="Show a preview, in which space switches the correction.")
@click.option("--preview-only", is_flag=True, help="Show the preview, and use no virtual camera.")
@_correction_options
@live_job
def camera(source: str, show: bool, preview_only: bool, progress: bool, **options: Any) -> None:
    """Correct eye contact live, into a virtual camera for calls.

    INPUT is a camera number (0 by default), a stream's URL or a video. Enter switches the correction off and on.
    """
    from eyeline.pipelines.camera import toggle  # loads NumPy, which `--help` should not wait for

    paused = threading.Event()

    def listen() -> None:
        # Unbuffered, since Python cannot exit while a thread holds the buffered input's lock.
        while os.read(sys.stdin.fileno(), 256):
            toggle(paused)
            click.echo(f"Correction is {'off' if paused.is_set() else 'on'}.", err=True)

    if sys.stdin.isatty():
        threading.Thread(target=listen, daemon=True).start()
        if progress:
            click.echo("Enter switches the correction off and on. Ctrl-C ends.", err=True)
    sink = (lambda _: None) if preview_only else None
    eyeline.camera(source, sink=sink, show=show or preview_only, paused=paused, **options)


@click.command()
@click.argument("source", metavar="[INPUT]", default="0")
@click.option("-o", "--output", metavar="PROFILE", required=True, help="The profile to write, such as me.json.")
@model_option
@job
def enrol(source: str, output: str, **options: Any) -> None:
    """Measure your own eyes, in twelve seconds, for --profile.

    INPUT is a camera number (0 by default), a stream's URL or a video.

    Look at the lens from the first bell, and at your partner's window from the second.
    """
    from eyeline.profile import profile_path

    click.echo("Look at the lens from the first bell, and at your partner's window from the second.", err=True)
    options["progress"] = False  # a moving bar would draw the eyes
    profile = eyeline.enrol(source, output, prompt=lambda text: click.echo(f"\a{text}", err=True), **options)
    assert profile.gaze_offset_deg
    yaw_deg, pitch_deg = profile.gaze_offset_deg
    click.echo(f"\aWrote {profile_path(output)}: your offset is {yaw_deg:.1f}° across and {pitch_deg:.1f}° up.")
