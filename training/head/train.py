"""Rebuild the shipped head network from the training sets.

python -m training.head.train DATA
"""

from functools import partial
from pathlib import Path

import click
import numpy as np

from eyeline.arrays import Floats
from eyeline.inference import MODELS
from training.fit import fit
from training.gaze.samples import Samples
from training.head.augment import augmented, wall
from training.head.network import HeadNetwork, export, loss
from training.head.samples import busts, heads, photos, pointing04
from training.work import Renders, kept, seed_everything, work_options

# In each batch.
RENDERED, TURNED, FRONTAL = 44, 16, 4
RENDERS = 40_000


class TrainingSet:
    def __init__(self, data: Path, work: Path, seed: int, count: int = RENDERS) -> None:
        self._renders = Renders(heads, count, data, work, seed, busts)
        self._frontal = kept(work / "frontal-heads.pickle", partial(photos, data))
        self._turned = kept(work / "turned-heads.pickle", partial(pointing04, data / "pointing04"))
        self.backdrop = wall(np.concatenate([self._frontal, self._turned]), np.random.default_rng(seed))

    def draw(self, rng: np.random.Generator) -> Samples:
        parts = self._renders.draw(RENDERED, rng), rng.choice(self._turned, TURNED), rng.choice(self._frontal, FRONTAL)
        return np.concatenate(parts)


@click.command()
@work_options
@click.option("--renders", "count", default=RENDERS, show_default=True)
@click.option("--steps", default=24_000, show_default=True)
@click.option("--output", type=click.Path(path_type=Path), default=MODELS / "head.onnx")
def main(data: Path, work: Path, seed: int, count: int, steps: int, output: Path) -> None:
    seed_everything(seed)
    training = TrainingSet(data, work, seed, count)

    def draw(rng: np.random.Generator, _: int) -> dict[str, Floats]:
        return augmented(training.draw(rng), training.backdrop, rng)

    network = HeadNetwork()
    fit(network, loss, draw, steps, seed, checkpoint=work / f"head-{seed}-{count}-{steps}.pt")
    export(network, output)


if __name__ == "__main__":
    main()
