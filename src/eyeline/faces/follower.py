"""Follow every face through a video, and keep its id through crossings and gaps."""

from collections.abc import Iterable
from itertools import count
from math import hypot, inf

from eyeline.faces.keyframe import Keyframe
from eyeline.faces.mesh import Mesh
from eyeline.faces.rough import ASK_DEG, CLEAR_SD_DEG, HAND_BACK_DEG
from eyeline.faces.schedule import Schedule
from eyeline.faces.search import MIN_FACE_PX, SURE_FACE_PX, Search
from eyeline.faces.trail import Trail
from eyeline.geometry.planar import Box, Window
from eyeline.picture import Picture

# How long a lost face keeps its id, and for how much of that it is sought in every frame.
MEMORY_S, EAGER_S = 4.0, 0.5
# A crop that misses the face by this share of its width gives a skewed mesh, and is cut again.
RECUT_SHARE = 0.06
# The mesh can cling to a hand or the back of a head, so below this presence a detector must agree.
SURE_PRESENCE = 4.0
# The head network can cling too, so a detector must agree this often, unless it is a clear profile or a tiny face.
CONFIRM_S = 0.2


class Follower:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._ids = count()
        self._trails: list[Trail] = []
        self._size_px = (0, 0)
        self._last_s = -inf

    def update(self, picture: Picture, time_s: float, boxes: Iterable[Box] | None = None) -> dict[int, Mesh]:
        """The faces in the next frame, by id: all that can be found, or those in the `boxes`."""
        if picture.size_px != self._size_px or time_s < self._last_s:
            self._size_px, self._trails = picture.size_px, []
            self._schedule = Schedule(self._search, picture.size_px)
        self._trails = [t for t in self._trails if t.seen_s == self._last_s or time_s - t.seen_s <= MEMORY_S]

        if boxes is None:
            seen = self._sought(picture, time_s)
        else:
            meshes = [mesh for box in boxes if (mesh := self._search.in_box(picture, box))]
            seen = self._named(meshes, list(self._trails), time_s)
        for trail, mesh in seen.items():
            trail.extend(mesh, time_s)
        self._last_s = time_s
        return dict(sorted((trail.face_id, mesh) for trail, mesh in seen.items()))

    def _sought(self, picture: Picture, time_s: float) -> dict[Trail, Mesh]:
        seen = self._followed(picture, time_s)
        lost = [trail for trail in self._trails if trail not in seen]
        scans = self._schedule.due(picture, time_s, [mesh.box for mesh in seen.values()])
        for trail in lost:
            trail.keyframe = None
            if self._is_fresh(trail, time_s):
                scans.append(self._search.around(trail.expected(time_s)))
                self._schedule.revisit(trail.mesh.box)
        if scans:
            seen |= self._named(self._search.new_faces(picture, scans, seen.values()), lost, time_s)
        return seen

    def _is_fresh(self, trail: Trail, time_s: float) -> bool:
        return trail.seen_s == self._last_s or time_s - trail.seen_s < EAGER_S

    def _followed(self, picture: Picture, time_s: float) -> dict[Trail, Mesh]:
        current = [trail for trail in self._trails if trail.seen_s == self._last_s]
        meshes = self._search.each(lambda trail: self._refit(picture, trail, time_s), current)
        fits = [(trail, mesh) for trail, mesh in zip(current, meshes, strict=True) if mesh]
        if len(fits) > 1:
            # When one face passes before another both meshes land on it, and the likelier trail keeps it.
            fits.sort(key=lambda fit: fit[0].unlikeness(fit[1]))
        seen: dict[Trail, Mesh] = {}
        for trail, mesh in fits:
            if not any(map(mesh.is_same_face, seen.values())):
                seen[trail] = mesh
        return seen

    def _refit(self, picture: Picture, trail: Trail, time_s: float) -> Mesh | None:
        if trail.keyframe and (carried := trail.keyframe.carried(picture, time_s)):
            return carried
        trail.keyframe, was = None, trail.mesh.rough
        mesh = None if was and was.turn_deg > HAND_BACK_DEG else self._meshed(picture, trail.expected(time_s))
        if not mesh or mesh.turn_deg > ASK_DEG:
            head = self._roughed(picture, trail, time_s)
            if not mesh or (head and head.rough and head.rough.overrules(mesh.turn_deg)):
                return head
        trail.keyframe = Keyframe(picture, mesh, time_s)
        return mesh

    def _meshed(self, picture: Picture, window: Window) -> Mesh | None:
        mesh = self._search.fitter.fit(picture, window)
        if mesh and hypot(*(mesh.box.centre_px - window[:2])) > RECUT_SHARE * window.width_px:
            mesh = self._search.fitter.fit(picture, mesh.window)
        if not mesh or not _is_in_view(mesh, picture):
            return None
        return mesh if mesh.presence >= SURE_PRESENCE or self._search.close_score(picture, mesh) else None

    def _roughed(self, picture: Picture, trail: Trail, time_s: float) -> Mesh | None:
        heads, expected, was = self._search.heads, trail.expected(time_s), trail.mesh
        if was.rough:
            x_px, y_px = (was.rough.window[:2] + (expected[:2] - was.box.centre_px)).tolist()
            rough = heads.fit(picture, was.rough.window._replace(x_px=x_px, y_px=y_px))
        else:
            rough = heads.settle(picture, expected._replace(width_px=was.box.side_px).box)
        if not rough.is_sure or not _is_in_view(head := Mesh.of(rough, picture), picture):
            return None
        is_clear = rough.sd_deg < CLEAR_SD_DEG and (rough.turn_deg > ASK_DEG or head.box.side_px < SURE_FACE_PX)
        if not is_clear and time_s - trail.confirmed_s > CONFIRM_S:
            if not self._search.close_score(picture, head):
                return None
            trail.confirmed_s = time_s
        return head

    def _named(self, meshes: list[Mesh], lost: list[Trail], time_s: float) -> dict[Trail, Mesh]:
        """Give faces back to lost trails, best matches first, and start trails for the rest."""
        pairs = [(trail.mismatch(mesh, time_s), trail, mesh) for trail in lost for mesh in meshes]
        named: dict[Trail, Mesh] = {}
        for mismatch, trail, mesh in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < 1 and trail not in named and mesh not in named.values():
                named[trail] = mesh
        for mesh in sorted(meshes, key=lambda mesh: -mesh.box.area_px2):
            # What is left of a face that is just being covered is not a new person.
            is_remnant = any(
                t not in named and self._is_fresh(t, time_s) and mesh.box.share_inside(t.mesh.box) > 0.4 for t in lost
            )
            if mesh not in named.values() and not is_remnant:
                self._trails.append(Trail(next(self._ids), mesh, time_s))
                named[self._trails[-1]] = mesh
        return named


def _is_in_view(mesh: Mesh, picture: Picture) -> bool:
    return mesh.box.side_px >= 0.8 * MIN_FACE_PX and mesh.box.share_inside(picture.box) >= 0.4
