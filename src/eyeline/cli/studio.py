"""`studio`."""

from typing import Any

import click

import eyeline
from eyeline.cli.job import live_job


@click.command()
@click.argument("source", metavar="[INPUT]", required=False)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="On 127.0.0.1.  [default: 8717]")
@click.option("--browser/--no-browser", default=True, help="Open it in the browser.  [default: browser]")
@click.option("--db", metavar="URL", help="The log for the dashboard.  [default: that of `watch --db`]")
@live_job
def studio(progress: bool, on_problem: object, **options: Any) -> None:
    """Do all of this in a browser, on this computer.

    INPUT is a stream's URL or a video, to offer beside the cameras.
    """
    eyeline.serve(on_ready=lambda url: click.echo(f"The studio is at {url} until Ctrl-C."), **options)
