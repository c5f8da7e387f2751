"""Rebuild the shipped gaze network from the training sets.

python -m training.gaze.train DATA INTEL_MODELS

It keeps its renders and a checkpoint in --work, and goes on from them if it is run again.
"""

import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import click
import cv2
import numpy as np
import torch
from tqdm import tqdm

from eyeline.files import drafted
from eyeline.gaze.reader import DEFAULT_MODEL
from training.gaze.fit import fit
from training.gaze.network import GazeNetwork, export
from training.gaze.samples import Samples, pointing04, rendered
from training.intel import IntelGaze
from training.sitters import training_sitters

T = TypeVar("T")
WEIGHTS = Path(__file__).with_name("gaze.pt")
SHARD = 10_000
BATCH, REAL_IN_BATCH = 64, 2


def kept(path: Path, make: Callable[[], T]) -> T:
    if not path.exists():
        with drafted(path) as draft:
            draft.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def _render_shard(sitters: Path, seed: int, index: int) -> Path:
    path = sitters.with_name(f"renders-{seed}-{index}.npy")
    if not path.exists():
        cv2.setNumThreads(1)
        with drafted(path) as draft:
            np.save(draft, rendered(pickle.loads(sitters.read_bytes()), [seed, index], SHARD))
    return path


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("intel_models", type=click.Path(exists=True, path_type=Path))
@click.option("--work", type=click.Path(path_type=Path), default="build/gaze", show_default=True)
@click.option("--shards", default=12, show_default=True, help=f"Of {SHARD} renders each.")
@click.option("--steps", default=16_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(data: Path, intel_models: Path, work: Path, shards: int, steps: int, seed: int) -> None:
    kept(work / "sitters.pickle", partial(training_sitters, data))
    real = kept(work / "pointing04.pickle", lambda: pointing04(data / "pointing04", IntelGaze(intel_models)))
    with ProcessPoolExecutor() as pool:
        paths = pool.map(partial(_render_shard, work / "sitters.pickle", seed), range(shards))
        renders = [np.load(path, mmap_mode="r") for path in tqdm(paths, "rendering", shards)]

    def draw(rng: np.random.Generator) -> Samples:
        picks = rng.integers((shards, SHARD), size=(BATCH - REAL_IN_BATCH, 2))
        return np.concatenate([rng.choice(real, REAL_IN_BATCH), *(renders[shard][i : i + 1] for shard, i in picks)])

    torch.manual_seed(seed)
    network = GazeNetwork()
    fit(network, draw, steps, seed, checkpoint=work / f"checkpoint-{seed}-{shards}-{steps}.pt")
    export(network, DEFAULT_MODEL)
    torch.save(network.state_dict(), WEIGHTS)


if __name__ == "__main__":
    main()
