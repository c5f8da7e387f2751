"""The surfaces in the camera's frame, and where a look lands on them."""

from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import EyelineError
from eyeline.geometry.angles import camera_from_view, directions
from eyeline.geometry.plate import Plate
from eyeline.profile.calibration import Calibration, Placement
from eyeline.records import Aim, Look
from eyeline.scene import Mount, Scene, Surface

# Between a laptop and a monitor, with the camera on top.
USUAL_SCREEN_WIDTH_M, USUAL_BEZEL_M = 0.4, 0.012

# The look itself, and then a lattice of misses that follows the standard normal law.
_LATTICE = (np.arange(89)[:, None] * (1, 55) % 89 + 0.5) / 89
_MISSES = np.vstack([(0, 0), np.vectorize(NormalDist().inv_cdf)(_LATTICE)])


class Target(NamedTuple):
    surface: Surface
    plate: Plate
    typed: Plate | None  # where the scene has it


def usual_scene(pixels: tuple[int, int]) -> Scene:
    """What is taken for a screen that nobody has measured."""
    width_m, height_m = (USUAL_SCREEN_WIDTH_M * side / max(pixels) for side in pixels)
    centre_m = (0, -height_m / 2 - USUAL_BEZEL_M, 0)
    screen = Surface(name="screen", kind="screen", size_m=(width_m, height_m), centre_m=centre_m, pixels=pixels)
    return Scene(camera=Mount(position_m=(0, 0, 0)), surfaces=[screen])


class Stage:
    """A scene's surfaces, each where a calibration found it, if one did."""

    def __init__(
        self, scene: Scene | None, calibration: Calibration | None, screen_px: tuple[int, int] | None = None
    ) -> None:
        """`screen_px` is the only screen's size today, whatever it was in the scene or the calibration."""
        fits = calibration.surfaces if calibration else []
        if scene:
            self.targets = [Target(each, *[each.plate(scene.camera)] * 2) for each in scene.surfaces]
        elif fits:
            self.targets = [
                Target(
                    _bare(fit.name, fit.fitted.size_m, fit.pixels),
                    fit.fitted.plate,
                    fit.typed.plate if fit.typed else None,
                )
                for fit in fits
            ]
        elif screen_px:
            usual = usual_scene(screen_px)
            self.targets = [Target(usual.surface(), usual.surface().plate(usual.camera), None)]
        else:
            raise EyelineError("give the screen's size in pixels, such as `--screen 1920x1080`, or a scene")
        screens = [index for index, target in enumerate(self.targets) if target.surface.pixels]
        for index, (surface, _, typed) in enumerate(self.targets):
            for fit in fits:
                # A surface that has been measured anew is no longer where the calibration found it.
                is_same = typed and fit.name == surface.name and fit.typed == Placement.of(typed)
                if is_same or (not fit.typed and screens == [index]):
                    self.targets[index] = Target(surface, fit.fitted.plate, typed)
        if screen_px and len(screens) != 1:
            raise EyelineError(f"a screen's size fits a scene with one screen, and this one has {len(screens)}")
        self._screens, self._screen_px = screens, screen_px

    def pixels(self, index: int) -> tuple[int, int] | None:
        pixels = self.targets[index].surface.pixels
        return pixels and (self._screen_px or pixels)

    @property
    def screen_px(self) -> tuple[int, int] | None:
        return self.pixels(self._screens[0]) if len(self._screens) == 1 else None

    @property
    def desktop_corners_px(self) -> dict[int, tuple[int, int] | None]:
        return {index: self.targets[index].surface.desktop_px for index in self._screens}

    def look(self, eyes_m: Floats, angles_deg: Floats, sd_deg: Floats, aim: Aim) -> Look:
        """Where the eyes that are in view (one or two points) look, given their mean direction."""
        middle_m = eyes_m.mean(axis=0)
        rays = directions(angles_deg + _MISSES * sd_deg) @ camera_from_view(middle_m).T
        met = [_meet(target.plate, eyes_m, rays) for target in self.targets]
        lengths_m = np.array(
            [np.where(t.plate.holds(m[0]), m[1], np.inf) for t, m in zip(self.targets, met, strict=True)]
        )
        # What lies nearest hides the rest.
        hits = np.where(np.isfinite(lengths_m).any(axis=0), lengths_m.argmin(axis=0), -1)
        index = int(hits[0])
        if index < 0:
            return Look(aim, screen_px=self._near_miss_px([points_m[0] for points_m, _ in met]))
        surface, plate, _ = self.targets[index]
        shares = met[index][0] / plate.size_m
        points_m, pixels = shares * surface.size_m, self.pixels(index)
        regions = surface.region_at(points_m)
        probability = float(np.mean((regions[1:] == regions[0]) & (hits[1:] == index))) if regions[0] else None
        spread_m = points_m[1:][np.isfinite(points_m[1:, 0])] - points_m[0]
        sd_m = sqrt(np.mean(spread_m**2)) if len(spread_m) else None
        return Look(
            aim, surface.name, _pair(points_m[0]), sd_m, regions[0], probability, pixels and _pair(shares[0] * pixels)
        )

    def _near_miss_px(self, points_m: list[Floats]) -> tuple[float, float] | None:
        """With one screen, a point beside it is worth knowing: a look at its very edge often lands there."""
        if not (pixels := self.screen_px):
            return None
        share = points_m[self._screens[0]] / self.targets[self._screens[0]].plate.size_m
        return _pair(share * pixels) if (abs(share - 0.5) < 2.5).all() else None


def _bare(name: str, size_m: tuple[float, float], pixels: tuple[int, int] | None) -> Surface:
    return Surface.from_record({"name": name, "size_m": size_m, "centre_m": (0, 0, 0), "pixels": pixels})


def _meet(plate: Plate, eyes_m: Floats, rays: Floats) -> tuple[Floats, Floats]:
    """The one point of the plate for which the eyes' two lines of sight have the measured mean direction.

    That direction halves the angle between them, so it leaves the line between the eyes nearer the nearer eye.
    """
    origin_m = eyes_m.mean(axis=0)
    point_m = plate.lift(plate.meet(origin_m, rays[:1])[0][0])
    return plate.meet(sighting_origin(eyes_m, point_m) if np.isfinite(point_m[0]) else origin_m, rays)


def sighting_origin(eyes_m: Floats, point_m: Floats) -> Floats:
    nearness = 1 / np.linalg.norm(eyes_m - point_m, axis=-1)
    origin_m: Floats = nearness @ eyes_m / nearness.sum()
    return origin_m


def _pair(values: Floats) -> tuple[float, float]:
    x, y = values.tolist()
    return x, y
