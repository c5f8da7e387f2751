"""The tracker for people who have their own frames."""

from collections.abc import Iterable, Sequence
from itertools import count
from math import inf, isfinite
from typing import TYPE_CHECKING, Unpack

from eyeline.arrays import Floats, Pixels
from eyeline.errors import EyelineError
from eyeline.faces.follower import Follower
from eyeline.faces.search import Search
from eyeline.geometry.planar import Box
from eyeline.picture import ArrayPicture, Picture
from eyeline.pipelines.measure import Measurer
from eyeline.pipelines.settings import Options, Settings
from eyeline.pipelines.threads import each
from eyeline.records import Observation

if TYPE_CHECKING:
    from eyeline.head import Pose
    from eyeline.pipelines.ranging import Ranging


class Tracker:
    """Tracks the faces of one video, a frame at a time. Use it from one thread at a time."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self.settings = Settings(**options)
        self._search = Search(self.settings.device, each=each)
        self._follower = Follower(self._search)
        self._measure = Measurer(self.settings)
        self._frames = count()
        self._ranging: Ranging | None = None

    def update(
        self,
        image: Pixels | Picture,
        time_s: float | None = None,
        boxes: Iterable[Sequence[float]] | None = None,
        *,
        depth_m: Floats | None = None,
    ) -> Observation:
        """Measure the next frame: an upright RGB, RGBA or grey array, taken at `time_s`.

        Without a time the image is a photo: it is searched closely, and nothing is tracked or smoothed.
        `boxes` (left, top, right, bottom) from your own detector take the place of ours.
        `depth_m` is the same view from a depth camera, at any resolution, with 0 or NaN in its holes.
        """
        if time_s is not None and not isfinite(time_s):
            raise EyelineError(f"a frame's time should be a number of seconds, not {time_s}")
        picture = image if isinstance(image, Picture) else ArrayPicture(image)
        camera = self.settings.camera_for(picture.size_px)
        given = None if boxes is None else [Box(*map(float, box)) for box in boxes]
        if given and not all(0 < box.area_px2 < inf for box in given):
            raise EyelineError("a box is left, top, right, bottom, with right and bottom the larger")
        meshes = (
            self._search.in_photo(picture, given) if time_s is None else self._follower.update(picture, time_s, given)
        )
        poses: dict[int, Pose] = {}
        if depth_m is not None:
            from eyeline.pipelines import ranging  # a plain run should not wait for it

            self._ranging = self._ranging or ranging.Ranging()
            meshes, poses = self._ranging(ranging.depth_shot(picture, depth_m, camera), meshes, time_s)
        faces = self._measure(picture, meshes, camera, time_s, poses)
        faces = self._ranging.marked(faces, poses) if self._ranging else faces
        return Observation("", next(self._frames), time_s or 0.0, faces, camera)
