"""Recordings that measure distance: colour with depth maps, and stereo pairs."""

from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np

from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, printable
from eyeline.geometry.camera import Camera
from eyeline.geometry.motion import Rig
from eyeline.media.calibration import read_intrinsics, read_rig
from eyeline.media.frame import Frame
from eyeline.media.sequence import (
    DEPTH_SUFFIXES,
    Still,
    listing_of,
    partners,
    read_depth_m,
    read_still,
    still_frames,
    stills,
)
from eyeline.media.source import Device, Files, locate, open_file
from eyeline.picture import ArrayPicture

COLOUR_FOLDERS = ("rgb", "color", "colour")
TUM_UNITS_PER_M = 5000
DEFAULT_FPS = 30

Frames = Generator[Frame | InputError]  # a bad picture costs only its own frame


class DepthOptions(TypedDict, total=False):
    depth: AnyPath | None  # a folder of depth maps, for a source that is a folder of frames
    depth_scale: float | None  # units in a metre: of the depth maps, or of a stereo calibration's `T`
    stereo: AnyPath | None  # an OpenCV stereo calibration
    right: AnyPath | None  # the right camera's video or folder; without it, the two pictures are side by side
    fps: float | None  # of a folder whose frames have no times


@dataclass(frozen=True)
class Ranged(Files):
    """One recording, however many files hold it."""

    frames: Callable[[], Frames]
    length: int | None
    camera: Callable[[], Camera] | None  # read only if the user gives no other
    rig: Rig | None = None

    @property
    def is_folder(self) -> bool:
        return False

    def copies_in(self, target: Path) -> dict[str, Path]:
        return {self.name: target}


def locate_ranged(source: AnyPath | int, **options: Unpack[DepthOptions]) -> Files | Device:
    """Like `locate`, but a `Ranged` recording if the options or the folder's layout say that it is one."""
    found, depth, stereo, right = locate(source), options.get("depth"), options.get("stereo"), options.get("right")
    scale, fps = options.get("depth_scale"), options.get("fps")
    if not all(value is None or 1e-6 <= value <= 1e6 for value in (scale, fps)):
        raise EyelineError("a depth scale and a frame rate are numbers above zero, and up to a million")
    if depth and stereo:
        raise EyelineError("give depth maps or a stereo calibration, not both")
    if right and not stereo:
        raise EyelineError("a right camera needs the pair's calibration; give --stereo too")
    if isinstance(found, Files):
        if stereo:
            return _stereo(found, Path(stereo), Path(right) if right else None, scale, fps or DEFAULT_FPS)
        colour, maps = _inside(found.root, *COLOUR_FOLDERS), Path(depth) if depth else _inside(found.root, "depth")
        if maps and (depth or (colour and _is_rgbd(found, colour, maps))):
            return _rgbd(found.root, colour or found.root, maps, scale, fps or DEFAULT_FPS)
    if depth or stereo or scale or fps:
        raise InputError(found.name, "is not an RGB-D or stereo recording, which these options are for")
    return found


def _inside(folder: Path, *names: str) -> Path | None:
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return next((entry for entry in entries if entry.name.lower() in names), None)


def _is_rgbd(files: Files, colour: Path, maps: Path) -> bool:
    """Only real depth maps count, so that photos which happen to be filed under these names stay photos."""
    with suppress(InputError):
        read_depth_m(stills(maps, DEPTH_SUFFIXES)[0].path, None)
        # What lies beside the two folders may be an earlier run's overlay.
        return all(path.parent in (colour, maps, files.root) for path in files.paths)
    return False


