"""The `eyeline` command. Each subcommand reads its arguments, calls the function of its name, and shows."""

import os

import click

from eyeline.cli import attention, correction, tracking
from eyeline.version import __version__


@click.group(
    commands=[
        tracking.track,
        tracking.demo,
        tracking.doctor,
        attention.photos,
        attention.shutter,
        attention.watch,
        correction.correct,
        correction.camera,
        correction.enrol,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="eyeline")
def main() -> None:
    """Who is looking where, from an ordinary camera. Nothing leaves this computer."""
    # The pipelines' own threads fill the cores, and these libraries' pools would only fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
