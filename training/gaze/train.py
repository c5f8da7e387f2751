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
from training.gaze.samples import at_the_lens, pointing04, rendered
from training.intel import IntelGaze
from training.work import Renders, kept, seed_everything, work_options

# The same network with its layers unfused, for fine-tuning.
WEIGHTS = Path(__file__).with_name("gaze.pt")
# In each batch.
RENDERED, TURNED, AT_LENS = 52, 9, 3


@click.command()
@work_options
@click.argument("intel_models", type=click.Path(exists=True, path_type=Path))
@click.option("--renders", "count", default=80_000, show_default=True)
@click.option("--steps", default=15_000, show_default=True)
def main(data: Path, intel_models: Path, work: Path, seed: int, count: int, steps: int) -> None:
    seed_everything(seed)
    renders = Renders(rendered, count, data, work, seed)
    at_lens = at_the_lens(renders.sitters)
    turned = kept(work / "pointing04.pickle", lambda: pointing04(data / "pointing04", IntelGaze(intel_models)))

    def draw(rng: np.random.Generator, step: int) -> dict[str, Floats]:
        # The portraits show real irises, but the network comes to read any such photo as a look at the
        # lens. The second half of training goes without them, and unlearns that.
        portraits = AT_LENS if step < steps / 2 else 0
        parts = (
            renders.draw(RENDERED + AT_LENS - portraits, rng),
            rng.choice(turned, TURNED),
            rng.choice(at_lens, portraits),
        )
        return augmented(np.concatenate(parts), rng)

    network = GazeNetwork()
    fit(network, loss, draw, steps, seed, checkpoint=work / f"gaze-{seed}-{count}-{steps}.pt")
    export(network, DEFAULT_MODEL)
    torch.save(network.state_dict(), WEIGHTS)


if __name__ == "__main__":
    main()
