"""Take the picture when the whole group looks at the lens."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple, Unpack

from eyeline.arrays import Pixels
from eyeline.contact import photo_score, subjects
from eyeline.display.overlay import annotate
from eyeline.errors import EyelineError
from eyeline.files import AnyPath, protect
from eyeline.media.frame import Frame
from eyeline.media.source import locate
from eyeline.media.writer import check_picture_name, picture_writer
from eyeline.pipelines.run import Run, RunOptions
from eyeline.records import Face, Observation, Status

HOLD_S = 0.8
# Someone in a large group is always blinking, so a blink does not restart the hold.
BLINK_S = 0.4


class Shot(NamedTuple):
    image: Pixels  # RGB
    observation: Observation
    score: float


class Burst:
    """The frames through which everyone has been looking, and the best of them."""

    def __init__(self, people: int | None, hold_s: float) -> None:
        self._people, self._hold_s = people, hold_s
        self._start_s = self._all_s = 0.0
        self._best: tuple[float, Frame, Observation] | None = None

    def update(self, frame: Frame, observation: Observation) -> Shot | None:
        """The shot, once the group has held its look for long enough."""
        group, time_s = self._group(observation), observation.time_s
        if not group or not all(face.contact for face in group):
            only_blinks = group and all(face.contact or face.status is Status.BLINK for face in group)
            if not only_blinks or time_s - self._all_s > BLINK_S:
                self._best = None
            return None
        if self._best is None:
            self._start_s = time_s
        self._all_s, score = time_s, photo_score(group)
        if self._best is None or score > self._best[0]:
            self._best = score, frame, observation
        if time_s - self._start_s < self._hold_s:
            return None
        score, frame, observation = self._best
        return Shot(frame.picture.rgb(), observation, score)

    def _group(self, observation: Observation) -> list[Face]:
        """The picture's subjects, and as many smaller faces as it takes to make up the number."""
        size = max(len(subjects(observation.faces)), self._people or 0)
        faces = sorted(observation.faces, key=lambda face: -face.box.side_px)
        return faces[:size] if len(faces) >= size else []


def shutter(
    source: AnyPath | int = 0,
    output: AnyPath | None = None,
    *,
    people: int | None = None,
    hold_s: float = HOLD_S,
    show: bool = False,
    **options: Unpack[RunOptions],
) -> Shot | None:
    """Wait until at least `people` are there and all have looked for `hold_s`; None if they never do."""
    run, burst = Run(locate(source), **options), Burst(people, hold_s)
    if output:
        check_picture_name(Path(output))
        if Path(output).exists():
            raise EyelineError(f"{output}: already exists, and a photo cannot be taken again; choose another name")
        protect(run.inputs, [Path(output)])
    with ExitStack() as stack:
        if show:
            from eyeline.display.window import Preview  # with Pillow, slow to import

            preview = stack.enter_context(Preview("eyeline shutter", run.stop.set))
        for frame, observation in stack.enter_context(closing(run.frames())):
            if show:
                preview.show(annotate(frame.picture.rgb(), observation.faces))
            if shot := burst.update(frame, observation):
                if output:
                    with picture_writer(Path(output)) as write:
                        write(shot.image)
                return shot
    return None
