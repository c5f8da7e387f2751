"""The pinhole camera, with OpenCV's model of distortion."""

from dataclasses import dataclass, replace
from math import atan, degrees, hypot, isclose, isfinite, radians, tan
from typing import Self

import cv2
import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import EyelineError

# Across the longer side. Laptop webcams and phones' main cameras mostly lie within 10° of it.
DEFAULT_FOV_DEG = 65.0
FILM_DIAGONAL_MM = hypot(36, 24)


@dataclass(frozen=True, slots=True)
class Camera:
    """Intrinsics for the upright, displayed image. `origin` says where they came from."""

    width_px: int
    height_px: int
    fx_px: float
    fy_px: float
    cx_px: float
    cy_px: float
    distortion: tuple[float, ...] = ()
    origin: str = "given"

    def __post_init__(self) -> None:
        lengths = (self.width_px, self.height_px, self.fx_px, self.fy_px)
        if min(lengths) <= 0 or not all(map(isfinite, (*lengths, self.cx_px, self.cy_px, *self.distortion))):
            raise EyelineError("a camera needs finite numbers, and a size and focal lengths above zero")
        if len(self.distortion) not in (0, 4, 5, 8, 12, 14):
            raise EyelineError("a camera has 4, 5, 8, 12 or 14 distortion coefficients, or none")

    @classmethod
    def from_fov(cls, size_px: tuple[int, int], fov_deg: float, origin: str = "fov") -> Self:
        """A camera that sees `fov_deg` across the longer side of its image."""
        if not 0 < fov_deg < 180:
            raise EyelineError(f"the field of view must lie between 0° and 180°, not {fov_deg:g}°")
        focal_px = max(size_px) / 2 / tan(radians(fov_deg) / 2)
        return cls(*size_px, focal_px, focal_px, size_px[0] / 2, size_px[1] / 2, origin=origin)

    @property
    def fov_deg(self) -> float:
        """Across the longer side."""
        return degrees(2 * atan(max(self.width_px / self.fx_px, self.height_px / self.fy_px) / 2))

    @property
    def matrix(self) -> Floats:
        return np.array([[self.fx_px, 0, self.cx_px], [0, self.fy_px, self.cy_px], [0, 0, 1]])

    def resized(self, size_px: tuple[int, int]) -> Self:
        """The same camera at another resolution. Another shape is a crop that cannot be guessed."""
        x, y = size_px[0] / self.width_px, size_px[1] / self.height_px
        if not isclose(x, y, rel_tol=0.01):
            raise EyelineError(
                f"the camera was calibrated at {self.width_px}×{self.height_px}, "
                f"which is not the shape of this {size_px[0]}×{size_px[1]} image"
            )
        fx, fy, cx, cy = self.fx_px * x, self.fy_px * y, self.cx_px * x, self.cy_px * y
        return replace(self, width_px=size_px[0], height_px=size_px[1], fx_px=fx, fy_px=fy, cx_px=cx, cy_px=cy)

    def rays(self, points_px: Floats) -> Floats:
        """For N×2 pixels, the N×3 points at z = 1 that they see."""
        rays = np.ones((len(points_px), 3))
        if any(self.distortion):
            points = np.ascontiguousarray(points_px, float)[:, None]
            rays[:, :2] = cv2.undistortPoints(points, self.matrix, np.array(self.distortion)).reshape(-1, 2)
        else:
            rays[:, :2] = (points_px - (self.cx_px, self.cy_px)) / (self.fx_px, self.fy_px)
        return rays

    def project(self, points_m: Floats) -> Floats:
        """The pixels of N×3 points in the camera's frame."""
        still = np.zeros(3)
        points_px, _ = cv2.projectPoints(points_m, still, still, self.matrix, np.array(self.distortion))
        return np.asarray(points_px, float).reshape(-1, 2)


def fov_from_35mm_deg(size_px: tuple[int, int], focal_mm: float) -> float:
    """The view across the longer side, from a 35 mm equivalent focal length, which matches diagonals.

    >>> round(fov_from_35mm_deg((3000, 2000), 18))
    90
    """
    return degrees(2 * atan(FILM_DIAGONAL_MM * max(size_px) / hypot(*size_px) / 2 / focal_mm))
