"""Read the camera from an OpenCV calibration file (YAML, XML or JSON)."""

from pathlib import Path

import cv2

from eyeline.errors import EyelineError, InputError
from eyeline.geometry.camera import Camera

MAX_MEGABYTES = 20


def read_calibration(path: Path) -> Camera:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise EyelineError(f"past the limit of {MAX_MEGABYTES} MB for a calibration")
        storage = cv2.FileStorage(path.read_text("utf-8-sig"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        (width,), (height,) = _numbers(storage, "image_width", 1), _numbers(storage, "image_height", 1)
        fx, _, cx, _, fy, cy, *_ = _numbers(storage, "camera_matrix", 9)
        distortion = tuple(_numbers(storage, "distortion_coefficients"))
        # OpenCV counts from the centre of the first pixel, and we from its corner.
        return Camera(round(width), round(height), fx, fy, cx + 0.5, cy + 0.5, distortion, "calibration")
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except (cv2.error, SystemError, UnicodeDecodeError) as error:
        raise InputError(path, "not a calibration file that OpenCV can read") from error
    except EyelineError as error:
        raise InputError(path, str(error)) from error


def _numbers(storage: cv2.FileStorage, key: str, count: int | None = None) -> list[float]:
    numbers = _flat(storage.getNode(key), key)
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
