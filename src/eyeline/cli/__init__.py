"""The `eyeline` command. Each subcommand reads its arguments, calls the function of its name, and shows."""

import os

import click

from eyeline.cli import (
    attend,
    attention,
    convert,
    correction,
    fixations,
    identity,
    pointer,
    report,
    review,
    scan,
    scenes,
    studio,
    study,
    tracking,
    watch,
)
from eyeline.version import __version__

JOBS = {
    title: [
        command
        for module in modules
        for name, command in vars(module).items()
        if isinstance(command, click.Command) and not name.startswith("_")
    ]
    for title, modules in {
        "Start here": [studio, tracking],
        "Correct eye contact": [correction],
        "Act on eye contact": [attention, watch, pointer],
        "Learn where people look": [scenes, fixations, attend, report, convert],
        "Recognise, study, review and scan": [identity, study, review, scan],
    }.items()
}


class _ByJob(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in filter(lambda j: j[1], JOBS.items()):
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:10}", command.get_short_help_str(66)) for command in commands])


@click.group(
    cls=_ByJob,
    commands=[command for commands in JOBS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="eyeline")
def main() -> None:
    """Who is looking where, from an ordinary camera. Nothing leaves this computer."""
    # The pipelines' own threads fill the cores, and these libraries' pools would only fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
