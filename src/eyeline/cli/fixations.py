"""`fixations`."""

from typing import Any

import click

import eyeline
from eyeline.cli.job import SECONDS, Number, job
from eyeline.cli.words import table_option, wrote


@click.command()
@click.argument("table")
@table_option("The events")
@click.option(
    "--method",
    type=click.Choice(["adaptive", "radius"], False),
    help="Adapt to the noise, or use a fixed radius.  [default: adaptive]",
)
@click.option("--radius", "radius_px", type=Number(0, min_open=True), metavar="PX", help="That radius.  [default: 30]")
@click.option("--shortest", "shortest_s", **SECONDS, help="The shortest fixation.  [default: 0.05; with radius, 0.1]")
@job
def fixations(table: str, progress: bool, stop: object, on_problem: object, **options: Any) -> None:
    """Find fixations, saccades and blinks.

    TABLE is a track table, or any tracker's samples with the columns time_s, screen_x_px and screen_y_px.
    """
    if "radius_px" in options:
        options.setdefault("method", "radius")
    eyeline.fixations(table, **options)
    wrote(options["output"])
