"""The desktop's shape: monitors of any size, which need not touch."""

from collections.abc import Iterable
from typing import NamedTuple

from eyeline.records import Look

# A look at a screen's very edge is often measured beside it, by up to this share of its size.
NEAR_MISS = 0.12


class Area(NamedTuple):
    """One monitor."""

    corner: complex
    size: complex

    @property
    def middle(self) -> complex:
        return self.corner + self.size / 2

    @property
    def last(self) -> complex:
        return self.corner + self.size - (1 + 1j)

    def nearest(self, point: complex) -> complex:
        x = min(max(point.real, self.corner.real), self.last.real)
        return complex(x, min(max(point.imag, self.corner.imag), self.last.imag))

    def lies_beyond(self, other: "Area", way: complex) -> bool:
        """Whether it is wholly past `other` toward 1, -1, 1j or -1j."""
        own, others = ([(point / way).real for point in (area.corner, area.last)] for area in (self, other))
        return min(own) > max(others)


class Screen(NamedTuple):
    """A calibrated screen: the pixels in which looks at it are given, and the monitor that it is."""

    pixels: tuple[int, int]
    area: Area


def looked_at(look: Look | None, screens: dict[str, Screen]) -> complex | None:
    """The desktop's point under the eyes' look, if there is one."""
    if not (look and look.aim == "eyes" and look.screen_px):
        return None
    pixels, area = screens[look.surface] if look.surface else next(iter(screens.values()))
    x, y = (at / size for at, size in zip(look.screen_px, pixels, strict=True))
    if max(abs(x - 0.5), abs(y - 0.5)) > 0.5 + NEAR_MISS:
        return None
    return area.nearest(area.corner + complex(x * area.size.real, y * area.size.imag))


class Monitors:
    def __init__(self, areas: Iterable[Area]) -> None:
        """The main one comes first."""
        self.areas = list(areas)
        self.main = self.areas[0]

    @property
    def extent(self) -> complex:
        corners = [point for area in self.areas for point in (area.corner, area.corner + area.size)]
        xs, ys = [point.real for point in corners], [point.imag for point in corners]
        return complex(max(xs) - min(xs), max(ys) - min(ys))

    def holding(self, point: complex) -> Area:
        return min(self.areas, key=lambda area: abs(area.nearest(point) - point))

    def moved(self, start: complex, step: complex) -> tuple[complex, complex]:
        """Where a step ends, and the part of it that an outer edge stopped. Gaps take no distance to cross."""
        here, end = self.holding(start), start + step
        for _ in self.areas:
            edge = here.nearest(end)
            over = end - edge
            ways = [part / abs(part) for part in (complex(over.real), over.imag * 1j) if part]
            doors = [(a, way) for way in ways for a in self.areas if a.lies_beyond(here, way) and _faces(a, here, way)]
            if not doors:
                break
            here = min(doors, key=lambda door: abs(door[0].nearest(edge) - edge))[0]
            end = here.nearest(edge) + over
        return here.nearest(end), end - here.nearest(end)


def _faces(area: Area, here: Area, way: complex) -> bool:
    """One that is off to a side is reached across the side edge, and not across both."""
    return way.imag == 0 or not (area.lies_beyond(here, 1) or area.lies_beyond(here, -1))
