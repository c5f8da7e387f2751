"""Work out what an input is: a camera, a stream, a file or a folder of files."""

import os
import re
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from eyeline.errors import InputError
from eyeline.files import AnyPath, opened_input, printable, resolved
from eyeline.media.frame import Frame
from eyeline.media.live import live_frames, open_camera, open_stream
from eyeline.media.video import Video

PHOTO_SUFFIXES = set(".jpg .jpeg .jfif .png .heic .heif .avif .webp .tif .tiff .bmp .pgm .ppm .gif .jp2".split())
VIDEO_SUFFIXES = set(".mp4 .m4v .mov .mkv .webm .avi .wmv .mpg .mpeg .ts .mts .m2ts .flv .3gp .ogv .mxf .y4m".split())


@dataclass(frozen=True)
class Files:
    root: Path
    paths: list[Path]

    @property
    def name(self) -> str:
        return printable(self.root)

    @property
    def is_folder(self) -> bool:
        return self.paths != [self.root]

    def copies_in(self, target: Path) -> dict[str, Path]:
        """For each file's name, where its copy goes: `target` itself, or the same place in that folder."""
        return {printable(path): target / path.relative_to(self.root) for path in self.paths}


@dataclass(frozen=True)
class Device:
    """A camera or a stream."""

    name: str
    open: Callable[[], Video]
    backlog: int = 1  # how many frames may wait; with more, fewer are dropped and some are late
    is_folder = False

    def copies_in(self, target: Path) -> dict[str, Path]:
        return {self.name: target}

    def frames(self, reconnect_s: float, stop: threading.Event) -> Generator[Frame]:
        video = self.open()
        if video.length_s:  # a recording behind a URL, which has an end and can wait
            with video:
                yield from video.frames()
        else:
            yield from live_frames(video, self.open, reconnect_s, stop, self.backlog)


def locate(
    source: AnyPath | int, suffixes: set[str] = PHOTO_SUFFIXES | VIDEO_SUFFIXES, skip: Path | None = None
) -> Files | Device:
    """A folder stands for the files under it that have one of the `suffixes` and are not hidden.

    `skip` is a subfolder to leave out, because the job writes to it.
    """
    text = str(source) if isinstance(source, int) else os.fspath(source)
    if isinstance(source, int) or (isinstance(source, str) and text.isdecimal() and not Path(text).exists()):
        return Device(f"camera {text}", partial(open_camera, int(text)))
    if isinstance(source, str) and re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", text):
        name = _without_secrets(text)
        return Device(name, partial(open_stream, text, name))
    root = Path(text)
    if not text or not root.exists():
        raise InputError(printable(text), "no such file or folder")
    if not root.is_dir():
        return Files(root, [root])
    if paths := sorted(_media_under(root, suffixes, skip and resolved(skip)), key=_natural_order):
        return Files(root, paths)
    raise InputError(printable(root), "holds no photos or videos" if suffixes & VIDEO_SUFFIXES else "holds no photos")


def open_file(path: Path) -> Frame | Video:
    """A photo's only frame, or an open video, which the caller closes."""
    name = printable(path)
    if not os.path.exists(path):  # noqa: PTH110  # `Path` raises on an overlong name
        raise InputError(name, "no such file")
    if path.is_fifo():
        with opened_input(path) as pipe:  # FFmpeg keeps a copy of the descriptor
            return Video(f"pipe:{pipe.fileno()}", name)
    if path.is_file() and not path.stat().st_size:
        raise InputError(name, "the file is empty")
    if path.is_file() and path.suffix.lower() not in VIDEO_SUFFIXES:
        from eyeline.photo import read_photo  # Pillow's import would slow the start of every video

        if photo := read_photo(path):
            return Frame(name, 0, photo.picture, focal_35mm=photo.focal_35mm)
    return Video(path, name)


def _media_under(root: Path, suffixes: set[str], skip: Path | None) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(printable(error.filename), error.strerror or "cannot be listed")

    for folder, subfolders, names in os.walk(root, onerror=refuse):
        subfolders[:] = [name for name in subfolders if name[0] != "." and resolved(Path(folder, name)) != skip]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in suffixes:
                yield path


def _natural_order(path: Path) -> list[str | int]:
    """So that `2.jpg` comes before `10.jpg`."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", path.as_posix()))]


def _without_secrets(url: str) -> str:
    """Cameras take passwords before the host, in the path and in the query, and people do not escape them.

    >>> [_without_secrets(f"rtsp://{rest}") for rest in ("me:p@s/s@door:554/live?key=1", "door/a/user=me&pw=1")]
    ['rtsp://door:554/live', 'rtsp://door/a']
    >>> _without_secrets("http://door/live?pw=p@ss")  # is the host "door", or "ss"?
    'http://stream'
    """
    scheme, rest = url.split("://", 1)
    before, _, after = rest.rpartition("@")
    if re.search("[?#=]", before):
        return f"{scheme}://stream"
    return f"{scheme}://{re.split('[?#]|/[^/?#]*=', after)[0]}"
