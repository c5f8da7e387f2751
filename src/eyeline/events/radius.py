"""The classic filter: a fixation lasts while the gaze stays within a radius of its own centre."""

import math

import numpy as np

from eyeline.events.samples import Samples, Spans

RADIUS = 30.0
SHORTEST_S = 0.1
_BRIDGE_S = 0.075


def fixations(samples: Samples, radius: float = RADIUS) -> Spans:
    seen = np.flatnonzero(samples.seen)
    after_loss = np.r_[True, samples.breaks(_BRIDGE_S)]
    firsts, count, centre_x, centre_y = [], 0, 0.0, 0.0
    for index, (x, y, is_new) in enumerate(zip(*samples.points[seen].T.tolist(), after_loss.tolist(), strict=True)):
        if is_new or math.hypot(x - centre_x, y - centre_y) > radius:
            firsts.append(index)
            count = 0
        count += 1
        centre_x += (x - centre_x) / count
        centre_y += (y - centre_y) / count
    return seen[firsts], seen[np.array([*firsts[1:], len(seen)]) - 1] + 1
