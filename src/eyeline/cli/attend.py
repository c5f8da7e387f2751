"""`attend`."""

from typing import Any

import click

import eyeline
from eyeline.cli.job import job
from eyeline.cli.words import table_option, wrote


@click.command()
@click.argument("table")
@click.option("--targets", metavar="TABLE", required=True, help="name,x_m,y_m,z_m, and time_s for one that moves.")
@table_option("Each head's target")
@job
def attend(table: str, targets: str, output: str, **_: Any) -> None:
    """Say which known target each far head attends to.

    TABLE is from `eyeline track`.
    """
    eyeline.attend(table, targets, output)
    wrote(output)
