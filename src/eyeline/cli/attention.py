"""`photos`, `shutter` and `watch`: the commands that are built on eye contact."""

from contextlib import ExitStack
from dataclasses import astuple
from datetime import datetime
from pathlib import Path
from typing import Any

import click

import eyeline
from eyeline.cli.job import SECONDS, duration_option, job, live_job, model_option, profile_option, show_option
from eyeline.errors import EyelineError
from eyeline.files import protect
from eyeline.tables.writers import STDOUT, Columns, table_writer

EVENT_COLUMNS: Columns = {
    "kind": str,
    "camera": str,
    "face_id": int,
    "start_s": float,
    "end_s": float,
    "duration_s": float,
}
VIEW_COLUMNS: Columns = {"camera": str, "faces": int, "viewers": int, "views": int, "viewing_s": float}


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("-o", "--output", metavar="TABLE", default=STDOUT, help="The ranking.  [default: standard output]")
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


@click.command()
@click.argument("source", metavar="[INPUT]", default="0")
@click.option("-o", "--output", metavar="PICTURE", help="[default: eyeline-DATE-TIME.jpg]")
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


@click.command()
@click.argument("sources", metavar="[INPUT]...", nargs=-1)
@click.option("--name", "names", multiple=True, help="What to call an input; give one for each, in order.")
@click.option(
    "-o", "--output", metavar="TABLE", default=STDOUT, help="The events.  [default: JSON lines on standard output]"
)
@click.option("--summary", metavar="TABLE", help="Write each camera's views and viewing time.")
@click.option(
    "--run", "command", metavar="COMMAND", help="Run this for each event, with EYELINE_* set and JSON on its input."
)
@click.option("--min-look", "min_look_s", **SECONDS, help="A shorter glance is not a look.  [default: 0.3]")
@click.option("--max-gap", "max_gap_s", **SECONDS, help="A shorter break does not end a look.  [default: 0.7]")
@duration_option
@profile_option
@model_option
@live_job
def watch(
    sources: tuple[str, ...],
    names: tuple[str, ...],
    output: str,
    summary: str | None = None,
    command: str | None = None,
    **options: Any,
) -> None:
    """Report each look at one or several cameras.

    Each INPUT is a camera number (0 by default), a stream's URL or a video.
    """
    from eyeline.pipelines.hook import hook  # loads NumPy, which `--help` should not wait for

    sources = sources or ("0",)
    if names and len(set(names)) != len(sources):
        raise click.UsageError("give a different --name for each input, or none")
    # A bar would cut into the events, and several would cut into each other.
    options["progress"] &= output != STDOUT and len(sources) == 1
    watching = eyeline.watch(dict(zip(names, sources, strict=True)) if names else sources, **options)
    protect(watching.inputs, [Path(path) for path in (output, summary) if path and path != STDOUT])
    with ExitStack() as stack:
        write_events = stack.enter_context(table_writer(output, EVENT_COLUMNS, "jsonl" if output == STDOUT else None))
        write_views = summary and stack.enter_context(table_writer(summary, VIEW_COLUMNS))
        run = command and stack.enter_context(hook(command, options["on_problem"]))
        for event in watching:
            write_events([astuple(event)])
            if run:
                run(event)
        if write_views:
            write_views([astuple(views) for views in watching.views])
    for views in watching.views:
        click.echo(
            f"{views.camera}: {views.views} views, {views.viewing_s:.1f} s, by {views.viewers} of {views.faces} faces",
            err=True,
        )
