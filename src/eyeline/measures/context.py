"""Sharpen a poor head direction with its context: people face the ball, an advert, or the way that they walk.

Each of those is a hypothesis with a spread, and "elsewhere" is one more. How often each holds is learnt from the
recording itself, by expectation maximisation, so a target that nobody faces soon stops pulling.
"""

from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats

# How far a head strays from a target that it attends to, and from the way that its owner walks.
TARGET_SD_DEG, MOTION_SD_DEG = 12.0, 20.0
# A face that can be seen points into about this much of the circle.
ELSEWHERE_SPAN_DEG = 200.0
SPEED_WINDOW_S, WALKING_M_S = 1.0, 0.5
ROUNDS = 25


class Attention(NamedTuple):
    yaw_deg: Floats
    probabilities: Floats  # for each row: each target, motion, and elsewhere


def attention(yaw_deg: Floats, sd_deg: Floats, targets_deg: Floats, motion_deg: Floats) -> Attention:
    """For N measured yaws, N×K yaws toward targets and N along the motion. Those that do not apply are NaN."""
    candidates_deg = np.column_stack([targets_deg, motion_deg])
    spreads = np.array([TARGET_SD_DEG] * targets_deg.shape[1] + [MOTION_SD_DEG]) ** 2
    variances, gaps_deg = spreads + sd_deg[:, None] ** 2, (candidates_deg - yaw_deg[:, None] + 180) % 360 - 180
    densities = np.nan_to_num(np.exp(-(gaps_deg**2) / variances / 2) / np.sqrt(2 * np.pi * variances))
    densities = np.column_stack([densities, np.full(len(yaw_deg), 1 / ELSEWHERE_SPAN_DEG)])
    # A target behind the person would turn the face out of sight, so it is not on offer.
    offered = np.column_stack([abs(candidates_deg) < ELSEWHERE_SPAN_DEG / 2, np.ones(len(yaw_deg))])
    weights = np.ones(densities.shape[1])
    for _ in range(ROUNDS):
        probabilities = densities * weights
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        weights = (probabilities.sum(axis=0) + 1) / ((offered / (offered @ weights)[:, None]).sum(axis=0) + 1)
    pulls_deg = np.nan_to_num(gaps_deg) * (1 - spreads / variances)
    return Attention(yaw_deg + (probabilities[:, :-1] * pulls_deg).sum(axis=1), probabilities)


def toward_deg(positions_m: Floats, directions: Floats) -> Floats:
    """The yaw of each direction in the camera's frame, from the line that joins its position to the lens."""
    from_lens = np.arctan2(positions_m[:, 0], positions_m[:, 2])
    yaw_deg: Floats = (np.degrees(np.arctan2(directions[:, 0], -directions[:, 2]) + from_lens) + 180) % 360 - 180
    return yaw_deg


def walking_deg(time_s: Floats, positions_m: Floats) -> Floats:
    """The yaw of one person's way, or NaN while they stand."""
    early_s, late_s = (np.clip(time_s + side * SPEED_WINDOW_S / 2, time_s[0], time_s[-1]) for side in (-1, 1))
    steps_m = np.column_stack([np.interp(late_s, time_s, a) - np.interp(early_s, time_s, a) for a in positions_m.T])
    is_walking = np.hypot(steps_m[:, 0], steps_m[:, 2]) > WALKING_M_S * np.maximum(late_s - early_s, SPEED_WINDOW_S / 2)
    return np.where(is_walking, toward_deg(positions_m, steps_m), np.nan)
