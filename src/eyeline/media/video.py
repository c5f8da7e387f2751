"""Decode a video with PyAV: every frame, at the container's own times."""

from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from eyeline.errors import InputError
from eyeline.media.frame import Frame
from eyeline.media.yuv import YuvPicture

MAX_FRAME_MEGAPIXELS = 40  # 8K is 35
# FFmpeg will draw text files as pictures.
_TEXT_FORMATS = {"tty", "bin", "adf", "idf", "xbin"}
_NOT_MEDIA = "not a video or photo, or too damaged to open"
# A container's stated length is only this exact.
_LENGTH_SLACK_S = 0.3


class Video:
    def __init__(self, target: Path | str, name: str, **opening: Any) -> None:
        """`name` stands for the source in tables and errors; `opening` goes to `av.open`."""
        self.name = name
        try:
            self._container = av.open(target, "r", **opening)
        except (av.InvalidDataError, av.EOFError) as error:
            raise InputError(name, _NOT_MEDIA) from error
        except av.FFmpegError as error:
            raise InputError(name, error.strerror or "cannot be opened") from error
        try:
            self._stream = self._main_stream()
        except InputError:
            self._container.close()
            raise

    def _main_stream(self) -> av.VideoStream:
        streams = [s for s in self._container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams or self._container.format.name in _TEXT_FORMATS:
            raise InputError(self.name, "holds no video")
        stream: av.VideoStream = streams[0]
        if stream.codec_context is None:
            raise InputError(self.name, "its video is in a format that FFmpeg cannot decode")
        if not stream.cctx.width and self._container.format.name == "image2":  # FFmpeg went by the name alone
            raise InputError(self.name, _NOT_MEDIA)
        self._check_size(stream.cctx.width, stream.cctx.height)
        return stream

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_FRAME_MEGAPIXELS * 1e6:
            raise InputError(
                self.name, f"{width}×{height} is past the limit of {MAX_FRAME_MEGAPIXELS} megapixels a frame"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    @property
    def length_s(self) -> float | None:
        """How long the container says that it is. A live stream does not say."""
        stream = self._stream
        # FFmpeg shortens the duration of an AVI to suit the file's size, but leaves its count of ticks.
        ticks = stream.frames if self._container.format.name == "avi" else stream.duration
        if ticks and stream.time_base:
            return float(ticks * stream.time_base)
        return float(self._container.duration / av.time_base) if self._container.duration else None

    @property
    def megapixels(self) -> float:
        return float(self._stream.cctx.width * self._stream.cctx.height / 1e6) or 1.0

    @property
    def expected_frames(self) -> int | None:
        return self._stream.frames or round((self.length_s or 0) * (self._stream.average_rate or 0)) or None

    def frames(self, threaded: bool = False) -> Generator[Frame]:
        """Every frame that can be decoded. If some could not be, an `InputError` follows the last."""
        stream, reformatter = self._stream, VideoReformatter()
        # Threads that each decode a frame of their own are quicker, but hold those frames back.
        stream.cctx.thread_type = "AUTO" if threaded else "SLICE"
        tick_s = _fraction(stream.time_base, Fraction(1, 90_000))
        usual_ticks = max(round(1 / (_fraction(stream.guessed_rate, Fraction(25)) * tick_s)), 1)
        pixel_aspect = _fraction(stream.sample_aspect_ratio, Fraction(1))
        index, next_ticks = 0, 0
        self._damaged, self._read_s = False, 0.0
        for decoded in self._decoded():
            self._check_size(decoded.width, decoded.height)
            # A bare bitstream has a frame rate, but no timestamps.
            ticks = next_ticks if decoded.best_effort_timestamp is None else decoded.best_effort_timestamp
            duration = decoded.duration or usual_ticks
            yield Frame(self.name, index, YuvPicture(decoded, pixel_aspect, reformatter), ticks, tick_s, duration)
            index, next_ticks = index + 1, ticks + duration
        if not index:
            raise InputError(self.name, "has no frame that can be decoded")
        if self._damaged or self._read_s < (self.length_s or 0) - _LENGTH_SLACK_S - usual_ticks * tick_s:
            raise InputError(self.name, f"truncated or damaged: {index} frames could be read")

    def _decoded(self) -> Iterator[av.VideoFrame]:
        try:
            # The stated length may be that of the sound, so every stream's packets count toward it.
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    self._read_s = max(self._read_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream is self._stream and packet.size:
                    self._damaged |= packet.is_corrupt
                    yield from self._decode(packet)
        except av.FFmpegError:
            self._damaged = True
        yield from self._decode(None)

    def _decode(self, packet: "av.Packet[Any] | None") -> Iterator[av.VideoFrame]:
        try:
            yield from self._stream.decode(packet)
        except av.FFmpegError:
            self._damaged = True


def _fraction(ratio: av.AVRational | None, default: Fraction) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator) if ratio else default
