"""What the benchmarks on rendered people share: who they are, the camera's picture of them, and their calibration."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image
from skimage.data import astronaut

import eyeline
from eyeline.arrays import Floats, Pixels
from eyeline.geometry.camera import Camera
from eyeline.pipelines.calibrate import calibrator_for
from eyeline.surfaces.routine import routine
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


def calibration(scene: eyeline.Scene, frame_at: Callable[[Floats, float, complex], Pixels]) -> eyeline.Profile:
    """Go through the dots of `eyeline calibrate`.

    `frame_at` takes the dot, the time, and the head's nod. That is 0, but at the last dot it goes round a unit circle.
    """
    tracker = eyeline.Tracker(scene=scene)
    calibrator = calibrator_for(tracker.settings)
    for number, step in enumerate(routine(calibrator.stage)):
        for turn in np.arange(0, 1, 1 / 8 if step.hint else 1 / 2):
            time_s, nod = 1.6 * number + turn * step.measure_s, np.exp(2j * np.pi * turn) if step.hint else 0j
            calibrator.add(tracker.update(frame_at(np.array(step.mark.share), time_s, nod), time_s), step.mark)
    return calibrator.profile()


@cache
def _noise(shape: tuple[int, ...]) -> np.ndarray:
    """Twice a frame's height, so that each frame can take another part."""
    return np.rint(NOISE_LEVELS * np.random.default_rng(0).standard_normal((2 * shape[0], *shape[1:]))).astype(np.int8)
