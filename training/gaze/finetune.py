"""Fine-tune the gaze network on your own labelled photos.

python -m training.gaze.finetune LABELS.csv -o mine.onnx
"""

from pathlib import Path

import click
import numpy as np
import torch

import eyeline
from eyeline.arrays import Floats
from eyeline.faces.search import Search
from eyeline.files import drafted, protect
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.media.video import Video
from training.fit import fit
from training.gaze.augment import augmented
from training.gaze.labels import labelled_faces, read_labels
from training.gaze.network import GazeNetwork, export, loss
from training.gaze.samples import Samples, photographed, rendered
from training.gaze.train import WEIGHTS
from training.iris import IrisFinder
from training.render.sitter import measure

COLUMNS = ("gaze_yaw_deg", "gaze_pitch_deg")
STEPS, RATE = 600, 0.25
OWN_IN_BATCH, REHEARSED_IN_BATCH = 48, 16


def rehearsal() -> Samples:
    """Renders of the sample's first face, so that the network does not forget blinks, hands and sunglasses."""
    with Video(eyeline.SAMPLE, "the sample") as video:
        picture = next(frame.picture for frame in video.frames() if frame.time_s >= 3.6)  # she looks at the lens
    points_px = Search().in_photo(picture)[0].points_px
    return rendered([measure(picture, points_px, IrisFinder()(picture, points_px))], [0], 1500)


def finetune(samples: Samples, output: Path, steps: int = STEPS) -> None:
    network, renders = GazeNetwork(), rehearsal()
    network.load_state_dict(torch.load(WEIGHTS))

    def draw(rng: np.random.Generator, _: int) -> dict[str, Floats]:
        return augmented(
            np.concatenate([rng.choice(samples, OWN_IN_BATCH), rng.choice(renders, REHEARSED_IN_BATCH)]), rng
        )

    with drafted(output) as draft:
        fit(network, loss, draw, steps, 0, RATE)
        export(network, draft)


@click.command()
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path))
@click.option("--steps", type=click.IntRange(1), default=STEPS, show_default=True)
def main(labels: Path, output: Path, steps: int) -> None:
    try:
        table = read_labels(labels, COLUMNS)
        protect([labels, *table], [output])
        samples = [
            photographed(picture, mesh[EYE_CORNERS, :2], gaze_deg) for gaze_deg, picture, mesh in labelled_faces(table)
        ]
        click.echo(f"Found a face in {len(samples)} of {len(table)} photos.")
        if not samples:
            raise eyeline.InputError(labels, "there is nothing to learn from")
        finetune(np.concatenate(samples), output, steps)
    except eyeline.EyelineError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
