"""`identify` and `forget`."""

from typing import Any

import click

import eyeline
from eyeline.cli.job import Command, Number, device_option, duration_option, job
from eyeline.cli.words import counted, db_option, table_option, wrote


def identity_options(command: Command) -> Command:
    identity = click.option("--identity", is_flag=True, help="Recognise people who come back, and add `person`.")
    remember = click.option(
        "--remember-days",
        type=Number(min=0, min_open=True),
        metavar="N",
        help="How long a template is kept after its person was last recognised.  [default: 1]",
    )
    return identity(remember(command))


@click.command()
@click.argument("probes")
@click.option("--gallery", required=True, metavar="DIR", help="A folder of photos for each person, named for them.")
@table_option("The names")
@click.option(
    "--false-match-rate",
    type=Number(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="How often a stranger may be given a name.  [default: 0.01]",
)
@duration_option
@device_option
@job
def identify(**options: Any) -> None:
    """Name the faces in photos and videos from a gallery.

    PROBES is a photo, a video or a folder.
    """
    faces = [each for each in eyeline.identify(**options) if each.nearest]
    wrote(options["output"])
    click.echo(f"Named {sum(bool(each.match) for each in faces):,} of {counted(len(faces), 'face')}.", err=True)


@click.command()
@click.argument("person", required=False, type=click.IntRange(1, 2**31 - 1))
@click.option("--photo", metavar="PHOTO", help="In place of PERSON: a photo of them alone.")
@db_option
@job
def forget(stop: object, on_problem: object, progress: bool, **options: Any) -> None:
    """Erase a person, with all their rows, from the log.

    PERSON is the number that `--identity` gave them.
    """
    erased = eyeline.forget(**options)
    people = " and ".join(map(str, erased.people))
    click.echo(f"{erased.name}: erased person {people}, with {counted(erased.events, 'row')}", err=True)
