"""Rebuild the shipped flow network, from renders alone.

python -m training.flow.train DATA
"""

from pathlib import Path

import click

from eyeline.correction.flow import MODEL
from training.fit import fit
from training.flow.network import FlowNetwork, export, loss
from training.flow.pairs import pairs, scenes
from training.work import Renders, seed_everything, work_options

SCENES_IN_BATCH = 16


@click.command()
@work_options
@click.option("--scenes", "count", default=5000, show_default=True)
@click.option("--steps", default=5000, show_default=True)
def main(data: Path, work: Path, seed: int, count: int, steps: int) -> None:
    seed_everything(seed)
    renders, network = Renders(scenes, count, data, work, seed), FlowNetwork()
    checkpoint = work / f"flow-{seed}-{count}-{steps}.pt"
    fit(
        network, loss, lambda rng, _: pairs(renders.draw(SCENES_IN_BATCH, rng), rng), steps, seed, checkpoint=checkpoint
    )
    export(network, MODEL)


if __name__ == "__main__":
    main()
