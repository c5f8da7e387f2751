"""`pointer`."""

from typing import Any

import click

import eyeline
from eyeline.cli.job import Number, duration_option, live_job, tracking_options

# Someone whose eyes are shut, or who is in another window, hears the bell.
NEWS = {
    "found": "Following your face.",
    "lost": "No face: the cursor waits.",
    "tick": "\a",
    "recentred": "Recentred.",
    "paused": "\aPaused. Shut your eyes for three bells, or tilt your head, to go on.",
    "resumed": "\aResumed.",
    "yielded": "The mouse has the cursor.",
}


@click.command()
@click.argument("source", metavar="[INPUT]", default="0")
@click.option("--mode", type=click.Choice(["head", "gaze", "both"], False), help="What steers.  [default: head]")
@click.option("--click", type=click.Choice(["blink", "dwell", "none"], False), help="What clicks.  [default: blink]")
@click.option("--dwell", "dwell_s", type=Number(0.3, 30), metavar="S", help="The rest that clicks.  [default: 1]")
@click.option("--speed", type=Number(0.1, 10), metavar="X", help="Scale the head's effect.  [default: 1]")
@click.option("--mirrored", is_flag=True, help="The camera's picture shows writing backwards.")
@tracking_options
@duration_option
@live_job
def pointer(source: str, progress: bool, **options: Any) -> None:
    """Move the cursor and click with your head or eyes.

    INPUT is a camera number (0 by default), a stream's URL or a video. `gaze` and `both` need a calibrated --profile.

    Shut your eyes until the first bell to click, the second to recentre, and the third to pause or go on.
    """

    def tell(event: str) -> None:
        if (news := NEWS.get(event)) and (progress or event == "tick"):
            click.echo(news, err=True, nl=event != "tick")

    if "dwell_s" in options:
        options.setdefault("click", "dwell")
    eyeline.pointer(source, on_event=tell, **options)
