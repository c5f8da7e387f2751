"""The options of the commands that share a folder's files out."""

import click

from eyeline.cli.job import Command

_jobs = click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Processes for a folder.  [default: one for two cores]"
)
_cluster = click.option("--cluster", metavar="ADDRESS", help="Share a folder among this Dask scheduler's workers.")


def batch_options(command: Command) -> Command:
    return _jobs(_cluster(command))
