"""Which windows of a picture to show to which detector, so that faces of every size are found."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from math import ceil

import numpy as np

from eyeline.faces.detector import Detection, Detector, far_detector, merged, near_detector
from eyeline.faces.mesh import MARGIN, Mesh, MeshFitter
from eyeline.faces.rough import ASK_DEG, CLEAR_SD_DEG, RoughFitter
from eyeline.geometry.planar import Box, Window
from eyeline.inference import CPU, Each
from eyeline.picture import Picture

# The far detector sees faces down to about a twentieth of a tile.
VIDEO_TILE_PX = 720
PHOTO_TILE_PX = 400
# More tiles than this across a picture cost too much; in a larger picture the tiles grow instead.
MAX_TILES_ACROSS = 6
TILE_OVERLAP = 0.15
# These find faces 16 px wide, in pictures of up to 4K.
FINEST_TILE_PX, MAX_FINEST_TILES_ACROSS = 240, 16
# Heights. Under the second, the head network must agree that it is a face.
MIN_FACE_PX, SURE_FACE_PX, SMALL_FACE_PX = 14, 24, 48


@dataclass(frozen=True, slots=True)
class Scan:
    detector: Detector
    window: Window

    def __call__(self, picture: Picture) -> list[Detection]:
        return self.detector(picture, self.window)


class Search:
    def __init__(self, device: str = CPU, takes_rough: bool = True, each: Each = map) -> None:
        """Without `takes_rough`, a head that has no mesh is no face. `each` may spread work over threads."""
        self._near, self._far, self._takes_rough = near_detector(device), far_detector(device), takes_rough
        self.fitter = MeshFitter(device)
        self.heads, self.each = RoughFitter(device), each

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

    def finest(self, size_px: tuple[int, int]) -> list[Scan]:
        side_px = max(FINEST_TILE_PX, max(size_px) / MAX_FINEST_TILES_ACROSS)
        return [Scan(self._far, tile) for tile in tiles(size_px, side_px)] if max(size_px) > 1.2 * side_px else []

    def around(self, window: Window) -> Scan:
        """A quick look for a face that should be in or near a mesh's window."""
        return Scan(self._near, window._replace(width_px=1.8 * window.width_px))

    def close_score(self, picture: Picture, mesh: Mesh) -> float:
        """A detector's score for a face just where the mesh lies, seen level and close up."""
        window = mesh.window._replace(width_px=1.2 * mesh.window.width_px)
        # A head in profile is narrow, and the detector's boxes are square.
        box = window._replace(width_px=0.9 * mesh.box.side_px).box if mesh.rough else mesh.box
        return max((found.score for found in self._near(picture, window) if found.box.iou(box) > 0.45), default=0)

    def new_faces(self, picture: Picture, scans: Iterable[Scan], known: Iterable[Mesh] = ()) -> list[Mesh]:
        """The faces that these scans find, but for those already known."""
        faces, found = list(known), []
        for detection in merged(chain.from_iterable(self.each(lambda scan: scan(picture), list(scans)))):
            if any(detection.box.share_inside(face.box) > 0.6 for face in faces):
                continue
            if (mesh := self._confirmed(picture, detection)) and not any(map(mesh.is_same_face, faces)):
                faces.append(mesh)
                found.append(mesh)
        return found

    def in_photo(self, picture: Picture, boxes: Iterable[Box] | None = None) -> dict[int, Mesh]:
        """Every face in a picture that stands alone, numbered from the largest; or those in the `boxes`, by box."""
        if boxes is not None:
            return {index: mesh for index, box in enumerate(boxes) if (mesh := self.in_box(picture, box))}
        faces = self.new_faces(picture, self.plan(picture.size_px, PHOTO_TILE_PX))
        if may_hide_tiny_faces([face.box for face in faces]):
            faces += self.new_faces(picture, self.finest(picture.size_px), faces)
        faces = [refined for face in faces if (refined := self._refined(picture, face))]
        return dict(enumerate(sorted(faces, key=lambda face: -face.box.area_px2)))

    def in_box(self, picture: Picture, box: Box) -> Mesh | None:
        """The face in a box from someone else's detector, which is believed if either network can read it."""
        if box.share_inside(picture.box) < 0.3:
            return None
        # Other detectors box the face, the head, or more. The head network finds the face in any of them.
        head = Mesh.of(self.heads.settle(picture, box), picture)
        mesh = self.fitter.settle(picture, head.window)
        if mesh and mesh.box.side_px >= MIN_FACE_PX and mesh.box.share_inside(box) > 0.3:
            return self._refined(picture, mesh) or head
        return head if head.presence > 0 else None

    def _refined(self, picture: Picture, face: Mesh) -> Mesh | None:
        if face.rough:
            return face
        mesh, is_sure = self.fitter.refine(picture, face)
        if not self._takes_rough or (is_sure and face.turn_deg < ASK_DEG):
            return mesh if is_sure else None
        rough = self.heads.settle(picture, face.box)
        if is_sure and not rough.overrules(face.turn_deg):
            return mesh
        return Mesh.of(rough.joined(mesh.view_from_head) if mesh else rough, picture) if rough.is_sure else None

    def _confirmed(self, picture: Picture, detection: Detection) -> Mesh | None:
        window = Window.levelled(detection.box.centre_px, MARGIN * detection.box.side_px, detection.across)
        mesh = self.fitter.settle(picture, window)
        if mesh and mesh.box.side_px >= SURE_FACE_PX and self._is_face(picture, detection.score, mesh):
            return mesh
        if not self._takes_rough or not (rough := self.heads.settle(picture, detection.box)).is_sure:
            return None
        head = Mesh.of(rough, picture)
        if head.box.share_inside(detection.box) < 0.4 or head.box.side_px < MIN_FACE_PX:
            return None
        if mesh and mesh.box.side_px < SURE_FACE_PX and self._is_face(picture, detection.score, mesh):
            return mesh
        evidence = detection.score + 0.4 * self.close_score(picture, head) + (CLEAR_SD_DEG - rough.sd_deg) / 12
        return head if evidence > _needed(picture, head) - 0.4 else None

    def _is_face(self, picture: Picture, score: float, mesh: Mesh) -> bool:
        """Each network alone takes some letters and fists for faces, so three opinions are added up."""
        evidence, needed = score + mesh.presence / 20, _needed(picture, mesh)
        return evidence > needed or evidence + self.close_score(picture, mesh) > needed


def _needed(picture: Picture, mesh: Mesh) -> float:
    """A picture has room for many small false faces and few large ones, so small ones need more evidence."""
    return float(np.interp(mesh.box.side_px / max(picture.size_px), (0.15, 0.35), (1.4, 0.9)))


def may_hide_tiny_faces(known: Collection[Box]) -> bool:
    """Whether the finest tiles are worth their cost: no face was found, or one was barely large enough."""
    return not known or any(box.side_px < SMALL_FACE_PX for box in known)


def tiles(size_px: tuple[int, int], side_px: float) -> Iterator[Window]:
    """Overlapping squares that cover a picture, placed symmetrically."""

    def centres(length_px: int) -> list[float]:
        steps = ceil((length_px - side_px) / (side_px * (1 - TILE_OVERLAP)))
        if steps < 1:
            return [length_px / 2]
        return [float(centre) for centre in np.linspace(side_px / 2, length_px - side_px / 2, steps + 1)]

    return (Window(x, y, side_px) for y in centres(size_px[1]) for x in centres(size_px[0]))
