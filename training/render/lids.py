"""Lids that follow the gaze, squint and close."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.smoothing import ramp
from training.render.sitter import Socket


class LidMotion(NamedTuple):
    """Downward shifts: of the whole eye region, and of the middle of each lid on top of that."""

    region_mm: float
    upper_mm: float
    lower_mm: float
    skew_mm: float  # the cornea lifts the upper lid on the side that it turns to

    @classmethod
    def following(
        cls, yaw_deg: float, pitch_deg: float, gains: tuple[float, float, float], rng: Generator
    ) -> "LidMotion":
        """For an eye that has turned this far in its socket. The rates differ between people."""
        region, upper, lower, skew = rng.uniform((0.025, 0.09, 0, 0), (0.065, 0.18, 0.04, 0.03)) * (*gains, 1)
        # A lid has less room to rise than to fall.
        rise_deg = 22 * np.tanh(pitch_deg / 22) if pitch_deg > 0 else pitch_deg
        return cls(-region * pitch_deg, -upper * float(rise_deg), -lower * pitch_deg, -skew * yaw_deg)


class Moved(NamedTuple):
    source_y_mm: Floats  # where in the photo each point's skin comes from
    below_upper_mm: Floats
    above_lower_mm: Floats
    aperture_mm: float


def move(socket: Socket, motion: LidMotion, fold: float, closure: float, x_mm: Floats, y_mm: Floats) -> Moved:
    """Move one eye's lids, then close them by a share of what is left open."""
    across = np.linspace(-1, 1, len(socket.x_mm))
    arch = 1 - across**2
    lower = socket.lower_mm + motion.lower_mm * arch
    # A fold hangs lower than the lid itself, and most toward the nose.
    fold_mm = fold * (0.9 - 1.2 * across * np.sign(socket.middle_mm)) * np.sqrt(arch)
    upper = np.minimum(socket.upper_mm + (motion.upper_mm + motion.skew_mm * across) * arch + fold_mm, lower)
    gap = lower - upper
    upper, lower = upper + 0.88 * closure * gap, lower - 0.12 * closure * gap

    off_centre_mm = np.hypot((x_mm - socket.middle_mm) / 1.3, y_mm - socket.iris_mm[1])
    y_mm = y_mm - motion.region_mm * ramp(off_centre_mm, 24, 9)
    was_upper, was_lower = socket.lids_mm(x_mm)
    is_upper, is_lower = (np.interp(x_mm, socket.x_mm, lid).astype(np.float32) for lid in (upper, lower))
    below, above = y_mm - is_upper, is_lower - y_mm
    fall, drop = is_upper - was_upper, is_lower - was_lower
    # The lashes keep their shape, and the skin between them and the brow takes up the stretch.
    skin = y_mm - np.where(below < 0, fall * ramp(-below, 8 + 1.3 * abs(fall), 0.8), drop * ramp(-above, 10, 0.5))
    opening = was_upper + (was_lower - was_upper) * below / np.maximum(below + above, 1e-3)
    source = np.where((below > 0) & (above > 0), opening, skin)
    return Moved(source, below, above, float((lower - upper)[8:-8].mean()))
