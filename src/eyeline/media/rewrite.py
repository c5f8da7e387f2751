"""Copy a video with some pixels changed, and with its times, tags and sound as they were."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from math import inf
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from eyeline.errors import InputError
from eyeline.files import drafted, printable
from eyeline.geometry.planar import scaling
from eyeline.media.encoder import Encoder, Quality, open_output
from eyeline.media.frame import Frame
from eyeline.media.yuv import YuvPicture, plane_arrays
from eyeline.picture import Plane

_STREAM_TAGS = ("language", "title", "creation_time", "timecode")

Edit = Callable[[list[Plane]], None]


@contextmanager
def video_rewriter(source: Path, target: Path) -> Iterator[Callable[[Frame, Edit | None], None]]:
    """Give a function that takes each frame of `source` in turn, with what to do to its planes."""
    with ExitStack() as stack:
        draft, original = stack.enter_context(drafted(target)), stack.enter_context(av.open(source))
        # Phones' tags have names like "com.apple.quicktime.make", which MP4 otherwise leaves out.
        options = {"movflags": "use_metadata_tags"} if any("." in key for key in original.metadata) else {}
        output = stack.enter_context(open_output(draft, target, **options))
        output.metadata.update(original.metadata)
        encoder, sound = Encoder(output, Quality.FAITHFUL), _Sound(original, output, printable(source), target)
        reformatter = VideoReformatter()

        def add(frame: Frame, edit: Edit | None) -> None:
            picture = frame.picture
            assert isinstance(picture, YuvPicture)
            pixels = _encodable(picture.decoded, encoder, reformatter)
            if not encoder.stream:
                stream = encoder.start(pixels, frame)
                stream.cctx.sample_aspect_ratio = picture.pixel_aspect
                if matrix := picture.decoded.side_data.get("DISPLAYMATRIX"):
                    stream.set_display_matrix(memoryview(bytes(matrix)).cast("i").tolist())
                tags = original.streams.video[0].metadata
                stream.metadata.update({key: tags[key] for key in _STREAM_TAGS if key in tags})
                sound.start()
            elif encoder.jumps_back(frame):
                raise InputError(
                    frame.source, f"its clock jumps back at frame {frame.index}; correct each part by itself"
                )
            elif (pixels.width, pixels.height) != (encoder.stream.cctx.width, encoder.stream.cctx.height):
                raise InputError(frame.source, f"its size changes at frame {frame.index}; correct each part by itself")
            if edit:
                pixels.make_writable()  # the decoder may still need this frame to make others
                edit(_planes(pixels, picture))
            sound.copy_until(frame.time_s)
            encoder.add(pixels, frame)

        yield add
        encoder.flush()
        sound.copy_until(inf)


def _encodable(frame: av.VideoFrame, encoder: Encoder, reformatter: VideoReformatter) -> av.VideoFrame:
    """The frame itself if the encoder takes its format, and otherwise in the nearest that it does."""
    is_odd, name = frame.width % 2 or frame.height % 2, frame.format.name
    is_plain_yuv = name.startswith(("yuv4", "yuvj4", "gray"))
    if is_plain_yuv and name in encoder.formats and not (is_odd and "42" in name):
        return frame
    depth = "10le" if frame.format.components[0].bits > 8 else ""
    chroma = "444" if is_odd else "420"
    name = next(name for name in (f"yuv{chroma}p{depth}", f"yuv{chroma}p", "yuv420p") if name in encoder.formats)
    colorspace = Colorspace.ITU709 if frame.format.is_rgb or frame.format.has_palette else None
    return reformatter.reformat(frame, format=name, dst_colorspace=colorspace, dst_color_range=ColorRange.MPEG)


def _planes(frame: av.VideoFrame, picture: YuvPicture) -> list[Plane]:
    levels, planes = 2 ** frame.format.components[0].bits, []
    black = 0 if frame.color_range == ColorRange.JPEG else levels / 16
    for index, pixels in enumerate(plane_arrays(frame)):
        shrink = scaling(1 / round(frame.width / pixels.shape[1]), 1 / round(frame.height / pixels.shape[0]))
        planes.append(Plane(pixels, shrink @ picture.stored_from_image, None if index else black, levels - 1))
    return planes


class _Sound:
    """The source's sound and subtitles, copied packet for packet."""

    def __init__(self, original: InputContainer, output: OutputContainer, name: str, target: Path) -> None:
        self._original, self._output, self._name, self._target = original, output, name, target
        self._packets: Iterator[av.Packet[Any]] = iter(())
        self._copies: dict[int, Any] = {}
        self._copied_s = -inf

    def start(self) -> None:
        for stream in (*self._original.streams.audio, *self._original.streams.subtitles):
            try:
                self._copies[stream.index] = self._output.add_stream_from_template(stream, opaque=True)
            except ValueError as error:
                cause = f"its {stream.type} cannot go in a {self._target.suffix} file; keep its own ending, or use .mkv"
                raise InputError(self._name, cause) from error
            self._copies[stream.index].metadata.update(stream.metadata)
            self._copies[stream.index].disposition = stream.disposition
        if self._copies:
            self._packets = self._demuxed()

    def copy_until(self, time_s: float) -> None:
        while self._copied_s <= time_s and (packet := next(self._packets, None)) is not None:
            if packet.pts is not None and packet.time_base:
                self._copied_s = float(packet.pts * packet.time_base)
            packet.stream = self._copies[packet.stream_index]
            self._output.mux(packet)

    def _demuxed(self) -> Iterator["av.Packet[Any]"]:
        # Where the file is damaged the sound ends, as the picture does, and the picture's reader reports it.
        with suppress(av.FFmpegError):
            yield from (
                packet for packet in self._original.demux() if packet.size and packet.stream_index in self._copies
            )
