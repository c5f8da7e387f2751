"""The people whom the renderer draws: everyone in the training portraits."""

from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from eyeline.faces.search import VIDEO_TILE_PX, Search
from eyeline.picture import ArrayPicture
from training.iris import IrisFinder
from training.render.sitter import Sitter, measure

# Under this, a smile or a blink leaves too little of the iris to measure.
MIN_APERTURE_MM = 4.5


def load_sitters(folder: Path) -> list[Sitter]:
    search, irises, sitters = Search(takes_rough=False), IrisFinder(), []
    for path in tqdm(sorted(folder.rglob("*.jpg")), folder.name, disable=None):
        picture = ArrayPicture(np.asarray(Image.open(path).convert("RGB")))
        for face in search.new_faces(picture, search.plan(picture.size_px, VIDEO_TILE_PX)[:1])[:1]:
            points_px = (search.fitter.refine(picture, face)[0] or face).points_px
            sitter = measure(picture, points_px, irises(picture, points_px))
            if min((socket.lower_mm - socket.upper_mm).max() for socket in sitter.sockets) > MIN_APERTURE_MM:
                sitters.append(sitter)
    return sitters


def training_sitters(data: Path) -> list[Sitter]:
    """London's photos are the sharper, so each is drawn twice as often."""
    return load_sitters(data / "london") * 2 + load_sitters(data / "portraits")
