"""Make the demo's clip: two public-domain portraits, whose eyes the renderer moves to a script.

python -m training.sample_clip        (needs scikit-image and Matplotlib, which carry the portraits)
"""

from dataclasses import replace

import cv2
import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image
from skimage.data import astronaut

from eyeline.arrays import Floats, Pixels
from eyeline.faces.search import Search
from eyeline.geometry.planar import Window
from eyeline.picture import ArrayPicture, resample
from eyeline.pipelines.demo import SAMPLE
from training.clips import write_clip
from training.iris import IrisFinder
from training.render.eyes import Eyes
from training.render.relief import View, sculpt
from training.render.sitter import PX_PER_MM, TEXTURE_SIZE_PX, X_MM, Y_MM, measure_colours, texture_window

RATE, SECONDS, PANEL_PX = 25, 5, (400, 448)
# For each portrait: the gaze (yaw, pitch) from each time on, and the time of a blink.
SCRIPTS = (
    ({0: (28, 0), 1.0: (-26, 6), 2.0: (0, 0), 4.3: (11, -15)}, 3.0),
    ({0: (0, 0), 0.8: (-22, 0), 1.8: (16, 14), 2.6: (0, 0)}, 1.4),
)


class Puppet:
    def __init__(self, rgb: Pixels) -> None:
        self._rgb = cv2.resize(rgb, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
        picture = ArrayPicture(self._rgb)
        points_px = Search().in_photo(picture)[0].points_px
        eyes, self._window = IrisFinder()(picture, points_px), texture_window(points_px)
        self._sitters = measure_colours(self._rgb, points_px, eyes)

    def panel(self, time_s: float, gaze_deg: tuple[float, float], closure: float) -> Pixels:
        view = View(np.eye(3), TEXTURE_SIZE_PX, np.divide(TEXTURE_SIZE_PX, 2), PX_PER_MM)
        changes: list[Floats] = []
        for sitter in self._sitters:
            rng = np.random.default_rng(4)
            eyes = Eyes(sitter, view, sculpt(sitter, 0.5, rng)[1], gaze_deg, 0, (1, 1, 1), rng)
            eyes.eyeballs = replace(eyes.eyeballs, painted=None, size=1)
            changes.append(eyes.draw(X_MM, Y_MM, (closure, closure)).image - sitter.photo)
        image_from_texture = self._window.image_from_crop(TEXTURE_SIZE_PX)
        change = resample(np.dstack(changes), np.linalg.inv(image_from_texture), self._rgb.shape[1::-1])
        photo = ArrayPicture(np.clip(self._rgb + 255 * change, 0, 255).astype(np.uint8))
        x, y, width_px, _ = self._window
        sway = np.sin(time_s * np.array([1.3, 0.9, 1.7]) + x) * (0.05 * width_px, 0.02 * width_px, 0.04)
        return photo.crop_rgb(Window(x + sway[0], y + 0.15 * width_px + sway[1], 1.35 * width_px, sway[2]), PANEL_PX)


def image_at(puppets: list[Puppet], time_s: float) -> Pixels:
    panels = []
    for puppet, (gazes, blink_s) in zip(puppets, SCRIPTS, strict=True):
        gaze_deg = gazes[max(start_s for start_s in gazes if start_s <= time_s)]
        panels.append(puppet.panel(time_s, gaze_deg, np.clip(1.5 - abs(time_s - blink_s) / 0.1, 0, 1)))
    return np.hstack(panels)


def main() -> None:
    puppets = [Puppet(astronaut()), Puppet(np.asarray(Image.open(get_sample_data("grace_hopper.jpg"))))]
    write_clip(SAMPLE, (image_at(puppets, index / RATE) for index in range(RATE * SECONDS)), RATE)


if __name__ == "__main__":
    main()
