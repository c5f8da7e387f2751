"""Folders of pictures that are the frames of one recording: their times, their partners, and depth maps."""

import re
from bisect import bisect
from collections.abc import Generator
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

import cv2
import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.files import printable, read_bytes, read_text
from eyeline.media.frame import Frame
from eyeline.media.source import PHOTO_SUFFIXES, Files, locate, open_file
from eyeline.media.video import MAX_FRAME_MEGAPIXELS

TICKS_PER_S = 1_000_000
DEPTH_SUFFIXES = {".png", ".pgm", ".tif", ".tiff", ".npy"}
MAX_DEPTH_MEGABYTES = 200
MAX_TIME_S = 1e12
MAX_APART_S = 0.02  # between a picture and its partner


class Still(NamedTuple):
    path: Path
    time_s: float | None  # if the recording says


def stills(folder: Path, suffixes: set[str] = PHOTO_SUFFIXES) -> list[Still]:
    """In order. Times come from a list beside the folder, as TUM's `rgb.txt`, or from names such as `17.033.png`."""
    if (listing := listing_of(folder)).is_file():
        rows = [line.split(maxsplit=1) for line in read_text(listing, 100, "list of frames").splitlines()]
        try:
            listed = [Still(folder.parent / row[1].strip(), float(row[0])) for row in rows if row and row[0][0] != "#"]
            if listed and all(abs(still.time_s or 0) < MAX_TIME_S for still in listed):
                return sorted(listed, key=lambda still: still.time_s or 0)
        except (ValueError, IndexError):
            pass
        raise InputError(printable(listing), "each line should be a time in seconds and a file's name")
    if not folder.is_dir():
        raise InputError(printable(folder), "is not a folder of pictures" if folder.exists() else "no such folder")
    files = locate(folder, suffixes)
    assert isinstance(files, Files)
    if all(re.fullmatch(r"[0-9]{1,12}\.[0-9]+", path.stem) for path in files.paths):
        return sorted((Still(path, float(path.stem)) for path in files.paths), key=lambda still: still.time_s or 0)
    return [Still(path, None) for path in files.paths]


def listing_of(folder: Path) -> Path:
    return folder.parent / f"{folder.name}.txt"


def partners(own: list[Still], others: list[Still]) -> list[Path | None]:
    """For each picture, the other one with its time, or else with its number, or else in its place."""
    if own[0].time_s is not None and others[0].time_s is not None:
        times_s = [other.time_s or 0 for other in others]

        def nearest(time_s: float) -> Path | None:
            after = bisect(times_s, time_s)
            apart_s, index = min(
                (abs(times_s[i] - time_s), i) for i in (max(after - 1, 0), min(after, len(others) - 1))
            )
            return others[index].path if apart_s <= MAX_APART_S else None

        found = [nearest(still.time_s or 0) for still in own]
    else:
        numbered = {_number(other.path): other.path for other in others}
        found = [numbered.get(_number(still.path)) if len(numbered) == len(others) else None for still in own]
        if len(own) == len(others) and not all(found) and sum(map(bool, found)) < len(own) / 2:
            return [other.path for other in others]
    if not any(found):
        raise InputError(printable(others[0].path.parent), "its pictures match the others in neither time nor number")
    return found


def _number(path: Path) -> int | None:
    numbers = re.findall("[0-9]+", path.stem)
    return int(numbers[-1]) if numbers else None


def still_frames(name: str, pictures: list[Still], fps: float) -> Generator[Frame | InputError]:
    """Each picture as a video's frame, or the reason why it is none."""
    for index, (path, time_s) in enumerate(pictures):
        try:
            picture = read_still(path).picture
        except InputError as problem:
            yield problem
            continue
        ticks = round((index / fps if time_s is None else time_s) * TICKS_PER_S)
        yield Frame(name, index, picture, ticks, Fraction(1, TICKS_PER_S), round(TICKS_PER_S / fps))


def read_still(path: Path) -> Frame:
    if isinstance(opened := open_file(path), Frame):
        return opened
    with opened:
        raise InputError(printable(path), "is not a still picture")


def _decoded(data: bytes, path: Path) -> object:
    from eyeline.photo import check_size  # Pillow's import would slow the start of every video

    check_size(data, path, MAX_FRAME_MEGAPIXELS)
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)


def read_depth_m(path: Path, units_per_m: float | None) -> Floats:
    """Whole numbers are millimetres and others are metres, unless `units_per_m` says otherwise."""
    data = read_bytes(path, MAX_DEPTH_MEGABYTES, "depth map")
    try:
        values = np.load(BytesIO(data)) if path.suffix.lower() == ".npy" else _decoded(data, path)
    except (OSError, ValueError, EOFError, MemoryError, TokenError, cv2.error):  # a header may claim any size
        values = None
    if not isinstance(values, np.ndarray):
        raise InputError(printable(path), "truncated or damaged")
    if values.ndim != 2 or values.itemsize < 2 or values.dtype.kind not in "uif":
        raise InputError(printable(path), "is not a depth map, which has one channel of 16 bits or of floats")
    with np.errstate(over="ignore", invalid="ignore"):  # some sensors mark a hole with their largest number
        return np.asarray(values.astype(np.float32) / (units_per_m or (1 if values.dtype.kind == "f" else 1000)))
