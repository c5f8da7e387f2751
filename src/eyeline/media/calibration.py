"""Read cameras from OpenCV calibration files (YAML, XML or JSON), and from plain lists of intrinsics."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from eyeline.errors import EyelineError, InputError
from eyeline.files import read_text
from eyeline.geometry.camera import Camera
from eyeline.geometry.motion import Rig, motion

MAX_MEGABYTES, MAX_NUMBER = 20, 1e9
# What OpenCV's samples and its documentation call each camera's values, with its number and side left open.
_MATRIX_KEYS = ("M{0}", "K{0}", "cameraMatrix{0}", "camera_matrix_{0}", "camera_matrix_{1}")
_DISTORTION_KEYS = ("D{0}", "distCoeffs{0}", "distortion_coefficients_{0}", "distortion_coefficients_{1}")


def read_calibration(path: Path) -> Camera:
    with _opened(path) as storage:
        size_px, matrix = _size_px(storage), _numbers(storage, "camera_matrix", 9)
        return _camera(size_px, matrix, _numbers(storage, "distortion_coefficients"))


def read_rig(path: Path, size_px: tuple[int, int], units_per_m: float | None) -> Rig:
    """The results of `cv2.stereoCalibrate`, for pictures of this size unless the file states its own."""
    with _opened(path) as storage:
        stated_px = size_px if storage.getNode("image_width").empty() else _size_px(storage)

        def camera(*side: object) -> Camera:
            def key(forms: tuple[str, ...]) -> str:
                keys = [form.format(*side) for form in forms]
                return next((key for key in keys if not storage.getNode(key).empty()), keys[0])

            matrix, distortion = _numbers(storage, key(_MATRIX_KEYS), 9), _numbers(storage, key(_DISTORTION_KEYS))
            found = _camera(stated_px, matrix, distortion).resized(size_px)
            if not 0.3 < found.cx_px / found.width_px < 0.7:
                raise EyelineError(f"does not suit pictures of {size_px[0]}×{size_px[1]}; is --right missing?")
            return found

        left, right = camera(1, "left"), camera(2, "right")
        turn, shift = np.array(_numbers(storage, "R")), np.array(_numbers(storage, "T", 3))
        turn = np.asarray(cv2.Rodrigues(turn)[0]) if turn.size == 3 else turn
        if turn.size != 9 or not np.allclose(turn.reshape(3, 3) @ turn.reshape(3, 3).T, np.eye(3), atol=0.01):
            raise EyelineError("`R` should be a rotation, as a 3×3 matrix or a vector")
        # `T` is in the unit that the chessboard was measured in.
        length = float(np.linalg.norm(shift))
        if not 0 < abs(shift[2]) + 1e-9 < length / 2 < np.inf:
            raise EyelineError("`T` should put the cameras beside each other")
        if not units_per_m and 1 < length < 20:
            raise EyelineError(
                f"the cameras are {length:.3g} apart, in an unclear unit; give --depth-scale (100 for cm)"
            )
        return Rig(left, right, motion(turn.reshape(3, 3), shift / (units_per_m or (1 if length <= 1 else 1000))))


def read_intrinsics(path: Path, size_px: tuple[int, int]) -> Camera:
    """A text file with `fx fy cx cy`, or with a 3×3 or 4×4 matrix."""
    text = re.sub("#.*", "", read_text(path, 1, "list of intrinsics"))
    numbers = [float(word) for word in re.findall(r"(?<![\w.])-?[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?", text)]
    if len(numbers) == 4:
        fx, fy, cx, cy = numbers
        numbers = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
    elif len(numbers) == 16:
        numbers = numbers[:3] + numbers[4:7] + numbers[8:11]
    if numbers[6:] != [0, 0, 1] or not all(1 <= focal_px < MAX_NUMBER for focal_px in numbers[:5:4]):
        raise InputError(path, "should hold `fx fy cx cy` or the camera's matrix, with points for decimals")
    if not (0.3 < numbers[2] / size_px[0] < 0.7 and 0.3 < numbers[5] / size_px[1] < 0.7):
        raise InputError(path, f"its `cx` and `cy` are far from the middle of a {size_px[0]}×{size_px[1]} picture")
    return _camera(size_px, numbers, [])


@contextmanager
def _opened(path: Path) -> Iterator[cv2.FileStorage]:
    text = re.sub("\r\n?", "\n", read_text(path, MAX_MEGABYTES, "calibration"))
    try:
        yield cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except (cv2.error, SystemError) as error:
        raise InputError(path, "not a calibration file that OpenCV can read") from error
    except EyelineError as error:
        raise InputError(path, str(error)) from error


def _size_px(storage: cv2.FileStorage) -> tuple[int, int]:
    (width,), (height,) = _numbers(storage, "image_width", 1), _numbers(storage, "image_height", 1)
    return round(width), round(height)


def _camera(size_px: tuple[int, int], matrix: list[float], distortion: list[float]) -> Camera:
    fx, _, cx, _, fy, cy, *_ = matrix
    # OpenCV counts from the centre of the first pixel, and we from its corner.
    return Camera(*size_px, fx, fy, cx + 0.5, cy + 0.5, tuple(distortion), "calibration")


def _numbers(storage: cv2.FileStorage, key: str, count: int | None = None) -> list[float]:
    numbers = _flat(storage.getNode(key), key)
    if not all(abs(number) < MAX_NUMBER for number in numbers):
        raise EyelineError(f"`{key}` holds a number that is not finite, or is far too large")
    if count and len(numbers) != count:
        raise EyelineError(f"`{key}` should hold {count} number{'s' * (count > 1)}, and holds {len(numbers)}")
    return numbers


def _flat(node: cv2.FileNode, key: str) -> list[float]:
    """The numbers of an `opencv-matrix`, of a plain list, or of a scalar."""
    if node.isMap():
        return _flat(node.getNode("data"), key)
    if node.isSeq():
        return [number for index in range(node.size()) for number in _flat(node.at(index), key)]
    if node.isString():
        raise EyelineError(f"`{key}` holds {node.string()!r}, which is not a number")
    return [] if node.empty() or node.isNone() else [node.real()]
