"""Write pictures, and videos whose frames keep the times of their source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from eyeline.arrays import Pixels
from eyeline.errors import EyelineError
from eyeline.files import drafted
from eyeline.media.frame import Frame

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".m4v")
# The first that this FFmpeg has. One built without GPL parts lacks x264.
ENCODERS = {
    "libx264": {"preset": "superfast", "crf": "21", "bf": "0"},
    "libopenh264": {"b": "8M"},
    "mpeg4": {"qmin": "2", "qmax": "4"},
}


def video_encoder() -> str:
    return next(name for name in ENCODERS if name in av.codecs_available)


def check_picture_name(path: Path) -> None:
    _check_suffix(path, PICTURE_SUFFIXES, "picture")


@contextmanager
def picture_writer(path: Path) -> Iterator[Callable[[Pixels], None]]:
    """Give a function that saves an RGB image. A path that will not do fails before the work, not after."""
    from PIL import Image  # slow to import, and videos do without it

    check_picture_name(path)
    with drafted(path) as draft:
        yield lambda rgb: Image.fromarray(rgb).save(draft, quality=95)


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[Pixels, Frame], None]]:
    """Give a function that adds an RGB image at the time of a source's frame."""
    _check_suffix(path, VIDEO_SUFFIXES, "video")
    with drafted(path) as draft, av.open(draft, "w") as container:
        encoder = _Encoder(container)
        yield encoder.add
        encoder.flush()


def _check_suffix(path: Path, suffixes: tuple[str, ...], kind: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise EyelineError(f"{path}: a {kind}'s name should end in one of {', '.join(suffixes)}")


class _Encoder:
    def __init__(self, container: OutputContainer) -> None:
        self._container, self._reformatter = container, VideoReformatter()
        self._stream: av.VideoStream | None = None
        self._ticks: int | None = None

    def add(self, rgb: Pixels, source: Frame) -> None:
        assert source.tick_s, "a photo is not a video's frame"
        # 4:2:0 has no odd sizes.
        rgb = cv2.copyMakeBorder(rgb, 0, rgb.shape[0] % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REPLICATE)
        stream = self._stream = self._stream or self._start(rgb, source)
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(np.asarray(rgb, np.uint8), "rgb24"),
            stream.cctx.width,
            stream.cctx.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        # Some files repeat a timestamp, which no muxer accepts.
        self._ticks = source.ticks if self._ticks is None else max(source.ticks, self._ticks + 1)
        frame.pts, frame.time_base, frame.duration = self._ticks, source.tick_s, source.duration_ticks or 1
        self._container.mux(stream.encode(frame))

    def flush(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode(None))

    def _start(self, rgb: Pixels, source: Frame) -> av.VideoStream:
        assert source.tick_s
        name = video_encoder()
        rate = (1 / (source.duration_ticks * source.tick_s)).limit_denominator(1001) if source.duration_ticks else 30
        stream = self._container.add_stream(name, rate, dict(ENCODERS[name]))
        assert isinstance(stream, av.VideoStream)
        stream.cctx.height, stream.cctx.width = rgb.shape[:2]
        stream.cctx.pix_fmt, stream.cctx.thread_type = "yuv420p", "AUTO"
        stream.cctx.colorspace, stream.cctx.color_range = Colorspace.ITU709, ColorRange.MPEG
        # MPEG-4 counts at most 65,535 ticks a second.
        tick_s = max(source.tick_s, Fraction(1, 60_000)) if name == "mpeg4" else source.tick_s
        stream.time_base = stream.cctx.time_base = tick_s
        return stream
