"""`review`."""

from typing import Any

import click

import eyeline
from eyeline.cli.job import SECONDS, Number, device_option, job, model_option
from eyeline.cli.words import counted, page_option, wrote

_page = page_option("review.html")
_moments = click.option("--moments", "moments_to", metavar="TABLE", help="Also write the moments as a table.")


@click.group()
def review() -> None:
    """Find moments in an exam or a face swap for a person to judge."""


@review.command("exam")
@click.argument("video")
@_page
@_moments
@click.option("--questions", metavar="TABLE", help="The columns question, shown, answered and, if known, cheated.")
@click.option("--cues", "cues_to", metavar="TABLE", help="Write each question's cues, for `review fit`.")
@click.option("--person", metavar="NAME", help="Whose cues they are.  [default: the video's name]")
@click.option("--away", "away_s", **SECONDS, help="The shortest look away.  [default: 3]")
@click.option("--away-deg", type=Number(1, 90), metavar="DEG", help="How far.  [default: past the person's own range]")
@click.option("--absent", "absent_s", **SECONDS, help="The shortest absence.  [default: 2]")
@model_option
@job
def _exam(video: str, output: str, **options: Any) -> None:
    """Long looks away, absences, second faces and slow answers."""
    found = eyeline.review.exam(video, output, **options)
    if found.fit:
        click.echo(found.fit)
    _wrote(output, len(found.moments))
    wrote(options.get("moments_to"), options.get("cues_to"))


@review.command("fit")
@click.argument("tables", metavar="CUES...", nargs=-1, required=True)
@job
def _fit(tables: tuple[str, ...], **_: object) -> None:
    """Test how well exam cues predict your own labels.

    Each of CUES is a table from `review exam --cues`, with its column `cheated` filled in.
    """
    click.echo(eyeline.review.fit(*tables))


@review.command("swap")
@click.argument("video")
@_page
@_moments
@click.option("--reference", "references", metavar="PHOTO", multiple=True, help="The real person: photos or a folder.")
@click.option("--head-pose", is_flag=True, help="Take out the changes that head pose explains.")
@device_option
@job
def _swap(video: str, output: str, **options: Any) -> None:
    """Where a face stops looking like itself, or like reference photos."""
    found = eyeline.review.swap(video, output, **options)
    if found.scores.empty:
        click.echo(f"Wrote {output}: no face could be read often enough to compare")
    else:
        _wrote(output, len(found.moments))
    wrote(options.get("moments_to"))


def _wrote(page: str, count: int) -> None:
    click.echo(f"Wrote {page}: {counted(count, 'moment') if count else 'no moments'} to look at")