def _rgbd(root: Path, colour: Path, maps: Path, units_per_m: float | None, fps: float) -> Ranged:
    depths = stills(maps, DEPTH_SUFFIXES)
    taken = {still.path for still in depths}
    pictures = [still for still in stills(colour) if still.path not in taken]
    if not pictures:
        raise InputError(printable(root), "holds depth maps, but no colour pictures")
    paired = partners(pictures, depths)
    if units_per_m is None and listing_of(maps).is_file() and depths[0].path.suffix == ".png":
        units_per_m = TUM_UNITS_PER_M
    intrinsics = _inside(root, "intrinsics.txt") or _inside(maps.parent, "intrinsics.txt")

    def with_depth(frame: Frame, path: Path) -> Frame:
        depth_m, (width_px, height_px) = read_depth_m(path, units_per_m), frame.picture.size_px
        if abs(depth_m.shape[1] * height_px - depth_m.shape[0] * width_px) > 0.01 * depth_m.shape[0] * width_px:
            raise InputError(printable(path), f"is not the shape of its {width_px}×{height_px} colour picture")
        return replace(frame, depth_m=depth_m)

    notes = [listing_of(colour), listing_of(maps), *([intrinsics] if intrinsics else [])]
    return Ranged(
        root,
        [still.path for still in pictures + depths] + [path for path in notes if path.exists()],
        partial(_joined, printable(root), pictures, paired, fps, with_depth),
        len(pictures),
        (lambda: read_intrinsics(intrinsics, read_still(pictures[0].path).picture.size_px)) if intrinsics else None,
    )


def _joined(
    name: str, pictures: list[Still], paired: list[Path | None], fps: float, join: Callable[[Frame, Path], Frame]
) -> Frames:
    for frame, path in zip(still_frames(name, pictures, fps), paired, strict=True):
        try:
            yield join(frame, path) if path and isinstance(frame, Frame) else frame
        except InputError as problem:
            yield from (problem, frame)


def _stereo(files: Files, calibration: Path, right: Path | None, units_per_m: float | None, fps: float) -> Ranged:
    left, name = files.root, files.name
    if not right and (own := _inside(left, "left")) and (right := _inside(left, "right")):
        left = own
    if right and not right.exists():
        raise InputError(printable(right), "no such file or folder")
    if right and right.is_dir() != left.is_dir():
        raise InputError(printable(right), "the two cameras should both be files, or both be folders")
    frames: Callable[[], Frames]
    paths, length = [*files.paths, calibration], None
    if left.is_dir():
        pictures = stills(left)
        frames, length = partial(still_frames, name, pictures, fps), len(pictures)
        if right:
            others = stills(right)
            paths += [still.path for still in others]
            frames = partial(_joined, name, pictures, partners(pictures, others), fps, _with_right)
    else:
        frames = partial(_in_step, left, right) if right else partial(_file_frames, left)
        paths += [right] if right else []
    frames = frames if right else partial(_halved, frames)
    with closing(frames()) as opening:
        if isinstance(first := next(opening), InputError):
            raise first
    rig = read_rig(calibration, first.picture.size_px, units_per_m)
    return Ranged(files.root, paths, frames, length, lambda: rig.left, rig)


def _with_right(frame: Frame, path: Path) -> Frame:
    return replace(frame, right=read_still(path).picture)


def _file_frames(path: Path) -> Generator[Frame]:
    if isinstance(opened := open_file(path), Frame):
        yield opened
    else:
        with opened:
            yield from opened.frames()


def _in_step(left: Path, right: Path) -> Frames:
    """Pair by the time since each video's start, so that a dropped frame does not shift the rest."""
    with closing(_file_frames(left)) as frames, closing(_file_frames(right)) as others:
        other: Frame | None = next(others)
        lead_s = None
        for frame in frames:
            lead_s = other.time_s - frame.time_s if other and lead_s is None else lead_s or 0
            slack_s = float(frame.duration_ticks * (frame.tick_s or 0)) / 2
            while other and other.time_s - lead_s < frame.time_s - slack_s:
                other = next(others, None)
            is_paired = other and other.time_s - lead_s <= frame.time_s + slack_s
            yield replace(frame, right=other.picture) if other and is_paired else frame


def _halved(whole: Callable[[], Frames]) -> Frames:
    with closing(whole()) as frames:
        for frame in frames:
            if isinstance(frame, Frame):
                rgb, half_px = frame.picture.rgb(), frame.picture.size_px[0] // 2
                left, right = (
                    ArrayPicture(np.ascontiguousarray(half)) for half in (rgb[:, :half_px], rgb[:, -half_px:])
                )
                yield replace(frame, picture=left, right=right)
            else:
                yield frame
