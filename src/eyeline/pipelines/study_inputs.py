"""What a study reads: folders of people's photos, and other trackers' exports."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, printable
from eyeline.formats.export import POINT
from eyeline.formats.recognise import read_export
from eyeline.geometry.landmarks import eye_centres
from eyeline.media.source import PHOTO_SUFFIXES, Files, locate
from eyeline.picture import Picture
from eyeline.pipelines.convert import SUFFIXES
from eyeline.pipelines.run import Run, RunOptions
from eyeline.studies.clocks import Recording
from eyeline.studies.stimuli import normalised

_CODE = re.compile(r"(?<![a-z0-9])p[-_ ]?([0-9]{1,6})(?![0-9])", re.IGNORECASE)


class Portrait(NamedTuple):
    name: Path  # from the folder of people, so its first part is the person
    picture: Picture
    landmarks_px: Floats

    def normalised(self, scale: int = 1) -> Pixels:
        return normalised(self.picture.rgb(), eye_centres(self.landmarks_px), scale)


def portraits(folder: AnyPath, **options: Unpack[RunOptions]) -> Iterator[Portrait]:
    """The photos in each person's folder. One that does not show exactly one face is reported, and left out."""
    files = locate(Path(folder), PHOTO_SUFFIXES)
    if not isinstance(files, Files) or not files.is_folder or all(path.parent == files.root for path in files.paths):
        raise InputError(printable(folder), "should hold a folder of photos for each person")
    names, run = {printable(path): path.relative_to(files.root) for path in files.paths}, Run(files, **options)
    with closing(run.frames()) as frames:
        for frame, observation in frames:
            name, faces = names[frame.source], observation.faces
            if frame.index:
                continue  # an animation counts once
            if len(name.parts) < 2:
                run.report(InputError(frame.source, "is in no person's folder, and was left out"))
            elif len(faces) != 1:
                run.report(InputError(frame.source, f"shows {len(faces) or 'no'} faces, and was left out"))
            else:
                yield Portrait(Path(printable(name)), frame.picture, faces[0].landmarks_px)
    if run.stop.is_set():
        raise EyelineError("it was stopped, and nothing was written")


def exports(
    source: AnyPath, codes: set[str], screen_px: tuple[int, int] | None, report: Callable[[InputError], object]
) -> dict[str, list[Recording]]:
    """Each participant's recordings. Their code is in the name of the recording, or else of its file."""
    files, recordings = locate(Path(source), SUFFIXES), defaultdict[str, list[Recording]](list)
    assert isinstance(files, Files)
    for path in files.paths:
        try:
            export = read_export(path, screen_px)
            if not {"time_s", *POINT} <= set(export.table):
                raise InputError(printable(path), "has no gaze samples on the screen")
        except InputError as problem:
            if not files.is_folder:
                raise
            report(problem)
            continue
        for note in export.notes:
            report(InputError(printable(path), note))
        table = export.table.dropna(subset="time_s")
        for name, samples in table.groupby("source", dropna=False) if "source" in table else [(path.stem, table)]:
            found = _CODE.search(str(name)) or _CODE.search(str(path.relative_to(files.root.parent)))
            code = found and f"P{int(found[1]):03}"
            if code not in codes:
                cause = f"the recording {name} has the code of no participant, such as P001, and was left out"
                report(InputError(printable(path), cause))
            elif code and len(samples) > 1:
                values = samples.sort_values("time_s")[["time_s", *POINT]].to_numpy(float, na_value=np.nan)
                recordings[code].append(Recording(values[:, 0].copy(), values[:, 1:], export.screen_px))
    return recordings
