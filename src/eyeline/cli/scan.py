"""`scan`."""

from typing import Any

import click

import eyeline
from eyeline.cli.job import camera_option, depth_options, device_option, fov_option, whole_job
from eyeline.cli.words import wrote


@click.command()
@click.argument("source", metavar="INPUT")
@click.option("-o", "--output", metavar="MESH", default="head.glb", show_default=True, help="A .glb or a .ply.")
@click.option("--lights", metavar="TABLE", help="Each photo's light: file, yaw_deg, pitch_deg and, if known, strength.")
@click.option("--albedo", metavar="PHOTO", help="The same view in even light, for lights that are few or close.")
@depth_options
@fov_option
@camera_option
@device_option
@whole_job
def scan(source: str, output: str, **options: Any) -> None:
    """Make a 3D model of a head, and a preview picture.

    INPUT is one photo, a folder of photos with --lights, or an RGB-D or stereo recording of a turning head.
    """
    eyeline.scan(source, output, **options)
    wrote(output, f"{output}.png")
