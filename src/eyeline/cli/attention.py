"""`photos` and `shutter`: the commands that are built on eye contact."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

import eyeline
from eyeline.cli.job import SECONDS, duration_option, job, model_option, profile_option, show_option
from eyeline.cli.words import table_option, wrote
from eyeline.errors import EyelineError
from eyeline.tables.writers import STDOUT


@click.command()
@click.argument("folder", metavar="DIR")
@table_option("The ranking")
@click.option("--sheet", metavar="PICTURE", help="A contact sheet of the best.  [default: TABLE-sheet.jpg, with -o]")
@model_option
@job
def photos(folder: str, output: str, sheet: str | None = None, **options: Any) -> None:
    """Rank photos by how surely everyone looks at the lens.

    The photos themselves are never moved or changed.
    """
    if output != STDOUT:
        sheet = sheet or f"{Path(output).with_suffix('')}-sheet.jpg"
    eyeline.photos(folder, output, sheet=sheet, **options)
    wrote(output, sheet)


@click.command()
@click.argument("source", metavar="[INPUT]", default="0")
@click.option("-o", "--output", metavar="PICTURE", help="The photo.  [default: eyeline-DATE-TIME.jpg]")
@click.option("--people", type=click.IntRange(min=1), metavar="N", help="Wait until this many are in the picture.")
@click.option("--hold", "hold_s", **SECONDS, help="How long they must all look.  [default: 0.8]")
@duration_option
@show_option
@profile_option
@model_option
@job
def shutter(source: str, output: str | None = None, **options: Any) -> None:
    """Take the picture when everyone looks at the lens.

    INPUT is a camera number (0 by default), a stream's URL or a video.
    """
    output = output or datetime.now().strftime("eyeline-%Y%m%d-%H%M%S.jpg")
    if shot := eyeline.shutter(source, output, **options):
        click.echo(f"Wrote {output}, from {shot.observation.time_s:.2f} s")
    elif not options["stop"].is_set():
        raise EyelineError("no picture was taken: the whole group never looked for long enough")
