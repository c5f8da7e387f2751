"""Lowered brows, which go with confusion, and also with concentration, glare and small print."""

import numpy as np
import pandas as pd

from eyeline.arrays import Floats
from eyeline.geometry.landmarks import OUTER_CORNERS

INNER_BROWS = [55, 65, 107, 66, 285, 295, 336, 296]
INNER_CORNERS = [133, 362]
MAX_TURN_DEG = 20


def brow_height(landmarks_px: Floats) -> float:
    """Of the brows' inner halves above the eyes' inner corners, as a percentage of the span of the eyes."""
    left, right = landmarks_px[OUTER_CORNERS]
    x, y = across = right - left
    rise = landmarks_px[INNER_BROWS].mean(axis=0) - landmarks_px[INNER_CORNERS].mean(axis=0)
    return float(100 * rise @ (y, -x) / (across @ across))


def lowering(heights: pd.Series, turns_deg: pd.DataFrame) -> pd.Series:
    """How far the brows are below their usual height, given the head's yaw and pitch from its usual pose.

    The brows stand proud of the eyes, so a nod seems to move them. That part is fitted and taken out.
    """
    usable = heights.notna() & (turns_deg.abs() < MAX_TURN_DEG).all(axis=1)
    if usable.sum() < 10:
        return heights * np.nan
    yaw, pitch = turns_deg[usable].to_numpy().T
    terms = np.column_stack([np.ones_like(yaw), pitch, yaw, yaw**2])
    rest = terms @ np.linalg.lstsq(terms, heights[usable])[0] - heights[usable]
    return pd.Series(rest - rest.median()).reindex(heights.index)
