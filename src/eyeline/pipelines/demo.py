"""The main job, on the clip that comes with the package."""

from pathlib import Path
from typing import Unpack

from eyeline.files import AnyPath
from eyeline.pipelines.run import RunOptions
from eyeline.pipelines.track import track

SAMPLE = Path(__file__).parents[1] / "sample.mp4"


def demo(folder: AnyPath, **options: Unpack[RunOptions]) -> tuple[Path, Path]:
    """Track the sample into `folder`, and return the table and the annotated video."""
    table, video = Path(folder, "demo.csv"), Path(folder, "demo.mp4")
    track(SAMPLE, **options).save(table, overlay=video)
    return table, video
