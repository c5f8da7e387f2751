"""Which windows of a picture to show to which detector, so that faces of every size are found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from eyeline.faces.detector import Detection, Detector, far_detector, merged, near_detector
from eyeline.faces.mesh import Mesh, MeshFitter
from eyeline.geometry.planar import Window
from eyeline.picture import Picture

# The far detector sees faces down to about a twentieth of a tile.
VIDEO_TILE_PX = 720
PHOTO_TILE_PX = 400
# More tiles than this across a picture cost too much; in a larger picture the tiles grow instead.
MAX_TILES_ACROSS = 6
TILE_OVERLAP = 0.15
# Below this the mesh is a guess.
MIN_FACE_PX = 24


@dataclass(frozen=True, slots=True)
class Scan:
    detector: Detector
    window: Window

    def __call__(self, picture: Picture) -> list[Detection]:
        return self.detector(picture, self.window)


class Search:
    def __init__(self) -> None:
        self._near, self._far = near_detector(), far_detector()
        self.fitter = MeshFitter()

    def plan(self, size_px: tuple[int, int], tile_px: float) -> list[Scan]:
        """The whole picture for large faces, then levels of tiles, each a third the size of the last."""
        width, height = size_px
        whole = Window(width / 2, height / 2, max(size_px))
        scans = [Scan(self._near, whole)]
        side_px = min(max(tile_px, whole.width_px / MAX_TILES_ACROSS), whole.width_px)
        while True:
            scans += [Scan(self._far, tile) for tile in tiles(size_px, side_px)]
            if side_px > whole.width_px / 2:
                return scans
            side_px = min(3 * side_px, whole.width_px)

    def around(self, window: Window) -> Scan:
        """A quick look for a face that should be in or near a mesh's window."""
        return Scan(self._near, window._replace(width_px=1.8 * window.width_px))

    def close_score(self, picture: Picture, mesh: Mesh) -> float:
        """A detector's score for a face just where the mesh lies, seen level and close up."""
        window = mesh.window._replace(width_px=1.2 * mesh.window.width_px)
        return max((found.score for found in self._near(picture, window) if found.box.iou(mesh.box) > 0.45), default=0)

    def new_faces(self, picture: Picture, scans: Iterable[Scan], known: Iterable[Mesh] = ()) -> list[Mesh]:
        """The faces that these scans find, but for those already known."""
        faces, found = list(known), []
        for detection in merged(detection for scan in scans for detection in scan(picture)):
            if any(detection.box.share_inside(face.box) > 0.6 for face in faces):
                continue
            mesh = self.fitter.settle(picture, detection)
            if mesh and not any(map(mesh.is_same_face, faces)) and self._is_face(picture, detection, mesh):
                faces.append(mesh)
                found.append(mesh)
        return found

    def in_photo(self, picture: Picture) -> dict[int, Mesh]:
        """Every face in a picture that stands alone, numbered from the largest."""
        faces = self.new_faces(picture, self.plan(picture.size_px, PHOTO_TILE_PX))
        faces = [refined for face in faces if (refined := self.fitter.refine(picture, face))]
        return dict(enumerate(sorted(faces, key=lambda face: -face.box.area_px2)))

    def _is_face(self, picture: Picture, detection: Detection, mesh: Mesh) -> bool:
        """Each network alone takes some letters and fists for faces, so three opinions are added up.

        A picture has room for many small false faces and few large ones, so small ones need more.
        """
        if mesh.box.side_px < MIN_FACE_PX:
            return False
        needed = np.interp(mesh.box.side_px / max(picture.size_px), (0.15, 0.35), (1.4, 0.9))
        evidence = detection.score + mesh.presence / 20
        return bool(evidence > needed or evidence + self.close_score(picture, mesh) > needed)


def tiles(size_px: tuple[int, int], side_px: float) -> Iterator[Window]:
    """Overlapping squares that cover a picture, placed symmetrically."""

    def centres(length_px: int) -> list[float]:
        steps = ceil((length_px - side_px) / (side_px * (1 - TILE_OVERLAP)))
        if steps < 1:
            return [length_px / 2]
        return [float(centre) for centre in np.linspace(side_px / 2, length_px - side_px / 2, steps + 1)]

    return (Window(x, y, side_px) for y in centres(size_px[1]) for x in centres(size_px[0]))
