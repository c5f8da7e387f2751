"""What is remembered of one face: where it is going, and what it looks like."""

from math import hypot, log, sqrt

import numpy as np

from eyeline.faces.keyframe import Keyframe
from eyeline.faces.mesh import Mesh
from eyeline.geometry.planar import Window
from eyeline.smoothing import settled

# Slow enough to outlast the few frames in which another face or a hand slides over this one.
LOOK_SETTLE_S, VELOCITY_SETTLE_S = 1.0, 0.2
# A hidden face is taken to keep its speed for no longer than this.
COAST_S = 0.7


class Trail:
    def __init__(self, face_id: int, mesh: Mesh, time_s: float) -> None:
        self.face_id, self.mesh, self.seen_s = face_id, mesh, time_s
        self.keyframe: Keyframe | None = None
        self.confirmed_s = time_s  # when a detector last saw it
        self._velocity_px_s = np.zeros(2)
        self._look = mesh.look.copy()

    def extend(self, mesh: Mesh, time_s: float) -> None:
        if (elapsed_s := time_s - self.seen_s) > 0:
            velocity_px_s = (mesh.box.centre_px - self.mesh.box.centre_px) / elapsed_s
            self._velocity_px_s += (velocity_px_s - self._velocity_px_s) * settled(elapsed_s, VELOCITY_SETTLE_S)
            self._look += (mesh.look - self._look) * settled(elapsed_s, LOOK_SETTLE_S)
        self.mesh, self.seen_s = mesh, time_s

    def expected(self, time_s: float) -> Window:
        window = self.mesh.window
        dx, dy = (self._velocity_px_s * min(time_s - self.seen_s, COAST_S)).tolist()
        return window._replace(x_px=window.x_px + dx, y_px=window.y_px + dy)

    def unlikeness(self, mesh: Mesh) -> float:
        """About 0.1 for the same face a moment later, and 0.25 for another."""
        return float(np.abs(mesh.look - self._look).mean())

    def mismatch(self, mesh: Mesh, time_s: float) -> float:
        """How badly a face that was just found fits this trail. Past 1, it is someone else."""
        was = self.mesh.box
        # It may have kept going, or stopped.
        miss_px = min(hypot(*(mesh.box.centre_px - place)) for place in (self.expected(time_s)[:2], was.centre_px))
        gap_s = time_s - self.seen_s
        # The longer the gap, the less its place says, and the more its look must.
        reach_px, leeway = was.side_px * (2 + 5 * gap_s), max(0.5 - 0.2 * gap_s, 0.3)
        return hypot(
            sqrt(miss_px / reach_px), log(mesh.box.side_px / was.side_px) / 0.8, self.unlikeness(mesh) / leeway
        )
