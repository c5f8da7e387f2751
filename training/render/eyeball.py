"""A ray-traced eyeball: an iris behind a refracting cornea, and the lights that the cornea reflects."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.smoothing import ramp
from training.render.fields import mix, sample
from training.render.sitter import IRIS_SIZE_PX, Socket

CORNEA_RADIUS_MM = 7.8
CORNEA_INDEX = 1.376
IRIS_BEHIND_APEX_MM = 3.5
PIVOT_BEHIND_APEX_MM = (11.6, 12.8)

_U, _V = np.meshgrid(*[np.linspace(-1, 1, IRIS_SIZE_PX, dtype=np.float32)] * 2)
_RADIUS, _TURN = np.hypot(_U, _V), np.arctan2(_V, _U)


@dataclass(frozen=True)
class Eyeballs:
    """What a person's two eyes share."""

    pivot_mm: float
    painted: Floats | None  # an iris, from the eye's black to its white, or None for the photo's own
    size: float
    limbus_mm: float  # the width of the blend from iris to sclera
    lights: Floats  # rows of the cornea's normal x and y, the glint's width and height, and its strength

    @classmethod
    def random(cls, rng: Generator, dark: bool) -> "Eyeballs":
        tone, pupil = (np.exp(rng.uniform(np.log(0.03), np.log(0.12 if dark else 0.55))), rng.uniform(0.2, 0.55))
        fibres = np.interp(_TURN, np.linspace(-np.pi, np.pi, 40), rng.normal(1, 0.13, 40))
        iris = tone * fibres * (1 - rng.uniform(0, 0.55) * ramp(_RADIUS, 0.7, 1))
        iris = mix(iris, rng.uniform(0, 1) * min(tone, 0.08), ramp(_RADIUS, pupil + 0.06, pupil - 0.06))
        count = rng.integers(4)
        glints = [rng.normal((0, -0.1), 0.2, (count, 2)), np.exp(rng.uniform(-3.2, -2, (count, 2)))]
        window = [*rng.normal(0, 0.3, 2), *rng.uniform(0.1, 0.4, 2), rng.uniform(0, 0.16)]
        lights = np.vstack([np.column_stack([*glints, rng.uniform(0.15, 1, count)]), window])
        painted = iris.astype(np.float32) if rng.random() < 0.5 or dark else None
        return cls(rng.uniform(*PIVOT_BEHIND_APEX_MM), painted, rng.normal(1, 0.03), rng.uniform(0.2, 0.6), lights)

    def draw(
        self, socket: Socket, gaze: Floats, x_mm: Floats, y_mm: Floats, pixel_mm: float
    ) -> tuple[Floats, Floats, Floats]:
        """For rays at (x, y) from the pivot: how far the iris covers each, its grey, and the glints."""
        radius_mm = socket.iris_radius_mm * self.size
        right = np.array([-gaze[2], 0, gaze[0]]) / np.hypot(gaze[0], gaze[2])
        down = np.cross(right, gaze)
        centre = gaze * (self.pivot_mm - CORNEA_RADIUS_MM)
        nx, ny = (x_mm - centre[0]) / CORNEA_RADIUS_MM, (y_mm - centre[1]) / CORNEA_RADIUS_MM
        off_axis = nx**2 + ny**2
        facing = np.sqrt(np.maximum(1 - off_axis, 0))
        normal = np.column_stack([nx, ny, -facing])

        # The cornea is the cap of its sphere that stands on the limbus.
        from_axis_mm = CORNEA_RADIUS_MM * np.hypot(normal @ right, normal @ down)
        edge_mm = np.hypot(self.limbus_mm, pixel_mm * 1.1)
        cover = ramp(from_axis_mm, radius_mm + edge_mm, radius_mm - edge_mm) * (normal @ gaze > 0)
        cover *= ramp(off_axis, 1.05, 0.95)

        bend = facing / CORNEA_INDEX - np.sqrt(1 - np.minimum(off_axis, 1) / CORNEA_INDEX**2)
        ray = bend[:, None] * normal + (0, 0, 1 / CORNEA_INDEX)
        start = CORNEA_RADIUS_MM * normal
        reach = (CORNEA_RADIUS_MM - IRIS_BEHIND_APEX_MM - start @ gaze) / np.minimum(ray @ gaze, -0.1)
        on_iris = (start + reach[:, None] * ray) / (0.92 * radius_mm)
        texture = socket.iris if self.painted is None else mix(socket.black, socket.sclera, self.painted)
        iris = sample(texture, *((on_iris @ axis + 1) * (IRIS_SIZE_PX - 1) / 2 for axis in (right, down)))

        x, y, width, height, strength = self.lights.T[..., None]
        glints = (strength * np.exp(-(((nx - x) / width) ** 2) - ((ny - y) / height) ** 2)).sum(axis=0)
        return cover, iris, glints * cover
