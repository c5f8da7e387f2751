"""Encode frames at the times of their source, with the best encoder that FFmpeg and the container have."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from eyeline.errors import EyelineError
from eyeline.media.frame import Frame


class Quality(IntEnum):
    PREVIEW = 0
    FAITHFUL = 1


_TIGHT = {"qmin": "1", "qmax": "2", "b": "100M"}
# In order of preference, with the options for each quality. An FFmpeg without GPL parts lacks x264.
ENCODERS = {
    "libx264": ({"preset": "superfast", "crf": "21", "bf": "0"}, {"preset": "veryfast", "crf": "15", "bf": "0"}),
    "libopenh264": ({"b": "8M"}, {"b": "30M"}),
    "mpeg4": ({"qmin": "2", "qmax": "4"}, _TIGHT),
    "libvpx-vp9": ({"deadline": "realtime", "cpu-used": "7", "row-mt": "1", "crf": "14", "b": "0"},) * 2,
}
VIDEO_SUFFIXES = (
    ".mp4",
    ".mov",
    ".mkv",
    ".m4v",
    ".webm",
    ".avi",
    ".ts",
    ".mts",
    ".m2ts",
    ".flv",
    ".mpg",
    ".mpeg",
    ".wmv",
    ".3gp",
)


def video_encoder(suffix: str = ".mp4") -> str:
    fitting = (name for name in ENCODERS if suffix.lower() != ".webm" or name == "libvpx-vp9")
    return next(name for name in fitting if name in av.codecs_available)


def check_suffix(path: Path, suffixes: tuple[str, ...], kind: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise EyelineError(f"{path}: a {kind}'s name should end in one of {', '.join(suffixes)}")


@contextmanager
def open_output(draft: Path, final: Path) -> Iterator[OutputContainer]:
    check_suffix(final, VIDEO_SUFFIXES, "video")
    try:
        with av.open(draft, "w") as container:
            yield container
    except av.FFmpegError as error:
        raise EyelineError(f"{final}: cannot be written: {error.strerror}") from error


class Encoder:
    def __init__(self, container: OutputContainer, quality: Quality) -> None:
        self._container, self._name = container, video_encoder(Path(container.name).suffix)
        self._options = dict(ENCODERS[self._name][quality])
        self.formats = {format.name for format in av.Codec(self._name, "w").video_formats or ()}
        self.stream: av.VideoStream | None = None
        self._ticks: int | None = None

    def start(self, like: av.VideoFrame, source: Frame) -> av.VideoStream:
        """Add the stream, with the size, format and colour tags of `like`."""
        assert source.tick_s, "a photo is not a video's frame"
        rate = (1 / (source.duration_ticks * source.tick_s)).limit_denominator(1001) if source.duration_ticks else 30
        stream = self._container.add_stream(self._name, rate, self._options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.cctx
        codec.width, codec.height, codec.pix_fmt, codec.thread_type = like.width, like.height, like.format.name, "AUTO"
        codec.colorspace, codec.color_range = like.colorspace, like.color_range
        codec.color_primaries, codec.color_trc = like.color_primaries, like.color_trc
        # MPEG-4 counts at most 65,535 ticks a second.
        stream.time_base = codec.time_base = (
            max(source.tick_s, Fraction(1, 60_000)) if self._name == "mpeg4" else source.tick_s
        )
        self.stream = stream
        return stream

    def add(self, frame: av.VideoFrame, source: Frame) -> None:
        assert source.tick_s
        stream = self.stream or self.start(frame, source)
        # Some files repeat a timestamp, which no muxer accepts.
        self._ticks = source.ticks if self._ticks is None else max(source.ticks, self._ticks + 1)
        frame.pts, frame.time_base, frame.duration = self._ticks, source.tick_s, source.duration_ticks or 1
        frame.pict_type = av.video.frame.PictureType.NONE
        self._container.mux(stream.encode(frame))

    def flush(self) -> None:
        if self.stream:
            self._container.mux(self.stream.encode(None))
