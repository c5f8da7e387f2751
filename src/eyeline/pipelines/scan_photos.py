"""The front of a face in 3D, from one photo or from several under known lights."""

import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.errors import EyelineError, InputError
from eyeline.faces.mesh import Mesh, MeshFitter
from eyeline.faces.search import Search
from eyeline.files import printable
from eyeline.geometry.angles import camera_from_view
from eyeline.geometry.camera import Camera
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.head import fit_pose
from eyeline.photo import Photo, require_photo
from eyeline.picture import ArrayPicture, Picture
from eyeline.pipelines.progress import Progress, Shown
from eyeline.pipelines.settings import Settings
from eyeline.shading.lamps import mirrored, under_lamps
from eyeline.shading.mould import mould
from eyeline.shading.relief import Relief
from eyeline.solids.light import encoded, linear
from eyeline.solids.mesh import Solid

if TYPE_CHECKING:
    from eyeline.pipelines.lights import Lights

MIN_FACE_PX, MAX_TURN_DEG = 64, 40
MAX_SHIFT = 0.04  # of the face's height, between photos. A hard light alone shifts the mesh by half of this.
SURE_PRESENCE = 5  # a less certain mesh says nothing about movement


class Face(NamedTuple):
    mesh: Mesh
    relief: Relief
    camera_from_head: Floats
    eyes_m: Floats

    @classmethod
    def find(cls, picture: Picture, camera: Camera, name: str) -> Self:
        """The largest face."""
        if not (mesh := Search(takes_rough=False).in_photo(picture).get(0)):
            raise InputError(name, "shows no face")
        if mesh.box.side_px < MIN_FACE_PX:
            raise InputError(name, f"the face is {mesh.box.side_px:.0f} px high, and a scan needs {MIN_FACE_PX}")
        view_from_head, eyes_m = fit_pose(mesh.points_px, camera)
        if (turn_deg := np.degrees(np.arccos(min(view_from_head[2, 2], 1)))) > MAX_TURN_DEG:
            raise InputError(name, f"the face is turned {turn_deg:.0f}° from the lens, past {MAX_TURN_DEG}°")
        relief = Relief.fitted(mesh.points_px, eyes_m, camera)
        return cls(mesh, relief, camera_from_view(eyes_m) @ view_from_head, eyes_m)

    def solid(self, relief: Relief, colours: Pixels) -> Solid:
        return relief.solid(colours, self.camera_from_head, self.eyes_m)


def scan_photo(photo: Photo, name: str, settings: Settings) -> Solid:
    face = Face.find(photo.picture, settings.camera_for(photo.picture.size_px, photo.focal_35mm), name)
    colours = face.relief.sample(photo.picture)
    return face.solid(mould(face.relief, linear(colours)), colours)


def scan_lit(
    lights: "Lights", albedo: Path | None, settings: Settings, progress: Shown, stop: threading.Event
) -> Solid:
    if albedo is None and not lights.differ:
        raise InputError(lights.name, "its light comes from one direction only; add others, or give the albedo")
    first = require_photo(lights.files[0])
    camera = settings.camera_for(first.picture.size_px, first.focal_35mm)

    def pictures(paths: list[Path]) -> Iterator[Picture]:
        for path in paths:
            if stop.is_set():
                raise EyelineError("stopped; nothing was written")
            if (picture := require_photo(path).picture).size_px != first.picture.size_px:
                sizes = "{}×{}, but the first photo is {}×{}".format(*picture.size_px, *first.picture.size_px)
                raise InputError(printable(path), f"is {sizes}")
            yield picture
            bar.advance()

    # The photos are read twice, so that only one is in memory. Their mean has no deep shadow to mislead the mesh.
    others = [path for path in (lights.dark, albedo) if path]
    with closing(Progress(progress)) as bar:
        bar.start(2 * len(lights.files) + len(others), "photo")
        total = np.zeros((camera.height_px, camera.width_px, 3), np.uint16)
        for picture in pictures(lights.files):
            total += picture.rgb()
        face = Face.find(ArrayPicture((total // len(lights.files)).astype(np.uint8)), camera, lights.name)
        fitter, paths, samples, eyes_px = MeshFitter(), lights.files + others, [], {}
        for path, picture in zip(paths, pictures(paths), strict=True):
            samples.append(linear(face.relief.sample(picture)))
            if (
                path != lights.dark
                and (mesh := fitter.fit(picture, face.mesh.window))
                and mesh.presence > SURE_PRESENCE
            ):
                eyes_px[path] = mesh.points_px[EYE_CORNERS, :2].mean(axis=0)
    _refuse_movement(eyes_px, face.mesh.box.side_px)
    known = samples.pop() if albedo else None
    dark = samples.pop()[:, None] if lights.dark else None
    photos, lamps = np.stack(samples, axis=1), lights.in_camera(face.eyes_m)
    if axes := mirrored(face.relief, photos, lamps):
        raise InputError(lights.name, f"the photos are lit from the other side: check the signs for {axes}")
    relief, colours = under_lamps(face.relief, photos, lamps, known, dark)
    return face.solid(relief, encoded(colours))


def _refuse_movement(eyes_px: dict[Path, Floats], face_px: float) -> None:
    for path, at_px in eyes_px.items():
        if (shift_px := np.linalg.norm(at_px - np.median(list(eyes_px.values()), axis=0))) > MAX_SHIFT * face_px:
            raise InputError(
                printable(path), f"the face has moved by {shift_px:.0f} px; it must be still in all photos"
            )
