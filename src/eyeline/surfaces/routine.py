"""Which points a calibration asks for, in what order, and for how long."""

from typing import NamedTuple

import numpy as np

from eyeline.errors import EyelineError
from eyeline.records import Observation
from eyeline.surfaces.calibrator import Mark
from eyeline.surfaces.stage import Stage

TARGETS, MAX_TARGETS = 13, 30
# The eyes need this long to find a dot; a cell has first to be heard or read, and found.
DOT_S, CELL_S, HEAD_S = (0.8, 0.8), (3.0, 1.5), (1.5, 6.0)
READY_S, MARGIN = 2.0, 0.06


class Step(NamedTuple):
    mark: Mark
    hint: str
    settle_s: float
    measure_s: float


class Walk:
    """Goes through the steps on the frames' own clock, from the first face."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps, self._index = steps, 0
        self._start_s: float | None = None  # of the present step
        self.step: Step | None = None
        self.hint, self.settled = "Face the camera.", 0.0

    @property
    def is_done(self) -> bool:
        return self._index == len(self._steps)

    @property
    def progress(self) -> float:
        return self._index / len(self._steps)

    def update(self, observation: Observation) -> Mark | None:
        """The mark that this frame looks at, once the eyes have had time to settle on it."""
        if self._start_s is None and observation.faces:
            self._start_s, self.hint = observation.time_s + READY_S, "Sit as you usually do, and look at each dot."
        if self._start_s is None or observation.time_s < self._start_s:
            return None
        if self.step and observation.time_s - self._start_s >= self.step.settle_s + self.step.measure_s:
            self._start_s, self._index = observation.time_s, self._index + 1
        self.step = None if self.is_done else self._steps[self._index]
        if not self.step:
            return None
        self.hint, self.settled = self.step.hint, (observation.time_s - self._start_s) / self.step.settle_s
        return self.step.mark if self.settled >= 1 else None


def routine(stage: Stage, count: int = TARGETS) -> list[Step]:
    """`count` targets on each screen, or cells on each other surface. A screen's last is seen with a moving head."""
    if not 1 <= count <= MAX_TARGETS:
        raise EyelineError(f"a calibration has 1 to {MAX_TARGETS} targets, not {count}")
    steps = []
    for index, (surface, *_) in enumerate(stage.targets):
        if surface.kind == "screen" or stage.pixels(index):
            steps += [Step(Mark(index, share), "", *DOT_S) for share in _spread(_dots(), count)]
            if count >= 5:
                steps.append(
                    Step(Mark(index, (0.5, 0.45)), "Keep looking, and slowly turn and nod your head.", *HEAD_S)
                )
        else:
            names = {region_mark(stage, index, name).share: name for name in surface.areas}
            steps += [
                Step(Mark(index, share), f"Look at the middle of {names[share]} on {surface.name}.", *CELL_S)
                for share in _spread(list(names), count)
            ]
    if not steps:
        raise EyelineError("the scene has nothing to look at; give it a screen, a grid or regions")
    return steps


def region_mark(stage: Stage, index: int, name: str) -> Mark:
    surface = stage.targets[index].surface
    outline = surface.areas[name] / surface.size_m
    x, y = ((outline.min(axis=0) + outline.max(axis=0)) / 2).tolist()
    return Mark(index, (x, y))


def _dots() -> list[tuple[float, float]]:
    xs, ys = (np.linspace(MARGIN, 1 - MARGIN, count).round(4).tolist() for count in (9, 5))
    return [(x, y) for y in ys for x in xs]


def _spread(shares: list[tuple[float, float]], count: int) -> list[tuple[float, float]]:
    """The middle first, and then always the one furthest from those before: far apart, and hard to foresee.

    >>> _spread([(0.0, 0.0), (0.4, 0.5), (0.5, 0.5), (1.0, 0.9)], 3)
    [(0.5, 0.5), (0.0, 0.0), (1.0, 0.9)]
    """
    points = np.array(shares).reshape(-1, 2)
    chosen: list[int] = []
    gaps = -np.hypot(*(points - 0.5).T)
    for _ in range(min(count, len(points))):
        chosen.append(int(gaps.argmax()))
        gaps = np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1)
    return [shares[index] for index in chosen]
