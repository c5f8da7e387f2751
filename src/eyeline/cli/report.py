"""`report`."""

import re
from typing import Any

import click

import eyeline
from eyeline.cli.job import job, scene_option, screen_option
from eyeline.cli.watch import period_options
from eyeline.cli.words import page_option, wrote


def _box_px(_: click.Context, __: click.Parameter, value: str | None) -> tuple[float, ...] | None:
    if value is None:
        return None
    if re.fullmatch(r"(-?[0-9]{1,5},){4}", f"{value.replace(' ', '')},"):
        return tuple(map(float, value.split(",")))
    raise click.BadParameter("give left, top, right and bottom in pixels, such as 679,159,1241,921")


@click.command()
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True)
@page_option("report.html")
@click.option("--stimulus", metavar="PICTURE", help="What was shown, to go under the heat map.")
@click.option(
    "--stimulus-box",
    "stimulus_box_px",
    metavar="L,T,R,B",
    callback=_box_px,
    help="Where it was on the screen, in pixels.  [default: fitted and centred]",
)
@screen_option
@scene_option
@click.option(
    "--start", multiple=True, metavar="TIME", help="When the recordings began, as 2026-03-14T09:30; or one a table."
)
@click.option(
    "--name", "names", multiple=True, metavar="NAME", help="What to call a table; give one for each, in order."
)
@click.option("--title", help="The page's heading.")
@click.option("--tables", "tables_to", metavar="DIR", help="Also write the measures there, as CSV files.")
@period_options
@job
def report(tables: tuple[str, ...], names: tuple[str, ...], stop: object, on_problem: object, **options: Any) -> None:
    """Make a page of heat maps, timelines and measures.

    Each TABLE is a track table, or any tracker's samples with the columns time_s, screen_x_px and screen_y_px.
    A folder stands for the tables in it. TABLE may instead be the .db file or the URL of one log, from `watch --db`.
    """
    if names and not len(set(names)) == len(names) == len(tables):
        raise click.UsageError("give a different --name for each table, or none")
    page = eyeline.report(dict(zip(names, tables, strict=True)) if names else tables, **options)
    wrote(page, options.get("tables_to"))
