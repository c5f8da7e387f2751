"""What every command says in the same way: the options for its outputs, and the lines about them."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Event

import click

from eyeline.cli.job import Command
from eyeline.files import AnyPath, printable
from eyeline.tables.writers import STDOUT

Option = Callable[[Command], Command]
LOG_HELP = "A SQLite file or a postgresql:// URL."
DEFAULT_LOG = "log.db in eyeline's folder"


def table_option(what: str, otherwise: str = "CSV on standard output", default: str | None = STDOUT) -> Option:
    text = f"{what}, as .csv, .parquet or .jsonl.  [default: {otherwise}]"
    return click.option("-o", "--output", metavar="TABLE", default=default, help=text)


def page_option(default: str) -> Option:
    return click.option("-o", "--output", metavar="PAGE", default=default, show_default=True, help="The page to write.")


format_option = click.option(
    "--format", type=click.Choice(["csv", "jsonl", "parquet"], False), help="In place of the name's ending."
)
db_option = click.option("--db", metavar="LOG", help=f"{LOG_HELP}  [default: {DEFAULT_LOG}]")


def logging_option(what: str) -> Option:
    """`--db` for the commands that use no log without it."""
    text = f"{what} {LOG_HELP}  [alone: {DEFAULT_LOG}]"
    return click.option("--db", is_flag=False, flag_value="", metavar="[LOG]", help=text)


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "view"), counted(1200, "view")
    ('1 view', '1,200 views')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"


def wrote(*outputs: AnyPath | None, stop: Event | None = None) -> None:
    """Name the outputs, unless one of them has standard output to itself, or the work was cut short."""
    paths = [path for path in outputs if path]
    if click.get_current_context().params.get("quiet") or (stop and stop.is_set()) or any(map(_is_stdout, paths)):
        return
    for path in filter(os.path.exists, paths):
        click.echo(f"Wrote {printable(path)}")


def _is_stdout(path: AnyPath) -> bool:
    with suppress(OSError):
        return path == STDOUT or os.path.samestat(os.stat(path), os.fstat(sys.stdout.fileno()))  # noqa: PTH116
    return False
