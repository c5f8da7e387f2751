"""`watch` and `log`."""

from contextlib import ExitStack, closing
from dataclasses import astuple
from pathlib import Path
from typing import Any

import click

import eyeline
from eyeline.cli.identity import identity_options
from eyeline.cli.job import (
    SECONDS,
    Command,
    Number,
    camera_option,
    duration_option,
    fov_option,
    job,
    live_job,
    model_option,
    profile_option,
)
from eyeline.cli.words import counted, db_option, logging_option, table_option, wrote
from eyeline.files import protect
from eyeline.tables.writers import STDOUT, Columns, Name, table_writer

EVENT_COLUMNS: Columns = {
    "kind": str,
    "camera": str,
    "face_id": int,
    "start_s": float,
    "end_s": float,
    "duration_s": float,
}
DETAIL_COLUMNS: Columns = {
    "surface": Name,
    "region": Name,
    "views": int,
    "viewing_s": float,
    "facing": str,
    "state": str,
    "frames_per_s": float,
    "last_seen_s": float,
}
VIEW_COLUMNS: Columns = {"camera": str, "faces": int, "viewers": int, "views": int, "viewing_s": float}
DAYS: dict[str, Any] = {"type": Number(min=0), "metavar": "N"}


def period_options(command: Command) -> Command:
    since = click.option("--since", metavar="TIME", help="The log from then, as 2026-03-14 or 2026-03-14T09:30.")
    return since(click.option("--until", metavar="TIME", help="The log until then; a date is included.")(command))


@click.command()
@click.argument("sources", metavar="[INPUT]...", nargs=-1)
@click.option(
    "--name", "names", multiple=True, metavar="NAME", help="What to call an input; give one for each, in order."
)
@click.option("--scene", "scenes", multiple=True, metavar="FILE", help="A scene for all the inputs, or one for each.")
@table_option("The events", "JSON lines on standard output")
@click.option("--summary", metavar="TABLE", help="Write each camera's views and viewing time.")
@click.option(
    "--run", "command", metavar="COMMAND", help="Run this for each event, with EYELINE_* set and JSON on its input."
)
@logging_option("Keep the events in a log.")
@click.option("--computer", metavar="NAME", help="This computer's name in the log.  [default: its host name]")
@click.option("--keep-days", **DAYS, help="Expire this computer's older rows, each hour.  [default: keep all]")
@click.option(
    "--start", metavar="TIME", help="When the recordings began, as 2026-03-14T09:30.  [default: the file's, or now]"
)
@click.option("--min-look", "min_look_s", **SECONDS, help="A shorter glance is not a look.  [default: 0.3]")
@click.option("--max-gap", "max_gap_s", **SECONDS, help="A shorter break does not end a look.  [default: 0.7]")
@identity_options
@duration_option
@fov_option
@camera_option
@profile_option
@model_option
@live_job
def watch(
    sources: tuple[str, ...],
    names: tuple[str, ...],
    scenes: tuple[str, ...],
    output: str,
    summary: str | None = None,
    command: str | None = None,
    db: str | None = None,
    **options: Any,
) -> None:
    """Report and log each look at one or several cameras.

    Each INPUT is a camera number (0 by default), a stream's URL or a video.
    """
    from eyeline.pipelines.hook import hook  # loads NumPy, which `--help` should not wait for

    if db and db.isdecimal():
        raise click.UsageError(f"--db took {db} for the log's name; put the inputs before it")
    sources = sources or ("0",)
    if names and len(set(names)) != len(sources):
        raise click.UsageError("give a different --name for each input, or none")
    # A bar would cut into the events, and several would cut into each other.
    options["progress"] &= output != STDOUT and len(sources) == 1
    watching = eyeline.watch(
        dict(zip(names, sources, strict=True)) if names else sources,
        scenes=scenes * len(sources) if len(scenes) == 1 else scenes or None,
        db=db or db is not None,
        **options,
    )
    protect(watching.inputs, [Path(path) for path in (output, summary) if path and path != STDOUT])
    columns = EVENT_COLUMNS | (DETAIL_COLUMNS if watching.is_detailed else {})
    columns |= {"person": int} if options["identity"] else {}
    with ExitStack() as stack:
        write_events = stack.enter_context(table_writer(output, columns, "jsonl" if output == STDOUT else None))
        facings: Columns = {f"facing_{name}": int for name in watching.views[0].facing}
        write_views = summary and stack.enter_context(table_writer(summary, VIEW_COLUMNS | facings))
        run = command and stack.enter_context(hook(command, options["on_problem"]))
        for event in stack.enter_context(closing(iter(watching))):
            write_events([tuple(map(event.values().get, columns))])
            if run:
                run(event)
        if write_views:
            write_views([(*astuple(views)[:-1], *views.facing.values()) for views in watching.views])
    wrote(output, summary)
    for views in watching.views:
        viewers = f"{views.viewers:,} of {counted(views.faces, 'face')}"
        click.echo(f"{views.camera}: {counted(views.views, 'view')}, {views.viewing_s:.1f} s, by {viewers}", err=True)


@click.command()
@click.argument("address", metavar="[LOG]", required=False)
@table_option("Export the events", "only count them", None)
@db_option
@period_options
@click.option("--keep-days", **DAYS, help="Then expire every computer's older rows.")
@job
def log(stop: object, on_problem: object, address: str | None = None, **options: Any) -> None:
    """Export or expire what `watch --db` has logged.

    LOG is the same as --db.
    """
    if address and options.setdefault("db", address) != address:
        raise click.UsageError("give one log")
    logged = eyeline.log(**options)
    wrote(options.get("output"))
    expired = f", after {counted(logged.expired, 'row')} expired" if "keep_days" in options else ""
    click.echo(f"{logged.name}: {counted(logged.events, 'event')}{expired}", err=True)
