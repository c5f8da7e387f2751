"""`study`."""

from pathlib import Path
from typing import Any

import click

import eyeline
from eyeline.cli.job import job, live_job, screen_option, whole_job
from eyeline.cli.studio import serving_options

_folder = click.argument("folder", metavar="DIR")
_gaze = click.option("--gaze", metavar="EXPORTS", help="Another tracker's export, or a folder of them.")


@click.group()
def study() -> None:
    """Study where people look when they recognise faces."""


@study.command("new")
@click.argument("faces")
@_folder
@click.option("--trials", type=int, metavar="N", help="In each easy and hard set.  [default: 6]")
@click.option("--seed", type=int, metavar="N", help="Another number draws other trials.  [default: 0]")
@whole_job
def _new(folder: str, **options: Any) -> None:
    """Make stimuli and trials in DIR.

    FACES holds a folder of photos for each person.
    """
    eyeline.study.new(folder=folder, **options)
    click.echo(f"Put your own consent text and questions in {Path(folder, 'study.toml')}, then use `study run`.")


@study.command("run")
@_folder
@click.argument("source", metavar="[INPUT]", required=False)
@serving_options
@live_job
def _run(folder: str, progress: bool, on_problem: object, **options: Any) -> None:
    """Open the studio, to run participants.

    INPUT is a camera number (0 by default), a stream's URL or a video.
    """
    eyeline.serve(study=folder, on_ready=lambda url: click.echo(f"The study is at {url} until Ctrl-C."), **options)


@study.command("analyse")
@_folder
@_gaze
@screen_option
@whole_job
def _analyse(folder: str, **options: Any) -> None:
    """Map fixations on the faces' blocks, by group."""
    eyeline.study.analyse(folder, **options)
    click.echo(f"Wrote {Path(folder, 'results', 'analysis.html')}, and its tables beside it.")


@study.command("recognise")
@_folder
@click.argument("faces")
@_gaze
@screen_option
@whole_job
def _recognise(folder: str, **options: Any) -> None:
    """See if those fixations help LBP and HOG.

    FACES holds a folder of photos for each person, on which the recognisers are tried.
    """
    from eyeline.reports.study import verdict

    click.echo(verdict(eyeline.study.recognise(folder, **options)))
    click.echo(f"Wrote {Path(folder, 'results', 'recognition.html')}, and its table beside it.")


@study.command("withdraw")
@_folder
@click.argument("code")
@job
def _withdraw(folder: str, code: str, **_: object) -> None:
    """Erase a participant, such as P003."""
    eyeline.study.withdraw(folder, code)
    click.echo(f"Erased {code}, and the results that drew on them. Erase any other tracker's recording yourself.")
