"""One picture from any source, with its place in that source."""

from dataclasses import dataclass
from fractions import Fraction

from eyeline.arrays import Floats
from eyeline.picture import Picture


@dataclass(frozen=True, slots=True)
class Frame:
    source: str
    index: int
    picture: Picture
    # The container's own count of ticks, kept exact so that an output can have the same times.
    ticks: int = 0
    tick_s: Fraction | None = None  # None for a photo
    duration_ticks: int = 0
    focal_35mm: float | None = None
    depth_m: Floats | None = None
    right: Picture | None = None  # of a stereo pair, whose left is `picture`

    @property
    def time_s(self) -> float:
        return self.ticks * self.tick_s.numerator / self.tick_s.denominator if self.tick_s else 0.0
