"""Rebuild the shipped gaze network from the training sets.

python -m training.gaze.train DATA INTEL_MODELS
"""

from pathlib import Path

import click
import numpy as np
import torch

from eyeline.arrays import Floats
from eyeline.gaze.reader import DEFAULT_MODEL
from training.fit import fit
from training.gaze.augment import augmented
from training.gaze.network import GazeNetwork, export, loss
from training.gaze.samples import pointing04, rendered
from training.intel import IntelGaze
from training.work import Renders, kept, seed_everything, work_options

# The same network with its layers unfused, for fine-tuning.
WEIGHTS = Path(__file__).with_name("gaze.pt")
RENDERED_IN_BATCH, REAL_IN_BATCH = 60, 4


@click.command()
@work_options
@click.argument("intel_models", type=click.Path(exists=True, path_type=Path))
@click.option("--renders", "count", default=100_000, show_default=True)
@click.option("--steps", default=14_000, show_default=True)
def main(data: Path, intel_models: Path, work: Path, seed: int, count: int, steps: int) -> None:
    seed_everything(seed)
    renders = Renders(rendered, count, data, work, seed)
    real = kept(work / "pointing04.pickle", lambda: pointing04(data / "pointing04", IntelGaze(intel_models)))

    def draw(rng: np.random.Generator) -> dict[str, Floats]:
        return augmented(np.concatenate([renders.draw(RENDERED_IN_BATCH, rng), rng.choice(real, REAL_IN_BATCH)]), rng)

    network = GazeNetwork()
    fit(network, loss, draw, steps, seed, checkpoint=work / f"gaze-{seed}-{count}-{steps}.pt")
    export(network, DEFAULT_MODEL)
    torch.save(network.state_dict(), WEIGHTS)


if __name__ == "__main__":
    main()
