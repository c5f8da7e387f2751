"""Thumbnails of a review's moments."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Protocol

from PIL import Image, ImageDraw

from eyeline.geometry.planar import Window
from eyeline.photo import data_url
from eyeline.picture import Picture
from eyeline.reviews.moments import Shot

SCENE_PX, FACE_PX = 400, 256


class Footage(Protocol):
    name: str
    length_s: float
    shortfall: str | None

    def pictures(self, times_s: Iterable[float]) -> Iterator[tuple[float, Picture]]: ...


def stills(footage: Footage, shots: Iterable[Shot], is_close: bool) -> dict[Shot, str]:
    """Data URLs: of the face alone, or of the whole scene with the face marked."""
    by_time = defaultdict(list)
    for shot in shots:
        by_time[shot.time_s].append(shot)
    return {
        shot: data_url(_still(picture, shot, is_close), "JPEG", quality=80)
        for time_s, picture in footage.pictures(by_time)
        for shot in by_time[time_s]
    }


def _still(picture: Picture, shot: Shot, is_close: bool) -> Image.Image:
    if is_close and shot.box:
        x_px, y_px = shot.box.centre_px.tolist()
        return Image.fromarray(picture.crop_rgb(Window(x_px, y_px, 1.6 * shot.box.side_px), (FACE_PX, FACE_PX)))
    image = Image.fromarray(picture.rgb())
    image.thumbnail((SCENE_PX, SCENE_PX))
    if shot.box:
        corners = [
            edge * image.width / picture.size_px[0] + pad for edge, pad in zip(shot.box, (-7, -7, 7, 7), strict=True)
        ]
        ImageDraw.Draw(image).rounded_rectangle(corners, 8, outline="#ffb000", width=3)
    return image
