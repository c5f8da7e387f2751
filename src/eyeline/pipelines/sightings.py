"""One template for each face of a photo, and for each track of a video."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby

import cv2
import numpy as np

from eyeline.arrays import Floats
from eyeline.faces.follower import MEMORY_S
from eyeline.geometry.planar import Box
from eyeline.identity.embedding import Embedder
from eyeline.identity.shots import Shot, Shots
from eyeline.picture import Picture
from eyeline.pipelines.run import Run
from eyeline.pipelines.threads import cores, submitted
from eyeline.pipelines.tracker import Tracker
from eyeline.records import Face

SHOTS = 5
SECOND_LOOK_PX = 256


@dataclass
class Sighting:
    """A file without a face has one, with only its `source`."""

    source: str
    face_id: int | None = None
    start_s: float | None = None
    end_s: float | None = None
    shots: Shots = field(default_factory=lambda: Shots(SHOTS))
    box: Box | None = None  # in the best frame, at `time_s`
    time_s: float | None = None
    template: Floats | None = None


def sightings(run: Run) -> Generator[list[Sighting]]:
    """Those of each file in turn, by `face_id`."""
    embedder = Embedder()

    def embedded(sighting: Sighting) -> Sighting:
        if not sighting.shots.best:
            return sighting
        best: Shot = sighting.shots.best[0]
        template = embedder.template(sighting.shots.chips())
        return replace(sighting, shots=Shots(0), box=best.box, time_s=best.time_s, template=template)

    with closing(_gathered(run)) as gathered, closing(submitted(embedded, gathered, cores(), cores())) as futures:
        for _, own in groupby((future.result() for future in futures), lambda sighting: sighting.source):
            yield sorted(own, key=lambda sighting: sighting.face_id or 0)


def _gathered(run: Run) -> Generator[Sighting]:
    spare = cache(Tracker)
    with closing(run.frames()) as frames:
        for source, clip in groupby(frames, lambda tracked: tracked[1].source):
            tracks, is_empty = dict[int, Sighting](), True
            for frame, observation in clip:
                faces, time_s = observation.faces, observation.time_s
                for face in faces if faces or frame.tick_s else _second_look(spare(), frame.picture):
                    track = tracks.setdefault(face.id, Sighting(source, face.id, time_s))
                    track.end_s, is_empty = time_s, False
                    track.shots.offer(frame.picture, face, time_s)
                yield from [tracks.pop(key) for key in list(tracks) if time_s - (tracks[key].end_s or 0) > MEMORY_S]
            yield from [Sighting(source)] if is_empty else tracks.values()


def _second_look(tracker: Tracker, picture: Picture) -> list[Face]:
    """The detectors miss some faces that fill the photo or lie in deep shadow, so add a margin and lift the shadows."""
    scale, margin_px = SECOND_LOOK_PX / max(picture.size_px), SECOND_LOOK_PX // 4
    size_px = [max(round(side_px * scale), 1) for side_px in picture.size_px]
    grey = cv2.cvtColor(cv2.resize(picture.rgb(), size_px, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
    faces = tracker.update(np.pad(cv2.equalizeHist(grey), margin_px, constant_values=128)).faces
    moved = [(face, (face.landmarks_px - margin_px) / scale) for face in faces]
    return [replace(face, landmarks_px=at_px, box=Box.around(at_px).intersection(picture.box)) for face, at_px in moved]


def only_face(own: list[Sighting]) -> Floats | str:
    """The template of a photo that should show one person, or else what is wrong with it."""
    if len(own) > 1:
        return f"shows {len(own)} faces; crop it to one"
    return "shows no face" if own[0].template is None else own[0].template
