"""Put a sitter's eyes together: moved lids, with eyeballs behind them and lashes before them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.geometry.angles import angles_deg, direction
from eyeline.smoothing import ramp
from training.render.eyeball import Eyeballs
from training.render.fields import mix
from training.render.lids import LidMotion, Moved, move
from training.render.relief import View
from training.render.sitter import Sitter, Socket, lookup

_LASHES = np.linspace(0, 1, 64)


class Unlit(NamedTuple):
    image: Floats
    opening: Floats  # 1 between the lids
    glints: Floats
    apertures_mm: Floats


class Eyes:
    """One draw of everything that differs between people's eyes."""

    def __init__(
        self,
        sitter: Sitter,
        view: View,
        apexes_mm: list[float],
        gaze_deg: tuple[float, float],
        fold: float,
        lid_gains: tuple[float, float, float],
        rng: Generator,
    ) -> None:
        self._sitter, self._view, self._apexes_mm, self._gaze_deg = sitter, view, apexes_mm, gaze_deg
        self._pixel_mm = max(1 / view.px_per_mm, sitter.softness_mm)
        self.in_socket_deg = angles_deg(view.view_from_sitter.T @ direction(*gaze_deg))
        self._motion = LidMotion.following(*self.in_socket_deg, lid_gains, rng)
        self.eyeballs = Eyeballs.random(rng, dark=fold > 0)
        self._fold = fold
        self._shade, self._shade_mm, self._lashes_mm = rng.uniform((0.1, 0.8, 1), (0.7, 2.6, 3)).tolist()
        self._evenness = max(rng.uniform(-0.5, 1), 0)
        self._lashes = rng.uniform(0.3, 1, len(_LASHES)) * np.sqrt(np.sin(np.pi * _LASHES))
        # Near targets make the eyes converge, and no two eyes are quite aligned.
        self.slips_deg = rng.uniform(-1.5, 2.5) * np.array([[1, 0], [-1, 0]]) + rng.normal(0, 0.7, (2, 2))

    def draw(self, x_mm: Floats, y_mm: Floats, closure: tuple[float, float]) -> Unlit:
        """The face, for pixels that see these points of the sitter."""
        image = lookup(self._sitter.blank, x_mm, y_mm)
        opening, glints, apertures_mm = np.zeros_like(image), np.zeros_like(image), np.zeros(2)
        rays_mm = np.broadcast_arrays(*self._view.grid_mm())
        for index, socket in enumerate(self._sitter.sockets):
            near = (abs(x_mm - socket.middle_mm) < 30) & (abs(y_mm - socket.iris_mm[1]) < 24)
            x = x_mm[near]
            lids = move(socket, self._motion, self._fold, closure[index], x, y_mm[near])
            bare = self._bare(lids)
            apertures_mm[index], opening[near] = lids.aperture_mm, np.maximum(opening[near], bare)
            grey, shine = lookup(self._sitter.blank, x, lids.source_y_mm), np.zeros_like(x)
            if self._fold:
                grey = self._folded(socket, grey, lids, x)
            if (inside := bare > 0).any():
                rays = [axis[near][inside] for axis in rays_mm]
                ball, shine[inside] = self._ball(index, grey[inside], x[inside], lids.below_upper_mm[inside], rays)
                grey[inside] = mix(grey[inside], ball, bare[inside])
            image[near] = grey * (1 - self._hanging_lashes(socket, lids, x, closure[index]))
            glints[near] += shine * bare
        return Unlit(image, opening, glints, apertures_mm)

    def _bare(self, lids: Moved) -> Floats:
        """The opening, with edges as soft as the photo."""
        under_upper = ramp(lids.below_upper_mm / self._pixel_mm, -1.1, 1.3)
        over_lower = ramp((lids.above_lower_mm - 0.3) / self._pixel_mm, -1.2, 1.2)
        return under_upper * over_lower * ramp(lids.below_upper_mm + lids.above_lower_mm, 0.1, 1.2)

    def _folded(self, socket: Socket, grey: Floats, lids: Moved, x_mm: Floats) -> Floats:
        """Cover the lid's crease, and the hollow beside the nose, with smooth skin like the cheek's."""
        cheek = np.median(lookup(self._sitter.photo, socket.x_mm, socket.lower_mm + 12))
        inward_mm = (socket.middle_mm - x_mm) * np.sign(socket.middle_mm)
        lash_line_mm = 1.6 * ramp(inward_mm, 13, -4)
        cover = ramp(-lids.below_upper_mm, lash_line_mm - 0.4, lash_line_mm + 1) * ramp(-lids.below_upper_mm, 14, 6)
        cover *= ramp(inward_mm, 24, 14) * ramp(inward_mm, -22, -12)
        return mix(grey, cheek * (0.72 + 0.2 * ramp(-lids.below_upper_mm, 0, 7)), 0.9 * self._fold * cover)

    def _ball(
        self, index: int, sclera: Floats, x_mm: Floats, below_lid_mm: Floats, rays_mm: list[Floats]
    ) -> tuple[Floats, Floats]:
        socket = self._sitter.sockets[index]
        pivot_mm = self._view.view_from_sitter @ (*socket.iris_mm, self._apexes_mm[index] + self.eyeballs.pivot_mm)
        gaze = direction(*(self._gaze_deg + self.slips_deg[index]))
        cover, iris, glints = self.eyeballs.draw(
            socket, gaze, *self._view.passing_mm(pivot_mm, *rays_mm), self._pixel_mm
        )
        shadow = 1 - self._shade * np.exp(-np.maximum(below_lid_mm, 0) / self._shade_mm)
        # Evening out the sclera hides where the photo's iris was painted over.
        reach = ((x_mm - socket.iris_mm[0]) / 12) ** 2
        sclera = mix(sclera, socket.sclera * shadow * (1 - 0.35 * reach), self._evenness * ramp(reach, 1, 0.4))
        return mix(sclera, iris * shadow, cover), glints

    def _hanging_lashes(self, socket: Socket, lids: Moved, x_mm: Floats, closure: float) -> Floats:
        """A lowered lid hangs its lashes over the eye."""
        hang_mm = self._lashes_mm * float(ramp(np.float64(self._motion.upper_mm / 6 + closure), 0.1, 1))
        density = np.interp((x_mm - socket.x_mm[0]) / np.ptp(socket.x_mm), _LASHES, self._lashes)
        along = ramp(lids.below_upper_mm, -0.8, 0) * ramp(lids.below_upper_mm, hang_mm + 0.1, 0)
        return 0.8 * min(hang_mm, 1) * density * along
