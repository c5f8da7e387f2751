"""`convert`."""

import re
from typing import Any

import click

import eyeline
from eyeline.cli.job import Number, screen_option, whole_job
from eyeline.cli.words import format_option, wrote


def _size_m(_: click.Context, __: click.Parameter, value: str | None) -> tuple[float, float] | None:
    if value is None:
        return None
    if match := re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*[xX×*]\s*([0-9]*\.?[0-9]+)\s*m?", value.replace(",", ".")):
        return float(match[1]), float(match[2])
    raise click.BadParameter("give a width and a height in metres, such as 0.53x0.30")


@click.command()
@click.argument("source", metavar="INPUT")
@click.option(
    "-o", "--output", metavar="OUT", default="-", help="A table or folder.  [default: CSV on standard output]"
)
@click.option("--to", type=click.Choice(["eyeline", "openface", "bids"], False), help="The layout.  [default: eyeline]")
@format_option
@screen_option
@click.option("--screen-size", "screen_m", metavar="WxH", callback=_size_m, help="For BIDS: the screen, in metres.")
@click.option(
    "--distance", "distance_m", type=Number(min=0), metavar="M", help="For BIDS: from eye to screen, in metres."
)
@click.option("--task", metavar="NAME", help="For BIDS: the task's name.")
@click.option("--subject", metavar="LABEL", help="For BIDS.  [default: the participant, or the file's name]")
@whole_job
def convert(source: str, output: str, **options: Any) -> None:
    """Convert to and from other tools' formats.

    INPUT is a Tobii, EyeLink (ASC), Gazepoint or OpenFace export, one of our own tables, or a folder of them.
    """
    if eyeline.convert(source, output, **options):
        wrote(output)
