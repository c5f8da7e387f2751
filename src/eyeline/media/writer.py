"""Write RGB images as a picture, or as a video whose frames keep the times of their source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from eyeline.arrays import Pixels
from eyeline.files import Protection, drafted
from eyeline.media.encoder import PLAYABLE_SUFFIXES, Encoder, Quality, check_suffix, open_output
from eyeline.media.frame import Frame

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")


def check_picture_name(path: Path) -> None:
    check_suffix(path, PICTURE_SUFFIXES, "picture")


@contextmanager
def picture_writer(path: Path) -> Iterator[Callable[[Pixels], None]]:
    """Give a function that saves an RGB image. A path that will not do fails before the work, not after."""
    from PIL import Image  # slow to import, and videos do without it

    from eyeline.photo import save_image

    check_picture_name(path)
    format = Image.registered_extensions()[path.suffix.lower()]
    with drafted(path) as draft:
        yield lambda rgb: save_image(Image.fromarray(rgb), draft, format, quality=95)


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[Pixels, Frame], None]]:
    """Give a function that adds an RGB image at the time of a source's frame."""
    with drafted(path) as draft, open_output(draft, path) as container:
        encoder, reformatter = Encoder(container, Quality.PREVIEW), VideoReformatter()

        def add(rgb: Pixels, source: Frame) -> None:
            # 4:2:0 has no odd sizes.
            even = cv2.copyMakeBorder(rgb, 0, rgb.shape[0] % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REPLICATE)
            frame = av.VideoFrame.from_numpy_buffer(np.asarray(even, np.uint8), "rgb24")
            encoder.add(
                reformatter.reformat(
                    frame, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
                ),
                source,
            )

        yield add
        encoder.flush()


@contextmanager
def rgb_writer(path: Path, first: Frame, renames: Protection | None) -> Iterator[Callable[[Pixels, Frame], None]]:
    """Write a picture for a photo and a video for a video, and with `renames`, add an ending that suits."""
    suffixes = PLAYABLE_SUFFIXES if first.tick_s else PICTURE_SUFFIXES
    if renames:
        path = renames.suited(path, suffixes, suffixes[0])
    if first.tick_s:
        with video_writer(path) as add:
            yield add
    else:
        with picture_writer(path) as write:
            yield lambda rgb, _: write(rgb)
