"""Send frames to a virtual camera, which calling apps list beside the real ones."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import cv2

from eyeline.arrays import Pixels
from eyeline.extras import MissingError, need

DRIVER_ADVICE = {
    "win32": "install OBS Studio 26 or later (obsproject.com), and leave its own virtual camera stopped",
    "darwin": "install OBS Studio 30 or later (obsproject.com), start and stop its virtual camera once, and quit it",
}.get(
    sys.platform,
    "install v4l2loopback (`sudo apt install v4l2loopback-dkms`), and load it with "
    "`sudo modprobe v4l2loopback devices=1 exclusive_caps=1 card_label=eyeline`",
)


@contextmanager
def virtual_camera(device: str | None = None, rate: float = 30) -> Iterator[Callable[[Pixels], None]]:
    """Give a function that sends an RGB image. The camera takes the size of the first."""
    pyvirtualcam = need("pyvirtualcam", "camera")
    with ExitStack() as stack:
        camera = None

        def send(rgb: Pixels) -> None:
            nonlocal camera
            if camera is None:
                try:
                    size_px = rgb.shape[1] // 2 * 2, rgb.shape[0] // 2 * 2
                    camera = stack.enter_context(pyvirtualcam.Camera(*size_px, rate, device=device))
                except RuntimeError as error:
                    raise MissingError(
                        f"there is no free virtual camera{f' at {device}' * bool(device)}", DRIVER_ADVICE
                    ) from error
            if rgb.shape[1::-1] != (camera.width, camera.height):
                rgb = cv2.resize(rgb, (camera.width, camera.height))
            camera.send(rgb)

        yield send
