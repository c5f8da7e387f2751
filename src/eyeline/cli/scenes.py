"""`scene` and `calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import eyeline
from eyeline.cli.job import duration_option, job, tracking_options
from eyeline.cli.words import counted, wrote

if TYPE_CHECKING:
    from eyeline.profile import Profile

_TEMPLATES = ["laptop", "two-monitors", "tablet", "tablet-sideways", "phone", "phone-sideways", "shelf"]


@click.command()
@click.argument("path", metavar="SCENE")
@click.option("--new", "template", type=click.Choice(_TEMPLATES, False), help="First write SCENE from this template.")
@click.option("-o", "--output", metavar="PICTURE", help="The drawing.  [default: SCENE-plan.png]")
@job
def scene(path: str, template: str | None = None, output: str | None = None, **_: Any) -> None:
    """Check and draw a scene file, or start one from a template."""
    if template:
        eyeline.new_scene(template, path)
        wrote(path)
    output = output or f"{Path(path).with_suffix('')}-plan.png"
    eyeline.draw_scene(path, output)
    wrote(output)


@click.command()
@click.argument("source", metavar="[INPUT]", required=False)
@click.option("-o", "--output", metavar="PROFILE", required=True, help="A file such as me.json, or a name.")
@click.option("--from", "samples", metavar="TABLE", help="Photos and targets: file,x_px,y_px or file,region.")
@click.option("--targets", type=click.IntRange(1, 30), metavar="N", help="How many to show.  [default: 13]")
@click.option("--clicks", is_flag=True, help="Show none, and refine the profile from mouse clicks until Ctrl-C.")
@duration_option
@tracking_options
@job
def calibrate(output: str, clicks: bool, source: str | None = None, **options: Any) -> None:
    """Fit a person to a screen or a shelf, for --profile.

    INPUT is a camera number (0 by default), a stream's URL or a video.
    """
    if clicks + ("samples" in options) + ("targets" in options) > 1 or (source and "samples" in options):
        raise click.UsageError("choose one source of targets: a camera with --targets or --clicks, or --from")
    options["progress"] &= "samples" in options  # a moving bar would draw the eyes
    source = source or "0"
    if clicks:
        if not eyeline.learn_from_clicks(source, output, on_saved=lambda p: _tell(output, p), **options):
            click.echo("Too few clicks taught anything, so nothing was written.", err=True)
    else:
        _tell(
            output, eyeline.calibrate(source, output, prompt=lambda text: click.echo(f"\a{text}", err=True), **options)
        )


def _tell(output: str, profile: "Profile") -> None:
    from eyeline.profile import profile_path

    assert profile.calibration
    path, found = profile_path(output), profile.calibration.accuracy
    left_out = f" ({found.unread} unread and {found.stray} stray were left out)" * bool(found.unread or found.stray)
    click.echo(
        f"Wrote {path}, from {counted(found.samples, 'sample')} of {counted(found.targets, 'target')}{left_out}."
    )
    if found.median_deg is not None:
        pixels = "" if found.median_px is None else f" and {found.median_px:.0f} px"
        click.echo(f"Cross-validated median error: {found.median_deg:.1f}°{pixels}.")
