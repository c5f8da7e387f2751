"""What the benchmarks on rendered people share: who they are, and the camera's picture of them."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image
from skimage.data import astronaut

from eyeline.arrays import Pixels
from eyeline.geometry.camera import Camera
from training.render.portrait import Portrait, Pose

# None of them is among the people that the gaze network learnt from. Each looks at the lens, or near it.
PHOTOS = ("dirl/images/0000_0P_0H_0V.jpg", "photos/distance-60cm.jpg")
FIRST_FRAMES = ("video/blinks.mp4", "video/glasses-closeup.mp4", "video/talking-b.mpg")
NOISE_LEVELS = 2.5


def people(data: Path) -> list[Portrait]:
    images = [astronaut(), *(np.asarray(Image.open(data / name).convert("RGB")) for name in PHOTOS)]
    for name in FIRST_FRAMES:
        with av.open(data / name) as container:
            images.append(next(container.decode(video=0)).to_ndarray(format="rgb24"))
    return [Portrait(image, seed) for seed, image in enumerate(images)]


def filmed(camera: Camera, cast: Iterable[tuple[Portrait, Pose]], rng: np.random.Generator) -> Pixels:
    """A frame with these people before a grey wall, and a sensor's noise."""
    frame = np.full((camera.height_px, camera.width_px, 3), 110, np.uint8)
    for person, pose in cast:
        person.draw(frame, camera, pose)
    noise = _noise(frame.shape)[rng.integers(camera.height_px) :][: camera.height_px]
    return cv2.add(frame, noise, dtype=cv2.CV_8U)


@cache
def _noise(shape: tuple[int, ...]) -> np.ndarray:
    """Twice a frame's height, so that each frame can take another part."""
    return np.rint(NOISE_LEVELS * np.random.default_rng(0).standard_normal((2 * shape[0], *shape[1:]))).astype(np.int8)
