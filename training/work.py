"""Keep the slow steps of a training run on disk, so that a second run goes on where the first stopped."""

import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
import cv2
import numpy as np
import torch
from numpy.random import Generator
from tqdm import tqdm

from eyeline.files import drafted
from eyeline.pipelines.threads import cores
from training.gaze.samples import Samples
from training.sitters import training_sitters

T = TypeVar("T")
People = Callable[[Path], list[Any]]
Renderer = Callable[[list[Any], list[int], int], Samples]
SHARD = 2500


def work_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--seed", default=0, show_default=True)(command)
    command = click.option("--work", type=click.Path(path_type=Path), default="build/training", show_default=True)(
        command
    )
    return click.argument("data", type=click.Path(exists=True, path_type=Path))(command)


def seed_everything(seed: int) -> None:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)


def kept(path: Path, make: Callable[[], T]) -> T:
    if not path.exists():
        with drafted(path) as draft:
            draft.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


class Renders:
    """Rendered samples, made on every core and read from disk."""

    def __init__(
        self, renderer: Renderer, count: int, data: Path, work: Path, seed: int, people: People = training_sitters
    ) -> None:
        cast = work / f"{people.__name__}.pickle"
        self.sitters = kept(cast, partial(people, data))
        shards = range(count // SHARD)
        with ProcessPoolExecutor(cores()) as pool:
            paths = pool.map(partial(_shard, renderer, cast, seed), shards)
            self._shards = [np.load(path, mmap_mode="r") for path in tqdm(paths, "rendering", len(shards))]

    def draw(self, count: int, rng: Generator) -> Samples:
        picks = rng.integers((len(self._shards), SHARD), size=(count, 2))
        return np.concatenate([self._shards[shard][index : index + 1] for shard, index in picks])


def _shard(renderer: Renderer, cast: Path, seed: int, index: int) -> Path:
    path = cast.parent / f"{renderer.__name__}-{seed}-{index}.npy"
    if not path.exists():
        with drafted(path) as draft:
            np.save(draft, renderer(pickle.loads(cast.read_bytes()), [seed, index], SHARD))
    return path
