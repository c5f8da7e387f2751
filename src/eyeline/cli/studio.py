"""`studio`."""

from typing import Any

import click

import eyeline
from eyeline.cli.job import Command, live_job
from eyeline.cli.words import db_option


def serving_options(command: Command) -> Command:
    port = click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="On 127.0.0.1.  [default: 8717]")
    browser = click.option("--browser/--no-browser", default=True, help="Open it in the browser.  [default: browser]")
    return port(browser(command))


@click.command()
@click.argument("source", metavar="[INPUT]", required=False)
@serving_options
@db_option
@live_job
def studio(progress: bool, on_problem: object, **options: Any) -> None:
    """Do all of this in a browser, on this computer.

    INPUT is a stream's URL or a video, to offer beside the cameras. The dashboard shows the log of --db.
    """
    eyeline.serve(on_ready=lambda url: click.echo(f"The studio is at {url} until Ctrl-C."), **options)
