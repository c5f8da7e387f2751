"""Encode frames at the times of their source, with the best encoder that FFmpeg and the container have."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import av
from av.codec.context import Flags
from av.container import OutputContainer

from eyeline.errors import EyelineError
from eyeline.media.frame import Frame


class Quality(IntEnum):
    PREVIEW = 0
    FAITHFUL = 1


_TIGHT = {"qmin": "1", "qmax": "2", "b": "100M"}
# In order of preference, with the options for each quality. An FFmpeg without GPL parts lacks x264.
ENCODERS = {
    "libx264": ({"preset": "superfast", "crf": "21"}, {"preset": "veryfast", "crf": "15"}),
    "libopenh264": ({"b": "8M"}, {"b": "30M"}),
    "mpeg4": ({"qmin": "2", "qmax": "4"}, _TIGHT),
    "mpeg2video": (_TIGHT,) * 2,
    "libvpx-vp9": ({"deadline": "realtime", "cpu-used": "7", "row-mt": "1", "crf": "14", "b": "0"},) * 2,
}
PLAYABLE_SUFFIXES = (".mp4", ".mov", ".mkv", ".m4v")
WRITABLE_SUFFIXES = (
    *PLAYABLE_SUFFIXES,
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


# Containers that cannot hold H.264, or lose its timestamps.
_OWN_ENCODERS = {".webm": "libvpx-vp9", ".avi": "mpeg4", ".wmv": "mpeg4", ".mpg": "mpeg2video", ".mpeg": "mpeg2video"}


def video_encoder(suffix: str = ".mp4") -> str:
    return _OWN_ENCODERS.get(suffix.lower()) or next(name for name in ENCODERS if name in av.codecs_available)


def check_suffix(path: Path, suffixes: tuple[str, ...], kind: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise EyelineError(f"{path}: a {kind}'s name should end in one of {', '.join(suffixes)}")


@contextmanager
def open_output(draft: Path, final: Path, **options: str) -> Iterator[OutputContainer]:
    check_suffix(final, WRITABLE_SUFFIXES, "video")
    if final.suffix.lower() in (".mpg", ".mpeg"):
        options["preload"] = "0"  # or its clock starts half a second late
    try:
        with av.open(draft, "w", container_options=options) as container:
            yield container
    except av.FFmpegError as error:
        raise EyelineError(f"{final}: cannot be written: {error.strerror}") from error


class Encoder:
    def __init__(self, container: OutputContainer, quality: Quality) -> None:
        self._container, self._name = container, video_encoder(Path(container.name).suffix)
        self._options = dict(ENCODERS[self._name][quality])
        self.formats = {format.name for format in av.Codec(self._name, "w").video_formats or ()}
        self.stream: av.VideoStream | None = None
        self._ticks, self._offset = -(2**62), 0
        self._count, self._times = count(), deque[tuple[int, int, Fraction]]()

    def start(self, like: av.VideoFrame, source: Frame) -> av.VideoStream:
        """Add the stream, with the size, format and colour tags of `like`."""
        assert source.tick_s, "a photo is not a video's frame"
        frame_s = source.duration_ticks * source.tick_s
        rate = (1 / frame_s).limit_denominator(1001) if 1 / 480 < frame_s < 2 else Fraction(30)
        stream = self._container.add_stream(self._name, rate, self._options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.cctx
        codec.width, codec.height, codec.pix_fmt, codec.thread_type = like.width, like.height, like.format.name, "AUTO"
        codec.colorspace, codec.color_range = like.colorspace, like.color_range
        codec.color_primaries, codec.color_trc = like.color_primaries, like.color_trc
        if like.interlaced_frame and self._name != "libvpx-vp9":
            codec.flags |= Flags.interlaced_dct | Flags.interlaced_me
        codec.max_b_frames, codec.time_base, stream.time_base = 0, 1 / rate, source.tick_s
        self.stream = stream
        return stream

    def jumps_back(self, source: Frame) -> bool:
        return (self._ticks - self._offset - source.ticks) * (source.tick_s or 0) > 0.25

    def add(self, frame: av.VideoFrame, source: Frame) -> None:
        assert source.tick_s
        stream = self.stream or self.start(frame, source)
        # No muxer accepts a time that repeats, or one that jumps back, as where two recordings were joined.
        if self.jumps_back(source):
            self._offset = self._ticks + (source.duration_ticks or 1) - source.ticks
        self._ticks = max(source.ticks + self._offset, self._ticks + 1)
        # Old encoders can count only whole frames, so each packet gets its true time afterwards.
        self._times.append((self._ticks, source.duration_ticks or 1, source.tick_s))
        frame.pts, frame.time_base, frame.duration = next(self._count), stream.cctx.time_base, 1
        frame.pict_type = av.video.frame.PictureType.NONE
        self._mux(stream.encode(frame))

    def flush(self) -> None:
        if self.stream:
            self._mux(self.stream.encode(None))

    def _mux(self, packets: Iterable["av.Packet[Any]"]) -> None:
        """Without B-frames, packets come in the order of their frames."""
        for packet in packets:
            packet.pts, packet.duration, packet.time_base = self._times.popleft()
            packet.dts = packet.pts
            self._container.mux(packet)
