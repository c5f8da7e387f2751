"""`track`, `demo` and `doctor`."""

import platform
import sys
from typing import Any

import click

import eyeline
from eyeline.cli.batch import batch_options
from eyeline.cli.identity import identity_options
from eyeline.cli.job import SECONDS, depth_options, duration_option, job, show_option, tracking_options
from eyeline.cli.words import format_option, logging_option, table_option, wrote

_VIEWS = ("overlay", "show", "lsl", "opentrack")  # with one of these, no table is written unless it is asked for


@click.command()
@click.argument("source", metavar="INPUT")
@table_option("The table", "CSV on standard output, if nothing else is asked for", None)
@format_option
@click.option("--overlay", metavar="OUT", help="Write an annotated video, photo or folder.")
@show_option
@click.option("--stimulus", metavar="PICTURE", help="Fill the screen with this while a camera is tracked.")
@click.option("--lsl", is_flag=False, flag_value="eyeline", metavar="[NAME]", help="Send to Lab Streaming Layer.")
@click.option(
    "--opentrack",
    is_flag=False,
    flag_value="127.0.0.1:4242",
    metavar="[HOST:PORT]",
    help="Send the head's pose to opentrack.  [alone: 127.0.0.1:4242]",
)
@tracking_options
@depth_options
@identity_options
@logging_option("With --identity: keep templates in a log, and share its numbers.")
@click.option("--boxes", metavar="TABLE", help="Faces from your own detector: source,frame,x0_px,y0_px,x1_px,y1_px.")
@click.option("--smooth/--no-smooth", default=True, help="Steady the angles over time.  [default: smooth]")
@duration_option
@click.option("--reconnect", "reconnect_s", **SECONDS, help="How long to wait for a lost stream.  [default: 20]")
@batch_options
@job
def track(source: str, output: str | None = None, db: str | None = None, **options: Any) -> None:
    """Track faces, heads and gaze into a table.

    INPUT is a video, a photo, a folder, a camera number, a stream's URL, or an RGB-D or stereo recording.
    """
    saving = {name: options.pop(name) for name in (*_VIEWS, "format", "stimulus", "jobs", "cluster") if name in options}
    table = output or (None if any(map(saving.get, _VIEWS)) else "-")
    eyeline.track(source, db=db or db is not None, **options).save(table, **saving)
    wrote(table, saving.get("overlay"))


@click.command()
@click.option("-o", "--output", metavar="DIR", default="out", show_default=True, help="The folder to write to.")
@job
def demo(output: str, **options: Any) -> None:
    """Track the bundled sample into a table and an annotated video."""
    wrote(*eyeline.demo(output, **options))


@click.command()
def doctor() -> None:
    """Check the models, cameras and speed on this computer."""
    click.echo(
        f"eyeline {eyeline.__version__}, Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    )
    checks = eyeline.doctor()
    for check in checks:
        mark = click.style("ok", "green") if check.ok else click.style("--", "red" if check.essential else "yellow")
        click.echo(f"{mark}  {check.name:<16}{check.detail}")
        if not check.ok:
            click.echo(f"{'':20}What to do: {check.advice}.")
    sys.exit(any(check.essential and not check.ok for check in checks))
