"""Write a video whose frames were made up, and so have no times of their own."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

from eyeline.arrays import Pixels
from eyeline.media.frame import Frame
from eyeline.media.writer import video_writer
from eyeline.picture import ArrayPicture


def write_clip(path: Path, images: Iterable[Pixels], rate_hz: int) -> Path:
    with video_writer(path) as write:
        for index, rgb in enumerate(images):
            write(rgb, Frame("", index, ArrayPicture(rgb), index, Fraction(1, rate_hz), 1))
    return path
